//! The two exports that programs read: JSON arrays with one item to a line.

use std::io::{self, Write};

use super::Export;
use crate::json;
use crate::model::history::Target;
use crate::text::sanitise::inert_json;

pub fn write_responses(export: &Export, out: &mut dyn Write) -> io::Result<()> {
    write_array(export.responses(), out)
}

pub fn write_messages(export: &Export, out: &mut dyn Write) -> io::Result<()> {
    let conversation = &export.transcript.conversation;
    let bodies = export.transcript.store.sequential();
    let history = match &export.portion {
        Some(portion) => conversation.sendable_part(portion.leaf, &portion.entries),
        None => conversation.sendable_history(export.leaf, Target::ANY),
    };

    // One message at a time, so that the history is never in memory whole.
    let messages = history
        .chunk_by(|one, next| one.role == next.role)
        .map(|blocks| Ok(conversation.messages(blocks, &bodies)?.concat()));
    write_array(messages, out)
}

fn write_array(
    mut items: impl Iterator<Item = io::Result<String>>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let Some(first) = items.next() else {
        return out.write_all(b"[]\n");
    };

    write_item("[\n", &first?, out)?;
    for item in items {
        write_item(",\n", &item?, out)?;
    }
    out.write_all(b"\n]\n")
}

fn write_item(lead: &str, item: &str, out: &mut dyn Write) -> io::Result<()> {
    write!(out, "{lead}{}", inert_json(&json::one_line(item)))
}
