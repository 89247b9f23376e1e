//! The top line: the conversation's title, what is special about the view, and where the reader is.

use crate::model::{EntryId, TurnId};
use crate::present::muted;
use crate::present::rows::Category;
use crate::present::turns::TurnNumbers;
use crate::session::Session;
use crate::text::{Line, ThemeColor, figures};
use crate::tui::actions::{Action, Landmark, TranscriptAction, ViewerAction};
use crate::tui::component::Context;
use crate::tui::motion::Direction;
use crate::tui::overlays::threads;

const NAME: &str = "counsel";
/// From this width on, a screen's longer badge is shown.
const WIDE: usize = 100;
/// The date gives way before the name and the title get less than this.
const MIN_WIDTH_BESIDE_DATE: usize = 44;
/// Beside the name, less room would show only a few letters of the title.
const MIN_WIDTH_FOR_TITLE: usize = 18;

/// What a screen adds to the header.
#[derive(Default)]
pub struct Heading {
    /// The title of a conversation that has none of its own.
    pub fallback_title: Option<String>,
    pub badge: Line,
    /// In place of `badge` where there is room.
    pub wide_badge: Option<Line>,
    /// The screen needs the room, and lists the threads elsewhere.
    pub omits_threads: bool,
}

/// The header of one frame.
pub struct Header<'a> {
    pub heading: &'a Heading,
    /// The end of the branch in view.
    pub leaf: Option<TurnId>,
    pub selected: Option<EntryId>,
    pub turns: &'a TurnNumbers,
    pub findings: usize,
    pub filter: Option<Category>,
}

impl Header<'_> {
    pub fn line(&self, context: &Context, width: usize) -> Line {
        let mut badges = self.badges(context, width);
        let room = width.saturating_sub(badges.width());
        let with_date = self.position(context, "%a %-d %b %H:%M");
        if with_date.width() + MIN_WIDTH_BESIDE_DATE <= room {
            badges.append(&with_date);
        } else {
            let short = self.position(context, "%H:%M");
            if short.width() + NAME.len() < room {
                badges.append(&short);
            }
        }

        let mut line = Line::new(NAME, ThemeColor::Accent.bold());

        let title = self.title(context.session);
        if let Some(title) = title.as_ref().or(self.heading.fallback_title.as_ref())
            && badges.width() + MIN_WIDTH_FOR_TITLE <= width
        {
            line.push(" · ", ThemeColor::Faint);
            line.push(title, ThemeColor::Text.bold());
        }

        line.spread(&badges.clipped(width.saturating_sub(NAME.len() + 1)), width)
    }

    /// The turn and the time of the selected block. `format` is as for `strftime`.
    fn position(&self, context: &Context, format: &str) -> Line {
        let Some(selected) = self.selected else {
            return Line::default();
        };
        let entry = &context.session.conversation()[selected];

        let number = self.turns.number_of(entry.turn);
        let mut line = muted("  turn ")
            .and(number.to_string(), ThemeColor::Text.bold())
            .and(format!("/{}", self.turns.count()), ThemeColor::Muted);
        if let Some(at) = entry.at() {
            let time = context.appearance.local(at).strftime(format).to_string();
            line.push(" · ", ThemeColor::Faint);
            line.push(&time, ThemeColor::Muted);
        }
        line
    }

    fn title(&self, session: &Session) -> Option<String> {
        let conversation = session.conversation();
        let transcript = &session.transcript;
        let Some(thread) = self.leaf.map(|leaf| conversation[leaf].thread) else {
            return transcript.title();
        };

        if conversation[thread].is_sub_agent {
            let cost = session.ledger.thread(thread).headline();
            let title = transcript.thread_title(thread).unwrap_or_default();
            Some(format!("↳ sub-agent {cost} · {title}"))
        } else if Some(thread) == conversation.main_thread() {
            transcript.title()
        } else {
            transcript.thread_title(thread)
        }
    }

    fn badges(&self, context: &Context, width: usize) -> Line {
        let mut line = match &self.heading.wide_badge {
            Some(badge) if width >= WIDE => badge.clone(),
            Some(_) | None => self.heading.badge.clone(),
        };

        if self.findings > 0 {
            let next_error = TranscriptAction::Jump(Landmark::Error, Direction::Forward);
            let key = context
                .keymap
                .mention(Action::Viewer(ViewerAction::Transcript(next_error)));
            let count = figures::count(self.findings, "finding");
            line.push(&format!("  ✗ {count} ({key})"), ThemeColor::Error);
        }

        if let Some(kind) = self.filter {
            line.push(&format!("  only {kind}"), ThemeColor::Warning);
        }

        let threads = context.session.conversation().thread_ids().len();
        if threads > 1 && !self.heading.omits_threads {
            let key = context.keymap.mention(threads::LISTING.action());
            line.push(&format!("  {threads} threads ({key})"), ThemeColor::Muted);
        }
        line
    }
}
