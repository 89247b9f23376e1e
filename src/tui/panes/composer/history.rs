//! Earlier prompts, which Up and Down step through: this chat's, and then those of the others.

use std::sync::Arc;

use foldhash::HashSet;

use super::draft::Draft;
use super::slash::SlashLine;
use crate::chat::resume::PastPrompt;
use crate::model::Conversation;
use crate::timestamp::Timestamp;
use crate::transcript::Store;
use crate::tui::component::Context;
use crate::tui::earlier_prompts::EarlierPrompts;
use crate::tui::motion::Direction;

/// How many prompts of a resumed conversation are read at once. The rest come with the other chats'.
const MAX_RESTORED_PROMPTS: usize = 200;

/// An earlier prompt is in the composer, in place of a draft.
struct Recall {
    /// How many steps back it is, from 1.
    depth: usize,
    text: String,
    draft: Draft,
}

/// What was sent or cleared.
pub struct History {
    /// This chat's, oldest first.
    entries: Vec<Draft>,
    /// Other chats', newest first.
    earlier: Vec<PastPrompt>,
    /// `None` until Up has got past this chat's prompts.
    reading: Option<EarlierPrompts>,
    recall: Option<Recall>,
}

impl History {
    pub fn of(conversation: &Conversation, store: &Store) -> Self {
        let prompts = conversation
            .lineage(conversation.head())
            .filter_map(|turn| conversation.prompt_of(turn));

        let mut entries = Vec::new();
        for prompt in prompts.take(MAX_RESTORED_PROMPTS) {
            if let Ok(Some(text)) = conversation[prompt].text(store) {
                entries.push(Draft::recalled(&text));
            }
        }
        entries.reverse();

        Self {
            entries,
            earlier: Vec::new(),
            reading: None,
            recall: None,
        }
    }

    pub fn is_recalling(&self) -> bool {
        self.recall.is_some()
    }

    fn depth(&self) -> usize {
        self.recall.as_ref().map_or(0, |recall| recall.depth)
    }

    /// The prompt so many steps back, if that is another chat's.
    fn earlier_at(&self, depth: usize) -> Option<&PastPrompt> {
        self.earlier.get(depth.checked_sub(self.entries.len() + 1)?)
    }

    fn at(&self, depth: usize) -> Option<Draft> {
        match self.entries.len().checked_sub(depth) {
            Some(index) => self.entries.get(index).cloned(),
            None => Some(Draft::recalled(&self.earlier_at(depth)?.text)),
        }
    }

    /// When the recalled prompt was sent, if it is another chat's.
    pub fn recalled_from(&self) -> Option<Timestamp> {
        self.earlier_at(self.depth())?.at
    }

    /// The texts of this chat's entries that are no commands, newest first and each once.
    pub fn own_texts(&self) -> Vec<Arc<str>> {
        let mut seen = HashSet::default();
        let texts = self.entries.iter().rev().map(|draft| draft.text.as_str());
        texts
            .filter(|text| SlashLine::parse(text).is_none() && seen.insert(*text))
            .map(Arc::from)
            .collect()
    }

    fn count(&self) -> usize {
        self.entries.len() + self.earlier.len()
    }

    /// Whether the next step back must wait for more to be read, which this starts.
    pub fn must_wait_to_step_back(&mut self, context: &Context) -> bool {
        if self.depth() < self.count() {
            return false;
        }

        let mut reading = match self.reading.take() {
            Some(reading) => reading,
            None => EarlierPrompts::start(self.own_texts(), context.session, context.jobs),
        };
        self.earlier.extend(reading.take());

        let must_wait = reading.is_reading() && self.depth() == self.count();
        self.reading = Some(reading);
        must_wait
    }

    /// Adds a draft, in place of the latest entry if that has the same text.
    pub fn remember(&mut self, draft: Draft) {
        // The draft that a recall has put aside must not be lost with it.
        if let Some(recall) = self.recall.take() {
            self.remember(recall.draft);
        }
        if draft.is_blank() {
            return;
        }

        let text = draft.text.as_str();
        self.earlier.retain(|prompt| *prompt.text != *text);
        self.entries.pop_if(|last| last.text.as_str() == text);
        self.entries.push(draft);
    }

    /// Returns what to show in place of `current`. Past the latest entry, that is the draft from
    /// which the user set out.
    pub fn step(&mut self, direction: Direction, current: Draft) -> Draft {
        self.end_recall_if_edited(current.text.as_str());
        let depth = self.depth().saturating_add_signed(-direction.step());
        let depth = depth.min(self.count());

        let draft = self.recall.take().map_or(current, |recall| recall.draft);
        let Some(entry) = self.at(depth) else {
            return draft;
        };
        self.recall = Some(Recall {
            depth,
            text: entry.text.as_str().to_owned(),
            draft,
        });
        entry
    }

    /// An edited recall is the new draft, and the old draft joins the history.
    pub fn end_recall_if_edited(&mut self, text: &str) {
        if let Some(recall) = self.recall.take_if(|recall| recall.text != text) {
            self.remember(recall.draft);
        }
    }
}
