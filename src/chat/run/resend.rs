//! The parts of a turn that differ when it starts from a captured request.

use anyhow::{Context, Result};

use super::rejection::Remedy;
use super::{Purpose, Run, RunContext, TurnOutcome};
use crate::api::USER_AGENT;
use crate::chat::resend::{CapturedRequest, Extent};
use crate::chat::{container, diagnostics};
use crate::json;
use crate::model::{ExchangeId, Failure, Notice, StopReason};
use crate::transcript::journal::sink::Parts;

/// A change after which a captured request that was rejected is sent again at once.
pub(super) enum CapturedRemedy {
    /// Something that the server no longer has, or never took.
    DropField(&'static str),
    RecastSystemMessages,
}

impl Run {
    pub(super) fn captured(&self) -> Option<&CapturedRequest> {
        match &self.purpose {
            Purpose::Resend(request, _) => Some(request),
            _ => None,
        }
    }

    pub(super) fn captured_mut(&mut self) -> Option<&mut CapturedRequest> {
        match &mut self.purpose {
            Purpose::Resend(request, _) => Some(request),
            _ => None,
        }
    }

    pub(super) fn send_captured(&mut self, context: &mut RunContext) -> Result<()> {
        let captured = self.captured().context("there is no captured request")?;
        let max_tokens = captured.max_tokens().unwrap_or(u32::MAX);
        let request = captured.to_api_request();
        self.admit_size(&request, max_tokens, context.session)?;

        let headers = context.shared.backend.recordable_headers(&request);
        let headers = json::with_field(&headers, "user-agent", &json::quote(USER_AGENT));
        let parts = Parts::of(&request.body, &headers).context("the request has no messages")?;
        let key = self.record_request(&parts, context);
        self.start_request(key, request, context);
        Ok(())
    }

    /// A client's tools are the client's to run, so a call to one ends the turn.
    pub(super) fn on_captured_response(
        &mut self,
        id: ExchangeId,
        stop: StopReason,
        extent: Extent,
        context: &mut RunContext,
    ) {
        let is_pause = matches!(stop, StopReason::PauseTurn | StopReason::Compaction);
        if !is_pause || extent == Extent::OneResponse {
            let is_answer = is_pause || stop == StopReason::ToolUse || stop.is_ordinary();
            let outcome = if is_answer {
                TurnOutcome::Answered
            } else {
                TurnOutcome::Failed
            };
            self.finish(outcome, context);
            return;
        }

        let session = &*context.session;
        match session
            .conversation()
            .response_json(id, &session.transcript.store)
        {
            Ok(response) => {
                if let Some(captured) = self.captured_mut() {
                    captured.resume(&response);
                }
                self.resume_pause(context);
            }
            Err(error) => {
                let why = format!("cannot read the response back: {error}");
                self.stop(Notice::Error, &why, context);
            }
        }
    }

    /// A capture may be older than its container, or come from another server or model.
    pub(super) fn remedy_for_captured(
        failure: &Failure,
        captured: &CapturedRequest,
    ) -> Option<Remedy> {
        let container = captured.field("container").unwrap_or_default();
        // One that is an object names skills too, which the request cannot do without.
        if json::string(container).is_some() && container::was_rejected(failure) {
            return Some(Remedy::OfCaptured(CapturedRemedy::DropField("container")));
        }
        if captured.field("diagnostics").is_some() && diagnostics::were_refused(failure) {
            return Some(Remedy::OfCaptured(CapturedRemedy::DropField("diagnostics")));
        }

        // One that only sets the effort has no content, which not every model allows.
        let says = |words| failure.message.contains(words);
        let is_about_them = (says("role") && says("system"))
            || says("non-empty content")
            || (says("messages.") && says("output_config"));
        if failure.status == Some(400) && is_about_them && captured.has_system_messages() {
            return Some(Remedy::OfCaptured(CapturedRemedy::RecastSystemMessages));
        }
        None
    }

    pub(super) fn apply_captured_remedy(
        &mut self,
        remedy: CapturedRemedy,
        context: &mut RunContext,
    ) {
        let Some(captured) = self.captured_mut() else {
            return;
        };
        let message = match remedy {
            CapturedRemedy::DropField(name) => {
                captured.remove(name);
                format!("the API rejects this request's `{name}`, so that is left out")
            }
            CapturedRemedy::RecastSystemMessages => {
                captured.recast_system_messages();
                "the API rejects the system messages, so only their text is sent, as the user's"
                    .to_owned()
            }
        };
        self.note(Notice::Setting, &message, context);
    }
}
