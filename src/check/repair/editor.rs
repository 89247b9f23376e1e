//! One round of fixes to a Claude Code log.

use foldhash::{HashMap, HashSet};

use super::blocks::BlockEdits;
use super::lines::Lines;
use super::placement::Placement;
use super::records::Template;
use crate::check::log::{Diagnosis, Fix};
use crate::json;
use crate::model::rules::{self, Item, ItemSource, Violation};
use crate::model::sendable::block_json;
use crate::model::{Conversation, Digest, EntryId, Kind, Marks, Role, Skeleton, Tool};
use crate::transcript::Transcript;

/// A plain result, not an error: a consultation that failed would have cost nothing.
const UNAVAILABLE_ADVICE: &str = r#"{"type":"advisor_result","text":"This advice is unavailable: the API could not read it back."}"#;

/// Applies fixes to the text that a transcript was read from.
///
/// Each fix returns `None` if its line is not a record that can be edited, as when two are glued together.
pub struct Editor<'a> {
    conversation: &'a Conversation,
    lines: Lines<'a>,
    blocks: BlockEdits<'a>,
    /// The lines whose tool result reports what a sub-agent spent.
    reporting_lines: HashSet<u32>,
    /// By line, so that a line with many findings is not parsed for each.
    templates: HashMap<u32, Template>,
    changes: Vec<String>,
}

/// A log after a round of fixes.
pub struct Edited {
    pub text: String,
    pub changes: Vec<String>,
}

impl<'a> Editor<'a> {
    pub fn new(text: &'a str, transcript: &'a Transcript) -> Self {
        let conversation = &transcript.conversation;
        let reports = conversation.agent_reports().iter();
        Self {
            conversation,
            lines: Lines::of(text),
            blocks: BlockEdits::new(conversation, &transcript.store),
            reporting_lines: reports.map(|report| report.line).collect(),
            templates: HashMap::default(),
            changes: Vec::new(),
        }
    }

    pub fn fix_thread(&mut self, diagnosis: &Diagnosis) {
        let mut placement = Placement::default();
        let mut is_still_rejected = false;
        for damage in &diagnosis.damage {
            let outcome = damage
                .fix
                .as_ref()
                .and_then(|fix| self.apply(fix, &mut placement));
            is_still_rejected |= damage.explains_rejection && outcome.is_none();
        }
        placement.place(self.conversation, diagnosis.thread, &mut self.lines);

        if is_still_rejected {
            return;
        }
        for &error in &diagnosis.error_records {
            if self.lines.remove(self.conversation[error].line).is_some() {
                self.note(error, "removed the record of an error whose cause is gone");
            }
        }
    }

    /// `None` if nothing was changed.
    pub fn finish(mut self) -> Option<Edited> {
        if self.changes.is_empty() {
            return None;
        }

        self.blocks.write(&mut self.lines);
        for line in self.lines.relink() {
            let change = format!("line {line}: linked it past what was taken out");
            self.changes.push(change);
        }
        Some(Edited {
            text: self.lines.text(),
            changes: self.changes,
        })
    }

    fn note(&mut self, id: EntryId, change: &str) {
        let line = self.conversation[id].line;
        self.changes.push(format!("line {line}: {change}"));
    }

    /// For new records beside the one that this entry came from.
    fn template(&mut self, id: EntryId) -> &Template {
        let line = self.conversation[id].line;
        let template = self.templates.entry(line);
        template.or_insert_with(|| Template::of(self.lines.record(line).unwrap_or_default()))
    }

    fn apply(&mut self, fix: &Fix, placement: &mut Placement) -> Option<()> {
        match fix {
            Fix::Remove(blocks) => {
                for &id in blocks {
                    self.remove(id)?;
                }
            }
            Fix::Edit(blocks, violation) => {
                for &id in blocks {
                    self.edit(id, *violation)?;
                }
            }
            Fix::Rename(blocks, new_id) => {
                for &id in blocks {
                    self.rename(id, *new_id)?;
                }
            }
            Fix::Answer { call, late_result } => self.answer(*call, *late_result, placement)?,
            Fix::RestoreCall(advice) => self.restore_call(*advice)?,
            Fix::ReplaceAdvice(advice) => self.replace_advice(*advice)?,
            Fix::Rejoin { result, intruders } => self.rejoin(*result, intruders, placement)?,
            Fix::RemoveErrors => {}
        }
        Some(())
    }

    fn remove(&mut self, id: EntryId) -> Option<()> {
        if self.reports_usage(id) {
            return self.restore_delegation(id);
        }
        self.blocks.remove(&self.lines, id)?;

        let skeleton = self.conversation[id].skeleton;
        let change = match skeleton.kind {
            Kind::Thinking if skeleton.is(Marks::UNSIGNED) => {
                "removed thinking that has no signature"
            }
            Kind::Thinking => "removed thinking that the API rejects",
            Kind::Call(_) if skeleton.is(Marks::BAD_INPUT) => {
                "removed a call whose input is not an object"
            }
            Kind::Call(_) => "removed a call that was never answered",
            Kind::Result(_) => "removed a result that has no call",
            _ => "removed an empty text block",
        };
        self.note(id, change);
        Some(())
    }

    fn reports_usage(&self, id: EntryId) -> bool {
        let entry = &self.conversation[id];
        entry.kind() == Kind::Result(Tool::Client) && self.reporting_lines.contains(&entry.line)
    }

    /// A sub-agent's result may be all that tells of its cost. So it stays, and gets a call.
    fn restore_delegation(&mut self, result: EntryId) -> Option<()> {
        let entry = &self.conversation[result];
        // With no partner it may be a second result, whose id is taken.
        if entry.partner.is_none() {
            self.rename(result, Digest::of((entry.skeleton.call, result)))?;
        }

        let block = self.blocks.block(&self.lines, result)?;
        let id = json::field(&block.json, "tool_use_id")?.to_owned();
        let record = self.template(result).made_up_delegation(&id);
        self.lines.insert_before(entry.line, vec![record]);
        self.note(result, "put a call back before this result of a sub-agent");
        Some(())
    }

    fn edit(&mut self, id: EntryId, violation: Violation) -> Option<()> {
        let block = self.blocks.block(&self.lines, id)?;
        let mut item = item_of(&block.json);
        item.skeleton = rules::edit(item.skeleton, violation)?;
        block.json = json_of(&item, &block.json);

        let change = match violation {
            Violation::BreakpointOnThinking => "removed `cache_control` from thinking",
            Violation::RunningResult => "made a `running` result the last of its call",
            Violation::FurtherResult => "turned a further result into text",
            Violation::StatusWithIsError => "left a result with one of `status` and `is_error`",
            Violation::BadImage => "corrected an image's media type, or put a note in its place",
            _ => "put a note in place of an image",
        };
        self.note(id, change);
        Some(())
    }

    fn rename(&mut self, id: EntryId, new_id: Digest) -> Option<()> {
        let block = self.blocks.block(&self.lines, id)?;
        let mut item = item_of(&block.json);
        rules::give_new_id(&mut item.skeleton, new_id);
        block.json = json_of(&item, &block.json);

        let change = match item.skeleton.kind {
            Kind::Call(_) => "gave a call a new id",
            _ => "gave a result its call's new id",
        };
        self.note(id, change);
        Some(())
    }

    fn answer(
        &mut self,
        call: EntryId,
        late_result: Option<EntryId>,
        placement: &mut Placement,
    ) -> Option<()> {
        // A result that comes a whole response late is a finding at both ends.
        if placement.answers(call) {
            return Some(());
        }

        let record = match late_result {
            Some(result) => self.take_result(result)?,
            None => self.error_result(call)?,
        };
        placement.add_result(call, record);
        Some(())
    }

    fn error_result(&mut self, call: EntryId) -> Option<String> {
        let block = &self.blocks.block(&self.lines, call)?.json;
        let result = json_of(&item_of(block).made_up_result(), block);
        self.note(call, "added an error result for this call");
        Some(self.template(call).user_record(&[result]))
    }

    /// Takes a result out of its record, and returns a new record with it.
    fn take_result(&mut self, result: EntryId) -> Option<String> {
        const DETAILS: &str = "toolUseResult";

        let line = self.conversation[result].line;
        let is_first_of_its_line = !self.templates.contains_key(&line);
        let block = self.blocks.remove(&self.lines, result)?;
        let mut record = self.template(result).user_record(&[block]);

        if is_first_of_its_line
            && let Some(details) = json::field(self.lines.record(line)?, DETAILS)
        {
            record = json::with_field(&record, DETAILS, details);
            self.lines
                .edit(line, |old| json::without_field(old, DETAILS));
        }
        self.note(result, "moved a result to right after its call");
        Some(record)
    }

    fn restore_call(&mut self, advice: EntryId) -> Option<()> {
        let skeleton = self.conversation[advice].skeleton;
        if skeleton.is(Marks::BAD_ID) {
            self.rename(advice, Digest::of((skeleton.call, advice)))?;
        }

        let block = self.blocks.block(&self.lines, advice)?;
        block.preceded_by = Some(json_of(&item_of(&block.json).made_up_call(), &block.json));
        self.note(advice, "put an advisor call back before this advice");
        Some(())
    }

    fn replace_advice(&mut self, advice: EntryId) -> Option<()> {
        let block = self.blocks.block(&self.lines, advice)?;
        block.json = json::with_field(&block.json, "content", UNAVAILABLE_ADVICE);
        self.note(
            advice,
            "replaced encrypted advice with a note that it is unavailable",
        );
        Some(())
    }

    /// Intruders must leave the file: Claude Code recovers records that are only unlinked.
    fn rejoin(
        &mut self,
        result: EntryId,
        intruders: &[EntryId],
        placement: &mut Placement,
    ) -> Option<()> {
        let conversation = self.conversation;
        let same_line =
            |&one: &EntryId, &next: &EntryId| conversation[one].line == conversation[next].line;
        for entries in intruders.chunk_by(same_line) {
            let first = entries[0];
            let record = self.take_intruders(entries)?;
            if self.holds_users_words(&record, entries) {
                self.note(first, "moved the user's words to after the turn");
                placement.add_words(result, record);
            } else {
                self.note(first, "removed a notice from between a call and its result");
            }
        }

        if conversation[result].is(Marks::ASTRAY) {
            let call = conversation[result].partner?;
            let call_record = self.lines.record(conversation[call].line)?;
            let uuid = json::field(call_record, "uuid")?.to_owned();
            self.lines.edit(conversation[result].line, |record| {
                json::with_field(record, "parentUuid", &uuid)
            });
            self.note(result, "linked the result to its call");
        }
        Some(())
    }

    /// Takes out these entries of one line, and returns a record with them.
    fn take_intruders(&mut self, entries: &[EntryId]) -> Option<String> {
        let line = self.conversation[entries[0]].line;
        if self.blocks.entries_of_line(entries[0]).len() <= entries.len() {
            return self.lines.remove(line);
        }

        // The line also has tool results, which must stay where they are.
        let mut blocks = Vec::new();
        for &id in entries {
            blocks.push(self.blocks.remove(&self.lines, id)?);
        }
        Some(self.template(entries[0]).user_record(&blocks))
    }

    fn holds_users_words(&self, record: &str, entries: &[EntryId]) -> bool {
        let attachment = json::field(record, "attachment").unwrap_or_default();
        let is_queued = json::text_field(attachment, "type").as_deref() == Some("queued_command");
        let is_words =
            |&id: &EntryId| matches!(self.conversation[id].kind(), Kind::Text | Kind::Media);
        is_queued || entries.iter().any(is_words)
    }
}

/// A block on its own, so that the fixes of the history rules can be applied to it.
fn item_of(block: &str) -> Item<()> {
    Item {
        role: Role::Assistant,
        skeleton: Skeleton::scan(block),
        source: ItemSource::Own(()),
    }
}

fn json_of(item: &Item<()>, named: &str) -> String {
    block_json(item, named.into()).into_owned()
}
