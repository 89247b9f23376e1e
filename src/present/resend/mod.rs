//! A request that is sent again: what changes, and both answers with both bills.

mod attempt;

pub use attempt::{Attempt, setup_of};

use super::{cost_bar, muted, note, plain, requests};
use crate::chat::resend::Change;
use crate::cost::{Amount, Certainty};
use crate::model::{Kind, Notice};
use crate::session::Session;
use crate::text::{Line, Table, ThemeColor, figures};

/// What the two attempts are called.
pub const NAMES: [&str; 2] = ["Captured", "Resent"];

const COLUMNS: [&str; 8] = [
    "", ">in", ">cached", ">out", ">time", ">calls", ">advisor", ">cost",
];
/// Cache hits that differ by this share of the input make two bills hard to compare.
const UNLIKE_CACHES: f64 = 0.25;

/// The changes on one line.
pub fn changes(changes: &[Change]) -> String {
    if changes.is_empty() {
        return "no setting changed".to_owned();
    }
    let described = changes
        .iter()
        .map(|change| format!("{} {} → {}", change.setting, change.from, change.to));
    Vec::from_iter(described).join(" · ")
}

/// An estimate from [`Source::likely_cost`](crate::chat::resend::Source::likely_cost), with what it assumes.
pub fn likely_cost(cost: Amount, has_advisor: bool) -> String {
    if !cost.is_complete() {
        return "unknown, since a model has no price".to_owned();
    }
    let consults = if has_advisor {
        " and the advisor is consulted"
    } else {
        ""
    };
    format!("{cost}, if nothing is in the cache{consults}")
}

/// What had to change in the request, beforehand or after a rejection.
pub fn notes(session: &Session) -> Vec<String> {
    let is_a_change = |notice: Notice| notice == Notice::Setting || notice.is_history_fix();

    let mut notes = Vec::new();
    for entry in session.conversation().entries() {
        if matches!(entry.kind(), Kind::Notice(notice) if is_a_change(notice)) {
            notes.extend(entry.text(&session.transcript.store).ok().flatten());
        }
    }
    notes
}

/// A row for each attempt, and how their costs compare.
pub fn bills(captured: &Attempt, resent: &Attempt, width: usize) -> Vec<Line> {
    let costliest = std::cmp::max_by_key(captured.total, resent.total, |total| total.usd);

    let mut table = Table::new(&COLUMNS);
    for (name, attempt) in NAMES.into_iter().zip([captured, resent]) {
        let mut cells = vec![plain(name)];
        if attempt.has_bill {
            cells.extend(figures_of(attempt));
        } else {
            cells.resize(COLUMNS.len(), muted("-"));
        }
        table.row_with_bar(cells, cost_bar(attempt.total, attempt.advisor, costliest));
    }

    let mut lines = table.lines(width);
    if let Some(verdict) = verdict(captured, resent) {
        lines.extend(note(verdict, width));
    }
    lines
}

fn figures_of(attempt: &Attempt) -> [Line; 7] {
    let about = if attempt.total.certainty == Certainty::Estimate {
        "~"
    } else {
        ""
    };
    let advisor_color = if attempt.advisor_calls > 0 {
        ThemeColor::Advisor
    } else {
        ThemeColor::Muted
    };
    [
        plain(format!(
            "{about}{}",
            figures::tokens(attempt.tokens.prompt())
        )),
        plain(requests::cache_hits(attempt.tokens)),
        plain(format!("{about}{}", figures::tokens(attempt.tokens.output))),
        plain(attempt.time.map_or("-".to_owned(), figures::duration)),
        Line::new(attempt.advisor_calls.to_string(), advisor_color),
        Line::new(attempt.advisor.to_string(), advisor_color),
        Line::new(attempt.total.to_string(), ThemeColor::Text.bold()),
    ]
}

/// Only for two whole answers with exact bills.
fn verdict(captured: &Attempt, resent: &Attempt) -> Option<String> {
    let is_comparable = |attempt: &Attempt| {
        attempt.total.certainty == Certainty::Exact
            && !attempt.total.usd.is_zero()
            && attempt.error.is_none()
    };
    if !is_comparable(captured) || !is_comparable(resent) {
        return None;
    }

    let mut verdict = match resent.total.usd.cmp(&captured.total.usd) {
        std::cmp::Ordering::Equal => "It cost the same.".to_owned(),
        std::cmp::Ordering::Less => format!(
            "It cost {} less.",
            figures::percent(1.0 - resent.total.share_of(captured.total))
        ),
        std::cmp::Ordering::Greater => format!(
            "It cost {:.2} times as much.",
            1.0 / captured.total.share_of(resent.total)
        ),
    };

    let hits = |attempt: &Attempt| {
        attempt.tokens.cache_read as f64 / attempt.tokens.prompt().max(1) as f64
    };
    if (hits(captured) - hits(resent)).abs() >= UNLIKE_CACHES {
        verdict.push_str(" Their cache hits differ, which accounts for a part of each bill.");
    }
    Some(verdict)
}
