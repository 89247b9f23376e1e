//! Checking an agent's log, from which its next request will be put together.
//!
//! A log is not a request. Claude Code tidies some things on the way, and a gateway may take what
//! the API does not, so a violation counts only as far as the log itself bears it out.

mod ending;
mod history;
mod splits;

use super::{Finding, Recovery};
use crate::catalog::Catalog;
use crate::model::history::Target;
use crate::model::rules::{Item, Violation};
use crate::model::{Bodies, Conversation, Digest, Entry, EntryId, ThreadId};
use crate::transcript::{Format, Transcript};
use ending::Ending;

/// All that is wrong with one thread of a log.
pub struct Diagnosis {
    pub thread: ThreadId,
    pub damage: Vec<Damage>,
    /// The error records at the end, which stop being true once their cause is fixed.
    pub error_records: Vec<EntryId>,
}

/// A finding in a log, with the way to fix it.
pub struct Damage {
    pub finding: Finding,
    pub fix: Option<Fix>,
    /// Whether it is a cause of the 400 that the thread ends in.
    pub explains_rejection: bool,
}

/// A change to a log.
#[derive(Clone, Debug)]
pub enum Fix {
    /// Takes blocks out.
    Remove(Vec<EntryId>),
    /// Changes blocks in the way that fixes this violation.
    Edit(Vec<EntryId>, Violation),
    /// Gives a call and its results a new id.
    Rename(Vec<EntryId>, Digest),
    /// Puts a result right after a call: the one that came too late, or else an error.
    Answer {
        call: EntryId,
        late_result: Option<EntryId>,
    },
    /// Puts a call before this advice.
    RestoreCall(EntryId),
    /// Puts a note in place of this encrypted advice.
    ReplaceAdvice(EntryId),
    /// Takes out what stands between a server call and this result.
    Rejoin {
        result: EntryId,
        intruders: Vec<EntryId>,
    },
    /// It is enough that the error records go.
    RemoveErrors,
}

/// The current branch of one thread.
struct Branch<'a> {
    transcript: &'a Transcript,
    conversation: &'a Conversation,
    thread: ThreadId,
    bodies: &'a dyn Bodies,
    /// Its blocks and notices, in order.
    entries: Vec<EntryId>,
    /// What its next request would be made of.
    items: Vec<Item<EntryId>>,
}

impl Branch<'_> {
    fn entry_at(&self, at: usize) -> &Entry {
        &self.conversation[self.items[at].source.handle()]
    }

    /// The position of the last response's first block. The server accepted all that lies before it.
    fn last_response_start(&self) -> usize {
        let exchange_at = |at: usize| self.entry_at(at).exchange;
        let Some(last) = (0..self.items.len()).rfind(|&at| exchange_at(at).is_some()) else {
            return 0;
        };
        let before = (0..last).rfind(|&at| exchange_at(at) != exchange_at(last));
        before.map_or(0, |before| before + 1)
    }

    fn json(&self, id: EntryId) -> String {
        let json = self.conversation[id].json(self.bodies);
        json.unwrap_or_default().into_owned()
    }

    /// Places a finding. Only a session's own log can be resumed, so only there does `recovery` apply.
    fn place(&self, finding: Finding, id: EntryId, recovery: Option<Recovery>) -> Finding {
        let finding = finding.at_entry(self.conversation, id);
        let is_claude_code = self.transcript.format == Some(Format::ClaudeCode);
        match recovery {
            Some(recovery) if is_claude_code => finding.with_recovery(recovery),
            _ => finding,
        }
    }
}

/// One diagnosis for each thread with something wrong. None unless the transcript is an agent's log.
pub fn diagnose(catalog: &Catalog, transcript: &Transcript) -> Vec<Diagnosis> {
    if ![Some(Format::ClaudeCode), Some(Format::StreamJson)].contains(&transcript.format) {
        return Vec::new();
    }

    let conversation = &transcript.conversation;
    let bodies = transcript.store.sequential();
    let mut diagnoses = Vec::new();
    for thread in conversation.thread_ids() {
        // A log has only parts of these, and no later request is made from them.
        if conversation[thread].is_excerpt || conversation[thread].is_side_request() {
            continue;
        }

        let head = conversation[thread].head;
        let branch = Branch {
            transcript,
            conversation,
            thread,
            bodies: &bodies,
            entries: conversation.branch_entries(head).collect(),
            items: conversation.recorded_history(head, Target::ANY),
        };
        let diagnosis = diagnose_branch(catalog, &branch);
        if !diagnosis.damage.is_empty() {
            diagnoses.push(diagnosis);
        }
    }
    diagnoses
}

fn diagnose_branch(catalog: &Catalog, branch: &Branch) -> Diagnosis {
    let ending = Ending::of(branch);
    let rejection = ending.as_ref().map(|ending| &ending.rejection);

    let mut damage = splits::damage(branch, rejection);
    history::add_damage(branch, rejection, &mut damage);
    damage.sort_by_key(|damage| damage.finding.line);

    let mut error_records = Vec::new();
    if let Some(ending) = ending {
        ending.account_for(catalog, branch, &mut damage);
        error_records = ending.error_records;
    }
    Diagnosis {
        thread: branch.thread,
        damage,
        error_records,
    }
}
