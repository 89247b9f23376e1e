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
use crate::tui::actions::{Action, AppAction, Landmark, TranscriptAction, ViewerAction};
use crate::tui::component::{Context, Outcome, Request};
use crate::tui::input::Input;
use crate::tui::keys::Keymap;
use crate::tui::motion::{Direction, Motion};
use crate::tui::overlays::page::Page;
use crate::tui::widgets::canvas::{self, Canvas};
use crate::tui::widgets::hints::{Hint, HintBar};
use crate::tui::widgets::list::ListCursor;

enum ReportAction {
    Move(Motion),
    /// To the mark beside the selected one.
    Step(Direction),
    NextRepeat,
    JumpToFailure(Direction),
    Click(Position),
    OpenRun,
    OpenJudging,
    ShowFindings,
    /// An action that is the same on every screen.
    PassOn(AppAction),
}

const fn jump_to_failure(direction: Direction) -> Action {
    Action::Viewer(ViewerAction::Transcript(TranscriptAction::Jump(
        Landmark::Error,
        direction,
    )))
}

impl ReportAction {
    fn of_input(input: &Input, keymap: &Keymap) -> Option<Self> {
        match input {
            Input::Click(at) => Some(Self::Click(*at)),
            Input::Wheel(_, motion) => Some(Self::Move(*motion)),
            _ => Self::of_action(keymap.reading_action(input.key()?)?),
        }
    }

    fn of_action(action: Action) -> Option<Self> {
        use AppAction::{Branch, Interrupt, New, NextPane, Open, Quit, Redraw, Suspend};

        Some(match action {
            Action::Viewer(ViewerAction::Move(motion)) => Self::Move(motion),
            Action::Viewer(ViewerAction::Enter) => Self::OpenRun,
            Action::Viewer(ViewerAction::Details) => Self::OpenJudging,
            Action::Viewer(ViewerAction::Fold) => Self::NextRepeat,
            Action::Viewer(ViewerAction::Transcript(TranscriptAction::Jump(
                Landmark::Error,
                way,
            ))) => Self::JumpToFailure(way),
            Action::App(Branch(direction)) => Self::Step(direction),
            Action::App(NextPane) => Self::ShowFindings,
            Action::App(action @ (New | Open | Redraw | Suspend | Interrupt | Quit)) => {
                Self::PassOn(action)
            }
            _ => return None,
        })
    }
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

    pub fn on_input(&mut self, input: &Input, context: &Context) -> Outcome {
        let Some(action) = ReportAction::of_input(input, context.keymap) else {
            return Ok(None);
        };
        let note = self.results.note(self.selected());

        match action {
            ReportAction::Move(motion) => self.cursor.apply(motion, self.design().tasks.len()),
            ReportAction::Step(direction) => self.step(direction),
            ReportAction::NextRepeat => self.repeat = (self.repeat + 1) % self.design().repeats,
            ReportAction::JumpToFailure(direction) => return Ok(self.jump_to_failure(direction)),
            ReportAction::Click(at) => self.click(at),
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
            ReportAction::PassOn(action) => return Ok(Some(Action::App(action).into())),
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
        let mut hints = vec![
            Hint::new(Action::Viewer(ViewerAction::Enter), "open run"),
            Hint::new(Action::App(AppAction::NextPane), "findings"),
            Hint::pair(
                Action::App(AppAction::Branch(Direction::Back)),
                Action::App(AppAction::Branch(Direction::Forward)),
                "choose",
            ),
        ];
        if self.design().repeats > MAX_MARKS {
            hints.push(Hint::new(Action::Viewer(ViewerAction::Fold), "next repeat"));
        }
        if self.results.note(self.selected()).judge_journal.is_some() {
            hints.push(Hint::new(
                Action::Viewer(ViewerAction::Details),
                "open judging",
            ));
        }
        hints.push(Hint::new(
            jump_to_failure(Direction::Forward),
            "next failure",
        ));
        hints.push(Hint::new(Action::App(AppAction::Quit), "quit"));
        hints
    }
}
