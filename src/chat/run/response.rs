//! Recording a response as it arrives, and deciding what follows it.

use std::io;

use serde_json::value::RawValue;

use super::{Phase, Purpose, Run, RunContext, TurnOutcome};
use crate::api::{Delivery, Retry};
use crate::chat::Operation;
use crate::chat::compact;
use crate::model::{ExchangeId, Failure, Harness, Notice, RequestKey, StopReason};
use crate::session::Session;
use crate::tools::ToolCall;
use crate::transcript::journal::record::{self, Record};

/// The server pauses after ten iterations, so this allows a turn about a hundred.
const MAX_RESUMED_PAUSES: u32 = 10;
/// How much of an unreadable stream event is shown.
const MAX_EXCERPT_BYTES: usize = 300;

impl Run {
    /// Records one step of a response, and decides what follows once it is over.
    pub(super) fn on_delivery(
        &mut self,
        request: RequestKey,
        delivery: Delivery,
        context: &mut RunContext,
    ) {
        let Some(exchange) = context.session.conversation().exchange_of(request) else {
            return;
        };

        match delivery {
            Delivery::Head { status, headers } => context.record(Record::Head {
                request,
                status,
                headers: record::raw(&headers),
            }),
            Delivery::Events(events) => {
                for data in &events {
                    self.record_event(request, data, context);
                }
                if !context.session.conversation()[exchange].is_open() {
                    self.on_whole_response(request, exchange, context);
                }
            }
            Delivery::Message(message) => {
                context.record(Record::Message {
                    request,
                    turn: self.turn,
                    data: record::raw(&message),
                });
                self.on_whole_response(request, exchange, context);
            }
            Delivery::Ended => {
                self.on_failure(request, Failure::unfinished(), Retry::Never, context)
            }
            Delivery::Failed(failure, retry) => self.on_failure(request, failure, retry, context),
        }
    }

    fn record_event(&self, request: RequestKey, text: &str, context: &mut RunContext) {
        if let Ok(data) = serde_json::from_str::<&RawValue>(text)
            && data.get().starts_with('{')
        {
            context.record(Record::Event { request, data });
            return;
        }

        // Some gateways end a stream as other APIs do.
        if text == "[DONE]" {
            return;
        }

        let text = context.session.transcript.secrets().mask(text);
        let excerpt = &text[..text.floor_char_boundary(MAX_EXCERPT_BYTES)];
        let problem = format!(
            "a stream event is not a JSON object, so text or usage may be missing: {excerpt}"
        );
        self.note(Notice::Damage, &problem, context);
    }

    /// Records how a request ended, and frees its place in the budget for what it really cost.
    pub(super) fn end_request(
        &mut self,
        request: RequestKey,
        failure: Option<Failure>,
        context: &mut RunContext,
    ) {
        context.record(Record::End { request, failure });
        context.shared.account.report(context.session);
        self.reservation = None;

        let exchange = context.session.conversation().exchange_of(request);
        if let Some(exchange) = exchange
            && context.chat_settings.budget.is_some()
        {
            let bill = context.session.bill(exchange);
            context.shared.account.budget.check_priced(&bill);
        }
    }

    fn on_failure(
        &mut self,
        request: RequestKey,
        mut failure: Failure,
        retry: Retry,
        context: &mut RunContext,
    ) {
        if let Some(wait) = retry.too_long_a_wait() {
            failure.message = match failure.message.trim_end_matches('.') {
                "" => wait,
                message => format!("{message}; {wait}"),
            };
        }

        let remedy = self.remedy_for(&failure, context.session);
        let delay = retry.delay(self.retries);
        let needs_renewal = self.needs_renewal(&failure, context);
        failure.retried = needs_renewal || remedy.is_some() || delay.is_some();
        self.end_request(request, Some(failure.clone()), context);

        if needs_renewal {
            self.renew(context);
        } else if let Some(remedy) = remedy {
            self.apply_remedy(remedy, context);
            self.prepare(context);
        } else if let Some(delay) = delay {
            self.retries += 1;
            self.phase = Phase::Backoff {
                until: context.now + delay,
                retry: self.retries,
                failure,
            };
            self.start(Operation::Wait(delay), context);
        } else {
            self.finish(TurnOutcome::Failed, context);
        }
    }

    /// Decides what follows a response that has ended by itself.
    fn on_whole_response(&mut self, request: RequestKey, id: ExchangeId, context: &mut RunContext) {
        self.end_request(request, None, context);
        self.retries = 0;
        self.has_renewed = false;
        self.options.force_advisor = false;

        let exchange = &context.session.conversation()[id];
        if exchange.failure().is_some() {
            self.finish(TurnOutcome::Failed, context);
            return;
        }
        let stop = exchange.stop.unwrap_or(StopReason::EndTurn);
        if matches!(self.purpose, Purpose::Summary(_)) {
            self.record_summary(id, context);
            return;
        }
        if let Purpose::Resend(_, extent) = self.purpose {
            self.on_captured_response(id, stop, extent, context);
            return;
        }

        match stop {
            StopReason::PauseTurn | StopReason::Compaction => self.resume_pause(context),
            StopReason::ToolUse => match tool_calls(context.session, id) {
                Ok(calls) if calls.is_empty() => self.finish(TurnOutcome::Answered, context),
                Ok(calls) => self.start_calls(calls, context),
                Err(error) => {
                    let why = format!("cannot read the tool calls back: {error}");
                    self.stop(Notice::Error, &why, context);
                }
            },
            stop if stop.is_ordinary() => self.finish(TurnOutcome::Answered, context),
            _ => self.finish(TurnOutcome::Failed, context),
        }
    }

    pub(super) fn resume_pause(&mut self, context: &mut RunContext) {
        if self.resumed_pauses == MAX_RESUMED_PAUSES {
            let why = format!(
                "stopped after resuming {MAX_RESUMED_PAUSES} pauses; send a prompt to go on"
            );
            self.stop(Notice::Warning, &why, context);
            return;
        }

        self.resumed_pauses += 1;
        self.prepare(context);
    }

    fn record_summary(&mut self, id: ExchangeId, context: &mut RunContext) {
        let Purpose::Summary(compaction) = &self.purpose else {
            return;
        };
        let Some(block) = compact::summary_block(context.session, id) else {
            let why = "no whole summary came back, so the history is unchanged";
            self.stop(Notice::Error, why, context);
            return;
        };

        self.note(compaction.notice(), &compaction.description(), context);
        context
            .session
            .add_input(self.turn, Some(Harness::Summary), &block, context.now);
        self.finish(TurnOutcome::Answered, context);
    }
}

fn tool_calls(session: &Session, id: ExchangeId) -> io::Result<Vec<ToolCall>> {
    let conversation = session.conversation();
    let mut calls = Vec::new();
    for call in conversation.runnable_calls(id) {
        let block = conversation[call].json(&session.transcript.store)?;
        calls.push(ToolCall::read(&block));
    }
    Ok(calls)
}
