//! Groups of logs whose accounts bear on each other, and their subtotals.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use foldhash::HashMap;
use rayon::prelude::*;

use super::Visit;
use super::blob::Blob;
use super::database::{Database, HistoryError};
use super::logs::{Log, LogFacts, LogId, Part};
use crate::cost::{Account, Books, FileNumber, Subtotal};
use crate::model::Digest;

/// So many groups are in memory at once while they are priced.
const GROUPS_AT_A_TIME: usize = 64;

/// The links of the logs that have just been added, each of which is still a group of its own.
#[derive(Default)]
pub struct NewLinks {
    /// The first log that had each.
    holders: HashMap<Digest, LogId>,
    first_new_log: Option<LogId>,
    merges: Merges,
}

/// Which groups have become one. A group that is not in it has joined no other.
#[derive(Default)]
struct Merges(HashMap<LogId, LogId>);

impl Merges {
    fn group_of(&mut self, start: LogId) -> LogId {
        let mut group = start;
        while let Some(&next) = self.0.get(&group) {
            group = next;
        }
        if group != start {
            self.0.insert(start, group);
        }
        group
    }

    fn join(&mut self, one: LogId, other: LogId) {
        let one = self.group_of(one);
        let other = self.group_of(other);
        if one != other {
            self.0.insert(one.max(other), one.min(other));
        }
    }
}

impl NewLinks {
    /// Logs are added in the order of their numbers.
    pub fn add(&mut self, log: LogId, links: &[Digest]) {
        self.first_new_log.get_or_insert(log);

        for &link in links {
            match self.holders.entry(link) {
                Entry::Occupied(holder) => self.merges.join(*holder.get(), log),
                Entry::Vacant(free) => _ = free.insert(log),
            }
        }
    }
}

/// Merges the groups that the new logs have a link in common with.
pub fn link(database: &Database, mut new: NewLinks) -> Result<(), HistoryError> {
    let Some(first_new_log) = new.first_new_log else {
        return Ok(());
    };

    let query = "SELECT group_id, links FROM logs JOIN links ON log = id WHERE id < ?";
    let mut statement = database.connection.prepare(query)?;
    let mut rows = statement.query([first_new_log])?;

    while let Some(row) = rows.next()? {
        let links: Blob = row.get(1)?;
        for link in links.digests()? {
            if let Some(&holder) = new.holders.get(&link) {
                new.merges.join(holder, row.get(0)?);
            }
        }
    }

    if new.merges.0.is_empty() {
        return Ok(());
    }
    for (log, old_group) in database.groups()? {
        let group = new.merges.group_of(old_group);
        if group != old_group {
            database.move_to_group(log, group)?;
        }
    }
    Ok(())
}

/// A digest of all that a group's subtotals follow from. Its logs come oldest first.
pub fn pricing_of<'a>(visit: &Visit, group: impl IntoIterator<Item = &'a LogFacts>) -> Digest {
    let mut digest = visit.pricing;
    for facts in group {
        digest = Digest::of((digest, facts.account_digest, facts.modified));
    }
    digest
}

/// A group whose subtotals are out of date.
struct StaleGroup<'a> {
    logs: Vec<&'a Log>,
    pricing: Digest,
}

fn stale_groups<'a>(visit: &Visit, logs: &'a [Log]) -> Vec<StaleGroup<'a>> {
    let mut groups = BTreeMap::<LogId, Vec<&Log>>::new();
    for log in logs {
        groups.entry(log.group).or_default().push(log);
    }

    let mut stale = Vec::new();
    for logs in groups.into_values() {
        let pricing = pricing_of(visit, logs.iter().map(|log| &log.facts));
        if logs.iter().any(|log| log.priced_as != pricing) {
            stale.push(StaleGroup { logs, pricing });
        }
    }
    stale
}

pub fn are_priced(visit: &Visit, logs: &[Log]) -> bool {
    stale_groups(visit, logs).is_empty()
}

/// Works out the subtotals of each group whose accounts or prices have changed.
pub fn price(visit: &Visit, database: &Database, logs: &[Log]) -> Result<(), HistoryError> {
    for groups in stale_groups(visit, logs).chunks(GROUPS_AT_A_TIME) {
        let mut accounts = Vec::new();
        for group in groups {
            let stored = group.logs.iter();
            let stored = stored.map(|log| database.part(log.id, Part::Accounts));
            accounts.push(stored.collect::<Result<Vec<_>, _>>()?);
        }

        let priced: Vec<_> = accounts
            .par_iter()
            .map(|accounts| subtotals_of(visit, accounts))
            .collect();

        for (group, subtotals) in groups.iter().zip(priced) {
            for (&log, subtotals) in group.logs.iter().zip(subtotals?) {
                database.save_part(log.id, Part::Subtotals, &subtotals)?;
                database.save(&Log {
                    priced_as: group.pricing,
                    ..log.clone()
                })?;
            }
        }
    }
    Ok(())
}

/// The subtotals of each of a group's accounts, in their order.
fn subtotals_of(visit: &Visit, accounts: &[Blob]) -> Result<Vec<Blob>, HistoryError> {
    let catalog = visit.files.catalog;

    let mut books = Books::default();
    for (number, stored) in (0..).zip(accounts) {
        let account: Account = stored.decompressed()?;
        books.add(account.priced(catalog, FileNumber(number)));
    }
    books.reconcile(catalog);

    let mut by_file = vec![Vec::new(); accounts.len()];
    for subtotal in Subtotal::all_of(&books) {
        let FileNumber(number) = subtotal.file;
        by_file[number as usize].push(subtotal);
    }
    by_file.iter().map(Blob::of).collect()
}
