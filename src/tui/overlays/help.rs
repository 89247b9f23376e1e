//! The help screen, made from the action table and the user's own keys.

use strum::VariantArray;

use super::listing::OverlayListing;
use super::page::{Page, PageText};
use crate::present::{heading, muted, note, plain};
use crate::text::{Line, ThemeColor};
use crate::tui::actions::{Scope, Spec};
use crate::tui::component::{Context, Overlay, Place};
use crate::tui::keys::Keymap;

pub const LISTING: OverlayListing = OverlayListing {
    name: "help",
    has_slash_command: true,
    keys: "f1 ?",
    help: "List every key and command",
    open,
};

const KEYS_WIDTH: usize = 13;
const NAME_WIDTH: usize = 21;

const EDITING: &str = "The composer also has the usual editing keys: arrows, Home, End, ctrl+a, ctrl+e, ctrl+w, \
    ctrl+k, alt+b and alt+f. Up and Down recall earlier prompts, and Tab completes a /command or an @file.";
const REBINDING: &str =
    "Keys can be changed under [keys] in the config, by these names. `counsel config` shows how.";

struct Help {
    /// All of them, the most useful first.
    scopes: Vec<Scope>,
}

fn open(_: &Context, place: &Place) -> anyhow::Result<Box<dyn Overlay>> {
    let mut scopes = if place.scopes.contains(&Scope::Chat) {
        vec![Scope::Composer, Scope::Chat]
    } else if place.scopes.contains(&Scope::Home) {
        vec![Scope::Home]
    } else if place.scopes.contains(&Scope::Comparison) {
        vec![Scope::Comparison]
    } else if place.scopes.contains(&Scope::Replay) {
        vec![Scope::Replay, Scope::Transcript]
    } else {
        vec![Scope::Transcript, Scope::Anywhere]
    };

    for scope in Scope::VARIANTS {
        if !scopes.contains(scope) {
            scopes.push(*scope);
        }
    }
    Ok(Box::new(Page::new("Keys and commands", Help { scopes })))
}

impl PageText for Help {
    fn lines(&self, context: &Context, width: usize) -> Vec<Line> {
        let keymap = context.keymap;
        let mut lines = Vec::new();

        for &scope in &self.scopes {
            lines.push(heading(<&str>::from(scope), width));

            let mut specs: Vec<&Spec> = specs_in(keymap, scope).collect();
            specs.sort_by_key(|spec| keymap.keys(spec.action).next().is_none());
            for spec in specs {
                lines.extend(action_lines(keymap, spec, width));
            }

            if scope == Scope::Composer {
                lines.extend(note(EDITING, width));
            }
            lines.push(Line::default());
        }

        lines.extend(note(REBINDING, width));
        lines
    }
}

fn specs_in(keymap: &Keymap, scope: Scope) -> impl Iterator<Item = &Spec> {
    keymap
        .specs()
        .iter()
        .filter(move |spec| spec.scope == scope)
}

/// An action's keys, name and help in three columns.
fn action_lines(keymap: &Keymap, spec: &Spec, width: usize) -> Vec<Line> {
    let keys: Vec<String> = keymap
        .keys(spec.action)
        .map(|key| key.to_string())
        .collect();
    let keys = Line::new(keys.join(" "), ThemeColor::Accent).wrapped(KEYS_WIDTH - 1);
    let name = [muted(spec.label())];
    let help = plain(spec.help).wrapped(width.saturating_sub(KEYS_WIDTH + NAME_WIDTH).max(10));

    let mut lines = Vec::new();
    for row in 0..keys.len().max(help.len()) {
        let line = cell(&keys, row)
            .padded(KEYS_WIDTH)
            .then(&cell(&name, row).padded(NAME_WIDTH))
            .then(&cell(&help, row));
        lines.push(line);
    }
    lines
}

fn cell(column: &[Line], row: usize) -> Line {
    column.get(row).cloned().unwrap_or_default()
}

/// The keys as Markdown tables, which docs/keys.md must hold.
pub fn markdown(keymap: &Keymap) -> String {
    let mut text = String::new();
    for &scope in Scope::VARIANTS {
        let name: &str = scope.into();
        text += &format!("\n## {name}\n\n| Keys | Action | What it does |\n|---|---|---|\n");

        for spec in specs_in(keymap, scope) {
            let keys = keymap.keys(spec.action).map(|key| format!("`{key}`"));
            let keys = keys.collect::<Vec<_>>().join(" ");
            let usage = spec.usage().replace('|', "\\|");
            text += &format!("| {keys} | `{usage}` | {} |\n", spec.help);
        }
    }
    text
}
