//! What came of one run.

use std::path::Path;
use std::time::Duration;

use rust_decimal::Decimal;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::cost::{Amount, Certainty};
use crate::model::Tokens;

/// No run costs this much, and sums of it cannot overflow.
const MAX_DOLLARS: u64 = 1_000_000_000;

/// How a run ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Passed,
    Failed,
    /// Its task has nothing to grade it by.
    Answered,
    /// The API, the judge or this machine failed, which says nothing about the setup.
    Error,
    /// The budget ran out, or the comparison was interrupted.
    #[default]
    Stopped,
}

impl Status {
    pub fn is_grade(self) -> bool {
        matches!(self, Self::Passed | Self::Failed)
    }

    pub fn is_result(self) -> bool {
        self.is_grade() || self == Self::Answered
    }
}

/// A conversation that was paid for.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Bought {
    /// The name of its file.
    pub journal: Option<String>,
    #[serde(serialize_with = "save_amount", deserialize_with = "read_amount")]
    pub cost: Amount,
    #[serde(serialize_with = "save_amount", deserialize_with = "read_amount")]
    #[serde(alias = "dearest_request")]
    pub costliest_request: Amount,
}

impl Bought {
    /// The journal's name, unless someone has made it a path that leads elsewhere.
    pub fn journal_name(&self) -> Option<&str> {
        let name = self.journal.as_deref()?;
        (Path::new(name).file_name() == Some(name.as_ref())).then_some(name)
    }
}

/// All that is kept of one attempt at a run. These stay on disk, since answers can be long.
///
/// Every release reads those of earlier ones, so a new field needs a default, and a renamed one an alias.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct RunRecord {
    pub status: Status,
    /// Why it has this status, where there is something to say.
    pub reason: Option<String>,
    /// Why the model stopped before it was done, if it did and was graded all the same.
    pub cut_short: Option<String>,
    pub work: Bought,
    /// The judge's reading of the answer.
    pub judging: Option<Bought>,
    /// The answer is whole and has met every other rule, so only the judge need be asked again.
    pub awaits_judge: bool,
    #[serde(serialize_with = "save_amount", deserialize_with = "read_amount")]
    pub advisor_cost: Amount,
    pub advisor_calls: u32,
    pub tokens: Tokens,
    pub milliseconds: u32,
    /// All that the executor said.
    pub answer: String,
    /// What it said after its last tool call or consultation. This is what is graded.
    pub final_answer: String,
}

/// The part of a [`RunRecord`] that statistics need.
#[derive(Clone, Copy, Debug)]
pub struct RunFigures {
    pub status: Status,
    pub cost: Amount,
    pub advisor_cost: Amount,
    pub advisor_calls: u32,
    pub tokens_in: u64,
    pub tokens_out: u64,
    pub milliseconds: u32,
}

impl RunFigures {
    pub fn time(&self) -> Duration {
        Duration::from_millis(self.milliseconds.into())
    }
}

impl RunRecord {
    pub fn conclude(&mut self, status: Status, reason: impl Into<String>) {
        self.status = status;
        self.reason = Some(reason.into());
    }

    /// All that there is to say about its status.
    pub fn explanation(&self) -> Option<String> {
        let parts = Vec::from_iter(
            self.reason
                .iter()
                .chain(&self.cut_short)
                .map(String::as_str),
        );
        (!parts.is_empty()).then(|| parts.join(" · "))
    }

    pub fn figures(&self) -> RunFigures {
        let tokens = self.tokens;
        let prompt = [
            tokens.input,
            tokens.cache_read,
            tokens.write_5m,
            tokens.write_1h,
        ];
        RunFigures {
            status: self.status,
            cost: self.work.cost,
            advisor_cost: self.advisor_cost,
            advisor_calls: self.advisor_calls,
            tokens_in: prompt.into_iter().fold(0, u64::saturating_add),
            tokens_out: tokens.output,
            milliseconds: self.milliseconds,
        }
    }
}

/// An [`Amount`] on disk.
#[derive(Deserialize, Serialize)]
struct SavedAmount {
    usd: Decimal,
    complete: bool,
    estimate: bool,
}

fn save_amount<S: Serializer>(amount: &Amount, serializer: S) -> Result<S::Ok, S::Error> {
    let saved = SavedAmount {
        usd: amount.usd.normalize(),
        complete: amount.is_complete(),
        estimate: amount.certainty == Certainty::Estimate,
    };
    saved.serialize(serializer)
}

fn read_amount<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Amount, D::Error> {
    let saved = SavedAmount::deserialize(deserializer)?;
    if !(Decimal::ZERO..=MAX_DOLLARS.into()).contains(&saved.usd) {
        return Err(de::Error::custom("the cost is out of range"));
    }

    let mut amount = Amount::exact(saved.usd);
    if !saved.complete {
        amount = amount.no_surer_than(Certainty::AtLeast);
    }
    if saved.estimate {
        amount = amount.no_surer_than(Certainty::Estimate);
    }
    Ok(amount)
}
