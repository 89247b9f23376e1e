//! Text of any size, laid out a piece at a time and only when asked.

use std::rc::Rc;

use foldhash::HashMap;

use super::highlight::{Coloring, Highlighter};
use super::markdown::{self, code_heading, language_of};
use super::pieces::{Fence, Piece, Shape, Splitter};
use super::{Face, Form, Line, Section, SourceLine, Style, ThemeColor};

/// How many pieces keep their layout. Beyond that, the ones far from the screen are dropped.
const CACHED_PIECES: usize = 128;

/// Sections cut into pieces, with nothing laid out yet. Unlike a [`Document`], it can be made on
/// another thread.
#[derive(Default)]
pub struct SplitText {
    sections: Vec<Section>,
    /// The last one may still grow.
    pieces: Vec<Piece>,
    /// Where the cutting of the last section stands.
    splitter: Splitter,
}

impl SplitText {
    pub fn new(sections: Vec<Section>) -> Self {
        let mut cut = Self::default();
        for (index, section) in sections.iter().enumerate() {
            cut.splitter = Splitter::new(index, section);
            cut.splitter.split(&section.text, &mut cut.pieces);
        }
        cut.sections = sections;
        cut
    }
}

/// Sections of text, with the lines of the pieces that were asked for lately.
#[derive(Default)]
pub struct Document {
    cut: SplitText,
    /// The width that every cached layout has.
    width: usize,
    layouts: HashMap<usize, Layout>,
}

/// One piece as lines.
#[derive(Default)]
struct Layout {
    lines: Rc<[Line]>,
    /// Where highlighting stood at its end, if it is code.
    highlighter: Option<Highlighter>,
}

impl From<SplitText> for Document {
    fn from(cut: SplitText) -> Self {
        Self {
            cut,
            ..Self::default()
        }
    }
}

/// Where a piece is.
pub struct PiecePosition {
    /// Among all the pieces of the document.
    pub index: usize,
    /// The offset of its first byte in its section.
    pub start: usize,
}

impl Document {
    pub fn new(sections: Vec<Section>) -> Self {
        SplitText::new(sections).into()
    }

    /// Adds to the last section. Only its last piece has to be laid out again.
    pub fn append(&mut self, more: &str) {
        if more.is_empty() {
            return;
        }
        let Some(section) = self.cut.sections.last_mut() else {
            return;
        };

        self.cut.pieces.pop();
        self.layouts.remove(&self.cut.pieces.len());

        section.text.push_str(more);
        self.cut.splitter.split(&section.text, &mut self.cut.pieces);
    }

    pub fn sections(&self) -> &[Section] {
        &self.cut.sections
    }

    pub fn piece_count(&self) -> usize {
        self.cut.pieces.len()
    }

    /// The piece that holds a byte of a section.
    pub fn piece_at(&self, section: usize, offset: usize) -> PiecePosition {
        let pieces = &self.cut.pieces;
        let begun =
            pieces.partition_point(|piece| (piece.section, piece.range.start) <= (section, offset));
        let index = begun.saturating_sub(1);
        let start = pieces.get(index).map_or(0, |piece| piece.range.start);
        PiecePosition { index, start }
    }

    /// The lines of the piece at `index`.
    pub fn lines(&mut self, index: usize, width: usize) -> Rc<[Line]> {
        self.set_width(width);
        if let Some(layout) = self.layouts.get(&index) {
            return layout.lines.clone();
        }

        if self.layouts.len() >= CACHED_PIECES {
            self.layouts
                .retain(|other, _| other.abs_diff(index) < CACHED_PIECES / 3);
        }

        let layout = self.lay_out(index, Coloring::BySyntax);
        let lines = layout.lines.clone();
        self.layouts.insert(index, layout);
        lines
    }

    /// As [`Self::lines`], without the colours of a syntax.
    pub fn uncolored_lines(&mut self, index: usize, width: usize) -> Rc<[Line]> {
        self.set_width(width);
        self.lay_out(index, Coloring::Plain).lines
    }

    fn set_width(&mut self, width: usize) {
        let width = width.max(1);
        if self.width != width {
            self.width = width;
            self.layouts.clear();
        }
    }

    /// The code in the piece at `index`, unless that has been laid out.
    pub fn new_code(&self, index: usize) -> Vec<Section> {
        let Some(piece) = self.cut.pieces.get(index) else {
            return Vec::new();
        };
        if self.layouts.contains_key(&index) {
            return Vec::new();
        }
        let section = &self.cut.sections[piece.section];
        let text = &section.text[piece.range.clone()];

        let language = |fence: &Fence| language_of(&section.text[fence.info.clone()]);
        match &piece.shape {
            Shape::CodeStart(fence) => {
                let (_, code) = text.split_once('\n').unwrap_or_default();
                vec![Section::code(language(fence), code)]
            }
            Shape::CodeRest(fence) => vec![Section::code(language(fence), text)],
            Shape::Lines if section.form.language().is_some() => {
                vec![Section::new(section.form.clone(), text)]
            }
            // A fence inside a list or a quote is no piece of its own.
            Shape::Prose if text.contains("```") || text.contains("~~~") => {
                let blocks = markdown::code_blocks(text).into_iter();
                let sections = blocks.map(|block| Section::code(&block.language, block.code));
                sections.collect()
            }
            Shape::Lines | Shape::Prose | Shape::TableRows { .. } => Vec::new(),
        }
    }

    /// Every line, for text that is known to be short.
    pub fn all_lines(&mut self, width: usize) -> Vec<Line> {
        let mut lines = Vec::new();
        for index in 0..self.piece_count() {
            lines.extend_from_slice(&self.lines(index, width));
        }
        lines
    }

    fn lay_out(&self, index: usize, coloring: Coloring) -> Layout {
        let Some(piece) = self.cut.pieces.get(index) else {
            return Layout::default();
        };
        let section = &self.cut.sections[piece.section];
        let text = &section.text[piece.range.clone()];

        let mut highlighter = None;
        let mut lines = match (&piece.shape, &section.form) {
            (Shape::Prose, form) => markdown::render(text, self.width, base_style(form), coloring),
            (Shape::TableRows { .. }, _) if text.is_empty() => Vec::new(),
            (Shape::TableRows { head }, form) => {
                let table = [&section.text[head.clone()], text].concat();
                markdown::render(&table, self.width, base_style(form), coloring)
            }
            (Shape::CodeStart(fence) | Shape::CodeRest(fence), _) => {
                let language = language_of(&section.text[fence.info.clone()]);
                let highlighter =
                    highlighter.insert(self.highlighter_for(index, language, coloring));
                self.fenced_lines(piece, fence, highlighter)
            }
            (Shape::Lines, Form::Plain(color)) => {
                rows(text, |line| Line::new(line, *color).wrapped(self.width))
            }
            (Shape::Lines, form) => {
                let language = form.language().unwrap_or_default();
                let highlighter =
                    highlighter.insert(self.highlighter_for(index, language, coloring));
                rows(text, |line| {
                    SourceLine::new(form, line, highlighter).folded(self.width)
                })
            }
        };

        if !lines.is_empty() && self.has_gap_above(index) {
            lines.insert(0, Line::default());
        }
        Layout {
            lines: lines.into(),
            highlighter,
        }
    }

    /// Code goes on from the piece before it if that has been laid out, and else starts afresh.
    fn highlighter_for(&self, index: usize, language: &str, coloring: Coloring) -> Highlighter {
        let piece = &self.cut.pieces[index];
        let starts_code = piece.range.start == 0 || matches!(piece.shape, Shape::CodeStart(_));
        if !starts_code
            && coloring == Coloring::BySyntax
            && let Some(previous) = self.layouts.get(&(index - 1))
            && let Some(highlighter) = &previous.highlighter
        {
            return highlighter.clone();
        }
        coloring.highlighter(language)
    }

    /// The lines of a piece of a fenced block, with a heading in place of its opening fence.
    fn fenced_lines(
        &self,
        piece: &Piece,
        fence: &Fence,
        highlighter: &mut Highlighter,
    ) -> Vec<Line> {
        let source = &self.cut.sections[piece.section].text;
        let mut code = source[piece.range.clone()].lines();
        let mut lines = Vec::new();

        if let Shape::CodeStart(_) = piece.shape {
            code.next();
            let language = language_of(&source[fence.info.clone()]);
            lines.push(code_heading(language, self.width));
        }

        for line in code.take_while(|line| !fence.is_closed_by(line)) {
            // A line that is still arriving gets its colours once, when it is whole.
            let line = if reaches_end_of(source, line) {
                Line::new(line, ThemeColor::Text)
            } else {
                highlighter.line(line)
            };
            lines.extend(line.folded(self.width));
        }
        lines
    }

    /// Whether a blank line parts a piece from the text before it.
    fn has_gap_above(&self, index: usize) -> bool {
        let piece = &self.cut.pieces[index];
        if piece.range.start == 0 {
            return piece.section > 0;
        }

        // Only the very first piece can be all blank lines.
        let before = &self.cut.sections[piece.section].text[..piece.range.start];
        piece.starts_block && (index > 1 || !before.trim_ascii().is_empty())
    }
}

fn base_style(form: &Form) -> Style {
    match form {
        Form::Thinking => ThemeColor::Muted.with(Face::ITALIC),
        _ => ThemeColor::Text.into(),
    }
}

/// The rows of every line of `text`, in order.
fn rows(text: &str, rows_of_line: impl FnMut(&str) -> Vec<Line>) -> Vec<Line> {
    text.lines().flat_map(rows_of_line).collect()
}

/// Whether `part`, a slice of `whole`, runs to its last byte.
fn reaches_end_of(whole: &str, part: &str) -> bool {
    part.as_bytes().as_ptr_range().end == whole.as_bytes().as_ptr_range().end
}
