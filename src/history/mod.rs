//! What counsel remembers of every log that it has seen in its default folders.
//!
//! Each log has an account in the database: counts and ids, with no dollars and no text. A log that
//! is deleted leaves its account behind, and one that is rewritten leaves what it has lost.
//!
//! Logs whose accounts can change each other's totals form a group. Each group's subtotals are kept
//! as a cache, under a digest of the prices and of its accounts, so that a report reads no response.

mod blob;
mod database;
mod forget;
mod groups;
mod load;
mod logs;
mod reading;
mod recovery;
mod sync;
mod writer;

use std::ops::Range;
use std::path::PathBuf;

pub use forget::{Forgetting, Forgotten, forget};

use self::database::{Database, HistoryError};
use self::recovery::Recovered;
use crate::config::{History, Resources};
use crate::cost::{Account, FileNumber};
use crate::model::Digest;
use crate::session::{Detail, FileSurveyor, Label, Survey, SurveyedFile, Watcher};
use crate::timestamp::Timestamp;
use crate::transcript::read::discover::{self, Selection};

/// Changes with the code that reads and prices logs.
const READER: &str = env!("COUNSEL_READER");

/// What one survey of the history works with.
struct Visit<'a> {
    files: FileSurveyor<'a>,
    /// The default folders that exist, with links resolved.
    folders: Vec<PathBuf>,
    reader: Digest,
    /// Stands for the prices, and for the code that applies them.
    pricing: Digest,
    /// Logs with nothing in these times give only their subtotals.
    times: Range<Timestamp>,
}

/// Every conversation that counsel and Claude Code have saved, deleted ones included.
///
/// It waits for rayon's threads, and so must not be called on one of them.
///
/// It reads what has changed, and remembers that. If the history cannot be written or read, the
/// survey holds all that could be had, and a warning.
pub fn survey(resources: &Resources, detail: Detail, watcher: &dyn Watcher) -> Survey {
    survey_during(resources, detail, Timestamp::ALL, watcher)
}

/// As [`survey`], for a report that needs the detail only of some times. The subtotals are of all.
pub fn survey_during(
    resources: &Resources,
    detail: Detail,
    times: Range<Timestamp>,
    watcher: &dyn Watcher,
) -> Survey {
    let visit = Visit {
        times,
        ..Visit::new(resources, watcher)
    };
    let path = resources.folders.history();

    let has_nothing = visit.folders.is_empty() && !path.exists();
    if resources.history == History::Off || has_nothing {
        return visit.without_history(detail);
    }

    let problem = match recovery::with_database(&path, |database| visit.run(database, detail)) {
        Ok(Recovered { value, set_aside }) => {
            let warning = set_aside.map(|aside| {
                let shown = aside.display();
                format!("the history was damaged. It is kept as {shown}, and a new one holds all that could be read")
            });
            return Survey { warning, ..value };
        }
        Err(problem) => problem,
    };

    // On a full or read-only disk, a copy in memory takes the changes.
    let on_a_copy = Database::copy_of(&path).and_then(|database| visit.run(&database, detail));
    let shown = path.display();
    match on_a_copy {
        Ok(mut survey) => {
            survey.warning = Some(format!(
                "the history at {shown} was not updated: {problem}. The figures are whole, and the next run tries again"
            ));
            survey
        }
        Err(problem) => {
            let mut survey = visit.without_history(detail);
            add_unread_history(&visit, &mut survey, Label::of_path(&path), &problem);
            survey.warning = Some(format!(
                "the history at {shown} cannot be read: {problem}. Deleted logs are missing from the figures"
            ));
            survey
        }
    }
}

impl<'a> Visit<'a> {
    fn new(resources: &'a Resources, watcher: &'a dyn Watcher) -> Self {
        let catalog = &resources.catalog;
        let folders = resources.folders.with_conversations();

        Self {
            files: FileSurveyor { catalog, watcher },
            folders: folders
                .iter()
                .map(|path| discover::resolved(path))
                .collect(),
            reader: Digest::of(READER),
            pricing: Digest::of((READER, catalog.source())),
            times: Timestamp::ALL,
        }
    }

    fn run(&self, database: &Database, detail: Detail) -> Result<Survey, HistoryError> {
        let synced = sync::sync(self, database)?;
        load::survey(self, database, synced, detail)
    }

    fn without_history(&self, detail: Detail) -> Survey {
        let FileSurveyor { catalog, watcher } = self.files;
        Survey::of_paths(catalog, &self.folders, Selection::Logs, detail, watcher)
    }
}

/// Makes the total a lower bound.
fn add_unread_history(visit: &Visit, survey: &mut Survey, label: Label, problem: &HistoryError) {
    let file = FileNumber(u32::MAX);
    let unread = SurveyedFile {
        label,
        account: Account::unread(file, problem.to_string()),
        error: None,
    };

    survey.add_file(file, unread);
    survey.subtotals.clear();
    survey.settle(visit.files.catalog);
}
