//! Lines for standard output and standard error: in colour on a terminal, and inert everywhere.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::api::endpoint::variable;
use crate::text::sanitise::inert_json;
use crate::text::theme::{Depth, Theme};
use crate::text::{Line, ThemeColor};

/// The width of tables and notes that go to a pipe.
const PIPE_WIDTH: usize = 160;

pub struct Output {
    out: BufWriter<Box<dyn Write>>,
    theme: Option<Theme>,
    pub is_terminal: bool,
    pub width: usize,
}

impl Output {
    pub fn standard() -> Self {
        Self::new(io::stdout().is_terminal(), Box::new(io::stdout().lock()))
    }

    pub fn errors() -> Self {
        Self::new(io::stderr().is_terminal(), Box::new(io::stderr()))
    }

    fn new(is_terminal: bool, stream: Box<dyn Write>) -> Self {
        // The terminal's own sixteen colours suit any background, so there is no need to ask for it.
        let theme = (is_terminal && Depth::of_terminal(variable) != Depth::None)
            .then(|| Theme::built_in("ansi", false))
            .flatten();
        let columns = is_terminal
            .then(crossterm::terminal::size)
            .and_then(Result::ok)
            .map(|(columns, _)| usize::from(columns));
        Self {
            out: BufWriter::with_capacity(1 << 16, stream),
            theme,
            is_terminal,
            width: columns.filter(|columns| *columns > 0).unwrap_or(PIPE_WIDTH),
        }
    }

    pub fn lines(&mut self, lines: impl IntoIterator<Item = Line>) -> io::Result<()> {
        for line in lines.into_iter().map(|line| line.trimmed()) {
            match &self.theme {
                Some(theme) => writeln!(self.out, "{}", theme.paint(&line))?,
                None => writeln!(self.out, "{}", line.text())?,
            }
        }
        self.out.flush()
    }

    pub fn json(&mut self, json: &str) -> io::Result<()> {
        writeln!(self.out, "{}", inert_json(json))?;
        self.out.flush()
    }

    /// For text that is inert already.
    pub fn raw(&mut self) -> &mut dyn Write {
        &mut self.out
    }
}

/// Reports a problem on standard error. If that is closed there is nobody to tell.
pub fn complain(problem: impl std::fmt::Display) {
    let _ = Output::errors()
        .lines([Line::new("counsel: ", ThemeColor::Error.bold())
            .and(problem.to_string(), ThemeColor::Text)]);
}

pub fn remark(text: impl AsRef<str>) {
    let _ = Output::errors().lines([Line::new(text, ThemeColor::Muted)]);
}

/// A bar on standard error that stays hidden for the first 500 ms.
pub struct Progress(ProgressBar, Option<Instant>);

impl Progress {
    pub fn new(total: u64, template: &str) -> Self {
        let style =
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        Self(
            ProgressBar::with_draw_target(Some(total), ProgressDrawTarget::hidden())
                .with_style(style),
            io::stderr().is_terminal().then(Instant::now),
        )
    }

    pub fn advance(&self, by: u64) {
        if self
            .1
            .is_some_and(|began| began.elapsed() > Duration::from_millis(500))
            && self.0.is_hidden()
        {
            self.0.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.0.inc(by);
    }

    /// Takes the bar away while something else is written.
    pub fn aside(&self, write: impl FnOnce()) {
        self.0.suspend(write);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
