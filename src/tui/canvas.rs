//! A screen as a list of what goes where, and painting that onto ratatui's buffer.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Position, Rect};
use ratatui::style::{Color, Modifier, Style};
use ratatui::widgets::{Block, BorderType, Clear, Widget};

use crate::text::theme::Theme;
use crate::text::{self, Face, Line, ThemeColor};

enum Layer {
    Text { area: Rect, lines: Vec<Line> },
    Frame { area: Rect, ink: ThemeColor },
    Highlight(Rect),
}

#[derive(Default)]
pub struct Canvas {
    layers: Vec<Layer>,
    pub cursor: Option<Position>,
}

/// The words on a frame's edges.
#[derive(Default)]
pub struct Labels {
    pub title: Line,
    pub corner: Line,
    pub foot: Line,
}

/// The room inside a frame.
pub fn inside(frame: Rect) -> Rect {
    frame.inner(Margin::new(2, 1))
}

pub fn size(area: Rect) -> (usize, usize) {
    (area.width.into(), area.height.into())
}

pub fn row(area: Rect, index: usize) -> Rect {
    Rect {
        y: area.y.saturating_add(index.try_into().unwrap_or(u16::MAX)),
        height: 1,
        ..area
    }
    .intersection(area)
}

impl Canvas {
    pub fn text(&mut self, area: Rect, lines: Vec<Line>) {
        self.layers.push(Layer::Text { area, lines });
    }

    pub fn rule(&mut self, area: Rect) {
        self.text(
            area,
            vec![Line::new("│", ThemeColor::Faint); area.height.into()],
        );
    }

    /// Clears an area and draws a border round it.
    pub fn frame(&mut self, area: Rect, ink: ThemeColor, labels: Labels) {
        self.layers.push(Layer::Frame { area, ink });
        let edges = area.inner(Margin::new(1, 0));
        let padded = |label: Line| {
            if label.is_empty() {
                label
            } else {
                Line::new(" ", ink)
                    .then(&label.clipped(size(edges).0.saturating_sub(2)))
                    .and(" ", ink)
            }
        };
        let (title, corner, foot) = (
            padded(labels.title),
            padded(labels.corner),
            padded(labels.foot),
        );
        let at_right = |label: &Line, y| {
            Rect {
                x: edges.right().saturating_sub(label.width() as u16),
                ..row(edges, y)
            }
            .intersection(edges)
        };
        if title.width() + corner.width() <= edges.width.into() {
            self.text(at_right(&corner, 0), vec![corner]);
        }
        self.text(at_right(&foot, size(area).1.saturating_sub(1)), vec![foot]);
        self.text(row(edges, 0), vec![title]);
    }

    /// Marks the chosen row of a list inside a frame, with a glyph as well as a colour.
    pub fn highlight(&mut self, list: Rect, index: usize) {
        let row = row(
            Rect {
                x: list.x.saturating_sub(1),
                width: list.width + 2,
                ..list
            },
            index,
        );
        self.text(row, vec![Line::new("▌", ThemeColor::Accent)]);
        self.layers.push(Layer::Highlight(row));
    }

    pub fn put_cursor(&mut self, area: Rect, (column, row): (usize, usize)) {
        self.cursor = Some(Position::new(
            area.x.saturating_add(column as u16),
            area.y.saturating_add(row as u16),
        ))
        .filter(|at| area.contains(*at));
    }

    pub fn paint(&self, theme: &Theme, buffer: &mut Buffer) {
        for layer in &self.layers {
            match layer {
                Layer::Text { area, lines } => {
                    let area = area.intersection(buffer.area);
                    area.rows()
                        .zip(lines)
                        .filter(|_| !area.is_empty())
                        .for_each(|(row, line)| paint_line(line, row, theme, buffer));
                }
                Layer::Frame { area, ink } => {
                    let area = area.intersection(buffer.area);
                    // A wide character that the frame cuts in half would hide the frame's edge.
                    let beside = area
                        .x
                        .checked_sub(1)
                        .into_iter()
                        .flat_map(|x| (area.y..area.bottom()).map(move |y| (x, y)));
                    beside.for_each(|at| {
                        buffer
                            .cell_mut(at)
                            .filter(|cell| text::width_of(cell.symbol()) > 1)
                            .into_iter()
                            .for_each(|cell| cell.reset())
                    });
                    Clear.render(area, buffer);
                    Block::bordered()
                        .border_type(BorderType::Rounded)
                        .border_style(style((*ink).into(), theme))
                        .render(area, buffer);
                }
                Layer::Highlight(area) => {
                    buffer.set_style(*area, Style::new().bg(colour(ThemeColor::Selection, theme)))
                }
            }
        }
    }
}

fn paint_line(line: &Line, row: Rect, theme: &Theme, buffer: &mut Buffer) {
    let mut x = row.x;
    for (text, own) in line.spans() {
        let (style, room) = (style(own, theme), usize::from(row.right() - x));
        if text.is_ascii() {
            // Most text is, and it needs neither cutting into graphemes nor measuring.
            let start = buffer.index_of(row.x, row.y) + usize::from(x - row.x);
            for (cell, at) in buffer.content[start..start + room]
                .iter_mut()
                .zip(0..text.len())
            {
                cell.set_symbol(&text[at..=at]);
                (cell.fg, cell.modifier) = (style.fg.unwrap_or_default(), style.add_modifier);
            }
            x += text.len().min(room) as u16;
        } else if room > 0 {
            x = buffer.set_stringn(x, row.y, text, room, style).0;
        }
    }
}

fn colour(ink: ThemeColor, theme: &Theme) -> Color {
    use Color::*;
    const SIXTEEN: [Color; 16] = [
        Black,
        Red,
        Green,
        Yellow,
        Blue,
        Magenta,
        Cyan,
        Gray,
        DarkGray,
        LightRed,
        LightGreen,
        LightYellow,
        LightBlue,
        LightMagenta,
        LightCyan,
        White,
    ];
    match theme.colour(ink) {
        None => Reset,
        Some(anstyle::Color::Ansi(named)) => {
            SIXTEEN[usize::from(anstyle::Ansi256Color::from_ansi(named).0)]
        }
        Some(anstyle::Color::Ansi256(index)) => Indexed(index.0),
        Some(anstyle::Color::Rgb(anstyle::RgbColor(red, green, blue))) => Rgb(red, green, blue),
    }
}

fn style(style: text::Style, theme: &Theme) -> Style {
    const FACES: [(Face, Modifier); 5] = [
        (Face::BOLD, Modifier::BOLD),
        (Face::ITALIC, Modifier::ITALIC),
        (Face::UNDERLINE, Modifier::UNDERLINED),
        (Face::STRUCK, Modifier::CROSSED_OUT),
        (Face::REVERSED, Modifier::REVERSED),
    ];
    let modifier = FACES
        .iter()
        .filter(|face| style.face.contains(face.0))
        .fold(Modifier::empty(), |all, face| all | face.1);
    Style::new()
        .fg(colour(style.ink, theme))
        .add_modifier(modifier)
}
