//! What the runs that a comparison lacks are likely to cost.

use super::{Experiment, Task};
use crate::analysis::comparison::{Comparison, RunId};
use crate::catalog::Catalog;
use crate::config::Settings;
use crate::cost::{Amount, Certainty, PlannedIteration};

/// What a run is taken to write, thinking included, where none has been made.
pub const ASSUMED_OUTPUT: u64 = 1500;
/// What a judge is taken to read of an answer, with its instructions, and to write.
const JUDGE_READS: u64 = 700;
const JUDGE_WRITES: u64 = 300;
/// An image or a page of a PDF is billed by its pixels, at about this much.
const TOKENS_OF_A_PICTURE: u64 = 1600;

/// What an estimate rests on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Basis {
    /// The mean of this many runs of the setup that are done.
    EarlierRuns(usize),
    /// One request for each run, with [`ASSUMED_OUTPUT`] and one consultation.
    Assumptions,
}

/// The runs that one setup lacks.
#[derive(Clone, Copy, Debug)]
pub struct SetupEstimate {
    pub runs: usize,
    pub cost: Amount,
    pub basis: Basis,
}

/// The runs that a comparison lacks.
#[derive(Clone, Debug)]
pub struct Estimate {
    pub setups: Vec<SetupEstimate>,
    /// How many answers the judge may have to read.
    pub judged_runs: usize,
    pub judging: Amount,
}

impl Estimate {
    pub fn of(experiment: &Experiment, comparison: &Comparison, catalog: &Catalog) -> Self {
        let mut estimate = Self {
            setups: Vec::new(),
            judged_runs: 0,
            judging: Amount::default(),
        };
        for setup in 0..experiment.setups.len() {
            estimate.add_setup(setup, experiment, comparison, catalog);
        }
        estimate
    }

    pub fn runs(&self) -> usize {
        self.setups.iter().map(|setup| setup.runs).sum()
    }

    pub fn total(&self) -> Amount {
        self.setups.iter().map(|setup| setup.cost).sum::<Amount>() + self.judging
    }

    fn add_setup(
        &mut self,
        setup: usize,
        experiment: &Experiment,
        comparison: &Comparison,
        catalog: &Catalog,
    ) {
        let settings = &experiment.setups[setup].settings;
        let judge = experiment.judge_settings();
        let runs = comparison.design.listed().filter(|run| run.setup == setup);
        let (done, missing): (Vec<RunId>, Vec<RunId>) =
            runs.partition(|&run| comparison.is_done(run));

        let done_runs = done.iter().filter_map(|&run| comparison.get(run));
        let mean = done_runs
            .map(|run| run.cost)
            .sum::<Amount>()
            .divided_by(done.len());
        let basis = match done.len() {
            0 => Basis::Assumptions,
            count => Basis::EarlierRuns(count),
        };

        let mut cost = Amount::default();
        for run in &missing {
            let task = &experiment.tasks[run.task];
            let input = input_tokens(task, experiment, settings, catalog);
            cost += match basis {
                Basis::EarlierRuns(_) => mean.no_surer_than(Certainty::Estimate),
                Basis::Assumptions => assumed_cost(settings, input, ASSUMED_OUTPUT, catalog),
            };

            if task.has_rubric()
                && let Some(judge) = judge.as_ref()
            {
                self.judged_runs += 1;
                self.judging += assumed_cost(judge, input + JUDGE_READS, JUDGE_WRITES, catalog);
            }
        }

        let runs = missing.len();
        self.setups.push(SetupEstimate { runs, cost, basis });
    }
}

fn input_tokens(
    task: &Task,
    experiment: &Experiment,
    settings: &Settings,
    catalog: &Catalog,
) -> u64 {
    let tokens_in = |bytes| catalog.estimate_tokens(Some(&settings.model), bytes);
    if let Some(captured) = &task.captured {
        return tokens_in(captured.request.body.len());
    }

    let system = settings.system.as_deref().unwrap_or_default();
    let mut tokens = tokens_in(system.len() + task.prompt.len());
    for attachment in &experiment.attachments {
        tokens += match attachment.is_text() {
            true => tokens_in(attachment.size),
            false => TOKENS_OF_A_PICTURE,
        };
    }
    tokens
}

/// A pair is taken to consult once, halfway through its output.
fn assumed_cost(settings: &Settings, input: u64, output: u64, catalog: &Catalog) -> Amount {
    let price = |iteration: PlannedIteration| iteration.price(catalog).unwrap_or(Amount::UNKNOWN);
    let alone = PlannedIteration {
        model: &settings.model,
        caching: settings.cache,
        prompt: input,
        cached: 0,
        output: output.min(settings.max_tokens.map_or(u64::MAX, u64::from)),
    };
    let Some(advisor) = settings.advisor_model(catalog) else {
        return price(alone);
    };

    let half = alone.output / 2;
    let before = PlannedIteration {
        output: half,
        ..alone
    };
    let advice = PlannedIteration {
        model: &advisor,
        caching: settings.advisor_cache,
        prompt: input + half,
        ..before
    };
    let advice = advice.as_consultation(settings.advisor_max_tokens);
    let after = PlannedIteration {
        prompt: input + half + advice.output,
        cached: input,
        ..before
    };
    price(before) + price(advice) + price(after)
}
