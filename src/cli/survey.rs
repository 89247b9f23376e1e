//! Reading the paths of a command into one set of books, with a progress bar.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::output::{Progress, complain};
use super::{Context, UNUSABLE};
use crate::cost::FileNumber;
use crate::present::analyses::{Analysis, Scope};
use crate::session::{Selection, Survey, Watcher};
use crate::transcript::{Need, Transcript};

/// What a command wants of a survey, beyond the books.
#[derive(Clone, Copy)]
pub struct Plan<'a> {
    pub wants_titles: bool,
    /// It is shown each transcript.
    pub analysis: Option<(&'a dyn Analysis, Scope<'a>)>,
}

impl Plan<'_> {
    pub const COSTS_ONLY: Self = Self {
        wants_titles: false,
        analysis: None,
    };
}

/// With no paths, it reads all that counsel and Claude Code have saved.
pub fn run(context: &Context, paths: &[PathBuf], plan: Plan) -> Survey {
    let catalog = &context.resources.catalog;
    let watcher = PlanWatcher {
        plan,
        progress: OnceLock::new(),
    };

    if paths.is_empty() {
        let folders = context.resources.folders.with_conversations();
        return Survey::of_paths(catalog, &folders, Selection::Logs, &watcher);
    }
    Survey::of_paths(catalog, paths, Selection::EveryFile, &watcher)
}

/// Names the files that could not be read, and returns the exit status.
pub fn report_failures(survey: &Survey) -> u8 {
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
    fn need(&self) -> Need {
        match self.plan.analysis {
            Some((analysis, _)) => analysis.need(),
            None => Need::Costs,
        }
    }

    fn wants_titles(&self) -> bool {
        self.plan.wants_titles
    }

    fn expect(&self, bytes: u64) {
        self.progress
            .get_or_init(|| Progress::new(bytes, "{wide_bar} {bytes}/{total_bytes}"));
    }

    fn advance(&self, bytes: u64) {
        if let Some(progress) = self.progress.get() {
            progress.advance(bytes);
        }
    }

    fn visit(&self, file: FileNumber, path: &Path, transcript: &Transcript) {
        if let Some((analysis, scope)) = self.plan.analysis {
            analysis.visit(scope, file, path, transcript);
        }
    }
}
