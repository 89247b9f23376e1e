//! The captured answer and the new one side by side, over both bills.

use crossterm::event::KeyCode;
use ratatui::layout::{Constraint, Layout, Rect};

use super::sending::{Draft, Progress, Sending, Shown};
use crate::api::Backend;
use crate::present::resend::{self, Attempt};
use crate::present::{muted, note, title};
use crate::text::{Line, ThemeColor};
use crate::tui::actions::{Action, AppAction, CopyAction, ViewerAction};
use crate::tui::component::Context;
use crate::tui::input::Input;
use crate::tui::jobs::{JobHandle, Jobs};
use crate::tui::keys::Keymap;
use crate::tui::motion::Motion;
use crate::tui::widgets::canvas::{self, Border, Canvas};
use crate::tui::widgets::pager::Pager;

const COPY: Action = Action::Viewer(ViewerAction::Copy(CopyAction::Text));

enum ResultsAction {
    Scroll(Motion),
    Copy,
    TryAnother,
    Close,
}

impl ResultsAction {
    fn of_input(input: &Input, keymap: &Keymap) -> Option<Self> {
        if let Input::Wheel(_, motion) = input {
            return Some(Self::Scroll(*motion));
        }
        let key = input.key()?;
        if key.code == KeyCode::Enter {
            return Some(Self::TryAnother);
        }

        match keymap.reading_action(key)? {
            Action::Viewer(ViewerAction::Move(motion)) => Some(Self::Scroll(motion)),
            Action::Viewer(ViewerAction::Fold) => Some(Self::Scroll(Motion::Pages(1))),
            Action::App(AppAction::Quit) => Some(Self::Close),
            COPY => Some(Self::Copy),
            _ => None,
        }
    }
}

/// What the results ask of the overlay.
pub enum ResultsRequest {
    TryAnother,
    Copy(String),
    Close,
}

#[derive(Default)]
struct Column {
    attempt: Attempt,
    pager: Pager,
}

/// Dropping it stops the request.
pub struct Results {
    title: String,
    changes: String,
    captured: Column,
    resent: Column,
    /// `None` once the request is over.
    job: Option<JobHandle<Progress>>,
    notes: Vec<Line>,
}

impl Results {
    pub fn start(draft: &Draft, backend: &Backend, context: &Context) -> Self {
        let sending = Sending {
            draft: draft.clone(),
            backend: backend.clone(),
            settings: context.settings.clone(),
            resources: context.session.resources.clone(),
        };
        let mut resent = Column::default();
        resent.attempt.setup.clone_from(&draft.setup);
        resent
            .pager
            .set_lines(vec![muted("Waiting for the answer…")]);

        Self {
            title: format!("Request {} again", draft.number),
            changes: draft.changes.clone(),
            captured: Column::default(),
            resent,
            job: Some(
                context
                    .jobs
                    .start_reporting(|reporter| sending.run(reporter)),
            ),
            notes: Vec::new(),
        }
    }

    pub fn poll(&mut self, jobs: &Jobs) {
        while let Some(progress) = self.job.as_mut().and_then(JobHandle::take) {
            match progress {
                Progress::Captured(shown) => self.captured.show(*shown, jobs),
                Progress::Resent(shown) => self.resent.show(*shown, jobs),
                Progress::Ended(ending) => {
                    self.job = None;
                    match ending {
                        Ok(notes) => {
                            self.notes = notes
                                .iter()
                                .map(|text| muted(format!("· {text}")))
                                .collect()
                        }
                        Err(why) => {
                            self.resent
                                .pager
                                .set_lines(vec![muted("Nothing was sent.")]);
                            self.notes = vec![Line::new(format!("✗ {why:#}"), ThemeColor::Error)];
                        }
                    }
                }
            }
        }
    }

    pub fn on_input(&mut self, input: &Input, keymap: &Keymap) -> Option<ResultsRequest> {
        let is_over = self.job.is_none();
        match ResultsAction::of_input(input, keymap)? {
            ResultsAction::Scroll(motion) => {
                self.captured.pager.scroll(motion);
                self.resent.pager.scroll(motion);
                None
            }
            ResultsAction::Copy => {
                is_over.then(|| ResultsRequest::Copy(self.resent.attempt.answer.clone()))
            }
            ResultsAction::TryAnother => is_over.then_some(ResultsRequest::TryAnother),
            ResultsAction::Close => Some(ResultsRequest::Close),
        }
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, keymap: &Keymap) {
        let keys = match self.job {
            Some(_) => "running · esc stop and close".to_owned(),
            None => format!(
                "enter try another · {} copy · esc close",
                keymap.mention(COPY)
            ),
        };
        canvas.border(area, Border::titled(&self.title, &keys));

        let inside = canvas::inside(area);
        let width = canvas::width(inside);
        let mut foot = vec![Line::rule(width)];
        foot.extend(resend::bills(
            &self.captured.attempt,
            &self.resent.attempt,
            width,
        ));
        foot.extend(note(format!("· {}", self.changes), width));
        for line in &self.notes {
            foot.extend(line.clone().wrapped(width));
        }

        // The answers keep at least half of the height.
        let foot_height = foot.len().min(canvas::height(inside) / 2) as u16;
        let [answers, bills] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length(foot_height)]).areas(inside);
        let [left, rule, right] = Layout::horizontal([
            Constraint::Fill(1),
            Constraint::Length(1),
            Constraint::Fill(1),
        ])
        .spacing(1)
        .areas(answers);

        let [captured, resent] = resend::NAMES;
        self.captured.draw(canvas, left, captured);
        canvas.rule(rule);
        self.resent.draw(canvas, right, resent);
        canvas.text(bills, foot);
    }
}

impl Column {
    fn show(&mut self, Shown { attempt, text }: Shown, jobs: &Jobs) {
        self.attempt = attempt;
        self.pager.set_document(text.into(), jobs);
    }

    fn draw(&mut self, canvas: &mut Canvas, area: Rect, name: &str) {
        let text = canvas::rows_from(area, 2);
        let width = canvas::width(area);
        let viewport = self.pager.view(width, canvas::height(text));

        let title = title(name).and(format!("  {}", self.attempt.setup), ThemeColor::Executor);
        let more = muted(if viewport.has_more_below { " ↓" } else { "" });
        canvas.line(
            canvas::row(area, 0),
            title
                .clipped(width.saturating_sub(more.width()))
                .spread(&more, width),
        );
        canvas.text(text, viewport.lines);
    }
}
