//! Asking before a local tool runs.

use std::time::Duration;

use ratatui::layout::Rect;

use super::Chatting;
use crate::chat::Answer;
use crate::model::{Timestamp, TurnKey};
use crate::session::Session;
use crate::text::sanitise::reveal;
use crate::text::{Document, Form, Line, Section, ThemeColor};
use crate::tui::actions::{Action, Scope};
use crate::tui::app::App;
use crate::tui::canvas::{self, Canvas, Labels};
use crate::tui::keys::Key;
use crate::tui::scroll::{Motion, Pager};

/// A key this soon after the last is the rest of a word, not an answer.
const TYPING_PAUSE: Duration = Duration::from_millis(350);

pub struct Approval {
    /// The turn, and how many entries it had: together they name one question.
    question: (TurnKey, usize),
    pager: Pager,
    shown_at: Timestamp,
    has_shown_the_end: bool,
}

impl Chatting {
    fn current_question(&self, session: &Session) -> Option<(TurnKey, usize)> {
        let (run, conversation) = (self.chat.question()?.0, session.conversation());
        let entries = &conversation[conversation.turn_of(run.turn)?].entries;
        Some((
            run.turn,
            entries
                .iter()
                .filter(|&&entry| {
                    matches!(conversation[entry].kind(), crate::model::Kind::Result(_))
                })
                .count(),
        ))
    }

    /// Draws the question at the bottom of `area`, if there is one.
    pub(in crate::tui) fn draw_approval(
        &mut self,
        canvas: &mut Canvas,
        area: Rect,
        session: &Session,
        now: Timestamp,
    ) {
        let Some((question, (_, invocation))) =
            self.current_question(session).zip(self.chat.question())
        else {
            return self.approval = None;
        };
        self.approval
            .take_if(|approval| approval.question != question);
        let approval = self.approval.get_or_insert_with(|| {
            let command = Document::new(vec![Section::new(
                Form::Output(ThemeColor::Text),
                reveal(&invocation.shown),
            )]);
            Approval {
                question,
                pager: command.into(),
                shown_at: now,
                has_shown_the_end: false,
            }
        });
        let (width, height) = canvas::size(canvas::inside(area));
        let (lines, has_more) = approval.pager.view(width, height);
        approval.has_shown_the_end |= !has_more && height > 0 && width > 0;
        let height = (lines.len().max(1) as u16 + 2).min(area.height);
        let area = Rect {
            y: area.bottom() - height,
            height,
            ..area
        };
        let keys = if approval.has_shown_the_end {
            "y run · n decline · a allow for this conversation · esc stop"
        } else {
            "↓ more below: space scrolls · n decline"
        };
        let title = Line::new(
            format!("Run this with {}?", invocation.tool),
            ThemeColor::Warning.bold(),
        );
        canvas.frame(
            area,
            ThemeColor::Warning,
            Labels {
                title,
                foot: Line::new(keys, ThemeColor::Warning),
                ..Labels::default()
            },
        );
        canvas.text(canvas::inside(area), lines);
        canvas.cursor = None;
    }
}

impl App {
    pub(in crate::tui) fn has_question(&self) -> bool {
        self.source
            .chatting()
            .is_some_and(|chatting| chatting.chat.question().is_some())
    }

    /// Whether the key was for the question. Only one that was pressed with the question on screen can be.
    pub(in crate::tui) fn answer_question(&mut self, key: Key, is_in_burst: bool) -> bool {
        let Some(chatting) = self.source.chatting_mut() else {
            return false;
        };
        let question = chatting.current_question(&self.session);
        let is_typing = is_in_burst
            || chatting
                .last_typed
                .is_some_and(|last| self.now.since(last) < TYPING_PAUSE);
        let Some(approval) = chatting.approval.as_mut().filter(|approval| {
            Some(approval.question) == question && self.now >= approval.shown_at && !is_typing
        }) else {
            return false;
        };
        let motion = self
            .keymap
            .action(key, &[Scope::Transcript, Scope::Anywhere])
            .and_then(Action::motion)
            .filter(|_| key.character().is_none());
        let answer = match key.character() {
            Some('n') => Answer::No,
            Some('y') if approval.has_shown_the_end => Answer::Yes,
            Some('a') if approval.has_shown_the_end => Answer::Always,
            character => {
                let pages_on =
                    matches!(character, Some('y' | 'a' | ' ')) && !approval.has_shown_the_end;
                return motion
                    .or(pages_on.then_some(Motion::Pages(1)))
                    .inspect(|motion| approval.pager.scroll(*motion))
                    .is_some();
            }
        };
        chatting.chat.answer(&mut self.session, answer, self.now);
        self.after_turns();
        true
    }
}
