//! Bars, sparklines and column charts, the same on the screen and in printed reports.

mod bar;
mod columns;

pub use bar::Bar;
pub use columns::{Column, ColumnChart, Spacing, sparkline};

use super::{Face, Line, ThemeColor};

/// A cell of a bar. It is lower than its row, so that the bars of a table do not run together.
const BAR_CELL: &str = "▆";

/// The pattern of a whole cell, which tells neighbouring parts apart. It shows only where there is
/// no colour to do that.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Texture {
    Solid,
    Dark,
    Medium,
    Light,
    Lined,
    Crossed,
}

/// How one part of a bar or a column looks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fill {
    pub color: ThemeColor,
    pub texture: Texture,
}

impl Fill {
    pub const EXECUTOR: Self = Self::new(ThemeColor::Executor, Texture::Solid);
    pub const ADVISOR: Self = Self::new(ThemeColor::Advisor, Texture::Dark);

    pub const fn new(color: ThemeColor, texture: Texture) -> Self {
        Self { color, texture }
    }

    /// A sample for a legend.
    pub fn swatch(self) -> Line {
        self.bar_cells(2)
    }

    fn bar_cells(self, count: usize) -> Line {
        Line::new(
            self.glyph(BAR_CELL).repeat(count),
            self.color.with(Face::BAR),
        )
    }

    fn glyph(self, solid: &'static str) -> &'static str {
        match self.texture {
            Texture::Solid => solid,
            Texture::Dark => "▓",
            Texture::Medium => "▒",
            Texture::Light => "░",
            Texture::Lined => "═",
            Texture::Crossed => "╬",
        }
    }
}

/// One stretch of a bar or a column.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    /// In a bar, a share of its width. In a column, a value on the chart's scale.
    pub size: f64,
    pub fill: Fill,
}

/// The cells of a bar or a column without their pattern. `None` for any other text.
pub(super) fn without_pattern(text: &str, face: Face) -> Option<String> {
    const PATTERNS: [char; 5] = ['▓', '▒', '░', '═', '╬'];

    if face.contains(Face::BAR) {
        Some(text.replace(PATTERNS, BAR_CELL))
    } else if face.contains(Face::COLUMN) {
        Some(text.replace(PATTERNS, "█"))
    } else {
        None
    }
}
