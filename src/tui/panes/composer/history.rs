//! Earlier prompts, which Up and Down step through.

use super::draft::Draft;
use crate::model::Conversation;
use crate::transcript::Store;
use crate::tui::motion::Direction;

/// How many prompts of a resumed conversation can be recalled.
const MAX_RESTORED_PROMPTS: usize = 200;

/// An earlier prompt is in the composer, in place of a draft.
struct Recall {
    index: usize,
    draft: Draft,
}

/// What was sent or cleared, oldest first.
pub struct History {
    entries: Vec<Draft>,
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
                entries.push(Draft::restored(&text));
            }
        }
        entries.reverse();

        Self {
            entries,
            recall: None,
        }
    }

    pub fn is_recalling(&self) -> bool {
        self.recall.is_some()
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

        self.entries
            .pop_if(|last| last.text.as_str() == draft.text.as_str());
        self.entries.push(draft);
    }

    /// Returns what to show in place of `current`. Past the latest entry, that is the draft from
    /// which the user set out.
    pub fn step(&mut self, direction: Direction, current: Draft) -> Draft {
        self.end_recall_if_edited(current.text.as_str());
        let mut recall = self.recall.take().unwrap_or(Recall {
            index: self.entries.len(),
            draft: current,
        });

        recall.index = recall.index.saturating_add_signed(direction.step());
        let Some(entry) = self.entries.get(recall.index) else {
            return recall.draft;
        };
        self.recall = Some(recall);
        entry.clone()
    }

    /// An edited recall is the new draft, and the old draft joins the history.
    pub fn end_recall_if_edited(&mut self, text: &str) {
        let is_edited = |recall: &mut Recall| self.entries[recall.index].text.as_str() != text;
        if let Some(recall) = self.recall.take_if(is_edited) {
            self.remember(recall.draft);
        }
    }
}
