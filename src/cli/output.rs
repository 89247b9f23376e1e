//! Lines for standard output and standard error: in colour on a terminal, and inert everywhere.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::api::endpoint::{environment_secrets, variable};
use crate::text::sanitise::inert_json;
use crate::text::theme::{Background, ColorDepth, Theme};
use crate::text::{Line, ThemeColor};

/// The width of tables and notes that go to a pipe.
const PIPE_WIDTH: usize = 160;
/// Longer lines of prose are hard to read.
const MAX_PROSE_WIDTH: usize = 100;
/// Work that is done sooner shows no progress bar.
const PROGRESS_DELAY: Duration = Duration::from_millis(500);

/// Standard output or standard error.
pub struct Output {
    out: BufWriter<Box<dyn Write>>,
    /// `None` for plain text.
    theme: Option<Theme>,
    pub is_terminal: bool,
    pub width: usize,
}

impl Output {
    pub fn standard() -> Self {
        Self::new(io::stdout().lock())
    }

    pub fn errors() -> Self {
        Self::new(io::stderr())
    }

    fn new(stream: impl Write + IsTerminal + 'static) -> Self {
        let is_terminal = stream.is_terminal();
        let mut output = Self {
            out: BufWriter::with_capacity(1 << 16, Box::new(stream)),
            theme: None,
            is_terminal,
            width: PIPE_WIDTH,
        };
        if !is_terminal {
            return output;
        }

        output.use_colors();
        if let Ok((columns @ 1.., _rows)) = crossterm::terminal::size() {
            output.width = columns.into();
        }
        output
    }

    /// As far as the environment allows them.
    pub fn use_colors(&mut self) {
        // The terminal's own sixteen colours suit any background, so there is no need to ask for it.
        if ColorDepth::of_terminal(variable) != ColorDepth::None {
            self.theme = Theme::built_in("ansi", Background::Dark);
        }
    }

    pub fn prose_width(&self) -> usize {
        self.width.min(MAX_PROSE_WIDTH)
    }

    pub fn lines(&mut self, lines: impl IntoIterator<Item = Line>) -> io::Result<()> {
        for line in lines {
            let line = line.trimmed();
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

/// Reports a problem on standard error.
pub fn complain(problem: impl Display) {
    let prefix = Line::new("counsel: ", ThemeColor::Error.bold());
    tell(prefix, &problem.to_string(), ThemeColor::Text);
}

/// Says something on standard error that is no problem.
pub fn remark(text: impl AsRef<str>) {
    tell(Line::default(), text.as_ref(), ThemeColor::Muted);
}

fn tell(prefix: Line, text: &str, color: ThemeColor) {
    // Messages quote arguments, and a key may have been given as one by mistake.
    let line = prefix.and(environment_secrets().mask(text), color);

    // If standard error is closed there is nobody to tell.
    let _ = Output::errors().lines([line]);
}

/// A bar on standard error, for work that takes a while.
pub struct Progress {
    bar: ProgressBar,
    /// `None` if standard error is no terminal.
    shows_at: Option<Instant>,
}

impl Progress {
    pub fn new(total: u64, template: &str) -> Self {
        let style =
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::with_draw_target(Some(total), ProgressDrawTarget::hidden());

        let is_terminal = io::stderr().is_terminal();
        Self {
            bar: bar.with_style(style),
            shows_at: is_terminal.then(|| Instant::now() + PROGRESS_DELAY),
        }
    }

    /// There is this much more to do.
    pub fn expect(&self, more: u64) {
        self.bar.inc_length(more);
    }

    pub fn advance(&self, by: u64) {
        let is_due = self.shows_at.is_some_and(|due| due <= Instant::now());
        if is_due && self.bar.is_hidden() {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.bar.inc(by);
    }

    /// Sets the template's `{msg}`.
    pub fn say(&self, message: String) {
        self.bar.set_message(message);
    }

    /// Takes the bar away while something else is written.
    pub fn aside(&self, write: impl FnOnce()) {
        self.bar.suspend(write);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
