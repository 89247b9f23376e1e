//! The last touches to a line: the selection's marker, the gutter, a band, and a search's marks.

use std::ops::Range;

use super::edges::inset;
use super::layout::{BODY, HEAD, Layout};
use super::search::Search;
use crate::present::view::Look;
use crate::text::{Face, Line, ThemeColor};
use crate::tui::widgets::scroll::{Scrollable, Spot};

pub const GUTTER_WIDTH: usize = 2;

/// How the selected row is marked.
#[derive(Clone, Copy, PartialEq)]
pub enum Marker {
    Hidden,
    Shown(ThemeColor),
    /// No marker and no gutter, so that the terminal's own selection gets only text.
    Bare,
}

/// Adds the margin and the marks of a search to lines.
pub struct LinePainter<'a> {
    pub marker: Marker,
    /// The index of the selected item.
    pub selected: usize,
    /// The indexes of the rows in the range that is being selected.
    pub range: Option<Range<usize>>,
    pub search: Option<&'a Search>,
    /// The theme has a background for prompts.
    pub has_bands: bool,
}

impl LinePainter<'_> {
    pub fn line(&self, spot: Spot, layout: &mut Layout) -> Line {
        let lines = layout.lines(spot.row, spot.part);
        let marked = self.with_matches(&lines[spot.line], spot);
        let text = marked.as_ref().unwrap_or(&lines[spot.line]);
        if self.marker == Marker::Bare {
            // The spaces that carry a background to the edge are no part of the text.
            return text.trimmed();
        }

        let is_in_block = layout.is_in_block(spot);
        let gutter = if is_in_block {
            gutter(spot, layout)
        } else {
            Line::spaces(GUTTER_WIDTH)
        };
        let mut line = gutter.then(text);

        // A prompt is where the eye should land.
        if is_in_block && layout.look(spot.row) == Some(Look::Prompt) {
            line = if self.has_bands {
                line.padded(GUTTER_WIDTH + layout.width())
                    .on(ThemeColor::Selection)
            } else {
                line.bold()
            };
        }
        self.marker_at(spot, layout).then(&line)
    }

    fn marker_at(&self, spot: Spot, layout: &mut Layout) -> Line {
        let Marker::Shown(color) = self.marker else {
            return Line::spaces(1);
        };
        let is_selected = spot.row == self.selected && layout.is_in_block(spot);
        let Some(range) = &self.range else {
            return Line::new(if is_selected { "▌" } else { " " }, color);
        };

        // The bar runs through the gaps inside the range.
        let row = layout.item(spot.row).row();
        let is_above = row == range.start && spot.part < HEAD;
        let glyph = if is_selected {
            "█"
        } else if range.contains(&row) && !is_above {
            "▌"
        } else {
            " "
        };
        Line::new(glyph, ThemeColor::Warning)
    }

    fn with_matches(&self, line: &Line, spot: Spot) -> Option<Line> {
        let matches = self.search?.query().matches(line.text());
        let mut face = Face::REVERSED;
        face.set(Face::BOLD, spot.row == self.selected);
        Some(line.marked(matches, ThemeColor::Warning.with(face)))
    }
}

/// What stands to the left of a line of a block.
fn gutter(spot: Spot, layout: &mut Layout) -> Line {
    let Some(look) = layout.look(spot.row) else {
        return Line::spaces(GUTTER_WIDTH);
    };

    let is_first_line = spot.part == BODY && spot.line == 0;
    let gutter = match look {
        Look::Advisor => Line::new("┃ ", ThemeColor::Advisor),
        Look::Tool { is_server: true } => Line::new("┃ ", ThemeColor::Tool),
        Look::Prompt if is_first_line => Line::new("❯ ", ThemeColor::Accent.bold()),
        Look::Notice(color) if is_first_line => notice_marker(color),
        _ if layout.is_in_run(spot.row) => Line::new("┆ ", ThemeColor::Tool),
        _ => Line::spaces(GUTTER_WIDTH),
    };

    if spot.part == HEAD || inset(look) == 0 {
        gutter
    } else if look == (Look::Tool { is_server: true }) {
        gutter.and("  ", ThemeColor::Faint)
    } else {
        gutter.and("│ ", ThemeColor::Faint)
    }
}

fn notice_marker(color: ThemeColor) -> Line {
    match color {
        ThemeColor::Error => Line::new("✗ ", color),
        ThemeColor::Warning => Line::new("! ", color.bold()),
        _ => Line::new("· ", color),
    }
}
