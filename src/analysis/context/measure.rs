//! Making the window exactly as large as a request's reported prompt.
//!
//! Mostly the difference is the size of the blocks that have arrived. If it is too small for them,
//! the client has taken something out, and if far too large, the preamble has grown.

use super::preamble::Preamble;
use super::walk::{Arrival, Walker};
use super::window::Slice;
use super::{Category, PartKind};
use crate::model::{Exchange, Tokens};

/// Size misleads by less than this factor, in either direction.
const TOLERANCE: u64 = 3;
/// What the API and the client put around new blocks stays below this.
const FRAMING_TOKENS: u64 = 300;

/// The end of the window from which tokens are taken first.
#[derive(Clone, Copy, PartialEq)]
enum From {
    Oldest,
    Newest,
}

/// How the room that new blocks take up was found.
#[derive(Clone, Copy, PartialEq)]
pub enum Sizes {
    /// As the difference between two reported prompts.
    Measured,
    /// By their bytes, since something else changed at the same time.
    Estimated,
}

impl<'a> Walker<'a> {
    /// Brings the window to the size of a request's prompt, with the blocks that have arrived in it.
    pub(super) fn measure(&mut self, exchange: &Exchange, model: &'a str, tokens: Tokens) {
        let prompt = tokens.prompt();
        let estimate = sum_of_estimates(&self.branch.arrivals).min(prompt);

        if self.branch.preamble.is_none() {
            self.measure_first(exchange, prompt, estimate);
        } else if self.has_another_tokenizer(model) {
            self.rescale(prompt - estimate);
            self.admit_arrivals(prompt, Sizes::Estimated);
        } else {
            let has_changed = self.follow_preamble(exchange, tokens, estimate);
            let has_shrunk = self.make_room(tokens, estimate);
            let sizes = if has_changed || has_shrunk {
                Sizes::Estimated
            } else {
                Sizes::Measured
            };
            self.admit_arrivals(prompt, sizes);
        }

        self.branch.model = model;
        self.branch.was_cached = tokens.cache_read + tokens.written() > 0;
    }

    /// The first prompt holds the preamble and the first message, and only size can part them.
    fn measure_first(&mut self, exchange: &Exchange, prompt: u64, estimate: u64) {
        let mut preamble = Preamble::of(self.source, exchange, self.window.parts);
        let mut preamble_tokens = prompt - estimate;
        let mut earlier_tokens = 0;

        if preamble.id.is_some() {
            let shares = split(prompt, &[sum_of_estimates(&preamble.pieces), estimate]);
            preamble_tokens = if preamble.pieces.is_empty() {
                0
            } else {
                preamble_tokens.max(shares[0])
            };
        } else if let Some(shared) = self.preamble_of_cut_log(exchange, preamble_tokens) {
            earlier_tokens = preamble_tokens - shared;
            preamble_tokens = shared;
        } else if self.conversation.facts.begins_midway {
            preamble =
                Preamble::not_on_record("with any history from before this log", self.window.parts);
        } else if estimate == 0 {
            preamble =
                Preamble::not_on_record("the request, which is not on record", self.window.parts);
        }

        let sizes = if preamble.pieces.is_empty() {
            Sizes::Measured
        } else {
            Sizes::Estimated
        };
        self.branch.preamble = Some(preamble);
        self.resize_preamble(preamble_tokens);

        if earlier_tokens > 0 {
            let part = self.window.parts.of_kind(PartKind::EarlierHistory);
            self.window.parts[part].is_estimate = true;
            self.window.push(Slice {
                part,
                tokens: earlier_tokens,
            });
        }
        self.admit_arrivals(prompt, sizes);
    }

    /// In a log that begins midway, the least that any request read is about the preamble: that is
    /// what survives when the history changes.
    fn preamble_of_cut_log(&self, first: &Exchange, most: u64) -> Option<u64> {
        let conversation = self.conversation;
        if !conversation.facts.begins_midway {
            return None;
        }

        let thread = conversation[first.turn].thread;
        conversation
            .exchanges()
            .iter()
            .filter(|exchange| conversation[exchange.turn].thread == thread)
            .filter_map(|exchange| Some(exchange.iterations().first()?.tokens.cache_read))
            .filter(|&read| 0 < read && read < most / 10 * 9)
            .min()
    }

    fn has_another_tokenizer(&self, model: &str) -> bool {
        let sample = |model| self.source.catalog.estimate_tokens(Some(model), 1 << 20);
        model != self.branch.model && sample(model) != sample(self.branch.model)
    }

    fn rescale(&mut self, tokens: u64) {
        let mut slices = self.window.slices_from(0);
        let sizes: Vec<_> = slices.iter().map(|slice| slice.tokens).collect();

        for (slice, size) in slices.iter_mut().zip(split(tokens, &sizes)) {
            slice.tokens = size;
            self.window.parts[slice.part].is_estimate = true;
        }
        self.window.replace_from(0, &slices);
    }

    fn preamble_tokens(&self) -> u64 {
        self.window.by_category()[Category::Preamble as usize]
    }

    /// Gives the preamble the difference if the request, or else the cache, shows that it has changed.
    ///
    /// Returns whether it has.
    fn follow_preamble(&mut self, exchange: &Exchange, tokens: Tokens, estimate: u64) -> bool {
        let known_id = self
            .branch
            .preamble
            .as_ref()
            .and_then(|preamble| preamble.id);
        let id = self.source.transcript.preamble_id(exchange);
        let growth = tokens.prompt().saturating_sub(self.window.tokens());

        let has_changed = if id.is_some() {
            id != known_id && self.replace_preamble(exchange)
        } else {
            let was_not_read = self.branch.was_cached && tokens.cache_read < self.preamble_tokens();
            was_not_read && growth > estimate * TOLERANCE + FRAMING_TOKENS
        };
        if !has_changed {
            return false;
        }

        // If the history shrank at the same time, the difference says nothing of the preamble.
        let messages = self.window.tokens() - self.preamble_tokens();
        let mut size = tokens.prompt().saturating_sub(messages + estimate);
        if size < self.preamble_tokens() / TOLERANCE && self.branch.since_request.compaction {
            size = self.preamble_tokens();
        }
        self.resize_preamble(size);
        true
    }

    /// Returns whether the pieces differ. A moved cache marker gives another id, and the same pieces.
    fn replace_preamble(&mut self, exchange: &Exchange) -> bool {
        let new = Preamble::of(self.source, exchange, self.window.parts);
        let size = sum_of_estimates(&new.pieces);

        let old = self.branch.preamble.replace(new);
        old.is_none_or(|old| sum_of_estimates(&old.pieces) != size)
    }

    fn resize_preamble(&mut self, tokens: u64) {
        let Some(preamble) = self.branch.preamble.clone() else {
            return;
        };

        let mut slices = share_out(tokens, &preamble.pieces);
        for slice in &slices {
            self.window.parts[slice.part].is_estimate = true;
        }

        let first_message = self.window.index_at(self.preamble_tokens());
        slices.extend(self.window.slices_from(first_message));
        self.window.replace_from(0, &slices);
    }

    /// Takes out what the client no longer sends. Returns whether there was any.
    fn make_room(&mut self, tokens: Tokens, estimate: u64) -> bool {
        let prompt = tokens.prompt();
        let before = self.window.tokens();
        let since = self.branch.since_request;
        let goal = prompt - estimate;

        // What was read from the cache is as it was.
        let intact = tokens.cache_read;
        if since.new_prompt && before + estimate / TOLERANCE > prompt {
            self.shrink_to(goal, intact, From::Newest, Some(PartKind::Thinking));
        }

        if self.window.tokens() > prompt || since.cleared_results {
            let reaches_old_blocks = self.window.sent_tokens() > prompt;
            if reaches_old_blocks || since.cleared_results {
                self.shrink_to(goal, intact, From::Oldest, Some(PartKind::EarlierHistory));
                self.shrink_to(goal, intact, From::Oldest, Some(PartKind::ToolResult));
            }
            self.shrink_to(goal, intact.min(goal), From::Newest, None);
        }
        self.window.tokens() < before
    }

    /// Takes tokens from the parts of one kind, or of any, that reach beyond the position `intact`.
    fn shrink_to(&mut self, goal: u64, intact: u64, from: From, kind: Option<PartKind>) {
        let mut excess = self.window.tokens().saturating_sub(goal);
        if excess == 0 {
            return;
        }

        let first = self.window.index_at(intact);
        let mut slices = self.window.slices_from(first);
        if from == From::Newest {
            slices.reverse();
        }

        for slice in &mut slices {
            let part = &mut self.window.parts[slice.part];
            if excess > 0 && kind.is_none_or(|kind| kind == part.kind) {
                let taken = excess.min(slice.tokens);
                slice.tokens -= taken;
                excess -= taken;
                part.is_estimate = true;
            }
        }

        if from == From::Newest {
            slices.reverse();
        }
        self.window.replace_from(first, &slices);
    }

    /// Gives the blocks that have arrived all that the prompt has beyond the window.
    pub(super) fn admit_arrivals(&mut self, prompt: u64, sizes: Sizes) {
        let growth = prompt.saturating_sub(self.window.tokens());
        let arrivals = std::mem::take(&mut self.branch.arrivals);

        if arrivals.is_empty() && growth > 0 {
            let part = self
                .window
                .parts
                .named(PartKind::Unexplained, "input that is not on record");
            self.window.push(Slice {
                part,
                tokens: growth,
            });
        }
        for slice in share_out(growth, &arrivals) {
            self.window.parts[slice.part].is_estimate |=
                sizes == Sizes::Estimated || arrivals.len() > 1;
            self.window.push(slice);
        }
    }
}

pub fn sum_of_estimates(arrivals: &[Arrival]) -> u64 {
    arrivals.iter().map(|arrival| arrival.estimate).sum()
}

/// Divides some tokens among blocks by their sizes.
pub fn share_out(tokens: u64, arrivals: &[Arrival]) -> Vec<Slice> {
    let estimates: Vec<_> = arrivals.iter().map(|arrival| arrival.estimate).collect();
    let shares = split(tokens, &estimates);

    let slices = arrivals.iter().zip(shares).map(|(arrival, tokens)| Slice {
        part: arrival.part,
        tokens,
    });
    slices.collect()
}

/// Whole shares in proportion to the weights. They add up to `total`, unless every weight is zero.
fn split(total: u64, weights: &[u64]) -> Vec<u64> {
    let all_weights = u128::from(weights.iter().sum::<u64>()).max(1);
    let mut weights_so_far = 0;
    let mut given = 0;

    let mut shares = Vec::with_capacity(weights.len());
    for &weight in weights {
        weights_so_far += u128::from(weight);
        let due = (u128::from(total) * weights_so_far / all_weights) as u64;
        shares.push(due - given);
        given = due;
    }
    shares
}
