//! The prompts of the user's chats, read from their journals without folding them.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use memchr::memmem::Finder;

use super::{journals, known_secrets};
use crate::config::Resources;
use crate::json;
use crate::model::secrets::Secrets;
use crate::model::{Role, is_blank};
use crate::timestamp::Timestamp;
use crate::transcript::decoded;
use crate::transcript::journal::record::{Line, Record};

/// A longer record is an attachment, or a document that was piped in.
const MAX_RECORD_BYTES: usize = 256 << 10;
/// The kind of a record comes within this much of the start of its line.
const KIND_WITHIN_BYTES: usize = 64;
/// The search goes back no further than either of these.
const MAX_PROMPTS: usize = 100_000;
const MAX_TOTAL_BYTES: usize = 32 << 20;

/// The text of a prompt that was once sent.
#[derive(Clone, Debug)]
pub struct PastPrompt {
    pub text: Arc<str>,
    pub at: Option<Timestamp>,
}

/// Gives the prompts of one journal after another, newest first, and each text only once.
pub struct PastPrompts {
    journals: std::vec::IntoIter<PathBuf>,
    /// A journal may be older than a credential's use here.
    secrets: Secrets,
    seen: HashSet<Arc<str>>,
    total_bytes: usize,
}

impl PastPrompts {
    /// Lists the journals. The texts in `known` are left out.
    pub fn new(resources: &Resources, known: impl IntoIterator<Item = Arc<str>>) -> Self {
        Self {
            journals: Vec::from_iter(journals::chats(resources)).into_iter(),
            secrets: known_secrets(resources),
            seen: known.into_iter().collect(),
            total_bytes: 0,
        }
    }

    fn is_full(&self) -> bool {
        self.seen.len() >= MAX_PROMPTS || self.total_bytes >= MAX_TOTAL_BYTES
    }
}

impl Iterator for PastPrompts {
    type Item = Vec<PastPrompt>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.is_full() {
            return None;
        }

        // What comes before an error is still of use, and Home names the files that cannot be read.
        let mut all = Vec::new();
        let _ = read_prompts(&self.journals.next()?, &mut all);

        let mut new = Vec::new();
        for mut prompt in all.into_iter().rev() {
            if self.secrets.are_in(&prompt.text) {
                prompt.text = self.secrets.mask(&prompt.text).into();
            }
            if !self.is_full() && self.seen.insert(prompt.text.clone()) {
                self.total_bytes += prompt.text.len();
                new.push(prompt);
            }
        }
        Some(new)
    }
}

fn read_prompts(path: &Path, prompts: &mut Vec<PastPrompt>) -> io::Result<()> {
    let mut reader = BufReader::with_capacity(64 << 10, decoded(File::open(path)?));
    let input = Finder::new(br#""input""#);
    let mut line = Vec::new();

    loop {
        line.clear();
        let mut limited = reader.by_ref().take(MAX_RECORD_BYTES as u64);
        let length = limited.read_until(b'\n', &mut line)?;

        if length == 0 {
            return Ok(());
        } else if length == MAX_RECORD_BYTES && !line.ends_with(b"\n") {
            reader.skip_until(b'\n')?;
        } else if input.find(&line[..length.min(KIND_WITHIN_BYTES)]).is_some() {
            prompts.extend(prompt_in(&line));
        }
    }
}

/// `None` for all that the user did not write, such as attachments, summaries and results of tools.
fn prompt_in(line: &[u8]) -> Option<PastPrompt> {
    let line: Line = serde_json::from_slice(line).ok()?;
    let Record::Input {
        role: Role::User,
        harness: None,
        block,
        ..
    } = line.counsel
    else {
        return None;
    };

    let text = json::text_field(block.get(), "text")?;
    (!is_blank(&text)).then(|| PastPrompt {
        text: text.into(),
        at: line.t,
    })
}
