//! A log that ends in a 400. That is always a finding: of the rule that explains it, or of its own.

use super::{Branch, Damage, Fix};
use crate::catalog::Catalog;
use crate::check::rejection::{Rejection, RejectionSubject};
use crate::check::{Finding, Recovery, request};
use crate::model::rules::{Item, Violation};
use crate::model::{EntryId, Kind, Marks, Notice, Skeleton};

/// A rejection that no response follows.
pub(super) struct Ending {
    pub rejection: Rejection,
    /// The record that tells of it.
    record: EntryId,
    /// The records of errors since the last response, in order.
    pub error_records: Vec<EntryId>,
}

impl Ending {
    /// The rejection that a branch ends in, if there is one after its last response.
    pub fn of(branch: &Branch) -> Option<Self> {
        let mut errors = Vec::new();
        let mut rejections = Vec::new();
        let mut latest = None;

        for id in branch.since_last_response() {
            let kind = branch.conversation[id].kind();
            if !matches!(kind, Kind::Notice(Notice::Error | Notice::Warning)) {
                continue;
            }

            if kind == Kind::Notice(Notice::Error) {
                errors.push(id);
            }
            if let Some(rejection) = Rejection::of_record(&branch.json(id)) {
                rejections.push(id);
                latest = Some(rejection);
            }
        }

        let rejection = latest?;
        let record = *rejections.last()?;
        let error_records = match rejection.subject() {
            // The id that was sent may be that of any error.
            RejectionSubject::PreviousMessageId if !errors.is_empty() => errors,
            _ => rejections,
        };
        Some(Self {
            rejection,
            record,
            error_records,
        })
    }

    /// Makes sure that exactly one finding quotes the rejection.
    pub fn account_for(&self, catalog: &Catalog, branch: &Branch, damage: &mut Vec<Damage>) {
        if let Some(cause) = damage.iter_mut().find(|one| one.explains_rejection) {
            cause.finding.api_error.clone_from(&self.rejection.message);
            return;
        }

        let subject = self.rejection.subject();
        let encrypted = matching(&branch.items, |block| block.is(Marks::ENCRYPTED));
        if subject == RejectionSubject::EncryptedAdvice && !encrypted.is_empty() {
            // The error does not say which advice it means.
            for advice in encrypted {
                let fix = Some(Fix::ReplaceAdvice(advice));
                damage.push(self.damage_at(branch, advice, fix));
            }
            return;
        }

        let fix = fix_for(subject, branch);
        if fix.is_none()
            && let Some(finding) = self.cause_in_request(catalog, branch)
        {
            damage.push(Damage {
                finding: branch.place(finding, self.record, None),
                fix: None,
                explains_rejection: true,
            });
            return;
        }
        damage.push(self.damage_at(branch, self.record, fix));
    }

    /// The cause may lie in the tools or the settings, which only a log's `api-request` records show.
    fn cause_in_request(&self, catalog: &Catalog, branch: &Branch) -> Option<Finding> {
        // Finding that record takes a pass over all of them. A sub-agent's file has its own main thread.
        if branch.conversation[branch.thread].is_sub_agent {
            return None;
        }

        let request = branch.transcript.last_rebuilt_request(branch.thread)?;
        let checked = request::check(
            catalog,
            &request.body,
            &request.headers,
            Some(&self.rejection),
        );
        let cause = checked.into_iter().find(|one| one.explains_rejection)?;
        Some(cause.finding)
    }

    fn damage_at(&self, branch: &Branch, id: EntryId, fix: Option<Fix>) -> Damage {
        let recovery = match self.rejection.subject() {
            RejectionSubject::EncryptedAdvice | RejectionSubject::AlteredThinking => {
                Some(Recovery::DropsAndRetries)
            }
            RejectionSubject::PreviousMessageId => Some(Recovery::FixesOnLoading),
            _ => None,
        };
        Damage {
            finding: branch.place(self.rejection.finding(), id, recovery),
            fix,
            explains_rejection: true,
        }
    }
}

/// The fix for an error whose cause cannot be seen in the blocks themselves.
fn fix_for(subject: RejectionSubject, branch: &Branch) -> Option<Fix> {
    match subject {
        // Leaving a gap is an error too, so all of it goes.
        RejectionSubject::AlteredThinking | RejectionSubject::StaleThinking => {
            let thinking = matching(&branch.items, |block| block.kind == Kind::Thinking);
            (!thinking.is_empty()).then_some(Fix::Remove(thinking))
        }
        // The request before had all the older images, and was accepted.
        RejectionSubject::Image | RejectionSubject::ManyImages => {
            let newest = &branch.items[branch.last_response_start()..];
            let images = matching(newest, |block| block.is(Marks::IMAGE_COUNT));
            (!images.is_empty()).then_some(Fix::Edit(images, Violation::TooManyImages))
        }
        RejectionSubject::PreviousMessageId => Some(Fix::RemoveErrors),
        // Each half is a finding of the whole file, and a repair replaces them all.
        RejectionSubject::LoneSurrogate => {
            let has_half = branch
                .entries
                .iter()
                .any(|&id| branch.conversation[id].is(Marks::LONE_SURROGATE));
            has_half.then_some(Fix::RemoveErrors)
        }
        RejectionSubject::EncryptedAdvice
        | RejectionSubject::Length
        | RejectionSubject::Account
        | RejectionSubject::Unknown => None,
    }
}

fn matching(items: &[Item<EntryId>], wanted: fn(Skeleton) -> bool) -> Vec<EntryId> {
    let items = items.iter().filter(|item| wanted(item.skeleton));
    items.map(|item| item.source.handle()).collect()
}

impl Branch<'_> {
    /// The entries since the API last answered. A compaction took an answer too.
    fn since_last_response(&self) -> impl Iterator<Item = EntryId> {
        let is_answer = |&id: &EntryId| match self.conversation[id].kind() {
            Kind::Notice(notice) => notice == Notice::Compacted,
            _ => self.conversation[id].exchange.is_some(),
        };
        let last_answer = self.entries.iter().rposition(is_answer);
        let start = last_answer.map_or(0, |last| last + 1);
        self.entries[start..].iter().copied()
    }
}
