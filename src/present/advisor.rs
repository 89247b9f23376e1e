//! Was the advisor worth it? An advisor report as lines and as JSON.

use super::{heading, muted, note, plain};
use crate::analysis::advisor::{AdvisorReport, CacheSetting, PricedCall};
use crate::catalog::{Caching, Catalog};
use crate::cost::Amount;
use crate::json;
use crate::text::{Line, Table, ThemeColor, figures};

/// What the other columns of each table take, which leaves the rest to its bars.
const CALL_COLUMNS_WIDTH: usize = 78;
const SETUP_COLUMNS_WIDTH: usize = 62;

/// Only the last `most` calls are listed.
pub fn calls(catalog: &Catalog, report: &AdvisorReport, most: usize, width: usize) -> Vec<Line> {
    let count = figures::count(report.calls.len(), "call");
    let share = figures::percent(report.advisor.share_of(report.actual));
    let summary = format!(
        "  {count} · {} of {} · {share}",
        report.advisor, report.actual
    );
    let mut lines = vec![heading("Advisor calls").and(summary, ThemeColor::Muted)];

    let amounts = report
        .calls
        .iter()
        .filter_map(|priced| Some(priced.spend.as_ref()?.amount));
    let dearest = amounts.max_by_key(|amount| amount.usd).unwrap_or_default();
    let bar_width = width.saturating_sub(CALL_COLUMNS_WIDTH).min(16);
    let skipped = report.calls.len().saturating_sub(most);

    let mut table = Table::new(&[
        ">#", "when", "advisor", ">wait", ">in", ">out", ">cost", "outcome", "",
    ]);
    for (number, PricedCall { call, spend }) in (1..).zip(&report.calls).skip(skipped) {
        let spend = spend.as_ref();
        let model = call
            .model
            .as_deref()
            .map_or("?", |model| catalog.short(model));
        table.row([
            muted(format!("{number}")),
            or_dash(call.at.map(|at| figures::local_time(at, "%m-%d %H:%M"))),
            Line::new(model, ThemeColor::Advisor),
            or_dash(call.wait.map(figures::duration)),
            or_dash(spend.map(|spend| figures::tokens(spend.tokens.prompt()))),
            or_dash(spend.map(|spend| figures::tokens(spend.tokens.output))),
            or_dash(spend.map(|spend| spend.amount.to_string())),
            or_dash(call.progress.map(|progress| progress.to_string())),
            figures::bar(
                0.0,
                spend.map_or(0.0, |spend| spend.amount.share_of(dearest)),
                bar_width,
            ),
        ]);
    }
    lines.extend(table.lines(width));

    if skipped > 0 {
        lines.extend(note(
            format!("The first {skipped} are listed by `counsel cost --advisor`."),
            width,
        ));
    }
    lines
}

fn or_dash(text: Option<String>) -> Line {
    text.map_or(Line::new("–", ThemeColor::Faint), plain)
}

/// One way in which the same tokens could have been spent.
struct Setup {
    name: String,
    total: Amount,
    /// The executor's part of the total.
    executor: Amount,
}

/// The actual setup comes first.
fn setups(report: &AdvisorReport) -> Vec<Setup> {
    let advised = |name: String, total| Setup {
        name,
        total,
        executor: report.without,
    };
    let unadvised = |name: &str, total| Setup {
        name: name.into(),
        total,
        executor: total,
    };

    let mut setups = vec![
        advised("as it was".into(), report.actual),
        unadvised("without the consultations", report.without),
        unadvised("with the advisor's model as executor", report.advisor_alone),
    ];
    for other in &report.other_advisors {
        setups.push(advised(
            format!("with {} as advisor", other.model),
            other.total,
        ));
    }
    for option in &report.caching {
        setups.push(advised(
            format!("with advisor cache {}", option.setting),
            option.total,
        ));
    }
    setups
}

pub fn repriced(report: &AdvisorReport, width: usize) -> Vec<Line> {
    let setups = setups(report);
    let dearest = setups
        .iter()
        .map(|setup| setup.total)
        .max_by_key(|total| total.usd)
        .unwrap_or_default();
    let bar_width = width.saturating_sub(SETUP_COLUMNS_WIDTH).clamp(6, 36);

    let mut table = Table::new(&["", ">", ">", ""]);
    for (
        position,
        Setup {
            name,
            total,
            executor,
        },
    ) in setups.into_iter().enumerate()
    {
        let is_actual = position == 0;
        let style = if is_actual {
            ThemeColor::Text.bold()
        } else {
            ThemeColor::Text.into()
        };
        let change = if is_actual {
            String::new()
        } else {
            change_from(report.actual, total)
        };

        let executor = executor.share_of(dearest);
        let bar = figures::bar(executor, total.share_of(dearest) - executor, bar_width);
        table.row([
            Line::new(name, style),
            Line::new(total.to_string(), style),
            muted(change),
            bar,
        ]);
    }

    let mut lines = vec![heading("The same tokens, repriced")];
    lines.extend(table.lines(width));
    if let Some(cheapest) = report.cheapest_caching() {
        lines.push(Line::default());
        lines.extend(plain(cache_verdict(cheapest)).wrapped(width));
    }

    let mut caveat =
        "These are estimates of price, not of quality: another setup would write other tokens."
            .to_owned();
    if report.times_assumed {
        caveat.push_str(" Calls with no recorded time are taken to follow each other closely.");
    }
    lines.extend(note(caveat, width));
    lines
}

fn change_from(actual: Amount, other: Amount) -> String {
    if other.is_unknown() || actual.usd.is_zero() {
        return String::new();
    }
    format!("{:+.0}%", (other.share_of(actual) - 1.0) * 100.0)
}

fn cache_verdict(cheapest: &CacheSetting) -> String {
    match (cheapest.setting, cheapest.breaks_even_at) {
        (Caching::Off, _) | (_, None) => {
            "Cheapest advisor cache: off. Caching does not break even within these calls.".into()
        }
        (setting, Some(call)) => {
            format!("Cheapest advisor cache: {setting}. It breaks even at call {call}.")
        }
    }
}

fn usd_json(amount: Amount) -> String {
    if amount.is_unknown() {
        "null".into()
    } else {
        amount.unrounded()
    }
}

fn call_json(catalog: &Catalog, PricedCall { call, spend }: &PricedCall) -> String {
    let model = call
        .model
        .as_deref()
        .map(|model| catalog.complete(catalog.short(model)));
    json::object([
        ("time", json::encode(&call.at.map(|at| at.timestamp()))),
        ("model", json::encode(&model)),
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
            usd_json(spend.as_ref().map_or(Amount::UNKNOWN, |spend| spend.amount)),
        ),
    ])
}

fn cache_setting_json(option: &CacheSetting) -> String {
    json::object([
        ("usd", usd_json(option.total)),
        ("breaks_even_at_call", json::encode(&option.breaks_even_at)),
    ])
}

pub fn to_json(catalog: &Catalog, report: &AdvisorReport) -> String {
    let calls = report.calls.iter().map(|call| call_json(catalog, call));
    let other_advisors = report
        .other_advisors
        .iter()
        .map(|other| (catalog.complete(&other.model), usd_json(other.total)));
    let caching = report
        .caching
        .iter()
        .map(|option| (option.setting.to_string(), cache_setting_json(option)));
    let cheapest = report
        .cheapest_caching()
        .map(|cheapest| cheapest.setting.to_string());

    json::object([
        ("calls", json::array(calls)),
        ("actual_usd", usd_json(report.actual)),
        ("without_consultations_usd", usd_json(report.without)),
        ("advisor_model_alone_usd", usd_json(report.advisor_alone)),
        ("other_advisors_usd", json::object(other_advisors)),
        ("advisor_cache", json::object(caching)),
        ("cheapest_advisor_cache", json::encode(&cheapest)),
    ])
}
