//! What a comparison is to run, and the keys by which an earlier one's runs are recognised.

use anyhow::{Context, Result, ensure};

use super::digest::{KeyBuilder, Twins};
use super::{Task, judge};
use crate::analysis::comparison::{Design, Grading, MAX_RUNS, SetupLabel, TaskLabel};
use crate::catalog::Catalog;
use crate::chat::resend::{CHANGEABLE, CapturedRequest};
use crate::chat::{Attachment, Consent, Prompt, Setup};
use crate::config::{Setting, Settings};
use crate::json;
use crate::text::figures;

const MAX_NAME_CHARACTERS: usize = 100;

/// Tasks, and the setups to run them under.
pub struct Experiment {
    pub tasks: Vec<Task>,
    /// They go with every prompt.
    pub attachments: Vec<Attachment>,
    pub setups: Vec<Setup>,
    pub repeats: usize,
    pub judge: Option<Setup>,
    pub consent: Consent,
    /// The settings that the setups were made from.
    pub base: Settings,
    /// Those of them that were given as flags. The config's alone do not change a captured request.
    pub flags: Vec<Setting>,
}

impl Experiment {
    /// Fails if any run could not be made or graded.
    pub fn design(&self, catalog: &Catalog) -> Result<Design> {
        let mut judge = None;
        if self.tasks.iter().any(Task::has_rubric) {
            judge = self.judge.as_ref();
        }

        let design = Design {
            setups: self.setup_labels(catalog),
            tasks: self.task_labels(),
            repeats: self.repeats,
            judge: judge.map(|judge| judge.name.clone()),
        };
        ensure!(
            design.run_count() <= MAX_RUNS,
            "that makes {}, and the limit is a million; give fewer tasks, setups or repeats",
            figures::count(design.run_count(), "run")
        );

        for task in &self.tasks {
            self.validate(task, catalog)
                .with_context(|| format!("the task at line {}", task.line))?;
        }
        Ok(design)
    }

    fn validate(&self, task: &Task, catalog: &Catalog) -> Result<()> {
        ensure!(
            !task.has_rubric() || self.judge.is_some(),
            "`judge` needs a model to read the answers; name one with --judge MODEL"
        );
        ensure!(
            task.captured.is_none() || self.attachments.is_empty(),
            "a captured request takes no --attach; leave out one or the other"
        );

        for setup in &self.setups {
            self.request(task, setup, catalog)
                .with_context(|| format!("under {}", setup.name))?;
        }
        Ok(())
    }

    /// What a task asks, unless it is a captured request.
    pub(super) fn prompt(&self, task: &Task) -> Prompt {
        Prompt {
            text: task.prompt.clone(),
            attachments: self.attachments.clone(),
        }
    }

    /// A task's captured request as a setup sends it, if the task has one.
    pub(super) fn request(
        &self,
        task: &Task,
        setup: &Setup,
        catalog: &Catalog,
    ) -> Result<Option<CapturedRequest>> {
        let Some(captured) = &task.captured else {
            return Ok(None);
        };
        let request = captured.under(&setup.settings, &self.asked_of(setup), catalog)?;
        Ok(Some(request))
    }

    fn asked_of(&self, setup: &Setup) -> Vec<Setting> {
        let is_its_own = |setting| setup.settings.get(setting) != self.base.get(setting);
        let mut asked = CHANGEABLE.to_vec();
        asked.retain(|&setting| self.flags.contains(&setting) || is_its_own(setting));
        asked
    }

    pub(super) fn judge_settings(&self) -> Option<Settings> {
        Some(judge::settings(&self.judge.as_ref()?.settings))
    }

    fn setup_labels(&self, catalog: &Catalog) -> Vec<SetupLabel> {
        let mut twins = Twins::default();
        let mut labels = Vec::new();
        for setup in &self.setups {
            let advisor = setup.settings.advisor_model(catalog);
            labels.push(SetupLabel {
                key: twins.unique(self.setup_key(&setup.settings, catalog)),
                name: setup.name.clone(),
                executor: catalog.short(&setup.settings.model).to_owned(),
                advisor: advisor.map(|advisor| catalog.short(&advisor).to_owned()),
            });
        }
        labels
    }

    /// Defaults are left out, so that a version with more settings still knows the runs of this one.
    fn setup_key(&self, settings: &Settings, catalog: &Catalog) -> String {
        let defaults = Settings::default().saved(catalog);
        let mut key = KeyBuilder::default();
        key.add("executor", &settings.model);

        for (name, value) in settings.saved(catalog) {
            if name != Setting::Budget.to_string() && defaults.get(&name) != Some(&value) {
                key.add(&name, value);
            }
        }
        if !settings.tools.is_empty() && self.consent != Consent::Granted {
            key.add("local tools", "refused");
        }
        if catalog
            .get(&settings.model)
            .is_none_or(|model| model.prices.is_none())
        {
            key.add("prices", "none");
        }
        key.finish()
    }

    fn task_labels(&self) -> Vec<TaskLabel> {
        let mut shared = KeyBuilder::default();
        for attachment in &self.attachments {
            shared.add("attachment", attachment.block());
        }

        let mut twins = Twins::default();
        let mut labels = Vec::new();
        for task in &self.tasks {
            labels.push(TaskLabel {
                key: twins.unique(self.task_key(task, shared.clone())),
                name: name_of(task),
                grading: grading_of(task),
            });
        }
        labels
    }

    fn task_key(&self, task: &Task, mut key: KeyBuilder) -> String {
        key.add("prompt", &task.prompt);
        key.add("expect", json::encode(&task.expect));
        if let Some(check) = &task.check {
            key.add("check", &check.line);
        }
        if let Some(folder) = &task.folder {
            key.add("folder", &folder.key);
        }
        if let Some(captured) = &task.captured {
            key.add("request", captured.request.to_document());
        }
        if let Some(rubric) = &task.rubric
            && let Some(judge) = &self.judge
        {
            key.add("rubric", rubric);
            key.add("judge", &judge.settings.model);
            key.add("effort", judge.settings.get(Setting::Effort));
        }
        key.finish()
    }
}

fn name_of(task: &Task) -> String {
    let name = task.id.as_deref().unwrap_or(task.question());

    // It is cut between words, so that a credential stays whole for the mask to find.
    let mut words = Vec::new();
    let mut length = 0;
    for word in name.split_whitespace() {
        if length > MAX_NAME_CHARACTERS {
            words.push("…");
            break;
        }
        length += word.chars().count() + 1;
        words.push(word);
    }
    words.join(" ")
}

fn grading_of(task: &Task) -> Grading {
    if task.has_rubric() {
        Grading::Model
    } else if task.is_graded() {
        Grading::Rule
    } else {
        Grading::Nobody
    }
}
