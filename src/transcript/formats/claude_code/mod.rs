//! Claude Code session logs.

mod bookmark;
mod excerpts;
mod glance;
mod model_calls;
mod nodes;
mod notices;
mod parser;
mod pattern;
mod record;
mod reorder;
mod responses;
mod session;
mod sub_agents;
mod tree;

pub use bookmark::Bookmark;
pub use parser::{LineParser, ParsedLine};
pub use sub_agents::Delegations;

use self::bookmark::Trail;
use self::excerpts::Excerpts;
use self::glance::{Frame, Glance, glance};
use self::model_calls::ModelCalls;
use self::pattern::Patterns;
use self::record::Record;
use self::reorder::Reorder;
use self::responses::Responses;
use self::session::Session;
use self::tree::Tree;
use super::client_records::unknown_record;
use super::{FileContext, Format, FormatReader, Need, Output, Probe, Unreadable};
use crate::json;
use crate::model::{
    Block, Change, Conversation, Digest, Kind, Marks, MessageFields, Notice, Origin, Owner,
    Skeleton,
};
use crate::timestamp::Timestamp;

/// A record, with the text that it was read from.
struct Line<'a> {
    record: &'a Record<'a>,
    text: &'a str,
    origin: &'a Origin<'a>,
    at: Option<Timestamp>,
}

impl<'a> Line<'a> {
    fn new(record: &'a Record<'a>, text: &'a str, origin: &'a Origin) -> Self {
        Self {
            at: record.at,
            record,
            text,
            origin,
        }
    }
}

/// Reads a Claude Code session log.
pub struct LogReader {
    session: Session,
    tree: Tree,
    responses: Responses,
    excerpts: Excerpts,
    model_calls: ModelCalls,
    reorder: Reorder,
    frame: Frame,
    patterns: Patterns,
    trail: Trail,
}

impl FormatReader for LogReader {
    fn description() -> &'static str {
        "Claude Code logs"
    }

    fn recognises(record: &Probe) -> bool {
        const OWN_FIELDS: [&str; 5] = [
            "parentUuid",
            "sessionId",
            "leafUuid",
            "isSidechain",
            "parentSessionId",
        ];

        if !record.kind.is_empty() && OWN_FIELDS.iter().any(|name| record.has(name)) {
            return true;
        }
        if record.has("session_id") || record.has("parent_tool_use_id") {
            return false;
        }
        match &*record.kind {
            "user" | "assistant" => record.has("message"),
            "summary"
            | "file-history-snapshot"
            | "file-history-delta"
            | "queue-operation"
            | "permission-mode" => true,
            _ => false,
        }
    }

    fn new(file: &FileContext) -> Self {
        Self {
            session: Session::new(file),
            tree: Tree::new(file.companion_name.is_some()),
            responses: Responses::default(),
            excerpts: Excerpts::default(),
            model_calls: ModelCalls::default(),
            reorder: Reorder::default(),
            frame: Frame::default(),
            patterns: Patterns::default(),
            trail: Trail::default(),
        }
    }

    fn format(&self) -> Format {
        Format::ClaudeCode
    }

    fn read(&mut self, text: &str, origin: &Origin, out: &mut Output) -> Result<(), Unreadable> {
        // A record that a pattern gives borrows from it.
        let mut patterns = std::mem::take(&mut self.patterns);
        let outcome = self.read_with(&mut patterns, text, origin, out);
        self.patterns = patterns;
        outcome
    }

    fn read_parsed(
        &mut self,
        line: &ParsedLine,
        origin: &Origin,
        out: &mut Output,
    ) -> Result<(), Unreadable> {
        self.read_in_order(
            &Line::new(&line.record, line.text.trim_ascii(), origin),
            out,
        )
    }

    fn pause(&mut self, out: &mut Output) -> Result<(), Unreadable> {
        self.reorder.give_up();
        let outcome = self.read_held_lines(out);
        self.responses.end(out);
        outcome
    }

    fn skip_line(&mut self, line: &[u8], need: &Need) -> bool {
        match need {
            Need::Everything => false,
            Need::Costs => self.skip_line_for_costs(line),
        }
    }

    fn may_hold_usage(&self, line: &[u8]) -> bool {
        glance(line) == Glance::Wanted
    }

    fn stands_alone(&self, conversation: &Conversation) -> bool {
        self.is_independent_of_start(conversation)
    }

    fn bookmark(&mut self, conversation: &Conversation) -> Option<Bookmark> {
        self.take_bookmark(conversation)
    }
}

impl LogReader {
    fn read_with(
        &mut self,
        patterns: &mut Patterns,
        text: &str,
        origin: &Origin,
        out: &mut Output,
    ) -> Result<(), Unreadable> {
        if let Some(record) = patterns.read(text, &out.need) {
            return self.read_in_order(&Line::new(&record, text, origin), out);
        }

        let record = Record::parse(text)?;
        patterns.learn(text, &record);
        self.read_in_order(&Line::new(&record, text, origin), out)
    }

    fn read_in_order(&mut self, line: &Line, out: &mut Output) -> Result<(), Unreadable> {
        if !out.needs_everything() {
            self.trail.note_line(line);
            return self.read_line(line, out);
        }

        if !self.reorder.holds(line, &self.tree) {
            self.read_line(line, out)?;
        }
        self.read_held_lines(out)
    }

    fn skip_line_for_costs(&mut self, line: &[u8]) -> bool {
        if let Some(uuid) = self.frame.repeated_by(line) {
            let uuid = Digest::of(uuid);
            self.tree.alias(uuid);
            self.trail.note_id(uuid);
            return true;
        }
        self.frame.forget();
        if self.session.awaits_a_time() {
            return false;
        }

        let glance = glance(line);
        if glance == Glance::ToolResult {
            self.responses.note_tool_result();
        }
        glance != Glance::Wanted
    }

    fn read_held_lines(&mut self, out: &mut Output) -> Result<(), Unreadable> {
        while let Some(held) = self.reorder.next_ready(&self.tree) {
            let record = Record::parse(&held.text)?;
            self.read_line(&Line::new(&record, &held.text, &held.origin()), out)?;
        }
        Ok(())
    }

    fn read_line(&mut self, line: &Line, out: &mut Output) -> Result<(), Unreadable> {
        let record = &line.record;
        if self.tree.is_repeat(record) {
            if let Some(message) = &record.message {
                self.responses.read_repeat(line, message, out);
            }
            return Ok(());
        }

        self.session.learn(line, out);
        if is_of_a_model_call(record) {
            self.model_calls.read(line, self.session.owner(), out);
            return Ok(());
        }

        match (record.kind(), &record.message) {
            ("user", Some(message)) => self.read_user(line, message, out),
            ("assistant", Some(message)) => {
                self.read_assistant(line, message, out);
                Ok(())
            }
            _ => self.read_other(line, out),
        }
    }

    fn read_user<'a>(
        &mut self,
        line: &Line<'a>,
        message: &MessageFields<'a>,
        out: &mut Output,
    ) -> Result<(), Unreadable> {
        let harness = line.record.harness();
        let scanned = message.blocks();
        let mut blocks = Vec::with_capacity(scanned.len());
        for block in scanned {
            let skeleton = if block.is_image() && !out.needs_everything() {
                // Checking an image means passing over all of it again.
                Skeleton::bare(Kind::Media)
            } else if harness.is_some() {
                block.skeleton().written_by(harness)
            } else {
                block.user_skeleton()
            };
            blocks.push(Block::new(skeleton, block.json, line.origin));
        }

        let result = blocks
            .iter()
            .map(|block| block.skeleton)
            .find(|skeleton| matches!(skeleton.kind, Kind::Result(_)));
        let mut prompt = None;
        if result.is_none() && harness.is_none() {
            let position = blocks.iter().position(|block| block.skeleton.opens_turn());
            prompt = position.map(|position| scanned[position].json);
        }

        let turn = self.tree.place(line, prompt, out).turn;
        self.responses.end(out);
        match prompt {
            Some(_) => self.responses.note_prompt(),
            None => self.responses.note_tool_result(),
        }

        for block in blocks {
            self.reorder.note_block(&block.skeleton);
            out.delegations.note_result(&block.skeleton, line.record);
            out.input(line.at, turn, block);
        }
        if let Some(result) = result
            && let Some(report) = sub_agents::report(line, result.call, turn, &self.session)?
        {
            out.emit(line.at, Change::AgentReport(report.into()));
        }
        Ok(())
    }

    fn read_assistant<'a>(
        &mut self,
        line: &'a Line<'a>,
        message: &MessageFields<'a>,
        out: &mut Output,
    ) {
        let placed = self.tree.place(line, None, out);
        let turn = placed.turn;
        if line.record.is_api_error_message == Some(true) {
            out.notice(
                line.at,
                turn,
                Block::record(Notice::Error, line.origin, line.text),
            );
            return;
        }

        let mut request = None;
        if !message.is_synthetic() {
            let session = self.session.state();
            let key = self.responses.request_for(
                line,
                message,
                turn,
                || self.session.request_facts(line),
                out,
            );
            self.session.note_response(key, line.at);
            let first_uncovered = self.session.first_uncovered_request();
            self.trail
                .note_response(line, key, session, first_uncovered);
            request = Some(key);
        }

        let needs_every_block = out.need.covers_every_block_of(message);
        if !needs_every_block {
            self.learn_frame(line, message);
        }

        for scanned in message.blocks() {
            if !needs_every_block && !scanned.is_server_side() {
                continue;
            }

            let mut block = Block::read(scanned, line.origin);
            self.reorder.note_block(&block.skeleton);
            out.delegations.note_call(&block.skeleton, scanned.json);
            if let Some(request) = request {
                self.responses
                    .follow_server_call(&mut block.skeleton, placed, request, &self.tree);
            }
            if !out.needs_everything() {
                block.skeleton.marks.remove(Marks::ASTRAY);
            }
            out.assistant_block(line.at, turn, request, block);
        }
    }

    fn learn_frame(&mut self, line: &Line, message: &MessageFields) {
        if let Some(id) = &message.id
            && let Some(uuid) = &line.record.uuid
            && let Some(content) = &message.content
            && !message.is_synthetic()
        {
            self.frame
                .learn(line.origin.text, id, content.json, &uuid.text);
        }
    }

    fn read_other(&mut self, line: &Line, out: &mut Output) -> Result<(), Unreadable> {
        let turn = self.tree.place(line, None, out).turn;
        if let Some(id) = line.record.described_request() {
            self.trail.note_id(id);
            self.session.note_described_request(id);
        }
        if line.record.kind() != "progress" {
            return notices::read(line, turn, &self.tree, &mut self.session, out);
        }

        let notice = if self
            .excerpts
            .read(line, self.session.owner().session, out)?
        {
            Block::record(Notice::Bookkeeping, line.origin, line.text)
        } else {
            unknown_record(line.text, line.origin)?
        };
        out.notice(line.at, turn, notice);
        Ok(())
    }
}

fn is_of_a_model_call(record: &Record) -> bool {
    if record
        .agent_id
        .is_some_and(|agent| agent == Digest::of(Owner::MODEL_CALLS))
    {
        return record.kind() != "assistant";
    }

    let attachment = record.attachment();
    !attachment.is_empty()
        && attachment.contains("\"model_call\"")
        && json::text_field(attachment, "type").as_deref() == Some("model_call")
}
