//! Removing logs and periods from the history.

use std::ops::Range;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::database::{Database, HistoryError};
use super::logs::Log;
use super::{Visit, recovery, sync};
use crate::config::{History, Resources};
use crate::cost::Hidden;
use crate::session::{ProjectFilter, Unwatched};
use crate::timestamp::Timestamp;
use crate::transcript::read::discover;

/// What to forget. A log must meet every condition that is given, so with none it is everything.
#[derive(Debug, Default)]
pub struct Forgetting {
    /// Logs, or folders that they lay in.
    pub paths: Vec<PathBuf>,
    pub project: Option<ProjectFilter>,
    pub period: Option<Range<Timestamp>>,
    /// Only count.
    pub is_dry_run: bool,
}

/// How many conversations were forgotten.
#[derive(Debug, Default, PartialEq)]
pub struct Forgotten {
    pub whole: usize,
    /// Those that reach past the period. They keep their other days.
    pub in_part: usize,
    /// Deleted logs, and what rewritten ones had lost, in conversations that still exist.
    pub parts: usize,
    /// Those whose logs still exist, so that the next report reads them again.
    pub still_on_disk: usize,
}

/// How much of a conversation lies within what is to be forgotten.
enum Overlap {
    Part(Range<Timestamp>),
    Whole,
}

pub fn forget(resources: &Resources, what: &Forgetting) -> anyhow::Result<Forgotten> {
    let path = resources.folders.history();
    if !path.exists() {
        return Ok(Forgotten::default());
    }

    let visit = Visit::new(resources, &Unwatched);
    let outcome = recovery::with_database(&path, |database| {
        // A log that was deleted since the last report is not known to be gone yet.
        if resources.history == History::On {
            sync::sync(&visit, database)?.transaction.commit()?;
        }
        forget_in(database, what)
    });

    let shown = path.display();
    let recovered =
        outcome.map_err(|error| anyhow::anyhow!("{shown}: {error}; nothing was forgotten"))?;
    Ok(recovered.value)
}

fn forget_in(database: &Database, what: &Forgetting) -> Result<Forgotten, HistoryError> {
    let transaction = database.begin_writing()?;
    let logs = database.logs()?;

    // A sub-agent's log goes with its parent's, whose running total would bring its usage back.
    let mut conversations = HashMap::<&str, Vec<&Log>>::default();
    for log in &logs {
        let name = &log.facts.label.conversation;
        conversations.entry(name).or_default().push(log);
    }

    let mut forgotten = Forgotten::default();
    for logs in conversations.values() {
        let Some(overlap) = what.overlap_with(logs) else {
            continue;
        };
        forgotten.count(logs, &overlap);

        for &log in logs {
            match &overlap {
                Overlap::Whole => database.remove(log.id)?,
                Overlap::Part(period) if !log.facts.exists() => hide(database, log, period)?,
                Overlap::Part(_) => {}
            }
        }
    }

    if !what.is_dry_run {
        transaction.commit()?;
    }
    Ok(forgotten)
}

/// The counts stay, since the running totals of the other days are set against them.
fn hide(database: &Database, log: &Log, period: &Range<Timestamp>) -> Result<(), HistoryError> {
    let mut account = database.account(log.id)?;
    account.hide(Hidden::During(period.clone()));
    database.save_with_account(&mut log.clone(), &account)
}

impl Forgotten {
    fn count(&mut self, logs: &[&Log], overlap: &Overlap) {
        let deleted = logs.iter().filter(|log| !log.facts.exists()).count();
        if deleted < logs.len() {
            self.still_on_disk += 1;
            self.parts += deleted;
            return;
        }

        match overlap {
            Overlap::Part(_) => self.in_part += 1,
            Overlap::Whole => self.whole += 1,
        }
    }
}

impl Forgetting {
    pub fn is_everything(&self) -> bool {
        self.paths.is_empty() && self.project.is_none() && self.period.is_none()
    }

    fn overlap_with(&self, logs: &[&Log]) -> Option<Overlap> {
        let mut labels = logs.iter().map(|log| &log.facts.label);

        let is_named = |path: &Path| self.paths.iter().any(|named| lies_at(path, named));
        if !self.paths.is_empty() && !labels.clone().any(|label| is_named(&label.path)) {
            return None;
        }
        if let Some(project) = &self.project
            && !labels.any(|label| project.matches(label.project.as_deref()))
        {
            return None;
        }
        let Some(period) = &self.period else {
            return Some(Overlap::Whole);
        };

        let labels = logs.iter().map(|log| &log.facts.label);
        let started = labels.clone().filter_map(|label| label.started).min();
        let ended = labels.filter_map(|label| label.ended).max();
        match started.zip(ended) {
            Some((started, ended)) if period.contains(&started) && period.contains(&ended) => {
                Some(Overlap::Whole)
            }
            Some((started, ended)) if started < period.end && ended >= period.start => {
                Some(Overlap::Part(period.clone()))
            }
            _ => None,
        }
    }
}

/// The history has paths with their links resolved, and a deleted file can no longer be resolved.
fn lies_at(log: &Path, named: &Path) -> bool {
    let named = std::path::absolute(named).unwrap_or_else(|_| named.to_owned());
    let existing = named.ancestors().find(|folder| folder.exists());
    let resolved = existing.and_then(|folder| {
        let rest = named.strip_prefix(folder).ok()?;
        Some(discover::resolved(folder).join(rest))
    });

    log.starts_with(&named) || resolved.is_some_and(|resolved| log.starts_with(resolved))
}
