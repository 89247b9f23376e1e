//! A spending report as a table, as JSON and as CSV.

use std::io;

use super::{LIST_PRICES, cost_bar, muted, note, plain, strong};
use crate::analysis::period::Period;
use crate::analysis::spending::{Grouping, SpendingReport, Sums, Unread};
use crate::catalog::Catalog;
use crate::cost::{Amount, Certainty};
use crate::json;
use crate::text::chart::Fill;
use crate::text::sanitise::inert_line;
use crate::text::{Line, Style, Table, ThemeColor, figures};

/// Marks what only the history still knows of.
pub const DELETED_MARK: &str = "†";

/// From this width on, each kind of token has a column.
const WIDE: usize = 110;
/// The JSON has them all.
const MAX_UNREAD_LISTED: usize = 10;

const CSV_COLUMNS: [&str; 11] = [
    "responses",
    "input_tokens",
    "cache_read_tokens",
    "cache_write_5m_tokens",
    "cache_write_1h_tokens",
    "output_tokens",
    "advisor_calls",
    "advisor_usd",
    "usd",
    "complete",
    "deleted_usd",
];

/// `$42.28 in 728 responses · advisor $6.1320 (15%)`.
pub fn headline(sums: &Sums) -> Line {
    let responses = figures::count(sums.responses, "response");
    let mut line = strong(cost_in_words(sums)).then(&muted(format!(" in {responses}")));

    if sums.advisor_calls > 0 {
        let share = figures::percent(sums.advisor.share_of(sums.total));
        let advisor = format!("advisor {} ({share})", sums.advisor);
        line = line.then(&muted(" · ")).and(advisor, ThemeColor::Advisor);
    }
    line
}

fn cost_in_words(sums: &Sums) -> String {
    if sums.total.is_unknown() && sums.tokens.total() > 0 {
        return "unpriced".into();
    }
    sums.total.to_string()
}

/// A row for each group and one for the total. A wide table has a column for each kind of token.
pub fn table(report: &SpendingReport, grouping: Grouping, width: usize) -> Vec<Line> {
    let grouping = grouping.to_string();
    let mut headings = vec![grouping.as_str(), ">responses"];
    if width >= WIDE {
        headings.extend([">input", ">cache read", ">cache write", ">output"]);
    } else {
        headings.extend([">in", ">out"]);
    }
    headings.extend([">advisor", ">cost"]);

    let totals = report.groups.iter().map(|(_, sums)| sums.total);
    let costliest = totals.max_by_key(|total| total.usd).unwrap_or_default();

    let mut table = Table::new(&headings);
    for (name, sums) in &report.groups {
        let row = cells(name, sums, ThemeColor::Text.into(), width);
        table.row_with_bar(row, cost_bar(sums.total, sums.advisor, costliest));
    }
    table.row(cells("total", &report.sums, ThemeColor::Text.bold(), width));
    table.lines(width)
}

fn cells(name: &str, sums: &Sums, style: Style, width: usize) -> Vec<Line> {
    let mut name = Line::new(name, style);
    if sums.deleted.is_some() {
        name.push(&format!(" {DELETED_MARK}"), ThemeColor::Muted);
    }
    let mut cells = vec![name, plain(figures::grouped(sums.responses))];

    let tokens = sums.tokens;
    let counts = if width >= WIDE {
        vec![
            tokens.input,
            tokens.cache_read,
            tokens.written(),
            tokens.output,
        ]
    } else {
        vec![tokens.prompt(), tokens.output]
    };
    cells.extend(
        counts
            .into_iter()
            .map(|count| muted(figures::tokens(count))),
    );

    if sums.advisor_calls > 0 {
        cells.push(Line::new(sums.advisor.to_string(), ThemeColor::Advisor));
    } else {
        cells.push(Line::new("–", ThemeColor::Faint));
    }

    cells.push(Line::new(cost_in_words(sums), style));
    cells
}

/// What the figures leave out, and what they mean.
pub fn notes(
    catalog: &Catalog,
    report: &SpendingReport,
    period: &Period,
    width: usize,
) -> Vec<Line> {
    let sums = &report.sums;
    let mut lines = Vec::new();
    if sums.advisor_calls > 0 {
        lines.extend(legend(sums).wrapped(width));
    }

    let mut notes = Vec::new();
    for (remainder, amount) in &report.remainders {
        notes.push(format!("Includes {amount} for {remainder}."));
    }
    if let Some(deleted) = sums.deleted {
        let logs = figures::count(report.deleted_logs.len(), "deleted log");
        notes.push(format!(
            "{DELETED_MARK} Includes {deleted} from {logs}, kept in the history."
        ));
    }
    notes.extend(doubts(report));

    if let Some((first, last)) = report.first_date.zip(report.last_date) {
        let zone = period.zone.iana_name().unwrap_or("local time");
        let days = if first == last {
            first.to_string()
        } else {
            format!("{first} to {last}")
        };
        notes.push(format!(
            "Covers {days} in {zone}, as far as logs were kept."
        ));
    }
    notes.push(format!("{LIST_PRICES} Catalog of {}.", catalog.as_of));

    lines.extend(notes.iter().flat_map(|text| note(text, width)));
    lines
}

/// The key to the bars, with the advisor's part in the total.
fn legend(sums: &Sums) -> Line {
    let calls = figures::count(sums.advisor_calls, "advisor call");
    let share = figures::percent(sums.advisor.share_of(sums.total));
    let facts = format!(" advisor: {calls}, {share} of all {}.", sums.total);

    let executor = Fill::EXECUTOR.swatch().then(&muted(" executor  "));
    executor.then(&Fill::ADVISOR.swatch()).then(&muted(facts))
}

/// Why the total is a lower bound, if it is one.
fn doubts(report: &SpendingReport) -> Vec<String> {
    let mut doubts = Vec::new();

    if report.incomplete > 0 {
        let responses = figures::count(report.sums.responses.max(report.incomplete), "response");
        let incomplete = figures::grouped(report.incomplete);
        doubts.push(format!(
            "{incomplete} of {responses} lack final usage, so ≥ marks a lower bound."
        ));
    }
    if !report.unpriced.is_empty() {
        let models: Vec<_> = report.unpriced.iter().map(AsRef::as_ref).collect();
        doubts.push(format!(
            "Unpriced, and not in the total: {}. Add prices under [models] in the config.",
            models.join(", ")
        ));
    }
    if report.undated_left_out > 0 {
        let responses = figures::count(report.undated_left_out, "response");
        doubts.push(format!(
            "{responses} with no date left out of this period, so the total is a lower bound."
        ));
    }

    if !report.unread.is_empty() {
        doubts.push("Not read, so the total is a lower bound:".into());
        doubts.extend(
            report
                .unread
                .iter()
                .take(MAX_UNREAD_LISTED)
                .map(describe_unread),
        );
    }
    if let Some(more @ 1..) = report.unread.len().checked_sub(MAX_UNREAD_LISTED) {
        doubts.push(format!(
            "• and {more} more, which `counsel cost --json` lists"
        ));
    }
    doubts
}

fn describe_unread(unread: &Unread) -> String {
    let Unread { path, line, .. } = unread;
    let reason = unread.reason.text();

    match (path.as_str(), line) {
        ("", 0) => format!("• {reason}"),
        ("", _) if unread.is_damaged_line() => format!("• {reason}"),
        ("", _) => format!("• line {line}: {reason}"),
        (_, 0) => format!("• {path}: {reason}"),
        _ => format!("• {path}:{line}: {reason}"),
    }
}

pub fn is_exact(amount: Amount) -> String {
    (amount.certainty == Certainty::Exact).to_string()
}

pub fn usd_or_null(amount: Amount) -> String {
    if amount.is_unknown() {
        return "null".into();
    }
    amount.unrounded()
}

fn deleted_usd(sums: &Sums) -> String {
    sums.deleted.unwrap_or_default().unrounded()
}

fn sums_json(sums: &Sums) -> String {
    let mut object = json::encode(&sums.tokens);
    object = json::with_field(&object, "responses", &sums.responses.to_string());
    object = json::with_field(&object, "advisor_usd", &sums.advisor.unrounded());
    object = json::with_field(&object, "usd", &usd_or_null(sums.total));
    object = json::with_field(&object, "deleted_usd", &deleted_usd(sums));
    json::with_field(&object, "complete", &is_exact(sums.total))
}

pub fn to_json(catalog: &Catalog, report: &SpendingReport, grouping: Grouping) -> String {
    let sums = &report.sums;
    let key = grouping.to_string();
    let groups = report
        .groups
        .iter()
        .map(|(name, sums)| json::with_field(&sums_json(sums), &key, &json::quote(name)));
    let models = report
        .models
        .iter()
        .map(|(model, sums)| (model, sums_json(sums)));
    let remainder: Amount = report.remainders.values().copied().sum();
    let damaged_lines = report
        .unread
        .iter()
        .filter(|unread| unread.is_damaged_line());

    // What was not read, or was left out, may have been the advisor's.
    let mut advisor = sums.advisor;
    if !report.unread.is_empty() || report.undated_left_out > 0 {
        advisor += Amount::UNKNOWN;
    }

    let advisor = json::object([
        ("calls", sums.advisor_calls.to_string()),
        ("usd", sums.advisor.unrounded()),
        ("complete", is_exact(advisor)),
    ]);
    json::object([
        ("usd", sums.total.unrounded()),
        ("complete", is_exact(sums.total)),
        ("unpriced", json::encode(&report.unpriced)),
        ("responses", sums.responses.to_string()),
        ("incomplete_responses", report.incomplete.to_string()),
        ("damaged_lines", damaged_lines.count().to_string()),
        ("unread", json::encode(&report.unread)),
        ("remainder_usd", remainder.unrounded()),
        ("deleted_logs", report.deleted_logs.len().to_string()),
        ("deleted_usd", deleted_usd(sums)),
        ("web_searches", report.web_searches.to_string()),
        ("models", json::object(models)),
        ("advisor", advisor),
        ("groups", json::array(groups)),
        ("list_prices_as_of", json::quote(&catalog.as_of)),
    ])
}

pub fn write_csv(
    report: &SpendingReport,
    grouping: Grouping,
    out: &mut dyn io::Write,
) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_field(grouping.to_string())?;
    csv.write_record(CSV_COLUMNS)?;

    for (name, sums) in &report.groups {
        csv.write_field(as_text_cell(name))?;

        let tokens = sums.tokens;
        for count in [
            sums.responses,
            tokens.input,
            tokens.cache_read,
            tokens.write_5m,
            tokens.write_1h,
            tokens.output,
            sums.advisor_calls,
        ] {
            csv.write_field(count.to_string())?;
        }

        let usd = if sums.total.is_unknown() {
            String::new()
        } else {
            sums.total.unrounded()
        };
        csv.write_record([
            sums.advisor.unrounded(),
            usd,
            is_exact(sums.total),
            deleted_usd(sums),
        ])?;
    }
    out.write_all(&csv.into_inner().map_err(io::Error::other)?)
}

/// A spreadsheet would run a title that starts like a formula.
pub fn as_text_cell(text: &str) -> String {
    let text = inert_line(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) {
        return format!("'{text}");
    }
    text.into_owned()
}
