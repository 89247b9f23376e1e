//! The journals in the user's own data folder.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use crate::config::Resources;
use crate::model::Origin;
use crate::model::secrets::Secrets;
use crate::timestamp::Timestamp;
use crate::transcript::journal::record::{self, Line, Record};
use crate::transcript::journal::sink::EventSink;
use crate::transcript::read::discover;
use crate::transcript::{Journal, Transcript};

/// Marks the journals of the proxy, which `--resume` does not take for the latest chat.
pub const TAP_PREFIX: &str = "tap-";
/// Marks the journals of `compare`, which `--resume` does not take for the latest chat.
pub const COMPARE_PREFIX: &str = "compare-";
/// Marks the journals of `resend`, which `--resume` does not take for the latest chat.
pub const RESEND_PREFIX: &str = "resend-";

/// The newest of the user's chats that has anything in it.
pub fn latest_chat(resources: &Resources) -> Option<PathBuf> {
    chats(resources).find(|path| has_content(path))
}

/// The journals of the user's chats, newest first.
pub(super) fn chats(resources: &Resources) -> impl Iterator<Item = PathBuf> + use<> {
    let folder = std::slice::from_ref(&resources.folders.conversations);
    let newest_first = discover::conversations(folder).into_iter();
    newest_first
        .map(|found| found.path)
        .filter(|path| has_name_of_chat(path))
}

/// Gives a journal that is not open a new title. Fails with `WouldBlock` if it is open.
pub fn rename(path: &Path, title: &str, resources: &Resources, now: Timestamp) -> io::Result<()> {
    let mut sink = EventSink::with_journal(Some(Journal::reopen(path.into())?));
    let modified = path.metadata()?.modified()?;

    let text = record::text(title);
    sink.add_secrets(&super::known_secrets(resources));
    sink.write(Some(now), Record::Title { text }, &Origin::default());
    if let Some(mut journal) = sink.journal.take() {
        journal.flush()?;
    }

    // A new title does not make it the latest conversation.
    File::options()
        .append(true)
        .open(path)?
        .set_modified(modified)
}

/// A link in the folder to a file elsewhere does not count.
pub(super) fn is_own(path: &Path, resources: &Resources) -> bool {
    let Ok(folder) = resources.folders.conversations.canonicalize() else {
        return false;
    };
    let path = path.canonicalize();
    path.is_ok_and(|path| path.parent() == Some(&folder))
}

/// Whether a journal is that of a chat. One that has only a draft has no settings yet.
pub(super) fn is_chat(path: &Path, journal: &Transcript) -> bool {
    let conversation = &journal.conversation;
    let is_unsent = conversation.exchanges().is_empty() && has_name_of_chat(path);
    conversation.facts.settings.is_some() || is_unsent
}

fn has_name_of_chat(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    ![TAP_PREFIX, COMPARE_PREFIX, RESEND_PREFIX]
        .iter()
        .any(|prefix| name.starts_with(prefix))
}

/// Whether a file holds nothing but blanks, or the zeros that a power cut can leave.
pub(super) fn is_blank(path: &Path) -> bool {
    // Looking into a pipe would use it up.
    if !path.is_file() {
        return false;
    }
    let Ok(file) = File::open(path) else {
        return false;
    };

    BufReader::new(file)
        .bytes()
        .all(|byte| byte.is_ok_and(|byte| byte == 0 || byte.is_ascii_whitespace()))
}

/// Whether a journal has a conversation or a draft. One that cannot be read has, so that the error is shown.
fn has_content(path: &Path) -> bool {
    let Ok(file) = File::open(path) else {
        return true;
    };

    let mut has_draft = false;
    let mut has_files = false;
    for line in BufReader::new(file).split(b'\n') {
        let Ok(line) = line else {
            return true;
        };
        let line = String::from_utf8_lossy(&line);
        match serde_json::from_str::<Line>(line.trim_matches('\0')) {
            Ok(line) => match line.counsel {
                Record::Input { .. } | Record::Request { .. } => return true,
                Record::Draft { text } => has_draft = !text.is_empty(),
                Record::DraftFiles { keep, add } => has_files = keep > 0 || !add.is_empty(),
                _ => {}
            },
            // The line is blank, or torn.
            Err(error) if error.is_eof() => {}
            Err(_) => return true,
        }
    }
    has_draft || has_files
}

/// Whether a journal holds a credential, as one may that was written before this one was in use.
pub(super) fn holds_any(path: &Path, secrets: &Secrets) -> io::Result<bool> {
    if secrets.is_empty() {
        return Ok(false);
    }

    let mut reader = BufReader::with_capacity(1 << 20, File::open(path)?);
    let mut lines = Vec::new();
    loop {
        // Many lines at a time, since most are short.
        lines.clear();
        lines.extend(reader.fill_buf()?);
        reader.consume(lines.len());
        reader.read_until(b'\n', &mut lines)?;

        if lines.is_empty() {
            return Ok(false);
        }
        if secrets.are_in_bytes(&lines) {
            return Ok(true);
        }
    }
}
