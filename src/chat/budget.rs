//! Holding a budget over requests that overlap.
//!
//! What a request costs is known only when it ends. So one may start only if the budget would
//! outlast all those in flight, each at the most that it could cost. Only the last to start can
//! then pass the budget.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rust_decimal::Decimal;

use super::spent::Spent;
use crate::api::{AdvisorTool, Options};
use crate::catalog::Catalog;
use crate::cost::{Amount, Bill, Certainty, Rates};
use crate::json;
use crate::model::{IterationKind, Terms, Tokens};
use crate::session::Session;

/// The server pauses a request after this many rounds of its own tools.
const MAX_ITERATIONS: u64 = 10;
/// More than the server adds to a prompt, for its tools and for the advisor.
const PREAMBLE_TOKENS: u64 = 5000;

/// The spending that counts against one `budget` setting: that of a chat, or of all the runs of a comparison.
#[derive(Clone, Debug, Default)]
pub struct Budget {
    pool: Arc<Mutex<Pool>>,
}

#[derive(Debug, Default)]
struct Pool {
    spent: Amount,
    /// The most that each request in flight could cost, by its reservation. `None` if there is no telling.
    in_flight: BTreeMap<u64, Option<Decimal>>,
    reservations: u64,
    /// The highest bill so far. A gateway can add to a request, so no ceiling is trusted below this.
    costliest: Option<Decimal>,
    /// A model with no price that answered under the budget.
    unpriced: Option<String>,
}

/// Whether a request may start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Admission {
    Now,
    /// Requests in flight may use up the budget. Ask again once one has ended.
    Later,
}

/// Why a budget allows no further request.
#[derive(Clone, Debug, thiserror::Error)]
pub enum BudgetError {
    #[error("the budget of ${limit} is spent ({spent} so far); raise `budget` to go on")]
    Spent { limit: Decimal, spent: Amount },
    #[error(
        "the server answered with {model}, which has no price, so the budget cannot count it; \
         give it `prices` under [models.\"{model}\"] in the config, or set `budget` to off"
    )]
    Unpriced { model: String },
}

impl Budget {
    /// A budget of which an earlier process has used this much.
    pub fn after(spent: Amount) -> Self {
        let budget = Self::default();
        budget.pool().spent = spent;
        budget
    }

    fn pool(&self) -> MutexGuard<'_, Pool> {
        self.pool.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `limit` is the `budget` setting.
    pub fn admit(&self, limit: Option<Decimal>) -> Result<Admission, BudgetError> {
        let Some(limit) = limit else {
            return Ok(Admission::Now);
        };
        let pool = self.pool();
        if let Some(model) = pool.unpriced.clone() {
            return Err(BudgetError::Unpriced { model });
        }

        let spent = pool.spent;
        match pool.most_at_stake() {
            Some(at_stake) if spent.usd.saturating_add(at_stake) < limit => Ok(Admission::Now),
            Some(_) if pool.in_flight.is_empty() => Err(BudgetError::Spent { limit, spent }),
            Some(_) | None => Ok(Admission::Later),
        }
    }

    /// Holds a place for a request that has been admitted, and has yet to be built.
    pub(super) fn reserve(&self) -> Reservation {
        let mut pool = self.pool();
        pool.reservations += 1;
        let id = pool.reservations;
        pool.in_flight.insert(id, None);

        Reservation {
            budget: self.clone(),
            id,
        }
    }

    /// Notes a response that no budget can count.
    pub(super) fn check_priced(&self, bill: &Bill) {
        if let Some(charge) = bill.charges.iter().find(|charge| charge.rates.is_none()) {
            let model = charge.model.as_deref().unwrap_or("a model");
            self.pool().unpriced = Some(model.to_owned());
        }
    }

    /// Another model is to be asked, and may be answered by one with a price.
    pub(super) fn forget_unpriced(&self) {
        self.pool().unpriced = None;
    }
}

impl Pool {
    /// The most that the requests in flight could cost together.
    fn most_at_stake(&self) -> Option<Decimal> {
        let mut sum = Decimal::ZERO;
        for &ceiling in self.in_flight.values() {
            sum = sum.saturating_add(ceiling?.max(self.costliest?));
        }
        Some(sum)
    }
}

/// A request in flight, until this is dropped.
#[derive(Debug)]
pub(super) struct Reservation {
    budget: Budget,
    id: u64,
}

impl Reservation {
    pub fn set_ceiling(&self, ceiling: Option<Decimal>) {
        self.budget.pool().in_flight.insert(self.id, ceiling);
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.budget.pool().in_flight.remove(&self.id);
    }
}

/// One conversation's part in a [`Budget`].
#[derive(Debug)]
pub(super) struct Account {
    pub budget: Budget,
    reported: Decimal,
}

impl Account {
    pub fn new(budget: Budget) -> Self {
        Self {
            budget,
            reported: Decimal::ZERO,
        }
    }

    /// Brings the budget up to date with what the conversation has spent.
    pub fn report(&mut self, session: &mut Session) {
        session.catch_up();
        let spent = Spent::in_session(session).amount;
        let mut pool = self.budget.pool();
        pool.spent.usd += spent.usd - self.reported;
        self.reported = spent.usd;

        // An estimate comes from a branch that is still in flight, and the next report replaces it.
        if spent.certainty == Certainty::AtLeast {
            pool.spent += Amount::UNKNOWN;
        }

        let latest = session.conversation().exchange_ids().next_back();
        let cost = latest.map(|exchange| session.bill(exchange).total());
        if let Some(cost) = cost
            && cost.certainty == Certainty::Exact
            && !cost.usd.is_zero()
        {
            pool.costliest = pool.costliest.max(Some(cost.usd));
        }
    }
}

/// The most that a request of `size` bytes could cost. `None` if nothing bounds it.
pub(super) fn ceiling(
    catalog: &Catalog,
    options: &Options,
    max_tokens: u32,
    size: usize,
) -> Option<Decimal> {
    // A server tool can bring in any amount of text. Of ours, only those have a type.
    let has_type =
        |tool: &String| json::text_field(tool, "type").is_some_and(|kind| kind != "custom");
    if options.tools.iter().any(has_type) {
        return None;
    }

    // No token is shorter than a byte.
    let prompt = size as u64 + PREAMBLE_TOKENS;
    let output = u64::from(max_tokens);
    let Some(advisor) = &options.advisor else {
        return costliest_iteration(catalog, &options.model, prompt, output);
    };

    let calls = advisor.max_uses.map_or(MAX_ITERATIONS, u64::from);
    let calls = calls.min(MAX_ITERATIONS);
    let advice = longest_advice(catalog, advisor)?;
    let longest_prompt = prompt + MAX_ITERATIONS * output + calls * advice;

    let executor = costliest_iteration(catalog, &options.model, longest_prompt, output)?;
    let consultation = costliest_iteration(catalog, &advisor.model, longest_prompt, advice)?;
    Some(executor * Decimal::from(MAX_ITERATIONS) + consultation * Decimal::from(calls))
}

fn longest_advice(catalog: &Catalog, advisor: &AdvisorTool) -> Option<u64> {
    let own_limit = catalog.get(&advisor.model)?.max_output;
    advisor.max_tokens.or(own_limit).map(u64::from)
}

fn costliest_iteration(
    catalog: &Catalog,
    model: &str,
    prompt: u64,
    output: u64,
) -> Option<Decimal> {
    let model = catalog.get(model)?;
    // Writing to the hour's cache is the costliest way to read a prompt.
    let tokens = Tokens {
        write_1h: prompt.min(model.context.unwrap_or(u64::MAX)),
        output,
        ..Tokens::default()
    };

    let kind = IterationKind::default();
    let rates = Rates::find(catalog, model, kind, tokens.prompt(), Terms::default())?;
    Some(rates.price(tokens))
}
