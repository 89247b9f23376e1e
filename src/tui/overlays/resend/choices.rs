//! The values that are chosen for a request's settings, and the request that they make.

use std::sync::Arc;

use anyhow::Result;
use strum::VariantArray;

use super::sending::Draft;
use crate::catalog::{Caching, Catalog, Effort, Thinking};
use crate::chat::resend::{CapturedRequest, Source};
use crate::chat::resume::known_secrets;
use crate::config::{Resources, Setting, Settings};
use crate::present::muted;
use crate::text::{Line, ThemeColor};
use crate::tui::motion::Direction;

pub const SETTINGS: [Setting; 6] = [
    Setting::Model,
    Setting::Advisor,
    Setting::Effort,
    Setting::Thinking,
    Setting::Cache,
    Setting::AdvisorCache,
];
const LABEL_WIDTH: usize = 16;

/// One setting, with the value that the request has and any that is chosen in its place.
#[derive(Clone)]
struct Row {
    setting: Setting,
    own: String,
    chosen: Option<String>,
}

/// A request and the changes to it. It is cheap to clone, for a job to work on.
#[derive(Clone)]
pub struct Choices {
    pub source: Arc<Source>,
    /// The captured request, or what the editor last made of it.
    pub base: Arc<CapturedRequest>,
    rows: Vec<Row>,
    /// The user's own, for a request that names no model.
    settings: Settings,
    resources: Arc<Resources>,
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
    pub fn new(source: Arc<Source>, settings: Settings, resources: Arc<Resources>) -> Self {
        Self {
            base: Arc::new(source.request.clone()),
            rows: rows_of(&source.request, &resources.catalog),
            source,
            settings,
            resources,
        }
    }

    /// One for each of [`SETTINGS`].
    pub fn lines(&self) -> Vec<Line> {
        self.rows.iter().map(Row::line).collect()
    }

    pub fn draft(&self) -> Result<Draft> {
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
    pub fn take_edit(&mut self, shown: &CapturedRequest, text: &str) -> Result<Draft> {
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

    /// Gives the setting in a row its next or its previous value.
    pub fn step(&mut self, index: usize, direction: Direction) {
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
