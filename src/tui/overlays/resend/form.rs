//! Choosing what to change in a request. Each choice shows at once what it needs, and may cost.

use std::sync::Arc;

use anyhow::Result;
use crossterm::event::KeyCode;
use ratatui::layout::Rect;
use strum::VariantArray;

use super::sending::Draft;
use crate::catalog::{Caching, Catalog, Effort, Thinking};
use crate::chat::resend::{CapturedRequest, Source, request_number};
use crate::chat::resume::known_secrets;
use crate::config::{Resources, Setting, Settings};
use crate::present::{muted, note, plain};
use crate::text::{Line, ThemeColor};
use crate::tui::actions::{Action, AppAction, ViewerAction};
use crate::tui::component::Context;
use crate::tui::input::Input;
use crate::tui::jobs::{JobHandle, take_result};
use crate::tui::keys::Keymap;
use crate::tui::motion::{Direction, Motion};
use crate::tui::widgets::canvas::{Border, Canvas};
use crate::tui::widgets::dialog;

const SETTINGS: [Setting; 6] = [
    Setting::Model,
    Setting::Advisor,
    Setting::Effort,
    Setting::Thinking,
    Setting::Cache,
    Setting::AdvisorCache,
];
const LABEL_WIDTH: usize = 16;

enum FormAction {
    Move(Motion),
    Step(Direction),
    Edit,
    Send,
    Close,
}

impl FormAction {
    fn of_input(input: &Input, keymap: &Keymap) -> Option<Self> {
        let key = input.key()?;
        if key.character() == Some('e') {
            return Some(Self::Edit);
        }
        if key.code == KeyCode::Enter {
            return Some(Self::Send);
        }

        match keymap.reading_action(key)? {
            Action::Viewer(ViewerAction::Move(motion)) => Some(Self::Move(motion)),
            Action::App(AppAction::NextPane) => Some(Self::Move(Motion::Lines(1))),
            Action::App(AppAction::Branch(direction)) => Some(Self::Step(direction)),
            Action::App(AppAction::Quit) => Some(Self::Close),
            _ => None,
        }
    }
}

/// What the form asks of the overlay.
pub enum FormRequest {
    Send,
    Edit(String),
    Close,
}

/// One setting, with the value that the request has and any that is chosen in its place.
#[derive(Clone)]
struct Row {
    setting: Setting,
    own: String,
    chosen: Option<String>,
}

/// A request and the changes to it. It is cheap to clone, for a job to work on.
#[derive(Clone)]
struct Choices {
    source: Arc<Source>,
    /// The captured request, or what the editor last made of it.
    base: Arc<CapturedRequest>,
    rows: Vec<Row>,
    /// The user's own, for a request that names no model.
    settings: Settings,
    resources: Arc<Resources>,
}

/// Choices, with the request that they make or the reason why they make none.
struct Worked {
    choices: Choices,
    draft: Result<Draft>,
}

/// The settings of a request, one to a row.
pub struct Form {
    choices: Choices,
    draft: Result<Draft>,
    working: Option<JobHandle<Worked>>,
    /// An edit that could not be taken, for the editor to open again.
    broken_edit: Option<String>,
    cursor: usize,
}

fn rows_of(request: &CapturedRequest, catalog: &Catalog) -> Vec<Row> {
    let row = |setting| Row {
        setting,
        own: request.shown(setting, catalog),
        chosen: None,
    };
    SETTINGS.map(row).into()
}

impl Choices {
    fn draft(&self) -> Result<Draft> {
        let mut settings = self.settings.clone();
        let mut asked = Vec::new();
        for row in &self.rows {
            if let Some(value) = &row.chosen {
                settings.enter(row.setting, value, &self.resources)?;
                asked.push(row.setting);
            }
        }

        let catalog = &self.resources.catalog;
        let request = self.base.changed(&settings, &asked, catalog)?;
        Ok(Draft::new(self.source.clone(), request, catalog))
    }

    /// Starts again from what the editor made of the request `shown`.
    fn take_edit(&mut self, shown: &CapturedRequest, text: &str) -> Result<Draft> {
        let catalog = &self.resources.catalog;
        let edited = shown.edited(&known_secrets(&self.resources).mask(text), catalog)?;

        self.rows = rows_of(&edited, catalog);
        self.base = Arc::new(edited);
        self.draft()
    }

    /// The values of a setting, in the order in which the keys step through them.
    fn values(&self, setting: Setting) -> Vec<String> {
        let catalog = &self.resources.catalog;
        let executor = self.rows[0].chosen.as_ref().unwrap_or(&self.rows[0].own);

        match setting {
            Setting::Model => {
                let offered = catalog
                    .models()
                    .iter()
                    .filter(|model| !model.retired && !model.limited_access);
                offered.map(|model| model.name.clone()).collect()
            }
            Setting::Advisor => {
                let valid = catalog
                    .advisors_for(executor)
                    .into_iter()
                    .filter(|model| !model.limited_access);
                std::iter::once("off".to_owned())
                    .chain(valid.map(|model| model.name.clone()))
                    .collect()
            }
            Setting::Effort => with_default(Effort::VARIANTS),
            Setting::Thinking => with_default(Thinking::VARIANTS),
            _ => Caching::VARIANTS.iter().map(Caching::to_string).collect(),
        }
    }

    fn step(&mut self, index: usize, direction: Direction) {
        let mut values = self.values(self.rows[index].setting);
        let row = &mut self.rows[index];
        if !values.contains(&row.own) {
            values.insert(0, row.own.clone());
        }

        let current = row.chosen.as_ref().unwrap_or(&row.own);
        let position = values
            .iter()
            .position(|value| value == current)
            .unwrap_or(0);
        let next = values.swap_remove(direction.cycle(position, values.len()));
        row.chosen = (next != row.own).then_some(next);
    }
}

fn with_default(values: &[impl ToString]) -> Vec<String> {
    let named = values.iter().map(ToString::to_string);
    std::iter::once("default".to_owned()).chain(named).collect()
}

impl Form {
    /// This reads the whole request, and so is for a job.
    pub fn new(source: Arc<Source>, settings: Settings, resources: Arc<Resources>) -> Self {
        let choices = Choices {
            base: Arc::new(source.request.clone()),
            rows: rows_of(&source.request, &resources.catalog),
            source,
            settings,
            resources,
        };
        Self {
            draft: choices.draft(),
            choices,
            working: None,
            broken_edit: None,
            cursor: 0,
        }
    }

    /// `None` while the latest choice is being worked out, or if it makes no valid request.
    pub fn draft(&self) -> Option<&Draft> {
        self.draft.as_ref().ok().filter(|_| !self.is_loading())
    }

    pub fn is_loading(&self) -> bool {
        self.working.is_some()
    }

    pub fn poll(&mut self) {
        if let Some(Worked { choices, draft }) = take_result(&mut self.working) {
            self.choices = choices;
            self.draft = draft;
        }
        if self.draft().is_some() {
            self.broken_edit = None;
        }
    }

    pub fn on_input(&mut self, input: &Input, context: &Context) -> Option<FormRequest> {
        match FormAction::of_input(input, context.keymap)? {
            FormAction::Move(motion) => {
                self.cursor = motion.applied_to(self.cursor, SETTINGS.len(), SETTINGS.len())
            }
            FormAction::Step(direction) => {
                self.choices.step(self.cursor, direction);
                let choices = self.choices.clone();
                let work = move || Worked {
                    draft: choices.draft(),
                    choices,
                };
                self.working = Some(context.jobs.start(work));
            }
            FormAction::Edit => {
                let text = self
                    .broken_edit
                    .clone()
                    .unwrap_or_else(|| self.shown_request().to_editable());
                return Some(FormRequest::Edit(text));
            }
            FormAction::Send => return self.draft().map(|_| FormRequest::Send),
            FormAction::Close => return Some(FormRequest::Close),
        }
        None
    }

    fn shown_request(&self) -> &Arc<CapturedRequest> {
        self.draft
            .as_ref()
            .map_or(&self.choices.base, |draft| &draft.request)
    }

    pub fn on_edited(&mut self, text: String, context: &Context) {
        let shown = self.shown_request().clone();
        let mut choices = self.choices.clone();
        self.broken_edit = Some(text.clone());

        self.working = Some(context.jobs.start(move || {
            let draft = choices
                .take_edit(&shown, &text)
                .map_err(|why| why.context("press e to mend the edit"));
            Worked { choices, draft }
        }));
    }

    pub fn draw(&self, canvas: &mut Canvas, screen: Rect) {
        let width = dialog::text_width(screen);
        let mut lines: Vec<_> = self.choices.rows.iter().map(Row::line).collect();
        lines.push(Line::default());

        match &self.draft {
            Ok(draft) => {
                lines.extend(plain(format!("Likely cost: {}", draft.likely_cost)).wrapped(width));
                for remark in draft.remarks() {
                    lines.extend(note(format!("· {remark}"), width));
                }
            }
            Err(why) => {
                lines.extend(Line::new(format!("✗ {why:#}"), ThemeColor::Error).wrapped(width))
            }
        }

        let title = format!(
            "Resend request {}",
            request_number(self.choices.source.exchange)
        );
        let border = Border::titled(&title, "← → change · e edit JSON · enter go on · esc close");
        let inside = dialog::draw_lines(canvas, screen, border, lines);
        canvas.highlight(inside, self.cursor);
    }
}

impl Row {
    fn line(&self) -> Line {
        let label = muted(self.setting.to_string()).padded(LABEL_WIDTH);
        let Some(chosen) = &self.chosen else {
            return label.and(&self.own, ThemeColor::Text);
        };
        label
            .and(format!("{} → ", self.own), ThemeColor::Muted)
            .and(chosen, ThemeColor::Accent.bold())
    }
}
