//! Getting a result for each of a response's tool calls, one at a time.

use super::{Phase, Run, RunContext};
use crate::chat::{Answer, Consent, Operation};
use crate::json;
use crate::model::sendable::{error_result, tool_result};
use crate::model::{Notice, is_blank, text_block};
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

    pub(in crate::chat) fn start_calls(
        &mut self,
        mut calls: Vec<ToolCall>,
        context: &mut RunContext,
    ) {
        // The user's come last, so that a turn which stops for one has no other call open.
        calls.sort_by_cached_key(|call| self.handler(call, context) == Handler::User);

        self.calls = calls.into();
        self.next_call(context);
    }

    fn handler(&self, call: &ToolCall, context: &RunContext) -> Handler {
        call.handler(&self.settings, &context.session.resources, self.listings())
    }

    fn next_call(&mut self, context: &mut RunContext) {
        while let Some(call) = self.calls.front() {
            let problem = match self.handler(call, context) {
                Handler::Local(invocation) => match context.shared.consent_to(&invocation) {
                    Consent::Granted => {
                        self.run_locally(invocation, context);
                        return;
                    }
                    Consent::Ask => {
                        self.phase = Phase::Asking(invocation);
                        return;
                    }
                    Consent::Refused => {
                        "not run: the user did not allow local tools (--yes)".to_owned()
                    }
                },
                Handler::User => {
                    self.phase = Phase::AwaitingResult(call.clone());
                    return;
                }
                Handler::Error(problem) => problem,
            };
            self.record_result(None, ToolOutcome::failed(problem), context);
        }

        self.end_round(context);
    }

    fn end_round(&mut self, context: &mut RunContext) {
        self.tool_rounds += 1;
        if self.tool_rounds < self.settings.max_steps {
            self.prepare(context);
            return;
        }

        let why = format!(
            "stopped after {} rounds of tool calls; send a prompt to go on, or raise `max-steps`",
            self.tool_rounds
        );
        self.stop(Notice::Warning, &why, context);
    }

    fn run_locally(&mut self, invocation: Invocation, context: &mut RunContext) {
        self.phase = Phase::Running {
            tool: invocation.tool.clone(),
            output: String::new(),
        };
        let invocation = invocation.in_folder(context.shared.folder.as_deref());
        self.start(Operation::Run(invocation), context);
    }

    pub(in crate::chat) fn on_answer(&mut self, answer: Answer, context: &mut RunContext) {
        let Phase::Asking(invocation) = &self.phase else {
            return;
        };
        match answer {
            Answer::Yes | Answer::Always => self.run_locally(invocation.clone(), context),
            Answer::No => {
                let outcome = ToolOutcome::failed("not run: the user declined");
                self.on_result(None, outcome, context);
            }
        }
    }

    pub(super) fn on_output(&mut self, text: &str, context: &mut RunContext) {
        if let Phase::Running { output, .. } = &mut self.phase {
            output.push_str(text);
        }
        if let Some(call) = self.calls.front() {
            context.record(Record::Output {
                turn: self.turn,
                call: record::text(&call.id),
                text: record::text(text),
            });
        }
    }

    /// Ends the call in hand, and goes on to the next. `given` is a result that the user supplied.
    pub(in crate::chat) fn on_result(
        &mut self,
        given: Option<&str>,
        outcome: ToolOutcome,
        context: &mut RunContext,
    ) {
        self.record_result(given, outcome, context);
        self.next_call(context);
    }

    pub(in crate::chat) fn leave_call_open(&mut self, context: &mut RunContext) {
        let calls = self.calls.iter().map(|call| {
            let input = json::one_line(&call.input);
            format!("{} {input}", call.tool)
        });
        let calls = Vec::from_iter(calls).join(", ");

        let why = format!("stopped for the result of a tool that counsel cannot run: {calls}");
        self.stop(Notice::Warning, &why, context);
    }

    pub(super) fn cancel_calls(&mut self, context: &mut RunContext) {
        while !self.calls.is_empty() {
            self.record_result(None, ToolOutcome::failed("cancelled by the user"), context);
        }
    }

    fn record_result(
        &mut self,
        given: Option<&str>,
        outcome: ToolOutcome,
        context: &mut RunContext,
    ) {
        let Some(call) = self.calls.pop_front() else {
            return;
        };
        let output = match std::mem::replace(&mut self.phase, Phase::Preparing) {
            Phase::Running { output, .. } => output,
            _ => given.unwrap_or_default().to_owned(),
        };

        let block = result_block(&call.id, output, outcome);
        context
            .session
            .add_input(self.turn, None, &block, context.now);

        if context.session.transcript.secrets().mask_json(&block) != block {
            let place = format!("the result of {}", call.tool);
            context.session.note_masking(self.turn, &place, context.now);
        }
    }
}

/// A `tool_result` block. Its content is a string, unless the outcome has blocks.
fn result_block(call_id: &str, output: String, mut outcome: ToolOutcome) -> String {
    let text = result_text(output, &outcome.notes);
    let block = if outcome.failed {
        error_result(call_id, &text)
    } else {
        tool_result(call_id, &text)
    };
    if outcome.blocks.is_empty() {
        return block;
    }

    if !outcome.notes.is_empty() {
        outcome.blocks.push(text_block(&text));
    }
    json::with_field(&block, "content", &json::array(&outcome.blocks))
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
