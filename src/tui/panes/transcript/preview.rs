//! What shows of a body while it is folded.

use crate::text::diff::dedented;
use crate::text::highlight::Highlighter;
use crate::text::{Form, Line, Section, SourceLine, ThemeColor, figures};
use crate::tui::jobs::{JobHandle, Jobs, Lane, take_result};

/// No screen is wider, so the rest of a line is never laid out.
const MAX_LINE_BYTES: usize = 1000;

/// Which lines of a long text to show.
#[derive(Clone, Copy, PartialEq)]
pub enum End {
    First,
    Last,
}

/// A few lines of a section. Code shows at once, and gets its colours from a job, since the first
/// line in a language can take longer than a frame.
#[derive(Default)]
pub struct Preview {
    lines: Vec<SourceLine>,
    hidden_lines: usize,
    /// The same lines, if they are code that no job has been given yet.
    uncolored: Option<Section>,
    coloring: Option<JobHandle<Vec<SourceLine>>>,
}

impl Preview {
    pub fn of(section: &Section, most_lines: usize, end: End) -> Self {
        let text = section.text.trim_matches('\n');
        let total = memchr::memchr_iter(b'\n', text.as_bytes()).count() + 1;

        let skipped = match end {
            End::First => 0,
            End::Last => total.saturating_sub(most_lines),
        };
        // One more line takes no more room than saying that there is one.
        let fits = total <= most_lines + 1;
        let shown = if fits { total } else { most_lines };

        let mut start = Section::new(section.form.clone(), "");
        let lines = text.lines().skip(skipped);
        for line in lines
            .filter(|line| !line.trim_start().is_empty())
            .take(shown)
        {
            start
                .text
                .extend([&line[..line.floor_char_boundary(MAX_LINE_BYTES)], "\n"]);
        }

        if let Form::Diff(_) = start.form {
            start.text = dedented(&start.text);
        }

        let lines = lines_of(&start.form, &start.text, Highlighter::default());
        Self {
            hidden_lines: if fits { 0 } else { total - lines.len() },
            lines,
            uncolored: start.form.language().is_some().then_some(start),
            coloring: None,
        }
    }

    pub fn start_coloring(&mut self, jobs: &Jobs) {
        let Some(Section { form, text }) = self.uncolored.take() else {
            return;
        };

        self.coloring = Some(jobs.start_unawaited(Lane::Colors, move || {
            let highlighter = Highlighter::new(form.language().unwrap_or_default());
            lines_of(&form, &text, highlighter)
        }));
    }

    pub fn poll(&mut self) {
        if let Some(lines) = take_result(&mut self.coloring) {
            self.lines = lines;
        }
    }

    pub fn lines(&self, width: usize) -> Vec<Line> {
        let mut lines = Vec::new();
        for line in &self.lines {
            lines.push(line.clipped(width));
        }
        if self.hidden_lines > 0 {
            let more = figures::count(self.hidden_lines, "more line");
            lines.push(Line::new(format!("… {more}"), ThemeColor::Comment));
        }
        lines
    }
}

fn lines_of(form: &Form, text: &str, mut highlighter: Highlighter) -> Vec<SourceLine> {
    let lines = text.lines();
    lines
        .map(|line| SourceLine::new(form, line, &mut highlighter))
        .collect()
}
