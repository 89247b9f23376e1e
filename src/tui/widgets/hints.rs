//! The line of useful keys at the foot of the screen.

use crate::text::{Line, ThemeColor};
use crate::tui::actions::Action;
use crate::tui::keys::{Key, Keymap};

const GAP: &str = "   ";

/// An action, or two that go opposite ways, and what to call them.
pub struct Hint {
    actions: Vec<Action>,
    label: &'static str,
}

impl Hint {
    pub fn new(action: Action, label: &'static str) -> Self {
        Self {
            actions: vec![action],
            label,
        }
    }

    pub fn pair(first: Action, second: Action, label: &'static str) -> Self {
        Self {
            actions: vec![first, second],
            label,
        }
    }
}

/// The hints of the moment, and a status to their right.
#[derive(Default)]
pub struct HintBar {
    /// The most useful first. The last is always shown.
    pub hints: Vec<Hint>,
    pub status: Line,
    /// Letters are being typed, so they are no keys to hint at.
    pub is_typing: bool,
}

impl HintBar {
    /// Puts a hint ahead of the others, unless one of them is for the same keys.
    pub fn offer_first(&mut self, hint: Hint) {
        if self.hints.iter().all(|other| other.actions != hint.actions) {
            self.hints.insert(0, hint);
        }
    }

    /// As many hints as fit, with the user's own keys.
    pub fn line(&self, keymap: &Keymap, width: usize) -> Line {
        let mut hints: Vec<Line> = self
            .hints
            .iter()
            .filter_map(|hint| self.hint_line(hint, keymap))
            .collect();

        let room = width.saturating_sub(self.status.width() + 1) + GAP.len();
        while hints.len() > 1 && hints.iter().map(Line::width).sum::<usize>() > room {
            hints.remove(hints.len() - 2);
        }

        let joined = hints.iter().fold(Line::default(), Line::then);
        joined.trimmed().spread(&self.status, width)
    }

    /// `None` if one of its actions has no key that works now.
    fn hint_line(&self, hint: &Hint, keymap: &Keymap) -> Option<Line> {
        let mut keys = Vec::new();
        for &action in &hint.actions {
            keys.push(self.best_key(action, keymap)?.to_string());
        }

        let label = format!(" {}{GAP}", hint.label);
        Some(Line::new(keys.join(" "), ThemeColor::Text).and(label, ThemeColor::Muted))
    }

    fn best_key(&self, action: Action, keymap: &Keymap) -> Option<Key> {
        let letter = keymap.keys(action).find(|key| key.character().is_some());
        let other = keymap.keys(action).find(|key| key.character().is_none());
        if self.is_typing {
            other
        } else {
            letter.or(other)
        }
    }
}
