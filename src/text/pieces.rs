//! Cuts text into pieces that can be laid out alone, so that no frame pays for more than it shows.
//!
//! The cuts depend only on the text before them. Text that streams in is therefore cut exactly as
//! it would be if it came whole, and only its last piece ever changes.

use std::ops::Range;

const LONGEST_LINE: usize = 4096;
const LARGEST_PROSE: usize = 4096;
const MOST_LINES: usize = 32;
/// Lists are numbered as a whole, so a short one is not cut between its items.
const SHORT_LIST: usize = 1024;

#[derive(Clone, Debug, PartialEq)]
pub struct Fence {
    mark: u8,
    len: usize,
    indent: usize,
    pub info: Range<usize>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Shape {
    /// Not Markdown.
    #[default]
    Lines,
    Prose,
    /// More rows of a table, whose first two lines are at `head`.
    Table {
        head: Range<usize>,
    },
    /// Part of a fenced block. The piece includes the fence's own lines.
    Code {
        fence: Fence,
        opens: bool,
    },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Piece {
    pub range: Range<usize>,
    pub shape: Shape,
    /// It starts a new block, and so follows a blank line.
    pub is_fresh: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Splitter {
    current: Piece,
    lines: usize,
    previous_line: Range<usize>,
    is_mid_line: bool,
    after_blank: bool,
    /// A fence inside a list or a quote, which is the Markdown parser's to handle.
    nested: Option<Fence>,
    table_head: Option<Range<usize>>,
}

impl Fence {
    fn opened_by(line: &str, start: usize) -> Option<Self> {
        let rest = line.trim_start_matches(' ');
        let mark = *rest
            .as_bytes()
            .first()
            .filter(|mark| b"`~".contains(mark))?;
        let (indent, len) = (
            line.len() - rest.len(),
            rest.bytes().take_while(|byte| *byte == mark).count(),
        );
        (len >= 3 && (mark == b'~' || !rest[len..].contains('`'))).then(|| Self {
            mark,
            len,
            indent,
            info: start + indent + len..start + line.len(),
        })
    }

    pub fn is_closed_by(&self, line: &str) -> bool {
        let rest = line.trim_start_matches(' ');
        let marks = rest.trim_end();
        line.len() - rest.len() <= self.indent + 3
            && marks.len() >= self.len
            && marks.bytes().all(|byte| byte == self.mark)
    }
}

fn is_list_item(line: &str) -> bool {
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    if rest.len() < line.len() {
        rest.starts_with(['.', ')'])
    } else {
        ["- ", "* ", "+ "]
            .iter()
            .any(|marker| line.starts_with(marker))
    }
}

fn is_table_rule(line: &str) -> bool {
    line.bytes().all(|byte| b"|-: \r\n".contains(&byte)) && line.contains('-') && line.contains('|')
}

impl Splitter {
    pub fn new(is_markdown: bool) -> Self {
        Self {
            current: Piece {
                shape: if is_markdown {
                    Shape::Prose
                } else {
                    Shape::Lines
                },
                ..Piece::default()
            },
            ..Self::default()
        }
    }

    /// The last piece, which is still open.
    pub fn tail(&self, text: &str) -> Piece {
        Piece {
            range: self.current.range.start..text.len(),
            ..self.current.clone()
        }
    }

    /// Goes on from where the last call stopped, and hands over each piece that is complete.
    pub fn feed(&mut self, text: &str, done: &mut impl FnMut(Piece)) {
        loop {
            let start = self.current.range.end;
            let window = &text.as_bytes()[start..text.len().min(start + LONGEST_LINE)];
            match memchr::memchr(b'\n', window) {
                Some(len) => self.take_line(&text[start..=start + len], start, done),
                None if window.len() == LONGEST_LINE => {
                    let space =
                        memchr::memrchr(b' ', window).filter(|&space| space > LONGEST_LINE / 2);
                    self.current.range.end = space.map_or_else(
                        || text.floor_char_boundary(start + LONGEST_LINE),
                        |space| start + space + 1,
                    );
                    self.is_mid_line = true;
                    self.cut(self.continuation(), false, done);
                }
                None => return,
            }
        }
    }

    fn take_line(&mut self, line: &str, start: usize, done: &mut impl FnMut(Piece)) {
        let is_whole_line = !std::mem::take(&mut self.is_mid_line);
        let closes = matches!(&self.current.shape, Shape::Code { fence, .. } if is_whole_line && fence.is_closed_by(line));
        if is_whole_line && matches!(self.current.shape, Shape::Prose | Shape::Table { .. }) {
            self.before_prose_line(line, start, done);
        }
        (self.current.range.end, self.previous_line) =
            (start + line.len(), start..start + line.len());
        self.lines += 1;
        let is_prose = matches!(self.current.shape, Shape::Prose | Shape::Table { .. });
        if closes {
            self.cut(Shape::Prose, true, done);
        } else if self.current.range.len() >= LARGEST_PROSE
            || (!is_prose && self.lines >= MOST_LINES)
        {
            self.cut(self.continuation(), false, done);
        }
    }

    fn before_prose_line(&mut self, line: &str, start: usize, done: &mut impl FnMut(Piece)) {
        let is_blank = line.trim_ascii().is_empty();
        let after_blank = std::mem::replace(&mut self.after_blank, is_blank);
        if self.nested.is_some() {
            self.nested.take_if(|fence| fence.is_closed_by(line));
            return;
        }
        let starts_block = after_blank && !line.starts_with([' ', '\t']) && !is_blank;
        match Fence::opened_by(line, start) {
            Some(fence) if fence.indent == 0 => {
                self.cut(Shape::Code { fence, opens: true }, true, done)
            }
            Some(fence) => self.nested = Some(fence),
            None if starts_block
                && (!is_list_item(line) || self.current.range.len() > SHORT_LIST) =>
            {
                self.cut(Shape::Prose, true, done)
            }
            None if is_blank => self.table_head = None,
            None if is_table_rule(line) => {
                self.table_head = Some(self.previous_line.start..start + line.len())
            }
            None => {}
        }
    }

    fn continuation(&self) -> Shape {
        match (&self.current.shape, &self.nested, &self.table_head) {
            (Shape::Lines, ..) => Shape::Lines,
            (Shape::Code { fence, .. }, ..) | (_, Some(fence), _) => Shape::Code {
                fence: fence.clone(),
                opens: false,
            },
            (_, _, Some(head)) if !self.is_mid_line => Shape::Table { head: head.clone() },
            _ => Shape::Prose,
        }
    }

    fn cut(&mut self, shape: Shape, is_fresh: bool, done: &mut impl FnMut(Piece)) {
        let end = self.current.range.end;
        if matches!(shape, Shape::Code { .. }) {
            (self.nested, self.table_head, self.after_blank) = (None, None, false);
        }
        let finished = std::mem::replace(
            &mut self.current,
            Piece {
                range: end..end,
                shape,
                is_fresh: is_fresh && end > 0,
            },
        );
        self.lines = 0;
        if !finished.range.is_empty() {
            done(finished);
        }
    }
}
