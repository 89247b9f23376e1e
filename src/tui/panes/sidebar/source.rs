//! What the sidebar's sections are made from, and what they share.

use crate::chat::Chat;
use crate::cost::{Amount, Certainty};
use crate::model::{Conversation, EntryId, Exchange, ExchangeId, Notice, TurnId};
use crate::session::Session;
use crate::text::Line;
use crate::tui::keys::Keymap;
use crate::tui::panes::transcript::{BranchIndex, RenderContext};

/// From this share of the context window on, the sidebar warns.
const NEARLY_FULL: f64 = 0.8;

/// The conversation, and where the user is in it.
pub struct SidebarSource<'a> {
    pub context: RenderContext<'a>,
    pub keymap: &'a Keymap,
    pub chat: Option<&'a Chat>,
    /// The keys go to the prompt.
    pub is_writing: bool,
    /// The end of the branch on screen.
    pub leaf: Option<TurnId>,
    pub branch: &'a BranchIndex,
    /// The block that the user has chosen. Without one, the sidebar is about the end.
    pub selected: Option<EntryId>,
}

/// A line of the sidebar, and the block that a click on it leads to.
#[derive(Default)]
pub struct Row {
    pub line: Line,
    pub target: Option<EntryId>,
}

impl From<Line> for Row {
    fn from(line: Line) -> Self {
        Self { line, target: None }
    }
}

/// How much of the context window is in use.
pub struct ContextUse {
    pub tokens: u64,
    pub window: Option<u64>,
}

impl ContextUse {
    pub fn share(&self) -> Option<f64> {
        Some(self.tokens as f64 / self.window? as f64)
    }

    pub fn is_nearly_full(&self) -> bool {
        self.share().is_some_and(|share| share >= NEARLY_FULL)
    }
}

impl SidebarSource<'_> {
    pub fn session(&self) -> &Session {
        self.context.session
    }

    pub fn conversation(&self) -> &Conversation {
        self.context.conversation()
    }

    /// The turn of the selected block, or else the latest that got a response.
    pub fn turn(&self) -> Option<TurnId> {
        let conversation = self.conversation();
        let Some(row) = self.selected else {
            return Some(conversation[*self.branch.requests.last()?].turn);
        };

        // What a client logs before the first prompt counts as a part of turn 1.
        let turn = conversation[row].turn;
        match self.branch.turns.prompts().first() {
            Some(&prompt) if row < prompt && conversation[turn].exchanges.is_empty() => {
                Some(conversation[prompt].turn)
            }
            _ => Some(turn),
        }
    }

    pub fn turn_number(&self) -> usize {
        let turn = self.turn().or(self.leaf);
        turn.map_or(1, |turn| self.branch.turns.number_of(turn))
    }

    /// The request that the selected block came in or went out in, or else the latest.
    pub fn request(&self) -> Option<ExchangeId> {
        let conversation = self.conversation();
        let requests = &self.branch.requests;
        let Some(row) = self.selected else {
            return requests.last().copied();
        };
        if let Some(request) = conversation[row].exchange {
            return Some(request);
        }

        let next = requests.partition_point(|&id| conversation[id].blocks.first() < Some(&row));
        match requests.get(next) {
            Some(&next) if conversation[next].turn == conversation[row].turn => Some(next),
            later => requests[..next].last().or(later).copied(),
        }
    }

    /// Unknown between a compaction and the next response.
    pub fn context_use(&self) -> Option<ContextUse> {
        let conversation = self.conversation();
        let has_usage = |exchange: &Exchange| exchange.has_usage() && exchange.is_response();
        let last = match self.selected {
            Some(_) => &conversation[self.request()?],
            None => conversation.last_exchange(self.leaf, has_usage)?,
        };

        let is_summary = |notice| notice == Notice::Summarising;
        if self.chat.is_some() && self.session().has_notice(last.turn, is_summary) {
            return None;
        }

        let model = match self.chat {
            Some(chat) => Some(chat.settings.model.as_str()),
            None => last.model().map(|model| &**model),
        };
        Some(ContextUse {
            tokens: last.usage()?.context(),
            window: model.and_then(|model| self.session().catalog().get(model)?.context),
        })
    }
}

/// An amount for a narrow column that is headed `$`.
pub fn without_dollar_sign(amount: Amount) -> String {
    if amount.is_unknown() {
        return "?".to_owned();
    }
    if amount.certainty == Certainty::Exact && amount.usd.is_zero() {
        return "0".to_owned();
    }
    amount.to_string().replace('$', "")
}
