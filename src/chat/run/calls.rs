//! Getting a result for each of a response's tool calls, one at a time.

use super::{Phase, Run, Step};
use crate::chat::{Answer, Consent, Operation};
use crate::json;
use crate::model::sendable::tool_result;
use crate::model::{Notice, is_blank};
use crate::tools::{Handler, Invocation, ToolCall, ToolOutcome};
use crate::transcript::journal::record::{self, Record};

impl Run {
    /// The call whose result the user is to supply.
    pub fn awaited_call(&self) -> Option<&ToolCall> {
        match &self.phase {
            Phase::AwaitingResult(call) => Some(call),
            _ => None,
        }
    }

    pub(in crate::chat) fn take_calls(&mut self, mut calls: Vec<ToolCall>, step: &mut Step) {
        // The user's come last, so that a turn which stops for one has no other call open.
        let resources = &step.session.resources;
        calls.sort_by_cached_key(|call| call.handler(&self.settings, resources) == Handler::User);

        self.calls = calls.into();
        self.next_call(step);
    }

    fn next_call(&mut self, step: &mut Step) {
        while let Some(call) = self.calls.front() {
            let handler = call.handler(&self.settings, &step.session.resources);
            let problem = match (handler, step.shared.consent) {
                (Handler::Local(invocation), Consent::Granted) => {
                    return self.run_locally(invocation, step);
                }
                (Handler::Local(invocation), Consent::Ask) => {
                    self.phase = Phase::Asking(invocation);
                    return;
                }
                (Handler::User, _) => {
                    self.phase = Phase::AwaitingResult(call.clone());
                    return;
                }
                (Handler::Local(_), Consent::Refused) => {
                    "not run: the user did not allow local tools (--yes)".to_owned()
                }
                (Handler::Error(problem), _) => problem,
            };
            self.record_result("", ToolOutcome::failed(problem), step);
        }

        self.end_round(step);
    }

    fn end_round(&mut self, step: &mut Step) {
        self.tool_rounds += 1;
        if self.tool_rounds < self.settings.max_steps {
            return self.prepare(step);
        }

        let why = format!(
            "stopped after {} rounds of tool calls; send a prompt to go on, or raise `max-steps`",
            self.tool_rounds
        );
        self.stop(Notice::Warning, &why, step);
    }

    fn run_locally(&mut self, invocation: Invocation, step: &mut Step) {
        self.phase = Phase::Running {
            tool: invocation.tool.clone(),
            output: String::new(),
        };
        self.start(Operation::Run(invocation), step);
    }

    pub(in crate::chat) fn on_answer(&mut self, answer: Answer, step: &mut Step) {
        let Phase::Asking(invocation) = &self.phase else {
            return;
        };
        match answer {
            Answer::Yes | Answer::Always => self.run_locally(invocation.clone(), step),
            Answer::No => {
                let outcome = ToolOutcome::failed("not run: the user declined");
                self.on_result("", outcome, step);
            }
        }
    }

    pub(super) fn on_output(&mut self, text: &str, step: &mut Step) {
        if let Phase::Running { output, .. } = &mut self.phase {
            output.push_str(text);
        }
        if let Some(call) = self.calls.front() {
            step.record(Record::Output {
                turn: self.turn,
                call: record::text(&call.id),
                text: record::text(text),
            });
        }
    }

    /// Ends the call in hand, and goes on to the next. `given` is a result that the user supplied.
    pub(in crate::chat) fn on_result(
        &mut self,
        given: &str,
        outcome: ToolOutcome,
        step: &mut Step,
    ) {
        self.record_result(given, outcome, step);
        self.next_call(step);
    }

    pub(in crate::chat) fn leave_call_open(&mut self, step: &mut Step) {
        let calls = self.calls.iter().map(|call| {
            let input = json::one_line(&call.input);
            format!("{} {input}", call.tool)
        });
        let calls = Vec::from_iter(calls).join(", ");

        let why = format!("stopped for the result of a tool that counsel cannot run: {calls}");
        self.stop(Notice::Warning, &why, step);
    }

    pub(super) fn cancel_calls(&mut self, step: &mut Step) {
        while !self.calls.is_empty() {
            self.record_result("", ToolOutcome::failed("cancelled by the user"), step);
        }
    }

    fn record_result(&mut self, given: &str, outcome: ToolOutcome, step: &mut Step) {
        let Some(call) = self.calls.pop_front() else {
            return;
        };
        let output = match std::mem::replace(&mut self.phase, Phase::Preparing) {
            Phase::Running { output, .. } => output,
            _ => given.to_owned(),
        };

        let content = result_text(output, &outcome.notes);
        let block = tool_result(&call.id, &content, outcome.failed);
        step.session.add_input(self.turn, None, &block, step.now);

        if step.session.transcript.secrets().are_in(&content) {
            let place = format!("the result of {}", call.tool);
            step.session.note_masking(self.turn, &place, step.now);
        }
    }
}

/// The output, and then each note in brackets on a line of its own.
fn result_text(mut text: String, notes: &[String]) -> String {
    if is_blank(&text) {
        text.clear();
    }
    if text.is_empty() && notes.is_empty() {
        return "(no output)".to_owned();
    }

    for note in notes {
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        text.push_str(&format!("[{note}]"));
    }
    text
}
