//! Which theme is in use, and how it reaches this terminal.

use std::path::Path;

use crate::config::{self};
use crate::text::theme::{BUILT_IN, Depth, Theme};

#[derive(Clone, Debug)]
pub struct Appearance {
    pub theme: Theme,
    depth: Depth,
    is_light: bool,
}

impl Appearance {
    pub fn new(depth: Depth, is_light: bool) -> Self {
        Self {
            theme: Theme::default(),
            depth,
            is_light,
        }
    }

    /// Asks the terminal for its background, unless the theme is the same on any.
    pub fn detect(theme: &str) -> Self {
        let depth = Depth::of_terminal(crate::api::endpoint::variable);
        let mut options = terminal_colorsaurus::QueryOptions::default();
        options.timeout = std::time::Duration::from_millis(300);
        let is_fixed = matches!(theme, "dark" | "light" | "ansi") || depth == Depth::None;
        let detected = || {
            terminal_colorsaurus::theme_mode(options)
                .is_ok_and(|mode| mode == terminal_colorsaurus::ThemeMode::Light)
        };
        Self::new(
            depth,
            if is_fixed {
                theme == "light"
            } else {
                detected()
            },
        )
    }

    pub fn choose(&mut self, name: &str, folder: &Path) -> anyhow::Result<()> {
        let name = match name {
            "auto" if self.depth == Depth::Sixteen => "ansi",
            "auto" if self.is_light => "light",
            "auto" => "dark",
            name => name,
        };
        let own = folder.join(format!("{name}.toml"));
        let theme = match config::read_text(&own) {
            Ok(source) => Theme::parse(&source, self.is_light)
                .map_err(|problem| format!("{}: {problem}", own.display())),
            Err(error) if own.exists() => Err(format!("{}: {error}", own.display())),
            Err(_) => Theme::built_in(name, self.is_light).ok_or_else(|| {
                format!(
                    "theme must be one of {}, not `{name}`",
                    theme_names(folder).join(", ")
                )
            }),
        };
        self.theme = theme.map_err(anyhow::Error::msg)?.at_depth(self.depth);
        Ok(())
    }
}

pub fn theme_names(folder: &Path) -> Vec<String> {
    let files = folder.read_dir().into_iter().flatten().flatten();
    let mut own: Vec<_> = files
        .filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".toml")?.to_owned()))
        .collect();
    own.sort();
    own.retain(|name| BUILT_IN.iter().all(|theme| theme.0 != name));
    std::iter::once("auto")
        .chain(BUILT_IN.map(|theme| theme.0))
        .map(String::from)
        .chain(own)
        .collect()
}
