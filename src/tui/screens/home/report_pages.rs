//! What the Advisor and Cache views read, and what they show of it. All of this runs in jobs.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;

use super::progress::Progress;
use crate::analysis::advisor::AdvisorReport;
use crate::analysis::cache::{CacheFindings, CacheReport};
use crate::analysis::period::Period;
use crate::analysis::timeline::{Calendar, Charge, Timeline};
use crate::catalog::Catalog;
use crate::config::Resources;
use crate::cost::FileNumber;
use crate::history;
use crate::present::timeline::{ADVISOR_FILLS, MIXED_FILLS, TimelineChart};
use crate::present::{advisor, cache, muted, note};
use crate::session::{Detail, Survey, Watcher};
use crate::text::chart::Fill;
use crate::text::{Line, ThemeColor, figures};
use crate::timestamp::Timestamp;
use crate::transcript::Transcript;
use crate::tui::landing::Destination;

/// `counsel cost --json` has them all.
const MAX_ITEMS: usize = 200;
const MIN_CHART_HEIGHT: usize = 4;

/// Reads all that a report needs, for a period or any part of it.
pub type Reader = fn(&Resources, &Period, &Progress) -> Arc<dyn Report>;

/// What has been read for a report.
pub trait Report: Send + Sync {
    fn page(&self, catalog: &Catalog, calendar: &Calendar, size: PageSize) -> Page;
}

/// The widths of the two panes, and the rows that the screen can spare for a chart.
#[derive(Clone, Copy, PartialEq)]
pub struct PageSize {
    pub report: usize,
    pub list: usize,
    pub chart_height: usize,
}

/// A report on one period, laid out.
pub struct Page {
    pub lines: Vec<Line>,
    pub list_title: String,
    /// Costliest first.
    pub items: Vec<Item>,
}

/// An advisor call or a cache miss.
pub struct Item {
    pub cost: Line,
    pub label: Line,
    pub at: Option<Timestamp>,
    /// Shown while the cursor is on it.
    pub detail: Vec<Line>,
    /// The id of its conversation.
    pub conversation: String,
    pub block: Destination,
}

struct AdvisorCalls {
    survey: Survey,
}

pub fn read_advisor(
    resources: &Resources,
    period: &Period,
    progress: &Progress,
) -> Arc<dyn Report> {
    let survey = history::survey_during(resources, Detail::Books, period.times(), progress);
    Arc::new(AdvisorCalls { survey })
}

impl Report for AdvisorCalls {
    fn page(&self, catalog: &Catalog, calendar: &Calendar, size: PageSize) -> Page {
        let report = AdvisorReport::of(catalog, &self.survey, &calendar.period);

        let charges = report.calls.iter().map(|priced| Charge {
            at: priced.call.at,
            series: priced
                .call
                .model
                .as_deref()
                .map_or("unknown", |id| catalog.short(id)),
            amount: priced.cost,
        });
        let chart = chart_lines(charges.collect(), ADVISOR_FILLS, calendar, size);
        let mut sections = advisor::sections(catalog, &report, size.report);
        sections.insert(1, chart);

        let labels = self.survey.labels.values();
        let conversations: HashMap<_, _> = labels
            .map(|label| (&label.path, &label.conversation))
            .collect();

        let mut items = Vec::new();
        for priced in report.costliest_calls(MAX_ITEMS) {
            let Some(path) = &priced.path else {
                continue;
            };
            items.push(Item {
                cost: Line::new(priced.cost.to_string(), ThemeColor::Advisor),
                label: advisor::call_label(catalog, priced),
                at: priced.call.at,
                detail: advisor::call_details(catalog, priced, size.list),
                conversation: conversations
                    .get(path)
                    .map_or_else(String::new, ToString::to_string),
                block: Destination::line_of(path.clone(), priced.call.line),
            });
        }

        Page {
            lines: joined(sections),
            list_title: list_title(
                items.len(),
                report.calls.len(),
                figures::count(report.calls.len(), "call"),
            ),
            items,
        }
    }
}

struct CacheMisses {
    survey: Survey,
    findings: BTreeMap<FileNumber, CacheFindings>,
}

/// Looks for misses in each transcript while a survey has it in memory.
struct MissFinder<'a> {
    catalog: &'a Catalog,
    progress: &'a Progress,
    findings: Mutex<BTreeMap<FileNumber, CacheFindings>>,
}

impl Watcher for MissFinder<'_> {
    fn expect(&self, bytes: u64) {
        self.progress.expect(bytes);
    }

    fn advance(&self, bytes: u64) {
        self.progress.advance(bytes);
    }

    fn visit(&self, file: FileNumber, _: &Path, transcript: &Transcript) {
        let found = CacheFindings::of(self.catalog, transcript);
        let mut findings = self.findings.lock().unwrap_or_else(PoisonError::into_inner);
        findings.insert(file, found);
    }
}

pub fn read_cache(resources: &Resources, period: &Period, progress: &Progress) -> Arc<dyn Report> {
    let finder = MissFinder {
        catalog: &resources.catalog,
        progress,
        findings: Mutex::default(),
    };
    let survey = history::survey_during(resources, Detail::Transcripts, period.times(), &finder);

    let findings = finder.findings.into_inner();
    Arc::new(CacheMisses {
        survey,
        findings: findings.unwrap_or_else(PoisonError::into_inner),
    })
}

impl Report for CacheMisses {
    fn page(&self, _: &Catalog, calendar: &Calendar, size: PageSize) -> Page {
        let report = CacheReport::of(self.findings.clone(), &self.survey.books, &calendar.period);

        let charges = report.misses.iter().map(|listed| Charge {
            at: listed.at,
            series: cache::cause_name(listed.miss.cause()),
            amount: listed.miss.lost,
        });
        let verdicts = cache::lifetime_verdicts(&report.other_lifetime).join(" ");
        let sections = vec![
            cache::finding(&report, size.report),
            chart_lines(charges.collect(), MIXED_FILLS, calendar, size),
            cache::remedies(&report, size.report),
            cache::causes(&report, size.report),
            note(verdicts, size.report),
            self.deleted_logs_note(calendar, size.report),
        ];

        let mut items = Vec::new();
        for listed in report.misses.iter().take(MAX_ITEMS) {
            let Some(label) = self.survey.label(listed.file) else {
                continue;
            };
            items.push(Item {
                cost: Line::new(listed.miss.lost.to_string(), ThemeColor::Warning),
                label: muted(cache::cause_name(listed.miss.cause())),
                at: listed.at,
                detail: cache::miss_lines(&listed.miss, size.list),
                conversation: label.conversation.clone(),
                block: Destination::line_of(label.path.clone(), listed.line),
            });
        }

        let all = report.misses.len();
        Page {
            lines: joined(sections),
            list_title: list_title(items.len(), all, cache::count_of_misses(all)),
            items,
        }
    }
}

impl CacheMisses {
    fn deleted_logs_note(&self, calendar: &Calendar, width: usize) -> Vec<Line> {
        let mut subtotals = self.survey.subtotals.iter();
        let has_deleted = subtotals.any(|subtotal| {
            self.survey.is_deleted(subtotal.file) && calendar.period.holds(subtotal.at)
        });
        if !has_deleted {
            return Vec::new();
        }
        note(
            "Finding a miss takes the log, so those in deleted logs are not counted.",
            width,
        )
    }
}

/// Empty if there is nothing to chart.
fn chart_lines(
    charges: Vec<Charge>,
    fills: &[Fill],
    calendar: &Calendar,
    size: PageSize,
) -> Vec<Line> {
    let width = size.report;
    // Nothing scrolls this chart, so all of the period has to fit.
    let timeline = Timeline::fitting(&charges, calendar, TimelineChart::capacity(width));
    if timeline.series.is_empty() {
        return Vec::new();
    }

    let chart = TimelineChart {
        timeline: &timeline,
        fills,
        selected: None,
    };

    let mut lines = chart
        .plot(size.chart_height.max(MIN_CHART_HEIGHT), width)
        .chart
        .lines();
    lines.extend(chart.short_legend(width));
    lines
}

fn joined(mut sections: Vec<Vec<Line>>) -> Vec<Line> {
    sections.retain(|section| !section.iter().all(Line::is_empty));
    sections.join(&Line::default())
}

/// `counted` is the number of all there are, with its noun.
fn list_title(shown: usize, all: usize, counted: String) -> String {
    if all == 1 {
        counted
    } else if shown == all {
        format!("{counted}, the costliest first")
    } else {
        format!("The {shown} costliest of {counted}")
    }
}
