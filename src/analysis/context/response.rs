//! Going through one response, and matching its blocks with its iterations.

use rust_decimal::Decimal;

use super::PartKind;
use super::iteration::{billed_iterations, unbilled_iterations};
use super::preamble::Preamble;
use super::walk::Walker;
use crate::cost::{Certainty, Posting};
use crate::model::{Conversation, EntryId, Exchange, ExchangeId, IterationKind, Kind, StopReason};

/// A response, and how far its iterations have got through its blocks.
pub struct ResponseCursor<'a> {
    pub id: ExchangeId,
    pub exchange: &'a Exchange,
    /// It counts in this file, and is no copy of another's.
    pub is_billed: bool,
    /// Its counts of output can be trusted.
    pub has_final_usage: bool,
    /// One of its iterations has counted it as a request.
    pub has_counted_request: bool,
    conversation: &'a Conversation,
    /// The blocks that no iteration has taken yet.
    blocks: &'a [EntryId],
}

impl<'a> ResponseCursor<'a> {
    fn new(conversation: &'a Conversation, id: ExchangeId, posting: Option<&Posting>) -> Self {
        let exchange = &conversation[id];
        let is_exact = posting.is_some_and(|posting| posting.certainty == Certainty::Exact);

        Self {
            id,
            exchange,
            is_billed: posting.is_some(),
            has_final_usage: exchange.usage_is_final || is_exact,
            has_counted_request: false,
            conversation,
            blocks: &exchange.blocks,
        }
    }

    /// Takes the blocks before the first one that `stops` is true of, or all that are left.
    pub fn take_blocks_until(&mut self, stops: impl Fn(Kind) -> bool) -> &'a [EntryId] {
        let count = self
            .blocks
            .iter()
            .position(|&block| stops(self.conversation[block].kind()))
            .unwrap_or(self.blocks.len());

        let (taken, rest) = self.blocks.split_at(count);
        self.blocks = rest;
        taken
    }

    pub fn take_block(&mut self) -> Option<EntryId> {
        self.blocks.split_off_first().copied()
    }
}

impl Walker<'_> {
    /// Charges one response's cost to the parts of the context, iteration by iteration.
    pub(super) fn walk_response(&mut self, id: ExchangeId) {
        let booked = self.source.books.of_exchange(self.source.file, id);
        let posting = booked.map(|booked| booked.posting);
        let mut response = ResponseCursor::new(self.conversation, id, posting);
        let exchange = response.exchange;

        // Each batch result is a request of its own.
        if exchange.is_batch_result() {
            self.clear_context();
        }

        let iterations = match posting {
            Some(posting) => billed_iterations(self.source.catalog, posting),
            None => unbilled_iterations(exchange),
        };
        if iterations
            .iter()
            .all(|iteration| iteration.tokens.prompt() == 0)
        {
            self.size_preamble(exchange);
        }

        for (position, iteration) in iterations.iter().enumerate() {
            if iteration.kind == IterationKind::Advisor {
                self.walk_advisor_iteration(&mut response, iteration);
            } else {
                let next = iterations.get(position + 1).map(|next| next.kind);
                self.walk_executor_iteration(&mut response, iteration, next);
            }
        }
        self.queue_unmeasured(response.blocks);

        if exchange.stop.is_some_and(StopReason::discards_output) {
            self.retain_blocks(|_, block| block.exchange != Some(id));
        }
        if let Some(posting) = posting {
            self.charge_search_fees(posting.searching);
        }
    }

    fn clear_context(&mut self) {
        self.retain_blocks(|_, _| false);
        self.window.replace_from(0, &[]);
        self.branch.preamble = None;
    }

    /// Estimates a recorded preamble from its size, once, for a response with no usage.
    fn size_preamble(&mut self, exchange: &Exchange) {
        if self.has_sized_preamble || self.source.transcript.preamble_id(exchange).is_none() {
            return;
        }
        self.has_sized_preamble = true;

        let preamble = Preamble::of(self.source, exchange, self.window.parts);
        for &piece in preamble.pieces.iter() {
            self.leave_unmeasured(piece);
        }
    }

    fn charge_search_fees(&mut self, usd: Decimal) {
        if usd.is_zero() {
            return;
        }

        let part_id = self.window.parts.of_kind(PartKind::SearchFees);
        let part = &mut self.window.parts[part_id];
        part.costs.other += usd;
        part.requests += 1;
    }
}
