//! Cuts text into pieces that can be laid out alone, so that no frame pays for more than it shows.
//!
//! The cuts depend only on the text before them. Text that streams in is therefore cut exactly as
//! it would be if it came whole, and only its last piece ever changes.

use std::mem;
use std::ops::Range;

use super::Section;

/// A longer line is cut in the middle.
const MAX_LINE_BYTES: usize = 4096;
/// A piece ends with the line that takes it to this size.
const MAX_PIECE_BYTES: usize = 4096;
/// The most lines in a piece of code or plain text.
const MAX_PIECE_LINES: usize = 32;
/// Lists are numbered as a whole, so one of up to this size is not cut between its items.
const SHORT_LIST_BYTES: usize = 1024;

/// A part of a section that can be laid out alone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Piece {
    /// The index of its section in the document.
    pub section: usize,
    pub range: Range<usize>,
    pub shape: Shape,
    /// It starts a Markdown block, rather than going on with the one before it.
    pub starts_block: bool,
}

/// What a piece holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Shape {
    /// Not Markdown.
    #[default]
    Lines,
    Prose,
    /// More rows of a table, whose first two lines are at `head`.
    TableRows {
        head: Range<usize>,
    },
    /// The start of a fenced block, from its opening fence on.
    CodeStart(Fence),
    /// More of a fenced block, up to and including its closing fence.
    CodeRest(Fence),
}

impl Shape {
    fn fence(&self) -> Option<&Fence> {
        match self {
            Self::CodeStart(fence) | Self::CodeRest(fence) => Some(fence),
            _ => None,
        }
    }

    fn is_prose(&self) -> bool {
        matches!(self, Self::Prose | Self::TableRows { .. })
    }
}

/// The line that opens a fenced block of code.
#[derive(Clone, Debug, PartialEq)]
pub struct Fence {
    /// A backtick or a tilde.
    mark: u8,
    len: usize,
    indent: usize,
    /// Where in the section its info string lies, which names the language.
    pub info: Range<usize>,
}

impl Fence {
    /// `start` is where the line lies in its section.
    fn opened_by(line: &str, start: usize) -> Option<Self> {
        let unindented = line.trim_start_matches(' ');
        let mark = *unindented.as_bytes().first()?;
        if mark != b'`' && mark != b'~' {
            return None;
        }

        let len = unindented.bytes().take_while(|&byte| byte == mark).count();
        let info = &unindented[len..];
        let is_code_span = mark == b'`' && info.contains('`');
        if len < 3 || is_code_span {
            return None;
        }

        let end = start + line.len();
        Some(Self {
            mark,
            len,
            indent: line.len() - unindented.len(),
            info: end - info.len()..end,
        })
    }

    pub fn is_closed_by(&self, line: &str) -> bool {
        let unindented = line.trim_start_matches(' ');
        let indent = line.len() - unindented.len();
        let marks = unindented.trim_end();
        indent <= self.indent + 3
            && marks.len() >= self.len
            && marks.bytes().all(|byte| byte == self.mark)
    }
}

/// Cuts one section, and remembers enough to go on when more of it arrives.
#[derive(Clone, Debug, Default)]
pub struct Splitter {
    /// The piece that lines are being added to.
    current: Piece,
    lines_in_piece: usize,
    previous_line: Range<usize>,
    /// The last cut fell inside a long line.
    is_mid_line: bool,
    follows_blank_line: bool,
    /// An open fence inside a list or a quote, which is the Markdown parser's to handle.
    nested_fence: Option<Fence>,
    /// The first two lines of the table that is open.
    table_head: Option<Range<usize>>,
}

impl Splitter {
    /// `index` is the section's place in its document.
    pub fn new(index: usize, section: &Section) -> Self {
        let shape = if section.is_markdown() {
            Shape::Prose
        } else {
            Shape::Lines
        };
        let current = Piece {
            section: index,
            shape,
            ..Piece::default()
        };
        Self {
            current,
            ..Self::default()
        }
    }

    /// Goes on through the section's text from where the last call stopped, and adds its pieces.
    /// The last one added is still open: remove it before calling again.
    pub fn split(&mut self, text: &str, pieces: &mut Vec<Piece>) {
        loop {
            let start = self.current.range.end;
            let window = &text.as_bytes()[start..text.len().min(start + MAX_LINE_BYTES)];
            match memchr::memchr(b'\n', window) {
                Some(len) => self.add_line(&text[start..=start + len], pieces),
                None if window.len() == MAX_LINE_BYTES => self.cut_long_line(text, pieces),
                None => break,
            }
        }

        let mut open_piece = self.current.clone();
        open_piece.range.end = text.len();
        pieces.push(open_piece);
    }

    fn cut_long_line(&mut self, text: &str, pieces: &mut Vec<Piece>) {
        let start = self.current.range.end;
        let window = &text.as_bytes()[start..start + MAX_LINE_BYTES];
        self.current.range.end = match memchr::memrchr(b' ', window) {
            Some(space) if space > MAX_LINE_BYTES / 2 => start + space + 1,
            _ => text.floor_char_boundary(start + MAX_LINE_BYTES),
        };

        self.is_mid_line = true;
        self.continue_in_new_piece(pieces);
    }

    fn add_line(&mut self, line: &str, pieces: &mut Vec<Piece>) {
        let is_whole_line = !mem::take(&mut self.is_mid_line);
        let open_fence = self.current.shape.fence();
        let closes_code = is_whole_line && open_fence.is_some_and(|fence| fence.is_closed_by(line));
        if is_whole_line && self.current.shape.is_prose() {
            self.inspect_prose_line(line, pieces);
        }

        let start = self.current.range.end;
        self.current.range.end += line.len();
        self.previous_line = start..self.current.range.end;
        self.lines_in_piece += 1;

        if closes_code {
            self.start_block(Shape::Prose, pieces);
        } else if self.is_full() {
            self.continue_in_new_piece(pieces);
        }
    }

    fn is_full(&self) -> bool {
        let has_many_lines =
            !self.current.shape.is_prose() && self.lines_in_piece >= MAX_PIECE_LINES;
        has_many_lines || self.current.range.len() >= MAX_PIECE_BYTES
    }

    /// Notes what the next line opens or closes, and cuts before it if it starts a block.
    fn inspect_prose_line(&mut self, line: &str, pieces: &mut Vec<Piece>) {
        let start = self.current.range.end;
        let is_blank = line.trim_ascii().is_empty();
        let follows_blank_line = mem::replace(&mut self.follows_blank_line, is_blank);

        if let Some(fence) = &self.nested_fence {
            if fence.is_closed_by(line) {
                self.nested_fence = None;
            }
            return;
        }
        if is_blank {
            self.table_head = None;
            return;
        }
        if let Some(fence) = Fence::opened_by(line, start) {
            if fence.indent == 0 {
                self.start_block(Shape::CodeStart(fence), pieces);
            } else {
                self.nested_fence = Some(fence);
            }
            return;
        }

        let starts_block = follows_blank_line && !line.starts_with([' ', '\t']);
        if starts_block && !self.continues_short_list(line) {
            self.start_block(Shape::Prose, pieces);
        } else if is_table_rule(line) {
            self.table_head = Some(self.previous_line.start..start + line.len());
        }
    }

    fn continues_short_list(&self, line: &str) -> bool {
        is_list_item(line) && self.current.range.len() <= SHORT_LIST_BYTES
    }

    fn start_block(&mut self, shape: Shape, pieces: &mut Vec<Piece>) {
        self.start_piece(shape, pieces);
        self.current.starts_block = true;
    }

    fn continue_in_new_piece(&mut self, pieces: &mut Vec<Piece>) {
        self.start_piece(self.continuation(), pieces);
    }

    /// The shape of a piece that goes on with the current block.
    fn continuation(&self) -> Shape {
        if self.current.shape == Shape::Lines {
            return Shape::Lines;
        }
        if let Some(fence) = self.current.shape.fence().or(self.nested_fence.as_ref()) {
            return Shape::CodeRest(fence.clone());
        }
        match &self.table_head {
            Some(head) if !self.is_mid_line => Shape::TableRows { head: head.clone() },
            _ => Shape::Prose,
        }
    }

    fn start_piece(&mut self, shape: Shape, pieces: &mut Vec<Piece>) {
        if shape.fence().is_some() {
            self.nested_fence = None;
            self.table_head = None;
            self.follows_blank_line = false;
        }

        let end = self.current.range.end;
        let next = Piece {
            section: self.current.section,
            range: end..end,
            shape,
            starts_block: false,
        };
        let finished = mem::replace(&mut self.current, next);
        self.lines_in_piece = 0;

        if !finished.range.is_empty() {
            pieces.push(finished);
        }
    }
}

/// Whether a line may be a list item. A wrong guess only moves a cut.
fn is_list_item(line: &str) -> bool {
    let after_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    if after_digits.len() < line.len() {
        return after_digits.starts_with(['.', ')']);
    }
    matches!(line.as_bytes(), [b'-' | b'*' | b'+', b' ', ..])
}

/// Whether a line is like the one under a table's head: `|---|:-:|`.
fn is_table_rule(line: &str) -> bool {
    line.bytes().all(|byte| b"|-: \r\n".contains(&byte)) && line.contains('-') && line.contains('|')
}
