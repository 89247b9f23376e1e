//! The help screen, made from the action table and the user's own keys.

use strum::VariantArray;

use crate::present::{heading, note};
use crate::text::{Line, ThemeColor};
use crate::tui::actions::{Scope, Spec, TABLE};
use crate::tui::keys::Keymap;

const EDITING: &str = "The composer also has the usual editing keys: arrows, Home, End, ctrl+a, ctrl+e, ctrl+w, \
ctrl+k, alt+b and alt+f. Up and Down recall earlier prompts, and Tab completes a /command or an @file.";

/// An action's name, written as its slash command if it has one.
pub fn spelled(spec: &Spec) -> String {
    format!(
        "{}{}",
        if spec.argument.is_some() { "/" } else { "" },
        spec.action.name()
    )
}

/// The scopes in `first` are listed before the rest.
pub fn lines(keymap: &Keymap, first: &[Scope], width: usize) -> Vec<Line> {
    const KEYS: usize = 13;
    const NAME: usize = 21;
    let mut lines = Vec::new();
    for &scope in first.iter().chain(
        Scope::VARIANTS
            .iter()
            .filter(|scope| !first.contains(scope)),
    ) {
        lines.push(heading(scope.into()));
        let mut specs: Vec<_> = TABLE.iter().filter(|spec| spec.scope == scope).collect();
        specs.sort_by_key(|spec| keymap.keys(spec.action).next().is_none());
        for spec in specs {
            let keys = Line::new(keymap.label(spec.action), ThemeColor::Accent).wrapped(KEYS - 1);
            let help = Line::new(spec.help, ThemeColor::Text)
                .wrapped(width.saturating_sub(KEYS + NAME).max(10));
            for row in 0..keys.len().max(help.len()) {
                let name = Line::new(
                    if row == 0 {
                        spelled(spec)
                    } else {
                        String::new()
                    },
                    ThemeColor::Muted,
                )
                .padded(NAME);
                lines.push(
                    keys.get(row)
                        .cloned()
                        .unwrap_or_default()
                        .padded(KEYS)
                        .then(&name)
                        .then(&help.get(row).cloned().unwrap_or_default()),
                );
            }
        }
        lines.extend(
            (scope == Scope::Composer)
                .then(|| note(EDITING, width))
                .into_iter()
                .flatten(),
        );
        lines.push(Line::default());
    }
    lines.extend(note(
        "Keys can be changed under [keys] in the config, by these names. `counsel config` shows how.",
        width,
    ));
    lines
}

/// The same as Markdown tables, which docs/keys.md must hold.
pub fn markdown(keymap: &Keymap) -> String {
    let mut text = String::new();
    for &scope in Scope::VARIANTS {
        text.push_str(&format!(
            "\n## {}\n\n| Keys | Action | What it does |\n|---|---|---|\n",
            <&str>::from(scope)
        ));
        for spec in TABLE.iter().filter(|spec| spec.scope == scope) {
            let keys: Vec<_> = keymap
                .keys(spec.action)
                .map(|key| format!("`{key}`"))
                .collect();
            let usage = format!("{} {}", spelled(spec), spec.argument.unwrap_or_default())
                .replace('|', "\\|");
            text.push_str(&format!(
                "| {} | `{}` | {} |\n",
                keys.join(" "),
                usage.trim_end(),
                spec.help
            ));
        }
    }
    text
}
