//! What the sidebar's sections are made from, and what they share.

use crate::chat::Chat;
use crate::cost::{Amount, Certainty};
use crate::model::{Conversation, Notice, TurnId};
use crate::session::Session;
use crate::text::{Line, ThemeColor};
use crate::timestamp::Timestamp;

/// From this share of the context window on, the sidebar warns.
const NEARLY_FULL: f64 = 0.8;
/// How far back to look for turns that got a response.
const MAX_TURNS: usize = 500;

/// The conversation, and where the user is in it.
pub struct SidebarSource<'a> {
    pub session: &'a Session,
    pub chat: Option<&'a Chat>,
    /// The end of the branch on screen.
    pub leaf: Option<TurnId>,
    /// The turn of the selected block if the user has chosen one, and else the leaf.
    pub turn: Option<TurnId>,
    /// The time to show running timers at, if the conversation is live.
    pub clock: Option<Timestamp>,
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
    pub fn conversation(&self) -> &Conversation {
        self.session.conversation()
    }

    /// The turns of a branch that got a response, latest first.
    pub fn answered_turns(&self, from: Option<TurnId>) -> impl Iterator<Item = TurnId> {
        let conversation = self.conversation();
        let turns = conversation.lineage(from).take(MAX_TURNS);
        turns.filter(|&turn| {
            conversation[turn]
                .exchanges
                .iter()
                .any(|&exchange| conversation[exchange].is_response())
        })
    }

    /// Unknown between a compaction and the next response.
    pub fn context_use(&self) -> Option<ContextUse> {
        let last = self.conversation().last_exchange(self.turn, |exchange| {
            exchange.reply.usage.is_some() && exchange.is_response()
        })?;

        let was_compaction = self
            .session
            .has_notice(last.turn, |notice| notice == Notice::Summarising);
        if self.chat.is_some() && was_compaction {
            return None;
        }

        let model = match self.chat {
            Some(chat) => Some(chat.settings.model.as_str()),
            None => last.model().map(|model| &**model),
        };
        Some(ContextUse {
            tokens: last.reply.usage.as_ref()?.context(),
            window: model.and_then(|model| self.session.catalog().get(model)?.context),
        })
    }
}

pub fn strong(text: impl AsRef<str>) -> Line {
    Line::new(text, ThemeColor::Text.bold())
}

/// An amount for a narrow column that is headed `$`.
pub fn without_dollar_sign(amount: Amount) -> String {
    if amount.is_unknown() {
        return "?".to_owned();
    }
    if amount.certainty == Certainty::Exact && amount.usd.is_zero() {
        return "0".to_owned();
    }
    amount.to_string().replace("$0.", ".").replace('$', "")
}
