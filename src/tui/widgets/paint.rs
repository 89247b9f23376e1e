//! Painting lines and borders onto ratatui's buffer, in a theme's colours.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Modifier, Style};
use ratatui::widgets::{Block, BorderType, Clear, Widget};

use crate::text::theme::Theme;
use crate::text::{self, Face, Line, ThemeColor};

/// The sixteen named colours, in the order of their ANSI numbers.
pub const NAMED_COLORS: [Color; 16] = [
    Color::Black,
    Color::Red,
    Color::Green,
    Color::Yellow,
    Color::Blue,
    Color::Magenta,
    Color::Cyan,
    Color::Gray,
    Color::DarkGray,
    Color::LightRed,
    Color::LightGreen,
    Color::LightYellow,
    Color::LightBlue,
    Color::LightMagenta,
    Color::LightCyan,
    Color::White,
];

const MODIFIERS: [(Face, Modifier); 5] = [
    (Face::BOLD, Modifier::BOLD),
    (Face::ITALIC, Modifier::ITALIC),
    (Face::UNDERLINE, Modifier::UNDERLINED),
    (Face::STRUCK, Modifier::CROSSED_OUT),
    (Face::REVERSED, Modifier::REVERSED),
];

pub fn text(buffer: &mut Buffer, area: Rect, lines: &[Line], theme: &Theme) {
    let area = area.intersection(buffer.area);
    if area.is_empty() {
        return;
    }

    for (row, line) in area.rows().zip(lines) {
        paint_line(buffer, row, line, theme);
    }
}

fn paint_line(buffer: &mut Buffer, row: Rect, line: &Line, theme: &Theme) {
    let mut x = row.x;
    for (text, style) in line.spans() {
        let room = usize::from(row.right() - x);
        if room == 0 {
            return;
        }

        let text = &*theme.glyphs(text, style);
        let style = terminal_style(style, theme);
        if text::is_simple(text) {
            x += paint_simple(
                buffer,
                Rect {
                    x,
                    width: room as u16,
                    ..row
                },
                text,
                style,
            );
        } else {
            let (end, _) = buffer.set_stringn(x, row.y, text, room, style);
            x = end;
        }
    }
}

/// The fast path, for text with one character to a cell. Returns how many cells it took.
fn paint_simple(buffer: &mut Buffer, room: Rect, text: &str, style: Style) -> u16 {
    let start = buffer.index_of(room.x, room.y);
    let cells = &mut buffer.content[start..start + usize::from(room.width)];

    let mut painted = 0;
    for (cell, character) in cells.iter_mut().zip(text.chars()) {
        painted += 1;
        cell.set_char(character);
        cell.fg = style.fg.unwrap_or_default();
        cell.bg = style.bg.unwrap_or(cell.bg);
        cell.modifier = style.add_modifier;
    }
    painted
}

pub fn border(buffer: &mut Buffer, area: Rect, color: ThemeColor, theme: &Theme) {
    let area = area.intersection(buffer.area);
    erase_wide_characters_beside(buffer, area);

    Clear.render(area, buffer);
    Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(terminal_style(color.into(), theme))
        .render(area, buffer);
}

/// A wide character that a border cuts in half would hide the border's left edge.
fn erase_wide_characters_beside(buffer: &mut Buffer, area: Rect) {
    let Some(x) = area.x.checked_sub(1) else {
        return;
    };

    for y in area.top()..area.bottom() {
        if let Some(cell) = buffer.cell_mut((x, y))
            && text::width_of(cell.symbol()) > 1
        {
            cell.reset();
        }
    }
}

pub fn highlight(buffer: &mut Buffer, area: Rect, theme: &Theme) {
    let background = terminal_color(ThemeColor::Selection, theme);
    buffer.set_style(area, Style::new().bg(background));
}

/// Without colours, the terminal's own dim text does the same job.
pub fn dim(buffer: &mut Buffer, theme: &Theme) {
    let color = terminal_color(ThemeColor::Faint, theme);
    let modifier = match color {
        Color::Reset => Modifier::DIM,
        _ => Modifier::empty(),
    };

    for cell in &mut buffer.content {
        cell.fg = color;
        cell.bg = Color::Reset;
        cell.modifier = modifier;
    }
}

fn terminal_color(color: ThemeColor, theme: &Theme) -> Color {
    match theme.color(color) {
        None => Color::Reset,
        Some(anstyle::Color::Ansi(named)) => {
            let number = anstyle::Ansi256Color::from_ansi(named).index();
            NAMED_COLORS[usize::from(number)]
        }
        Some(anstyle::Color::Ansi256(color)) => Color::Indexed(color.index()),
        Some(anstyle::Color::Rgb(color)) => Color::Rgb(color.r(), color.g(), color.b()),
    }
}

fn terminal_style(style: text::Style, theme: &Theme) -> Style {
    let mut painted = Style::new().fg(terminal_color(style.color, theme));
    painted.bg = style.background.map(|color| terminal_color(color, theme));
    for (face, modifier) in MODIFIERS {
        if style.face.contains(face) {
            painted = painted.add_modifier(modifier);
        }
    }

    // Without colours, the terminal's own dim text keeps these in the background.
    let recedes = matches!(style.color, ThemeColor::Muted | ThemeColor::Faint);
    if recedes && painted.fg == Some(Color::Reset) && !style.face.contains(Face::BOLD) {
        painted = painted.add_modifier(Modifier::DIM);
    }
    painted
}
