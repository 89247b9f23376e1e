//! The same tokens under the few other setups that matter.

use std::cmp::Reverse;

use super::consulting_conversations;
use crate::analysis::advisor::{AdvisorReport, CacheSetting, OtherAdvisor};
use crate::catalog::Caching;
use crate::cost::{Amount, Certainty};
use crate::present::{heading, muted, note};
use crate::text::chart::Bar;
use crate::text::{Line, Style, Table, ThemeColor, figures};

/// One way in which the same tokens could have been spent.
struct Setup {
    name: String,
    total: Amount,
    /// The executor's part of the total.
    executor: Amount,
}

/// The table of what the same tokens would have cost in other setups.
pub(super) fn repriced(report: &AdvisorReport, width: usize) -> Vec<Line> {
    let actual = Setup {
        name: "as it was".into(),
        total: report.actual,
        executor: report.without,
    };
    let others = other_setups(report);

    let totals = others.iter().map(|setup| setup.total);
    let costliest = totals.chain([actual.total]).max_by_key(|total| total.usd);
    let costliest = costliest.unwrap_or_default();

    let mut table = Table::new(&["", ">", ">"]);
    let cells = actual.cells(ThemeColor::Text.bold(), String::new());
    table.row_with_bar(cells, actual.bar(costliest));
    for setup in &others {
        let change = change_from_actual(report, setup.total);
        let cells = setup.cells(ThemeColor::Text.into(), change);
        table.row_with_bar(cells, setup.bar(costliest));
    }

    let mut lines = vec![heading("The same tokens, repriced", width)];
    lines.extend(table.lines(width));
    lines.extend(note(caveats(report).join(" "), width));
    lines
}

impl Setup {
    fn cells(&self, style: Style, change: String) -> [Line; 3] {
        [
            Line::new(&self.name, style),
            Line::new(self.total.to_string(), style),
            muted(change),
        ]
    }

    fn bar(&self, costliest: Amount) -> Bar {
        let executor = self.executor.share_of(costliest);
        Bar::split(executor, self.total.share_of(costliest) - executor)
    }
}

/// The cheapest first.
fn other_setups(report: &AdvisorReport) -> Vec<Setup> {
    let mut setups = Vec::new();

    for (name, total) in [
        ("without the consultations", report.without),
        ("the advisor's model alone", report.advisor_alone),
    ] {
        setups.push(Setup {
            name: name.into(),
            total,
            executor: total,
        });
    }
    for other in notable_advisors(&report.other_advisors) {
        setups.push(Setup {
            name: format!("with {} as advisor", other.model),
            total: other.total,
            executor: report.without,
        });
    }
    for option in report.caching.iter().filter(|option| !option.is_in_use) {
        setups.push(Setup {
            name: format!("with advisor cache {}", option.setting),
            total: option.total,
            executor: report.without,
        });
    }

    setups.retain(|setup| !setup.total.is_unknown());
    setups.sort_by_key(|setup| setup.total.usd);
    setups
}

/// The cheapest, the cheapest that ranks no lower, and the one that ranks highest.
fn notable_advisors(cheapest_first: &[OtherAdvisor]) -> Vec<&OtherAdvisor> {
    let candidates = [
        cheapest_first.first(),
        cheapest_first.iter().find(|other| other.keeps_rank),
        cheapest_first
            .iter()
            .min_by_key(|other| Reverse(other.rank)),
    ];

    let mut notable: Vec<_> = candidates.into_iter().flatten().collect();
    notable.sort_by_key(|other| &other.model);
    notable.dedup_by_key(|other| other.model.clone());
    notable
}

fn change_from_actual(report: &AdvisorReport, other: Amount) -> String {
    if report.has_unpriced || report.advisor.is_unknown() || report.actual.usd.is_zero() {
        return String::new();
    }
    format!("{:+.0}%", (other.share_of(report.actual) - 1.0) * 100.0)
}

fn caveats(report: &AdvisorReport) -> Vec<String> {
    let mut caveats = Vec::new();

    if report.actual.usd != report.all.usd {
        caveats.push(format!(
            "Covers {} that consulted the advisor.",
            consulting_conversations(report)
        ));
    }
    caveats.push(
        "Other setups are estimates of price, not of quality: they would write other tokens."
            .into(),
    );
    if report.actual.certainty == Certainty::AtLeast {
        caveats.push("Some usage is missing, so every total is a lower bound.".into());
    }
    caveats.extend(report.cheapest_caching().map(cache_verdict));
    if report.times_assumed {
        caveats.push("Calls with no recorded time are taken to follow each other closely.".into());
    }
    caveats
}

fn cache_verdict(cheapest: &CacheSetting) -> String {
    match (cheapest.setting, cheapest.breaks_even_at) {
        (Caching::Off, _) | (_, None) => {
            "The advisor's cache does not break even within these calls.".into()
        }
        (setting, Some(call)) => {
            let call = figures::grouped(call as u64);
            format!("The cheapest advisor cache is {setting}, which breaks even at call {call}.")
        }
    }
}
