//! Writing new readings, and keeping what older versions of their logs had beyond them.

use std::path::Path;

use foldhash::{HashMap, HashSet};

use super::Visit;
use super::blob::Blob;
use super::database::{Database, HistoryError};
use super::groups::{self, NewLinks};
use super::logs::{Log, LogFacts, LogId, Part};
use super::reading::Reading;

/// Writes what was read, and what has gone.
pub struct Writer<'a> {
    visit: &'a Visit<'a>,
    database: &'a Database,
    next_id: LogId,
    links: NewLinks,
    /// The logs that were added or retired.
    touched: HashSet<LogId>,
}

impl<'a> Writer<'a> {
    pub fn new(visit: &'a Visit, database: &'a Database) -> Result<Self, HistoryError> {
        Ok(Self {
            visit,
            database,
            next_id: database.next_id()?,
            links: NewLinks::default(),
            touched: HashSet::default(),
        })
    }

    /// `before` is what the database had at the same path.
    pub fn add(&mut self, reading: Reading, before: Option<&Log>) -> Result<(), HistoryError> {
        if let Some(before) = before {
            // Only a rewritten file can have lost anything. If the same bytes now read otherwise,
            // the earlier reading was the worse one.
            let stamp_of = |facts: &LogFacts| facts.seen.map(|seen| seen.stamp);
            let is_unchanged = stamp_of(&before.facts) == stamp_of(&reading.facts);
            let has_grown = reading.facts.seen.is_some_and(|seen| seen.was_resumed);
            if is_unchanged || has_grown {
                self.database.remove(before.id)?;
            } else {
                self.retire(before)?;
            }
        }

        let id = self.next_id;
        self.next_id += 1;
        let log = Log {
            id,
            group: id,
            priced_as: groups::pricing_of(self.visit, [&reading.facts]),
            facts: reading.facts,
        };

        let database = self.database;
        database.save(&log)?;
        database.save_part(id, Part::Accounts, &reading.account)?;
        database.save_part(id, Part::Subtotals, &reading.subtotals)?;
        database.save_part(id, Part::Links, &Blob::of_digests(&reading.links))?;
        if let Some(position) = &reading.position {
            database.save_part(id, Part::Bookmarks, position)?;
        }

        self.links.add(id, &reading.links);
        self.touched.insert(id);
        Ok(())
    }

    /// Keeps only the counts of a version that is no longer on disk.
    pub fn retire(&mut self, log: &Log) -> Result<(), HistoryError> {
        if log.facts.lineage.is_none() && self.database.account(log.id)?.is_empty() {
            return self.database.remove(log.id);
        }

        let mut log = log.clone();
        log.facts.seen = None;
        log.facts.label.title = None;

        self.touched.insert(log.id);
        self.database.remove_part(log.id, Part::Bookmarks)?;
        self.database.save(&log)
    }

    /// `logs` are those of the default folders, as they now stand.
    pub fn finish(self, logs: &[Log]) -> Result<(), HistoryError> {
        self.trim_former_versions(logs)?;
        groups::link(self.database, self.links)
    }

    /// Cuts each former version down to what the logs that carry it on do not have.
    fn trim_former_versions(&self, logs: &[Log]) -> Result<(), HistoryError> {
        let (current, former): (Vec<_>, Vec<_>) = logs.iter().partition(|log| log.facts.exists());

        let mut by_path = HashMap::<&Path, &Log>::default();
        let mut by_lineage = HashMap::<_, Vec<&Log>>::default();
        for log in current {
            by_path.insert(&log.facts.path, log);
            if let Some(lineage) = log.facts.lineage {
                by_lineage.entry(lineage).or_default().push(log);
            }
        }

        for log in former {
            let relatives = log.facts.lineage.and_then(|key| by_lineage.get(&key));
            let mut successors = relatives.cloned().unwrap_or_default();
            successors.extend(by_path.get(log.facts.path.as_path()));

            let is_news = |id| self.touched.contains(&id);
            successors.retain(|successor| is_news(log.id) || is_news(successor.id));
            successors.dedup_by_key(|successor| successor.id);
            if !successors.is_empty() {
                self.trim(log.clone(), &successors)?;
            }
        }
        Ok(())
    }

    fn trim(&self, mut log: Log, successors: &[&Log]) -> Result<(), HistoryError> {
        let mut account = self.database.account(log.id)?;

        for successor in successors {
            match account.beyond(&self.database.account(successor.id)?) {
                Some(rest) => account = rest,
                None => return self.database.remove(log.id),
            }
        }
        self.database.save_with_account(&mut log, &account)
    }
}
