//! The consultations in the books, one by one.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;

use super::Scope;
use super::turns::Turns;
use crate::catalog::{Caching, Catalog, Effort, Model};
use crate::cost::{AdvisorCall, Amount, Booked, FileNumber, Posting, PostingKind, Rates, Spend};
use crate::model::Tokens;
use crate::model::advisor::CallProgress;
use crate::session::Survey;
use crate::timestamp::Timestamp;

/// A consultation, with what it cost if that was reported.
#[derive(Debug)]
pub struct PricedCall {
    pub call: AdvisorCall,
    pub spend: Option<Spend>,
    /// Unknown if it has no usage, except that a failed call with none was not billed.
    pub cost: Amount,
    pub error_code: Option<Arc<str>>,
    pub moment: Moment,
    pub executor: Option<Arc<str>>,
    pub effort: Option<Effort>,
    /// `None` where the report is of a conversation in memory.
    pub path: Option<PathBuf>,
}

/// When in its turn the advisor was asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Moment {
    /// In the first response, so before any result of a client tool.
    Start,
    Middle,
    /// In the last of several responses.
    End,
}

/// A consultation as the books hold it.
pub(super) struct BookedCall<'a> {
    pub number: usize,
    pub booked: Booked<'a>,
    pub call: &'a AdvisorCall,
    spend: Option<&'a Spend>,
}

/// Every consultation of the period, numbered in order of time, each with its usage if that is known.
pub(super) fn gather(scope: Scope) -> Vec<BookedCall> {
    let mut calls = Vec::new();
    let mut remainders: HashMap<FileNumber, Vec<&Spend>> = HashMap::default();

    for booked in scope.postings() {
        let posting = booked.posting;
        for call in &posting.calls {
            let spend = call.spend.and_then(|position| posting.spends.get(position));
            calls.push(BookedCall {
                number: 0,
                booked,
                call,
                spend: spend.filter(|spend| spend.is_advisor()),
            });
        }

        if matches!(posting.kind, PostingKind::Remainder(_)) {
            for spend in posting.spends.iter().filter(|spend| spend.is_advisor()) {
                remainders.entry(posting.file).or_default().push(spend);
            }
        }
    }

    calls.sort_by_key(|one| (one.call.at, one.booked.posting.file));
    for (number, call) in (1..).zip(&mut calls) {
        call.number = number;
    }
    assign_remainders(&mut calls, &remainders);
    calls
}

/// Gives the advisor's usage that is left over to the one call that lacks it.
///
/// A stream has the advisor's usage only in its running total. If one call lacks usage, it is that one's.
fn assign_remainders<'a>(
    calls: &mut [BookedCall<'a>],
    remainders: &HashMap<FileNumber, Vec<&'a Spend>>,
) {
    let mut lacking: HashMap<FileNumber, Vec<&mut BookedCall>> = HashMap::default();
    for call in calls {
        if call.spend.is_none() && call.call.progress != Some(CallProgress::Failed) {
            let file = call.booked.posting.file;
            lacking.entry(file).or_default().push(call);
        }
    }

    for (file, mut calls) in lacking {
        if let [call] = calls.as_mut_slice()
            && let Some(&[spend]) = remainders.get(&file).map(Vec::as_slice)
        {
            call.spend = Some(spend);
        }
    }
}

impl<'a> BookedCall<'a> {
    /// The advisor that it was billed for, or else the one that was on offer.
    pub fn model(&self) -> Option<&'a Arc<str>> {
        let billed = self.spend.map(|spend| &spend.model);
        let named = billed.filter(|&name| &**name != Posting::NO_MODEL);
        named.or(self.call.model.as_ref())
    }

    fn cost(&self) -> Amount {
        let certainty = self.booked.certainty();
        match self.spend {
            Some(spend) => spend.amount.as_reported(certainty),
            None if self.call.progress == Some(CallProgress::Failed) => {
                Amount::default().as_reported(certainty)
            }
            None => Amount::UNKNOWN,
        }
    }

    fn moment(&self, turns: &Turns) -> Moment {
        if self.call.opens_turn {
            Moment::Start
        } else if !self.call.was_deferred && turns.ends_with(self.booked.posting) {
            Moment::End
        } else {
            Moment::Middle
        }
    }

    pub fn priced(&self, survey: &Survey, turns: &Turns) -> PricedCall {
        let posting = self.booked.posting;

        PricedCall {
            call: AdvisorCall {
                model: self.model().cloned(),
                ..self.call.clone()
            },
            spend: self.spend.cloned(),
            cost: self.cost(),
            error_code: self.call.error_code.clone(),
            moment: self.moment(turns),
            executor: posting.model.clone(),
            effort: posting.effort,
            path: survey.label(posting.file).map(|label| label.path.clone()),
        }
    }
}

/// A consultation whose tokens are known, and so can be repriced.
pub(super) struct BilledCall<'a> {
    pub number: usize,
    pub at: Option<Timestamp>,
    pub posting: &'a Posting,
    pub spend: &'a Spend,
    pub model: Option<&'a Model>,
    /// `None` when its model has no price.
    pub rates: Option<Rates>,
    /// The setting of the advisor's cache, as its usage shows it.
    pub caching: Caching,
    /// The consultation before it, if that one's prompt is the start of this one's.
    pub earlier: Option<EarlierCall>,
}

/// What a consultation leaves for the next one of its thread.
#[derive(Clone, Copy)]
pub(super) struct EarlierCall {
    pub prompt: u64,
    pub at: Option<Timestamp>,
    caching: Caching,
}

/// One advisor's reading of one history.
#[derive(PartialEq, Eq, Hash)]
struct Reader<'a> {
    file: FileNumber,
    thread: u32,
    model: &'a str,
}

/// The calls whose usage is known, each with its rates and with the call whose cache it could read.
pub(super) fn billed<'a>(catalog: &'a Catalog, calls: &[BookedCall<'a>]) -> Vec<BilledCall<'a>> {
    let mut latest: HashMap<Reader, EarlierCall> = HashMap::default();
    let mut billed = Vec::new();

    for booked_call in calls {
        let call = booked_call.call;
        let posting = booked_call.booked.posting;
        let name = booked_call.model().map_or("", AsRef::as_ref);

        let reader = Reader {
            file: posting.file,
            thread: posting.thread,
            model: name,
        };
        if call.follows_compaction {
            latest.remove(&reader);
        }
        let Some(spend) = booked_call.spend else {
            continue;
        };

        let before = latest.get(&reader).copied();
        let this = EarlierCall {
            prompt: spend.tokens.prompt(),
            at: call.at,
            caching: caching_shown_by(spend.tokens, before),
        };
        latest.insert(reader, this);

        let model = catalog.get(name);
        billed.push(BilledCall {
            number: booked_call.number,
            at: call.at,
            posting,
            spend,
            model,
            rates: rates_for(catalog, model, posting, spend),
            caching: this.caching,
            // A prompt that shrank was rewound or cleared, and shares no known prefix.
            earlier: before.filter(|before| before.prompt <= this.prompt),
        });
    }
    billed
}

/// A call that only reads the cache does not show the lifetime.
fn caching_shown_by(tokens: Tokens, before: Option<EarlierCall>) -> Caching {
    let was_one_hour = before.is_some_and(|before| before.caching == Caching::OneHour);

    if tokens.write_1h > 0 {
        Caching::OneHour
    } else if tokens.write_5m > 0 {
        Caching::FiveMinutes
    } else if tokens.cache_read == 0 {
        Caching::Off
    } else if was_one_hour {
        Caching::OneHour
    } else {
        Caching::FiveMinutes
    }
}

/// The rates that `model` would have had for a spend.
pub(super) fn rates_for(
    catalog: &Catalog,
    model: Option<&Model>,
    posting: &Posting,
    spend: &Spend,
) -> Option<Rates> {
    // A remainder is a sum of prompts, and no long one.
    let prompt = if posting.is_response() {
        spend.tokens.prompt()
    } else {
        0
    };
    Rates::find(catalog, model?, spend.kind, prompt, posting.terms)
}

pub(super) fn price(rates: Option<&Rates>, tokens: Tokens) -> Amount {
    match rates {
        Some(rates) => Amount::exact(rates.price(tokens)),
        None => Amount::UNKNOWN,
    }
}

impl BilledCall<'_> {
    /// What other tokens would have cost in this call.
    pub fn price_of(&self, tokens: Tokens) -> Amount {
        price(self.rates.as_ref(), tokens)
    }

    /// What this call would have cost with another advisor.
    pub fn price_with(&self, catalog: &Catalog, advisor: &Model) -> Amount {
        let rates = rates_for(catalog, Some(advisor), self.posting, self.spend);
        price(rates.as_ref(), self.spend.tokens)
    }
}
