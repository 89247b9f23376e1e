//! A spending report as a table, as JSON and as CSV.

use std::io;

use super::{LIST_PRICES, note, plain};
use crate::analysis::spending::{Grouping, Period, Report, Sums};
use crate::catalog::Catalog;
use crate::cost::{Amount, Certainty};
use crate::model::json;
use crate::text::sanitise::inert_line;
use crate::text::{Line, Table, ThemeColor, figures};

fn money(amount: Amount, sums: &Sums) -> String {
    if amount.is_unknown() && sums.tokens.total() > 0 {
        "unpriced".into()
    } else {
        amount.to_string()
    }
}

pub fn table(report: &Report, grouping: Grouping, width: usize) -> Vec<Line> {
    let is_wide = width >= 110;
    let (name, bar_width) = (grouping.to_string(), if is_wide { 20 } else { 10 });
    let counts: &[&str] = if is_wide {
        &[">input", ">cache read", ">cache write", ">output"]
    } else {
        &[">in", ">out"]
    };
    let mut table =
        Table::new(&[&[&*name, ">responses"], counts, &[">advisor", ">cost", ""]].concat());
    let most = report
        .groups
        .iter()
        .map(|(_, sums)| sums.total)
        .max_by_key(|total| total.usd)
        .unwrap_or_default();
    let mut row = |name: &str, sums: &Sums, is_total: bool| {
        let (style, used) = (
            if is_total {
                ThemeColor::Text.bold()
            } else {
                ThemeColor::Text.into()
            },
            sums.tokens,
        );
        let counts = if is_wide {
            vec![used.input, used.cache_read, used.written(), used.output]
        } else {
            vec![used.prompt(), used.output]
        };
        let advisor = if sums.advisor_calls > 0 {
            Line::new(sums.advisor.to_string(), ThemeColor::Advisor)
        } else {
            Line::new("–", ThemeColor::Faint)
        };
        let share = sums.advisor.share_of(most);
        let bar = if is_total {
            Line::default()
        } else {
            figures::bar(sums.total.share_of(most) - share, share, bar_width)
        };
        let counts = counts
            .into_iter()
            .map(|count| Line::new(figures::tokens(count), ThemeColor::Muted));
        let cells = [
            Line::new(name, style),
            plain(figures::grouped(sums.responses)),
        ]
        .into_iter()
        .chain(counts);
        table.row(cells.chain([advisor, Line::new(money(sums.total, sums), style), bar]));
    };
    report
        .groups
        .iter()
        .for_each(|(name, sums)| row(name, sums, false));
    row("total", &report.sums, true);
    table.lines(width)
}

/// What the figures leave out, and what they mean.
pub fn notes(catalog: &Catalog, report: &Report, period: &Period, width: usize) -> Vec<Line> {
    let Report {
        sums,
        incomplete,
        damaged_lines,
        undated_left_out,
        ..
    } = report;
    let unpriced = report
        .unpriced
        .iter()
        .map(|model| &**model)
        .collect::<Vec<_>>()
        .join(", ");
    let (calls, share) = (
        figures::count(sums.advisor_calls, "advisor call"),
        figures::percent(sums.advisor.share_of(sums.total)),
    );
    let zone = period.zone.iana_name().unwrap_or("local time");
    let notes = [
        (sums.advisor_calls > 0).then(|| format!("■ executor  ◆ advisor: {calls}, {share} of the cost.")),
        (*incomplete > 0).then(|| {
            format!(
                "{} of {} lack final usage, so ≥ marks a lower bound.",
                figures::grouped(*incomplete),
                figures::count(sums.responses.max(*incomplete), "response")
            )
        }),
        (!unpriced.is_empty())
            .then(|| format!("Unpriced, and not in the total: {unpriced}. Add prices under [models] in the config.")),
        (*damaged_lines > 0).then(|| format!("{} could not be read.", figures::count(*damaged_lines, "damaged line"))),
        (*undated_left_out > 0).then(|| {
            format!("{} with no date left out of this period.", figures::count(*undated_left_out, "response"))
        }),
        report.dates.map(|(first, last)| format!("Covers {first} to {last} in {zone}, as far as logs were kept.")),
        Some(format!("{LIST_PRICES} Catalog of {}.", catalog.as_of)),
    ];
    notes
        .into_iter()
        .flatten()
        .flat_map(|text| note(text, width))
        .collect()
}

fn sums_json(sums: &Sums) -> String {
    let usd = if sums.total.is_unknown() {
        "null".into()
    } else {
        sums.total.unrounded()
    };
    let fields = [
        ("responses", sums.responses.to_string()),
        ("advisor_usd", sums.advisor.unrounded()),
        ("usd", usd),
    ];
    fields
        .iter()
        .fold(json::encode(&sums.tokens), |object, (name, value)| {
            json::with_field(&object, name, value)
        })
}

pub fn to_json(catalog: &Catalog, report: &Report, grouping: Grouping) -> String {
    let Report { sums, .. } = report;
    let groups = report.groups.iter().map(|(name, sums)| {
        json::with_field(&sums_json(sums), &grouping.to_string(), &json::quote(name))
    });
    json::object([
        ("usd", sums.total.unrounded()),
        (
            "complete",
            (sums.total.certainty == Certainty::Exact).to_string(),
        ),
        ("unpriced", json::encode(&report.unpriced)),
        ("responses", sums.responses.to_string()),
        ("incomplete_responses", report.incomplete.to_string()),
        ("damaged_lines", report.damaged_lines.to_string()),
        ("web_searches", report.web_searches.to_string()),
        (
            "models",
            json::object(
                report
                    .models
                    .iter()
                    .map(|(model, sums)| (model, sums_json(sums))),
            ),
        ),
        (
            "advisor",
            json::object([
                ("calls", sums.advisor_calls.to_string()),
                ("usd", sums.advisor.unrounded()),
            ]),
        ),
        ("groups", json::array(groups)),
        ("list_prices_as_of", json::quote(&catalog.as_of)),
    ])
}

pub fn write_csv(report: &Report, grouping: Grouping, out: &mut dyn io::Write) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    let headings = "responses input_tokens cache_read_tokens cache_write_5m_tokens cache_write_1h_tokens output_tokens advisor_calls advisor_usd usd complete";
    csv.write_record(std::iter::once(&*grouping.to_string()).chain(headings.split(' ')))?;
    for (
        name,
        Sums {
            responses,
            tokens,
            total,
            advisor,
            advisor_calls,
        },
    ) in &report.groups
    {
        // A spreadsheet would run a title that starts like a formula.
        let name = inert_line(name);
        let name = if name.trim_start().starts_with(['=', '+', '-', '@']) {
            format!("'{name}")
        } else {
            name.into_owned()
        };
        let counts = [
            *responses,
            tokens.input,
            tokens.cache_read,
            tokens.write_5m,
            tokens.write_1h,
            tokens.output,
            *advisor_calls,
        ];
        let usd = if total.is_unknown() {
            String::new()
        } else {
            total.unrounded()
        };
        let amounts = [
            advisor.unrounded(),
            usd,
            (total.certainty == Certainty::Exact).to_string(),
        ];
        csv.write_record(
            [name]
                .into_iter()
                .chain(counts.map(|count| count.to_string()))
                .chain(amounts),
        )?;
    }
    out.write_all(&csv.into_inner().map_err(io::Error::other)?)
}
