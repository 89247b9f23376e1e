//! The advisor's audit as lines and as JSON.

mod calls;
mod changes;
mod json;
mod setups;
mod usage;

pub use calls::{call_details, call_label};
pub use json::to_json;

use super::{MAX_REPORT_WIDTH, note, plain};
use crate::analysis::advisor::{AdvisorReport, ConsultRates};
use crate::catalog::{Catalog, Effort};
use crate::cost::Amount;
use crate::text::{Line, ThemeColor, figures};

/// From this width on, tables have room for their lesser columns.
const ROOMY: usize = 78;
/// The JSON has them all.
const MAX_CALLS: usize = 5;

/// The whole audit: the finding, what to change, and then the evidence.
pub fn audit(catalog: &Catalog, report: &AdvisorReport, width: usize) -> Vec<Line> {
    let mut sections = sections(catalog, report, width);
    if !report.calls.is_empty() {
        sections.push(calls::calls(catalog, report, MAX_CALLS, width));
    }
    sections.join(&Line::default())
}

/// All of the audit but its list of calls. The first section is the finding.
pub fn sections(catalog: &Catalog, report: &AdvisorReport, width: usize) -> Vec<Vec<Line>> {
    let width = width.min(MAX_REPORT_WIDTH);

    let mut sections = vec![
        finding(report, width),
        changes::lines(catalog, report, width),
        usage::consult_rates(&report.rates, width),
    ];
    if !report.calls.is_empty() {
        sections.extend([
            usage::outcomes(report, width),
            usage::habits(report, width),
            usage::cost_parts(report, width),
            setups::repriced(report, width),
        ]);
    }

    sections.retain(|section| !section.is_empty());
    sections
}

fn finding(report: &AdvisorReport, width: usize) -> Vec<Line> {
    let mut lines = cost_sentence(report).wrapped(width);
    if let Some(sentence) = rate_sentence(&report.rates) {
        lines.extend(plain(sentence).wrapped(width));
    }
    if let Some(sentence) = unknown_offers(&report.rates) {
        lines.extend(note(sentence, width));
    }
    lines
}

/// Each share names its base, since the conversations that consulted may be few among many.
fn cost_sentence(report: &AdvisorReport) -> Line {
    let bold = ThemeColor::Text.bold();
    if report.calls.is_empty() {
        let sentence = if report.advisor.is_unknown() {
            "The advisor was not consulted in what could be read."
        } else {
            "The advisor was not consulted."
        };
        return Line::new(sentence, bold);
    }

    let calls = figures::count(report.calls.len(), "call");
    if report.advisor.is_unknown() {
        return Line::new(
            format!("The advisor took {calls}, at an unknown cost."),
            bold,
        );
    }

    let share_of = |whole: Amount| figures::percent(report.advisor.share_of(whole));
    let mut shares = format!("{} of all {}", share_of(report.all), report.all);
    if report.actual.usd != report.all.usd {
        shares.push_str(&format!(
            ", and {} of the {} spent in {} that consulted it",
            share_of(report.actual),
            report.actual,
            consulting_conversations(report),
        ));
    }

    Line::new("The advisor cost ", bold)
        .and(report.advisor.to_string(), ThemeColor::Advisor.bold())
        .and(format!(" in {calls}"), bold)
        .and(format!(": {shares}."), ThemeColor::Text)
}

fn consulting_conversations(report: &AdvisorReport) -> String {
    match report.conversations {
        1 => "the one conversation".into(),
        many => format!("the {}", figures::count(many, "conversation")),
    }
}

fn rate_sentence(rates: &ConsultRates) -> Option<String> {
    if rates.turns.offered == 0 && rates.unknown_turns == 0 {
        return Some("No turn offered it.".into());
    }
    let share = rates.turns.share()?;

    let turns = figures::count(rates.turns.offered, "turn");
    let conversations = rates.conversations;
    if rates.turns.consulted == 0 {
        return Some(match conversations.offered {
            1 => format!("It was offered in {turns}, and consulted in none."),
            many => {
                let conversations = figures::count(many, "conversation");
                format!("It was offered in {turns} of {conversations}, and consulted in none.")
            }
        });
    }

    let mut sentence = format!(
        "It was offered in {turns}, and consulted in {} ({}).",
        figures::grouped(rates.turns.consulted),
        percent(share),
    );
    let never = conversations.offered - conversations.consulted;
    if never > 0 {
        sentence.push_str(&format!(
            " Of the {} that offered it, {} never asked.",
            figures::count(conversations.offered, "conversation"),
            figures::grouped(never),
        ));
    }
    Some(sentence)
}

fn unknown_offers(rates: &ConsultRates) -> Option<String> {
    if rates.unknown_turns == 0 {
        return None;
    }

    let turns = figures::count(rates.unknown_turns, "turn");
    let gap = format!("the record of {turns} does not show whether the advisor was offered");
    if rates.turns.offered == 0 {
        return Some(format!("There is no consult rate: {gap}."));
    }

    let mut sentence = format!("Not counted in the rate: {gap}.");
    if rates.calls_in_unknown_turns > 0 {
        let calls = figures::grouped(rates.calls_in_unknown_turns);
        sentence.push_str(&format!(" That leaves out {calls} of the calls."));
    }
    Some(sentence)
}

/// Whole percent, except that something is never shown as nothing, nor nearly all as all.
fn percent(share: f64) -> String {
    if share > 0.0 && share <= 0.005 {
        "<1%".into()
    } else if (0.995..1.0).contains(&share) {
        ">99%".into()
    } else {
        figures::percent(share)
    }
}

fn dash() -> Line {
    Line::new("–", ThemeColor::Faint)
}

fn or_dash(text: Option<String>) -> Line {
    text.map_or_else(dash, plain)
}

fn effort_cell(effort: Option<Effort>) -> Line {
    or_dash(effort.map(|effort| effort.to_string()))
}

/// What the advisor was paid, in its colour.
fn advisor_dollars(amount: Amount) -> Line {
    if amount == Amount::default() {
        return dash();
    }
    Line::new(amount.to_string(), ThemeColor::Advisor)
}

/// `text` wrapped in a column of its own, to the right of `label`.
fn beside(label: Line, text: Line, width: usize) -> Vec<Line> {
    let indent = label.width();
    let mut margin = label;

    let mut lines = Vec::new();
    for row in text.wrapped(width.saturating_sub(indent).max(1)) {
        lines.push(margin.then(&row));
        margin = Line::spaces(indent);
    }
    lines
}
