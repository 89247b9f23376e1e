//! What the user sends: a prompt and its attachments.

use std::io;
use std::sync::Arc;

use anyhow::{Result, anyhow};

use super::Bulk;
use crate::json;
use crate::model::history::Target;
use crate::model::secrets::MASK;
use crate::model::{Harness, Kind, Notice, Role, TurnId, TurnKey, images, is_blank, text_block};
use crate::session::Session;
use crate::timestamp::Timestamp;
use crate::transcript::journal::record::{self, Record};

const TEXT_FILE_START: &str = "<file name=";
const TEXT_FILE_END: &str = "\n</file>";
const USUAL_PAGE_BYTES: usize = 50_000;

/// The user's part of a turn.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prompt {
    pub text: String,
    /// They go ahead of the text.
    pub attachments: Vec<Attachment>,
}

/// A file that has been read, and made into a content block. Clones share the block.
#[derive(Clone, Debug, PartialEq)]
pub struct Attachment {
    /// The file's name without its folder.
    pub name: String,
    /// The file's size in bytes.
    pub size: usize,
    pub bulk: Bulk,
    pub(super) harness: Option<Harness>,
    pub(super) block: Arc<str>,
}

impl From<&str> for Prompt {
    fn from(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            attachments: Vec::new(),
        }
    }
}

impl Prompt {
    pub fn is_empty(&self) -> bool {
        is_blank(&self.text) && self.attachments.is_empty()
    }

    /// The API's limits count every image of a request, so a new one can make an old one fail.
    pub(super) fn check_images(
        &self,
        session: &Session,
        parent: Option<TurnId>,
        model: &str,
    ) -> Result<()> {
        let attachments = self.attachments.iter();
        let new: Vec<_> = attachments
            .flat_map(|attachment| images::images_in(&attachment.block))
            .collect();
        if new.is_empty() {
            return Ok(());
        }

        let conversation = session.conversation();
        let history = conversation.sendable_history(parent, Target::ANY);
        let mut all = conversation.images(&history, &session.transcript.store.sequential())?;
        // An earlier image that is damaged is no reason to refuse this prompt.
        for image in &mut all {
            image.error = None;
        }
        all.extend(new);

        let window = session.catalog().get(model).and_then(|model| model.context);
        images::check_request(&all, images::max_images(window)).map_err(|error| {
            anyhow!("{error}; attach fewer images, or /compact to leave the earlier ones behind")
        })
    }
}

impl Attachment {
    pub fn is_text(&self) -> bool {
        self.harness == Some(Harness::Attachment)
    }

    /// The content block, as JSON.
    pub fn block(&self) -> &str {
        &self.block
    }

    /// A text block, because not every server that speaks this API reads documents.
    pub(super) fn text(name: String, size: usize, text: &str) -> Self {
        let text = text.trim_end_matches('\n');
        let wrapped = format!("{TEXT_FILE_START}{name:?}>\n{text}{TEXT_FILE_END}");
        Self {
            name,
            size,
            bulk: Bulk::Text { bytes: text.len() },
            harness: Some(Harness::Attachment),
            block: text_block(&wrapped).into(),
        }
    }

    /// An attachment of an earlier prompt, with as much of its name and size as its block tells.
    fn recorded(block: &str, harness: Option<Harness>) -> Self {
        let fields = json::fields(block);
        let text_of = |name| json::find(&fields, name).and_then(json::string);
        let title = text_of("title").or_else(|| text_of("type"));
        let mut attachment = Self {
            name: title.unwrap_or_default().into_owned(),
            size: block.len(),
            bulk: Bulk::Text { bytes: block.len() },
            harness,
            block: block.into(),
        };

        let source = json::find(&fields, "source");
        if let Some(base64) = source.and_then(|source| json::text_field(source, "data")) {
            attachment.size = base64.trim_end_matches('=').len() * 3 / 4;
            // Counting a PDF's pages would take longer than a frame.
            attachment.bulk = match text_of("type").as_deref() {
                Some("image") => Bulk::Image,
                Some(_) | None => Bulk::Pdf {
                    pages: attachment.size / USUAL_PAGE_BYTES,
                },
            };
        }

        if let Some(text) = text_of("text")
            && let Some(text) = text.strip_prefix(TEXT_FILE_START)
            && let Some((name, content)) = text.split_once(">\n")
        {
            attachment.name = name.trim_matches('"').to_owned();
            attachment.size = content.trim_end_matches(TEXT_FILE_END).len();
        }
        attachment
    }
}

/// Where a prompt was asked, and where to ask it again.
#[derive(Clone, Copy, Debug)]
pub struct PromptPlace {
    pub turn: TurnId,
    /// The turn after which it is to be asked again.
    pub parent: Option<TurnId>,
}

impl Session {
    /// Adds a content block from the user's side.
    pub(super) fn add_input(
        &mut self,
        turn: TurnKey,
        harness: Option<Harness>,
        block: &str,
        now: Timestamp,
    ) {
        let input = Record::Input {
            turn,
            role: Role::User,
            harness,
            block: record::raw(block),
        };
        self.transcript.record(Some(now), input);
    }

    /// Says that the model does not get `place` as it was.
    pub(super) fn note_masking(&mut self, turn: TurnKey, place: &str, now: Timestamp) {
        let text = format!("{place} holds a credential, which is sent and saved as {MASK}");
        self.note(turn, Notice::Setting, &text, now);
    }

    /// A turn's prompt as it was given, to ask it again.
    pub fn prompt_of(&self, turn: TurnId) -> io::Result<Prompt> {
        let conversation = self.conversation();
        let inputs = conversation[turn]
            .entries
            .iter()
            .map(|&entry| &conversation[entry])
            .take_while(|entry| entry.role != Role::Assistant)
            .filter(|entry| entry.role == Role::User);

        let mut texts = Vec::new();
        let mut attachments = Vec::new();
        for entry in inputs {
            if entry.is_prompt() {
                texts.extend(entry.text(&self.transcript.store)?);
            } else if matches!(
                entry.kind(),
                Kind::Media | Kind::Harness(Harness::Attachment)
            ) {
                let block = entry.json(&self.transcript.store)?;
                attachments.push(Attachment::recorded(&block, entry.skeleton.harness()));
            }
        }

        Ok(Prompt {
            text: texts.join("\n\n"),
            attachments,
        })
    }

    /// The latest prompt on the current branch.
    pub fn last_prompt(&self) -> Option<PromptPlace> {
        let conversation = self.conversation();
        let head = conversation.head();
        let turn = conversation
            .lineage(head)
            .find(|&turn| conversation.prompt_of(turn).is_some())?;

        // A prompt that was too long is asked after the compaction that followed it, not in its old place.
        let was_withdrawn = self.has_notice(turn, |notice| notice == Notice::Withdrawn);
        if was_withdrawn && Some(turn) != head {
            return Some(PromptPlace { turn, parent: head });
        }
        let parent = conversation[turn].parent;
        Some(PromptPlace { turn, parent })
    }
}
