//! The shape of a transcript with none of its content, for bug reports.

use std::io::{self, Write};

use super::Export;
use crate::json;
use crate::model::{
    Bodies, Conversation, Entry, EntryId, ExchangeId, Kind, Marks, Notice, Tool, TurnId,
};
use crate::timestamp::Timestamp;

/// No type, id or model has a longer name.
const MAX_NAME_BYTES: usize = 80;

pub fn write(export: &Export, out: &mut dyn Write) -> io::Result<()> {
    let conversation = &export.transcript.conversation;
    let bodies = export.transcript.store.sequential();

    let version = env!("CARGO_PKG_VERSION");
    writeln!(out, "counsel {version} outline. {}", export.cost_line())?;

    for (number, turn) in conversation.turns().iter().enumerate() {
        let id = TurnId::new(number);
        if !export.holds(id, |portion| portion.turns.contains(&id)) {
            continue;
        }

        write!(out, "turn {number} in thread {}", turn.thread.index())?;
        if let Some(parent) = turn.parent {
            write!(out, ", after turn {}", parent.index())?;
        }
        writeln!(out)?;

        let mut exchanges = turn.exchanges.to_vec();
        exchanges.retain(|&id| export.holds_exchange(id));
        let mut entries = turn.entries.to_vec();
        entries.retain(|&id| export.holds_entry(id));
        write_turn(conversation, &exchanges, &entries, &bodies, out)?;
    }
    Ok(())
}

/// Each exchange comes before the first of its blocks.
fn write_turn(
    conversation: &Conversation,
    exchanges: &[ExchangeId],
    entries: &[EntryId],
    bodies: &dyn Bodies,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut exchanges = exchanges.iter().copied().peekable();
    for &id in entries {
        let entry = &conversation[id];
        while let Some(exchange) = exchanges.next_if(|&next| Some(next) <= entry.exchange) {
            write_exchange(conversation, exchange, out)?;
        }
        write_entry(entry, bodies, out)?;
    }

    for exchange in exchanges {
        write_exchange(conversation, exchange, out)?;
    }
    Ok(())
}

fn write_exchange(
    conversation: &Conversation,
    id: ExchangeId,
    out: &mut dyn Write,
) -> io::Result<()> {
    let exchange = &conversation[id];
    let id = name(conversation.message_id(exchange).unwrap_or("-"));
    let model = name(exchange.model().map_or("-", |model| model));
    let place = place(exchange.started(), exchange.line);
    write!(out, "  response {id} {model}{place}")?;

    if let Some(stop) = exchange.stop {
        write!(out, " stop={stop}")?;
    }
    if let Some(failure) = exchange.failure() {
        let status = failure.status.unwrap_or_default();
        let code = name(failure.code.as_deref().unwrap_or_default());
        write!(out, " failed={:?} {status} {code}", failure.cause)?;
    }
    writeln!(out)?;

    for iteration in exchange.iterations().iter() {
        let model = iteration.model.as_deref().map_or(model, name);
        let tokens = json::encode(&iteration.tokens);
        writeln!(out, "    usage {} {model} {tokens}", iteration.kind)?;
    }
    Ok(())
}

fn write_entry(entry: &Entry, bodies: &dyn Bodies, out: &mut dyn Write) -> io::Result<()> {
    let block = entry.json(bodies)?;

    let indent = match entry.exchange {
        Some(_) => "    ",
        None => "  ",
    };
    let labels = labels(entry, &block);
    let size = json::one_line(&block).len();
    let place = place(entry.at(), entry.line);
    writeln!(out, "{indent}{labels} {size} bytes{place}")
}

/// An entry's role, type, id and marks.
fn labels(entry: &Entry, block: &str) -> String {
    let fields = json::fields(block);
    let field = |name| {
        let text = json::find(&fields, name).and_then(json::string);
        text.unwrap_or_default().into_owned()
    };

    let role = entry.role.to_string();
    let mut labels = match entry.kind() {
        Kind::Notice(mut notice) => {
            if notice == Notice::DamagedLine {
                notice = Notice::Damage;
            }
            let notice = format!("{notice:?}");
            vec!["notice".into(), notice, field("type"), field("subtype")]
        }
        Kind::Call(Tool::Advisor) => vec![role, field("type"), "advisor".into(), field("id")],
        Kind::Call(_) => vec![role, field("type"), field("id")],
        Kind::Result(_) => vec![role, field("type"), field("tool_use_id")],
        _ => vec![role, field("type")],
    };
    let mut marks = entry.skeleton.marks;
    if let Kind::Call(_) = entry.kind() {
        // It says something of the tool's name, which an outline keeps to itself.
        marks.remove(Marks::NOTABLE);
    }
    for (mark, _) in marks.iter_names() {
        labels.push(mark.to_lowercase());
    }

    labels.retain(|label| !label.is_empty());
    let names: Vec<_> = labels.iter().map(|label| name(label)).collect();
    names.join(" ")
}

/// Types and ids come from the file too, so only what looks like one gets through.
fn name(text: &str) -> &str {
    let is_name_character = |c: char| c.is_ascii_alphanumeric() || "_-.:@[]".contains(c);
    if text.len() <= MAX_NAME_BYTES && text.chars().all(is_name_character) {
        text
    } else {
        "?"
    }
}

/// The time and the line, each after a space, as far as they are known.
fn place(at: Option<Timestamp>, line: u32) -> String {
    let mut place = String::new();
    if let Some(at) = at {
        place.push_str(&format!(" {:.3}", at.timestamp()));
    }
    if line > 0 {
        place.push_str(&format!(" line {line}"));
    }
    place
}
