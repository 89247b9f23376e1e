//! From a painted frame to the bytes that bring the terminal up to date.
//!
//! A stream scrolls, and so changes most cells of most rows. ratatui's own backend would compare and
//! format each cell by itself, which took half of a frame's time. Here a row that differs is sent whole.

use std::fmt::Write;

use foldhash::HashMap;
use ratatui::buffer::{Buffer, Cell, CellWidth};
use ratatui::style::{Color, Modifier};

use crate::tui::widgets::paint::NAMED_COLORS;

const PLAIN: &str = "\x1b[0m";
const ERASE_REST_OF_ROW: &str = "\x1b[K";
const ERASE_TWO_CELLS: &str = "\x1b[2X";

/// More spaces than this are longer than the sequences that erase and pass as many cells.
const FEW_SPACES: usize = 10;

const ATTRIBUTES: [(Modifier, &str); 6] = [
    (Modifier::BOLD, ";1"),
    (Modifier::DIM, ";2"),
    (Modifier::ITALIC, ";3"),
    (Modifier::UNDERLINED, ";4"),
    (Modifier::REVERSED, ";7"),
    (Modifier::CROSSED_OUT, ";9"),
];

/// The first of the codes that set a colour.
const FOREGROUND: usize = 30;
const BACKGROUND: usize = 40;

/// The rows that the terminal shows, as they were sent.
#[derive(Default)]
pub struct ShownRows {
    rows: Vec<String>,
    sequences: Sequences,
}

impl ShownRows {
    /// Adds to `out` each row of the frame that the terminal does not show yet.
    pub fn update(&mut self, frame: &Buffer, out: &mut String) {
        let width = usize::from(frame.area.width).max(1);
        self.rows.resize(frame.area.height.into(), String::new());

        let mut row = String::new();
        for (index, cells) in frame.content.chunks(width).enumerate() {
            row.clear();
            encode(cells, &mut self.sequences, &mut row);

            if row != self.rows[index] {
                let _ = write!(out, "\x1b[{};1H{row}", index + 1);
                self.rows[index].clone_from(&row);
            }
        }
    }
}

/// How a cell looks, apart from its symbol.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Look {
    foreground: Color,
    background: Color,
    modifier: Modifier,
}

impl Look {
    fn of(cell: &Cell) -> Self {
        Self {
            foreground: cell.fg,
            background: cell.bg,
            modifier: cell.modifier,
        }
    }

    fn shows_on_a_space(self) -> bool {
        let lines = Modifier::UNDERLINED | Modifier::REVERSED | Modifier::CROSSED_OUT;
        self.background != Color::Reset || self.modifier.intersects(lines)
    }

    fn sequence(self) -> String {
        let mut out = String::from("\x1b[0");
        for (modifier, code) in ATTRIBUTES {
            if self.modifier.contains(modifier) {
                out.push_str(code);
            }
        }
        write_color(self.foreground, FOREGROUND, &mut out);
        write_color(self.background, BACKGROUND, &mut out);
        out.push('m');
        out
    }
}

/// The sequence of each look so far. A theme has a few dozen, and a frame changes looks hundreds of times.
#[derive(Default)]
struct Sequences(HashMap<Look, String>);

impl Sequences {
    fn of(&mut self, look: Look) -> &str {
        self.0.entry(look).or_insert_with(|| look.sequence())
    }
}

fn write_color(color: Color, first_code: usize, out: &mut String) {
    const EXTENDED: usize = 8;
    const BRIGHT: usize = 60;

    let extended = first_code + EXTENDED;
    let _ = match color {
        Color::Reset => return,
        Color::Rgb(red, green, blue) => write!(out, ";{extended};2;{red};{green};{blue}"),
        Color::Indexed(index) => write!(out, ";{extended};5;{index}"),
        named => {
            let number = NAMED_COLORS.iter().position(|&other| other == named);
            let number = number.unwrap_or_default();
            write!(out, ";{}", first_code + number % 8 + number / 8 * BRIGHT)
        }
    };
}

/// One row, from its first column. It begins and ends with the plain look.
fn encode(cells: &[Cell], sequences: &mut Sequences, out: &mut String) {
    let mut look = Look::default();
    let mut column = 0;

    while let Some(cell) = cells.get(column) {
        let blanks = cells[column..].iter().take_while(|cell| is_blank(cell));
        let blanks = blanks.count();

        // Between the words of one colour, a space need not change the look and change it back.
        let keeps_look = blanks > 0 && !look.shows_on_a_space();
        if !keeps_look && Look::of(cell) != look {
            look = Look::of(cell);
            out.push_str(sequences.of(look));
        }

        if blanks == 0 {
            column = encode_symbol(cell.symbol(), column, out);
            continue;
        }
        column += blanks;
        if column == cells.len() {
            out.push_str(ERASE_REST_OF_ROW);
        } else if blanks > FEW_SPACES {
            let _ = write!(out, "\x1b[{blanks}X\x1b[{blanks}C");
        } else {
            out.extend(std::iter::repeat_n(' ', blanks));
        }
    }

    if look != Look::default() {
        out.push_str(PLAIN);
    }
}

fn is_blank(cell: &Cell) -> bool {
    cell.symbol() == " " && !Look::of(cell).shows_on_a_space()
}

/// Returns the column that follows the symbol.
fn encode_symbol(symbol: &str, column: usize, out: &mut String) -> usize {
    if let &[ascii] = symbol.as_bytes() {
        out.push(ascii.into());
        return column + 1;
    }

    let width = usize::from(symbol.cell_width()).max(1);
    if width == 1 {
        out.push_str(symbol);
        return column + 1;
    }

    // Terminals differ on how wide an emoji is, and that must neither move the rest nor leave old text.
    let next = column + width;
    let _ = write!(out, "{ERASE_TWO_CELLS}{symbol}\x1b[{}G", next + 1);
    next
}

#[cfg(test)]
mod tests {
    use ratatui::layout::Rect;
    use ratatui::style::Style;

    use super::*;

    const WIDTH: u16 = 16;

    fn frame(rows: [&str; 2], style: Style) -> Buffer {
        let mut frame = Buffer::empty(Rect::new(0, 0, WIDTH, 2));
        for (y, row) in (0..).zip(rows) {
            frame.set_string(0, y, row, style);
        }
        frame
    }

    /// What a terminal shows after these frames.
    fn shown(frames: &[Buffer]) -> vt100::Screen {
        let mut rows = ShownRows::default();
        let mut bytes = String::new();
        for frame in frames {
            rows.update(frame, &mut bytes);
        }

        let size = |cells: u16| cells.try_into().expect("not zero");
        let mut terminal = vt100::Parser::new(size(2), size(WIDTH), 0);
        terminal.process(bytes.as_bytes());
        terminal.screen().clone()
    }

    #[test]
    fn nothing_of_an_earlier_frame_is_left() {
        let texts = [
            "",
            "ab",
            "0123456789abcdef",
            "a            z",
            "日本語ですから。",
            "a日本│",
            "x🦀e\u{301}   z",
        ];
        for before in texts {
            for after in texts {
                let frames = [before, after].map(|text| frame([text, text], Style::new()));
                let rows: Vec<_> = shown(&frames).rows(0, WIDTH).collect();
                assert_eq!(rows, [after, after], "after {before:?}");
            }
        }
    }

    #[test]
    fn a_look_reaches_its_own_cells_and_no_others() {
        for (color, expected) in [
            (Color::Red, vt100::Color::Idx(1)),
            (Color::LightBlue, vt100::Color::Idx(12)),
            (Color::Indexed(200), vt100::Color::Idx(200)),
            (Color::Rgb(1, 2, 3), vt100::Color::Rgb(1, 2, 3)),
        ] {
            let style = Style::new().fg(color).bg(color).bold().reversed();
            let screen = shown(&[frame(["a ", ""], style)]);

            let styled = screen.cell(0, 1).expect("a cell");
            assert_eq!([styled.fgcolor(), styled.bgcolor()], [expected; 2]);
            assert!(styled.bold() && styled.inverse() && !styled.italic());

            let next = screen.cell(0, 2).expect("a cell");
            assert_eq!(next.bgcolor(), vt100::Color::Default);
        }
    }

    #[test]
    fn only_the_rows_that_changed_are_sent() {
        let mut rows = ShownRows::default();
        rows.update(&frame(["same", "old"], Style::new()), &mut String::new());

        let mut bytes = String::new();
        rows.update(&frame(["same", "new"], Style::new()), &mut bytes);

        assert_eq!(bytes, "\x1b[2;1Hnew\x1b[K");
    }
}
