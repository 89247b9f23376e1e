//! How the fold opens an exchange, and fills it in.

use std::num::NonZeroU32;
use std::sync::Arc;

use super::{Common, Exchange, IdPlace, Rare};
use crate::model::compact::{Recent, ShortList};
use crate::model::headers::REPLAYED_REQUEST_ID;
use crate::model::{Digest, NarrowTokens, RequestStart, Sent, Traffic, TurnId, Usage};
use crate::timestamp::Timestamp;

impl Exchange {
    pub(in crate::model) fn open(
        request: &RequestStart,
        sent: Option<Sent>,
        turn: TurnId,
        at: Option<Timestamp>,
        commons: &mut Recent<Common>,
    ) -> Self {
        let offered = sent.as_ref().and_then(|sent| sent.setup.advisor.as_ref());
        let advisor = request.advisor.as_ref().or(offered).cloned();
        let rare = sent.map(|sent| Rare {
            traffic: Some(Traffic {
                sent: Some(Arc::new(sent)),
                ..Traffic::default()
            }),
            ..Rare::default()
        });

        let mut logged = request.logged.clone();
        Self {
            key: request.key,
            turn,
            line: request.line,
            blocks: ShortList::default(),
            stop: None,
            usage_is_final: false,
            billable_refusal: None,
            envelope: None,
            shares_id: false,
            turn_length: 0,
            has_ended: false,
            started: at.into(),
            last_heard: at.into(),
            request_id: logged.request_id.take().unwrap_or_default(),
            request_ref: logged.request_ref.take().unwrap_or_default(),
            message_id: None,
            tokens: NarrowTokens::default(),
            common: commons.share(Common {
                source: request.source,
                provenance: request.provenance,
                advisor,
                logged,
                model: None,
                usage: None,
            }),
            rare: rare.map(Box::new),
        }
    }

    pub(in crate::model) fn set_message_id(&mut self, id: Option<&str>, all: &mut String) {
        self.message_id = None;
        if let Some(id) = id
            && let Ok(start) = u32::try_from(all.len())
        {
            let size = NonZeroU32::MIN.saturating_add(id.len() as u32);
            self.message_id = Some(IdPlace { start, size });
            all.push_str(id);
        }
    }

    /// The model as the response names it.
    pub(in crate::model) fn named_model(&self) -> Option<Arc<str>> {
        self.common.model.clone()
    }

    pub(in crate::model) fn set_model_and_usage(
        &mut self,
        model: Option<Arc<str>>,
        mut usage: Option<Usage>,
        commons: &mut Recent<Common>,
    ) {
        if let Some(usage) = &mut usage {
            self.tokens = NarrowTokens::take_from(usage.top_level_mut());
        }
        self.common = commons.share(Common {
            source: self.common.source,
            provenance: self.common.provenance,
            advisor: self.common.advisor.clone(),
            logged: self.common.logged.clone(),
            model,
            usage,
        });
    }

    pub(in crate::model) fn mark_replayed(&mut self) {
        self.request_id = Digest::of(REPLAYED_REQUEST_ID);
    }

    pub(in crate::model) fn hear_at(&mut self, at: Option<Timestamp>) {
        self.last_heard = self.last_heard().max(at).into();
    }

    pub(in crate::model) fn rare_mut(&mut self) -> &mut Rare {
        self.rare.get_or_insert_default()
    }

    pub(in crate::model) fn traffic_mut(&mut self) -> &mut Traffic {
        self.rare_mut().traffic.get_or_insert_default()
    }
}
