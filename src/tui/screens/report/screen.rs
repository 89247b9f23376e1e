//! The keys of a comparison's screen, and which run is selected.

use std::path::Path;
use std::sync::Arc;

use anyhow::Context as _;
use ratatui::layout::{Position, Rect};

use super::draw;
use super::results::Results;
use crate::analysis::comparison::{Design, RunId, Status};
use crate::present::comparison::grid::{Grid, MAX_MARKS};
use crate::text::Line;
use crate::tui::actions::{Action, AppAction, ReportAction, Scope};
use crate::tui::component::{Outcome, Request};
use crate::tui::input::Input;
use crate::tui::keys::Keymap;
use crate::tui::motion::Direction;
use crate::tui::overlays::page::Page;
use crate::tui::overlays::{help, palette};
use crate::tui::widgets::canvas::{self, Canvas};
use crate::tui::widgets::hints::{Hint, HintBar};
use crate::tui::widgets::list::ListCursor;

/// Whether an action has a meaning here, with no conversation open.
fn works_here(action: Action) -> bool {
    use AppAction::{Interrupt, New, Open, Quit, Redraw, Suspend};

    let is_shared = matches!(
        action,
        Action::App(New | Open | Redraw | Suspend | Interrupt | Quit)
    );
    let is_help = [help::LISTING.action(), palette::LISTING.action()].contains(&action);
    is_shared || is_help || matches!(action, Action::Report(_))
}

/// The screen of one comparison. It waits beneath a run that was opened from it.
pub struct ReportScreen {
    results: Arc<Results>,
    /// On the selected task.
    cursor: ListCursor,
    setup: usize,
    repeat: usize,
    /// Where the rows of the grid were last drawn.
    grid_area: Rect,
}

impl ReportScreen {
    pub fn new(results: Results) -> Self {
        Self {
            results: Arc::new(results),
            cursor: ListCursor::default(),
            setup: 0,
            repeat: 0,
            grid_area: Rect::ZERO,
        }
    }

    /// Whether a file is the journal of one of its runs.
    pub fn has_journal(&self, path: &Path) -> bool {
        path.parent() == Some(&self.results.journals)
    }

    fn design(&self) -> &Design {
        &self.results.report().comparison.design
    }

    fn selected(&self) -> RunId {
        RunId {
            task: self.cursor.index(),
            setup: self.setup,
            repeat: self.repeat,
        }
    }

    fn select(&mut self, run: RunId) {
        self.cursor.select(run.task);
        self.setup = run.setup;
        self.repeat = run.repeat;
    }

    pub fn on_input(&mut self, input: &Input, keymap: &Keymap) -> Option<Request> {
        let tasks = self.design().tasks.len();
        match *input {
            Input::Click(at) => self.click(at),
            Input::Wheel(_, motion) => self.cursor.apply(motion, tasks),
            _ => {
                let scopes = [Scope::Comparison, Scope::Transcript, Scope::Anywhere];
                let action = keymap.action(input.key()?, &scopes)?;
                if works_here(action) {
                    return Some(action.into());
                }
                self.cursor.apply(action.motion()?, tasks);
            }
        }
        None
    }

    pub fn update(&mut self, action: ReportAction) -> Outcome {
        let note = self.results.note(self.selected());

        match action {
            ReportAction::Step(direction) => self.step(direction),
            ReportAction::NextRepeat => self.repeat = (self.repeat + 1) % self.design().repeats,
            ReportAction::JumpToFailure(direction) => return Ok(self.jump_to_failure(direction)),
            ReportAction::OpenRun => {
                let journal = note
                    .journal
                    .as_ref()
                    .context("nothing was sent for this run")?;
                return Ok(Some(Request::OpenFile(self.results.journals.join(journal))));
            }
            ReportAction::OpenJudging => {
                let journal = note
                    .judge_journal
                    .as_ref()
                    .context("no judge has read this run")?;
                return Ok(Some(Request::OpenFile(self.results.journals.join(journal))));
            }
            ReportAction::ShowFindings => {
                let page = Page::new("Findings", self.results.clone());
                return Ok(Some(Request::Show(Box::new(page))));
            }
        }
        Ok(None)
    }

    /// A cell that has a count in place of its marks is one step.
    fn step(&mut self, direction: Direction) {
        let design = self.design();
        let repeats = design.repeats;
        let stride = if repeats > MAX_MARKS { repeats } else { 1 };

        let place = self.setup * repeats + self.repeat;
        let next = place.checked_add_signed(direction.step() * stride as isize);
        if let Some(next) = next.filter(|&next| next < design.setups.len() * repeats) {
            self.setup = next / repeats;
            self.repeat = next % repeats;
        }
    }

    fn jump_to_failure(&mut self, direction: Direction) -> Option<Request> {
        let comparison = self.results.report().comparison;
        let design = &comparison.design;
        let here = design.index_of(self.selected());
        let is_failure = |run: &RunId| {
            let status = comparison.get(*run).map(|run| run.status);
            matches!(status, Some(Status::Failed | Status::Error))
        };

        let found = match direction {
            Direction::Forward => design.listed().skip(here + 1).find(is_failure),
            Direction::Back => design.listed().take(here).filter(is_failure).last(),
        };
        let Some(run) = found else {
            return Some(Request::Warn("No more failures that way"));
        };
        self.select(run);
        None
    }

    fn click(&mut self, at: Position) {
        if !self.cursor.click(at, self.design().tasks.len()) {
            return;
        }
        let grid = Grid::new(
            self.results.report(),
            canvas::width(self.grid_area),
            self.setup,
        );
        let x = at.x.saturating_sub(self.grid_area.x);
        if let Some(run) = grid.run_at(self.cursor.index(), x.into()) {
            self.select(run);
        }
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect) -> HintBar {
        let left = draw::around_grid(canvas, area, &self.results, self.selected());
        self.draw_grid(canvas, left);

        HintBar {
            hints: self.hints(),
            ..HintBar::default()
        }
    }

    fn draw_grid(&mut self, canvas: &mut Canvas, area: Rect) {
        let report = self.results.report();
        let selected = self.selected();
        self.grid_area = canvas::rows_from(area, 1);
        self.grid_area.x += 1;
        self.grid_area.width = area.width.saturating_sub(1);

        let grid = Grid::new(report, canvas::width(self.grid_area), selected.setup);
        canvas.line(canvas::row(area, 0), Line::spaces(1).then(&grid.headings()));

        let tasks = report.comparison.design.tasks.len();
        self.cursor.draw(canvas, self.grid_area, tasks, |task| {
            grid.row(task, Some(selected))
        });
    }

    fn hints(&self) -> Vec<Hint> {
        let hint = |action, label| Hint::new(Action::Report(action), label);
        let [back, forward] = [Direction::Back, Direction::Forward].map(ReportAction::Step);

        let mut hints = vec![
            hint(ReportAction::OpenRun, "open run"),
            hint(ReportAction::ShowFindings, "findings"),
            Hint::pair(Action::Report(back), Action::Report(forward), "choose"),
        ];
        if self.design().repeats > MAX_MARKS {
            hints.push(hint(ReportAction::NextRepeat, "next repeat"));
        }
        if self.results.note(self.selected()).judge_journal.is_some() {
            hints.push(hint(ReportAction::OpenJudging, "open judging"));
        }
        hints.extend([
            hint(
                ReportAction::JumpToFailure(Direction::Forward),
                "next failure",
            ),
            Hint::new(Action::App(AppAction::Quit), "quit"),
            Hint::new(help::LISTING.action(), "help"),
        ]);
        hints
    }
}
