//! Mending a Claude Code log, line by line. A line that needs nothing keeps every byte.

use std::borrow::Cow;

use foldhash::HashMap;

use super::log::intruders;
use super::{Finding, Problem};
use crate::model::rules::{Source, Violation};
use crate::model::sendable::{block_json, message_json};
use crate::model::{
    Bodies, Conversation, Entry, EntryId, Kind, Notice, Role, Tool, as_block, content_blocks, json,
};

struct Slot<'a> {
    before: Vec<String>,
    text: Option<Cow<'a, str>>,
}

pub struct Repair<'a> {
    conversation: &'a Conversation,
    bodies: &'a dyn Bodies,
    slots: Vec<Slot<'a>>,
    /// Records that left their place, and the parent that each had. Both are JSON.
    vacated: HashMap<String, String>,
    moved: Vec<(u32, Vec<String>)>,
    pub changes: Vec<String>,
}

fn field(record: &str, name: &str) -> String {
    json::field(record, name).unwrap_or("null").to_owned()
}

fn fresh_uuid() -> String {
    let hex = format!("{:032x}", fastrand::u128(..));
    format!(
        "\"{}-{}-4{}-a{}-{}\"",
        &hex[..8],
        &hex[8..12],
        &hex[13..16],
        &hex[17..20],
        &hex[20..]
    )
}

fn with_content(record: &str, blocks: &[Cow<str>]) -> String {
    json::with_field(
        record,
        "message",
        &json::with_field(&field(record, "message"), "content", &json::array(blocks)),
    )
}

impl<'a> Repair<'a> {
    pub fn new(text: &'a str, conversation: &'a Conversation, bodies: &'a dyn Bodies) -> Self {
        let slots = text
            .split('\n')
            .map(|line| Slot {
                before: Vec::new(),
                text: Some(line.into()),
            })
            .collect();
        Self {
            conversation,
            bodies,
            slots,
            vacated: HashMap::default(),
            moved: Vec::new(),
            changes: Vec::new(),
        }
    }

    fn slot(&mut self, line: u32) -> Option<&mut Slot<'a>> {
        self.slots.get_mut((line as usize).checked_sub(1)?)
    }

    /// The record on a line, if the line holds exactly one.
    fn record(&mut self, line: u32) -> Option<String> {
        self.slot(line)?
            .text
            .as_deref()
            .filter(|text| json::is_object(text))
            .map(String::from)
    }

    fn set(&mut self, line: u32, record: String) -> Option<()> {
        self.slot(line).map(|slot| slot.text = Some(record.into()))
    }

    fn remove(&mut self, line: u32) -> Option<String> {
        let record = self.record(line)?;
        self.slot(line)?.text = None;
        self.vacated.extend(
            json::field(&record, "uuid")
                .map(|uuid| (uuid.to_owned(), field(&record, "parentUuid"))),
        );
        Some(record)
    }

    /// Puts a record into the chain just before the one on `line`.
    fn insert_before(&mut self, line: u32, new: String) -> Option<()> {
        let (next, uuid) = (self.record(line)?, fresh_uuid());
        let new = json::with_field(
            &json::with_field(&new, "parentUuid", &field(&next, "parentUuid")),
            "uuid",
            &uuid,
        );
        self.slot(line)?.before.push(new);
        self.set(line, json::with_field(&next, "parentUuid", &uuid))
    }

    /// Replaces one block of its line with any number of others.
    fn replace_block(&mut self, entry: &Entry, new: &[Cow<str>]) -> Option<()> {
        let (record, old) = (self.record(entry.line)?, entry.json(self.bodies).ok()?);
        let content = field(&field(&record, "message"), "content");
        let mut blocks: Vec<_> = content_blocks(&content)
            .into_iter()
            .map(|block| as_block(block.into()))
            .collect();
        let at = blocks.iter().position(|block| *block == old)?;
        blocks.splice(at..=at, new.iter().cloned());
        if blocks.is_empty() {
            self.remove(entry.line).map(drop)
        } else {
            self.set(entry.line, with_content(&record, &blocks))
        }
    }

    pub fn mend(&mut self, finding: &Finding) -> Option<()> {
        let (conversation, id) = (self.conversation, finding.entry?);
        let (entry, line) = (&conversation[id], conversation[id].line);
        let block = entry.json(self.bodies).ok()?;
        let change = match finding.problem {
            Problem::History(Violation::SplitCall) => return self.rejoin(id),
            Problem::History(Violation::UnansweredToolCall) => {
                self.answer(id, &block_json(Source::ResultFor(()), block))?;
                "added an error result for this call"
            }
            Problem::History(Violation::ResultWithoutCall)
                if entry.kind() == Kind::Result(Tool::Advisor) =>
            {
                let (call, record) = (
                    block_json(Source::CallFor(()), block.clone()),
                    self.record(line)?,
                );
                if content_blocks(&field(&field(&record, "message"), "content")).len() == 1 {
                    self.insert_before(line, with_content(&record, &[call]))?;
                } else {
                    self.replace_block(entry, &[call, block])?;
                }
                "put an advisor call back before this advice"
            }
            Problem::UnreadableAdvice => {
                let error = r#"{"type":"advisor_tool_result_error","error_code":"unavailable"}"#;
                self.replace_block(entry, &[json::with_field(&block, "content", error).into()])?;
                "replaced encrypted advice with an `unavailable` error"
            }
            Problem::History(fault) => {
                self.replace_block(entry, &[])?;
                match fault {
                    Violation::UnsignedThinking => "removed thinking that has no signature",
                    Violation::ResultWithoutCall => "removed a result that has no call",
                    Violation::BadToolInput => "removed a call whose input is not an object",
                    _ => "removed an empty text block",
                }
            }
            _ => return None,
        };
        self.changes.push(format!("line {line}: {change}"));
        Some(())
    }

    fn branch(&self, through: EntryId) -> Vec<EntryId> {
        let conversation = self.conversation;
        conversation
            .branch_entries(conversation[conversation[conversation[through].turn].thread].head)
            .collect()
    }

    fn answer(&mut self, call: EntryId, result: &str) -> Option<()> {
        let conversation = self.conversation;
        let later = self
            .branch(call)
            .into_iter()
            .skip_while(|&id| id != call)
            .map(|id| &conversation[id]);
        let mut later = later
            .filter(|entry| !matches!(entry.kind(), Kind::Notice(_) | Kind::Result(Tool::Client)));
        let next = later.find(|entry| entry.exchange != conversation[call].exchange)?;
        let template = self.record(conversation[call].line)?;
        let is_metadata = |name: &str| {
            [
                "isSidechain",
                "userType",
                "cwd",
                "sessionId",
                "version",
                "gitBranch",
                "agentId",
                "timestamp",
            ]
            .contains(&name)
        };
        let metadata = json::fields(&template)
            .into_iter()
            .filter(|(name, _)| is_metadata(name));
        let message = message_json(Role::User, &[result]);
        let fields = [
            ("parentUuid".into(), "null"),
            ("type".into(), "\"user\""),
            ("message".into(), &*message),
        ];
        self.insert_before(next.line, json::object(fields.into_iter().chain(metadata)))
    }

    /// Notices must leave the file: Claude Code recovers records that are only unlinked.
    fn rejoin(&mut self, result: EntryId) -> Option<()> {
        let (conversation, branch) = (self.conversation, self.branch(result));
        let (call_line, result_line) = (
            conversation[conversation[result].partner?].line,
            conversation[result].line,
        );
        let between = intruders(conversation, &branch, result);
        let mut words = Vec::new();
        for lines in
            between.chunk_by(|&one, &next| conversation[one].line == conversation[next].line)
        {
            let line = conversation[lines[0]].line;
            let Some(record) = self.remove(line) else {
                continue;
            };
            let is_queued = conversation[lines[0]].kind() == Kind::Notice(Notice::Command)
                && json::field(&record, "attachment").is_some();
            if is_queued
                || lines
                    .iter()
                    .any(|&id| matches!(conversation[id].kind(), Kind::Text | Kind::Media))
            {
                self.changes.push(format!(
                    "line {line}: moved the user's words to after the turn"
                ));
                words.push(record);
            } else {
                self.changes.push(format!(
                    "line {line}: removed a notice from between a call and its result"
                ));
            }
        }
        if conversation[result].is(crate::model::Marks::ASTRAY) {
            let relinked = json::with_field(
                &self.record(result_line)?,
                "parentUuid",
                &field(&self.record(call_line)?, "uuid"),
            );
            self.set(result_line, relinked)?;
            self.changes
                .push(format!("line {result_line}: linked the result to its call"));
        }
        let next_prompt = branch
            .iter()
            .map(|&id| &conversation[id])
            .find(|entry| entry.line > result_line && entry.is_prompt());
        self.moved
            .push((next_prompt.map_or(u32::MAX, |prompt| prompt.line), words));
        Some(())
    }

    fn relink(&mut self) {
        for (number, slot) in (1..).zip(&mut self.slots) {
            let mut relink = |record: &str| {
                let (name, old) = ["parentUuid", "logicalParentUuid", "leafUuid"]
                    .into_iter()
                    .find_map(|name| {
                        json::field(record, name)
                            .filter(|old| self.vacated.contains_key(*old))
                            .map(|old| (name, old))
                    })?;
                let parent = std::iter::successors(Some(old), |uuid| {
                    self.vacated.get(*uuid).map(String::as_str)
                })
                .take(self.vacated.len() + 1)
                .last()?;
                self.changes
                    .push(format!("line {number}: linked it past what was taken out"));
                Some(json::with_field(record, name, parent))
            };
            for record in &mut slot.before {
                *record = relink(record).unwrap_or(std::mem::take(record));
            }
            if let Some(relinked) = slot.text.as_deref().and_then(relink) {
                slot.text = Some(relinked.into());
            }
        }
    }

    pub fn finish(&mut self) -> String {
        if !self.vacated.is_empty() {
            self.relink();
        }
        for (line, record) in std::mem::take(&mut self.moved)
            .into_iter()
            .flat_map(|(line, words)| words.into_iter().map(move |record| (line, record)))
        {
            if self.insert_before(line, record.clone()).is_none() {
                let last = self
                    .slots
                    .iter()
                    .rev()
                    .find_map(|slot| json::field(slot.text.as_deref()?, "uuid"))
                    .unwrap_or("null");
                let text = Some(json::with_field(&record, "parentUuid", last).into());
                let end = self.slots.iter().rposition(|slot| {
                    slot.text
                        .as_deref()
                        .is_some_and(|text| !text.trim().is_empty())
                });
                self.slots.insert(
                    end.map_or(0, |end| end + 1),
                    Slot {
                        before: Vec::new(),
                        text,
                    },
                );
            }
        }
        let lines = self.slots.iter().flat_map(|slot| {
            slot.before
                .iter()
                .map(String::as_str)
                .chain(slot.text.as_deref())
        });
        lines.collect::<Vec<_>>().join("\n")
    }
}
