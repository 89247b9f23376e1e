//! Routing keys, clicks and the wheel to the viewer's panes.

use ratatui::layout::Position;

use super::search_field::SearchRequest;
use super::state::{Focus, Viewer};
use crate::tui::actions::{Action, Scope, ViewerAction};
use crate::tui::component::{Context, Request};
use crate::tui::input::Input;
use crate::tui::keys::Key;
use crate::tui::motion::Motion;
use crate::tui::panes::detail::DetailAction;

impl Viewer {
    /// Keys wait for a block that is being extracted, since they may be for the dialog that follows.
    /// And a key acts on the content of a tab, never on its placeholder.
    pub fn must_wait(&mut self, input: &Input, context: &Context) -> bool {
        if self.extracting.is_some() {
            return true;
        }

        let scopes = [Scope::Transcript, Scope::Anywhere];
        let action = input
            .key()
            .and_then(|key| self.action_of(key, &scopes, context));
        let uses_content = matches!(
            action,
            Some(Action::Viewer(
                ViewerAction::Move(_) | ViewerAction::Fold | ViewerAction::Copy(_)
            ))
        );

        let selected = self.transcript.selected();
        match (self.focused_detail(), selected) {
            (Some(detail), Some(row)) => uses_content && detail.is_loading(row, context),
            (None, _) | (_, None) => false,
        }
    }

    fn action_of(&self, key: Key, scopes: &[Scope], context: &Context) -> Option<Action> {
        if self.focus != Focus::Details {
            return context.keymap.action(key, scopes);
        }
        let scopes = [
            Scope::Details,
            Scope::Transcript,
            Scope::Chat,
            Scope::Anywhere,
        ];
        context.keymap.action(key, &scopes)
    }

    /// `scopes` are those in which keys are looked up while the transcript has the focus.
    pub fn on_input(
        &mut self,
        input: &Input,
        scopes: &[Scope],
        context: &Context,
    ) -> Option<Request> {
        match input {
            Input::Key(..) | Input::Paste(_) if self.is_typing_search() => {
                self.on_search_input(input, context);
            }
            Input::Key(key, _) => return self.action_of(*key, scopes, context).map(Request::from),
            Input::Paste(_) => {}
            Input::Drag(at) => self.drag(*at, context),
            Input::Click(at) => self.click(*at, context),
            Input::Wheel(at, motion) => self.turn_wheel(*at, *motion, context),
        }
        None
    }

    fn on_search_input(&mut self, input: &Input, context: &Context) {
        let Some(field) = &mut self.search_field else {
            return;
        };

        match field.on_input(input, context.keymap) {
            Some(SearchRequest::Search) => self.transcript.search_for(field.text(), field.origin()),
            Some(SearchRequest::Accept) => self.search_field = None,
            Some(SearchRequest::Cancel) => {
                let render_context = self.annotations.over(context);
                self.transcript
                    .cancel_search(field.origin(), render_context);
                self.search_field = None;
            }
            None => {}
        }
    }

    fn click(&mut self, at: Position, context: &Context) {
        self.holds_scrollbar = false;

        if let Some(detail) = &mut self.detail
            && detail.contains(at)
        {
            self.focus = Focus::Details;
            detail.update(DetailAction::Click(at));
        } else if self.areas.scrollbar.contains(at) && self.transcript.has_scrollbar() {
            self.click_scrollbar(at, context);
        } else if self.areas.sidebar.contains(at) {
            if let Some(row) = self
                .sidebar
                .row_at(usize::from(at.y - self.areas.sidebar.y))
            {
                self.go_to_row(row, context);
            }
        } else if self.areas.transcript.contains(at) {
            self.focus = Focus::Transcript;
            let line = at.y - self.areas.transcript.y;
            self.transcript
                .click(line.into(), self.annotations.over(context));
        }
    }

    fn click_scrollbar(&mut self, at: Position, context: &Context) {
        self.holds_scrollbar = true;
        let cell = usize::from(at.y - self.areas.scrollbar.y);
        self.transcript
            .go_to_mark(cell, self.annotations.over(context));
    }

    /// The thumb follows the mouse wherever that strays.
    fn drag(&mut self, at: Position, context: &Context) {
        if self.holds_scrollbar {
            let cell = usize::from(at.y.saturating_sub(self.areas.scrollbar.y));
            self.transcript
                .scroll_to_cell(cell, self.annotations.over(context));
        }
    }

    fn turn_wheel(&mut self, at: Position, motion: Motion, context: &Context) {
        if let Some(detail) = &mut self.detail
            && detail.contains(at)
        {
            detail.update(DetailAction::Move(motion));
        } else {
            self.transcript
                .scroll(motion, self.annotations.over(context));
        }
    }
}
