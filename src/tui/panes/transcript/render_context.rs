//! What rows are drawn from.

use crate::check::Finding;
use crate::model::Conversation;
use crate::session::Session;
use crate::text::ThemeColor;
use crate::timestamp::Timestamp;
use crate::tui::appearance::Appearance;
use crate::tui::jobs::Jobs;

/// The conversation, with what a screen knows about it beyond its events.
#[derive(Clone, Copy)]
pub struct RenderContext<'a> {
    pub session: &'a Session,
    pub appearance: &'a Appearance,
    pub jobs: &'a Jobs,
    /// The time to show running timers at, if the conversation is live.
    pub clock: Option<Timestamp>,
    /// The file is still being read, so what only adds colour can wait.
    pub is_loading: bool,
    /// Each names the row to show it at.
    pub findings: &'a [Finding],
}

impl<'a> RenderContext<'a> {
    pub fn conversation(&self) -> &'a Conversation {
        self.session.conversation()
    }

    pub fn has_color(&self, purpose: ThemeColor) -> bool {
        self.appearance.theme.color(purpose).is_some()
    }
}
