//! The last touches to a line: the selection's marker, the gutter, and a search's marks.

use super::layout::Layout;
use super::search::Search;
use crate::present::plain;
use crate::text::{Face, Line, ThemeColor};
use crate::tui::widgets::scroll::{Scrollable, Spot};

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
    /// The index of the selected row.
    pub selected: usize,
    pub search: Option<&'a Search>,
}

impl LinePainter<'_> {
    pub fn line(&self, spot: Spot, layout: &mut Layout) -> Line {
        let is_selected = spot.row == self.selected;
        let margin = match self.marker {
            Marker::Bare => Line::default(),
            Marker::Shown(color) if is_selected && layout.is_in_block(spot) => {
                Line::new("▌", color).then(&layout.gutter(spot))
            }
            Marker::Shown(_) | Marker::Hidden => plain(" ").then(&layout.gutter(spot)),
        };

        let lines = layout.lines(spot.row, spot.part);
        let line = &lines[spot.line];
        // The spaces that carry a background to the edge are no part of the text.
        let line = match self.marker {
            Marker::Bare => &line.trimmed(),
            Marker::Shown(_) | Marker::Hidden => line,
        };
        let Some(search) = self.search else {
            return margin.then(line);
        };

        let mut face = Face::REVERSED;
        face.set(Face::BOLD, is_selected);
        let matches = search.query().matches(line.text());
        margin.then(&line.marked(matches, ThemeColor::Warning.with(face)))
    }
}
