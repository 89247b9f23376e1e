//! Going on after a 401, with a new credential from the config's command.

use anyhow::Result;

use super::{Phase, Run, RunContext};
use crate::chat::Operation;
use crate::model::{Failure, Notice};

impl Run {
    /// Whether a new credential may get the request accepted. It gets one.
    pub(super) fn needs_renewal(&self, failure: &Failure, context: &RunContext) -> bool {
        let is_renewable = context.shared.backend.renewable().is_some();
        failure.status == Some(401) && is_renewable && !self.has_renewed
    }

    pub(super) fn renew(&mut self, context: &mut RunContext) {
        self.has_renewed = true;
        self.phase = Phase::SigningIn;
        self.start(Operation::Renew(self.renewals), context);
    }

    pub(super) fn on_renewed(&mut self, renewed: Result<()>, context: &mut RunContext) {
        if let Err(error) = renewed {
            let why = format!("the server answered 401, and then {error:#}");
            self.stop(Notice::Error, &why, context);
            return;
        }

        if let Some(kind) = context.shared.backend.renewable() {
            let message = format!("ran {} again after a 401", kind.config_key());
            self.note(Notice::Setting, &message, context);
        }
        self.prepare(context);
    }
}
