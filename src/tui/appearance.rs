//! Which theme is in use, and how it reaches this terminal.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use terminal_colorsaurus::{QueryOptions, ThemeMode};

use crate::api::endpoint::variable;
use crate::config;
use crate::text::theme::{BUILT_IN, Background, ColorDepth, Theme};
use crate::timestamp::Timestamp;

/// How long the terminal gets to say what its background is.
const BACKGROUND_TIMEOUT: Duration = Duration::from_millis(300);

/// The theme in use, with what is known of the terminal's colours.
#[derive(Clone, Debug)]
pub struct Appearance {
    pub theme: Theme,
    /// The zone that times are shown in, if it is not the system's.
    pub zone: Option<TimeZone>,
    depth: ColorDepth,
    background: Background,
}

impl Appearance {
    /// For a terminal with a dark background.
    pub fn new(depth: ColorDepth) -> Self {
        Self {
            theme: Theme::default(),
            zone: None,
            depth,
            background: Background::Dark,
        }
    }

    /// Asks the terminal for its background, unless the theme is the same on any.
    pub fn detect(theme: &str) -> Self {
        let depth = ColorDepth::of_terminal(variable);
        let is_fixed = matches!(theme, "dark" | "light" | "ansi") || depth == ColorDepth::None;
        let is_light = if is_fixed {
            theme == "light"
        } else {
            has_light_background()
        };

        Self {
            background: if is_light {
                Background::Light
            } else {
                Background::Dark
            },
            ..Self::new(depth)
        }
    }

    /// Reads a theme, from the user's `folder` or else from those built in, for this terminal.
    pub fn read_theme(&self, name: &str, folder: &Path) -> Result<Theme> {
        let name = match name {
            "auto" if self.depth == ColorDepth::Sixteen => "ansi",
            "auto" if self.background == Background::Light => "light",
            "auto" => "dark",
            name => name,
        };

        let file = folder.join(format!("{name}.toml"));
        let theme = if file.exists() {
            self.read_theme_file(&file)
                .with_context(|| file.display().to_string())?
        } else {
            Theme::built_in(name, self.background).with_context(|| {
                let names = theme_names(folder).join(", ");
                format!("theme must be one of {names}, not `{name}`")
            })?
        };
        Ok(theme.at_depth(self.depth))
    }

    /// The date and the time of day on the user's clock.
    pub fn local(&self, at: Timestamp) -> DateTime {
        // Finding the system's zone reads files, so it waits until there is a time to show.
        let zone = self.zone.clone().unwrap_or_else(TimeZone::system);
        zone.to_datetime(at.timestamp())
    }

    fn read_theme_file(&self, file: &Path) -> Result<Theme> {
        let source = config::read_text(file)?;
        Ok(Theme::parse(&source, self.background)?)
    }
}

fn has_light_background() -> bool {
    let mut options = QueryOptions::default();
    options.timeout = BACKGROUND_TIMEOUT;
    terminal_colorsaurus::theme_mode(options).is_ok_and(|mode| mode == ThemeMode::Light)
}

/// The built-in themes, and then those in the user's `folder`.
pub fn theme_names(folder: &Path) -> Vec<String> {
    let mut names = vec!["auto".to_owned()];
    for (name, _) in BUILT_IN {
        names.push(name.to_owned());
    }

    let mut own = Vec::new();
    for file in folder.read_dir().into_iter().flatten().flatten() {
        if let Some(file_name) = file.file_name().to_str()
            && let Some(name) = file_name.strip_suffix(".toml")
            && !names.iter().any(|known| known == name)
        {
            own.push(name.to_owned());
        }
    }
    own.sort();

    names.extend(own);
    names
}
