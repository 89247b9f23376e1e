//! The records of a log that are not messages: what each shows as, and what it does to the history.

use super::tree::Tree;
use super::{Line, session::Session};
use crate::json;
use crate::model::{
    Block, Change, Digest, HistoryEdit, Marks, Notice, RequestPart, Scanned, TurnKey,
    content_blocks,
};
use crate::transcript::formats::client_records::{preserved, unknown_record};
use crate::transcript::formats::{Output, Unreadable};

/// Reads a record that is no message, as a notice and as whatever it changes in the history or the totals.
pub fn read(
    line: &Line,
    turn: TurnKey,
    tree: &Tree,
    session: &mut Session,
    out: &mut Output,
) -> Result<(), Unreadable> {
    let record = &line.record;
    let attached = json::text_field(record.attachment(), "type");
    let subtype = record
        .subtype
        .as_deref()
        .or(attached.as_deref())
        .unwrap_or_default();

    if subtype == "queued_command" && read_queued_prompt(line, turn, out) {
        return Ok(());
    }

    let mut block = match known_notice(line, subtype) {
        Some(notice) => Block::record(notice, line.origin, line.text),
        None => unknown_record(line.text, line.origin)?,
    };
    let becomes_a_message = record.kind() == "attachment" || subtype == "local_command";
    if record.uuid.is_some() && becomes_a_message {
        block.skeleton.marks |= Marks::IN_HISTORY;
    }
    out.notice(line.at, turn, block);

    match (record.kind(), subtype) {
        ("cost-state", _) => session.read_total(line, turn, out)?,
        ("fork-context-ref", _) => session.note_fork_of_parent(out),
        ("system", "compact_boundary") => {
            preserve_messages(line, turn, tree, out);
            session.note_compaction(line, turn, out);
        }
        ("content-replacement", _) => replace_results(line, turn, out),
        ("api-request" | "api-request-shape" | "api-request-blob", _) if out.needs_everything() => {
            note_request_part(line, out)
        }
        _ => {}
    }
    Ok(())
}

/// `None` for a record that is bookkeeping unless it turns out to hold usage or a message.
fn known_notice(line: &Line, subtype: &str) -> Option<Notice> {
    Some(match (line.record.kind(), subtype) {
        ("system", "compact_boundary") => Notice::Compacted,
        ("system", "microcompact_boundary") => Notice::ClearedResults,
        ("system", "local_command") | ("attachment", "queued_command") => Notice::Command,
        ("system", "api_error" | "model_refusal_fallback") => Notice::Warning,
        ("system", "error" | "api_refusal") => Notice::Error,
        ("system", "away_summary" | "informational") => Notice::Info,
        ("attachment", "advisor_stripped") => Notice::DroppedAdvice,
        ("attachment", "thinking_stripped") if strips_all_thinking(line) => Notice::DroppedThinking,
        // These hold prompts and tool inputs, which may speak of tokens and messages themselves.
        (
            "cost-state"
            | "call-started"
            | "api-request"
            | "api-request-shape"
            | "api-request-blob"
            | "content-replacement",
            _,
        )
        | ("attachment", "prompt_snapshot" | "structured_output" | "file") => Notice::Bookkeeping,
        _ => return None,
    })
}

fn strips_all_thinking(line: &Line) -> bool {
    json::text_field(line.record.attachment(), "scope").is_none_or(|scope| scope == "all")
}

/// A prompt that was typed while a tool ran is in no `user` record. Returns whether there was one.
fn read_queued_prompt(line: &Line, turn: TurnKey, out: &mut Output) -> bool {
    let prompt = json::field(line.record.attachment(), "prompt").unwrap_or_default();
    let blocks = content_blocks(prompt);

    for block in &blocks {
        let skeleton = Scanned::of(block).user_skeleton();
        out.input(line.at, turn, Block::new(skeleton, block, line.origin));
    }
    !blocks.is_empty()
}

fn preserve_messages(line: &Line, turn: TurnKey, tree: &Tree, out: &mut Output) {
    let metadata = json::field(line.text, "compactMetadata").unwrap_or_default();
    let boundary = line.record.uuid.as_ref().map(|uuid| &*uuid.text);
    if let Some(edit) = preserved(metadata, boundary, |uuid| tree.find(uuid)) {
        out.emit(
            line.at,
            Change::EditHistory {
                turn,
                edit: edit.into(),
            },
        );
    }
}

fn replace_results(line: &Line, turn: TurnKey, out: &mut Output) {
    for replacement in json::items(json::field(line.text, "replacements").unwrap_or_default()) {
        let (Some(call), Some(content)) = (
            json::field(replacement, "toolUseId"),
            json::field(replacement, "replacement"),
        ) else {
            continue;
        };

        let result = json::object([
            ("type", "\"tool_result\""),
            ("tool_use_id", call),
            ("content", content),
        ]);
        let edit = HistoryEdit::ReplaceResult(Block::read(&Scanned::of(&result), line.origin));
        out.emit(
            line.at,
            Change::EditHistory {
                turn,
                edit: edit.into(),
            },
        );
    }
}

fn note_request_part(line: &Line, out: &mut Output) {
    let id_in = |field| json::text_field(line.text, field).map(|id| Digest::of(&*id));
    let part = match line.record.kind() {
        "api-request" => line.record.described_request().map(RequestPart::Request),
        "api-request-shape" => id_in("shapeHash").map(RequestPart::Shape),
        _ => id_in("hash").map(RequestPart::Message),
    };

    if let Some((part, record)) = part.zip(line.origin.span_of(line.text)) {
        out.emit(line.at, Change::RequestPart { part, record });
    }
}
