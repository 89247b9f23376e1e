//! The SQLite file: opening it, its schema, and what can go wrong with it.

use std::io;
use std::path::Path;
use std::time::Duration;

use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, ErrorCode, OpenFlags, Transaction, TransactionBehavior};
use tempfile::{NamedTempFile, TempPath};

use crate::platform;

/// How long to wait for another counsel. After that, doing its work again is quicker.
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);

/// Takes a database from one version to the next.
type Migration = fn(&Connection) -> Result<(), HistoryError>;

/// A database's `user_version` is the number of these that it has been through. Never change one:
/// add another, and a fixture of the version that it leads to.
const MIGRATIONS: &[Migration] = &[create_tables];

fn create_tables(connection: &Connection) -> Result<(), HistoryError> {
    Ok(connection.execute_batch(include_str!("schema.sql"))?)
}

/// Why the history cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum HistoryError {
    #[error("it is damaged ({0})")]
    Damaged(String),
    #[error("it is of version {0}, from a newer counsel; upgrade to use it")]
    Newer(u32),
    /// The disk is full or read-only, or another program holds the lock.
    #[error("{0}")]
    Unavailable(String),
}

impl From<rusqlite::Error> for HistoryError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            // These are also what a missing table and a value of the wrong type give.
            None
            | Some(
                ErrorCode::DatabaseCorrupt
                | ErrorCode::NotADatabase
                | ErrorCode::ConstraintViolation
                | ErrorCode::Unknown,
            ) => Self::Damaged(error.to_string()),
            Some(_) => Self::Unavailable(error.to_string()),
        }
    }
}

impl From<postcard::Error> for HistoryError {
    fn from(error: postcard::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

impl From<io::Error> for HistoryError {
    fn from(error: io::Error) -> Self {
        Self::Unavailable(error.to_string())
    }
}

/// An open history, at the current version.
pub struct Database {
    pub(super) connection: Connection,
}

impl Database {
    /// An empty history that only the user can read, to be moved to `path` once it is ready.
    ///
    /// So a file at that path always has a version, and one that has none has been damaged.
    pub fn create_beside(path: &Path) -> Result<(Self, TempPath), HistoryError> {
        let folder = path.parent().unwrap_or(path);
        platform::create_private_folder(folder)?;

        let file = NamedTempFile::new_in(folder)?.into_temp_path();
        let database = Self::migrated(connect(&file)?, MIGRATIONS)?;
        Ok((database, file))
    }

    pub fn open(path: &Path) -> Result<Self, HistoryError> {
        Self::migrated(connect_to_existing(path)?, MIGRATIONS)
    }

    /// The file as it is, whatever its version, to read what can still be read.
    pub fn open_damaged(path: &Path) -> Result<Self, HistoryError> {
        let connection = connect(path)?;
        // Otherwise a file that was cut short is refused as a whole.
        connection.pragma_update(None, "writable_schema", true)?;
        Ok(Self { connection })
    }

    /// A copy in memory, which is empty if there is no file.
    pub fn copy_of(path: &Path) -> Result<Self, HistoryError> {
        let mut copy = Connection::open_in_memory()?;

        let is_missing = path.metadata().is_err_and(|error| {
            matches!(
                error.kind(),
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
            )
        });
        if !is_missing
            && Backup::new(&connect_to_existing(path)?, &mut copy)?.step(-1)? != StepResult::Done
        {
            let problem = "another program has locked it";
            return Err(HistoryError::Unavailable(problem.into()));
        }
        Self::migrated(copy, MIGRATIONS)
    }

    fn migrated(connection: Connection, migrations: &[Migration]) -> Result<Self, HistoryError> {
        let database = Self { connection };
        if database.version()? as usize == migrations.len() {
            return Ok(database);
        }

        // Another counsel may have done it while this one waited.
        let transaction = database.begin_writing()?;
        let version = database.version()?;
        let Some(missing) = migrations.get(version as usize..) else {
            return Err(HistoryError::Newer(version));
        };

        for migrate in missing {
            migrate(&transaction)?;
        }
        transaction.pragma_update(None, "user_version", migrations.len() as u32)?;
        transaction.commit()?;
        Ok(database)
    }

    fn version(&self) -> Result<u32, HistoryError> {
        let connection = &self.connection;
        Ok(connection.pragma_query_value(None, "user_version", |row| row.get(0))?)
    }

    /// Changes when another connection has written.
    pub fn data_version(&self) -> Result<i64, HistoryError> {
        let connection = &self.connection;
        Ok(connection.pragma_query_value(None, "data_version", |row| row.get(0))?)
    }

    /// Until it ends, no other counsel changes the database.
    pub fn begin_reading(&self) -> Result<Transaction<'_>, HistoryError> {
        Ok(self.connection.unchecked_transaction()?)
    }

    /// Waits for any other writer. Dropping it undoes all that was written.
    pub fn begin_writing(&self) -> Result<Transaction<'_>, HistoryError> {
        let behavior = TransactionBehavior::Immediate;
        Ok(Transaction::new_unchecked(&self.connection, behavior)?)
    }
}

fn connect_to_existing(path: &Path) -> Result<Connection, HistoryError> {
    let database = Database {
        connection: connect(path)?,
    };
    if database.version()? == 0 {
        return Err(HistoryError::Damaged("it is empty".into()));
    }
    Ok(database.connection)
}

fn connect(path: &Path) -> Result<Connection, HistoryError> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;

    // A title that is removed must not stay behind in a free page.
    connection.pragma_update(None, "secure_delete", true)?;
    Ok(connection)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn add_column(connection: &Connection) -> Result<(), HistoryError> {
        Ok(connection.execute_batch("ALTER TABLE logs ADD COLUMN added")?)
    }

    fn fail(_: &Connection) -> Result<(), HistoryError> {
        Err(HistoryError::Unavailable("the disk is full".into()))
    }

    #[test]
    fn migrations_run_once_and_all_or_not_at_all() -> Result<(), HistoryError> {
        let file = NamedTempFile::new()?;
        let open = |migrations: &[Migration]| Database::migrated(connect(file.path())?, migrations);

        assert_eq!(open(&[create_tables])?.version()?, 1);
        assert!(open(&[create_tables, add_column, fail]).is_err());
        assert_eq!(open(&[create_tables])?.version()?, 1);

        // Adding the column a second time would fail.
        assert_eq!(open(&[create_tables, add_column])?.version()?, 2);
        assert_eq!(open(&[create_tables, add_column])?.version()?, 2);
        assert!(matches!(
            open(&[create_tables]),
            Err(HistoryError::Newer(2))
        ));
        Ok(())
    }
}
