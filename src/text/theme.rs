//! Themes: a colour for each ink, brought down to what the terminal can show.

use std::str::FromStr;

use anstyle::{Ansi256Color, Color, Effects, RgbColor};
use strum::EnumCount;

use super::{Face, Line, Style, ThemeColor};

pub const BUILT_IN: [(&str, &str); 4] = [
    ("dark", include_str!("../../themes/dark.toml")),
    ("light", include_str!("../../themes/light.toml")),
    (
        "high-contrast",
        include_str!("../../themes/high-contrast.toml"),
    ),
    ("ansi", include_str!("../../themes/ansi.toml")),
];

const NAMES: [&str; 8] = [
    "black", "red", "green", "yellow", "blue", "magenta", "cyan", "white",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    None,
    Sixteen,
    Indexed,
    Full,
}

impl Depth {
    pub fn of_terminal(variable: impl Fn(&str) -> Option<String>) -> Self {
        let (term, colorterm) = (
            variable("TERM").unwrap_or_default(),
            variable("COLORTERM").unwrap_or_default(),
        );
        match () {
            () if variable("NO_COLOR").is_some() || term == "dumb" => Self::None,
            () if matches!(&*colorterm, "truecolor" | "24bit")
                || term.ends_with("-direct")
                || variable("WT_SESSION").is_some() =>
            {
                Self::Full
            }
            () if ["256", "kitty", "alacritty", "ghostty", "foot"]
                .iter()
                .any(|hint| term.contains(hint)) =>
            {
                Self::Indexed
            }
            () => Self::Sixteen,
        }
    }
}

/// `None` is the terminal's own colour.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Theme([Option<Color>; ThemeColor::COUNT]);

fn built_in_source(name: &str) -> Option<&'static str> {
    BUILT_IN
        .iter()
        .find(|theme| theme.0 == name)
        .map(|theme| theme.1)
}

fn colour(value: &str) -> Option<Option<Color>> {
    if let Some(hex) = value.strip_prefix('#').filter(|hex| hex.len() == 6) {
        let [_, red, green, blue] = u32::from_str_radix(hex, 16).ok()?.to_be_bytes();
        return Some(Some(RgbColor(red, green, blue).into()));
    }
    let (name, offset) = value
        .strip_prefix("bright-")
        .map_or((value, 0), |name| (name, 8));
    let named = NAMES
        .iter()
        .position(|known| *known == name)
        .and_then(|index| Ansi256Color(index as u8 + offset).into_ansi());
    if value == "default" {
        Some(None)
    } else {
        named.map(|colour| Some(colour.into()))
    }
}

impl Theme {
    pub fn built_in(name: &str, is_light: bool) -> Option<Self> {
        Self::parse(built_in_source(name)?, is_light).ok()
    }

    /// A theme may name a built-in one that it `inherits`, and may have an `[on-light]` table for light terminals.
    pub fn parse(source: &str, is_light: bool) -> Result<Self, String> {
        let mut table: toml::Table = source
            .parse()
            .map_err(|error: toml::de::Error| error.message().to_owned())?;
        let mut theme = match table.remove("inherits") {
            Some(name) => name
                .as_str()
                .and_then(|name| Self::built_in(name, is_light))
                .ok_or("`inherits` must name a built-in theme")?,
            None => Self::default(),
        };
        if let Some(toml::Value::Table(on_light)) = table.remove("on-light").filter(|_| is_light) {
            table.extend(on_light);
        }
        for (key, value) in table {
            let ink = ThemeColor::from_str(&key).map_err(|_| format!("unknown key `{key}`"))?;
            theme.0[ink as usize] = value.as_str().and_then(colour).ok_or_else(|| {
                format!(
                    "`{key}` must be \"#rrggbb\", \"default\", or a name such as \"bright-blue\""
                )
            })?;
        }
        Ok(theme)
    }

    pub fn at_depth(mut self, depth: Depth) -> Self {
        for slot in &mut self.0 {
            *slot = slot.and_then(|colour| match (depth, colour) {
                (Depth::None, _) => None,
                (Depth::Sixteen, _) => {
                    Some(anstyle_lossy::color_to_ansi(colour, Default::default()).into())
                }
                (Depth::Indexed, Color::Rgb(rgb)) => Some(anstyle_lossy::rgb_to_xterm(rgb).into()),
                _ => Some(colour),
            });
        }
        if matches!(depth, Depth::Sixteen) {
            // No background among sixteen colours is sure to keep text readable.
            self.0[ThemeColor::Selection as usize] = None;
        }
        self
    }

    pub fn colour(&self, ink: ThemeColor) -> Option<Color> {
        self.0[ink as usize]
    }

    /// A line with escape codes, for a terminal outside the TUI.
    pub fn paint(&self, line: &Line) -> String {
        let effects = [
            (Face::BOLD, Effects::BOLD),
            (Face::ITALIC, Effects::ITALIC),
            (Face::UNDERLINE, Effects::UNDERLINE),
        ];
        let paint = |(text, Style { ink, face }): (&str, Style)| {
            let effects = effects
                .iter()
                .filter(|effect| face.contains(effect.0))
                .fold(Effects::new(), |all, effect| all | effect.1);
            let style = anstyle::Style::new()
                .fg_color(self.colour(ink))
                .effects(effects);
            format!("{style}{text}{style:#}")
        };
        line.spans().map(paint).collect()
    }
}
