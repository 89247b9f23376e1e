//! The text of an open JSON string, as rows.
//!
//! A short string is laid out at once. A long one is only measured, straight from its JSON, and a
//! row is decoded when it is drawn. Measuring goes by characters rather than graphemes, which is
//! many times faster and can only make a row shorter than it might be.

use crate::json;
use crate::text::sanitise::widest_form;
use crate::text::{Line, ThemeColor};

const LONG_STRING_BYTES: usize = 64 << 10;

/// The rows of one string. It does not hold the string, which its methods are given as JSON.
pub enum StringRows {
    LaidOut(Vec<Line>),
    /// Where each row starts between the quotes, and then where the last one ends.
    Measured(Vec<usize>),
}

impl StringRows {
    pub fn new(string: &str, width: usize) -> Self {
        if string.len() < LONG_STRING_BYTES {
            Self::LaidOut(lay_out(string, width))
        } else {
            Self::Measured(row_bounds(between_quotes(string), width))
        }
    }

    pub fn count(&self) -> usize {
        match self {
            Self::LaidOut(lines) => lines.len(),
            Self::Measured(bounds) => bounds.len() - 1,
        }
    }

    pub fn line(&self, string: &str, index: usize) -> Line {
        if index >= self.count() {
            return Line::default();
        }
        match self {
            Self::LaidOut(lines) => lines[index].clone(),
            Self::Measured(bounds) => {
                decode_row(&between_quotes(string)[bounds[index]..bounds[index + 1]])
            }
        }
    }
}

fn lay_out(string: &str, width: usize) -> Vec<Line> {
    let text = json::string(string).unwrap_or_default();
    text.lines()
        .flat_map(|line| Line::new(line, ThemeColor::String).wrapped(width))
        .collect()
}

fn between_quotes(string: &str) -> &str {
    let inside = string.strip_prefix('"').unwrap_or(string);
    inside.strip_suffix('"').unwrap_or(inside)
}

fn decode_row(escaped: &str) -> Line {
    let quoted = format!("\"{escaped}\"");
    let text = json::string(&quoted).unwrap_or(escaped.into());
    Line::new(text.trim_end_matches('\n'), ThemeColor::String)
}

fn row_bounds(escaped: &str, width: usize) -> Vec<usize> {
    let mut bounds = vec![0];
    let mut end = 0;
    while end < escaped.len() {
        end += row_len(&escaped[end..], width);
        bounds.push(end);
    }
    bounds
}

/// The length in bytes of the first row of `escaped`, with its line break.
fn row_len(escaped: &str, width: usize) -> usize {
    let mut len = 0;
    let mut room = width;
    loop {
        // Most text is ASCII, of which each byte is a cell.
        let rest = escaped.as_bytes()[len..].iter().take(room);
        let simple = rest
            .take_while(|&&byte| byte < 0x7f && byte != b'\\')
            .count();
        len += simple;
        room -= simple;

        let Some(next) = Spelling::at_start_of(&escaped[len..]) else {
            return len;
        };
        if next.character == '\n' {
            return len + next.len;
        }

        let cells = widest_form(next.character);
        if cells > room && len > 0 {
            let last_space = memchr::memrchr(b' ', &escaped.as_bytes()[..len]);
            return last_space.map_or(len, |space| space + 1);
        }
        len += next.len;
        room = room.saturating_sub(cells);
    }
}

/// One character as JSON spells it.
struct Spelling {
    /// The character, or one that is as wide.
    character: char,
    len: usize,
}

impl Spelling {
    fn at_start_of(escaped: &str) -> Option<Self> {
        let spelling = |character, len| Some(Self { character, len });
        match escaped.as_bytes() {
            [b'\\', b'n', ..] => spelling('\n', 2),
            [b'\\', b't', ..] => spelling('\t', 2),
            [b'\\', b'u', ..] if let Some(unicode) = Self::unicode_escape(escaped) => Some(unicode),
            [b'\\', next, ..] if next.is_ascii() => spelling('?', 2),
            _ => {
                let character = escaped.chars().next()?;
                spelling(character, character.len_utf8())
            }
        }
    }

    /// Reads `\u00e9`, or a pair of surrogates, which no row may part.
    fn unicode_escape(escaped: &str) -> Option<Self> {
        const ESCAPE_LEN: usize = r"\u0000".len();
        let unit_at = |start: usize| {
            let digits = escaped
                .get(start..start + ESCAPE_LEN)?
                .strip_prefix(r"\u")?;
            u16::from_str_radix(digits, 16).ok()
        };

        let units = [0, ESCAPE_LEN].into_iter().map_while(unit_at);
        let decoded = char::decode_utf16(units).next()?;
        let character = decoded.unwrap_or(char::REPLACEMENT_CHARACTER);
        Some(Self {
            character,
            len: character.len_utf16() * ESCAPE_LEN,
        })
    }
}
