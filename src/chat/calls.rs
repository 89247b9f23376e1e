//! What a chat asks of the user: permission to run a local tool, or the result of a tool that it cannot run.

use std::io;

use anyhow::Result;

use super::run::Purpose;
use super::{Chat, Phase, Run, Shared, advisor_calls_left, options};
use crate::model::history::Target;
use crate::model::{Kind, Role, Tool};
use crate::session::Session;
use crate::timestamp::Timestamp;
use crate::tools::{Handler, Invocation, ToolCall, ToolOutcome};

/// Whether local tools may run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Consent {
    Ask,
    Granted,
    Refused,
}

/// The user's answer to whether a local tool may run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    Yes,
    No,
    /// Yes, and to every call of the same tool for the rest of the conversation.
    Always,
}

/// A local tool call that waits for permission, and the turn that made it.
#[derive(Clone, Copy, Debug)]
pub struct PendingApproval<'a> {
    pub run: &'a Run,
    pub invocation: &'a Invocation,
}

impl Shared {
    pub(super) fn consent_to(&self, invocation: &Invocation) -> Consent {
        if invocation.is_allowed || self.allowed_tools.contains(&invocation.tool) {
            return Consent::Granted;
        }
        self.consent
    }
}

impl Chat {
    /// The local tool call that awaits the user's answer.
    pub fn pending_approval(&self) -> Option<PendingApproval<'_>> {
        self.runs.iter().find_map(|run| match &run.phase {
            Phase::Asking(invocation) => Some(PendingApproval { run, invocation }),
            _ => None,
        })
    }

    /// Answers [`Self::pending_approval`].
    pub fn answer(&mut self, session: &mut Session, answer: Answer, now: Timestamp) {
        let Some(pending) = self.pending_approval() else {
            return;
        };
        let tool = pending.invocation.tool.clone();
        if answer == Answer::Always {
            self.shared.allowed_tools.insert(tool.clone());
        }

        let is_asking = |run: &Run| matches!(&run.phase, Phase::Asking(call) if call.tool == tool);
        while let Some(index) = self.runs.iter().position(is_asking) {
            self.advance(index, session, now, |run, context| {
                run.on_answer(answer, context)
            });

            // `Always` also answers the other branches of a comparison.
            if answer != Answer::Always {
                break;
            }
        }
    }

    /// The call to another program's tool whose result the user is to supply.
    ///
    /// Its turn waits for [`Self::give_result`], [`Self::decline_call`], [`Self::leave_call_open`] or [`Self::cancel`].
    pub fn awaited_call(&self) -> Option<&ToolCall> {
        self.runs.iter().find_map(Run::awaited_call)
    }

    /// Sends `result` to the model as what [`Self::awaited_call`] returned.
    pub fn give_result(&mut self, session: &mut Session, result: &str, now: Timestamp) {
        self.settle_call(session, Some(result), ToolOutcome::succeeded(), now);
    }

    /// Tells the model that [`Self::awaited_call`] failed. The turn goes on.
    pub fn decline_call(&mut self, session: &mut Session, now: Timestamp) {
        let outcome = ToolOutcome::failed("not run: the user gave no result");
        self.settle_call(session, None, outcome, now);
    }

    /// Ends the turn with [`Self::awaited_call`] unanswered, for [`Self::ask_for_open_calls`] to take up later.
    pub fn leave_call_open(&mut self, session: &mut Session, now: Timestamp) {
        if let Some(index) = self.awaiting_run_index() {
            self.advance(index, session, now, Run::leave_call_open);
        }
    }

    fn settle_call(
        &mut self,
        session: &mut Session,
        given: Option<&str>,
        outcome: ToolOutcome,
        now: Timestamp,
    ) {
        if let Some(index) = self.awaiting_run_index() {
            self.advance(index, session, now, |run, context| {
                run.on_result(given, outcome, context);
            });
        }
    }

    fn awaiting_run_index(&self) -> Option<usize> {
        let is_awaiting = |run: &Run| run.awaited_call().is_some();
        self.runs.iter().position(is_awaiting)
    }

    /// The calls to another program's tools that the conversation ends in, and that have no result.
    pub fn open_calls(&self, session: &Session) -> io::Result<Vec<ToolCall>> {
        if self.settings.inherited.tools.is_empty() {
            return Ok(Vec::new());
        }

        let conversation = session.conversation();
        let history = conversation.recorded_history(conversation.head(), Target::ANY);
        let entries = history
            .iter()
            .map(|item| &conversation[item.source.handle()]);

        // Walk backwards: skip the trailing results, then take the last response.
        let last_response = entries
            .rev()
            .skip_while(|entry| entry.kind() == Kind::Result(Tool::Client))
            .take_while(|entry| entry.role == Role::Assistant);

        let mut calls = Vec::new();
        for entry in last_response {
            if entry.kind() != Kind::Call(Tool::Client) || entry.partner.is_some() {
                continue;
            }
            let call = ToolCall::read(&entry.json(&session.transcript.store)?);
            if call.handler(&self.settings, &session.resources, &[]) == Handler::User {
                calls.push(call);
            }
        }
        calls.reverse();
        Ok(calls)
    }

    /// Takes up the last turn again if it has [`Self::open_calls`], so that they become [`Self::awaited_call`].
    ///
    /// Call it once after a resume. Nothing is sent until each has been answered.
    pub fn ask_for_open_calls(&mut self, session: &mut Session, now: Timestamp) -> Result<()> {
        let calls = self.open_calls(session)?;
        let Some(head) = session.conversation().head() else {
            return Ok(());
        };
        if calls.is_empty() || self.is_busy() {
            return Ok(());
        }
        self.settings.check_budget(session.catalog())?;
        self.prepare_run(session, now)?;

        let turn = session.conversation()[head].key;
        let calls_left = advisor_calls_left(&self.settings, session);
        let options = options::for_turn(&self.settings, session, calls_left);
        let run = Run::new(
            turn,
            Purpose::OpenCalls,
            self.settings.clone(),
            options,
            now,
        );
        self.launch(run, session, now, |run, context| {
            run.start_calls(calls, context)
        });
        Ok(())
    }
}
