//! `report.json`, and the list of runs that `compare --json` prints. Both are written a run at a time.

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;

use super::{JOURNALS, Records, Report, verdict};
use crate::analysis::comparison::{
    Bought, Comparison, Grading, Matchup, Ruling, RunId, RunRecord, SetupLabel, Standing, Status,
    Summary, Verdict,
};
use crate::analysis::statistics::Interval;
use crate::cost::{Amount, Certainty, Usd};
use crate::json;
use crate::model::Tokens;
use crate::model::secrets::Secrets;
use crate::text::sanitise::inert_json;

#[derive(Serialize)]
struct Head<'a> {
    setups: Vec<SetupJson<'a>>,
    verdicts: Vec<VerdictJson<'a>>,
    repeat: usize,
    usd: Usd,
    complete: bool,
    judge: Option<&'a str>,
    judge_usd: Usd,
    model_graded: bool,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct SetupJson<'a> {
    setup: &'a str,
    executor: &'a str,
    advisor: Option<&'a str>,
    runs: usize,
    graded: usize,
    passed: usize,
    errors: usize,
    unfinished: usize,
    tasks: usize,
    pass_rate: Option<f64>,
    interval: Option<[f64; 2]>,
    usd: Usd,
    complete: bool,
    advisor_usd: Usd,
    usd_per_run: Option<Usd>,
    usd_per_pass: Option<Usd>,
    consult_rate: Option<f64>,
    seconds: Option<f64>,
    on_frontier: Option<bool>,
}

#[derive(Serialize)]
struct VerdictJson<'a> {
    setup: &'a str,
    verdict: Ruling,
    text: String,
    tasks_needed: Option<usize>,
    hardly_consulted: bool,
    against: Vec<MatchupJson<'a>>,
}

#[derive(Serialize)]
struct MatchupJson<'a> {
    setup: &'a str,
    standing: Standing,
    tasks: usize,
    ahead: usize,
    behind: usize,
    gain: f64,
    interval: [f64; 2],
    cost_ratio: Option<f64>,
    complete: bool,
    tasks_needed: Option<usize>,
}

#[derive(Serialize)]
struct TaskJson<'a> {
    task: usize,
    name: &'a str,
    graded_by: Grading,
}

/// One run. `report.json` leaves out the prompt and the answer, which its journal has.
#[derive(Serialize)]
struct RunJson<'a> {
    setup: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    prompt: Option<&'a str>,
    usd: Usd,
    complete: bool,
    seconds: f64,
    advisor_calls: u32,
    advisor_usd: Usd,
    tokens: Tokens,
    #[serde(skip_serializing_if = "Option::is_none")]
    answer: Option<&'a str>,
    error: Option<&'a str>,
    journal: Option<String>,
    task: usize,
    repeat: usize,
    status: Status,
    passed: Option<bool>,
    reason: Option<String>,
    model_graded: bool,
    judge_usd: Usd,
    judge_journal: Option<String>,
}

fn is_exact(amount: Amount) -> bool {
    amount.certainty == Certainty::Exact
}

fn known(amount: Option<Amount>) -> Option<Usd> {
    let amount = amount.filter(|amount| !amount.is_unknown());
    amount.map(|amount| Usd(amount.usd))
}

fn range(interval: Interval) -> [f64; 2] {
    [interval.low, interval.high]
}

impl<'a> SetupJson<'a> {
    fn new(setup: &'a SetupLabel, summary: &Summary) -> Self {
        Self {
            setup: &setup.name,
            executor: &setup.executor,
            advisor: setup.advisor.as_deref(),
            runs: summary.runs,
            graded: summary.graded,
            passed: summary.passed,
            errors: summary.errors,
            unfinished: summary.unfinished,
            tasks: summary.tasks,
            pass_rate: summary.pass_rate.map(|rate| rate.value),
            interval: summary.pass_rate.map(range),
            usd: Usd(summary.cost.usd),
            complete: is_exact(summary.cost),
            advisor_usd: Usd(summary.advisor_cost.usd),
            usd_per_run: known(summary.cost_per_run()),
            usd_per_pass: known(summary.cost_per_pass()),
            consult_rate: summary.consult_rate(),
            seconds: summary
                .mean_time()
                .map(|time| time.as_millis() as f64 / 1000.0),
            on_frontier: summary.on_frontier,
        }
    }
}

impl<'a> VerdictJson<'a> {
    fn new(report: Report<'a>, verdict: &Verdict) -> Self {
        let matchup_json = |matchup: &Matchup| MatchupJson {
            setup: report.name(matchup.rival),
            standing: matchup.standing,
            tasks: matchup.tasks,
            ahead: matchup.ahead,
            behind: matchup.behind,
            gain: matchup.gain.value,
            interval: range(matchup.gain),
            cost_ratio: matchup.cost_ratio,
            complete: matchup.is_exact,
            tasks_needed: matchup.tasks_needed,
        };
        let text = [
            verdict::headline(report, verdict),
            verdict::reasons(report, verdict),
        ];

        Self {
            setup: report.name(verdict.pair),
            verdict: verdict.ruling,
            text: text.join(" ").trim_end().to_owned(),
            tasks_needed: verdict.tasks_needed,
            hardly_consulted: verdict.hardly_consulted,
            against: verdict.matchups.iter().map(matchup_json).collect(),
        }
    }
}

impl<'a> RunJson<'a> {
    fn new(comparison: &'a Comparison, run: RunId, record: &'a RunRecord, journals: &Path) -> Self {
        let path_of =
            |bought: &Bought| Some(journals.join(bought.journal_name()?).display().to_string());
        let judging = record.judging.as_ref();
        let status = record.status;

        Self {
            setup: &comparison.design.setups[run.setup].name,
            prompt: None,
            usd: Usd(record.work.cost.usd),
            complete: is_exact(record.work.cost),
            seconds: f64::from(record.milliseconds) / 1000.0,
            advisor_calls: record.advisor_calls,
            advisor_usd: Usd(record.advisor_cost.usd),
            tokens: record.tokens,
            answer: None,
            error: record.reason.as_deref().filter(|_| !status.is_result()),
            journal: path_of(&record.work),
            task: run.task + 1,
            repeat: run.repeat + 1,
            status,
            passed: status.is_grade().then_some(status == Status::Passed),
            reason: record.explanation(),
            model_graded: status.is_grade() && judging.is_some(),
            judge_usd: Usd(judging.map(|judging| judging.cost.usd).unwrap_or_default()),
            judge_journal: judging.and_then(path_of),
        }
    }
}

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
            Ok(json::encode(&RunJson {
                prompt: Some(prompt_of(run.task)),
                answer: Some(&record.answer),
                ..RunJson::new(comparison, run, &record, journals)
            }))
        });
        self.write_array(runs, "", out)?;
        writeln!(out)
    }

    /// `report.json`.
    pub fn write_report(&self, out: &mut dyn Write) -> io::Result<()> {
        let comparison = self.report.comparison;
        let design = &comparison.design;

        let head = serde_json::to_string_pretty(&self.head())?;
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

    fn head(&self) -> Head<'_> {
        let report = self.report;
        let comparison = report.comparison;
        let verdicts = report.findings.verdicts.iter();

        Head {
            setups: report
                .setups()
                .map(|(setup, summary)| SetupJson::new(setup, summary))
                .collect(),
            verdicts: verdicts
                .map(|verdict| VerdictJson::new(report, verdict))
                .collect(),
            repeat: comparison.design.repeats,
            usd: Usd(comparison.spent().usd),
            complete: is_exact(comparison.spent()),
            judge: comparison.design.judge.as_deref(),
            judge_usd: Usd(comparison.spent_on_judging.usd),
            model_graded: comparison.design.judge.is_some(),
            notes: report.caveats(),
        }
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
