//! How text looks. Colours are named by purpose, so no layout depends on the theme.

use strum::{Display, EnumCount, EnumString, VariantArray};

/// A colour by its purpose. Each is a key of a theme file.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, EnumCount, VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum ThemeColor {
    #[default]
    Text,
    Muted,
    /// Rules, borders and the empty part of a bar.
    Faint,
    Accent,
    Prompt,
    /// This colour means the advisor and nothing else.
    Advisor,
    Executor,
    Tool,
    Good,
    Warning,
    Error,
    /// One more for bars and charts. It is never that of text, and so can be light on any background.
    Chart,
    Heading,
    Link,
    Code,
    Keyword,
    String,
    Number,
    Comment,
    Function,
    Type,
    /// A background, behind the chosen row of a list, and behind a prompt.
    Selection,
    /// The backgrounds of the lines of a diff.
    Added,
    Removed,
}

bitflags::bitflags! {
    /// The attributes of text other than its colour.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Face: u8 {
        const BOLD = 1;
        const ITALIC = 1 << 1;
        const UNDERLINE = 1 << 2;
        const STRUCK = 1 << 3;
        const REVERSED = 1 << 4;
        /// The cells of a bar and of a column, whose pattern gives way to colour.
        const BAR = 1 << 5;
        const COLUMN = 1 << 6;
    }
}

/// The colours and the face of a span of text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Style {
    pub color: ThemeColor,
    pub face: Face,
    pub background: Option<ThemeColor>,
}

impl ThemeColor {
    pub const fn with(self, face: Face) -> Style {
        Style {
            color: self,
            face,
            background: None,
        }
    }

    pub const fn bold(self) -> Style {
        self.with(Face::BOLD)
    }
}

impl From<ThemeColor> for Style {
    fn from(color: ThemeColor) -> Self {
        color.with(Face::empty())
    }
}
