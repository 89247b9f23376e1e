//! A screen as a list of what goes where. Colours are chosen only when it is painted.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Margin, Position, Rect};

use super::paint;
use crate::text::theme::Theme;
use crate::text::{Line, ThemeColor};

enum Layer {
    Text { area: Rect, lines: Vec<Line> },
    Border { area: Rect, color: ThemeColor },
    Highlight(Rect),
    Dim,
}

/// One frame. What is drawn later covers what was drawn before.
#[derive(Default)]
pub struct Canvas {
    layers: Vec<Layer>,
    cursor: Option<Position>,
}

/// The border of a box, with the words on its edges.
#[derive(Default)]
pub struct Border {
    pub color: ThemeColor,
    /// At the top left.
    pub title: Line,
    /// At the top right, if there is room.
    pub corner: Line,
    /// At the bottom right.
    pub foot: Line,
}

impl Border {
    /// The border of an overlay.
    pub fn titled(title: &str, foot: &str) -> Self {
        Self {
            color: ThemeColor::Accent,
            title: Line::new(title, ThemeColor::Text.bold()),
            corner: Line::default(),
            foot: Line::new(foot, ThemeColor::Muted),
        }
    }
}

/// The colour of a pane's border.
pub fn focus_color(has_focus: bool) -> ThemeColor {
    if has_focus {
        ThemeColor::Accent
    } else {
        ThemeColor::Faint
    }
}

impl Canvas {
    pub fn text(&mut self, area: Rect, lines: Vec<Line>) {
        self.layers.push(Layer::Text { area, lines });
    }

    pub fn line(&mut self, area: Rect, line: Line) {
        self.text(area, vec![line]);
    }

    /// Draws a rule down the left edge of an area.
    pub fn rule(&mut self, area: Rect) {
        self.text(area, vec![Line::new("│", ThemeColor::Faint); height(area)]);
    }

    /// Clears an area and draws a border round it.
    pub fn border(&mut self, area: Rect, border: Border) {
        let color = border.color;
        self.layers.push(Layer::Border { area, color });

        let edges = padded(area);
        let title = edge_label(border.title, edges);
        let corner = edge_label(border.corner, edges);

        if title.width() + corner.width() <= width(edges) {
            self.line_at_right(row(edges, 0), corner);
        }
        self.foot(area, border.foot);
        self.line(row(edges, 0), title);
    }

    /// Writes on the bottom edge of the border round an area.
    pub fn foot(&mut self, area: Rect, label: Line) {
        let edge = last_rows(padded(area), 1);
        self.line_at_right(edge, edge_label(label, edge));
    }

    fn line_at_right(&mut self, row: Rect, line: Line) {
        let x = row.right().saturating_sub(line.width() as u16);
        self.line(Rect { x, ..row }.intersection(row), line);
    }

    /// Marks the chosen row of a list inside a border, with a glyph as well as a colour.
    pub fn highlight(&mut self, list: Rect, index: usize) {
        let with_margins = Rect {
            x: list.x.saturating_sub(1),
            width: list.width + 2,
            ..list
        };
        let row = row(with_margins, index);

        self.line(row, Line::new("▌", ThemeColor::Accent));
        self.layers.push(Layer::Highlight(row));
    }

    /// Dims all that has been drawn, for a box that opens over it.
    pub fn dim(&mut self) {
        self.layers.push(Layer::Dim);
    }

    pub fn cursor(&self) -> Option<Position> {
        self.cursor
    }

    /// Puts the cursor at an offset into an area, or hides it if that is outside.
    pub fn put_cursor(&mut self, area: Rect, offset: Position) {
        let at = Position::new(
            area.x.saturating_add(offset.x),
            area.y.saturating_add(offset.y),
        );
        self.cursor = area.contains(at).then_some(at);
    }

    pub fn hide_cursor(&mut self) {
        self.cursor = None;
    }

    pub fn paint(&self, theme: &Theme, buffer: &mut Buffer) {
        for layer in &self.layers {
            match layer {
                Layer::Text { area, lines } => paint::text(buffer, *area, lines, theme),
                Layer::Border { area, color } => paint::border(buffer, *area, *color, theme),
                Layer::Highlight(area) => paint::highlight(buffer, *area, theme),
                Layer::Dim => paint::dim(buffer, theme),
            }
        }
    }
}

/// A label with a space on either side, cut to fit an edge.
fn edge_label(label: Line, edge: Rect) -> Line {
    if label.is_empty() {
        return label;
    }
    let label = label.clipped(width(edge).saturating_sub(2));
    let space = Line::new(" ", ThemeColor::Text);
    space.clone().then(&label).then(&space)
}

pub fn width(area: Rect) -> usize {
    area.width.into()
}

pub fn height(area: Rect) -> usize {
    area.height.into()
}

/// The room inside a border.
pub fn inside(area: Rect) -> Rect {
    area.inner(Margin::new(2, 1))
}

/// An area without its first and last columns.
pub fn padded(area: Rect) -> Rect {
    area.inner(Margin::new(1, 0))
}

/// One row of an area. It is empty if the area has no such row.
pub fn row(area: Rect, index: usize) -> Rect {
    let rest = rows_from(area, index);
    Rect {
        height: rest.height.min(1),
        ..rest
    }
}

/// An area without its first rows.
pub fn rows_from(area: Rect, first: usize) -> Rect {
    last_rows(area, height(area).saturating_sub(first))
}

/// The bottom of an area, or all of it if it has fewer rows.
pub fn last_rows(area: Rect, count: usize) -> Rect {
    let height = count.min(height(area)) as u16;
    Rect {
        y: area.bottom() - height,
        height,
        ..area
    }
}

/// The rest of an area, and its last `rows` rows.
///
/// ratatui's `Layout` could do this, but its solver takes longer than the rest of the first frame.
pub fn split_off_bottom(area: Rect, rows: u16) -> [Rect; 2] {
    let bottom = last_rows(area, rows.into());
    let height = area.height - bottom.height;
    [Rect { height, ..area }, bottom]
}

/// The rest of an area, and its last `columns` columns.
pub fn split_off_right(area: Rect, columns: u16) -> [Rect; 2] {
    let width = area.width.saturating_sub(columns);
    let right = Rect {
        x: area.x + width,
        width: area.width - width,
        ..area
    };
    [Rect { width, ..area }, right]
}

/// A box in the middle of the screen, a little above its centre.
pub fn centred(screen: Rect, width: u16, height: u16) -> Rect {
    let area = screen.centered(Constraint::Length(width), Constraint::Length(height));
    Rect {
        y: screen.y + (screen.height - area.height) / 3,
        ..area
    }
}
