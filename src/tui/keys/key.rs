//! A key, as the config writes it and as a terminal reports it.

use std::fmt;
use std::str::FromStr;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

const NAMED_KEYS: [(&str, KeyCode); 14] = [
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

const NAMED_MODIFIERS: [(&str, KeyModifiers); 3] = [
    ("ctrl", KeyModifiers::CONTROL),
    ("alt", KeyModifiers::ALT),
    ("shift", KeyModifiers::SHIFT),
];

/// Windows reports AltGr as Ctrl+Alt.
const ALT_GR: KeyModifiers = KeyModifiers::CONTROL.union(KeyModifiers::ALT);

/// A key press, normalised so that a key as written equals that key as any terminal reports it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key {
    pub code: KeyCode,
    pub modifiers: KeyModifiers,
}

/// Text that names no key.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a key; write one such as \"ctrl+k\", \"f2\" or \"G\"")]
pub struct UnknownKey(String);

impl Key {
    fn new(mut code: KeyCode, mut modifiers: KeyModifiers) -> Self {
        if code == KeyCode::BackTab {
            code = KeyCode::Tab;
            modifiers |= KeyModifiers::SHIFT;
        }

        if let KeyCode::Char(character) = code {
            let is_shifted = modifiers.contains(KeyModifiers::SHIFT);
            modifiers -= KeyModifiers::SHIFT;

            if modifiers == KeyModifiers::CONTROL && matches!(character, '7' | '/' | '-') {
                // Most terminals send one byte for these three and Ctrl+_.
                code = KeyCode::Char('_');
            } else if modifiers == ALT_GR && !character.is_ascii_alphanumeric() {
                modifiers = KeyModifiers::NONE;
            } else if is_shifted {
                code = KeyCode::Char(character.to_ascii_uppercase());
            }
        }

        Self { code, modifiers }
    }

    /// The character that it types, if it does.
    pub fn character(self) -> Option<char> {
        self.character_with(KeyModifiers::NONE)
    }

    /// The character that was pressed with Ctrl.
    pub fn control(self) -> Option<char> {
        self.character_with(KeyModifiers::CONTROL)
    }

    /// The character that was pressed with Alt.
    pub fn alt(self) -> Option<char> {
        self.character_with(KeyModifiers::ALT)
    }

    fn character_with(self, modifiers: KeyModifiers) -> Option<char> {
        if self.modifiers != modifiers {
            return None;
        }
        self.code.as_char()
    }
}

impl From<KeyEvent> for Key {
    fn from(event: KeyEvent) -> Self {
        Self::new(event.code, event.modifiers)
    }
}

impl FromStr for Key {
    type Err = UnknownKey;

    fn from_str(written: &str) -> Result<Self, UnknownKey> {
        let mut rest = written;
        let mut modifiers = KeyModifiers::NONE;
        while let Some((word, after)) = rest.split_once(['+', '-'])
            && let Some(modifier) = look_up(&NAMED_MODIFIERS, word)
        {
            modifiers |= modifier;
            rest = after;
        }

        match parse_code(rest, modifiers) {
            Some(code) => Ok(Self::new(code, modifiers)),
            None => Err(UnknownKey(written.to_owned())),
        }
    }
}

fn parse_code(name: &str, modifiers: KeyModifiers) -> Option<KeyCode> {
    if let Some(code) = look_up(&NAMED_KEYS, name) {
        return Some(code);
    }
    if let Some(digits) = name.strip_prefix(['f', 'F'])
        && let Ok(number @ 1..=24) = digits.parse()
    {
        return Some(KeyCode::F(number));
    }

    let mut character: char = name.parse().ok()?;
    if modifiers.contains(KeyModifiers::CONTROL) {
        character.make_ascii_lowercase();
    }
    Some(KeyCode::Char(character))
}

fn look_up<T: Copy>(names: &[(&str, T)], wanted: &str) -> Option<T> {
    let (_, value) = names
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(wanted))?;
    Some(*value)
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for (name, modifier) in NAMED_MODIFIERS {
            if self.modifiers.contains(modifier) {
                write!(formatter, "{name}+")?;
            }
        }

        match NAMED_KEYS.iter().find(|(_, code)| *code == self.code) {
            Some((name, _)) => formatter.write_str(name),
            None => write!(formatter, "{}", self.code),
        }
    }
}
