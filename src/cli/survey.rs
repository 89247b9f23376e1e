//! Reading the paths of a command into one survey, with a progress bar.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::output::{Progress, complain};
use super::{Context, UNUSABLE};
use crate::analysis::period::Period;
use crate::cost::FileNumber;
use crate::history;
use crate::present::analyses::{Analysis, Scope};
use crate::session::{Detail, Label, Survey, Watcher};
use crate::transcript::Transcript;
use crate::transcript::read::discover::Selection;

/// What a command wants of a survey.
#[derive(Clone, Copy)]
pub struct Plan<'a> {
    pub detail: Detail,
    /// The days that the detail is needed for.
    pub period: &'a Period,
    /// It is shown each transcript, if the detail is that of transcripts.
    pub analysis: Option<(&'a dyn Analysis, Scope<'a>)>,
}

impl<'a> Plan<'a> {
    pub fn of(detail: Detail, period: &'a Period) -> Self {
        Self {
            detail,
            period,
            analysis: None,
        }
    }
}

/// With no paths, it is of all that counsel and Claude Code have saved, deleted logs included.
pub fn run(context: &Context, paths: &[PathBuf], plan: Plan) -> Survey {
    let resources = &context.resources;
    let watcher = PlanWatcher {
        plan,
        progress: OnceLock::new(),
    };

    if paths.is_empty() {
        let times = plan.period.times();
        return history::survey_during(resources, plan.detail, times, &watcher);
    }
    let selection = Selection::EveryFile;
    Survey::of_paths(&resources.catalog, paths, selection, plan.detail, &watcher)
}

/// Names the files that could not be read, and returns the exit status.
pub fn report_failures(survey: &Survey) -> u8 {
    if let Some(warning) = &survey.warning {
        complain(warning);
    }
    for failure in &survey.failures {
        complain(format!("{}: {}", failure.path.display(), failure.error));
    }
    if survey.failures.is_empty() {
        0
    } else {
        UNUSABLE
    }
}

struct PlanWatcher<'a> {
    plan: Plan<'a>,
    progress: OnceLock<Progress>,
}

impl Watcher for PlanWatcher<'_> {
    fn expect(&self, bytes: u64) {
        let start = || Progress::new(0, "{wide_bar} {bytes}/{total_bytes}");
        self.progress.get_or_init(start).expect(bytes);
    }

    fn advance(&self, bytes: u64) {
        if let Some(progress) = self.progress.get() {
            progress.advance(bytes);
        }
    }

    fn wants_to_visit(&self, label: &Label) -> bool {
        self.plan.analysis.is_some() && self.plan.period.overlaps(label.started, label.ended)
    }

    fn visit(&self, file: FileNumber, path: &Path, transcript: &Transcript) {
        if let Some((analysis, scope)) = self.plan.analysis {
            analysis.visit(scope, file, path, transcript);
        }
    }
}
