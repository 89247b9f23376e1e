//! Going on with a conversation that is on disk.

mod inherit;
mod journals;
mod prompts;
mod settings;

use std::io;
use std::path::Path;

pub use journals::{COMPARE_PREFIX, RESEND_PREFIX, TAP_PREFIX, latest_chat, rename};
pub use prompts::{PastPrompt, PastPrompts};
pub use settings::settings_of;

use crate::api::Backend;
use crate::config::Resources;
use crate::model::TurnId;
use crate::model::secrets::MASK;
pub use crate::tools::known_secrets;
use crate::transcript::journal::record::Record;
use crate::transcript::{Journal, Loader, ReadError, Transcript};
use settings::Trust;

/// Whether a chat is written to a journal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Journaling {
    On,
    Off,
}

impl Journaling {
    /// The demo's answers are made up, and so are not kept.
    pub fn for_backend(backend: &Backend) -> Self {
        if backend.is_demo() {
            Self::Off
        } else {
            Self::On
        }
    }
}

/// A conversation that is ready to go on. [`settings_of`] gives its settings.
pub struct Resumed {
    pub transcript: Transcript,
    /// What the user must be told: that it goes on in a new journal, and what could not be kept.
    pub note: Option<String>,
}

impl Resumed {
    fn new(transcript: Transcript, mut notes: Vec<String>, resources: &Resources) -> Self {
        notes.extend(settings::not_restored(&transcript, resources));
        Self {
            transcript,
            note: (!notes.is_empty()).then(|| notes.join(" · ")),
        }
    }
}

/// An empty conversation, with a journal if `journaling` is on.
///
/// Connect first, here and for a resume, so that the key is known and is masked from the first record on.
pub fn new_transcript(resources: &Resources, journaling: Journaling) -> Transcript {
    if journaling == Journaling::On {
        return new_journal(resources, "");
    }
    masking(Transcript::new(None), resources)
}

/// An empty conversation in a journal whose name starts with `prefix`.
pub fn new_journal(resources: &Resources, prefix: &str) -> Transcript {
    new_journal_in(&resources.folders.conversations, prefix, resources)
}

/// As [`new_journal`], in any folder. The user's own then gets a copy, so that what it cost is in every total.
pub fn new_journal_in(folder: &Path, prefix: &str, resources: &Resources) -> Transcript {
    let own_folder = &resources.folders.conversations;
    let mut journal = Journal::in_folder(folder, prefix).with_backup();
    if folder != own_folder {
        journal = journal.with_copy_in(own_folder);
    }
    masking(Transcript::new(Some(journal)), resources)
}

fn masking(mut transcript: Transcript, resources: &Resources) -> Transcript {
    transcript.add_secrets(&known_secrets(resources));
    transcript
}

/// Appends to one of our own chats. Anything else is copied, and its source is never written to.
pub fn resume(
    path: &Path,
    resources: &Resources,
    journaling: Journaling,
) -> Result<Resumed, ReadError> {
    let name = path.file_name().unwrap_or_default().display();
    if journals::is_blank(path) {
        let note = format!("{name} is empty, so this is a new conversation");
        return Ok(Resumed::new(
            new_transcript(resources, journaling),
            vec![note],
            resources,
        ));
    }

    // The lock comes before the reading, so that nothing can be added in between.
    let may_append = journaling == Journaling::On && journals::is_own(path, resources);
    let journal = may_append.then(|| Journal::reopen(path.into()));
    let mut loader = Loader::open_whole(path)?;
    let mut source = Transcript::read_all(&mut loader)?;

    let secrets = known_secrets(resources);
    let is_chat = loader.is_appendable_journal() && journals::is_chat(path, &source);
    let why_a_copy = match journal {
        Some(Ok(_)) if is_chat && journals::holds_any(path, &secrets)? => {
            format!("continuing in a copy, because {name} holds a credential; delete that file")
        }
        Some(Ok(journal)) if is_chat => {
            source.add_secrets(&secrets);
            source.continue_in(journal.with_backup())?;
            return Ok(Resumed::new(source, Vec::new(), resources));
        }
        Some(Err(error)) => {
            format!("continuing in a copy, because the journal cannot be written: {error}")
        }
        Some(Ok(_)) | None => format!("continuing {name} in a new journal"),
    };

    let head = source.conversation.head();
    let mut resumed = continue_in_copy(&source, head, Some(path), resources, journaling)?;
    resumed.note = Some(match resumed.note {
        Some(rest) => format!("{why_a_copy} · {rest}"),
        None => why_a_copy,
    });
    Ok(resumed)
}

/// Copies the branch that ends at `leaf` into a new journal, with its settings and what it has spent.
///
/// `path` is the file that `source` was read from. Unless that lies in the user's own data folder,
/// its settings turn on no local tool.
pub fn continue_in_copy(
    source: &Transcript,
    leaf: Option<TurnId>,
    path: Option<&Path>,
    resources: &Resources,
    journaling: Journaling,
) -> io::Result<Resumed> {
    let trust = match path {
        Some(path) if journals::is_own(path, resources) => Trust::Own,
        Some(_) | None => Trust::Foreign,
    };
    let settings = settings::for_copy(source, leaf, trust, resources)?;
    let is_masked = |value: &String| value.contains(MASK);

    let mut copy = new_transcript(resources, journaling);
    copy.record(None, Record::Settings(settings.saved));
    copy.adopt(source, leaf)?;

    let mut notes = settings.notes;
    let mut saved = copy
        .conversation
        .facts
        .settings
        .iter()
        .flat_map(|saved| saved.values());
    if saved.any(is_masked) || has_masked_block(&copy)? {
        notes.push(format!(
            "a credential in this conversation is sent as {MASK}, not as it was written"
        ));
    }
    Ok(Resumed::new(copy, notes, resources))
}

fn has_masked_block(transcript: &Transcript) -> io::Result<bool> {
    for entry in transcript.conversation.entries() {
        if entry.json(&transcript.store)?.contains(MASK) {
            return Ok(true);
        }
    }
    Ok(false)
}
