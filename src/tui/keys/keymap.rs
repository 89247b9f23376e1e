//! The action table with the keys that are in force.

use std::collections::BTreeMap;

use crossterm::event::KeyCode;

use super::key::{Key, UnknownKey};
use crate::tui::actions::{Action, AppAction, Scope, Spec};

/// Why the `[keys]` of a config cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum KeymapError {
    #[error("unknown action `{0}`; the help screen (F1) names them all")]
    UnknownAction(String),
    #[error(transparent)]
    UnknownKey(#[from] UnknownKey),
}

#[derive(Clone, Copy, Debug)]
struct Binding {
    key: Key,
    action: Action,
    scope: Scope,
}

impl Binding {
    fn parse(key: &str, spec: &Spec) -> Result<Self, UnknownKey> {
        Ok(Self {
            key: key.parse()?,
            action: spec.action,
            scope: spec.scope,
        })
    }

    /// Whether this binding of the user's takes the key away from a default. The details and a
    /// replay borrow keys from the other scopes, so a binding there takes it only there. Home and a
    /// comparison are screens apart, which share only the keys that work anywhere.
    fn displaces(&self, default: &Self) -> bool {
        let is_a_screen = |scope| matches!(scope, Scope::Home | Scope::Comparison);
        let only_borrows =
            is_a_screen(self.scope) || matches!(self.scope, Scope::Details | Scope::Replay);
        let is_apart = is_a_screen(default.scope) && self.scope != Scope::Anywhere;
        self.key == default.key && (self.scope == default.scope || !(only_borrows || is_apart))
    }
}

/// Every action, and the keys that it has.
#[derive(Clone, Debug)]
pub struct Keymap {
    specs: Vec<Spec>,
    /// The user's come first, so that they win over a default.
    bindings: Vec<Binding>,
}

impl Keymap {
    pub(in crate::tui) fn from_table(
        specs: Vec<Spec>,
        overrides: &BTreeMap<String, Vec<String>>,
    ) -> Result<Self, KeymapError> {
        let mut own = Vec::new();
        for (name, keys) in overrides {
            let Some(spec) = specs.iter().find(|spec| spec.name == name) else {
                return Err(KeymapError::UnknownAction(name.clone()));
            };
            for key in keys {
                own.push(Binding::parse(key, spec)?);
            }
        }

        let mut bindings = own.clone();
        for spec in &specs {
            if overrides.contains_key(spec.name) {
                continue;
            }
            for key in spec.keys.split_whitespace() {
                let default = Binding::parse(key, spec)?;
                if !own.iter().any(|binding| binding.displaces(&default)) {
                    bindings.push(default);
                }
            }
        }

        Ok(Self { specs, bindings })
    }

    pub fn specs(&self) -> &[Spec] {
        &self.specs
    }

    pub fn spec_of(&self, action: Action) -> Option<&Spec> {
        self.specs.iter().find(|spec| spec.action == action)
    }

    /// The action of the slash command with this name.
    pub fn slash_command(&self, name: &str) -> Option<Action> {
        let spec = self.specs.iter().find(|spec| spec.name == name)?;
        spec.has_slash_command().then_some(spec.action)
    }

    /// The key's action in the first of these scopes where it has one.
    pub fn action(&self, key: Key, scopes: &[Scope]) -> Option<Action> {
        for &scope in scopes {
            for binding in &self.bindings {
                if binding.key == key && binding.scope == scope {
                    return Some(binding.action);
                }
            }
        }
        None
    }

    /// The key's action in something that is read and scrolled like the transcript.
    pub fn reading_action(&self, key: Key) -> Option<Action> {
        self.action(key, &[Scope::Transcript, Scope::Anywhere])
    }

    /// Whether the key closes an overlay or a field.
    pub fn is_cancel(&self, key: Key) -> bool {
        let action = self.app_action_while_typing(key);
        key.code == KeyCode::Esc || matches!(action, Some(AppAction::Back | AppAction::Interrupt))
    }

    /// The key's action if it is one that works even while an overlay has the keys.
    pub fn global_action(&self, key: Key) -> Option<Action> {
        let action = self.app_action_while_typing(key)?;
        let is_global = matches!(
            action,
            AppAction::Suspend | AppAction::Redraw | AppAction::Quit
        );
        is_global.then_some(Action::App(action))
    }

    fn app_action_while_typing(&self, key: Key) -> Option<AppAction> {
        if key.character().is_some() {
            return None;
        }
        let Action::App(action) = self.action(key, &[Scope::Anywhere])? else {
            return None;
        };
        Some(action)
    }

    pub fn keys(&self, action: Action) -> impl Iterator<Item = Key> {
        self.bindings
            .iter()
            .filter(move |binding| binding.action == action)
            .map(|binding| binding.key)
    }

    /// How to name an action in a sentence: its first key, or else its name.
    pub fn mention(&self, action: Action) -> String {
        if let Some(key) = self.keys(action).next() {
            return key.to_string();
        }
        self.spec_of(action).map(Spec::label).unwrap_or_default()
    }
}
