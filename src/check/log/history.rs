//! The history rules, applied to a log: which violations count there, and how each is fixed.

use foldhash::{HashMap, HashSet};

use super::{Branch, Damage, Fix};
use crate::check::rejection::Rejection;
use crate::check::{Recovery, violations};
use crate::model::rules::{self, Allowance, Violated, Violation};
use crate::model::{Digest, EntryId, Harness, Kind, Notice, Role, Tool};

/// What it takes for a violation in a log to be a finding.
#[derive(Clone, Copy, PartialEq)]
enum Counts {
    Always,
    /// Unless a response shows that this client and server get along with its kind.
    UnlessAccepted,
    /// Only as the cause of a 400 that the log ends in.
    IfRejected,
}

/// Adds what the rules find in a branch's history. What is only suspected counts if it explains the rejection.
pub(super) fn add_damage(branch: &Branch, rejection: Option<&Rejection>, damage: &mut Vec<Damage>) {
    let mut found = rules::examine(&branch.items, Allowance::default());
    // A log has more that can split a call than its history shows, and the client places system text.
    found.retain(|found| {
        !matches!(
            found.violation,
            Violation::SplitCall | Violation::MisplacedSystemMessage
        )
    });
    if found.is_empty() {
        return;
    }

    let evidence = Evidence::of(branch);
    let mut sure = Vec::new();
    let mut suspected = Vec::new();
    for found in found {
        match evidence.counts(found) {
            Counts::Always => sure.push(found),
            Counts::UnlessAccepted if !evidence.accepted.contains(&found.violation) => {
                sure.push(found);
            }
            _ => suspected.push(found),
        }
    }

    damage.extend(evidence.describe_all(&sure, rejection));
    if let Some(rejection) = rejection
        && !damage.iter().any(|damage| damage.explains_rejection)
    {
        // The API names one place, and would next reject each of the others like it.
        suspected.retain(|found| rejection.is_caused_by(found.violation));
        let suspects = evidence.describe_all(&suspected, Some(rejection));
        if suspects.iter().any(|suspect| suspect.explains_rejection) {
            damage.extend(suspects);
        }
    }
}

/// What a log shows beyond its violations.
struct Evidence<'a> {
    branch: &'a Branch<'a>,
    /// The kinds of violation in the history that the last response answered.
    accepted: HashSet<Violation>,
    in_history: HashSet<EntryId>,
    /// A result before this line may have its call in a part that the file lacks.
    opening_ends: u32,
    /// The position of the last block with which somebody took the conversation further.
    last_move: Option<usize>,
    /// By the positions of the items that need one.
    new_ids: HashMap<usize, Digest>,
    /// The calls and results that need a new id, by that id.
    renamed: HashMap<Digest, Vec<EntryId>>,
}

impl<'a> Evidence<'a> {
    fn of(branch: &'a Branch) -> Self {
        let items = &branch.items;
        let answered = &items[..branch.last_response_start()];
        let accepted = rules::examine(answered, Allowance::default());

        let last_move = items.iter().rposition(|item| {
            item.role == Role::Assistant
                || item.skeleton.opens_turn()
                || item.skeleton.kind == Kind::Harness(Harness::Interrupt)
        });

        let new_ids = rules::new_ids(items);
        let mut renamed: HashMap<_, Vec<_>> = HashMap::default();
        for (at, item) in items.iter().enumerate() {
            if let Some(&id) = new_ids.get(&at) {
                renamed.entry(id).or_default().push(item.source.handle());
            }
        }

        Self {
            branch,
            accepted: accepted.iter().map(|found| found.violation).collect(),
            in_history: items.iter().map(|item| item.source.handle()).collect(),
            opening_ends: end_of_opening(branch),
            last_move,
            new_ids,
            renamed,
        }
    }

    fn counts(&self, Violated { at, violation }: Violated) -> Counts {
        match violation {
            Violation::EmptyText | Violation::UnsignedThinking | Violation::BadToolInput => {
                Counts::Always
            }
            Violation::UnansweredToolCall => self.unanswered_call_counts(at),
            Violation::ResultWithoutCall => self.stray_result_counts(at),
            Violation::BreakpointOnThinking
            | Violation::DuplicateCallId
            | Violation::RunningResult
            | Violation::FurtherResult
            | Violation::StatusWithIsError
            | Violation::BadImage
            | Violation::WideImageAmongMany => Counts::UnlessAccepted,
            Violation::MalformedCallId => self.malformed_id_counts(),
            Violation::BlankText
            | Violation::TrailingThinking
            | Violation::UnansweredServerCall
            | Violation::LateResult
            | Violation::SplitCall
            | Violation::TooManyImages
            | Violation::MisplacedSystemMessage => Counts::IfRejected,
        }
    }

    /// The server in use gave out that id, and may well take it back once there is a next request.
    fn malformed_id_counts(&self) -> Counts {
        match self.branch.items.last() {
            Some(last) if last.role == Role::User => Counts::UnlessAccepted,
            _ => Counts::IfRejected,
        }
    }

    /// At the end of a log, the tool may still be running.
    fn unanswered_call_counts(&self, at: usize) -> Counts {
        let call = self.branch.entry_at(at);
        let goes_on = self
            .last_move
            .is_some_and(|last| last > at && self.branch.entry_at(last).exchange != call.exchange);
        if goes_on && call.partner.is_none() {
            Counts::Always
        } else {
            Counts::IfRejected
        }
    }

    fn stray_result_counts(&self, at: usize) -> Counts {
        let result = self.branch.entry_at(at);
        let Some(call) = result.partner else {
            if result.line < self.opening_ends {
                return Counts::IfRejected;
            }
            return Counts::Always;
        };

        if result.kind() != Kind::Result(Tool::Client) {
            Counts::Always
        } else if self.in_history.contains(&call) {
            // It is only out of order.
            Counts::IfRejected
        } else {
            // A compaction or a rewind took its call away.
            Counts::UnlessAccepted
        }
    }

    fn describe_all(&self, found: &[Violated], rejection: Option<&Rejection>) -> Vec<Damage> {
        let mut damage = Vec::new();
        for &Violated { at, violation } in found {
            let item = &self.branch.items[at];
            let id = item.source.handle();
            let finding = violations::describe(violation, &self.branch.json(id));
            let recovery = recovery(violation, item.skeleton.kind);
            damage.push(Damage {
                explains_rejection: rejection
                    .is_some_and(|rejection| rejection.is_explained_by(&finding, &[])),
                finding: self.branch.place(finding, id, recovery),
                fix: self.fix(at, violation),
            });
        }
        damage
    }

    fn fix(&self, at: usize, violation: Violation) -> Option<Fix> {
        let item = &self.branch.items[at];
        let id = item.source.handle();
        if rules::edit(item.skeleton, violation).is_some() {
            return Some(Fix::Edit(vec![id], violation));
        }

        let partner = self.branch.entry_at(at).partner;
        let partner = partner.filter(|partner| self.in_history.contains(partner));
        Some(match violation {
            Violation::DuplicateCallId | Violation::MalformedCallId => {
                let new_id = *self.new_ids.get(&at)?;
                Fix::Rename(self.renamed.get(&new_id)?.clone(), new_id)
            }
            Violation::UnansweredToolCall => Fix::Answer {
                call: id,
                late_result: partner,
            },
            Violation::LateResult | Violation::ResultWithoutCall
                if partner.is_some() && item.skeleton.kind == Kind::Result(Tool::Client) =>
            {
                Fix::Answer {
                    call: partner?,
                    late_result: Some(id),
                }
            }
            Violation::LateResult => return None,
            Violation::ResultWithoutCall if item.skeleton.kind == Kind::Result(Tool::Advisor) => {
                Fix::RestoreCall(id)
            }
            _ => Fix::Remove(vec![id]),
        })
    }
}

/// A session never begins with a result. A file that does is an excerpt, and its ragged start ends here.
fn end_of_opening(branch: &Branch) -> u32 {
    let mut first_response = None;
    for &id in &branch.entries {
        let entry = &branch.conversation[id];
        first_response = first_response.or(entry.exchange);

        let is_later_response = entry.exchange.is_some() && entry.exchange != first_response;
        let starts_afresh = entry.is_prompt() || entry.kind() == Kind::Notice(Notice::Compacted);
        if is_later_response || starts_afresh {
            return entry.line;
        }
    }
    u32::MAX
}

/// What Claude Code did with a log that had this violation in a block of this kind, where that was tried.
pub(super) fn recovery(violation: Violation, kind: Kind) -> Option<Recovery> {
    let is_client_side = matches!(kind, Kind::Call(Tool::Client) | Kind::Result(Tool::Client));
    Some(match violation {
        Violation::EmptyText
        | Violation::BlankText
        | Violation::UnansweredToolCall
        | Violation::UnansweredServerCall
        | Violation::LateResult => Recovery::FixesOnLoading,
        Violation::BadToolInput | Violation::DuplicateCallId | Violation::ResultWithoutCall
            if is_client_side =>
        {
            Recovery::FixesOnLoading
        }
        Violation::ResultWithoutCall | Violation::SplitCall
            if kind == Kind::Result(Tool::Advisor) =>
        {
            Recovery::DropsAndRetries
        }
        Violation::UnsignedThinking
        | Violation::TrailingThinking
        | Violation::BadImage
        | Violation::WideImageAmongMany => Recovery::DropsAndRetries,
        Violation::ResultWithoutCall
        | Violation::SplitCall
        | Violation::DuplicateCallId
        | Violation::MalformedCallId
        | Violation::BreakpointOnThinking
        | Violation::RunningResult
        | Violation::StatusWithIsError => Recovery::NeedsRepair,
        Violation::BadToolInput
        | Violation::FurtherResult
        | Violation::TooManyImages
        | Violation::MisplacedSystemMessage => return None,
    })
}
