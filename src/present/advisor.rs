//! Was the advisor worth it? A study as lines and as JSON.

use super::{heading, note, plain};
use crate::analysis::advisor::AdvisorReport;
use crate::catalog::{Caching, Catalog};
use crate::cost::Amount;
use crate::model::json;
use crate::text::{Line, Table, ThemeColor, figures};

/// Only the last `most` calls are listed.
pub fn calls(catalog: &Catalog, study: &AdvisorReport, most: usize, width: usize) -> Vec<Line> {
    let share = figures::percent(study.advisor.share_of(study.actual));
    let summary = format!(
        "  {} · {} of {} · {share}",
        figures::count(study.calls.len(), "call"),
        study.advisor,
        study.actual
    );
    let skipped = study.calls.len().saturating_sub(most);
    let dearest = study
        .calls
        .iter()
        .filter_map(|(_, spend)| Some(spend.as_ref()?.amount))
        .max_by_key(|amount| amount.usd)
        .unwrap_or_default();
    let mut table = Table::new(&[
        ">#", "when", "advisor", ">wait", ">in", ">out", ">cost", "outcome", "",
    ]);
    for (number, (call, spend)) in (1..).zip(&study.calls).skip(skipped) {
        let or_dash = |text: Option<String>| text.map_or(Line::new("–", ThemeColor::Faint), plain);
        table.row([
            Line::new(format!("{number}"), ThemeColor::Muted),
            or_dash(call.at.map(|at| figures::local_time(at, "%m-%d %H:%M"))),
            Line::new(
                call.model
                    .as_deref()
                    .map_or("?", |model| catalog.short(model)),
                ThemeColor::Advisor,
            ),
            or_dash(call.wait.map(figures::duration)),
            or_dash(
                spend
                    .as_ref()
                    .map(|spend| figures::tokens(spend.tokens.prompt())),
            ),
            or_dash(
                spend
                    .as_ref()
                    .map(|spend| figures::tokens(spend.tokens.output)),
            ),
            or_dash(spend.as_ref().map(|spend| spend.amount.to_string())),
            or_dash(call.progress.map(|progress| progress.to_string())),
            figures::bar(
                0.0,
                spend
                    .as_ref()
                    .map_or(0.0, |spend| spend.amount.share_of(dearest)),
                width.saturating_sub(78).min(16),
            ),
        ]);
    }
    let mut lines = vec![heading("Advisor calls").and(summary, ThemeColor::Muted)];
    lines.extend(table.lines(width));
    lines.extend(
        (skipped > 0)
            .then(|| {
                note(
                    format!("The first {skipped} are listed by `counsel cost --advisor`."),
                    width,
                )
            })
            .into_iter()
            .flatten(),
    );
    lines
}

pub fn repriced(study: &AdvisorReport, width: usize) -> Vec<Line> {
    let mut options = vec![
        ("as it was".to_owned(), study.actual, true),
        ("without the consultations".into(), study.without, false),
        (
            "with the advisor's model as executor".into(),
            study.advisor_alone,
            false,
        ),
    ];
    options.extend(
        study
            .other_advisors
            .iter()
            .map(|(model, total)| (format!("with {model} as advisor"), *total, true)),
    );
    options.extend(study.caching.iter().map(|option| {
        (
            format!("with advisor cache {}", option.setting),
            option.total,
            true,
        )
    }));
    let most = options
        .iter()
        .map(|option| option.1)
        .max_by_key(|total| total.usd)
        .unwrap_or_default();
    let mut table = Table::new(&["", ">", ">", ""]);
    for (index, (name, total, consults)) in options.into_iter().enumerate() {
        let executor = if consults { study.without } else { total }.share_of(most);
        let is_comparable = index > 0 && !total.is_unknown() && !study.actual.usd.is_zero();
        let change = if is_comparable {
            format!("{:+.0}%", (total.share_of(study.actual) - 1.0) * 100.0)
        } else {
            String::new()
        };
        let style = if index == 0 {
            ThemeColor::Text.bold()
        } else {
            ThemeColor::Text.into()
        };
        let bar = figures::bar(
            executor,
            total.share_of(most) - executor,
            width.saturating_sub(62).clamp(6, 36),
        );
        table.row([
            Line::new(name, style),
            Line::new(total.to_string(), style),
            Line::new(change, ThemeColor::Muted),
            bar,
        ]);
    }
    let mut lines = vec![heading("The same tokens, repriced")];
    lines.extend(table.lines(width));
    if let Some(best) = study.cheapest_caching() {
        let verdict = match (best.setting, best.breaks_even_at) {
            (Caching::Off, _) | (_, None) => {
                "Cheapest advisor cache: off. Caching does not break even within these calls."
                    .to_owned()
            }
            (setting, Some(call)) => {
                format!("Cheapest advisor cache: {setting}. It breaks even at call {call}.")
            }
        };
        lines.extend(
            [Line::default()]
                .into_iter()
                .chain(plain(verdict).wrapped(width)),
        );
    }
    let times = if study.times_assumed {
        " Calls with no recorded time are taken to follow each other closely."
    } else {
        ""
    };
    lines.extend(note(
        format!("These are estimates of price, not of quality: another setup would write other tokens.{times}"),
        width,
    ));
    lines
}

pub fn to_json(catalog: &Catalog, study: &AdvisorReport) -> String {
    let usd = |amount: Amount| {
        if amount.is_unknown() {
            "null".into()
        } else {
            amount.unrounded()
        }
    };
    let calls = study.calls.iter().map(|(call, spend)| {
        json::object([
            ("time", json::encode(&call.at.map(|at| at.timestamp()))),
            (
                "model",
                json::encode(
                    &call
                        .model
                        .as_deref()
                        .map(|model| catalog.complete(catalog.short(model))),
                ),
            ),
            (
                "wait_seconds",
                json::encode(&call.wait.map(|wait| wait.as_secs_f64())),
            ),
            (
                "outcome",
                json::encode(&call.progress.map(|progress| progress.to_string())),
            ),
            (
                "tokens",
                json::encode(&spend.as_ref().map(|spend| spend.tokens)),
            ),
            (
                "usd",
                usd(spend.as_ref().map_or(Amount::UNKNOWN, |spend| spend.amount)),
            ),
        ])
    });
    let caching = study.caching.iter().map(|option| {
        (
            option.setting.to_string(),
            json::object([
                ("usd", usd(option.total)),
                ("breaks_even_at_call", json::encode(&option.breaks_even_at)),
            ]),
        )
    });
    json::object([
        ("calls", json::array(calls)),
        ("actual_usd", usd(study.actual)),
        ("without_consultations_usd", usd(study.without)),
        ("advisor_model_alone_usd", usd(study.advisor_alone)),
        (
            "other_advisors_usd",
            json::object(
                study
                    .other_advisors
                    .iter()
                    .map(|(model, total)| (catalog.complete(model), usd(*total))),
            ),
        ),
        ("advisor_cache", json::object(caching)),
        (
            "cheapest_advisor_cache",
            json::encode(
                &study
                    .cheapest_caching()
                    .map(|best| best.setting.to_string()),
            ),
        ),
    ])
}
