//! A transcript in other forms, and the one way to write them to a file.

mod arrays;
mod curl;
mod destination;
mod format;
mod html;
mod markdown;
mod outline;
mod parts;
mod portion;
mod receipts;
mod turn_range;

use std::io::{self, Write};

pub use curl::curl_command;
pub use destination::{Destination, Overwrite, WriteError};
pub use format::Format;
pub use html::write_comparison;
pub use turn_range::{TurnRange, TurnRangeError};

use self::portion::Portion;
use crate::catalog::Catalog;
use crate::cost::{Certainty, Ledger, Tally};
use crate::model::{EntryId, ExchangeId, ThreadId, TurnId};
use crate::present::turns::TurnNumbers;
use crate::text::figures;
use crate::transcript::Transcript;

/// A priced transcript, ready to be written in any [`Format`].
pub struct Export<'a> {
    catalog: &'a Catalog,
    transcript: &'a Transcript,
    ledger: Ledger,
    /// The branch to take in its thread. Other threads give their current one.
    leaf: Option<TurnId>,
    /// What to hold, if not everything.
    portion: Option<Portion>,
}

impl<'a> Export<'a> {
    /// `leaf` is the last turn of the branch to export. By default that is the current branch.
    pub fn new(catalog: &'a Catalog, transcript: &'a Transcript, leaf: Option<TurnId>) -> Self {
        let conversation = &transcript.conversation;
        Self {
            catalog,
            transcript,
            ledger: Ledger::of(catalog, conversation),
            leaf: leaf.or_else(|| conversation.head()),
            portion: None,
        }
    }

    /// Narrows the export to some turns of its branch.
    pub fn of_turns(mut self, range: TurnRange) -> Result<Self, TurnRangeError> {
        let conversation = &self.transcript.conversation;
        let numbers = TurnNumbers::of(conversation, self.leaf);
        let count = self.leaf.map_or(0, |_| numbers.count());
        let wanted = range.among(count)?;

        self.portion = Some(Portion::of_turns(conversation, self.leaf, &numbers, wanted));
        Ok(self)
    }

    /// Narrows the export to some rows of its branch.
    pub fn of_rows(mut self, rows: &[EntryId]) -> Self {
        let conversation = &self.transcript.conversation;
        self.portion = Some(Portion::of_rows(conversation, self.leaf, rows));
        self
    }

    /// The Markdown of the branch's blocks alone, with no title, footers or other threads.
    pub fn write_blocks(&self, out: &mut dyn Write) -> io::Result<()> {
        markdown::write_blocks(self, out)
    }

    /// Everything written is inert, so `out` may be a terminal.
    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        match format {
            Format::Responses => arrays::write_responses(self, out),
            Format::Messages => arrays::write_messages(self, out),
            Format::Markdown => markdown::write(self, out),
            Format::Html => html::write(self, out),
            Format::Outline => outline::write(self, out),
        }
    }

    /// Each response once, as the JSON of a Message.
    pub fn responses(&self) -> impl Iterator<Item = io::Result<String>> {
        let conversation = &self.transcript.conversation;
        let bodies = self.transcript.store.sequential();
        conversation
            .exchange_ids()
            .filter(|&id| conversation[id].is_response() && !self.ledger.is_copy(id))
            .filter(|&id| self.holds_exchange(id))
            .map(move |id| conversation.response_json(id, &bodies))
    }

    /// Whether the export holds all of a thread.
    fn holds_thread(&self, thread: ThreadId) -> bool {
        let portion = self.portion.as_ref();
        portion.is_none_or(|portion| portion.sub_agents.contains(&thread))
    }

    /// Whether `has` holds for the portion, or else the export has all of the turn's thread.
    fn holds(&self, turn: TurnId, has: impl Fn(&Portion) -> bool) -> bool {
        let thread = self.transcript.conversation[turn].thread;
        self.holds_thread(thread) || self.portion.as_ref().is_some_and(has)
    }

    fn holds_entry(&self, id: EntryId) -> bool {
        let turn = self.transcript.conversation[id].turn;
        self.holds(turn, |portion| portion.entries.contains(&id))
    }

    fn holds_exchange(&self, id: ExchangeId) -> bool {
        let turn = self.transcript.conversation[id].turn;
        self.holds(turn, |portion| portion.exchanges.contains(&id))
    }

    fn title(&self) -> String {
        let conversation = &self.transcript.conversation;
        let title = match &self.portion {
            // The conversation's first prompt may be just what was meant to be left out.
            Some(portion) if conversation.facts.title.is_none() => portion
                .first_prompt
                .and_then(|prompt| conversation.gist(prompt, &self.transcript.store)),
            Some(_) | None => self.transcript.title(),
        };
        title.unwrap_or_else(|| "Conversation".into())
    }

    /// What all that the export holds cost.
    fn tally(&self) -> Tally {
        let Some(portion) = &self.portion else {
            return *self.ledger.total();
        };
        let conversation = &self.transcript.conversation;
        self.ledger.part(
            conversation,
            &portion.exchanges,
            &portion.whole_turns,
            &portion.sub_agents,
        )
    }

    /// What the export cost in a sentence, and for a portion what the whole did.
    fn cost_line(&self) -> String {
        let cost = cost_in_words(&self.tally());
        let remainder = self.remainder_sentence();
        let Some(portion) = &self.portion else {
            return format!("Cost {cost}, at list prices.{remainder}");
        };

        let mut line = format!(
            "This is {}. Its cost is {cost}, at list prices.",
            portion.name
        );
        if portion.whole_turns.len() < portion.turns.len() {
            line.push_str(" A response counts whole if any of its blocks is here.");
        }
        let whole = self.ledger.total().headline();
        format!("{line} The whole conversation cost {whole}.{remainder}")
    }

    fn remainder_sentence(&self) -> String {
        let remainder = self.ledger.remainder();
        if remainder.usd.is_zero() {
            return String::new();
        }
        format!(" Of that, {remainder} is reported only in the client's running totals.")
    }
}

fn cost_in_words(tally: &Tally) -> String {
    let total = tally.headline();
    if tally.advisor_calls == 0 {
        return total;
    }

    // What is missing from a total may belong to either share.
    let certainty = match tally.total().certainty {
        Certainty::AtLeast => Certainty::AtLeast,
        Certainty::Exact | Certainty::Estimate => Certainty::Exact,
    };
    let executor = tally.executor().no_surer_than(certainty);
    let advisor = tally.advisor().no_surer_than(certainty);
    let calls = figures::count(tally.advisor_calls, "advisor call");
    format!("{total}: executor {executor}, advisor {advisor} ({calls})")
}
