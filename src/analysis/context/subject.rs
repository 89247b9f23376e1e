//! What a part is about, read from its block.

use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::{Part, PartKind};
use crate::json;
use crate::model::harness::command_line;
use crate::model::{Bodies, Conversation, Entry, EntryId, Harness, Kind, tool_call};
use crate::transcript::Transcript;

/// A subject is cut to this length.
const MAX_BYTES: usize = 120;
/// The first words of a block's text come within this much of its JSON.
const START_BYTES: usize = 400;
/// How many parts one thread reads in a row.
const PARTS_PER_JOB: usize = 2048;

/// What tells one part from the others of its kind. Its text is as it was received.
#[derive(Clone, Debug, Default)]
pub struct PartSubject {
    /// The id of the `tool_use` block, for a call, its result or its sub-agent.
    pub call_id: Option<String>,
    pub tool: Option<String>,
    /// The file that the call reads or writes.
    pub file: Option<String>,
    /// A command, a path, a name, or the first words.
    pub text: String,
}

impl PartSubject {
    pub(super) fn named(name: &str) -> Self {
        Self {
            text: name.into(),
            ..Self::default()
        }
    }
}

pub fn describe_all(parts: &mut [Part], transcript: &Transcript) {
    let jobs = parts.par_chunks_mut(PARTS_PER_JOB);
    jobs.for_each(|parts| describe(parts, transcript));
}

fn describe(parts: &mut [Part], transcript: &Transcript) {
    let conversation = &transcript.conversation;
    let bodies = transcript.store.sequential();
    let mut calls: HashMap<EntryId, Arc<PartSubject>> = HashMap::default();

    for part in parts {
        let Some(id) = part.entry else {
            continue;
        };

        part.subject = match call_of(conversation, id) {
            Some(call) if part.kind == PartKind::SubAgent => {
                of_delegation(&conversation[call], &bodies).into()
            }
            Some(call) => {
                let entry = calls.entry(call);
                entry
                    .or_insert_with(|| of_call(&conversation[call], &bodies).into())
                    .clone()
            }
            None => of_other(&conversation[id], &bodies).into(),
        };
    }
}

fn call_of(conversation: &Conversation, id: EntryId) -> Option<EntryId> {
    match conversation[id].kind() {
        Kind::Call(_) => Some(id),
        Kind::Result(_) => conversation[id].partner,
        _ => None,
    }
}

fn of_call(call: &Entry, bodies: &dyn Bodies) -> PartSubject {
    let block = call.json(bodies).unwrap_or_default();
    let fields = json::fields(&block);
    let text_of = |name| json::string(json::find(&fields, name)?).map(String::from);

    let tool = text_of("name").unwrap_or_default();
    let input = json::fields(json::find(&fields, "input").unwrap_or_default());
    PartSubject {
        call_id: text_of("id"),
        file: tool_call::file(&tool, &input).map(String::from),
        text: first_words(&tool_call::subject(&tool, &input)),
        tool: Some(tool),
    }
}

/// A sub-agent's spending is no one file's, whatever its call names.
fn of_delegation(call: &Entry, bodies: &dyn Bodies) -> PartSubject {
    PartSubject {
        file: None,
        ..of_call(call, bodies)
    }
}

fn of_other(block: &Entry, bodies: &dyn Bodies) -> PartSubject {
    match block.kind() {
        Kind::Notice(_) => of_record(&block.json(bodies).unwrap_or_default()),
        Kind::Result(_) => {
            let result = block.json(bodies).unwrap_or_default();
            PartSubject {
                call_id: json::text_field(&result, "tool_use_id").map(String::from),
                ..PartSubject::default()
            }
        }
        Kind::Harness(Harness::Command) => {
            PartSubject::named(&first_words(&command_line(&start_of_text(block, bodies))))
        }
        _ => PartSubject::named(&first_words(&start_of_text(block, bodies))),
    }
}

/// An attachment of a log goes by its type, and by its file if it has one.
fn of_record(record: &str) -> PartSubject {
    let attachment = json::fields(json::field(record, "attachment").unwrap_or(record));
    let text_of = |name| json::string(json::find(&attachment, name)?).map(String::from);

    let kind = text_of("subtype")
        .or_else(|| text_of("type"))
        .unwrap_or_default();
    PartSubject {
        file: text_of("filename").or_else(|| text_of("path")),
        text: kind.replace('_', " "),
        ..PartSubject::default()
    }
}

fn start_of_text(block: &Entry, bodies: &dyn Bodies) -> String {
    let start = block.start_of_json(START_BYTES, bodies).unwrap_or_default();
    let fields = json::fields(&start);

    let names = ["text", "thinking", "content", "title", "type"];
    let text = names
        .iter()
        .find_map(|name| json::string(json::find(&fields, name)?));
    text.unwrap_or_default().into_owned()
}

fn first_words(text: &str) -> String {
    let text = text.trim_start();
    let start = &text[..text.floor_char_boundary(MAX_BYTES)];
    start.replace(['\n', '\r', '\t'], " ").trim_end().to_owned()
}
