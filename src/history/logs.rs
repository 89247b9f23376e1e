//! The rows of the database, and the statements that read and write them.

use std::path::PathBuf;
use std::time::SystemTime;

use foldhash::HashMap;
use rusqlite::{OptionalExtension, Row, params};
use serde::{Deserialize, Serialize};

use super::blob::Blob;
use super::database::{Database, HistoryError};
use crate::cost::Account;
use crate::model::Digest;
use crate::platform;
use crate::session::Label;

/// The number of a log in the database. A group has the number of one of its logs.
pub type LogId = i64;

/// One version of one file, as it was read.
#[derive(Clone, Debug)]
pub struct Log {
    pub id: LogId,
    pub facts: LogFacts,
    pub group: LogId,
    pub priced_as: Digest,
}

/// Where a log lay, and as what it was read.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct LogFacts {
    #[serde(with = "platform::path_as_bytes")]
    pub path: PathBuf,
    /// The default folder that it was found in. A note of lost history has none.
    #[serde(with = "platform::path_as_bytes")]
    pub folder: PathBuf,
    /// Nanoseconds since the epoch.
    pub modified: u128,
    /// `None` once this version is no longer on disk.
    pub seen: Option<Seen>,
    pub lineage: Option<Digest>,
    pub account_digest: Digest,
    pub label: Label,
}

/// What tells whether a file needs reading again.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Seen {
    pub stamp: Digest,
    pub reader: Digest,
    /// Its beginning was taken to be unchanged on the strength of samples.
    pub was_resumed: bool,
}

/// The tables that hold one blob for a log.
#[derive(Clone, Copy, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Part {
    Accounts,
    Subtotals,
    Links,
    Bookmarks,
}

impl Part {
    pub fn is_missing(self) -> HistoryError {
        HistoryError::Damaged(format!("a row of `{self}` is missing"))
    }
}

impl LogFacts {
    pub fn nanoseconds(time: SystemTime) -> u128 {
        let since_epoch = time.duration_since(SystemTime::UNIX_EPOCH);
        since_epoch.unwrap_or_default().as_nanos()
    }

    pub fn exists(&self) -> bool {
        self.seen.is_some()
    }
}

impl Log {
    fn place_in_order(&self) -> impl Ord {
        (self.facts.modified, self.facts.path.as_os_str(), self.id)
    }

    fn of_row(row: &Row) -> Result<Self, HistoryError> {
        let mut facts: LogFacts = row.get::<_, Blob>(1)?.value()?;
        facts.label.path.clone_from(&facts.path);
        facts.label.title = row.get(2)?;
        facts.label.is_deleted = !facts.exists();

        Ok(Self {
            id: row.get(0)?,
            facts,
            group: row.get(3)?,
            priced_as: Digest(row.get::<_, i64>(4)?.cast_unsigned()),
        })
    }
}

impl Database {
    /// Shows each log to `visit`, or why its row cannot be read.
    pub fn visit_logs(
        &self,
        mut visit: impl FnMut(Result<Log, HistoryError>) -> Result<(), HistoryError>,
    ) -> Result<(), HistoryError> {
        let query = "SELECT id, facts, title, group_id, priced_as FROM logs";
        let mut statement = self.connection.prepare_cached(query)?;

        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            visit(Log::of_row(row))?;
        }
        Ok(())
    }

    /// Oldest first, as a reading of the folders orders them.
    pub fn logs(&self) -> Result<Vec<Log>, HistoryError> {
        let mut logs = Vec::new();
        self.visit_logs(|log| {
            logs.push(log?);
            Ok(())
        })?;

        logs.sort_unstable_by(|one, other| one.place_in_order().cmp(&other.place_in_order()));
        Ok(logs)
    }

    /// The group of each log.
    pub fn groups(&self) -> Result<HashMap<LogId, LogId>, HistoryError> {
        let mut statement = self.connection.prepare("SELECT id, group_id FROM logs")?;
        let rows = statement.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    pub fn move_to_group(&self, id: LogId, group: LogId) -> Result<(), HistoryError> {
        let command = "UPDATE logs SET group_id = ? WHERE id = ?";
        self.connection
            .prepare_cached(command)?
            .execute([group, id])?;
        Ok(())
    }

    /// A number that no log and no group has.
    pub fn next_id(&self) -> Result<LogId, HistoryError> {
        let query = "SELECT coalesce(max(max(id, group_id)), 0) + 1 FROM logs";
        Ok(self.connection.query_row(query, [], |row| row.get(0))?)
    }

    pub fn save(&self, log: &Log) -> Result<(), HistoryError> {
        let command = "INSERT OR REPLACE INTO logs VALUES (?, ?, ?, ?, ?)";
        self.connection.prepare_cached(command)?.execute(params![
            log.id,
            Blob::of(&log.facts)?,
            log.facts.label.title,
            log.group,
            log.priced_as.0.cast_signed(),
        ])?;
        Ok(())
    }

    pub fn remove(&self, id: LogId) -> Result<(), HistoryError> {
        let command = "DELETE FROM logs WHERE id = ?";
        self.connection.prepare_cached(command)?.execute([id])?;

        for &part in <Part as strum::VariantArray>::VARIANTS {
            self.remove_part(id, part)?;
        }
        Ok(())
    }

    pub fn find_part(&self, id: LogId, part: Part) -> Result<Option<Blob>, HistoryError> {
        let query = format!("SELECT * FROM {part} WHERE log = ?");
        let mut statement = self.connection.prepare_cached(&query)?;
        Ok(statement.query_row([id], |row| row.get(1)).optional()?)
    }

    /// A part that every log has.
    pub fn part(&self, id: LogId, part: Part) -> Result<Blob, HistoryError> {
        let blob = self.find_part(id, part)?;
        blob.ok_or_else(|| part.is_missing())
    }

    /// One part of every log, which is far quicker than asking for each.
    pub fn all_parts(&self, part: Part) -> Result<HashMap<LogId, Blob>, HistoryError> {
        let mut statement = self.connection.prepare(&format!("SELECT * FROM {part}"))?;
        let rows = statement.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    pub fn save_part(&self, id: LogId, part: Part, blob: &Blob) -> Result<(), HistoryError> {
        let command = format!("INSERT OR REPLACE INTO {part} VALUES (?, ?)");
        let mut statement = self.connection.prepare_cached(&command)?;
        statement.execute(params![id, blob])?;
        Ok(())
    }

    pub fn remove_part(&self, id: LogId, part: Part) -> Result<(), HistoryError> {
        let command = format!("DELETE FROM {part} WHERE log = ?");
        self.connection.prepare_cached(&command)?.execute([id])?;
        Ok(())
    }

    /// A log's account, with no prices yet.
    pub fn account(&self, id: LogId) -> Result<Account, HistoryError> {
        self.part(id, Part::Accounts)?.decompressed()
    }

    /// Saves a log with another account. Its group's subtotals are then out of date.
    pub fn save_with_account(&self, log: &mut Log, account: &Account) -> Result<(), HistoryError> {
        let blob = Blob::compressed(account)?;
        log.facts.account_digest = Digest::of(&blob.0);

        self.save_part(log.id, Part::Accounts, &blob)?;
        self.save_part(log.id, Part::Links, &Blob::of_digests(&account.links()))?;
        self.save(log)
    }
}
