//! Keeping the ledger of a huge log up to date without holding up a frame.
//!
//! Running totals and agent reports are set against every response, each time anything changes.

use std::sync::Arc;

use crate::cost::Ledger;
use crate::session::Session;
use crate::tui::component::Context;
use crate::tui::jobs::{JobHandle, take_result};

/// Takes over a file's ledger once that is slow to catch up.
#[derive(Default)]
pub struct Bookkeeper {
    reconciling: Option<JobHandle<Ledger>>,
    /// The ledger has the responses alone, so its sums are not final.
    is_partial: bool,
}

impl Bookkeeper {
    pub fn is_partial(&self) -> bool {
        self.is_partial
    }

    pub fn is_busy(&self) -> bool {
        self.reconciling.is_some()
    }

    /// For each part of a file that is being indexed.
    pub fn post(&mut self, session: &mut Session) {
        session.has_bookkeeper |= Ledger::is_slow_for(session.conversation());
        if session.has_bookkeeper {
            let ledger = Arc::make_mut(&mut session.ledger);
            ledger.post_changes(&session.resources.catalog, &session.transcript.conversation);
            self.is_partial = true;
        }
    }

    /// For the end of the file. The ledger stays as it is until the job has the new one.
    pub fn reconcile(&mut self, context: &mut Context) {
        let session = &mut *context.session;
        session.has_bookkeeper |= Ledger::is_slow_for(session.conversation());
        if !session.has_bookkeeper {
            return;
        }

        let old = Arc::clone(&session.ledger);
        let resources = session.resources.clone();
        let transcript = session.transcript.snapshot();
        self.reconciling = Some(context.jobs.start(move || {
            let mut ledger = Ledger::clone(&old);
            ledger.catch_up(&resources.catalog, &transcript.conversation);
            ledger
        }));
    }

    pub fn poll(&mut self, context: &mut Context) {
        if let Some(ledger) = take_result(&mut self.reconciling) {
            let old = std::mem::replace(&mut context.session.ledger, ledger.into());
            context.jobs.discard(old);
            self.is_partial = false;
        }
    }
}
