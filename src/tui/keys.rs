//! Keys as they are written, and which action each one has.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::actions::{Action, Scope, TABLE};

const NAMED: [(&str, KeyCode); 14] = [
    ("enter", KeyCode::Enter),
    ("esc", KeyCode::Esc),
    ("tab", KeyCode::Tab),
    ("space", KeyCode::Char(' ')),
    ("backspace", KeyCode::Backspace),
    ("delete", KeyCode::Delete),
    ("up", KeyCode::Up),
    ("down", KeyCode::Down),
    ("left", KeyCode::Left),
    ("right", KeyCode::Right),
    ("home", KeyCode::Home),
    ("end", KeyCode::End),
    ("pageup", KeyCode::PageUp),
    ("pagedown", KeyCode::PageDown),
];

const MODIFIERS: [(&str, KeyModifiers); 3] = [
    ("ctrl", KeyModifiers::CONTROL),
    ("alt", KeyModifiers::ALT),
    ("shift", KeyModifiers::SHIFT),
];

/// Normalised, so that a key as written equals that key as any terminal reports it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key {
    pub code: KeyCode,
    pub modifiers: KeyModifiers,
}

impl Key {
    fn new(code: KeyCode, modifiers: KeyModifiers) -> Self {
        const ALT_GR: KeyModifiers = KeyModifiers::CONTROL.union(KeyModifiers::ALT);
        let unshifted = modifiers - KeyModifiers::SHIFT;
        let (code, modifiers) = match code {
            KeyCode::BackTab => (KeyCode::Tab, modifiers | KeyModifiers::SHIFT),
            // Most terminals send one byte for all three.
            KeyCode::Char('7' | '/' | '-') if unshifted == KeyModifiers::CONTROL => {
                (KeyCode::Char('_'), unshifted)
            }
            // Windows reports AltGr as Ctrl+Alt.
            KeyCode::Char(c) if unshifted == ALT_GR && !c.is_ascii_alphanumeric() => {
                (code, KeyModifiers::NONE)
            }
            KeyCode::Char(c) if unshifted != modifiers => {
                (KeyCode::Char(c.to_ascii_uppercase()), unshifted)
            }
            _ => (code, modifiers),
        };
        Self { code, modifiers }
    }

    /// The character that it types, if it does.
    pub fn character(self) -> Option<char> {
        self.code.as_char().filter(|_| self.modifiers.is_empty())
    }

    /// The letter that was pressed with Ctrl.
    pub fn control(self) -> Option<char> {
        self.code
            .as_char()
            .filter(|_| self.modifiers == KeyModifiers::CONTROL)
    }
}

impl From<KeyEvent> for Key {
    fn from(event: KeyEvent) -> Self {
        Self::new(event.code, event.modifiers)
    }
}

impl FromStr for Key {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let (mut rest, mut modifiers) = (written, KeyModifiers::NONE);
        let modifier = |word: &str| {
            MODIFIERS
                .iter()
                .find(|known| known.0.eq_ignore_ascii_case(word))
                .map(|known| known.1)
        };
        while let Some((flag, after)) = rest
            .split_once(['+', '-'])
            .and_then(|(word, after)| Some((modifier(word)?, after)))
        {
            (rest, modifiers) = (after, modifiers | flag);
        }
        let named = NAMED
            .iter()
            .find(|known| known.0.eq_ignore_ascii_case(rest))
            .map(|known| known.1);
        let function = || {
            rest.strip_prefix(['f', 'F'])?
                .parse()
                .ok()
                .filter(|number| (1..=24).contains(number))
                .map(KeyCode::F)
        };
        let character = || {
            rest.parse().ok().map(|c: char| {
                KeyCode::Char(if modifiers.contains(KeyModifiers::CONTROL) {
                    c.to_ascii_lowercase()
                } else {
                    c
                })
            })
        };
        let code = named.or_else(function).or_else(character);
        code.map(|code| Self::new(code, modifiers)).ok_or_else(|| {
            format!("`{written}` is not a key; write one such as \"ctrl+k\", \"f2\" or \"G\"")
        })
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        MODIFIERS
            .iter()
            .filter(|known| self.modifiers.contains(known.1))
            .try_for_each(|known| write!(formatter, "{}+", known.0))?;
        match NAMED.iter().find(|known| known.1 == self.code) {
            Some((name, _)) => formatter.write_str(name),
            None => write!(formatter, "{}", self.code),
        }
    }
}

/// The user's keys come first, so that they win over a default.
#[derive(Clone, Debug)]
pub struct Keymap(Vec<(Key, Action, Scope)>);

impl Keymap {
    pub fn new(overrides: &BTreeMap<String, Vec<String>>) -> Result<Self, String> {
        let mut bindings = Vec::new();
        for (name, keys) in overrides {
            let spec = Action::named(name).ok_or_else(|| {
                format!("unknown action `{name}`; the help screen (F1) names them all")
            })?;
            for key in keys {
                bindings.push((key.parse()?, spec.action, spec.scope));
            }
        }
        let taken: Vec<_> = bindings
            .iter()
            .map(|&(key, _, scope)| (key, scope))
            .collect();
        for spec in TABLE
            .iter()
            .filter(|spec| !overrides.contains_key(spec.action.name()))
        {
            for key in spec.keys.split_whitespace() {
                let key = key.parse()?;
                let is_taken = taken.iter().any(|&(other, scope)| {
                    other == key
                        && (scope == spec.scope || !matches!(scope, Scope::Details | Scope::Replay))
                });
                bindings.extend((!is_taken).then_some((key, spec.action, spec.scope)));
            }
        }
        Ok(Self(bindings))
    }

    /// The key's action in the first of these scopes where it has one.
    pub fn action(&self, key: Key, scopes: &[Scope]) -> Option<Action> {
        scopes
            .iter()
            .find_map(|scope| {
                self.0
                    .iter()
                    .find(|bound| bound.0 == key && bound.2 == *scope)
            })
            .map(|bound| bound.1)
    }

    pub fn keys(&self, action: Action) -> impl Iterator<Item = Key> {
        self.0
            .iter()
            .filter(move |bound| bound.1 == action)
            .map(|bound| bound.0)
    }

    pub fn label(&self, action: Action) -> String {
        self.keys(action)
            .map(|key| key.to_string())
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// How to name an action in a sentence: its first key, or else its slash command.
    pub fn mention(&self, action: Action) -> String {
        self.keys(action)
            .next()
            .map_or_else(|| format!("/{}", action.name()), |key| key.to_string())
    }
}
