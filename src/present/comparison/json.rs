//! `report.json`, and the list of runs that `compare --json` prints. Both are written a run at a time.

use std::io::{self, Write};
use std::path::Path;

use super::json_objects::{Head, RunJson, TaskJson};
use super::{JOURNALS, Records, Report};
use crate::analysis::comparison::{RunId, RunRecord, Status};
use crate::json;
use crate::model::secrets::Secrets;
use crate::text::sanitise::inert_json;

/// Writes a comparison as JSON that is inert and holds no credential.
pub struct JsonWriter<'a> {
    pub report: Report<'a>,
    pub records: &'a dyn Records,
    pub secrets: &'a Secrets,
    /// The error of a run that has no record.
    pub why_not_started: &'a str,
}

impl JsonWriter<'_> {
    /// The array of `compare --json`. `prompt_of` takes the index of a task.
    pub fn write_runs<'p>(
        &self,
        prompt_of: impl Fn(usize) -> &'p str,
        journals: &Path,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let comparison = self.report.comparison;
        let runs = comparison.design.listed().map(|run| {
            let record = self.record(run)?;
            let mut run_json = RunJson::new(comparison, run, &record, journals);
            run_json.prompt = Some(prompt_of(run.task));
            run_json.answer = Some(&record.answer);
            Ok(json::encode(&run_json))
        });
        self.write_array(runs, "", out)?;
        writeln!(out)
    }

    /// `report.json`.
    pub fn write_report(&self, out: &mut dyn Write) -> io::Result<()> {
        let comparison = self.report.comparison;
        let design = &comparison.design;

        let head = serde_json::to_string_pretty(&Head::new(self.report))?;
        self.write_json(head.trim_end_matches('}').trim_end(), out)?;

        write!(out, ",\n  \"tasks\": ")?;
        let tasks = design.tasks.iter().zip(1..).map(|(task, number)| {
            Ok(json::encode(&TaskJson {
                task: number,
                name: &task.name,
                graded_by: task.grading,
            }))
        });
        self.write_array(tasks, "\n    ", out)?;

        write!(out, ",\n  \"runs\": ")?;
        let runs = design.listed().map(|run| {
            let record = self.record(run)?;
            Ok(json::encode(&RunJson::new(
                comparison,
                run,
                &record,
                Path::new(JOURNALS),
            )))
        });
        self.write_array(runs, "\n    ", out)?;
        writeln!(out, "\n}}")
    }

    fn record(&self, run: RunId) -> io::Result<RunRecord> {
        let mut not_started = RunRecord::default();
        not_started.conclude(Status::Stopped, self.why_not_started);
        Ok(self.records.record(run)?.unwrap_or(not_started))
    }

    /// `lead` goes before each item.
    fn write_array(
        &self,
        items: impl Iterator<Item = io::Result<String>>,
        lead: &str,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        write!(out, "[")?;
        for (index, item) in items.enumerate() {
            let comma = if index > 0 { "," } else { "" };
            write!(out, "{comma}{lead}")?;
            self.write_json(&item?, out)?;
        }
        write!(out, "]")
    }

    fn write_json(&self, json: &str, out: &mut dyn Write) -> io::Result<()> {
        write!(out, "{}", inert_json(&self.secrets.mask_json(json)))
    }
}
