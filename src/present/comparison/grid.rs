//! A row for each task and a column for each setup, with a mark for each run.

use std::ops::Range;

use super::{Report, letter};
use crate::analysis::comparison::{RunFigures, RunId, Status};
use crate::present::{muted, plain};
use crate::text::{Face, Line, ThemeColor, figures, width_of};

/// With more repeats than this, a cell has a count in place of its marks.
pub const MAX_MARKS: usize = 6;
const MIN_NAME_WIDTH: usize = 24;
const MAX_NAME_WIDTH: usize = 64;
/// A column that is narrower has too little of its setup's name to be worth showing.
const MIN_NAMED_WIDTH: usize = 14;
/// The grid is laid out for every frame.
const MAX_NAMES_MEASURED: usize = 200;
const GAP: usize = 2;

/// How a status is shown.
#[derive(Clone, Copy, Debug)]
pub struct Mark {
    pub glyph: &'static str,
    pub word: &'static str,
    pub color: ThemeColor,
}

impl Mark {
    /// `None` is a run that has not been started.
    pub fn of(status: Option<Status>) -> Self {
        let (glyph, word, color) = match status {
            Some(Status::Passed) => ("✓", "passed", ThemeColor::Good),
            Some(Status::Failed) => ("✗", "failed", ThemeColor::Error),
            Some(Status::Answered) => ("•", "not graded", ThemeColor::Text),
            Some(Status::Error) => ("!", "error", ThemeColor::Warning),
            Some(Status::Stopped) => ("?", "unfinished", ThemeColor::Warning),
            None => ("·", "not started", ThemeColor::Muted),
        };
        Self { glyph, word, color }
    }

    pub fn of_run(run: Option<&RunFigures>) -> Self {
        Self::of(run.map(|run| run.status))
    }

    /// Those that the grid has, for its key.
    pub fn used_in(report: Report) -> Vec<Self> {
        let comparison = report.comparison;
        let mut statuses = Vec::new();
        for run in comparison.design.listed() {
            let status = comparison.get(run).map(|run| run.status);
            if !statuses.contains(&status) {
                statuses.push(status);
            }
        }

        statuses.sort_by_key(|status| status.map_or(u8::MAX, |status| status as u8));
        statuses.into_iter().map(Self::of).collect()
    }
}

/// A run in one line: its setup, its cost, its time and its consultations.
pub fn run_facts(report: Report, run: RunId) -> String {
    let design = &report.comparison.design;
    let mut facts = vec![
        format!("task {}", run.task + 1),
        report.name(run.setup).to_owned(),
    ];
    if design.repeats > 1 {
        facts.push(format!("run {} of {}", run.repeat + 1, design.repeats));
    }

    if let Some(figures) = report.comparison.get(run) {
        facts.push(figures.cost.to_string());
        facts.push(figures::duration(figures.time()));
        if design.setups[run.setup].advisor.is_some() {
            facts.push(figures::count(figures.advisor_calls, "advisor call"));
        }
    }
    facts.join(" · ")
}

/// The grid, laid out for one width.
pub struct Grid<'a> {
    report: Report<'a>,
    number_width: usize,
    name_width: usize,
    cell_width: usize,
    has_names: bool,
    /// The setups that are in view.
    shown: Range<usize>,
}

impl<'a> Grid<'a> {
    /// If not all setups fit, those are shown that include `in_view`.
    pub fn new(report: Report<'a>, width: usize, in_view: usize) -> Self {
        let design = &report.comparison.design;
        let setups = design.setups.len();
        let number_width = design.tasks.len().to_string().len();
        let room = width.saturating_sub(number_width + 1);
        let room_for_cells = room.saturating_sub(MIN_NAME_WIDTH);

        let measured = design.tasks.iter().take(MAX_NAMES_MEASURED);
        let longest = measured.map(|task| width_of(&task.name)).max();
        let wanted = longest.unwrap_or(0).clamp(MIN_NAME_WIDTH, MAX_NAME_WIDTH);

        let marks_width = match design.repeats {
            repeats @ ..=MAX_MARKS => repeats.max(2),
            repeats => format!("{repeats}/{repeats}!").len(),
        };
        let names = design.setups.iter().map(|setup| width_of(&setup.name) + 2);
        let longest_name = names.fold(marks_width, usize::max);
        let share = room.saturating_sub(wanted.min(2 * MIN_NAME_WIDTH)) / setups;
        let named_width = longest_name.min(share.saturating_sub(GAP));
        let has_names = named_width >= marks_width.max(longest_name.min(MIN_NAMED_WIDTH));
        let cell_width = if has_names { named_width } else { marks_width };

        let count = (room_for_cells / (cell_width + GAP)).clamp(1, setups);
        let first = (in_view / count * count).min(setups - count);
        Self {
            report,
            number_width,
            name_width: room.saturating_sub(count * (cell_width + GAP)).min(wanted),
            cell_width,
            has_names,
            shown: first..first + count,
        }
    }

    pub fn headings(&self) -> Line {
        let setups = self.report.comparison.design.setups.len();
        let mut line = Line::spaces(self.number_width + 1).and("task", ThemeColor::Muted);
        if self.shown.len() < setups {
            line.push(
                &format!(" · {} of {setups} setups", self.shown.len()),
                ThemeColor::Muted,
            );
        }
        line = line.padded(self.cells_start() - GAP);

        for setup in self.shown.clone() {
            let mut heading = Line::new(letter(setup).to_string(), self.report.color(setup).bold());
            if self.has_names {
                heading.push(&format!(" {}", self.report.name(setup)), ThemeColor::Muted);
            }
            line.append(&Line::spaces(GAP).then(&heading.padded(self.cell_width)));
        }
        line
    }

    fn cells_start(&self) -> usize {
        self.number_width + 1 + self.name_width + GAP
    }

    pub fn row(&self, task: usize, selected: Option<RunId>) -> Line {
        let name = &self.report.comparison.design.tasks[task].name;
        let number = muted(format!("{:>1$} ", task + 1, self.number_width));
        let mut line = number.then(&plain(name).padded(self.name_width));

        for setup in self.shown.clone() {
            let selected = selected.filter(|run| run.task == task && run.setup == setup);
            let cell = self.cell(task, setup, selected.map(|run| run.repeat));
            line.append(&Line::spaces(GAP).then(&cell.padded(self.cell_width)));
        }
        line
    }

    fn cell(&self, task: usize, setup: usize, selected: Option<usize>) -> Line {
        let runs = self.report.comparison.cell(task, setup);
        let face = |is_selected| {
            if is_selected {
                Face::REVERSED | Face::BOLD
            } else {
                Face::empty()
            }
        };

        if runs.len() > MAX_MARKS {
            let (text, color) = count_of(runs);
            return Line::new(text, color.with(face(selected.is_some())));
        }

        let mut marks = Line::default();
        for (repeat, run) in runs.iter().enumerate() {
            let mark = Mark::of_run(run.as_ref());
            marks.push(mark.glyph, mark.color.with(face(selected == Some(repeat))));
        }
        marks
    }

    /// The setup and the repeat whose mark is in the cell `x` of a row.
    pub fn run_at(&self, task: usize, x: usize) -> Option<RunId> {
        let x = x.checked_sub(self.cells_start())?;
        let setup = self.shown.start + x / (self.cell_width + GAP);
        let repeats = self.report.comparison.design.repeats;
        let repeat = match repeats {
            ..=MAX_MARKS => (x % (self.cell_width + GAP)).min(repeats - 1),
            _ => 0,
        };
        self.shown.contains(&setup).then_some(RunId {
            task,
            setup,
            repeat,
        })
    }
}

/// Passes out of grades, with a mark if some run has no result.
fn count_of(runs: &[Option<RunFigures>]) -> (String, ThemeColor) {
    let statuses = runs.iter().flatten().map(|run| run.status);
    let passed = statuses
        .clone()
        .filter(|&status| status == Status::Passed)
        .count();
    let graded = statuses.clone().filter(|status| status.is_grade()).count();
    let results = statuses.clone().filter(|status| status.is_result()).count();

    let gap = if results == runs.len() {
        ""
    } else if statuses.clone().any(|status| status == Status::Error) {
        Mark::of(Some(Status::Error)).glyph
    } else {
        Mark::of(Some(Status::Stopped)).glyph
    };
    let color = if graded == 0 {
        ThemeColor::Muted
    } else if passed == 0 {
        ThemeColor::Error
    } else if passed == graded {
        ThemeColor::Good
    } else {
        ThemeColor::Warning
    };
    (format!("{passed}/{graded}{gap}"), color)
}

/// What the marks mean.
pub fn key(marks: &[Mark]) -> Line {
    let mut line = Line::default();
    for mark in marks {
        line.push(mark.glyph, mark.color);
        line.push(&format!(" {}  ", mark.word), ThemeColor::Muted);
    }
    line.trimmed()
}
