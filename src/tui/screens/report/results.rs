//! A comparison's folder, read so that the screen needs no more of it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context as _, Result};

use crate::analysis::comparison::{Comparison, Findings, RunId, RunRecord};
use crate::compare::Store;
use crate::config::Resources;
use crate::present::comparison::grid::Mark;
use crate::present::comparison::{Records, Report};
use crate::text::Line;
use crate::tui::component::Context;
use crate::tui::overlays::page::PageText;

/// No screen shows more of a reason or an answer on its one line.
const MAX_EXCERPT_BYTES: usize = 400;

/// What is shown of a run beside its figures.
#[derive(Default)]
pub(super) struct RunNote {
    pub journal: Option<String>,
    pub judge_journal: Option<String>,
    pub explanation: String,
    pub answer: String,
}

/// All that the screen shows.
pub struct Results {
    pub(super) folder: PathBuf,
    pub(super) journals: PathBuf,
    pub(super) marks: Vec<Mark>,
    comparison: Comparison,
    findings: Findings,
    notes: Vec<RunNote>,
}

impl Results {
    pub fn read(folder: &Path, resources: &Resources) -> Result<Self> {
        let in_folder = || folder.display().to_string();
        let store = Store::read(folder, resources).with_context(in_folder)?;

        let mut notes = Vec::new();
        for run in store.comparison.design.listed() {
            let record = store.record(run).with_context(in_folder)?;
            notes.push(record.as_ref().map(RunNote::of).unwrap_or_default());
        }

        let mut results = Self {
            folder: folder.to_owned(),
            journals: store.journals,
            marks: Vec::new(),
            findings: Findings::of(&store.comparison),
            comparison: store.comparison,
            notes,
        };
        results.marks = Mark::used_in(results.report());
        Ok(results)
    }

    pub(super) fn report(&self) -> Report<'_> {
        Report {
            comparison: &self.comparison,
            findings: &self.findings,
        }
    }

    pub(super) fn note(&self, run: RunId) -> &RunNote {
        &self.notes[self.comparison.design.index_of(run)]
    }
}

impl RunNote {
    fn of(record: &RunRecord) -> Self {
        let judging = record.judging.as_ref();
        Self {
            journal: record.work.journal_name().map(String::from),
            judge_journal: judging
                .and_then(|judging| judging.journal_name())
                .map(String::from),
            explanation: excerpt(&record.explanation().unwrap_or_default()),
            answer: excerpt(&record.final_answer),
        }
    }
}

fn excerpt(text: &str) -> String {
    let start = &text[..text.floor_char_boundary(MAX_EXCERPT_BYTES)];
    Vec::from_iter(start.split_whitespace()).join(" ")
}

impl PageText for Arc<Results> {
    fn lines(&self, _: &Context, width: usize) -> Vec<Line> {
        self.report().lines(width)
    }
}
