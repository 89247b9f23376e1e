//! Cache misses as lines and as JSON.

mod json;
mod words;

pub use json::to_json;
pub use words::cause_name;

use super::{MAX_REPORT_WIDTH, heading, muted, note, plain, strong};
use crate::analysis::cache::{
    CacheReport, Cause, CauseTotal, Comparison, ListedMiss, Miss, OtherLifetime,
};
use crate::cost::{Amount, FileNumber};
use crate::text::chart::Bar;
use crate::text::{Line, Table, ThemeColor, figures};

/// The cost of a miss stands to the left of its explanation, in this many columns.
const COST_WIDTH: usize = 10;
const MAX_REMEDIES: usize = 4;

/// The dollars lost by cause, the other lifetime, and the `most` costliest misses.
pub fn lines(
    report: &CacheReport,
    path_of: &dyn Fn(FileNumber) -> String,
    most: usize,
    width: usize,
) -> Vec<Line> {
    let mut lines = finding(report, width);
    if !report.misses.is_empty() {
        lines.push(Line::default());
        lines.extend(causes(report, width));
    }

    for verdict in lifetime_verdicts(&report.other_lifetime) {
        lines.push(Line::default());
        lines.extend(plain(verdict).wrapped(width));
    }

    if !report.misses.is_empty() {
        let title = heading("The costliest misses", width.min(MAX_REPORT_WIDTH));
        lines.extend([Line::default(), title]);
    }
    for listed in report.misses.iter().take(most) {
        lines.extend(listed_miss(listed, &path_of(listed.file), width));
    }

    if let Some(more @ 1..) = report.misses.len().checked_sub(most) {
        let more = figures::grouped(more as u64);
        lines.extend(note(
            format!("And {more} more, which `counsel cost --cache --json` lists."),
            width,
        ));
    }
    lines
}

/// What was lost in all.
pub fn finding(report: &CacheReport, width: usize) -> Vec<Line> {
    if report.misses.is_empty() {
        return vec![strong("No cache misses")];
    }

    let summary = format!(
        "  {} · {} of {}",
        count_of_misses(report.misses.len()),
        figures::percent(report.lost.share_of(report.spent)),
        report.spent
    );
    let lost = strong(format!("Lost to cache misses: {}", report.lost));
    lost.then(&muted(summary)).wrapped(width)
}

/// A row for each cause. Empty if there are no misses.
pub fn causes(report: &CacheReport, width: usize) -> Vec<Line> {
    if report.misses.is_empty() {
        return Vec::new();
    }
    let costliest = report.causes.first().map(|total| total.lost);
    let costliest = costliest.unwrap_or_default();

    let mut table = Table::new(&["cause", ">misses", ">tokens", ">lost"]);
    for total in report.causes.iter().filter(|total| total.misses > 0) {
        let cells = [
            cause_cell(total),
            muted(figures::grouped(total.misses as u64)),
            muted(figures::tokens(total.tokens)),
            plain(total.lost.to_string()),
        ];
        let share = total.lost.share_of(costliest);
        table.row_with_bar(cells, Bar::solid(share, ThemeColor::Chart));
    }

    let mut lines = vec![heading("Why it missed", width.min(MAX_REPORT_WIDTH))];
    lines.extend(table.lines(width));
    lines
}

/// What would avoid the costliest causes.
pub fn remedies(report: &CacheReport, width: usize) -> Vec<Line> {
    let costly = report
        .causes
        .iter()
        .filter(|total| !total.lost.usd.is_zero());

    let mut lines = Vec::new();
    for total in costly.take(MAX_REMEDIES) {
        let cost = strong(total.lost.to_string());
        lines.push(cost.padded(COST_WIDTH).then(&cause_cell(total)));
        lines.extend(indented(remedy_line(total.cause), width));
    }
    if !lines.is_empty() {
        lines.insert(0, heading("What to change", width));
    }
    lines
}

pub fn count_of_misses(count: usize) -> String {
    let noun = if count == 1 { "miss" } else { "misses" };
    format!("{} {noun}", figures::grouped(count as u64))
}

fn cause_cell(total: &CauseTotal) -> Line {
    let doubt = if total.cause.is_only_likely() {
        " (likely)"
    } else {
        ""
    };
    plain(cause_name(total.cause)).and(doubt, ThemeColor::Muted)
}

/// One sentence for each lifetime that the executor's requests had.
pub fn lifetime_verdicts(other: &OtherLifetime) -> Vec<String> {
    let mut verdicts = Vec::new();

    let short = other.on_five_minutes;
    if short.requests > 0 {
        verdicts.push(format!(
            "A one-hour cache would have {}: {}.",
            net_effect(&short),
            breakdown(&short)
        ));
    }

    let long = other.on_one_hour;
    if long.requests > 0 {
        verdicts.push(format!(
            "Where the cache did last an hour, that {}: {}.",
            net_effect(&long),
            breakdown(&long)
        ));
    }
    verdicts
}

fn breakdown(comparison: &Comparison) -> String {
    if comparison.pauses == 0 {
        return "there was no pause that only it outlasts".into();
    }
    format!(
        "{} less after {}, and {} more for its writes",
        Amount::estimate(comparison.saved_usd),
        figures::count(comparison.pauses, "pause"),
        Amount::estimate(comparison.premium_usd)
    )
}

fn net_effect(comparison: &Comparison) -> String {
    let net = comparison.net_saving_usd();
    let amount = Amount::estimate(net.abs());

    if net.is_sign_positive() {
        format!("saved {amount}")
    } else {
        format!("cost {amount} more")
    }
}

fn listed_miss(listed: &ListedMiss, path: &str, width: usize) -> Vec<Line> {
    let miss = &listed.miss;
    let mut place = Vec::new();
    match (path, listed.line) {
        ("", 0) => {}
        ("", line) => place.push(format!("line {line}")),
        (path, line) => place.push(format!("{path}:{line}")),
    }
    place.extend(listed.at.map(|at| figures::local_time(at, "%m-%d %H:%M")));
    place.push(format!("{} tokens", figures::tokens(miss.tokens)));

    let mut lines = indented(reason_line(miss), width);
    if let Some(first) = lines.first_mut() {
        let cost = strong(miss.lost.to_string());
        let reason = plain(first.text().trim_start());
        *first = cost.padded(COST_WIDTH).then(&reason);
    }

    lines.extend(indented(muted(place.join(" · ")), width));
    for line in evidence(miss) {
        lines.extend(indented(line, width));
    }
    lines.extend(indented(remedy_line(miss.cause()), width));
    lines
}

fn indented(line: Line, width: usize) -> Vec<Line> {
    let rows = line.wrapped(width.saturating_sub(COST_WIDTH).max(COST_WIDTH));
    rows.iter()
        .map(|row| Line::spaces(COST_WIDTH).then(row))
        .collect()
}

fn reason_line(miss: &Miss) -> Line {
    let whose = if miss.by_advisor && miss.had_a_cache() {
        "the advisor's cache: "
    } else {
        ""
    };
    plain(format!("{whose}{}", words::explanation(&miss.explanation)))
}

fn remedy_line(cause: Cause) -> Line {
    Line::new("→ ", ThemeColor::Good).and(words::remedy(cause), ThemeColor::Muted)
}

/// Where the prefix broke, and the words that differ.
fn evidence(miss: &Miss) -> Vec<Line> {
    let mut lines = Vec::new();
    lines.extend(
        miss.explanation
            .broke_at
            .map(|place| muted(words::place_of_break(place))),
    );

    if let Some(difference) = miss.explanation.reason.difference() {
        if !difference.before.is_empty() {
            lines.push(Line::new(
                format!("− {}", difference.before),
                ThemeColor::Error,
            ));
        }
        if !difference.after.is_empty() {
            lines.push(Line::new(
                format!("+ {}", difference.after),
                ThemeColor::Good,
            ));
        }
    }
    lines
}

/// A miss on one line, for a transcript or a list of requests.
pub fn miss_summary(miss: &Miss) -> Line {
    let mut line = Line::new("✗ cache miss", ThemeColor::Warning);
    if miss.tokens > 0 {
        line.push(&format!(" {}", miss.lost), ThemeColor::Warning);
    }
    line.and(
        format!(" · {}", reason_line(miss).text()),
        ThemeColor::Muted,
    )
}

/// All that is known of one miss.
pub fn miss_lines(miss: &Miss, width: usize) -> Vec<Line> {
    let mut summary = reason_line(miss);
    if miss.tokens > 0 {
        let loss = format!(
            " · {} tokens · {} lost",
            figures::tokens(miss.tokens),
            miss.lost
        );
        summary.push(&loss, ThemeColor::Muted);
    }

    let mut lines = vec![summary];
    lines.extend(evidence(miss));
    lines.push(remedy_line(miss.cause()));
    lines
        .into_iter()
        .flat_map(|line| line.wrapped(width))
        .collect()
}
