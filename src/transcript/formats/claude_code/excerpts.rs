//! Sub-agents as `progress` records quote them. Their own logs may never have been kept.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::Line;
use super::record::Record;
use super::responses::Responses;
use crate::json::{self, Cursor, FromFields, Malformed};
use crate::model::{Block, Change, Digest, Logged, Owner, Provenance, TurnKey};
use crate::transcript::formats::output::RequestFacts;
use crate::transcript::formats::{Output, Unreadable};

/// The `data` of a `progress` record.
#[derive(Default)]
struct Progress<'a> {
    agent_id: Option<Digest>,
    /// The JSON of one of the sub-agent's own records.
    message: Option<&'a str>,
}

impl<'a> FromFields<'a> for Progress<'a> {
    fn read_field(&mut self, name: &str, cursor: &mut Cursor<'a>) -> Result<(), Malformed> {
        match name {
            "agentId" => cursor.fill(&mut self.agent_id),
            "message" => cursor.fill(&mut self.message),
            _ => cursor.skip(),
        }
    }
}

/// One sub-agent's quoted records, all in one turn.
struct Excerpt {
    turn: TurnKey,
    owner: Arc<Owner>,
    responses: Responses,
}

/// The sub-agents that a log's `progress` records quote.
#[derive(Default)]
pub struct Excerpts {
    /// By the sub-agent's id, or else by the call that started it.
    agents: HashMap<Digest, Excerpt>,
    quoted: HashSet<Digest>,
}

impl Excerpts {
    /// Returns whether the record quoted one of a sub-agent's.
    pub fn read(
        &mut self,
        progress: &Line,
        session: Option<Digest>,
        out: &mut Output,
    ) -> Result<bool, Unreadable> {
        let data = progress.record.data.unwrap_or_default();
        let Ok(Progress {
            agent_id,
            message: Some(quoted),
        }) = json::parse(data)
        else {
            return Ok(false);
        };
        if !quoted.starts_with('{') {
            return Ok(false);
        }

        let record: Record = json::parse(quoted)?;
        let line = Line {
            at: record.at.or(progress.at),
            record: &record,
            text: quoted,
            origin: progress.origin,
        };
        if line.record.message.is_none() {
            return Ok(false);
        }

        let call = progress.record.parent_call();
        let owner = Owner {
            session,
            agent: agent_id,
        };
        let key = owner.agent.or(call).unwrap_or_default();
        let excerpt = self
            .agents
            .entry(key)
            .or_insert_with(|| Excerpt::open(&line, owner, call, out));

        let is_repeat = line
            .record
            .id()
            .is_some_and(|uuid| !self.quoted.insert(uuid));
        excerpt.read(&line, is_repeat, out);
        Ok(true)
    }
}

impl Excerpt {
    fn open(line: &Line, owner: Owner, call: Option<Digest>, out: &mut Output) -> Self {
        if let Some((agent, call)) = owner.agent.zip(call) {
            out.delegations.note_agent(agent, call);
        }

        let thread = out.new_thread();
        out.emit(line.at, Change::Excerpt(thread));
        out.emit(line.at, Change::SubAgent { thread, call });
        Self {
            turn: out.open_turn(line.at, thread, None),
            owner: Arc::new(owner),
            responses: Responses::default(),
        }
    }

    fn read(&mut self, line: &Line, is_repeat: bool, out: &mut Output) {
        let Some(message) = &line.record.message else {
            return;
        };
        if is_repeat {
            self.responses.read_repeat(line, message, out);
            return;
        }

        let turn = self.turn;
        let blocks = message.blocks();
        if line.record.kind() != "assistant" {
            self.responses.note_tool_result();
            for block in blocks {
                out.input(
                    line.at,
                    turn,
                    Block::new(block.user_skeleton(), block.json, line.origin),
                );
            }
            return;
        }
        if message.is_synthetic() {
            return;
        }

        let facts = RequestFacts {
            advisor: line.record.advisor_model.as_deref(),
            provenance: Provenance::Copied,
            logged: Logged {
                owner: Some(Arc::clone(&self.owner)),
                request_id: line.record.request_id,
                effort: line.record.effort(),
                ..Logged::default()
            },
        };
        let request = Some(
            self.responses
                .request_for(line, message, turn, || facts, out),
        );
        for block in blocks {
            let block = Block::read(block, line.origin);
            out.assistant_block(line.at, turn, request, block);
        }
        self.responses.end(out);
    }
}
