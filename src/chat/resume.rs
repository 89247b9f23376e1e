//! Going on with a conversation that is on disk.

use std::io;
use std::path::Path;

use crate::config::{Advisor, Resources, Settings};
use crate::model::TurnId;
use crate::transcript::read::discover;
use crate::transcript::{Journal, Loader, ReadError, Transcript};

/// Marks the journals of the proxy and of `compare`, which `--resume` does not take for the latest chat.
pub const TAP_PREFIX: &str = "tap-";
pub const COMPARE_PREFIX: &str = "compare-";

pub struct Resumed {
    pub transcript: Transcript,
    /// Why the conversation goes on in a new journal, if it does.
    pub note: Option<String>,
}

pub fn latest_chat(resources: &Resources) -> Option<std::path::PathBuf> {
    let is_chat = |path: &Path| {
        path.file_name()
            .and_then(|name| name.to_str())
            .is_some_and(|name| !name.starts_with(TAP_PREFIX) && !name.starts_with(COMPARE_PREFIX))
    };
    let found = discover::conversations(std::slice::from_ref(&resources.folders.conversations));
    found
        .into_iter()
        .map(|found| found.path)
        .find(|path| is_chat(path))
}

/// Appends to one of our own chats. Anything else is copied, and its source is never written to.
pub fn resume(path: &Path, resources: &Resources, saves: bool) -> Result<Resumed, ReadError> {
    let folder = resources.folders.conversations.canonicalize().ok();
    let is_ours = saves
        && folder.is_some()
        && path.canonicalize().ok().as_deref().and_then(Path::parent) == folder.as_deref();
    // The lock comes before the reading, so that nothing can be added in between.
    let journal = is_ours.then(|| Journal::reopen(path.into()));
    let mut loader = Loader::open_whole(path)?;
    let mut source = Transcript::read_all(&mut loader)?;
    let note = match journal {
        Some(Ok(journal))
            if loader.is_appendable_journal() && source.conversation.facts.settings.is_some() =>
        {
            source.continue_in(journal)?;
            return Ok(Resumed {
                transcript: source,
                note: None,
            });
        }
        Some(Err(error)) => {
            format!("continuing in a copy, because the journal cannot be written: {error}")
        }
        _ => format!(
            "continuing {} in a new journal",
            path.file_name().unwrap_or_default().display()
        ),
    };
    Ok(Resumed {
        transcript: copy_of(&source, source.conversation.head(), resources, saves)?,
        note: Some(note),
    })
}

pub fn new_transcript(resources: &Resources, saves: bool) -> Transcript {
    Transcript::new(saves.then(|| Journal::in_folder(&resources.folders.conversations, "")))
}

pub fn copy_of(
    source: &Transcript,
    leaf: Option<TurnId>,
    resources: &Resources,
    saves: bool,
) -> io::Result<Transcript> {
    let mut copy = new_transcript(resources, saves);
    copy.adopt(source, leaf)?;
    Ok(copy)
}

/// The settings to go on with: the conversation's own, or else the models that it last used.
pub fn settings_of(transcript: &Transcript, base: &Settings, resources: &Resources) -> Settings {
    let (conversation, catalog, mut settings) =
        (&transcript.conversation, &resources.catalog, base.clone());
    if let Some(saved) = &conversation.facts.settings {
        settings.restore(saved, resources);
    } else if let Some(last) =
        conversation.last_exchange(conversation.head(), |exchange| exchange.model().is_some())
        && let Some(model) = last
            .model()
            .and_then(|model| catalog.get(model))
            .filter(|model| !model.retired)
    {
        settings.model = catalog.complete(&model.name);
        settings.advisor = last.advisor.as_ref().map_or(settings.advisor, |advisor| {
            Advisor::Model(catalog.complete(advisor))
        });
    }
    if settings.check_pair(catalog).is_err() {
        settings.advisor = Advisor::Auto;
    }
    settings
}
