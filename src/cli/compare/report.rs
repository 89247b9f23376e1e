//! A comparison's results: on standard output, and as the reports in its folder.

use std::io;
use std::path::Path;

use anyhow::{Context as _, Result};

use super::Arguments;
use crate::analysis::comparison::Findings;
use crate::chat::resume::known_secrets;
use crate::cli::output::Output;
use crate::compare::{Experiment, REPORT_HTML, REPORT_JSON, Store};
use crate::config::Resources;
use crate::export::{self, Destination, Overwrite};
use crate::model::secrets::Secrets;
use crate::present;
use crate::present::comparison::grid::{self, Grid, Mark};
use crate::present::comparison::json::JsonWriter;
use crate::present::comparison::{Records, Report};
use crate::text::{Document, Form, Line, Section};

/// The runs so far, and what follows from them.
pub struct Results<'a> {
    store: &'a Store,
    findings: Findings,
    why_not_started: String,
    secrets: Secrets,
    resources: &'a Resources,
}

impl<'a> Results<'a> {
    pub fn new(store: &'a Store, why_not_started: String, resources: &'a Resources) -> Self {
        Self {
            store,
            findings: Findings::of(&store.comparison),
            why_not_started,
            secrets: known_secrets(resources),
            resources,
        }
    }

    fn report(&self) -> Report<'_> {
        Report {
            comparison: &self.store.comparison,
            findings: &self.findings,
        }
    }

    fn json(&self) -> JsonWriter<'_> {
        JsonWriter {
            report: self.report(),
            records: self.store,
            secrets: &self.secrets,
            why_not_started: &self.why_not_started,
        }
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        let file = |name| Destination::new(folder.join(name), &self.resources.folders);

        file(REPORT_JSON).write(Overwrite::Confirmed, |out| self.json().write_report(out))?;
        file(REPORT_HTML).write(Overwrite::Confirmed, |out| {
            export::write_comparison(self.report(), self.store, &self.secrets, out)
        })?;
        Ok(())
    }

    pub fn print(&self, arguments: &Arguments, experiment: &Experiment) -> io::Result<()> {
        let mut out = Output::standard();
        if arguments.json {
            let prompt_of = |task: usize| experiment.tasks[task].question();
            self.json()
                .write_runs(prompt_of, &self.store.journals, out.raw())?;
            return out.raw().flush();
        }

        if experiment.tasks.len() == 1 {
            self.print_answers(&mut out)?;
        }
        out.lines(self.report().lines(out.width))?;
        out.lines(present::note(self.whereabouts(arguments), out.width))
    }

    /// Each answer under the name of its setup.
    fn print_answers(&self, out: &mut Output) -> io::Result<()> {
        let width = out.prose_width();
        for run in self.store.comparison.design.listed() {
            let answer = self.store.record(run)?.unwrap_or_default().answer;
            if answer.is_empty() {
                continue;
            }

            out.lines([present::heading(self.report().name(run.setup), width)])?;

            let answer = Section::new(Form::Markdown, &*answer);
            out.lines(Document::new(vec![answer]).all_lines(width))?;
            out.lines([Line::default()])?;
        }
        Ok(())
    }

    fn whereabouts(&self, arguments: &Arguments) -> String {
        let Some(folder) = &arguments.out else {
            return format!(
                "Each run is a journal in {}.",
                self.store.journals.display()
            );
        };

        let page = folder.join(REPORT_HTML);
        let mut text = format!(
            "`counsel {}` opens the runs, as does {}.",
            folder.display(),
            page.display()
        );
        if self.store.comparison.runs_left() > 0 {
            text += " The same command again makes those that are missing.";
        }
        text
    }
}

/// The comparison in a folder with its grid, for when there is no screen to open it on.
pub fn print_folder(folder: &Path, resources: &Resources) -> Result<u8> {
    let store = Store::read(folder, resources).with_context(|| folder.display().to_string())?;
    let results = Results::new(&store, String::new(), resources);
    let report = results.report();

    let mut out = Output::standard();
    out.lines(report.lines(out.width))?;

    let grid = Grid::new(report, usize::from(u16::MAX), 0);
    let tasks = 0..store.comparison.design.tasks.len();
    out.lines([Line::default(), grid.headings()])?;
    out.lines(tasks.map(|task| grid.row(task, None)))?;
    out.lines([grid::key(&Mark::used_in(report))])?;
    Ok(0)
}
