//! The sidebar: the bill, the turn's iterations, the context, and the next turn's settings.

mod bill;
mod gauges;
mod next_turn;
mod source;
mod summary;
mod threads;
mod turn;

use ratatui::layout::Rect;

pub use source::SidebarSource;

use crate::text::Line;
use crate::tui::widgets::canvas::{self, Canvas};

pub const WIDTH: u16 = 40;
/// The heading and the timeline of the turn's section.
const TURN_EDGES: usize = 2;
const MIN_TURN_ROWS: usize = 3;

/// Draws the whole sidebar, with a rule to its left.
pub fn draw(canvas: &mut Canvas, area: Rect, source: &SidebarSource) {
    let inside = Rect {
        x: area.x + 2,
        width: area.width.saturating_sub(3),
        ..area
    };
    let width = canvas::width(inside);

    let mut sections = vec![
        bill::lines(source.session, width),
        gauges::lines(source, width),
        next_turn::lines(source, width),
        threads::lines(source, width),
    ];
    sections.retain(|section| !section.is_empty());

    // The turn gets the rows that the other sections leave.
    let used: usize = sections.iter().map(|section| section.len() + 1).sum();
    let turn_rows = canvas::height(inside).saturating_sub(used + TURN_EDGES);
    let turn = turn::lines(source, width, turn_rows.max(MIN_TURN_ROWS));
    if !turn.is_empty() {
        sections.insert(1, turn);
    }

    canvas.rule(area);
    canvas.text(inside, sections.join(&Line::default()));
}

/// Draws the one line that is left of the sidebar on a narrow screen.
pub fn draw_summary(canvas: &mut Canvas, area: Rect, source: &SidebarSource) {
    canvas.line(area, summary::line(source, canvas::width(area)));
}
