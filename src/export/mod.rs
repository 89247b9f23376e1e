//! A transcript in other forms, and the one way to write them to a file.

mod arrays;
mod curl;
mod destination;
mod format;
mod html;
mod markdown;
mod outline;
mod parts;
mod receipts;

use std::io::{self, Write};

pub use curl::curl_command;
pub use destination::{Destination, Overwrite, WriteError};
pub use format::Format;

use crate::catalog::Catalog;
use crate::cost::{Certainty, Ledger};
use crate::model::TurnId;
use crate::text::figures;
use crate::transcript::Transcript;

/// A priced transcript, ready to be written in any [`Format`].
pub struct Export<'a> {
    catalog: &'a Catalog,
    transcript: &'a Transcript,
    ledger: Ledger,
    /// The branch to take in its thread. Other threads give their current one.
    leaf: Option<TurnId>,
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
        }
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
            .map(move |id| conversation.response_json(id, &bodies))
    }

    fn title(&self) -> String {
        let title = self.transcript.title();
        title.unwrap_or_else(|| "Conversation".into())
    }

    /// What the whole transcript cost, in a sentence.
    fn cost_line(&self) -> String {
        let tally = self.ledger.total();
        let total = tally.headline();
        let remainder = self.remainder_sentence();
        if tally.advisor_calls == 0 {
            return format!("Cost {total}, at list prices.{remainder}");
        }

        // What is missing from a total may belong to either share.
        let certainty = match tally.total().certainty {
            Certainty::AtLeast => Certainty::AtLeast,
            Certainty::Exact | Certainty::Estimate => Certainty::Exact,
        };
        let executor = tally.executor().no_surer_than(certainty);
        let advisor = tally.advisor().no_surer_than(certainty);
        let calls = figures::count(tally.advisor_calls, "advisor call");
        format!(
            "Cost {total}: executor {executor}, advisor {advisor} ({calls}), at list prices.{remainder}"
        )
    }

    fn remainder_sentence(&self) -> String {
        let remainder = self.ledger.remainder();
        if remainder.usd.is_zero() {
            return String::new();
        }
        format!(" Of that, {remainder} is reported only in the client's running totals.")
    }
}
