//! A posting as a ledger keeps it, in a fifth of the space.

use std::borrow::Cow;
use std::sync::Arc;

use rust_decimal::Decimal;

use super::Posting;
use crate::cost::books::Kept;
use crate::model::NarrowTokens;
use crate::model::compact::{PackedTime, Recent, keep_within};

/// The time of a posting and the figures of its first spend. The rest is shared with others.
///
/// A ledger gives only sums, so it keeps no line or turn, and of a message id only that there is one.
#[derive(Clone, Debug, Default)]
pub struct BriefPosting {
    rest: Arc<Posting>,
    at: PackedTime,
    tokens: NarrowTokens,
    usd: Decimal,
}

const _: () = keep_within::<BriefPosting>(56);

impl BriefPosting {
    pub fn of(mut posting: Posting, recent: &mut Recent<Posting>) -> Self {
        posting.line = 0;
        posting.turn = None;
        posting.message_id = posting.message_id.map(|_| Arc::default());
        let at = posting.at.take().into();

        let mut tokens = NarrowTokens::default();
        let mut usd = Decimal::ZERO;
        if let Some(spend) = posting.spends.first_mut() {
            tokens = NarrowTokens::take_from(&mut spend.tokens);
            usd = std::mem::take(&mut spend.amount.usd);
        }

        Self {
            rest: recent.share(posting),
            at,
            tokens,
            usd,
        }
    }
}

impl Kept for BriefPosting {
    fn posting(&self) -> Cow<'_, Posting> {
        let mut posting = Posting::clone(&self.rest);
        posting.at = self.at.get();
        if let Some(spend) = posting.spends.first_mut() {
            self.tokens.give_back(&mut spend.tokens);
            spend.amount.usd = self.usd;
        }
        Cow::Owned(posting)
    }
}
