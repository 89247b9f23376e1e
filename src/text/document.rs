//! Text of any size, laid out a piece at a time and only when asked.

use std::rc::Rc;

use foldhash::HashMap;

use super::highlight::Highlighter;
use super::markdown::{self, code_heading, language_of};
use super::pieces::{Piece, Shape, Splitter};
use super::{Face, Line, Style, ThemeColor};

const KEPT_PIECES: usize = 128;

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    Markdown,
    /// Markdown that stays in the background, as thinking does.
    Musing,
    Plain(ThemeColor),
    /// A program's output, whose spaces matter.
    Output(ThemeColor),
    /// In the named language.
    Code(String),
    Diff,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Section {
    pub form: Form,
    pub text: String,
}

impl Section {
    pub fn new(form: Form, text: impl Into<String>) -> Self {
        Self {
            form,
            text: text.into(),
        }
    }

    pub fn is_markdown(&self) -> bool {
        matches!(self.form, Form::Markdown | Form::Musing)
    }

    /// One of its lines, without the cost of highlighting or Markdown.
    pub fn plain_line(&self, line: &str) -> Line {
        let ink = match (&self.form, line.as_bytes().first()) {
            (Form::Plain(ink) | Form::Output(ink), _) => *ink,
            (Form::Diff, Some(b'+')) => ThemeColor::Good,
            (Form::Diff, Some(b'-')) => ThemeColor::Error,
            _ => ThemeColor::Muted,
        };
        Line::new(line, ink)
    }
}

struct Laid {
    lines: Rc<[Line]>,
    /// Where highlighting stood at its end.
    highlighter: Option<Highlighter>,
}

/// Text cut into pieces, with nothing laid out yet. Unlike a document, it can be made on another thread.
#[derive(Default)]
pub struct Cut {
    sections: Vec<Section>,
    /// Each with its section. The last one may still grow.
    pieces: Vec<(usize, Piece)>,
    splitter: Splitter,
}

#[derive(Default)]
pub struct Document {
    cut: Cut,
    width: usize,
    laid: HashMap<usize, Laid>,
}

impl Cut {
    pub fn new(sections: Vec<Section>) -> Self {
        let mut cut = Self::default();
        for section in sections {
            cut.splitter = Splitter::new(section.is_markdown());
            cut.sections.push(section);
            cut.split();
        }
        cut
    }

    fn split(&mut self) {
        let Some((index, section)) = self.sections.iter().enumerate().next_back() else {
            return;
        };
        self.splitter
            .feed(&section.text, &mut |piece| self.pieces.push((index, piece)));
        self.pieces.push((index, self.splitter.tail(&section.text)));
    }
}

impl From<Cut> for Document {
    fn from(cut: Cut) -> Self {
        Self {
            cut,
            ..Self::default()
        }
    }
}

impl Document {
    pub fn new(sections: Vec<Section>) -> Self {
        Cut::new(sections).into()
    }

    /// Adds to the last section. Only its last piece has to be laid out again.
    pub fn append(&mut self, more: &str) {
        if let Some(last) = self.cut.sections.last_mut().filter(|_| !more.is_empty()) {
            last.text.push_str(more);
            self.cut.pieces.pop();
            self.laid.remove(&self.cut.pieces.len());
            self.cut.split();
        }
    }

    pub fn sections(&self) -> &[Section] {
        &self.cut.sections
    }

    pub fn piece_count(&self) -> usize {
        self.cut.pieces.len()
    }

    /// The piece that holds a byte of a section, and where that piece starts.
    pub fn piece_at(&self, section: usize, offset: usize) -> (usize, usize) {
        let index = self
            .cut
            .pieces
            .partition_point(|(own, piece)| (*own, piece.range.start) <= (section, offset))
            .saturating_sub(1);
        (
            index,
            self.cut
                .pieces
                .get(index)
                .map_or(0, |(_, piece)| piece.range.start),
        )
    }

    pub fn lines(&mut self, index: usize, width: usize) -> Rc<[Line]> {
        let width = width.max(1);
        if std::mem::replace(&mut self.width, width) != width {
            self.laid.clear();
        }
        if !self.laid.contains_key(&index) {
            if self.laid.len() >= KEPT_PIECES {
                self.laid
                    .retain(|other, _| other.abs_diff(index) < KEPT_PIECES / 3);
            }
            let laid = self.lay_out(index);
            self.laid.insert(index, laid);
        }
        self.laid[&index].lines.clone()
    }

    fn lay_out(&self, index: usize) -> Laid {
        let Some((number, piece)) = self.cut.pieces.get(index) else {
            return Laid {
                lines: [].into(),
                highlighter: None,
            };
        };
        let (section, width) = (&self.cut.sections[*number], self.width);
        let (text, starts_section) = (&section.text[piece.range.clone()], piece.range.start == 0);
        let base: Style = if section.form == Form::Musing {
            ThemeColor::Muted.with(Face::ITALIC)
        } else {
            ThemeColor::Text.into()
        };
        // Code goes on from the piece before it if that has been seen, and else starts afresh.
        let resume = |language: &str, is_first: bool| {
            let earlier = index
                .checked_sub(1)
                .filter(|_| !is_first)
                .and_then(|earlier| self.laid.get(&earlier)?.highlighter.clone());
            earlier.unwrap_or_else(|| Highlighter::new(language))
        };
        let (mut lines, mut highlighter) = (Vec::new(), None);
        match (&piece.shape, &section.form) {
            (Shape::Prose, _) => lines = markdown::render(text, width, base),
            (Shape::Table { .. }, _) if text.is_empty() => {}
            (Shape::Table { head }, _) => {
                lines = markdown::render(&[&section.text[head.clone()], text].concat(), width, base)
            }
            (Shape::Code { fence, opens }, _) => {
                let language = language_of(&section.text[fence.info.clone()]);
                let highlighter = highlighter.insert(resume(language, *opens));
                let code = text
                    .lines()
                    .skip(usize::from(*opens))
                    .take_while(|line| !fence.is_closed_by(line));
                lines.extend(opens.then(|| code_heading(language, width)));
                // A line that is still arriving gets its colours once, when it is whole.
                let is_arriving = |line: &str| {
                    line.as_bytes().as_ptr_range().end == section.text.as_bytes().as_ptr_range().end
                };
                let colour = |line| {
                    if is_arriving(line) {
                        Line::new(line, ThemeColor::Text)
                    } else {
                        highlighter.line(line)
                    }
                };
                lines.extend(code.map(colour).flat_map(|line| line.folded(width)));
            }
            (Shape::Lines, Form::Code(language)) => {
                let highlighter = highlighter.insert(resume(language, starts_section));
                lines.extend(
                    text.lines()
                        .flat_map(|line| highlighter.line(line).folded(width)),
                );
            }
            (Shape::Lines, Form::Plain(_)) => lines.extend(
                text.lines()
                    .flat_map(|line| section.plain_line(line).wrapped(width)),
            ),
            (Shape::Lines, _) => lines.extend(
                text.lines()
                    .flat_map(|line| section.plain_line(line).folded(width)),
            ),
        }
        let follows_text = piece.is_fresh
            && (index > 1 || !section.text[..piece.range.start].trim_ascii().is_empty());
        if !lines.is_empty() && (follows_text || (starts_section && *number > 0)) {
            lines.insert(0, Line::default());
        }
        Laid {
            lines: lines.into(),
            highlighter,
        }
    }

    /// Every line, for text that is known to be short.
    pub fn all_lines(&mut self, width: usize) -> Vec<Line> {
        (0..self.piece_count())
            .flat_map(|index| self.lines(index, width).to_vec())
            .collect()
    }
}
