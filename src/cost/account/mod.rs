//! One file's part of the books.

mod links;
mod versions;

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::claim::Claim;
use super::evidence::Evidence;
use super::{FileNumber, Posting, UnreadReason};
use crate::catalog::Catalog;
use crate::json;
use crate::model::advisor::CallProgress;
use crate::model::{Bodies, Conversation, Entry, ExchangeId};
use crate::timestamp::Timestamp;

/// The API's error codes are far shorter. Anything longer may be someone's words.
const MAX_ERROR_CODE_BYTES: usize = 64;

/// One file's part of the books, which can be drawn up on any thread.
///
/// It serialises to counts and ids: no dollars, and no text of the conversation.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Account {
    #[serde(skip)]
    pub(super) file: FileNumber,
    pub(super) postings: Vec<(Option<Claim>, Posting)>,
    pub(super) evidence: Evidence,
    pub(super) hidden: Vec<Hidden>,
}

/// The postings of a file that reports leave out.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub enum Hidden {
    All,
    During(Range<Timestamp>),
}

impl Hidden {
    pub fn covers(&self, at: Option<Timestamp>) -> bool {
        match self {
            Self::All => true,
            Self::During(times) => at.is_some_and(|at| times.contains(&at)),
        }
    }
}

impl Account {
    pub fn of(catalog: &Catalog, conversation: &Conversation, file: FileNumber) -> Self {
        let exchanges = conversation.exchange_ids();
        Self {
            file,
            postings: exchanges
                .map(|id| draw_up(catalog, conversation, id, file))
                .collect(),
            evidence: Evidence::of(conversation, file),
            hidden: Vec::new(),
        }
    }

    /// Adds why each failed consultation failed, which only the body of its result says.
    pub fn with_error_codes(mut self, conversation: &Conversation, bodies: &dyn Bodies) -> Self {
        for (_, posting) in &mut self.postings {
            for call in &mut posting.calls {
                if call.progress == Some(CallProgress::Failed)
                    && let Some(result) = call.result
                {
                    call.error_code = error_code(&conversation[result], bodies);
                }
            }
        }
        self
    }

    /// The account of a file that could not be read at all.
    pub fn unread(file: FileNumber, reason: String) -> Self {
        let mut account = Self {
            file,
            ..Self::default()
        };
        account
            .evidence
            .unread
            .push(Posting::unread(file, 0, UnreadReason::Other(reason)));
        account
    }

    /// Makes a stored account ready for the books, at today's prices and under a number of theirs.
    pub fn priced(mut self, catalog: &Catalog, file: FileNumber) -> Self {
        self.file = file;
        self.evidence.renumber(file);

        for (claim, posting) in &mut self.postings {
            if let Some(claim) = claim {
                claim.file = file.0;
            }
            posting.file = file;
            posting.price(catalog);
        }
        self
    }

    /// Whether it says nothing of money.
    pub fn is_empty(&self) -> bool {
        self.postings.is_empty() && self.evidence.unread.is_empty() && !self.evidence.has_reports()
    }

    pub fn hide(&mut self, hidden: Hidden) {
        self.hidden.push(hidden);
    }
}

/// A conversation may be made of several files, and each of them has claims of its own.
pub(super) fn draw_up(
    catalog: &Catalog,
    conversation: &Conversation,
    id: ExchangeId,
    file: FileNumber,
) -> (Option<Claim>, Posting) {
    let exchange = &conversation[id];

    let FileNumber(first_file) = file;
    let files_after_first = exchange.source().index() as u32;
    let claim = Claim::of(conversation, exchange, first_file + files_after_first);
    (claim, Posting::of(catalog, conversation, id, file))
}

fn error_code(result: &Entry, bodies: &dyn Bodies) -> Option<Arc<str>> {
    let block = result.json(bodies).ok()?;
    let content = json::field(&block, "content")?;
    let code = json::text_field(content, "error_code")?;
    (code.len() <= MAX_ERROR_CODE_BYTES).then(|| code.into())
}
