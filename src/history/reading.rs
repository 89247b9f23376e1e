//! Reading one log for the history: whole, or from where the last reading stopped.

use std::fs::File;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Visit;
use super::blob::Blob;
use super::database::HistoryError;
use super::logs::{LogFacts, Seen};
use crate::cost::{Account, Books, FileNumber, Subtotal};
use crate::model::Digest;
use crate::platform;
use crate::session::{Label, SurveyedFile};
use crate::transcript::read::discover::Found;
use crate::transcript::{Bookmark, Loader, Need};

/// A smaller log takes under a millisecond to read whole.
const MIN_BOOKMARKED_BYTES: u64 = 1 << 20;
const SAMPLES: u64 = 8;
const SAMPLE_BYTES: u64 = 4096;

/// Where a reading stopped.
#[derive(Deserialize, Serialize)]
struct Position {
    bookmark: Bookmark,
    /// How long the file was, and a digest of samples of it.
    size: u64,
    samples: Digest,
}

/// What the database has of a log that may have grown.
pub struct Earlier {
    pub position: Blob,
    pub account: Blob,
    pub label: Label,
}

/// A log, read and ready for the database.
pub struct Reading {
    pub facts: LogFacts,
    pub account: Blob,
    pub links: Vec<Digest>,
    /// As they are if no other log is in its group.
    pub subtotals: Blob,
    pub position: Option<Blob>,
}

/// What came of trying to read a file.
pub enum Outcome {
    Read(Reading),
    /// The system would not have it read, this time.
    Refused(SurveyedFile),
}

/// An account and its label, with where to go on from.
struct Contents {
    surveyed: SurveyedFile,
    bookmark: Option<Bookmark>,
}

pub fn read(
    visit: &Visit,
    found: &Found,
    earlier: Option<Earlier>,
) -> Result<Outcome, HistoryError> {
    // Sampled first, so that a change during the reading shows next time.
    let samples = match found.size {
        MIN_BOOKMARKED_BYTES.. => sample(&found.path, found.size).ok(),
        _ => None,
    };

    let resumed = match earlier {
        Some(earlier) => read_on(visit, found, earlier)?,
        None => None,
    };
    let seen = Seen {
        stamp: found.stamp,
        reader: visit.reader,
        was_resumed: resumed.is_some(),
    };

    let Contents { surveyed, bookmark } = resumed.unwrap_or_else(|| read_whole(visit, &found.path));
    if surveyed.was_refused() {
        return Ok(Outcome::Refused(surveyed));
    }

    let position = bookmark.zip(samples).map(|(bookmark, samples)| Position {
        bookmark,
        size: found.size,
        samples,
    });
    let reading = encode(visit, found, seen, surveyed, position)?;
    Ok(Outcome::Read(reading))
}

fn read_whole(visit: &Visit, path: &Path) -> Contents {
    let mut bookmark = None;
    let file = FileNumber::default();

    let surveyed = visit
        .files
        .read(path, file, Need::Costs, |transcript, loader| {
            bookmark = loader.bookmark(&transcript.conversation);
        });
    Contents { surveyed, bookmark }
}

/// `None` if the log has done more than grow, or its new lines bear on its old ones.
fn read_on(
    visit: &Visit,
    found: &Found,
    earlier: Earlier,
) -> Result<Option<Contents>, HistoryError> {
    let position: Position = earlier.position.value()?;
    let path = &found.path;

    let has_grown = found.size > position.size
        && sample(path, position.size).is_ok_and(|samples| samples == position.samples);
    if !has_grown {
        return Ok(None);
    }

    let seam = position.bookmark.seam;
    let Ok(mut loader) = Loader::open_at(path, position.bookmark, earlier.label.facts()) else {
        return Ok(None);
    };
    let Ok(transcript) = visit.files.read_to_end(&mut loader) else {
        return Ok(None);
    };
    if !loader.stands_alone(&transcript.conversation) {
        return Ok(None);
    }

    let file = FileNumber::default();
    let rest = visit.files.of_transcript(path, file, &transcript);
    let before: Account = earlier.account.decompressed()?;
    let before = before.priced(visit.files.catalog, file);

    let contents = before
        .continued(&seam, rest.account)
        .map(|account| Contents {
            surveyed: SurveyedFile {
                label: rest.label.continuing(earlier.label),
                account,
                error: None,
            },
            bookmark: loader.bookmark(&transcript.conversation),
        });
    Ok(contents)
}

/// A digest of evenly spaced pieces of a file's first `size` bytes, the first and the last among them.
///
/// Any edit that changes a line's length moves the last piece.
fn sample(path: &Path, size: u64) -> io::Result<Digest> {
    let file = File::open(path)?;
    let last_start = size.saturating_sub(SAMPLE_BYTES);
    let mut piece = [0; SAMPLE_BYTES as usize];
    let mut digest = Digest::default();

    for number in 0..SAMPLES {
        let start = last_start * number / (SAMPLES - 1);
        let count = platform::read_at(&file, &mut piece, start)?;
        digest = Digest::of((digest, &piece[..count]));
    }
    Ok(digest)
}

fn encode(
    visit: &Visit,
    found: &Found,
    seen: Seen,
    surveyed: SurveyedFile,
    position: Option<Position>,
) -> Result<Reading, HistoryError> {
    let SurveyedFile {
        mut label, account, ..
    } = surveyed;
    label.bytes = found.size;

    let mut folders = visit.folders.iter();
    let folder = folders.find(|folder| found.path.starts_with(folder));
    let encoded = Blob::compressed(&account)?;
    let facts = LogFacts {
        path: found.path.clone(),
        folder: folder.cloned().unwrap_or_default(),
        modified: LogFacts::nanoseconds(found.modified),
        seen: Some(seen),
        // A capture or a stream of the same work is no version of the log.
        lineage: account
            .lineage()
            .map(|own| Digest::of((own, label.content))),
        account_digest: Digest::of(&encoded.0),
        label,
    };

    let links = account.links();
    let books = Books::of_accounts(visit.files.catalog, [account]);
    Ok(Reading {
        facts,
        account: encoded,
        links,
        subtotals: Blob::of(&Subtotal::all_of(&books))?,
        position: position.as_ref().map(Blob::of).transpose()?,
    })
}
