//! What is drawn over the panes. Overlays form a stack, and the top one gets the keys.

pub mod compare;
pub mod costs;
pub mod help;
pub mod library;
pub mod picker;
mod respond;

use std::path::PathBuf;

use ratatui::layout::{Constraint, Rect};

use super::actions::{Command, Scope};
use super::canvas::{self, Canvas, Labels};
use super::editor::Editor;
use super::keys::Keymap;
use super::scroll::Pager;
use super::tasks::Lease;
use crate::catalog::Catalog;
use crate::present::note;
use crate::text::{Line, ThemeColor};

pub enum Overlay {
    Picker(picker::Picker),
    Question(Question),
    Page(Page),
    Library(Box<library::Library>),
    Comparison(compare::Comparison),
}

pub fn centred(screen: Rect, width: u16, height: u16) -> Rect {
    let area = screen.centered(Constraint::Length(width), Constraint::Length(height));
    Rect {
        y: screen.y + (screen.height - area.height) / 3,
        ..area
    }
}

/// Asks for one line of text, or for a yes.
pub struct Question {
    title: String,
    explanation: String,
    input: Editor,
    purpose: Purpose,
}

pub enum Purpose {
    /// The answer is added to the command's argument.
    Complete(Command),
    Save(Vec<u8>),
    Rename(PathBuf),
    Delete(PathBuf),
}

impl Question {
    pub fn new(
        title: impl Into<String>,
        explanation: impl Into<String>,
        offered: &str,
        purpose: Purpose,
    ) -> Self {
        Self {
            title: title.into(),
            explanation: explanation.into(),
            input: Editor::selected(offered),
            purpose,
        }
    }

    pub fn draw(&mut self, canvas: &mut Canvas, screen: Rect) {
        const WIDTH: u16 = 72;
        let explanation = note(
            &self.explanation,
            WIDTH.min(screen.width).saturating_sub(4).into(),
        );
        let is_yes_or_no = matches!(self.purpose, Purpose::Delete(_));
        let area = centred(
            screen,
            WIDTH,
            explanation.len().min(20) as u16 + if is_yes_or_no { 2 } else { 4 },
        );
        let foot = Line::new(
            if is_yes_or_no {
                "y delete · n keep"
            } else {
                "enter accept · esc cancel"
            },
            ThemeColor::Muted,
        );
        canvas.frame(
            area,
            if is_yes_or_no {
                ThemeColor::Warning
            } else {
                ThemeColor::Accent
            },
            Labels {
                title: Line::new(&self.title, ThemeColor::Text.bold()),
                foot,
                ..Labels::default()
            },
        );
        let inside = canvas::inside(area);
        canvas.text(inside, explanation);
        if !is_yes_or_no {
            picker::draw_input(
                canvas,
                canvas::row(inside, canvas::size(inside).1.saturating_sub(1)),
                "› ",
                &mut self.input,
                "",
            );
        }
    }
}

/// A long text to scroll through.
pub struct Page {
    pub subject: Subject,
    pager: Pager,
    /// The width that the pager's lines were made for.
    width: Option<usize>,
}

pub enum Subject {
    Help(Vec<Scope>),
    AwaitedCosts { _lease: Lease },
    Costs(Box<costs::Costs>),
}

impl Page {
    pub fn new(subject: Subject) -> Self {
        Self {
            subject,
            pager: Vec::new().into(),
            width: None,
        }
    }

    pub fn draw(&mut self, canvas: &mut Canvas, screen: Rect, catalog: &Catalog, keymap: &Keymap) {
        let area = centred(screen, 124, screen.height);
        let (width, height) = canvas::size(canvas::inside(area));
        if self.width.replace(width) != Some(width) {
            let lines = match &self.subject {
                Subject::Help(first) => help::lines(keymap, first, width),
                Subject::AwaitedCosts { .. } => note("Adding up…", width),
                Subject::Costs(costs) => costs.lines(catalog, width),
            };
            self.pager = Pager::from(lines).at_position_of(&self.pager);
        }
        let (lines, has_more) = self.pager.view(width, height);
        let title = Line::new(
            if matches!(self.subject, Subject::Help(_)) {
                "Keys and commands"
            } else {
                "Cost"
            },
            ThemeColor::Text.bold(),
        );
        let foot = Line::new(
            if has_more {
                "↓ more · esc close"
            } else {
                "esc close"
            },
            ThemeColor::Muted,
        );
        canvas.frame(
            area,
            ThemeColor::Accent,
            Labels {
                title,
                foot,
                ..Labels::default()
            },
        );
        canvas.text(canvas::inside(area), lines);
    }
}
