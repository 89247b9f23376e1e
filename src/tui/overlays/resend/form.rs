//! Choosing what to change in a request. Each choice shows at once what it needs, and may cost.

use std::sync::Arc;

use anyhow::Result;
use crossterm::event::KeyCode;
use ratatui::layout::Rect;

use super::choices::{Choices, SETTINGS};
use super::sending::Draft;
use crate::chat::resend::{CapturedRequest, request_number};
use crate::present::{note, plain};
use crate::text::{Line, ThemeColor};
use crate::tui::actions::{Action, AppAction, ViewerAction};
use crate::tui::component::Context;
use crate::tui::input::Input;
use crate::tui::jobs::{JobHandle, take_result};
use crate::tui::keys::Keymap;
use crate::tui::motion::{Direction, Motion};
use crate::tui::widgets::canvas::{Border, Canvas};
use crate::tui::widgets::dialog;

enum FormAction {
    Move(Motion),
    Step(Direction),
    Edit,
    Send,
    Close,
}

impl FormAction {
    fn of_input(input: &Input, keymap: &Keymap) -> Option<Self> {
        let key = input.key()?;
        if key.character() == Some('e') {
            return Some(Self::Edit);
        }
        if key.code == KeyCode::Enter {
            return Some(Self::Send);
        }

        match keymap.reading_action(key)? {
            Action::Viewer(ViewerAction::Move(motion)) => Some(Self::Move(motion)),
            Action::App(AppAction::NextPane) => Some(Self::Move(Motion::Lines(1))),
            Action::App(AppAction::Branch(direction)) => Some(Self::Step(direction)),
            Action::App(AppAction::Quit) => Some(Self::Close),
            _ => None,
        }
    }
}

/// What the form asks of the overlay.
pub enum FormRequest {
    Send,
    Edit(String),
    Close,
}

/// Choices, with the request that they make or the reason why they make none.
struct Worked {
    choices: Choices,
    draft: Result<Draft>,
}

/// The settings of a request, one to a row.
pub struct Form {
    choices: Choices,
    draft: Result<Draft>,
    working: Option<JobHandle<Worked>>,
    /// An edit that could not be taken, for the editor to open again.
    broken_edit: Option<String>,
    cursor: usize,
}

impl Form {
    /// This reads the whole request, and so is for a job.
    pub fn new(choices: Choices) -> Self {
        Self {
            draft: choices.draft(),
            choices,
            working: None,
            broken_edit: None,
            cursor: 0,
        }
    }

    /// `None` while the latest choice is being worked out, or if it makes no valid request.
    pub fn draft(&self) -> Option<&Draft> {
        if self.is_loading() {
            return None;
        }
        self.draft.as_ref().ok()
    }

    pub fn is_loading(&self) -> bool {
        self.working.is_some()
    }

    pub fn poll(&mut self) {
        if let Some(Worked { choices, draft }) = take_result(&mut self.working) {
            self.choices = choices;
            self.draft = draft;
        }
        if self.draft().is_some() {
            self.broken_edit = None;
        }
    }

    pub fn on_input(&mut self, input: &Input, context: &Context) -> Option<FormRequest> {
        match FormAction::of_input(input, context.keymap)? {
            FormAction::Move(motion) => {
                self.cursor = motion.applied_to(self.cursor, SETTINGS.len(), SETTINGS.len())
            }
            FormAction::Step(direction) => {
                self.choices.step(self.cursor, direction);
                let choices = self.choices.clone();
                let work = move || Worked {
                    draft: choices.draft(),
                    choices,
                };
                self.working = Some(context.jobs.start(work));
            }
            FormAction::Edit => {
                let text = self
                    .broken_edit
                    .clone()
                    .unwrap_or_else(|| self.shown_request().to_editable());
                return Some(FormRequest::Edit(text));
            }
            FormAction::Send => return self.draft().map(|_| FormRequest::Send),
            FormAction::Close => return Some(FormRequest::Close),
        }
        None
    }

    fn shown_request(&self) -> &Arc<CapturedRequest> {
        self.draft
            .as_ref()
            .map_or(&self.choices.base, |draft| &draft.request)
    }

    pub fn on_edited(&mut self, text: String, context: &Context) {
        let shown = self.shown_request().clone();
        let mut choices = self.choices.clone();
        self.broken_edit = Some(text.clone());

        self.working = Some(context.jobs.start(move || {
            let draft = choices
                .take_edit(&shown, &text)
                .map_err(|why| why.context("press e to fix the edit"));
            Worked { choices, draft }
        }));
    }

    pub fn draw(&self, canvas: &mut Canvas, screen: Rect) {
        let width = dialog::text_width(screen);
        let mut lines = self.choices.lines();
        lines.push(Line::default());

        match &self.draft {
            Ok(draft) => {
                lines.extend(plain(format!("Likely cost: {}", draft.likely_cost)).wrapped(width));
                for remark in draft.remarks() {
                    lines.extend(note(format!("· {remark}"), width));
                }
            }
            Err(why) => {
                lines.extend(Line::new(format!("✗ {why:#}"), ThemeColor::Error).wrapped(width))
            }
        }

        let title = format!(
            "Resend request {}",
            request_number(self.choices.source.exchange)
        );
        let border = Border::titled(&title, "← → change · e edit JSON · enter go on · esc close");
        let inside = dialog::draw_lines(canvas, screen, border, lines);
        canvas.highlight(inside, self.cursor);
    }
}
