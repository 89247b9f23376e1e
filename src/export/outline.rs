//! The shape of a transcript with none of its content, for bug reports.

use std::io::{self, Write};

use super::Export;
use crate::model::{Bodies, Entry, Exchange, Kind, Timestamp, Tool, json};

pub fn write(export: &Export, out: &mut dyn Write) -> io::Result<()> {
    let (conversation, bodies) = (
        &export.transcript.conversation,
        export.transcript.store.sequential(),
    );
    writeln!(
        out,
        "counsel {} outline. {}",
        env!("CARGO_PKG_VERSION"),
        export.summary()
    )?;
    for (number, turn) in conversation.turns().iter().enumerate() {
        let parent = turn
            .parent
            .map(|parent| format!(", after turn {}", parent.0))
            .unwrap_or_default();
        writeln!(out, "turn {number} in thread {}{parent}", turn.thread.0)?;
        let mut unlisted = turn.exchanges.iter().peekable();
        for entry in turn.entries.iter().map(|&entry| &conversation[entry]) {
            while let Some(&exchange) =
                unlisted.next_if(|&&exchange| Some(exchange) <= entry.exchange)
            {
                write_exchange(&conversation[exchange], out)?;
            }
            write_entry(entry, &bodies, out)?;
        }
        unlisted.try_for_each(|&exchange| write_exchange(&conversation[exchange], out))?;
    }
    Ok(())
}

/// Types and ids come from the file too, so only what looks like one gets through.
fn word(text: &str) -> &str {
    if text.len() <= 80
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_-.:@[]".contains(c))
    {
        text
    } else {
        "?"
    }
}

fn place(at: Option<Timestamp>, line: u32) -> String {
    let time = at
        .map(|at| format!(" {:.3}", at.timestamp()))
        .unwrap_or_default();
    if line > 0 {
        format!("{time} line {line}")
    } else {
        time
    }
}

fn write_exchange(exchange: &Exchange, out: &mut dyn Write) -> io::Result<()> {
    let (id, model) = (
        exchange.reply.id.as_deref().unwrap_or("-"),
        exchange.model().map_or("-", |model| model),
    );
    write!(
        out,
        "  response {} {}{}",
        word(id),
        word(model),
        place(exchange.started, exchange.line)
    )?;
    exchange
        .reply
        .stop
        .iter()
        .try_for_each(|stop| write!(out, " stop={stop}"))?;
    if let Some(failure) = exchange.failure() {
        write!(
            out,
            " failed={:?} {} {}",
            failure.cause,
            failure.status.unwrap_or_default(),
            word(failure.code.as_deref().unwrap_or_default())
        )?;
    }
    writeln!(out)?;
    for pass in exchange
        .reply
        .usage
        .iter()
        .flat_map(|usage| usage.iterations())
    {
        writeln!(
            out,
            "    usage {} {} {}",
            pass.kind,
            word(pass.model.as_deref().unwrap_or(model)),
            json::encode(&pass.tokens)
        )?;
    }
    Ok(())
}

fn write_entry(entry: &Entry, bodies: &dyn Bodies, out: &mut dyn Write) -> io::Result<()> {
    let block = entry.json(bodies)?;
    let fields = json::fields(&block);
    let text = |name| {
        json::find(&fields, name)
            .and_then(json::string)
            .unwrap_or_default()
    };
    let mut words = vec![entry.role.to_string().into(), text("type")];
    match entry.kind() {
        Kind::Notice(notice) => {
            words = vec![
                "notice".into(),
                format!("{notice:?}").into(),
                text("type"),
                text("subtype"),
            ]
        }
        Kind::Call(Tool::Advisor) => words.extend(["advisor".into(), text("id")]),
        Kind::Call(_) => words.push(text("id")),
        Kind::Result(_) => words.push(text("tool_use_id")),
        _ => {}
    }
    words.extend(
        entry
            .skeleton
            .marks
            .iter_names()
            .map(|(name, _)| name.to_lowercase().into()),
    );
    let words: Vec<_> = words
        .iter()
        .filter(|text| !text.is_empty())
        .map(|text| word(text))
        .collect();
    let indent = if entry.exchange.is_some() {
        "    "
    } else {
        "  "
    };
    writeln!(
        out,
        "{indent}{} {} bytes{}",
        words.join(" "),
        json::one_line(&block).len(),
        place(entry.at, entry.line)
    )
}
