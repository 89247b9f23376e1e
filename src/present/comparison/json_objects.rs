//! The objects of a comparison's JSON.

use std::path::Path;

use serde::Serialize;

use super::{Report, verdict};
use crate::analysis::comparison::{
    Bought, Comparison, Grading, Matchup, Ruling, RunId, RunRecord, SetupLabel, Standing, Status,
    Summary, Verdict,
};
use crate::analysis::statistics::Interval;
use crate::cost::{Amount, Certainty, Usd};
use crate::model::Tokens;

/// All of `report.json` that comes before its lists of tasks and runs.
#[derive(Serialize)]
pub struct Head<'a> {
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

/// One task, numbered from 1.
#[derive(Serialize)]
pub struct TaskJson<'a> {
    pub task: usize,
    pub name: &'a str,
    pub graded_by: Grading,
}

/// One run. `report.json` leaves out the prompt and the answer, which its journal has.
#[derive(Serialize)]
pub struct RunJson<'a> {
    setup: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<&'a str>,
    usd: Usd,
    complete: bool,
    seconds: f64,
    advisor_calls: u32,
    advisor_usd: Usd,
    tokens: Tokens,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<&'a str>,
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

impl<'a> Head<'a> {
    pub fn new(report: Report<'a>) -> Self {
        let comparison = report.comparison;
        let verdicts = report.findings.verdicts.iter();

        Self {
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
    pub fn new(
        comparison: &'a Comparison,
        run: RunId,
        record: &'a RunRecord,
        journals: &Path,
    ) -> Self {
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
