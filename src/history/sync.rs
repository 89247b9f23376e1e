//! Bringing the database level with the folders, in one transaction.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;
use std::{iter, thread};

use foldhash::HashMap;
use rayon::prelude::*;
use rusqlite::Transaction;

use super::Visit;
use super::database::{Database, HistoryError};
use super::groups;
use super::logs::{Log, Part};
use super::reading::{self, Earlier, Outcome};
use super::writer::Writer;
use crate::platform;
use crate::session::SurveyedFile;
use crate::transcript::read::discover::{self, Found, Listing, Selection};

/// A log that was read in pieces is read whole once it has been quiet for this long. Samples can
/// miss an edit that keeps every line's length.
const QUIET_BEFORE_A_CHECK: Duration = Duration::from_secs(3600);
/// While more files than this remain to be read, their outcomes gather between writes.
const MANY_FILES: usize = 64;
const GATHERING_TIME: Duration = Duration::from_millis(4);

/// The history as it stands, level with the folders.
pub struct Synced<'a> {
    /// The logs of the default folders, oldest first.
    pub logs: Vec<Log>,
    /// What could not be read this time. The database has nothing of that.
    pub unreadable: Vec<PathBuf>,
    /// It keeps the database as it is, and must be committed.
    pub transaction: Transaction<'a>,
}

/// How the folders differ from the database.
#[derive(Default)]
struct Differences<'a> {
    changed: Vec<Change<'a>>,
    vanished: Vec<&'a Log>,
}

/// A file that needs reading.
struct Change<'a> {
    found: &'a Found,
    before: Option<&'a Log>,
}

pub fn sync<'a>(visit: &Visit, database: &'a Database) -> Result<Synced<'a>, HistoryError> {
    let transaction = database.begin_reading()?;
    let mut logs = visible_logs(visit, database)?;
    let mut listing = discover::list(&visit.folders, Selection::Logs);

    let differences = Differences::between(visit, &logs, &listing);
    if differences.is_empty() && groups::are_priced(visit, &logs) {
        return Ok(Synced {
            logs,
            unreadable: listing.unlisted,
            transaction,
        });
    }

    let version_read = database.data_version()?;
    drop(transaction);
    let transaction = database.begin_writing()?;

    // Another counsel has been quicker, and may have seen newer files.
    if database.data_version()? != version_read {
        logs = visible_logs(visit, database)?;
        listing = discover::list(&visit.folders, Selection::Logs);
    }

    let differences = Differences::between(visit, &logs, &listing);
    let mut unreadable = apply(visit, database, differences)?;
    unreadable.extend(listing.unlisted);

    let logs = visible_logs(visit, database)?;
    groups::price(visit, database, &logs)?;
    Ok(Synced {
        logs,
        unreadable,
        transaction,
    })
}

/// A folder that exists and is no default one now is another profile's, as under another
/// `CLAUDE_CONFIG_DIR`. The logs of a folder that is gone count as deleted.
fn visible_logs(visit: &Visit, database: &Database) -> Result<Vec<Log>, HistoryError> {
    let mut is_visible = HashMap::<OsString, bool>::default();
    let mut logs = database.logs()?;

    logs.retain(|log| {
        let folder = &log.facts.folder;
        if let Some(&known) = is_visible.get(folder.as_os_str()) {
            return known;
        }

        let is_default = visit.folders.iter().any(|own| folder.starts_with(own));
        let is_moved = || discover::resolved(folder) != *folder;
        let visible = is_default || !folder.is_dir() || is_moved();
        is_visible.insert(folder.into(), visible);
        visible
    });
    Ok(logs)
}

impl<'a> Differences<'a> {
    fn between(visit: &Visit, logs: &'a [Log], listing: &'a Listing) -> Self {
        let mut known = HashMap::default();
        for log in logs.iter().filter(|log| log.facts.exists()) {
            known.insert(log.facts.path.as_os_str(), log);
        }

        let mut changed = Vec::new();
        for found in &listing.files {
            let before = known.remove(found.path.as_os_str());
            if !before.is_some_and(|log| is_up_to_date(visit, log, found)) {
                changed.push(Change { found, before });
            }
        }

        Self {
            changed,
            vanished: known.into_values().collect(),
        }
    }

    fn is_empty(&self) -> bool {
        self.changed.is_empty() && self.vanished.is_empty()
    }
}

fn is_up_to_date(visit: &Visit, log: &Log, found: &Found) -> bool {
    let Some(seen) = log.facts.seen else {
        return false;
    };

    let is_quiet = || {
        let age = found.modified.elapsed();
        age.is_ok_and(|age| age > QUIET_BEFORE_A_CHECK)
    };
    seen.stamp == found.stamp && seen.reader == visit.reader && !(seen.was_resumed && is_quiet())
}

/// Returns the files that could not be read.
fn apply(
    visit: &Visit,
    database: &Database,
    differences: Differences,
) -> Result<Vec<PathBuf>, HistoryError> {
    let mut writer = Writer::new(visit, database)?;
    let mut unreadable = Vec::new();

    read_all(visit, database, &differences.changed, |change, outcome| {
        match outcome {
            Outcome::Read(reading) => writer.add(reading, change.before)?,
            Outcome::Refused(SurveyedFile { label, .. }) => unreadable.push(label.path),
        }
        Ok(())
    })?;
    for log in differences.vanished {
        writer.retire(log)?;
    }

    writer.finish(&visible_logs(visit, database)?)?;
    Ok(unreadable)
}

/// Reads on every core, while this thread hands each outcome to `take`.
fn read_all(
    visit: &Visit,
    database: &Database,
    changes: &[Change],
    mut take: impl FnMut(&Change, Outcome) -> Result<(), HistoryError>,
) -> Result<(), HistoryError> {
    let mut jobs = Vec::new();
    for change in changes {
        jobs.push((change, earlier_reading(visit, database, change)?));
    }

    let bytes = changes.iter().map(|change| change.found.size).sum();
    visit.files.watcher.expect(bytes);
    platform::keep_freed_memory();

    let (sender, receiver) = mpsc::channel();
    rayon::in_place_scope(|scope| {
        scope.spawn(move |_| {
            // Sending fails once writing has, and the rest then need not be read.
            let jobs = jobs.into_par_iter().with_max_len(1);
            jobs.try_for_each(|(change, earlier)| {
                let outcome = reading::read(visit, change.found, earlier);
                sender.send((change, outcome)).ok()
            });
        });

        let mut remaining = changes.len();
        while let Ok(first) = receiver.recv() {
            for (change, outcome) in iter::once(first).chain(receiver.try_iter()) {
                take(change, outcome?)?;
                remaining -= 1;
            }

            // Being woken for each small file would take a core from the readers each time.
            if remaining > MANY_FILES {
                thread::sleep(GATHERING_TIME);
            }
        }
        Ok(())
    })
}

fn earlier_reading(
    visit: &Visit,
    database: &Database,
    change: &Change,
) -> Result<Option<Earlier>, HistoryError> {
    let Some(log) = change.before else {
        return Ok(None);
    };
    if log
        .facts
        .seen
        .is_none_or(|seen| seen.reader != visit.reader)
    {
        return Ok(None);
    }
    let Some(position) = database.find_part(log.id, Part::Bookmarks)? else {
        return Ok(None);
    };

    Ok(Some(Earlier {
        position,
        account: database.part(log.id, Part::Accounts)?,
        label: log.facts.label.clone(),
    }))
}
