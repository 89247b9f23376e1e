//! Bringing the session to any point of a replay. A far point is folded in a job.

use std::sync::Arc;

use crate::catalog::Catalog;
use crate::cost::Ledger;
use crate::model::{Conversation, Event};
use crate::session::Session;
use crate::tui::component::Context;
use crate::tui::jobs::{JobHandle, take_result};

/// Fewer events ahead than this are folded on the spot.
const NEAR: usize = 4000;
/// A far seek leaves a copy from this many events earlier, so that a step back from there is quick.
const CHECKPOINT_LEAD: usize = 20_000;

/// The conversation and its bill after a number of events.
#[derive(Clone, Default)]
struct Folded {
    count: usize,
    conversation: Arc<Conversation>,
    ledger: Arc<Ledger>,
}

impl Folded {
    fn fold_up_to(&mut self, count: usize, events: &[Event], catalog: &Catalog) {
        let conversation = Arc::make_mut(&mut self.conversation);
        for event in &events[self.count..count] {
            conversation.apply(event);
        }
        Arc::make_mut(&mut self.ledger).catch_up(catalog, conversation);
        self.count = count;
    }
}

/// What a far seek ends with.
struct Sought {
    state: Folded,
    checkpoint: Option<Arc<Folded>>,
}

/// Knows how many events the session shows, which lags behind the play head during a seek.
#[derive(Default)]
pub struct Seeker {
    shown: usize,
    seeking: Option<JobHandle<Sought>>,
    checkpoint: Option<Arc<Folded>>,
    has_gone_back: bool,
}

impl Seeker {
    /// Brings the session to the state after `target` events, or sets that going.
    pub fn go_to(&mut self, target: usize, events: &Arc<Vec<Event>>, context: &mut Context) {
        if let Some(sought) = take_result(&mut self.seeking) {
            self.show(sought, context);
        }
        if self.seeking.is_some() || self.shown == target {
            return;
        }

        if (self.shown..self.shown + NEAR).contains(&target) {
            let mut state = self.swap(Folded::default(), context.session);
            state.fold_up_to(target, events, context.session.catalog());
            self.swap(state, context.session);
        } else {
            self.seeking = Some(self.start_seek(target, events.clone(), context));
        }
    }

    /// Whether the session has gone back since the last call, which makes all entry ids stale.
    pub fn take_has_gone_back(&mut self) -> bool {
        std::mem::take(&mut self.has_gone_back)
    }

    /// Forgets what was folded from the event with this index on, because the events have moved.
    pub fn forget_from(&mut self, index: usize, context: &mut Context) {
        self.seeking = None;
        self.checkpoint = None;

        if self.shown > index {
            let empty = Sought {
                state: Folded::default(),
                checkpoint: None,
            };
            self.show(empty, context);
        }
    }

    fn show(&mut self, sought: Sought, context: &mut Context) {
        self.has_gone_back |= sought.state.count < self.shown;

        let old = Sought {
            state: self.swap(sought.state, context.session),
            checkpoint: std::mem::replace(&mut self.checkpoint, sought.checkpoint),
        };
        context.jobs.discard(old);
    }

    fn start_seek(
        &self,
        target: usize,
        events: Arc<Vec<Event>>,
        context: &Context,
    ) -> JobHandle<Sought> {
        let session = &*context.session;
        let mut checkpoint = self.checkpoint.clone();
        checkpoint.take_if(|checkpoint| checkpoint.count > target);

        let start = if self.shown < target {
            Arc::new(Folded {
                count: self.shown,
                conversation: session.transcript.conversation.clone(),
                ledger: session.ledger.clone(),
            })
        } else {
            checkpoint.clone().unwrap_or_default()
        };

        let resources = session.resources.clone();
        context.jobs.start(move || {
            let mut state = Arc::unwrap_or_clone(start);
            if target > state.count + 2 * CHECKPOINT_LEAD {
                state.fold_up_to(target - CHECKPOINT_LEAD, &events, &resources.catalog);
                checkpoint = Some(Arc::new(state.clone()));
            }

            state.fold_up_to(target, &events, &resources.catalog);
            Sought { state, checkpoint }
        })
    }

    /// Puts a state into the session, and returns the one that was there.
    fn swap(&mut self, new: Folded, session: &mut Session) -> Folded {
        Folded {
            count: std::mem::replace(&mut self.shown, new.count),
            conversation: std::mem::replace(&mut session.transcript.conversation, new.conversation),
            ledger: std::mem::replace(&mut session.ledger, new.ledger),
        }
    }
}
