//! Moving bodies out of memory, once there are too many of them.

use std::sync::Arc;

use crate::model::{Body, Content, Conversation, Exchange, Span, WireLog};

/// A smaller body costs less in memory than a read would cost in time.
const WORTH_MOVING: usize = 100;

impl Conversation {
    pub(super) fn count_inline(&mut self, body: &Body) {
        if let Body::Inline(json) = body {
            self.inline_bytes += json.len();
        }
    }

    /// Hands large inline bodies to `store`, once they add up to more than `limit` bytes.
    pub fn spill(&mut self, limit: usize, mut store: impl FnMut(&str) -> Option<Span>) {
        if self.inline_bytes <= limit {
            return;
        }
        self.inline_bytes = 0;

        for entry in &mut self.entries {
            if let Content::Whole(body) = &mut entry.content {
                spill_body(body, &mut store);
            }
        }
        for exchange in &mut self.exchanges {
            if !exchange.is_open() {
                spill_exchange(exchange, &mut store);
            }
        }
    }
}

fn spill_exchange(exchange: &mut Exchange, store: &mut impl FnMut(&str) -> Option<Span>) {
    if let Some(envelope) = &mut exchange.envelope {
        spill_body(envelope, store);
    }
    let Some(traffic) = exchange
        .rare
        .as_mut()
        .and_then(|rare| rare.traffic.as_mut())
    else {
        return;
    };

    if let WireLog::Kept(kept) = &traffic.wire
        && let Some(span) = store(kept.lines())
    {
        traffic.wire = WireLog::Spilled(span);
    }
    if let Some(headers) = &mut traffic.headers {
        spill_body(headers, store);
    }
    if let Some(sent) = traffic.sent.as_mut().and_then(Arc::get_mut) {
        for body in sent.bodies_mut() {
            spill_body(body, store);
        }
    }
}

fn spill_body(body: &mut Body, store: &mut impl FnMut(&str) -> Option<Span>) {
    if let Body::Inline(json) = body
        && json.len() > WORTH_MOVING
        && let Some(span) = store(json)
    {
        *body = Body::Stored(span);
    }
}
