//! Charging an iteration of the advisor, which reads its own instructions and then the executor's context.
//!
//! Its tokenizer may differ from the executor's, so its prompt measures nothing. The prompt is stretched
//! or squeezed to fit the window instead.

use std::ops::Range;

use rust_decimal::Decimal;

use super::PartKind;
use super::iteration::PricedIteration;
use super::measure::{Sizes, sum_of_estimates};
use super::response::ResponseCursor;
use super::walk::Walker;
use super::window::Use;
use crate::model::{Kind, Tool};

/// An upper bound on the advisor's own instructions, as observed. Any excess is put down to its tokenizer.
const MAX_INSTRUCTION_TOKENS: u64 = 1650;
/// The decimal places that are kept when a cost is divided per token.
const SPREAD_PLACES: u32 = 12;

/// How the positions of an advisor's prompt match those of the window.
struct PromptScale {
    prompt_tokens: u64,
    /// The start of the prompt, which is not in the window.
    instruction_tokens: u64,
    window_tokens: u64,
}

impl PromptScale {
    fn new(prompt_tokens: u64, window_tokens: u64) -> Self {
        let excess = prompt_tokens.saturating_sub(window_tokens);
        Self {
            prompt_tokens,
            instruction_tokens: excess.min(MAX_INSTRUCTION_TOKENS),
            window_tokens,
        }
    }

    fn position_in_window(&self, position: u64) -> u64 {
        let read = u128::from(position.saturating_sub(self.instruction_tokens));
        let all = u128::from(self.prompt_tokens - self.instruction_tokens).max(1);
        (read * u128::from(self.window_tokens) / all) as u64
    }
}

impl Walker<'_> {
    /// Charges one consultation, and takes its advice from the response. The advice bears all of the output.
    pub(super) fn walk_advisor_iteration(
        &mut self,
        response: &mut ResponseCursor,
        iteration: &PricedIteration,
    ) {
        let before_advice = response.take_blocks_until(|kind| kind == Kind::Result(Tool::Advisor));
        self.queue_unmeasured(before_advice);
        self.admit_for_deferred_call(iteration.tokens.prompt());
        self.charge_advisor_prompt(iteration);

        let output_part = match response.take_block() {
            Some(advice) => {
                let arrival = self.add_part(advice);
                self.branch.arrivals.push(arrival);
                arrival.part
            }
            None => self.window.parts.of_kind(PartKind::AdvisorInstructions),
        };
        self.window.parts[output_part].costs.advisor +=
            iteration.price_of_output(iteration.tokens.output);
    }

    /// Puts the blocks that have arrived into the window, at their estimated sizes.
    ///
    /// A call that was deferred runs before the executor has measured what came in between.
    fn admit_for_deferred_call(&mut self, prompt_tokens: u64) {
        if self.branch.preamble.is_some() && !self.branch.arrivals.is_empty() {
            let known = self.window.tokens() + sum_of_estimates(&self.branch.arrivals);
            self.admit_arrivals(known.min(prompt_tokens), Sizes::Estimated);
        }
    }

    /// Charges the advisor's prompt to the context, and what is left of its cost to its instructions.
    fn charge_advisor_prompt(&mut self, iteration: &PricedIteration) {
        let scale = PromptScale::new(iteration.tokens.prompt(), self.window.tokens());
        let mut left_over = Decimal::ZERO;

        for range in iteration.priced_ranges() {
            let Range { start, end } = range.positions;
            let context_tokens = end.saturating_sub(start.max(scale.instruction_tokens));
            let context_usd = range.usd_per_token * Decimal::from(context_tokens);

            let positions = scale.position_in_window(start)..scale.position_in_window(end);
            let charged = self.spread(context_usd, positions);
            left_over += range.usd_per_token * Decimal::from(end - start) - charged;
        }

        let part_id = self.window.parts.of_kind(PartKind::AdvisorInstructions);
        let part = &mut self.window.parts[part_id];
        part.costs.advisor += left_over;
        part.tokens = part.tokens.max(scale.instruction_tokens);
        part.is_estimate = true;
        if iteration.rates.is_some() {
            part.requests += 1;
        }
    }

    /// Charges some tokens of the window equal shares. Returns what those come to, which may be a little less.
    fn spread(&mut self, usd: Decimal, positions: Range<u64>) -> Decimal {
        let count = Decimal::from(positions.end - positions.start);
        let Some(share) = usd.checked_div(count) else {
            return Decimal::ZERO;
        };

        let share = share.trunc_with_scale(SPREAD_PLACES);
        self.window.charge(positions, Use::ReadByAdvisor, share);
        share * count
    }
}
