//! Setting a damaged database aside, and keeping what can still be read of it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::database::{Database, HistoryError};
use super::groups::{self, NewLinks};
use super::logs::{Log, LogFacts};
use crate::cost::{Account, FileNumber};
use crate::model::Digest;
use crate::platform::{self, FileIdentity};
use crate::session::Label;

const LOST: &str = "this history was damaged and set aside, and deleted logs may be missing. `counsel forget` with its path accepts that";

/// What `work` came to, and where a damaged database was put to get there.
pub struct Recovered<T> {
    pub value: T,
    pub set_aside: Option<PathBuf>,
}

/// Runs `work` on the database. If that turns out damaged, it runs again on a new one.
pub fn with_database<T>(
    path: &Path,
    work: impl Fn(&Database) -> Result<T, HistoryError>,
) -> Result<Recovered<T>, HistoryError> {
    if !path.exists() {
        create(path)?;
    }
    let opened = identity_of(path)?;

    let mut set_aside = None;
    let value = match Database::open(path).and_then(|database| work(&database)) {
        Err(HistoryError::Damaged(_)) => {
            set_aside = replace(path, opened)?;
            work(&Database::open(path)?)?
        }
        outcome => outcome?,
    };
    Ok(Recovered { value, set_aside })
}

fn create(path: &Path) -> Result<(), HistoryError> {
    let (database, file) = Database::create_beside(path)?;
    drop(database);

    match file.persist_noclobber(path) {
        // Another counsel may have been quicker.
        Err(failure) if !path.exists() => Err(failure.error.into()),
        _ => Ok(()),
    }
}

fn identity_of(path: &Path) -> Result<FileIdentity, HistoryError> {
    Ok(platform::file_identity(&path.metadata()?))
}

/// Puts a sound database in the place of the damaged one, unless another counsel has just done so.
///
/// The path names one or the other at every moment, so a kill loses nothing.
fn replace(path: &Path, damaged: FileIdentity) -> Result<Option<PathBuf>, HistoryError> {
    let lock = File::create(path.with_extension("lock"))?;
    lock.lock()?;
    if identity_of(path)? != damaged {
        return Ok(None);
    }

    let aside = free_name(path);
    let (database, fresh) = Database::create_beside(path)?;
    salvage(path, &aside, &database)?;
    drop(database);

    fs::copy(path, &aside)?;
    File::options().write(true).open(&aside)?.sync_all()?;
    fresh.persist(path).map_err(|failure| failure.error)?;
    Ok(Some(aside))
}

fn set_aside_name(path: &Path, number: u32) -> PathBuf {
    path.with_extension(format!("damaged-{number}.sqlite"))
}

fn free_name(path: &Path) -> PathBuf {
    let mut names = (1..).map(|number| set_aside_name(path, number));
    names.find(|name| !name.exists()).unwrap_or_default()
}

/// Copies each account that is whole, as that of a deleted log. Logs that exist are then read again.
fn salvage(damaged: &Path, aside: &Path, fresh: &Database) -> Result<(), HistoryError> {
    let mut kept = Vec::new();
    let mut is_whole = true;

    let outcome = Database::open_damaged(damaged).and_then(|damaged| {
        damaged.visit_logs(|log| {
            match log.map(|log| (damaged.account(log.id), log)) {
                Ok((Ok(account), log)) => kept.push((log.facts, account)),
                Ok((Err(_), log)) if log.facts.exists() && log.facts.path.exists() => {}
                Ok((Err(_), _)) | Err(_) => is_whole = false,
            }
            Ok(())
        })
    });
    if outcome.is_err() || !is_whole {
        let account = Account::unread(FileNumber::default(), LOST.into());
        kept.push((note_of_loss(aside), account));
    }

    let transaction = fresh.begin_writing()?;
    let mut links = NewLinks::default();

    for (id, (mut facts, account)) in (1..).zip(kept) {
        if account.is_empty() {
            continue;
        }
        facts.seen = None;
        facts.label.title = None;

        let mut log = Log {
            id,
            facts,
            group: id,
            priced_as: Digest::default(),
        };
        fresh.save_with_account(&mut log, &account)?;
        links.add(id, &account.links());
    }

    groups::link(fresh, links)?;
    Ok(transaction.commit()?)
}

fn note_of_loss(aside: &Path) -> LogFacts {
    LogFacts {
        path: aside.to_owned(),
        folder: PathBuf::new(),
        modified: 0,
        seen: None,
        lineage: None,
        account_digest: Digest::default(),
        label: Label::of_path(aside),
    }
}
