//! Routes keys, pastes and the mouse to whatever has the focus.

use crossterm::event::{Event, KeyCode, KeyEventKind, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::actions::{Action, Scope};
use super::app::{App, Focus};
use super::editor::{Editor, pasted};
use super::keys::Key;
use super::later::Later;
use super::scroll::Motion;
use super::transcript::Search;

const WHEEL_LINES: isize = 3;

fn key_of(event: &Event) -> Option<Key> {
    event
        .as_key_event()
        .filter(|key| key.kind != KeyEventKind::Release)
        .map(Key::from)
}

/// What a key would type if it were part of a paste.
fn as_text(key: Key) -> Option<char> {
    match (key.code, key.control()) {
        (KeyCode::Enter, _) | (_, Some('j')) => Some('\n'),
        (KeyCode::Tab, _) => Some('\t'),
        _ => key.character(),
    }
}

impl App {
    pub(super) fn take_input(&mut self, events: &[Event]) {
        let is_noise = |event: &&Event| {
            event
                .as_key_event()
                .is_some_and(|key| key.kind == KeyEventKind::Release)
        };
        let events: Vec<_> = events.iter().filter(|event| !is_noise(event)).collect();
        let mut rest = &events[..];
        while let [event, later @ ..] = rest {
            // The key may be an answer to the question that saving a block asks.
            Later::insist(&mut self.taking);
            self.finish_taking()
                .unwrap_or_else(|refused| self.refuse(refused));
            self.catch_up();
            rest = later;
            let outcome = match event {
                Event::Paste(text) => {
                    self.paste(&pasted(text));
                    Ok(())
                }
                Event::Mouse(mouse) => self.use_mouse(*mouse),
                Event::Key(_) if let Some(text) = self.unbracketed_paste(event, later) => {
                    rest = &later[text.chars().count() - 1..];
                    self.paste(&pasted(&text));
                    Ok(())
                }
                Event::Key(key) => self.press((*key).into(), !later.is_empty()),
                _ => Ok(()),
            };
            outcome.unwrap_or_else(|refused| self.refuse(refused));
        }
    }

    /// Nobody types more text in the same instant as Enter. Sending there would bill a paste line by line.
    fn unbracketed_paste(&self, event: &Event, later: &[&Event]) -> Option<String> {
        let composer = &self
            .source
            .chatting()
            .filter(|_| self.focus == Focus::Composer && self.overlays.is_empty())?
            .composer;
        key_of(event).filter(|key| key.code == KeyCode::Enter || key.code == KeyCode::Tab)?;
        let run: String = std::iter::once(&event)
            .chain(later)
            .map_while(|event| as_text(key_of(event)?))
            .collect();
        let goes_on = run
            .split_once('\n')
            .is_some_and(|(_, after)| after.contains(|c: char| c != '\n' && c != '\t'));
        let is_command =
            composer.text().starts_with('/') || composer.text().is_empty() && run.starts_with('\t');
        (goes_on && !is_command).then_some(run)
    }

    fn paste(&mut self, text: &str) {
        let one_line = || text.lines().next().unwrap_or_default();
        match (&mut self.source.chatting_mut(), &self.search_input) {
            _ if !self.overlays.is_empty() => {
                self.edit_in_overlay(|input| input.insert(one_line()))
            }
            (_, Some(_)) => self.edit_search(|input| input.insert(one_line())),
            (Some(chatting), _) => {
                chatting.composer.insert(text);
                self.focus = Focus::Composer;
            }
            (None, _) => {}
        }
    }

    fn press(&mut self, key: Key, is_in_burst: bool) -> anyhow::Result<()> {
        self.toast = None;
        if !self.overlays.is_empty() && !self.has_question() {
            return self.press_in_overlay(key);
        }
        if self.search_input.is_some() {
            self.press_in_search(key);
            return Ok(());
        }
        if self.answer_question(key, is_in_burst) {
            return Ok(());
        }
        let scopes: &[Scope] = match self.focus {
            Focus::Composer if key.character().is_some() => &[],
            Focus::Composer => &[Scope::Composer, Scope::Chat, Scope::Anywhere],
            Focus::Details => &[
                Scope::Details,
                Scope::Transcript,
                Scope::Chat,
                Scope::Anywhere,
            ],
            Focus::Transcript if self.source.replay().is_some() => {
                &[Scope::Replay, Scope::Transcript, Scope::Anywhere]
            }
            Focus::Transcript => &[Scope::Transcript, Scope::Chat, Scope::Anywhere],
        };
        let action = self.keymap.action(key, scopes);
        if self.focus == Focus::Composer && self.press_in_composer(key, action) {
            return Ok(());
        }
        self.perform(action.map(|action| action.with("")));
        Ok(())
    }

    fn press_in_search(&mut self, key: Key) {
        let is_cancel = matches!(
            self.keymap.action(key, &[Scope::Anywhere]),
            Some(Action::Back | Action::Interrupt)
        ) && key.character().is_none();
        if key.code != KeyCode::Enter && !is_cancel {
            return self.edit_search(|input| input.press(key));
        }
        if let Some((_, origin)) = self.search_input.take().filter(|_| is_cancel) {
            self.pane.search = None;
            self.pane
                .select(self.source.scene(&self.session, self.now), origin);
        }
    }

    fn edit_search(&mut self, edit: impl FnOnce(&mut Editor)) {
        let Some((input, origin)) = &mut self.search_input else {
            return;
        };
        edit(input);
        if self
            .pane
            .search
            .as_ref()
            .is_none_or(|search| search.text != input.text())
        {
            self.pane.search = Search::new(input.text(), *origin);
        }
    }

    fn use_mouse(&mut self, mouse: MouseEvent) -> anyhow::Result<()> {
        let (at, areas) = (Position::new(mouse.column, mouse.row), self.areas);
        let scene = self.source.scene(&self.session, self.now);
        let detail = self.detail.as_mut().filter(|_| areas.detail.contains(at));
        let wheel = match mouse.kind {
            MouseEventKind::ScrollDown => Some(Motion::Lines(WHEEL_LINES)),
            MouseEventKind::ScrollUp => Some(Motion::Lines(-WHEEL_LINES)),
            MouseEventKind::Down(MouseButton::Left) => None,
            _ => return Ok(()),
        };
        match (wheel, detail) {
            (Some(motion), _) if !self.overlays.is_empty() => self.scroll_overlay(motion),
            (None, _) if !self.overlays.is_empty() => return self.click_in_overlay(at),
            (Some(motion), Some(detail)) => detail.scroll(motion),
            (Some(motion), None) => self.pane.scroll(scene, motion),
            (None, Some(detail)) => {
                self.focus = Focus::Details;
                match at.y - areas.detail.y {
                    0 => detail.click_tab((at.x - areas.detail.x).saturating_sub(2).into()),
                    y => detail.click((y - 1).into()),
                }
            }
            (None, None) if areas.transcript.contains(at) => {
                self.focus = Focus::Transcript;
                self.pane.click(scene, (at.y - areas.transcript.y).into());
            }
            (None, None) if areas.dock.contains(at) && self.source.chatting().is_some() => {
                self.focus = Focus::Composer
            }
            (None, None) if areas.dock.contains(at) => {
                let fraction = f64::from(at.x.saturating_sub(areas.dock.x + 1))
                    / f64::from(areas.dock.width.saturating_sub(3).max(1));
                self.steer_replay(|replay, session| replay.seek_to(fraction, session));
            }
            (None, None) => {}
        }
        Ok(())
    }
}
