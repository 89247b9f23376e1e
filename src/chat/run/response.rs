//! Recording a response as it arrives, and deciding what follows it.

use std::io;

use serde_json::value::RawValue;

use super::{Outcome, Phase, Purpose, Run, Step};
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
const LONGEST_EXCERPT: usize = 300;

impl Run {
    pub(super) fn on_delivery(&mut self, request: RequestKey, delivery: Delivery, step: &mut Step) {
        let Some(exchange) = step.session.conversation().exchange_of(request) else {
            return;
        };

        match delivery {
            Delivery::Head { status, headers } => step.record(Record::Head {
                request,
                status,
                headers: record::raw(&headers),
            }),
            Delivery::Events(events) => {
                for data in &events {
                    self.record_event(request, data, step);
                }
                if !step.session.conversation()[exchange].is_open() {
                    self.on_whole_response(request, exchange, step);
                }
            }
            Delivery::Message(message) => {
                step.record(Record::Message {
                    request,
                    turn: self.turn,
                    data: record::raw(&message),
                });
                self.on_whole_response(request, exchange, step);
            }
            Delivery::Ended => self.on_failure(request, Failure::unfinished(), Retry::Never, step),
            Delivery::Failed(failure, retry) => self.on_failure(request, failure, retry, step),
        }
    }

    fn record_event(&self, request: RequestKey, text: &str, step: &mut Step) {
        if let Ok(data) = serde_json::from_str::<&RawValue>(text)
            && data.get().starts_with('{')
        {
            return step.record(Record::Event { request, data });
        }

        // Some gateways end a stream as other APIs do.
        if text == "[DONE]" {
            return;
        }

        let text = step.session.transcript.secrets().mask(text);
        let excerpt = &text[..text.floor_char_boundary(LONGEST_EXCERPT)];
        let problem = format!(
            "a stream event is not a JSON object, so text or usage may be missing: {excerpt}"
        );
        self.note(Notice::Damage, &problem, step);
    }

    /// Records how a request ended, and frees its place in the budget for what it really cost.
    pub(super) fn end_request(
        &mut self,
        request: RequestKey,
        failure: Option<Failure>,
        step: &mut Step,
    ) {
        step.record(Record::End { request, failure });
        step.shared.account.report(step.session);
        self.reservation = None;

        let exchange = step.session.conversation().exchange_of(request);
        if let Some(exchange) = exchange
            && step.chat_settings.budget.is_some()
        {
            let bill = step.session.bill(exchange);
            step.shared.account.budget.check_priced(&bill);
        }
    }

    fn on_failure(
        &mut self,
        request: RequestKey,
        mut failure: Failure,
        retry: Retry,
        step: &mut Step,
    ) {
        if let Some(wait) = retry.too_long_a_wait() {
            failure.message = match failure.message.trim_end_matches('.') {
                "" => wait,
                message => format!("{message}; {wait}"),
            };
        }

        let remedy = self.remedy_for(&failure, step.session);
        let delay = retry.delay(self.retries);
        failure.retried = remedy.is_some() || delay.is_some();
        self.end_request(request, Some(failure.clone()), step);

        if let Some(remedy) = remedy {
            self.apply_remedy(remedy, step);
            self.prepare(step);
        } else if let Some(delay) = delay {
            self.retries += 1;
            self.phase = Phase::Backoff {
                until: step.now + delay,
                retry: self.retries,
                failure,
            };
            self.start(Operation::Wait(delay), step);
        } else {
            self.finish(Outcome::Failed, step);
        }
    }

    /// Decides what follows a response that has ended by itself.
    fn on_whole_response(&mut self, request: RequestKey, id: ExchangeId, step: &mut Step) {
        self.end_request(request, None, step);
        self.retries = 0;
        self.options.force_advisor = false;

        let exchange = &step.session.conversation()[id];
        if exchange.failure().is_some() {
            return self.finish(Outcome::Failed, step);
        }
        let stop = exchange.reply.stop.unwrap_or(StopReason::EndTurn);
        if matches!(self.purpose, Purpose::Summary(_)) {
            return self.take_summary(id, step);
        }

        match stop {
            StopReason::PauseTurn | StopReason::Compaction => self.resume_pause(step),
            StopReason::ToolUse => match tool_calls(step.session, id) {
                Ok(calls) if calls.is_empty() => self.finish(Outcome::Answered, step),
                Ok(calls) => self.take_calls(calls, step),
                Err(error) => {
                    let why = format!("cannot read the tool calls back: {error}");
                    self.stop(Notice::Error, &why, step);
                }
            },
            stop if stop.is_ordinary() => self.finish(Outcome::Answered, step),
            _ => self.finish(Outcome::Failed, step),
        }
    }

    fn resume_pause(&mut self, step: &mut Step) {
        if self.resumed_pauses == MAX_RESUMED_PAUSES {
            let why = format!(
                "stopped after resuming {MAX_RESUMED_PAUSES} pauses; send a prompt to go on"
            );
            return self.stop(Notice::Warning, &why, step);
        }

        self.resumed_pauses += 1;
        self.prepare(step);
    }

    fn take_summary(&mut self, id: ExchangeId, step: &mut Step) {
        let Purpose::Summary(compaction) = &self.purpose else {
            return;
        };
        let Some(block) = compact::summary_block(step.session, id) else {
            let why = "no whole summary came back, so the history is unchanged";
            return self.stop(Notice::Error, why, step);
        };

        self.note(compaction.notice(), &compaction.description(), step);
        step.session
            .add_input(self.turn, Some(Harness::Summary), &block, step.now);
        self.finish(Outcome::Answered, step);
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
