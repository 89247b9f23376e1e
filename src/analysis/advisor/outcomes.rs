//! How the calls ended, and how long they took.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use strum::VariantArray;

use super::PricedCall;
use crate::cost::Amount;
use crate::model::advisor::CallProgress;

/// Some calls, and what they cost together.
#[derive(Clone, Copy, Debug, Default)]
pub struct CallGroup {
    pub calls: usize,
    pub cost: Amount,
}

impl CallGroup {
    pub(super) fn of<'a>(calls: impl Iterator<Item = &'a PricedCall>) -> Self {
        let mut group = Self::default();
        for call in calls {
            group.add(call);
        }
        group
    }

    fn add(&mut self, call: &PricedCall) {
        self.calls += 1;
        self.cost += call.cost;
    }
}

/// The calls in one state.
#[derive(Debug)]
pub struct StateGroup {
    /// `None` for calls of which the transcript has only the usage.
    pub state: Option<CallProgress>,
    pub group: CallGroup,
}

/// The calls that failed with one error code.
#[derive(Debug)]
pub struct Failures {
    /// `None` if it could not be read.
    pub code: Option<Arc<str>>,
    pub group: CallGroup,
}

pub(super) fn by_state(calls: &[PricedCall]) -> Vec<StateGroup> {
    let known_states = CallProgress::VARIANTS.iter().copied().map(Some);

    let mut outcomes = Vec::new();
    for state in known_states.chain([None]) {
        let group = CallGroup::of(calls.iter().filter(|one| one.call.progress == state));
        outcomes.push(StateGroup { state, group });
    }
    outcomes
}

pub(super) fn by_error_code(calls: &[PricedCall]) -> Vec<Failures> {
    let mut by_code: BTreeMap<_, CallGroup> = BTreeMap::new();
    for one in calls {
        if one.call.progress == Some(CallProgress::Failed) {
            by_code.entry(one.error_code.clone()).or_default().add(one);
        }
    }

    let mut failures: Vec<_> = by_code
        .into_iter()
        .map(|(code, group)| Failures { code, group })
        .collect();
    failures.sort_by_key(|failures| Reverse(failures.group.calls));
    failures
}

/// How long the executor waited for the advisor.
#[derive(Debug)]
pub struct Waits {
    /// How many calls were timed. If that is not all of them, `total` is a lower bound.
    pub calls: usize,
    pub median: Duration,
    /// Nine calls in ten took no longer.
    pub p90: Duration,
    pub longest: Duration,
    pub total: Duration,
}

impl Waits {
    pub(super) fn of(calls: &[PricedCall]) -> Option<Self> {
        let mut waits: Vec<_> = calls.iter().filter_map(PricedCall::wait).collect();
        waits.sort_unstable();

        let longest = *waits.last()?;
        let count = waits.len();
        Some(Self {
            calls: count,
            median: (waits[(count - 1) / 2] + waits[count / 2]) / 2,
            p90: waits[(count * 9).div_ceil(10) - 1],
            longest,
            total: waits
                .into_iter()
                .fold(Duration::ZERO, Duration::saturating_add),
        })
    }
}

impl PricedCall {
    /// How long the advisor took, if the transcript can tell.
    pub fn wait(&self) -> Option<Duration> {
        if self.call.is_timed {
            self.call.wait
        } else {
            None
        }
    }
}
