//! Themes: a colour for each purpose, brought down to what the terminal can show.

use std::borrow::Cow;

use anstyle::{Ansi256Color, Color, Effects, RgbColor};
use strum::EnumCount;
use toml::{Table, Value};

use super::{Face, Line, Style, ThemeColor, chart};

/// The name and the source of each theme inside the binary.
pub const BUILT_IN: [(&str, &str); 4] = [
    ("dark", include_str!("../../themes/dark.toml")),
    ("light", include_str!("../../themes/light.toml")),
    (
        "high-contrast",
        include_str!("../../themes/high-contrast.toml"),
    ),
    ("ansi", include_str!("../../themes/ansi.toml")),
];

/// In the order of their codes. The bright ones follow in the same order.
const ANSI_NAMES: [&str; 8] = [
    "black", "red", "green", "yellow", "blue", "magenta", "cyan", "white",
];

/// Parts of `TERM` that mean at least 256 colours.
const INDEXED_TERMINALS: [&str; 5] = ["256", "kitty", "alacritty", "ghostty", "foot"];

/// How many colours a terminal can show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColorDepth {
    None,
    Sixteen,
    /// 256 colours.
    Indexed,
    /// Any RGB colour.
    Full,
}

impl ColorDepth {
    /// `variable` reads the environment.
    pub fn of_terminal(variable: impl Fn(&str) -> Option<String>) -> Self {
        let term = variable("TERM").unwrap_or_default();
        if variable("NO_COLOR").is_some() || term == "dumb" {
            return Self::None;
        }

        let says_so = matches!(
            variable("COLORTERM").as_deref(),
            Some("truecolor" | "24bit")
        );
        let is_windows_terminal = variable("WT_SESSION").is_some();
        if says_so || is_windows_terminal || term.ends_with("-direct") {
            return Self::Full;
        }

        if INDEXED_TERMINALS.iter().any(|name| term.contains(name)) {
            return Self::Indexed;
        }
        Self::Sixteen
    }

    /// The nearest colour at this depth.
    fn nearest(self, color: Color) -> Option<Color> {
        match (self, color) {
            (Self::None, _) => None,
            (Self::Sixteen, _) => {
                Some(anstyle_lossy::color_to_ansi(color, Default::default()).into())
            }
            (Self::Indexed, Color::Rgb(rgb)) => Some(anstyle_lossy::rgb_to_xterm(rgb).into()),
            (Self::Indexed | Self::Full, _) => Some(color),
        }
    }
}

/// What is wrong with a theme file.
#[derive(Debug, thiserror::Error)]
pub enum ThemeError {
    #[error("{}", .0.message())]
    Syntax(toml::de::Error),
    #[error("`inherits` must name a built-in theme")]
    UnknownParent,
    #[error("unknown key `{0}`")]
    UnknownKey(String),
    #[error("`{0}` must be \"#rrggbb\", \"default\", or a name such as \"bright-blue\"")]
    NotAColor(String),
}

/// A real colour for each [`ThemeColor`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Theme {
    /// `None` is the terminal's own colour.
    colors: [Option<Color>; ThemeColor::COUNT],
    /// Colours that differ may have been brought down to the same one.
    is_coarse: bool,
}

/// The colour of the terminal behind the text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Background {
    Dark,
    Light,
}

impl Theme {
    pub fn built_in(name: &str, background: Background) -> Option<Self> {
        let (_, source) = BUILT_IN.iter().find(|(known, _)| *known == name)?;
        Self::parse(source, background).ok()
    }

    /// A theme may name a built-in one that it `inherits`, and may have an `[on-light]` table for
    /// light terminals.
    pub fn parse(source: &str, background: Background) -> Result<Self, ThemeError> {
        let mut table: Table = source.parse().map_err(ThemeError::Syntax)?;

        let mut theme = Self::default();
        if let Some(parent) = table.remove("inherits") {
            let name = parent.as_str().unwrap_or_default();
            theme = Self::built_in(name, background).ok_or(ThemeError::UnknownParent)?;
        }

        if let Some(Value::Table(on_light)) = table.remove("on-light")
            && background == Background::Light
        {
            table.extend(on_light);
        }

        for (key, value) in table {
            theme.set(key, value.as_str().unwrap_or_default())?;
        }
        Ok(theme)
    }

    fn set(&mut self, key: String, value: &str) -> Result<(), ThemeError> {
        let Ok(purpose) = key.parse::<ThemeColor>() else {
            return Err(ThemeError::UnknownKey(key));
        };

        self.colors[purpose as usize] = match value {
            "default" => None,
            _ => Some(parse_color(value).ok_or(ThemeError::NotAColor(key))?),
        };
        Ok(())
    }

    pub fn at_depth(mut self, depth: ColorDepth) -> Self {
        for color in &mut self.colors {
            *color = color.and_then(|color| depth.nearest(color));
        }

        // No background among sixteen colours is sure to keep text readable.
        if depth == ColorDepth::Sixteen {
            self.colors[ThemeColor::Selection as usize] = None;
            self.is_coarse = true;
        }
        // Nor has any palette a red and a green that are faint enough to lie under code.
        if depth != ColorDepth::Full {
            self.colors[ThemeColor::Added as usize] = None;
            self.colors[ThemeColor::Removed as usize] = None;
        }
        self
    }

    pub fn color(&self, purpose: ThemeColor) -> Option<Color> {
        self.colors[purpose as usize]
    }

    /// A span's text as it is to be painted: a chart is solid wherever colour tells its parts apart.
    pub fn glyphs<'a>(&self, text: &'a str, style: Style) -> Cow<'a, str> {
        if self.is_coarse || self.color(style.color).is_none() {
            return Cow::Borrowed(text);
        }
        chart::without_pattern(text, style.face).map_or(Cow::Borrowed(text), Cow::Owned)
    }

    /// A line with escape codes, for a terminal outside the TUI.
    pub fn paint(&self, line: &Line) -> String {
        let mut painted = String::new();
        for (text, style) in line.spans() {
            let codes = self.escape_codes(style);
            let text = self.glyphs(text, style);
            painted.push_str(&format!("{codes}{text}{codes:#}"));
        }
        painted
    }

    fn escape_codes(&self, style: Style) -> anstyle::Style {
        let effects = Effects::new()
            .set(Effects::BOLD, style.face.contains(Face::BOLD))
            .set(Effects::ITALIC, style.face.contains(Face::ITALIC))
            .set(Effects::UNDERLINE, style.face.contains(Face::UNDERLINE));
        anstyle::Style::new()
            .fg_color(self.color(style.color))
            .effects(effects)
    }
}

/// Reads `#rrggbb`, or a name such as `bright-blue`.
fn parse_color(value: &str) -> Option<Color> {
    if let Some(hex) = value.strip_prefix('#')
        && hex.len() == 6
    {
        let [_, red, green, blue] = u32::from_str_radix(hex, 16).ok()?.to_be_bytes();
        return Some(RgbColor(red, green, blue).into());
    }

    let name = value.strip_prefix("bright-").unwrap_or(value);
    let mut code = ANSI_NAMES.iter().position(|known| *known == name)?;
    if name != value {
        code += ANSI_NAMES.len();
    }
    Some(Ansi256Color(code as u8).into_ansi()?.into())
}
