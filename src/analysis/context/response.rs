//! Laying the price of one response over the context, iteration by iteration.

use std::ops::Range;

use rust_decimal::Decimal;

use super::PartKind;
use super::measure::{share_out, sum_of_estimates};
use super::preamble::Preamble;
use super::walk::{Arrival, Sample, SinceRequest, Walker};
use super::window::Use;
use crate::analysis::cache;
use crate::cost::{Booked, Certainty, Rates};
use crate::model::{
    EntryId, Exchange, ExchangeId, IterationKind, Kind, Marks, StopReason, Tokens, Tool,
};

/// The most by which an advisor's prompt has been seen to exceed the executor's. Any more comes of
/// its tokenizer, and belongs to the blocks.
const ADVISOR_INSTRUCTION_TOKENS: u64 = 1650;
/// The decimal places of a price that is spread over tokens which it does not divide by.
const SPREAD_PLACES: u32 = 12;

/// An iteration, with its prices if it is billed here.
struct Run<'a> {
    kind: IterationKind,
    model: &'a str,
    tokens: Tokens,
    rates: Option<Rates>,
}

/// Some tokens of a prompt that share a price.
struct Stretch {
    positions: Range<u64>,
    usd_per_token: Decimal,
    is_cache_read: bool,
}

/// A response that is being taken apart.
struct Response<'a> {
    id: ExchangeId,
    exchange: &'a Exchange,
    is_billed: bool,
    /// Its counts of output can be trusted.
    is_final: bool,
    /// The blocks that no iteration has taken yet.
    blocks: &'a [EntryId],
    is_counted: bool,
}

impl Run<'_> {
    fn price(&self, tokens: Tokens) -> Decimal {
        self.rates
            .as_ref()
            .map_or(Decimal::ZERO, |rates| rates.price(tokens))
    }

    fn price_of_output(&self, output: u64) -> Decimal {
        self.price(Tokens {
            output,
            ..Tokens::default()
        })
    }

    /// In the order of the prompt: what was read, what was written, and what was not cached.
    fn stretches(&self) -> Vec<Stretch> {
        let mut stretches = Vec::new();
        let mut start = 0;

        for (count, one_token) in self.tokens.prompt_by_kind() {
            if count > 0 {
                stretches.push(Stretch {
                    positions: start..start + count,
                    usd_per_token: self.price(one_token),
                    is_cache_read: one_token.cache_read > 0,
                });
                start += count;
            }
        }
        stretches
    }
}

impl<'a> Walker<'a> {
    pub(super) fn take_response(&mut self, id: ExchangeId) {
        let exchange = &self.conversation[id];
        let booked = self.source.books.of_exchange(self.source.file, id);
        let mut response = Response {
            id,
            exchange,
            is_billed: booked.is_some(),
            is_final: booked.map_or(exchange.reply.usage_is_final, |booked| {
                exchange.reply.usage_is_final || booked.posting.certainty == Certainty::Exact
            }),
            blocks: &exchange.blocks,
            is_counted: false,
        };

        if exchange.is_batch_result() {
            self.start_afresh();
        }

        let runs = self.runs(exchange, booked);
        if runs.iter().all(|run| run.tokens.prompt() == 0) {
            self.size_preamble(exchange);
        }
        for (position, run) in runs.iter().enumerate() {
            let next = runs.get(position + 1).map(|next| next.kind);
            match run.kind {
                IterationKind::Advisor => self.take_consultation(&mut response, run),
                _ => self.take_executor_run(&mut response, run, next),
            }
        }
        self.arrive(response.blocks);

        if exchange.reply.stop.is_some_and(StopReason::discards_output) {
            self.retain_blocks(|_, block| block.exchange != Some(id));
        }
        if let Some(booked) = booked
            && !booked.posting.searching.is_zero()
        {
            let part = self.window.parts.named(PartKind::SearchFees, "");
            self.window.parts[part].costs.other += booked.posting.searching;
            self.window.parts[part].requests += 1;
        }
    }

    fn start_afresh(&mut self) {
        self.retain_blocks(|_, _| false);
        self.window.replace_from(0, &[]);
        self.progress.preamble = None;
    }

    /// With no usage to go by, the pieces of a recorded preamble still have their sizes.
    fn size_preamble(&mut self, exchange: &Exchange) {
        if self.has_sized_preamble || self.source.transcript.preamble_id(exchange).is_none() {
            return;
        }
        self.has_sized_preamble = true;

        for &piece in Preamble::of(self.source, exchange, self.window.parts)
            .pieces
            .iter()
        {
            self.leave_unmeasured(piece);
        }
    }

    /// A response that counts in another file still says how large the context was.
    fn runs(&self, exchange: &'a Exchange, booked: Option<Booked<'a>>) -> Vec<Run<'a>> {
        let catalog = self.source.catalog;
        let mut runs = Vec::new();

        let Some(Booked { posting, .. }) = booked else {
            for iteration in exchange.iterations() {
                let model = iteration.model.as_ref().or(exchange.model());
                runs.push(Run {
                    kind: iteration.kind,
                    model: model.map_or("", |model| model),
                    tokens: iteration.tokens,
                    rates: None,
                });
            }
            return runs;
        };

        for spend in &posting.spends {
            let mut rates = None;
            if !spend.is_waived
                && let Some(model) = catalog.get(&spend.model)
            {
                rates = Rates::find(
                    catalog,
                    model,
                    spend.kind,
                    spend.tokens.prompt(),
                    posting.terms,
                );
            }
            runs.push(Run {
                kind: spend.kind,
                model: &spend.model,
                tokens: spend.tokens,
                rates,
            });
        }
        runs
    }

    fn arrive(&mut self, blocks: &[EntryId]) {
        let arrivals = self.parts_for(blocks);
        self.progress.arrivals.extend(arrivals);
    }

    fn parts_for(&mut self, blocks: &[EntryId]) -> Vec<Arrival> {
        let mut arrivals = Vec::new();
        for &block in blocks {
            if !self.conversation[block].is(Marks::RETRACTED) {
                arrivals.push(self.part_for(block));
            }
        }
        arrivals
    }

    /// Takes from the response the blocks before the first that `ends` them.
    fn take_blocks(
        &self,
        response: &mut Response<'a>,
        ends: impl Fn(Kind) -> bool,
    ) -> &'a [EntryId] {
        let mut kinds = response
            .blocks
            .iter()
            .map(|&block| self.conversation[block].kind());
        let count = kinds.position(ends).unwrap_or(response.blocks.len());

        let (taken, rest) = response.blocks.split_at(count);
        response.blocks = rest;
        taken
    }

    fn take_executor_run(
        &mut self,
        response: &mut Response<'a>,
        run: &Run<'a>,
        next: Option<IterationKind>,
    ) {
        let results = self.take_blocks(response, |kind| {
            !matches!(kind, Kind::Result(_) | Kind::Fallback)
        });
        self.arrive(results);

        let blocks = self.take_blocks(response, |kind| match next {
            None => false,
            Some(_) if run.kind == IterationKind::Compaction => kind != Kind::Compaction,
            Some(IterationKind::Advisor) => kind == Kind::Result(Tool::Advisor),
            Some(_) => matches!(kind, Kind::Result(_) | Kind::Fallback),
        });
        let (results, written): (Vec<_>, Vec<_>) = blocks
            .iter()
            .partition(|&&block| matches!(self.conversation[block].kind(), Kind::Result(_)));
        let results = self.parts_for(&results);

        if run.tokens.prompt() > 0 {
            self.take_prompt(response, run, &results);
        }
        if run.kind == IterationKind::Compaction {
            self.retain_blocks(|_, _| false);
            self.note_compaction();
        }
        self.take_output(response, run, &written);
        self.progress.arrivals.extend(results);
    }

    /// `results` are those of the server's tools that ran within the iteration.
    fn take_prompt(&mut self, response: &mut Response, run: &Run<'a>, results: &[Arrival]) {
        let prompt = run.tokens.prompt();
        let mut own = run.tokens;

        // The count is then a sum over several passes, and all that the later ones read is the results' doing.
        if !results.is_empty() {
            let known = self.window.tokens() + sum_of_estimates(&self.progress.arrivals);
            own = run.tokens.start_of_prompt(match self.progress.preamble {
                Some(_) => known,
                None => prompt.saturating_sub(sum_of_estimates(results)) / 2,
            });
        }
        self.measure(response.exchange, run.model, own);
        if !response.is_counted {
            self.count_request(response);
        }

        let measured = self.window.tokens();
        let slices = share_out(prompt - measured, results);
        let first_result = self.window.index_at(measured);
        for slice in slices {
            self.window.parts[slice.part].is_estimate = true;
            self.window.push(slice);
        }

        self.charge_executor(run);
        self.window.replace_from(first_result, &[]);
        self.window.mark_sent();
        for result in results {
            self.window.parts[result.part].tokens = 0;
        }
        self.progress.since_request = SinceRequest::default();
    }

    fn count_request(&mut self, response: &mut Response) {
        response.is_counted = true;
        if response.is_billed {
            self.window.count_request();
        }

        let loss = cache::executor_loss(self.source.catalog, self.conversation, response.id);
        self.samples.push(Sample {
            exchange: response.id,
            by_category: self.window.by_category(),
            consulted_advisor: self.conversation.advisor_calls(response.id) > 0,
            missed_cache: loss.is_some(),
            follows_compaction: self.progress.since_request.compaction,
        });
    }

    fn charge_executor(&mut self, run: &Run) {
        let first_new = self.window.sent_tokens();

        for Stretch {
            positions,
            usd_per_token,
            is_cache_read,
        } in run.stretches()
        {
            if is_cache_read {
                self.window.charge(positions, Use::Read, usd_per_token);
                continue;
            }

            let Range { start, end } = positions;
            self.window
                .charge(start..end.min(first_new), Use::Rewritten, usd_per_token);
            self.window
                .charge(start.max(first_new)..end, Use::Written, usd_per_token);
        }
    }

    /// A final count of the output is also the size of its blocks in the next prompt.
    fn take_output(&mut self, response: &Response, run: &Run, blocks: &[EntryId]) {
        let mut written = self.parts_for(blocks);
        let has_blocks = !written.is_empty();
        if !has_blocks {
            let part = self
                .window
                .parts
                .named(PartKind::Text, "output that is not on record");
            written.push(Arrival { part, estimate: 1 });
        }

        let slices = share_out(run.tokens.output, &written);
        for slice in &slices {
            let part = &mut self.window.parts[slice.part];
            part.costs.output += run.price_of_output(slice.tokens);
            part.is_estimate |= slices.len() > 1;
        }

        let can_be_placed = self.progress.preamble.is_some() && self.progress.arrivals.is_empty();
        if response.is_final && can_be_placed {
            for slice in slices {
                self.window.push(slice);
            }
        } else if has_blocks {
            self.progress.arrivals.extend(written);
        }
    }

    fn take_consultation(&mut self, response: &mut Response<'a>, run: &Run) {
        let before = self.take_blocks(response, |kind| kind == Kind::Result(Tool::Advisor));
        self.arrive(before);
        self.charge_advisor(run);

        let mut author = self.window.parts.named(PartKind::AdvisorInstructions, "");
        if let Some((&advice, rest)) = response.blocks.split_first() {
            let arrival = self.part_for(advice);
            self.progress.arrivals.push(arrival);
            response.blocks = rest;
            author = arrival.part;
        }
        self.window.parts[author].costs.advisor += run.price_of_output(run.tokens.output);
    }

    /// The advisor reads its own instructions, and then the executor's context in its own tokens.
    fn charge_advisor(&mut self, run: &Run) {
        let prompt = run.tokens.prompt();

        // A call that was deferred runs before the executor has measured what came in between.
        if self.progress.preamble.is_some() && !self.progress.arrivals.is_empty() {
            let known = self.window.tokens() + sum_of_estimates(&self.progress.arrivals);
            self.admit_arrivals(known.min(prompt), false);
        }

        let context = self.window.tokens();
        let instructions = prompt
            .saturating_sub(context)
            .min(ADVISOR_INSTRUCTION_TOKENS);
        let position_in_context = |position: u64| {
            let read = u128::from(position.saturating_sub(instructions));
            let all = u128::from(prompt - instructions).max(1);
            (read * u128::from(context) / all) as u64
        };

        let mut left_over = Decimal::ZERO;
        for Stretch {
            positions,
            usd_per_token,
            ..
        } in run.stretches()
        {
            let Range { start, end } = positions;
            left_over += usd_per_token * Decimal::from(end - start);

            let usd = usd_per_token * Decimal::from(end.saturating_sub(start.max(instructions)));
            left_over -= self.spread(usd, position_in_context(start)..position_in_context(end));
        }

        let part = self.window.parts.named(PartKind::AdvisorInstructions, "");
        let part = &mut self.window.parts[part];
        part.costs.advisor += left_over;
        part.tokens = part.tokens.max(instructions);
        part.requests += u64::from(run.rates.is_some());
        part.is_estimate = true;
    }

    /// Charges the tokens equal shares. Returns what those come to, which may be a little less.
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
