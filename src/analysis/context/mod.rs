//! Which part of the context cost what, in parts that add up to the bill.
//!
//! The API reports only how large each prompt was and how it was billed. So a thread is walked in
//! order, with a `window` of the blocks that the next request carries, and each request does two things:
//!
//! 1. It **measures**: its prompt, less the window, is the size of the blocks that have arrived since the
//!    request before it. If several came together, they divide that by their bytes, and are estimates.
//! 2. It **charges**: its prompt is cache reads, then cache writes, then plain input, in the window's
//!    order. Each block pays the price of the positions that it takes up.
//!
//! With made-up counts, at $2.50 a million written and $0.20 read:
//!
//! | Request | Read | Written | Output | What it shows |
//! |---|---|---|---|---|
//! | 1 | 0 | 20,000 | 50, a tool call | The preamble and the prompt are 20,000 tokens. |
//! | 2 | 20,000 | 10,050 | 50 | The result is 30,050 − 20,000 − 50 = 10,000 tokens. Writing it costs $0.025. |
//! | 3 | 30,050 | 60 | 50 | The result lies in what was read, and costs $0.002 more. |
//!
//! So that result has cost $0.027, and goes on costing until a compaction or a rewind takes it out.
//!
//! `walk` goes through the turns and branches, and `response` through one response's iterations.
//! `measure` does the first step. `executor` and `advisor` do the second, each for its own
//! iterations. `elsewhere` adds what no block accounts for.

mod advisor;
mod elsewhere;
mod executor;
mod groups;
mod iteration;
mod lifetimes;
mod measure;
mod part;
mod parts;
mod preamble;
mod response;
mod subject;
mod totals;
mod walk;
mod window;

use std::cmp::Reverse;

use rust_decimal::Decimal;

pub use groups::{Figures, Group, Grouping, Groups};
pub use lifetimes::Lifetimes;
pub use part::{Category, Costs, Part, PartKind};
pub use subject::PartSubject;
pub use totals::PartTotals;
pub use walk::Sample;

use crate::catalog::Catalog;
use crate::cost::{Amount, Books, Certainty, FileNumber};
use crate::model::{Tokens, TurnId};
use crate::transcript::Transcript;
use parts::Parts;

/// Where the money of one conversation, or of many, went.
#[derive(Debug, Default)]
pub struct ContextReport {
    pub total: Amount,
    /// Costliest first. Their costs add up to the total.
    pub parts: Vec<Part>,
    /// The requests of the branch that is on show, in order.
    pub samples: Vec<Sample>,
    pub requests: u64,
    /// All that the executors read and wrote.
    pub executor_tokens: Tokens,
    /// The context window of the latest executor.
    pub window: Option<u64>,
}

/// Which parts get their subject, for which their block must be read.
#[derive(Clone, Copy)]
pub enum Subjects {
    OfAll,
    OfCostliest(usize),
}

/// A transcript, and the books that say which of its responses count and what they cost.
#[derive(Clone, Copy)]
struct Source<'a> {
    catalog: &'a Catalog,
    transcript: &'a Transcript,
    books: &'a Books,
    file: FileNumber,
}

impl<'a> Source<'a> {
    fn of(catalog: &'a Catalog, transcript: &'a Transcript, books: &'a Books) -> Self {
        Self {
            catalog,
            transcript,
            books,
            file: FileNumber::default(),
        }
    }

    /// The parts of all the transcript's own responses, and the samples of its threads.
    fn attribute(self, parts: &mut Parts) -> Vec<Sample> {
        let conversation = &self.transcript.conversation;
        let main_thread = conversation.main_thread();
        let mut samples = Vec::new();

        for id in conversation.thread_ids() {
            if conversation[id].stands_alone() || Some(id) == main_thread {
                samples.extend(walk::thread(self, id, parts));
            } else {
                elsewhere::add_thread(self, id, parts);
            }
        }
        samples
    }
}

impl ContextReport {
    /// `books` are those of the transcript alone. The samples are those of the branch that ends with `leaf`.
    pub fn of(
        catalog: &Catalog,
        transcript: &Transcript,
        books: &Books,
        leaf: Option<TurnId>,
        subjects: Subjects,
    ) -> Self {
        let source = Source::of(catalog, transcript, books);
        let conversation = &transcript.conversation;

        let mut parts = Parts::default();
        let samples = source.attribute(&mut parts);
        elsewhere::add_unlisted(books, Some(conversation), &mut parts);

        // Before they are sorted, the blocks are read in the order of their file.
        let mut parts = parts.into_vec();
        if let Subjects::OfAll = subjects {
            subject::describe_all(&mut parts, transcript);
        }

        let mut report = Self::of_parts(parts, books);
        if let Subjects::OfCostliest(count) = subjects {
            let count = count.min(report.parts.len());
            subject::describe_all(&mut report.parts[..count], transcript);
        }

        report.samples = on_branch(samples, transcript, leaf);
        report.window = conversation
            .last_exchange(leaf, |exchange| exchange.model().is_some())
            .and_then(|exchange| catalog.get(exchange.model()?)?.context);
        report
    }

    /// The report on a transcript whose books are not drawn up yet.
    pub fn of_transcript(
        catalog: &Catalog,
        transcript: &Transcript,
        leaf: Option<TurnId>,
        subjects: Subjects,
    ) -> Self {
        let books = Books::of(catalog, &transcript.conversation);
        Self::of(catalog, transcript, &books, leaf, subjects)
    }

    fn of_parts(mut parts: Vec<Part>, books: &Books) -> Self {
        let mut report = Self::default();
        for booked in books.postings() {
            report.total += booked.total();
            if booked.posting.is_response() {
                report.requests += 1;
            }

            for spend in &booked.posting.spends {
                if !spend.is_advisor() {
                    report.executor_tokens += spend.tokens;
                }
            }
        }

        elsewhere::add_unexplained(report.total, &mut parts);
        parts.sort_by_cached_key(|part| Reverse((part.costs.total(), part.tokens)));
        report.parts = parts;
        report
    }

    /// Whether any request reported its tokens. If none did, the parts have sizes and no costs.
    pub fn has_usage(&self) -> bool {
        self.executor_tokens.total() > 0 || !self.total.usd.is_zero()
    }

    /// The cost of a part or a group, which is no surer than the total.
    pub fn amount(&self, usd: Decimal, is_estimate: bool) -> Amount {
        let amount = self.total.with_usd(usd);
        if is_estimate {
            return amount.no_surer_than(Certainty::Estimate);
        }
        amount
    }

    pub fn peak(&self) -> u64 {
        self.samples.iter().map(Sample::tokens).max().unwrap_or(0)
    }
}

fn on_branch(
    mut samples: Vec<Sample>,
    transcript: &Transcript,
    leaf: Option<TurnId>,
) -> Vec<Sample> {
    let exchanges: foldhash::HashSet<_> = transcript.conversation.branch_exchanges(leaf).collect();
    samples.retain(|sample| exchanges.contains(&sample.exchange));
    samples
}
