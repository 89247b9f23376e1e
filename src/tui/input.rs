//! Terminal events as components see them, with typing told apart from pasting.
//!
//! A terminal without bracketed paste sends pasted text as keys, all at once. A slow link or a script
//! sends typed words at once too, but no more text in the same instant as Enter or Tab.

use std::collections::VecDeque;

use crossterm::event::{Event, KeyCode, KeyEventKind, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::keys::Key;
use super::motion::Motion;

const WHEEL_LINES: isize = 3;
/// A slow link can deliver two or three typed keys together.
const MIN_BURST_KEYS: usize = 4;

/// How a piece of text got here. Only typed text may attach a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Typed,
    /// Pasted, or of an origin that is no longer known.
    Pasted,
}

/// One thing that the user did.
#[derive(Clone, Debug)]
pub enum Input {
    Key(Key, Origin),
    Paste(String),
    Click(Position),
    /// The mouse moved with its button held.
    Drag(Position),
    Wheel(Position, Motion),
}

impl Input {
    fn from_event(event: Event) -> Option<Self> {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => {
                Some(Self::Key(key.into(), Origin::Typed))
            }
            // Terminals send a bare carriage return for a line break.
            Event::Paste(text) => Some(Self::Paste(text.replace("\r\n", "\n").replace('\r', "\n"))),
            Event::Mouse(mouse) => Self::from_mouse(mouse),
            _ => None,
        }
    }

    fn from_mouse(mouse: MouseEvent) -> Option<Self> {
        let at = Position::new(mouse.column, mouse.row);
        match mouse.kind {
            MouseEventKind::ScrollDown => Some(Self::Wheel(at, Motion::Lines(WHEEL_LINES))),
            MouseEventKind::ScrollUp => Some(Self::Wheel(at, Motion::Lines(-WHEEL_LINES))),
            MouseEventKind::Down(MouseButton::Left) => Some(Self::Click(at)),
            MouseEventKind::Drag(MouseButton::Left) => Some(Self::Drag(at)),
            _ => None,
        }
    }

    pub fn key(&self) -> Option<Key> {
        let Self::Key(key, _) = self else {
            return None;
        };
        Some(*key)
    }

    /// The character that this key stands for if it is part of a paste.
    fn pasted_character(&self) -> Option<char> {
        let key = self.key()?;
        if key.code == KeyCode::Enter || key.control() == Some('j') {
            return Some('\n');
        }
        if key.code == KeyCode::Tab {
            return Some('\t');
        }
        key.character()
    }
}

/// Whether characters that arrived together were pasted. Windows never marks a paste.
fn is_paste(text: &str) -> bool {
    let goes_on_past_a_break = text.trim_end_matches(['\n', '\t']).contains(['\n', '\t']);
    text.chars().count() >= MIN_BURST_KEYS && (goes_on_past_a_break || cfg!(windows))
}

/// Input that has yet to be handled, in the batches in which it arrived.
#[derive(Default)]
pub struct InputQueue {
    /// None is empty.
    batches: VecDeque<VecDeque<Input>>,
}

impl InputQueue {
    /// Adds events that arrived together.
    pub fn push(&mut self, events: Vec<Event>) {
        let mut batch: VecDeque<Input> = events.into_iter().filter_map(Input::from_event).collect();

        let text: String = batch.iter().filter_map(Input::pasted_character).collect();
        if is_paste(&text) {
            for input in &mut batch {
                if let Input::Key(_, origin) = input {
                    *origin = Origin::Pasted;
                }
            }
        }

        if !batch.is_empty() {
            self.batches.push_back(batch);
        }
    }

    pub fn peek(&self) -> Option<&Input> {
        self.batches.front()?.front()
    }

    pub fn pop(&mut self) -> Option<Input> {
        let batch = self.batches.front_mut()?;
        let input = batch.pop_front();
        if batch.is_empty() {
            self.batches.pop_front();
        }
        input
    }

    /// Turns the next keys into one paste, if they start with Enter or Tab and go on past a line
    /// break. Nobody types more in the same instant as Enter, and sending there would bill a paste
    /// line by line.
    pub fn join_pasted_lines(&mut self) {
        let Some(batch) = self.batches.front_mut() else {
            return;
        };
        let next_key = batch.front().and_then(Input::key);
        if !next_key.is_some_and(|key| matches!(key.code, KeyCode::Enter | KeyCode::Tab)) {
            return;
        }

        let text: String = batch.iter().map_while(Input::pasted_character).collect();
        let Some((_, later_lines)) = text.split_once('\n') else {
            return;
        };
        if later_lines.trim_matches(['\n', '\t']).is_empty() {
            return;
        }

        batch.drain(..text.chars().count());
        batch.push_front(Input::Paste(text));
    }
}
