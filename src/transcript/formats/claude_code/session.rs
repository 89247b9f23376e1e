//! Whose log this is, which of its responses are its own, and its running totals.

use std::sync::Arc;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::Line;
use crate::catalog::is_regional;
use crate::json;
use crate::model::compact::shared_name;
use crate::model::{
    Change, Digest, Fact, Logged, LoggedCompaction, Owner, Provenance, RequestKey, RunningTotal,
    TotalScope, TurnKey,
};
use crate::timestamp::Timestamp;
use crate::transcript::formats::client_records::model_totals;
use crate::transcript::formats::output::RequestFacts;
use crate::transcript::formats::{FileContext, Output, Unreadable};

const UUID_LENGTH: usize = 36;

/// Whose log this is, which of its responses are its own, and its running totals.
#[derive(Default)]
pub struct Session {
    is_companion: bool,
    /// The session that the file is named after, if it is.
    named_after: Option<Digest>,
    owner: Arc<Owner>,
    knows_project: bool,
    /// The time of the file's first dated record. A fork writes one before the records that it copies.
    created: Option<Timestamp>,
    /// The ids of the file's own `api-request` records.
    described_requests: HashSet<Digest>,
    /// The next response is the parent's, repeated by a forked sub-agent.
    repeats_parent: bool,
    latest_response: Option<Timestamp>,
    requests_since_total: Vec<RequestKey>,
    /// A running total has been written, and the session has not gone on since.
    has_open_total: bool,
}

/// What a bookmark keeps of a session.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct SessionState {
    owner: Owner,
    created: Option<Timestamp>,
    repeats_parent: bool,
    latest_response: Option<Timestamp>,
}

impl Session {
    pub fn new(file: &FileContext) -> Self {
        let is_uuid = file.stem.len() == UUID_LENGTH && file.stem.matches('-').count() == 4;
        Self {
            is_companion: file.companion_name.is_some(),
            named_after: is_uuid.then(|| Digest::of(file.stem.as_str())),
            ..Self::default()
        }
    }

    /// `None` while a running total waits for the time at which it ends.
    pub fn state(&self) -> Option<SessionState> {
        let state = SessionState {
            owner: self.owner(),
            created: self.created,
            repeats_parent: self.repeats_parent,
            latest_response: self.latest_response,
        };
        (!self.has_open_total).then_some(state)
    }

    pub fn restore(&mut self, state: &SessionState) {
        self.owner = Arc::new(state.owner);
        self.created = state.created;
        self.repeats_parent = state.repeats_parent;
        self.latest_response = state.latest_response;
    }

    /// The first request since the last running total, if all after it follow without a gap.
    pub fn first_uncovered_request(&self) -> Option<RequestKey> {
        let first = *self.requests_since_total.first()?;
        let last = *self.requests_since_total.last()?;
        let has_no_gap = (last.0 - first.0) as usize == self.requests_since_total.len() - 1;
        has_no_gap.then_some(first)
    }

    /// Whether the time of the next record matters, whatever its type.
    pub fn awaits_a_time(&self) -> bool {
        self.created.is_none() || self.has_open_total
    }

    pub fn owner(&self) -> Owner {
        *self.owner
    }

    /// Takes in what any record says about the session.
    pub fn learn(&mut self, line: &Line, out: &mut Output) {
        self.learn_owner(line, out);
        self.created = self.created.or(line.at);

        if self.has_open_total
            && let Some(at) = line.at
            && line.at > self.latest_response
        {
            self.has_open_total = false;
            out.emit(None, Change::SessionResumed(at));
        }
        if self.is_companion {
            return;
        }

        if let Some(title) = line.record.title() {
            out.emit(None, Change::Fact(title));
        }
        if !self.knows_project
            && let Some(folder) = line.record.cwd.as_deref()
        {
            self.knows_project = true;
            out.emit(None, Change::Fact(Fact::Project(folder.into())));
        }
    }

    fn learn_owner(&mut self, line: &Line, out: &mut Output) {
        let record = &line.record;
        let mut owner = self.owner();
        if let Some(session) = record.session_id.as_deref() {
            owner.session = Some(Digest::of(session));
        }
        if let Some(is_sidechain) = record.is_sidechain {
            owner.agent = if is_sidechain { record.agent_id } else { None };
        }
        if owner == self.owner() {
            return;
        }

        if owner.session != self.owner.session
            && !self.is_companion
            && let Some(session) = record.session_id.as_deref()
        {
            out.emit(None, Change::Fact(Fact::Session(session.into())));
        }
        if owner.agent != self.owner.agent
            && let Some(agent) = owner.agent
        {
            out.emit(None, Change::AgentLog(agent));
        }
        self.owner = Arc::new(owner);
    }

    pub fn note_described_request(&mut self, id: Digest) {
        self.described_requests.insert(id);
    }

    pub fn note_fork_of_parent(&mut self, out: &mut Output) {
        self.repeats_parent = true;
        if !self.is_companion {
            out.emit(None, Change::Fact(Fact::BeginsMidway));
        }
    }

    pub fn note_compaction(&self, line: &Line, turn: TurnKey, out: &mut Output) {
        let compaction = LoggedCompaction {
            identity: Digest::of((line.record.id(), line.at)),
            owner: self.owner(),
            turn,
            line: line.origin.line,
            at: line.at,
            is_copied: self.is_copied(line),
        };
        out.emit(None, Change::Compaction(compaction.into()));
    }

    /// Whether a record shows any sign of having been copied from another log.
    pub fn is_copied(&self, line: &Line) -> bool {
        let record = &line.record;
        let is_another_sessions =
            self.named_after.is_some() && self.named_after != self.owner.session;
        let request_is_elsewhere = record
            .request_ref
            .is_some_and(|id| !self.described_requests.contains(&id));
        let predates_file = line.at.is_some() && line.at < self.created;

        record.forked_from.is_some() || is_another_sessions || request_is_elsewhere || predates_file
    }

    /// What is known of the request that this line opens.
    pub fn request_facts<'a>(&mut self, line: &'a Line) -> RequestFacts<'a> {
        let record = &line.record;
        let is_copied = std::mem::take(&mut self.repeats_parent) || self.is_copied(line);

        RequestFacts {
            advisor: record.advisor_model.as_deref(),
            provenance: if is_copied {
                Provenance::Copied
            } else {
                Provenance::Own
            },
            logged: Logged {
                owner: Some(Arc::clone(&self.owner)),
                request_id: record.request_id,
                request_ref: record.request_ref,
                is_regional: record.requested_model.as_deref().is_some_and(is_regional),
                effort: record.effort(),
                branch: record.git_branch().as_deref().map(shared_name),
                notes_offers: true,
            },
        }
    }

    pub fn note_response(&mut self, request: RequestKey, at: Option<Timestamp>) {
        self.latest_response = self.latest_response.max(at);
        if self
            .requests_since_total
            .last()
            .is_none_or(|last| last.0 < request.0)
        {
            self.requests_since_total.push(request);
        }
    }

    /// Takes in a `cost-state` record.
    pub fn read_total(
        &mut self,
        line: &Line,
        turn: TurnKey,
        out: &mut Output,
    ) -> Result<(), Unreadable> {
        let model_usage = json::field(line.text, "modelUsage").ok_or(Unreadable::Shape)?;
        let started = json::field(line.text, "startTime")
            .and_then(|time| time.parse().ok())
            .map(Timestamp);

        let total = RunningTotal {
            scope: TotalScope::Session { started },
            identity: Digest::of(line.text),
            session: self.owner.session,
            turn,
            line: line.origin.line,
            models: model_totals(model_usage)?,
            requests: std::mem::take(&mut self.requests_since_total),
            at: self.latest_response.max(started),
            from: started,
            until: None,
        };
        self.has_open_total = true;
        out.emit(None, Change::RunningTotal(total.into()));
        Ok(())
    }
}
