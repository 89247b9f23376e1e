//! One turn: send, resume, retry, mend and run tools until it is over. No IO happens here.

use std::collections::VecDeque;
use std::time::Duration;

use super::compact::{self, Compaction};
use super::{Consent, Job, News, Session, Shared, options};
use crate::api::{Delivery, Options, Plan, Retry};
use crate::config::Settings;
use crate::model::sendable::tool_result;
use crate::model::*;
use crate::tools::{Ending, Invocation};
use crate::transcript::journal::record::{self, Record};
use crate::transcript::journal::sink::{Parts, Placement};

/// The server pauses after ten iterations, so this allows a turn about a hundred.
const MAX_RESUMES: u32 = 10;

#[derive(Debug)]
pub enum Phase {
    Preparing,
    Streaming(RequestKey),
    Backoff {
        until: Timestamp,
        retry: u32,
        failure: Failure,
    },
    Asking(Invocation),
    Running {
        tool: String,
        output: String,
    },
    Over(Outcome),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Answered,
    Failed,
    /// Nothing came of the prompt, so it is no part of the history.
    Withdrawn,
}

#[derive(Debug)]
pub struct Run {
    pub turn: TurnKey,
    pub phase: Phase,
    pub began: Timestamp,
    pub settings: Settings,
    pub(super) prompt: String,
    pub(super) options: Options,
    pub(super) compaction: Option<Compaction>,
    /// News from any job but the latest is stale.
    pub(super) job: u32,
    calls: VecDeque<(String, Result<Invocation, String>)>,
    mends: Vec<Notice>,
    retries: u32,
    resumes: u32,
    steps: u32,
}

/// What a run works with while it handles one piece of news.
pub(super) struct Step<'a> {
    pub session: &'a mut Session,
    pub shared: &'a mut Shared,
    pub now: Timestamp,
}

impl Step<'_> {
    fn record(&mut self, record: Record) {
        self.session.transcript.record(Some(self.now), record);
    }
}

impl Run {
    pub(super) fn new(
        turn: TurnKey,
        settings: Settings,
        options: Options,
        began: Timestamp,
    ) -> Self {
        let (prompt, calls, mends) = Default::default();
        Self {
            turn,
            phase: Phase::Preparing,
            began,
            settings,
            prompt,
            options,
            compaction: None,
            job: 0,
            calls,
            mends,
            retries: 0,
            resumes: 0,
            steps: 0,
        }
    }

    fn start_job(&mut self, job: Job, step: &mut Step) {
        self.job += 1;
        step.shared.jobs.push((self.turn, self.job, job));
    }

    /// The request is built on the next news, so that the screen need not wait for it.
    pub(super) fn prepare(&mut self, step: &mut Step) {
        self.phase = Phase::Preparing;
        self.start_job(Job::Wait(Duration::ZERO), step);
    }

    pub(super) fn hear(&mut self, news: News, step: &mut Step) {
        match (news, &mut self.phase) {
            (News::Ready, Phase::Preparing | Phase::Backoff { .. }) => {
                if let Err(problem) = self.send(step) {
                    self.stop(Notice::Error, &problem, step);
                }
            }
            (News::Delivery(delivery), &mut Phase::Streaming(request)) => {
                self.receive(request, delivery, step)
            }
            (News::Output(text), Phase::Running { output, .. }) => {
                output.push_str(&text);
                let call = self.calls.front().map_or("", |call| &call.0);
                step.record(Record::Output {
                    turn: self.turn,
                    call: record::text(call),
                    text: record::text(&text),
                });
            }
            (News::Ran(ending), Phase::Running { .. }) => {
                self.answer_call(ending, step);
                self.next_call(step);
            }
            _ => {}
        }
    }

    fn send(&mut self, step: &mut Step) -> Result<(), String> {
        step.shared
            .check_budget(&self.settings, step.session)
            .map_err(|refused| refused.to_string())?;
        let session = &*step.session;
        let (conversation, leaf) = (
            session.conversation(),
            session.conversation().turn_of(self.turn),
        );
        self.options.container = options::container(session, leaf, &self.options, step.now);
        let plan = Plan::new(session.catalog(), &self.options);
        let (messages, has_advice) = match &self.compaction {
            Some(compaction) => (vec![compaction.message()], false),
            None => {
                let items = conversation.sendable_history(leaf, plan.target);
                let messages =
                    conversation.messages(&items, &session.transcript.store.sequential());
                let has_advice = items
                    .iter()
                    .any(|item| item.skeleton.kind == Kind::Call(Tool::Advisor));
                (
                    messages
                        .map_err(|error| format!("cannot read the conversation back: {error}"))?,
                    has_advice,
                )
            }
        };
        let request = plan.request(&messages, has_advice);
        if request.body.len() > sse::MAX_RECORD {
            return Err("the request is larger than the API's limit of 128 MB; attach less, or use /compact".into());
        }
        let after = conversation
            .last_exchange(leaf, |exchange| exchange.sent().is_some())
            .map(|exchange| exchange.key);
        let thread = leaf
            .map(|leaf| conversation[conversation[leaf].thread].key)
            .unwrap_or_default();
        let place = Placement {
            request: conversation.next_request_key(),
            thread,
            turn: self.turn,
            after,
        };
        let parts = Parts {
            fields: plan
                .fields
                .iter()
                .map(|(name, value)| ((*name).into(), value.as_str()))
                .collect(),
            messages: messages.iter().map(String::as_str).collect(),
            headers: &step.shared.backend.recordable_headers(&request),
        };
        step.session
            .transcript
            .record_request(step.now, place, &parts);
        self.phase = Phase::Streaming(place.request);
        self.start_job(Job::Send(request), step);
        Ok(())
    }

    fn receive(&mut self, request: RequestKey, delivery: Delivery, step: &mut Step) {
        let Some(id) = step.session.conversation().exchange_of(request) else {
            return;
        };
        match delivery {
            Delivery::Head { status, headers } => step.record(Record::Head {
                request,
                status,
                headers: record::raw(&headers),
            }),
            Delivery::Events(events) => {
                for data in events
                    .iter()
                    .filter_map(|data| serde_json::from_str(data).ok())
                {
                    step.record(Record::Event { request, data });
                }
            }
            Delivery::Message(message) => {
                step.record(Record::Message {
                    request,
                    turn: self.turn,
                    data: record::raw(&message),
                });
                step.record(Record::End {
                    request,
                    failure: None,
                });
                return self.conclude(id, step);
            }
            Delivery::Ended(failure, retry) => return self.fail(request, failure, retry, step),
        }
        if !step.session.conversation()[id].is_open() {
            step.record(Record::End {
                request,
                failure: None,
            });
            self.conclude(id, step);
        }
    }

    fn fail(&mut self, request: RequestKey, failure: Failure, retry: Retry, step: &mut Step) {
        let was_rejected = matches!(failure.status, Some(400 | 413));
        let mend = was_rejected
            .then(|| self.mend_for(&failure.message, step.session))
            .flatten();
        let shrinks = was_rejected
            && failure.means_too_long()
            && self.compaction.as_mut().is_some_and(Compaction::shrink);
        let delay = retry.delay(self.retries);
        let retried = mend.is_some() || shrinks || delay.is_some();
        step.record(Record::End {
            request,
            failure: Some(Failure {
                retried,
                ..failure.clone()
            }),
        });
        if let Some((notice, text)) = mend {
            self.mends.push(notice);
            step.session.note(self.turn, notice, text, step.now);
            self.prepare(step);
        } else if shrinks {
            self.prepare(step);
        } else if let Some(delay) = delay {
            self.retries += 1;
            self.phase = Phase::Backoff {
                until: step.now + delay,
                retry: self.retries,
                failure,
            };
            self.start_job(Job::Wait(delay), step);
        } else {
            self.finish(Outcome::Failed, step);
        }
    }

    /// For a rejection that only the API could foresee: what to leave out of the history, once.
    fn mend_for(&self, message: &str, session: &Session) -> Option<(Notice, &'static str)> {
        let conversation = session.conversation();
        let history =
            conversation.sendable_history(conversation.turn_of(self.turn), history::Target::ANY);
        let holds =
            |wanted: fn(&Skeleton) -> bool| history.iter().any(|item| wanted(&item.skeleton));
        let says = |words: &[&str]| {
            words
                .iter()
                .all(|word| message.to_lowercase().contains(word))
        };
        let mend = if says(&["advisor", "could not be processed"])
            && holds(|block| block.is(Marks::ENCRYPTED))
        {
            (
                Notice::DroppedAdvice,
                "The API could not read back earlier encrypted advice, so that advice is left out of requests from here on",
            )
        } else if (says(&["thinking", "signature"]) || says(&["thinking", "cannot be modified"]))
            && holds(|block| block.kind == Kind::Thinking)
        {
            (
                Notice::DroppedThinking,
                "The API rejected earlier thinking, so that thinking is left out of requests from here on",
            )
        } else if says(&["non-whitespace"]) && holds(|block| block.is(Marks::BLANK)) {
            (
                Notice::DroppedSpacing,
                "The API rejected blank text between cited passages, so that is left out of requests from here on",
            )
        } else if says(&["advisor"])
            && self.options.advisor.is_none()
            && holds(|block| block.kind == Kind::Call(Tool::Advisor))
        {
            (
                Notice::AdviceNeedsTool,
                "This server rejects advice without the advisor tool, so earlier advice is left out of requests while the advisor is off",
            )
        } else {
            return None;
        };
        Some(mend).filter(|(notice, _)| !self.mends.contains(notice) && self.compaction.is_none())
    }

    /// Decides what follows a response that has ended by itself.
    fn conclude(&mut self, id: ExchangeId, step: &mut Step) {
        let (conversation, store) = (step.session.conversation(), &step.session.transcript.store);
        let stop = conversation[id].reply.stop.unwrap_or(StopReason::EndTurn);
        (self.retries, self.options.force_advisor) = (0, false);
        let calls = if stop == StopReason::ToolUse {
            conversation.runnable_calls(id)
        } else {
            Vec::new()
        };
        for call in calls
            .into_iter()
            .filter_map(|call| conversation[call].json(store).ok())
        {
            let id = json::text_field(&call, "id")
                .unwrap_or_default()
                .into_owned();
            self.calls.push_back((
                id,
                Invocation::of(&call, &self.settings, &step.session.resources),
            ));
        }
        if conversation[id].failure().is_some() {
            self.calls.clear();
            return self.finish(Outcome::Failed, step);
        }
        match stop {
            _ if self.compaction.is_some() => self.take_summary(id, step),
            StopReason::PauseTurn | StopReason::Compaction if self.resumes == MAX_RESUMES => {
                self.stop(
                    Notice::Warning,
                    &format!("stopped after resuming {MAX_RESUMES} pauses; send a prompt to go on"),
                    step,
                );
            }
            StopReason::PauseTurn | StopReason::Compaction => {
                self.resumes += 1;
                self.prepare(step);
            }
            _ if !self.calls.is_empty() => self.next_call(step),
            _ => self.finish(
                if stop.is_ordinary() {
                    Outcome::Answered
                } else {
                    Outcome::Failed
                },
                step,
            ),
        }
    }

    fn take_summary(&mut self, id: ExchangeId, step: &mut Step) {
        let (conversation, store) = (step.session.conversation(), &step.session.transcript.store);
        let blocks = conversation[id]
            .blocks
            .iter()
            .filter(|&&block| conversation[block].kind() == Kind::Text);
        let summary: String = blocks
            .filter_map(|&block| conversation[block].text(store).ok()?)
            .collect();
        let is_whole = conversation[id]
            .reply
            .stop
            .is_none_or(StopReason::is_ordinary)
            && !is_blank(&summary);
        let Some(compaction) = self.compaction.as_ref().filter(|_| is_whole) else {
            return self.stop(
                Notice::Error,
                "no whole summary came back, so the history is unchanged",
                step,
            );
        };
        let (notice, what) = if compaction.keeps_last_turn {
            (Notice::CompactedOlder, "this summary and the last turn")
        } else {
            (Notice::Compacted, "this summary")
        };
        let gap = if compaction.omits_the_middle() {
            " The middle of the history was too long to be summarised."
        } else {
            ""
        };
        step.session.note(
            self.turn,
            notice,
            &format!("Requests now start from {what}; the journal keeps every turn.{gap}"),
            step.now,
        );
        let block = compact::summary_block(&summary);
        step.record(Record::Input {
            turn: self.turn,
            role: Role::User,
            harness: Some(Harness::Summary),
            block: record::raw(&block),
        });
        self.finish(Outcome::Answered, step);
    }

    fn next_call(&mut self, step: &mut Step) {
        while let Some((_, call)) = self.calls.front() {
            match (call.clone(), step.shared.consent) {
                (Err(problem), _) => self.answer_call(Ending::failed(problem), step),
                (Ok(_), Consent::Refused) => self.answer_call(
                    Ending::failed("not run: the user did not allow local tools (--yes)"),
                    step,
                ),
                (Ok(invocation), Consent::Ask) => return self.phase = Phase::Asking(invocation),
                (Ok(invocation), Consent::Granted) => return self.run_call(invocation, step),
            }
        }
        self.steps += 1;
        if self.steps < self.settings.max_steps {
            return self.prepare(step);
        }
        let text = format!(
            "stopped after {} rounds of tool calls; send a prompt to go on, or raise `max-steps`",
            self.steps
        );
        self.stop(Notice::Warning, &text, step);
    }

    fn run_call(&mut self, invocation: Invocation, step: &mut Step) {
        self.phase = Phase::Running {
            tool: invocation.tool.clone(),
            output: String::new(),
        };
        self.start_job(Job::Run(invocation), step);
    }

    pub(super) fn decide(&mut self, allowed: bool, step: &mut Step) {
        let Phase::Asking(invocation) = &self.phase else {
            return;
        };
        if allowed {
            self.run_call(invocation.clone(), step);
        } else {
            self.answer_call(Ending::failed("not run: the user declined"), step);
            self.next_call(step);
        }
    }

    /// Records the result of the call at the front of the queue.
    fn answer_call(&mut self, ending: Ending, step: &mut Step) {
        let Some((id, _)) = self.calls.pop_front() else {
            return;
        };
        let mut content = match std::mem::replace(&mut self.phase, Phase::Preparing) {
            Phase::Running { output, .. } if !is_blank(&output) => output,
            _ if ending.notes.is_empty() => "(no output)".to_owned(),
            _ => String::new(),
        };
        for note in ending.notes {
            content.extend([
                if content.is_empty() || content.ends_with('\n') {
                    "["
                } else {
                    "\n["
                },
                &note,
                "]",
            ]);
        }
        let block = tool_result(&id, &content, ending.failed);
        step.record(Record::Input {
            turn: self.turn,
            role: Role::User,
            harness: None,
            block: record::raw(&block),
        });
    }

    pub(super) fn cancel(&mut self, step: &mut Step) {
        self.start_job(Job::Abort, step);
        if let Phase::Streaming(request) = self.phase {
            step.record(Record::End {
                request,
                failure: Some(Failure::new(Cause::Cancelled, "")),
            });
            return self.finish(Outcome::Failed, step);
        }
        while !self.calls.is_empty() {
            self.answer_call(Ending::failed("cancelled by the user"), step);
        }
        self.stop(Notice::Warning, "cancelled", step);
    }

    fn stop(&mut self, notice: Notice, why: &str, step: &mut Step) {
        step.session.note(self.turn, notice, why, step.now);
        self.finish(Outcome::Failed, step);
    }

    fn finish(&mut self, mut outcome: Outcome, step: &mut Step) {
        let conversation = step.session.conversation();
        let exchanges = conversation
            .turn_of(self.turn)
            .map_or(&[][..], |turn| &conversation[turn].exchanges);
        let has_content = exchanges
            .iter()
            .any(|&id| !conversation[id].blocks.is_empty());
        if outcome == Outcome::Failed && !has_content && self.compaction.is_none() {
            step.session
                .note(self.turn, Notice::Withdrawn, "", step.now);
            outcome = Outcome::Withdrawn;
        }
        self.phase = Phase::Over(outcome);
    }
}
