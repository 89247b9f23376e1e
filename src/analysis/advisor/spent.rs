//! What the conversations that consulted an advisor cost, with it and without it.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use rust_decimal::Decimal;

use super::calls::{BookedCall, price, rates_for};
use super::{Scope, WhatIf};
use crate::catalog::{Catalog, Model};
use crate::cost::{Amount, Booked, FileNumber, PostingKind};
use crate::model::advisor::Offer;

/// The totals of an audit. All but `all` are of the conversations that consulted an advisor.
#[derive(Default)]
pub(super) struct AuditTotals<'a> {
    pub all: Amount,
    pub conversations: usize,
    pub actual: Amount,
    pub advisor: Amount,
    pub without: WhatIf,
    pub advisor_alone: WhatIf,
    pub has_unpriced: bool,
    /// Something that may have held a consultation was not read, or has no date.
    pub may_lack_calls: bool,
    /// By advisor, what its model saves in the executor's place. Negative if it costs more.
    pub saved_alone: BTreeMap<&'a str, Decimal>,
}

/// One conversation's part of the totals.
#[derive(Default)]
struct Conversation<'a> {
    has_consulted: bool,
    /// That of its latest call.
    advisor: Option<&'a Model>,
    /// The most that any of its responses shows of an offer.
    offer: Option<Offer>,
    has_unread: bool,
    actual: Decimal,
    without: Decimal,
    advisor_alone: Decimal,
    has_unpriced: bool,
}

/// A log and its sub-agents' logs are one conversation.
#[derive(Default)]
struct Conversations<'a> {
    all: Vec<Conversation<'a>>,
    by_name: HashMap<&'a str, usize>,
    by_file: HashMap<FileNumber, usize>,
}

impl<'a> Conversations<'a> {
    fn of_file(&mut self, scope: Scope<'a>, file: FileNumber) -> &mut Conversation<'a> {
        let position = *self.by_file.entry(file).or_insert_with(|| {
            let name = scope.survey.conversation_of(file);
            *self.by_name.entry(name).or_insert(self.all.len())
        });
        if position == self.all.len() {
            self.all.push(Conversation::default());
        }
        &mut self.all[position]
    }
}

impl<'a> AuditTotals<'a> {
    /// Sums the period's postings, and reprices those of the conversations that made `calls`.
    pub fn of(scope: Scope<'a>, calls: &[BookedCall]) -> Self {
        let mut conversations = Conversations::default();
        for call in calls {
            let conversation = conversations.of_file(scope, call.booked.posting.file);
            conversation.has_consulted = true;
            if let Some(model) = call.model() {
                conversation.advisor = scope.catalog.get(model);
            }
        }

        let mut spent = Self::default();
        for booked in scope.postings() {
            let conversation = conversations.of_file(scope, booked.posting.file);
            spent.add(scope.catalog, booked, conversation);
        }
        for conversation in &conversations.all {
            spent.close(conversation);
        }
        spent.doubt_for_undated(scope, &mut conversations);
        if spent.may_lack_calls {
            spent.advisor += Amount::UNKNOWN;
        }
        spent
    }

    fn add(&mut self, catalog: &Catalog, booked: Booked, conversation: &mut Conversation) {
        let posting = booked.posting;
        let total = booked.total();
        self.all += total;

        conversation.has_unread |= matches!(posting.kind, PostingKind::Unread(_));
        if posting.turn.is_some() {
            conversation.offer = conversation.offer.max(Some(posting.offer));
        }
        if !conversation.has_consulted {
            return;
        }

        let executor = booked.executor();
        self.actual += total;
        self.advisor += booked.advisor();
        self.without.add(executor);
        conversation.actual += total.usd;
        conversation.without += executor.usd;

        let mut alone = Amount::exact(posting.searching);
        for spend in &posting.spends {
            conversation.has_unpriced |= !spend.is_priced;
            if spend.waiver.is_none() && !spend.is_advisor() {
                let rates = rates_for(catalog, conversation.advisor, posting, spend);
                conversation.has_unpriced |= rates.is_none();
                alone += price(rates.as_ref(), spend.tokens);
            }
        }
        self.advisor_alone
            .add(alone.as_reported(booked.certainty()));
        conversation.advisor_alone += alone.usd;
    }

    fn close(&mut self, conversation: &Conversation<'a>) {
        self.may_lack_calls |= conversation.has_unread && conversation.may_have_consulted();
        if !conversation.has_consulted {
            return;
        }
        self.conversations += 1;
        self.has_unpriced |= conversation.has_unpriced;

        // Where the executor is that model already, this would only say that advice costs money.
        if let Some(advisor) = conversation.advisor
            && !conversation.has_unpriced
            && conversation.advisor_alone != conversation.without
        {
            let saved = conversation.actual - conversation.advisor_alone;
            *self.saved_alone.entry(&advisor.name).or_default() += saved;
        }
    }

    /// Lowers the certainty if undated spending was left out.
    ///
    /// A period leaves out what has no date, although that may belong to it.
    fn doubt_for_undated(&mut self, scope: Scope<'a>, conversations: &mut Conversations<'a>) {
        if !scope.period.is_bounded() {
            return;
        }

        let mut files = HashSet::default();
        for Booked { posting, .. } in scope.survey.books.postings() {
            if posting.at.is_some() {
                continue;
            }

            self.all += Amount::UNKNOWN;
            let is_unread = matches!(posting.kind, PostingKind::Unread(_));
            self.may_lack_calls |= is_unread || !posting.calls.is_empty();
            files.insert(posting.file);
        }

        for file in files {
            if conversations.of_file(scope, file).has_consulted {
                self.actual += Amount::UNKNOWN;
                self.without.add(Amount::UNKNOWN);
                self.advisor_alone.add(Amount::UNKNOWN);
            }
        }
    }
}

impl Conversation<'_> {
    fn may_have_consulted(&self) -> bool {
        self.has_consulted || self.offer != Some(Offer::Absent)
    }
}
