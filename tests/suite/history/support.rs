//! Surveys through the history and without it, in a form that can be compared.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use counsel::analysis::advisor::AdvisorReport;
use counsel::analysis::conversations;
use counsel::analysis::period::Period;
use counsel::analysis::spending::{Grouping, SpendingReport};
use counsel::catalog::Catalog;
use counsel::config::{Config, Resources};
use counsel::history;
use counsel::present::advisor;
use counsel::session::{Detail, Survey, Unwatched, Watcher};
use counsel::transcript::read::discover::Selection;
use serde_json::Value;

use crate::support::log::{Log, text};
use crate::support::program::Home;

pub const DATABASE: &str = "data/counsel/history.sqlite";

/// Counts the bytes that a survey reads.
#[derive(Default)]
struct Meter(AtomicU64);

impl Watcher for Meter {
    fn advance(&self, bytes: u64) {
        self.0.fetch_add(bytes, Ordering::Relaxed);
    }
}

/// The history of one home folder, used in this process.
pub struct Remembering {
    pub home: Home,
    pub resources: Resources,
}

impl Remembering {
    pub fn new() -> Self {
        let home = Home::new();
        let resources = Config::parse("", home.folders()).unwrap().resources;
        Self { home, resources }
    }

    pub fn survey(&self, detail: Detail) -> Survey {
        let survey = history::survey(&self.resources, detail, &Unwatched);
        assert_eq!(survey.warning, None);
        survey
    }

    /// Brings the history up to date, and returns how much of the logs that took.
    pub fn bytes_read(&self) -> u64 {
        let meter = Meter::default();
        history::survey(&self.resources, Detail::Subtotals, &meter);
        meter.0.into_inner()
    }

    pub fn scratch_survey(&self, folder: &str) -> Survey {
        let folders = [self.home.path(folder)];
        let catalog = &self.resources.catalog;
        Survey::of_paths(
            catalog,
            &folders,
            Selection::Logs,
            Detail::Books,
            &Unwatched,
        )
    }

    /// The stored subtotals and the stored responses both give what a reading of `folder` does.
    #[track_caller]
    pub fn assert_equals_reading_of(&self, folder: &str) {
        let catalog = &self.resources.catalog;
        let expected = spending(catalog, &self.scratch_survey(folder));

        assert_eq!(spending(catalog, &self.survey(Detail::Subtotals)), expected);
        assert_eq!(spending(catalog, &self.survey(Detail::Books)), expected);
    }

    /// So do titles, times, damaged lines and the audit of the advisor, while no log is deleted.
    #[track_caller]
    pub fn assert_equals_reading_in_detail(&self) {
        self.assert_equals_reading_of("claude/projects");

        let catalog = &self.resources.catalog;
        let scratch = self.scratch_survey("claude/projects");
        assert_eq!(
            details(catalog, &self.survey(Detail::Books)),
            details(catalog, &scratch)
        );
    }
}

fn spending(catalog: &Catalog, survey: &Survey) -> Vec<String> {
    let mut rows = Vec::new();

    for grouping in [Grouping::Day, Grouping::Model, Grouping::Project] {
        for (name, sums) in
            SpendingReport::of(catalog, survey, grouping, &Period::all_time()).groups
        {
            rows.push(format!(
                "{name}: {} {:?}, {} responses, {} calls for {}, {:?}",
                sums.total.unrounded(),
                sums.total.certainty,
                sums.responses,
                sums.advisor_calls,
                sums.advisor.unrounded(),
                sums.tokens,
            ));
        }
    }
    rows
}

fn details(catalog: &Catalog, survey: &Survey) -> Vec<String> {
    let period = Period::all_time();
    let by_branch = SpendingReport::of(catalog, survey, Grouping::Branch, &period);
    let audit = AdvisorReport::of(catalog, survey, &period);

    vec![
        counsel::present::spending::to_json(catalog, &by_branch, Grouping::Branch),
        counsel::present::conversations::to_json(catalog, &conversations::of(survey)),
        advisor::to_json(catalog, &audit),
    ]
}

/// Only a large log is read in pieces. Blanks make this one large, and move no line.
pub fn padded(log: &str) -> String {
    format!("{}{log}", " ".repeat(1 << 20))
}

pub fn append(path: &Path, text: impl AsRef<[u8]>) {
    let mut file = std::fs::File::options().append(true).open(path).unwrap();
    std::io::Write::write_all(&mut file, text.as_ref()).unwrap();
}

/// A conversation of one turn for each day of March 2026 that is given. Each costs $0.003.
pub fn conversation(name: &str, project: &str, days: &[u32]) -> Log {
    let mut log = Log::default();

    for day in days {
        let answer = text("A private answer.");
        log = log.prompt(&format!("{name} on day {day}"));
        log = log.block(&format!("msg_{name}_{day}"), answer);
        let first = log.records.len() - 2;
        for record in &mut log.records[first..] {
            record["sessionId"] = name.into();
            record["cwd"] = format!("/made/up/{project}").into();
            record["gitBranch"] = "main".into();
            record["timestamp"] = format!("2026-03-{day:02}T12:00:00Z").into();
        }
    }
    log
}

pub fn save(home: &Home, name: &str, log: &Log) -> PathBuf {
    home.write(&format!("claude/projects/made-up/{name}.jsonl"), log.text())
}

/// Has counsel see a log, and then deletes it.
pub fn see_and_delete(home: &Home, name: &str, log: &Log) -> PathBuf {
    let path = save(home, name, log);
    cost(home, &[]);
    std::fs::remove_file(&path).unwrap();
    path
}

pub fn cost(home: &Home, arguments: &[&str]) -> Value {
    let arguments = [&["cost", "--json"], arguments].concat();
    home.run(&arguments).with_status(0).json()
}

pub fn database_text(home: &Home) -> String {
    String::from_utf8_lossy(&std::fs::read(home.path(DATABASE)).unwrap()).into_owned()
}
