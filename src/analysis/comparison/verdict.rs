//! Whether a pair pays: it must beat each of its two models alone, at every effort that was tried.

use rust_decimal::Decimal;
use serde::Serialize;

use super::{Comparison, Price, Summary};
use crate::analysis::statistics::{Interval, Sample};
use crate::cost::{Amount, Certainty};

/// A difference in pass rate below this is too small to look for.
const SMALLEST_MARGIN: f64 = 0.03;
/// A costlier pair is never written off while it might gain more than this.
const LARGEST_MARGIN: f64 = 0.10;
/// The search for the number of tasks that would settle a matchup ends here.
const MOST_TASKS: usize = 10_000;
/// A pair that consults in fewer of its runs is little more than its executor.
const RARELY: f64 = 0.2;

/// How a pair stands against one model alone.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Wins,
    Loses,
    TooFewTasks,
    CostUnknown,
}

/// A pair beside one model alone, on the tasks that both have a grade for.
#[derive(Clone, Debug)]
pub struct Matchup {
    /// The setup with no advisor.
    pub rival: usize,
    pub tasks: usize,
    /// The tasks on which the pair passed more often.
    pub ahead: usize,
    pub behind: usize,
    /// The pair's pass rate less the rival's.
    pub gain: Interval,
    /// The pair's cost as a multiple of the rival's. `None` if either is unknown, or the rival is free.
    pub cost_ratio: Option<f64>,
    /// Whether both costs are exact.
    pub is_exact: bool,
    /// What each task that only the pair solves costs in extra spending.
    pub cost_per_extra_pass: Option<Amount>,
    pub standing: Standing,
    /// The standing that more tasks like these would lead to.
    heads_for: Standing,
    /// How many tasks in all would settle it, if they went as these have. `None` if it is settled, or none would.
    pub tasks_needed: Option<usize>,
}

/// The answer for one pair.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ruling {
    Pays,
    DoesNotPay,
    TooFewTasks,
    CostUnknown,
    /// It wins, but the advisor can hardly be why.
    HardlyConsulted,
    /// Neither of its models has a grade alone.
    NothingToCompare,
}

/// The ruling on one pair, with its grounds.
#[derive(Clone, Debug)]
pub struct Verdict {
    pub pair: usize,
    pub ruling: Ruling,
    pub matchups: Vec<Matchup>,
    pub tasks_needed: Option<usize>,
    pub hardly_consulted: bool,
    /// Those of its two models that are no setup by themselves.
    pub untried: Vec<String>,
}

impl Verdict {
    pub(super) fn of(comparison: &Comparison, pair: usize, summary: &Summary) -> Self {
        let setups = &comparison.design.setups;
        let mut models = vec![setups[pair].executor.clone()];
        models.extend(setups[pair].advisor.clone());
        models.dedup();

        let mut untried = models.clone();
        let mut matchups = Vec::new();
        let mut lacks_grades = false;
        for (rival, setup) in setups.iter().enumerate() {
            if setup.advisor.is_some() {
                continue;
            }
            // It need not beat some third model, but it does not pay if that is the better buy.
            if !models.contains(&setup.executor) {
                let matchup = Matchup::of(comparison, pair, rival);
                matchups.extend(matchup.filter(|matchup| matchup.standing == Standing::Loses));
                continue;
            }

            untried.retain(|model| *model != setup.executor);
            match Matchup::of(comparison, pair, rival) {
                Some(matchup) => matchups.push(matchup),
                None => lacks_grades = true,
            }
        }

        let hardly_consulted = summary.consult_rate().is_some_and(|rate| rate < RARELY);
        let ruling = match ruling_on(&matchups) {
            Ruling::Pays if lacks_grades => Ruling::TooFewTasks,
            Ruling::Pays if hardly_consulted => Ruling::HardlyConsulted,
            ruling => ruling,
        };
        Self {
            pair,
            ruling,
            tasks_needed: tasks_needed(ruling, &matchups),
            matchups,
            hardly_consulted,
            untried,
        }
    }
}

fn ruling_on(matchups: &[Matchup]) -> Ruling {
    let any = |standing| matchups.iter().any(|matchup| matchup.standing == standing);
    if matchups.is_empty() {
        Ruling::NothingToCompare
    } else if any(Standing::Loses) {
        Ruling::DoesNotPay
    } else if any(Standing::CostUnknown) {
        Ruling::CostUnknown
    } else if any(Standing::TooFewTasks) {
        Ruling::TooFewTasks
    } else {
        Ruling::Pays
    }
}

/// One loss settles a verdict, while a win needs every matchup.
fn tasks_needed(ruling: Ruling, matchups: &[Matchup]) -> Option<usize> {
    if ruling != Ruling::TooFewTasks {
        return None;
    }
    let open = matchups
        .iter()
        .filter(|matchup| matchup.standing == Standing::TooFewTasks);

    let losing = open
        .clone()
        .filter(|matchup| matchup.heads_for == Standing::Loses);
    if let Some(soonest) = losing.filter_map(|matchup| matchup.tasks_needed).min() {
        return Some(soonest);
    }
    let needs: Option<Vec<_>> = open.map(|matchup| matchup.tasks_needed).collect();
    needs?.into_iter().max()
}

impl Matchup {
    /// `None` if no task has a grade under both.
    fn of(comparison: &Comparison, pair: usize, rival: usize) -> Option<Self> {
        let paired = Paired::of(comparison, pair, rival);
        let gain = paired.gains.difference()?;
        let standing = paired.standing(gain);

        let mut matchup = Self {
            rival,
            tasks: paired.gains.tasks(),
            ahead: paired.ahead,
            behind: paired.behind,
            gain,
            cost_ratio: paired.cost_ratio(),
            is_exact: (paired.pair_price.amount + paired.rival_price.amount).certainty
                == Certainty::Exact,
            cost_per_extra_pass: paired.cost_per_extra_pass(),
            standing,
            heads_for: standing,
            tasks_needed: None,
        };
        if standing == Standing::TooFewTasks {
            matchup.project(&paired);
        }
        Some(matchup)
    }

    /// Finds the first round number of tasks at which results like these would be clear.
    fn project(&mut self, paired: &Paired) {
        let mut tasks = self.tasks;
        while tasks < MOST_TASKS {
            tasks = next_round_number(tasks);
            let gain = paired.gains.projected(tasks).difference();
            self.heads_for = paired.standing(gain.unwrap_or(self.gain));

            if self.heads_for != Standing::TooFewTasks {
                self.tasks_needed = Some(tasks);
                return;
            }
        }
    }
}

/// Counts in ones to 20, in fives to 100, and then in steps of a tenth or less.
fn next_round_number(number: usize) -> usize {
    let step = match number {
        0..20 => 1,
        20..100 => 5,
        100..1000 => 10,
        _ => 100,
    };
    (number / step + 1) * step
}

/// Two setups, task by task.
#[derive(Default)]
struct Paired {
    gains: Sample,
    rival_scores: Sample,
    ahead: usize,
    behind: usize,
    pair_price: Price,
    rival_price: Price,
}

impl Paired {
    fn of(comparison: &Comparison, pair: usize, rival: usize) -> Self {
        let mut paired = Self::default();
        for task in 0..comparison.design.tasks.len() {
            let scores = comparison
                .score(task, pair)
                .zip(comparison.score(task, rival));
            let Some((own, theirs)) = scores else {
                continue;
            };

            let gain = own.share_passed() - theirs.share_passed();
            paired.gains.add(gain);
            paired.rival_scores.add(theirs.share_passed());
            paired.ahead += usize::from(gain > 0.0);
            paired.behind += usize::from(gain < 0.0);
            paired.pair_price.add(own);
            paired.rival_price.add(theirs);
        }
        paired
    }

    fn has_costs(&self) -> bool {
        self.pair_price.is_comparable() && self.rival_price.is_comparable()
    }

    fn cost_ratio(&self) -> Option<f64> {
        let is_known = self.has_costs() && !self.rival_price.amount.usd.is_zero();
        is_known.then(|| self.pair_price.amount.share_of(self.rival_price.amount))
    }

    fn cost_per_extra_pass(&self) -> Option<Amount> {
        let extra_cost = self.pair_price.amount.usd - self.rival_price.amount.usd;
        let extra_passes = self.gains.mean() * self.gains.tasks() as f64;
        if !self.has_costs() || extra_cost <= Decimal::ZERO || extra_passes < 0.01 {
            return None;
        }
        let each = extra_cost.checked_div(extra_passes.try_into().ok()?)?;
        Some(Amount::estimate(each.round_dp(6)))
    }

    /// The change in pass rate at which the two would cost the same for each solved task.
    fn break_even(&self) -> f64 {
        match self.cost_ratio() {
            Some(ratio) => self.rival_scores.mean() * (ratio - 1.0),
            None => LARGEST_MARGIN,
        }
    }

    fn standing(&self, gain: Interval) -> Standing {
        if !self.has_costs() {
            return Standing::CostUnknown;
        }

        // A cheaper pair may solve fewer, as long as each costs less. A costlier one must solve more.
        let is_cheaper = self.pair_price.amount.usd < self.rival_price.amount.usd;
        let (wins_above, loses_below) = if is_cheaper {
            let bar = self.break_even().min(-SMALLEST_MARGIN);
            (bar, bar)
        } else {
            (
                0.0,
                self.break_even().clamp(SMALLEST_MARGIN, LARGEST_MARGIN),
            )
        };

        if gain.high < loses_below {
            Standing::Loses
        } else if gain.low > wins_above {
            Standing::Wins
        } else {
            Standing::TooFewTasks
        }
    }
}
