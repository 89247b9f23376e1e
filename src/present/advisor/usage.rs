//! How the advisor was used: how often, with what outcome, when, and on what its money went.

use strum::VariantArray;

use super::{advisor_dollars, beside, effort_cell, percent};
use crate::analysis::advisor::{AdvisorReport, CallGroup, ConsultRates, Failures, Moment, Waits};
use crate::cost::Amount;
use crate::model::advisor::{CallProgress, explain_error};
use crate::present::{heading, muted, note, plain};
use crate::text::chart::Bar;
use crate::text::{Line, Table, ThemeColor, figures};

/// With fewer calls, the slowest tenth is only the longest.
const MIN_CALLS_FOR_A_TENTH: usize = 10;
/// The API has seven, and a gateway could make up any number. The JSON has them all.
const MAX_ERROR_CODES: usize = 8;
const HABIT_LABEL_WIDTH: usize = 12;

fn bar(share: f64) -> Bar {
    Bar::solid(share, ThemeColor::Advisor)
}

/// The table of consult rates by executor and effort. Empty for fewer than two turns.
pub fn consult_rates(rates: &ConsultRates, width: usize) -> Vec<Line> {
    // The finding has said all that there is to say of one turn.
    if rates.turns.offered < 2 {
        return Vec::new();
    }

    let headings = [
        "executor",
        "effort",
        ">turns",
        ">consulted",
        ">rate",
        ">calls",
        ">cost",
    ];
    let mut table = Table::new(&headings);
    for rate in &rates.by_executor {
        let share = rate.turns.share().unwrap_or(0.0);
        let cells = [
            plain(&rate.executor),
            effort_cell(rate.effort),
            plain(figures::grouped(rate.turns.offered)),
            plain(figures::grouped(rate.turns.consulted)),
            Line::new(percent(share), ThemeColor::Text.bold()),
            plain(figures::grouped(rate.calls)),
            advisor_dollars(rate.advisor),
        ];
        table.row_with_bar(cells, bar(share));
    }

    let mut lines = vec![heading("Consult rate", width)];
    lines.extend(table.lines(width));
    lines.extend(note(
        "A turn is a prompt, or a sub-agent's task, with all its responses. Only turns that offered the advisor count.",
        width,
    ));
    lines
}

/// The table of how the calls ended, with their error codes.
pub fn outcomes(report: &AdvisorReport, width: usize) -> Vec<Line> {
    // The list of calls shows how a single one ended.
    let unassigned = report.unassigned();
    if report.calls.len() == 1 && report.failures.is_empty() && unassigned.usd.is_zero() {
        return Vec::new();
    }

    let mut table = Table::new(&["", ">calls", ">", ">cost"]);
    for outcome in &report.outcomes {
        let CallGroup { calls, cost } = outcome.group;
        if calls == 0 {
            continue;
        }

        let share = calls as f64 / report.calls.len() as f64;
        let cells = [
            state_cell(outcome.state),
            plain(figures::grouped(calls as u64)),
            muted(percent(share)),
            advisor_dollars(cost),
        ];
        table.row_with_bar(cells, bar(share));
    }

    let mut lines = vec![heading("Outcomes", width)];
    lines.extend(table.lines(width));
    lines.extend(error_codes(&report.failures, width));
    if !unassigned.usd.is_zero() {
        let text = format!(
            "{unassigned} of the advisor's cost is in a running total, which does not split it by call."
        );
        lines.extend(note(text, width));
    }
    lines
}

pub fn state_cell(state: Option<CallProgress>) -> Line {
    match state {
        None => muted("unknown"),
        Some(
            state @ (CallProgress::Truncated | CallProgress::Failed | CallProgress::Unanswered),
        ) => Line::new(state.to_string(), ThemeColor::Warning),
        Some(state) => plain(state.to_string()),
    }
}

fn error_codes(failures: &[Failures], width: usize) -> Vec<Line> {
    let mut lines = Vec::new();

    for Failures { code, group } in failures.iter().take(MAX_ERROR_CODES) {
        let Some(code) = code else {
            continue;
        };

        let calls = figures::grouped(group.calls as u64);
        let text = plain(format!("{calls} failed with "))
            .and(code, ThemeColor::Warning)
            .and(format!(": {}.", explain_error(code)), ThemeColor::Muted);
        lines.extend(beside(muted("• "), text, width));
    }
    lines
}

/// The waits, when in a turn it was asked, and how much of it was in sub-agents.
pub fn habits(report: &AdvisorReport, width: usize) -> Vec<Line> {
    let rows = [
        ("waits", waits(report.waits.as_ref(), report.calls.len())),
        ("asked", moments(report)),
        ("sub-agents", sub_agents(report)),
    ];

    let mut lines = vec![heading("When and where", width)];
    for (label, facts) in rows {
        let mut margin = muted(label).padded(HABIT_LABEL_WIDTH);
        for text in pack(facts, width.saturating_sub(HABIT_LABEL_WIDTH)) {
            lines.extend(beside(margin, plain(text), width));
            margin = Line::spaces(HABIT_LABEL_WIDTH);
        }
    }
    lines
}

/// As many facts to a line as fit, so that no figure is parted from its unit.
fn pack(facts: Vec<String>, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();

    for fact in facts {
        if let Some(line) = lines.last_mut() {
            let joined = format!("{line} · {fact}");
            if plain(&joined).width() <= width {
                *line = joined;
                continue;
            }
        }
        lines.push(fact);
    }
    lines
}

fn waits(waits: Option<&Waits>, calls: usize) -> Vec<String> {
    let Some(waits) = waits else {
        return vec!["not recorded".into()];
    };
    let total = figures::duration(waits.total);
    if calls == 1 {
        return vec![total];
    }

    let mut facts = vec![format!("median {}", figures::duration(waits.median))];
    if waits.calls >= MIN_CALLS_FOR_A_TENTH {
        facts.push(format!("9 in 10 within {}", figures::duration(waits.p90)));
    }
    facts.push(format!("longest {}", figures::duration(waits.longest)));

    if waits.calls == calls {
        facts.push(format!("total {total}"));
    } else {
        let untimed = figures::count(calls - waits.calls, "call");
        facts.push(format!("total ≥{total} ({untimed} not timed)"));
    }
    facts
}

fn moments(report: &AdvisorReport) -> Vec<String> {
    let mut facts = Vec::new();

    for &moment in Moment::VARIANTS {
        let words = match moment {
            Moment::Start => "at the start of a turn",
            Moment::Middle => "midway",
            Moment::End => "in a turn's last response",
        };
        if let calls @ 1.. = report.calls_at(moment) {
            facts.push(format!("{} {words}", figures::grouped(calls as u64)));
        }
    }
    facts
}

fn sub_agents(report: &AdvisorReport) -> Vec<String> {
    let CallGroup { calls, cost } = report.in_sub_agents;
    if calls == 0 && cost.is_unknown() {
        return vec!["no calls in what could be read".into()];
    }
    if calls == 0 {
        return vec!["no calls".into()];
    }

    let share = percent(calls as f64 / report.calls.len() as f64);
    let mut facts = vec![format!("{} ({share})", figures::count(calls, "call"))];
    if !cost.is_unknown() {
        let share = percent(cost.share_of(report.advisor));
        facts.push(format!("{cost} ({share} of the advisor's cost)"));
    }
    facts
}

/// The table of the advisor's cost by reading and writing. Empty if it cost nothing.
pub fn cost_parts(report: &AdvisorReport, width: usize) -> Vec<Line> {
    let parts = &report.parts;
    if report.advisor.usd.is_zero() {
        return Vec::new();
    }

    let mut table = Table::new(&["", ">tokens", ">cost", ">"]);
    let mut add = |name: &str, tokens: u64, amount: Amount| {
        let share = amount.share_of(report.advisor);
        let cells = [
            plain(name),
            plain(figures::tokens(tokens)),
            advisor_dollars(amount),
            muted(percent(share)),
        ];
        table.row_with_bar(cells, bar(share));
    };

    add("reading the history", parts.input_tokens, parts.input);
    if !parts.reread.usd.is_zero() {
        let name = "  read by an earlier call";
        add(name, parts.reread_tokens, parts.reread);
    }
    add("thinking and advice", parts.output_tokens, parts.output);

    let mut lines = vec![heading("What the advisor's cost went on", width)];
    lines.extend(table.lines(width));
    lines
}
