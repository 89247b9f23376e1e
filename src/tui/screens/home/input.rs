//! Keys and clicks in Home, and which of them have to wait for a job.

use ratatui::layout::Position;

use super::header::View;
use super::report::ReportView;
use super::screen::HomeScreen;
use crate::tui::actions::{Action, AppAction, HomeAction, Scope};
use crate::tui::component::{Context, Outcome};
use crate::tui::input::Input;
use crate::tui::keys::{Key, Keymap};
use crate::tui::motion::Motion;
use crate::tui::overlays::help;
use crate::tui::widgets::list::ListAction;

impl HomeScreen {
    /// Whether this input depends on a job that has not ended.
    pub fn must_wait(&mut self, input: &Input, context: &Context) -> bool {
        let is_busy = self.changes.is_busy() || self.resuming.is_some();
        if self.listing.is_some() || self.is_outdated || is_busy {
            return true;
        }

        let action = input
            .key()
            .and_then(|key| self.action_of(key, context.keymap));
        match (action, self.view) {
            (Some(Action::Home(HomeAction::Resume)), _) if self.library.survey.is_none() => true,
            (Some(Action::Home(HomeAction::Open)), View::Conversations) => {
                self.conversations.is_unsettled(&self.library)
            }
            (
                Some(Action::Home(HomeAction::Open | HomeAction::Sideways(_) | HomeAction::Step)),
                _,
            ) => {
                self.catch_up(context);
                self.spending.is_working() || self.report().is_some_and(ReportView::is_working)
            }
            _ => false,
        }
    }

    /// In the list of conversations, the keys that edit a text are for its field.
    fn action_of(&self, key: Key, keymap: &Keymap) -> Option<Action> {
        let is_typing = self.view == View::Conversations;
        if is_typing && key.character().is_some() {
            return None;
        }

        match keymap.action(key, &[Scope::Home, Scope::Transcript, Scope::Anywhere])? {
            Action::Home(HomeAction::Sideways(_)) if is_typing => None,
            action @ (Action::Home(_) | Action::App(AppAction::Back | AppAction::Quit)) => {
                Some(action)
            }
            action if action.motion().is_some() || action == help::LISTING.action() => Some(action),
            _ => None,
        }
    }

    pub fn on_input(&mut self, input: &Input, context: &mut Context) -> Outcome {
        if self.changes.is_asking() {
            self.changes.on_input(input, context);
            return Ok(None);
        }

        if let Some(key) = input.key() {
            let action = self.action_of(key, context.keymap);
            if action == Some(Action::App(AppAction::Back)) {
                return Ok(self.go_back(context));
            }
            if context.keymap.is_cancel(key) {
                return Ok(Some(self.leave()));
            }
            if let Some(action) = action {
                let Some(motion) = action.motion() else {
                    return Ok(Some(action.into()));
                };
                self.move_cursor(motion, None);
                return Ok(None);
            }
        }

        if let Input::Wheel(at, motion) = *input {
            self.move_cursor(motion, Some(at));
            return Ok(None);
        }

        match ListAction::of_input(input) {
            ListAction::Move(motion) => self.move_cursor(motion, None),
            ListAction::Click(at) if self.header_area.contains(at) => {
                let clicked = View::at((at.x - self.header_area.x).into());
                self.switch_to(clicked.unwrap_or(self.view));
            }
            ListAction::Click(at) => {
                let is_on_the_cursor = match self.view {
                    View::Conversations => self.conversations.click(at, &self.library),
                    View::Spending => self.spending.click(at),
                    View::Advisor => self.advisor.click(at),
                    View::Cache => self.cache.click(at),
                };
                if is_on_the_cursor {
                    return self.update(HomeAction::Open, context);
                }
            }
            ListAction::Narrow if self.view == View::Conversations => {
                self.conversations.edit(input, &self.library, context);
            }
            ListAction::Narrow | ListAction::Choose => {}
        }
        Ok(None)
    }

    /// `pointer` is where the wheel was turned.
    fn move_cursor(&mut self, motion: Motion, pointer: Option<Position>) {
        match self.view {
            View::Conversations => self.conversations.move_cursor(motion, &self.library),
            View::Spending => self.spending.move_cursor(motion),
            View::Advisor => self.advisor.move_cursor(motion, pointer),
            View::Cache => self.cache.move_cursor(motion, pointer),
        }
    }
}
