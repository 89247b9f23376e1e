//! A repaired copy of a Claude Code log or a request body.

mod blocks;
mod editor;
mod lines;
mod log;
mod placement;
mod records;

use std::fmt;

use super::{Finding, Problem, findings, lone_surrogates, request};
use crate::catalog::Catalog;
use crate::cost::{Amount, Ledger};
use crate::json;
use crate::transcript::{Format, Loader, ReadError, Transcript};

/// A repaired copy, and an account of it.
#[derive(Debug)]
pub struct Repaired {
    pub text: String,
    pub changes: Vec<String>,
    /// What no edit can fix.
    pub remaining: Vec<Finding>,
}

/// Why there is no repaired copy.
#[derive(Debug, thiserror::Error)]
pub enum RepairError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(
        "only a Claude Code log or a request body can be repaired; `counsel export --format messages` gives a valid history from any transcript"
    )]
    Unsupported,
    #[error(
        "the log has {before} and its repaired copy would have {after}, so no copy was written; `counsel export --format messages` gives a valid history"
    )]
    ChangesCost { before: Spending, after: Spending },
}

/// What a repair must leave as it is.
#[derive(Debug, PartialEq)]
pub struct Spending {
    total: Amount,
    responses: usize,
}

impl Spending {
    fn of(catalog: &Catalog, transcript: &Transcript) -> Self {
        let conversation = &transcript.conversation;
        let exchanges = conversation.exchanges().iter();
        Self {
            total: Ledger::of(catalog, conversation).total().total(),
            responses: exchanges.filter(|exchange| exchange.is_response()).count(),
        }
    }
}

impl fmt::Display for Spending {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let plural = if self.responses == 1 { "" } else { "s" };
        write!(
            formatter,
            "{} response{plural} for {}",
            self.responses, self.total
        )
    }
}

/// A text on its way to being repaired.
struct Draft {
    text: String,
    transcript: Transcript,
    changes: Vec<String>,
}

impl Draft {
    fn of(text: String, changes: Vec<String>) -> Result<Self, ReadError> {
        let transcript = read(&text)?;
        Ok(Self {
            text,
            transcript,
            changes,
        })
    }
}

/// Applies every safe edit. All that needs none is copied exactly.
pub fn repair(catalog: &Catalog, original: &str) -> Result<Repaired, RepairError> {
    let transcript = read(original)?;
    let before = Spending::of(catalog, &transcript);

    let mut changes = Vec::new();
    for Finding { line, .. } in lone_surrogates(&transcript) {
        changes.push(format!(
            "line {line}: replaced half of a surrogate pair with U+FFFD"
        ));
    }
    // The replacement is as long as what it replaces, so the transcript still fits the text.
    let draft = Draft {
        text: json::fix_surrogates(original).into(),
        transcript,
        changes,
    };

    let draft = match draft.transcript.format {
        Some(Format::ClaudeCode) => log::repair(catalog, draft)?,
        Some(Format::Bodies) => repair_request(catalog, draft)?,
        _ => return Err(RepairError::Unsupported),
    };

    let after = Spending::of(catalog, &draft.transcript);
    if after != before {
        return Err(RepairError::ChangesCost { before, after });
    }

    // If nothing else needed fixing, the transcript is still the one that had the halves.
    let mut remaining = findings(catalog, &draft.transcript);
    remaining.retain(|finding| finding.problem != Problem::LoneSurrogate);
    Ok(Repaired {
        remaining,
        text: draft.text,
        changes: draft.changes,
    })
}

fn read(text: &str) -> Result<Transcript, ReadError> {
    Transcript::read_all(&mut Loader::of_text(text.to_owned())?)
}

fn repair_request(catalog: &Catalog, mut draft: Draft) -> Result<Draft, RepairError> {
    let exchanges = draft.transcript.conversation.exchanges();
    if exchanges.iter().any(|exchange| exchange.sent().is_none()) {
        return Err(RepairError::Unsupported);
    }

    let fix = request::repair(catalog, &draft.text).ok_or(RepairError::Unsupported)?;
    for finding in fix.fixed {
        let path = finding.path.unwrap_or_default();
        let change = format!("{path}: {}, so {}", finding.cause, finding.remedy);
        draft.changes.push(change);
    }
    Ok(Draft::of(fix.body, draft.changes)?)
}
