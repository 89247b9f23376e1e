//! Charging an iteration of the executor: its prompt to the window, and its output to the blocks that it wrote.

use std::ops::Range;

use super::PartKind;
use super::iteration::PricedIteration;
use super::measure::{share_out, sum_of_estimates};
use super::response::ResponseCursor;
use super::walk::{Arrival, Sample, SinceRequest, Walker};
use super::window::Use;
use crate::analysis::cache;
use crate::model::{EntryId, IterationKind, Kind, Tokens, Tool};

impl<'a> Walker<'a> {
    /// Charges one executor iteration, and takes the blocks that it wrote from the response.
    ///
    /// `next` is the kind of the iteration after it.
    pub(super) fn walk_executor_iteration(
        &mut self,
        response: &mut ResponseCursor<'a>,
        iteration: &PricedIteration<'a>,
        next: Option<IterationKind>,
    ) {
        // These answer the calls of the iteration before, and so are in this one's prompt.
        let leading_results = response.take_blocks_until(|kind| !is_added_by_server(kind));
        self.queue_unmeasured(leading_results);

        let blocks = response.take_blocks_until(|kind| ends_iteration(kind, iteration.kind, next));
        let (result_blocks, written): (Vec<_>, Vec<_>) = blocks
            .iter()
            .partition(|&&block| matches!(self.conversation[block].kind(), Kind::Result(_)));
        let inline_results = self.add_parts(&result_blocks);

        if iteration.tokens.prompt() > 0 {
            self.charge_prompt(response, iteration, &inline_results);
        }
        if iteration.kind == IterationKind::Compaction {
            self.retain_blocks(|_, _| false);
            self.note_compaction();
        }
        self.charge_output(response, iteration, &written);
        self.branch.arrivals.extend(inline_results);
    }

    /// Fits the window to the iteration's prompt, and charges it.
    ///
    /// `inline_results` are those of the server's tools that ran within the iteration.
    fn charge_prompt(
        &mut self,
        response: &mut ResponseCursor,
        iteration: &PricedIteration<'a>,
        inline_results: &[Arrival],
    ) {
        let tokens = self.first_call_tokens(iteration.tokens, inline_results);
        self.measure(response.exchange, iteration.model, tokens);
        if !response.has_counted_request {
            self.count_request(response);
        }

        self.charge_with_results(iteration, inline_results);
        self.window.mark_sent();
        self.branch.since_request = SinceRequest::default();
    }

    /// The part of a reported prompt that the iteration's first call to the model read.
    ///
    /// Each server tool that runs within an iteration makes another call, and the report is their sum.
    fn first_call_tokens(&self, reported: Tokens, inline_results: &[Arrival]) -> Tokens {
        if inline_results.is_empty() {
            return reported;
        }

        let count = if self.branch.preamble.is_some() {
            self.window.tokens() + sum_of_estimates(&self.branch.arrivals)
        } else {
            // Nothing is measured yet, so assume two calls: the prompt, and the prompt with the results.
            reported
                .prompt()
                .saturating_sub(sum_of_estimates(inline_results))
                / 2
        };
        reported.start_of_prompt(count)
    }

    /// Counts the response as one request, and takes its sample for the chart.
    fn count_request(&mut self, response: &mut ResponseCursor) {
        response.has_counted_request = true;
        if response.is_billed {
            self.window.count_request();
        }

        let loss = cache::executor_loss(self.source.catalog, self.conversation, response.id);
        self.samples.push(Sample {
            exchange: response.id,
            by_category: self.window.by_category(),
            consulted_advisor: self.conversation.advisor_calls(response.id) > 0,
            missed_cache: loss.is_some(),
            follows_compaction: self.branch.since_request.compaction,
        });
    }

    /// Charges the window, and the results for all that the later calls read beyond it.
    fn charge_with_results(&mut self, iteration: &PricedIteration, inline_results: &[Arrival]) {
        let measured = self.window.tokens();
        let first_result = self.window.index_at(measured);

        for slice in share_out(iteration.tokens.prompt() - measured, inline_results) {
            self.window.parts[slice.part].is_estimate = true;
            self.window.push(slice);
        }
        self.charge_window(iteration);
        self.window.replace_from(first_result, &[]);

        // Those slices were shares of the bill, not sizes. The next request measures the results.
        for result in inline_results {
            self.window.parts[result.part].tokens = 0;
        }
    }

    /// Lays the prompt's prices over a window of the same size.
    fn charge_window(&mut self, iteration: &PricedIteration) {
        let first_new = self.window.sent_tokens();

        for range in iteration.priced_ranges() {
            let price = range.usd_per_token;
            if range.is_cache_read {
                self.window.charge(range.positions, Use::Read, price);
                continue;
            }

            let Range { start, end } = range.positions;
            let sent_before = start..end.min(first_new);
            let new = start.max(first_new)..end;
            self.window.charge(sent_before, Use::Rewritten, price);
            self.window.charge(new, Use::Written, price);
        }
    }

    /// Divides the output's cost among the blocks that were written.
    fn charge_output(
        &mut self,
        response: &ResponseCursor,
        iteration: &PricedIteration,
        blocks: &[EntryId],
    ) {
        let mut written = self.add_parts(blocks);
        let has_blocks = !written.is_empty();
        if !has_blocks {
            let part = self
                .window
                .parts
                .named(PartKind::Text, "output that is not on record");
            written.push(Arrival { part, estimate: 1 });
        }

        let slices = share_out(iteration.tokens.output, &written);
        for slice in &slices {
            let part = &mut self.window.parts[slice.part];
            part.costs.output += iteration.price_of_output(slice.tokens);
            part.is_estimate |= slices.len() > 1;
        }

        // A final count of the output is also the size of its blocks in the next prompt.
        let can_be_placed = self.branch.preamble.is_some() && self.branch.arrivals.is_empty();
        if response.has_final_usage && can_be_placed {
            for slice in slices {
                self.window.push(slice);
            }
        } else if has_blocks {
            self.branch.arrivals.extend(written);
        }
    }
}

fn is_added_by_server(block: Kind) -> bool {
    matches!(block, Kind::Result(_) | Kind::Fallback)
}

/// Whether a block is the first that is no longer of the `current` iteration.
fn ends_iteration(block: Kind, current: IterationKind, next: Option<IterationKind>) -> bool {
    let Some(next) = next else {
        return false;
    };

    if current == IterationKind::Compaction {
        block != Kind::Compaction
    } else if next == IterationKind::Advisor {
        block == Kind::Result(Tool::Advisor)
    } else {
        is_added_by_server(block)
    }
}
