//! The turn loop. The screen, `ask` and `compare` all run this one.
//!
//! [`Chat`] decides and records, with no IO and no clock. [`Driver`] does its jobs and brings back news.

pub mod attach;
mod compact;
mod connect;
mod driver;
mod guidance;
mod options;
pub mod resume;
mod run;
mod setup;
mod toggle;

use std::time::Duration;

pub use attach::Prompt;
pub use connect::Connector;
pub use driver::Driver;
pub use options::advisor_calls_left;
pub use run::{Outcome, Phase, Run};
pub use setup::Setup;

use anyhow::anyhow;

use crate::api::{Backend, Delivery, Options, Plan, Request};
use crate::config::Settings;
use crate::cost::Amount;
use crate::model::{
    Harness, Kind, Notice, Role, Timestamp, TurnId, TurnKey, is_blank, json, text_block,
};
use crate::session::Session;
use crate::tools::{Ending, Invocation};
use crate::transcript::journal::record::{self, Record};
use compact::Compaction;
use run::Step;

#[derive(Debug)]
pub enum Job {
    Wait(Duration),
    Send(Request),
    Run(Invocation),
    /// Ends the turn's current job.
    Abort,
}

#[derive(Debug)]
pub enum News {
    Ready,
    Delivery(Delivery),
    Output(String),
    Ran(Ending),
}

#[derive(Debug)]
pub struct Signal {
    pub turn: TurnKey,
    pub job: u32,
    pub at: Timestamp,
    pub news: News,
}

impl Signal {
    /// Whether it only adds to a block, so that nothing waits for it.
    pub fn is_mid_stream(&self) -> bool {
        matches!(&self.news, News::Delivery(Delivery::Events(events)) if events.last().is_some_and(|event| event.contains("content_block_delta")))
    }
}

/// Whether local tools may run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Consent {
    Ask,
    Granted,
    Refused,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    Yes,
    No,
    /// Yes, for the rest of the conversation.
    Always,
}

#[derive(Debug)]
pub struct Finished {
    pub turn: TurnKey,
    pub outcome: Outcome,
    pub prompt: String,
}

#[derive(Debug)]
struct Shared {
    backend: Backend,
    consent: Consent,
    /// Other conversations' spending that counts against the same budget.
    spent_elsewhere: Amount,
    jobs: Vec<(TurnKey, u32, Job)>,
}

impl Shared {
    fn check_budget(&self, settings: &Settings, session: &mut Session) -> anyhow::Result<()> {
        session.catch_up();
        let spent = session.ledger.own().total() + self.spent_elsewhere;
        match settings.budget.filter(|budget| spent.usd >= *budget) {
            Some(budget) => Err(anyhow!(
                "the budget of ${budget} is spent ({spent} so far); raise `budget` to go on"
            )),
            None => Ok(()),
        }
    }
}

#[derive(Debug)]
pub struct Chat {
    pub settings: Settings,
    /// The next turn is to consult the advisor.
    pub must_consult: bool,
    runs: Vec<Run>,
    finished: Vec<Finished>,
    shared: Shared,
}

impl Chat {
    pub fn new(settings: Settings, backend: Backend, consent: Consent) -> Self {
        let shared = Shared {
            backend,
            consent,
            spent_elsewhere: Amount::default(),
            jobs: Vec::new(),
        };
        Self {
            settings,
            must_consult: false,
            runs: Vec::new(),
            finished: Vec::new(),
            shared,
        }
    }

    pub fn backend(&self) -> &Backend {
        &self.shared.backend
    }

    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    pub fn is_busy(&self) -> bool {
        !self.runs.is_empty()
    }

    pub fn share_budget(&mut self, spent_elsewhere: Amount) {
        self.shared.spent_elsewhere = spent_elsewhere;
    }

    pub fn take_jobs(&mut self) -> Vec<(TurnKey, u32, Job)> {
        std::mem::take(&mut self.shared.jobs)
    }

    pub fn take_finished(&mut self) -> Vec<Finished> {
        std::mem::take(&mut self.finished)
    }

    /// Starts a turn after `parent` under the current settings.
    pub fn ask(
        &mut self,
        session: &mut Session,
        prompt: &Prompt,
        parent: Option<TurnId>,
        now: Timestamp,
    ) -> anyhow::Result<TurnKey> {
        let settings = [self.settings.clone()];
        Ok(self.ask_each(session, prompt, parent, &settings, now)?[0])
    }

    /// Starts one branch for each of several settings, all at once.
    pub fn ask_each(
        &mut self,
        session: &mut Session,
        prompt: &Prompt,
        parent: Option<TurnId>,
        each: &[Settings],
        now: Timestamp,
    ) -> anyhow::Result<Vec<TurnKey>> {
        if is_blank(&prompt.text) && prompt.attachments.is_empty() {
            return Err(anyhow!("the prompt is empty"));
        }
        self.shared.check_budget(&self.settings, session)?;
        self.save_settings(session, now);
        let (secrets, must_consult) = (
            self.shared.backend.secrets(),
            std::mem::take(&mut self.must_consult),
        );
        let mut calls_left = advisor_calls_left(&self.settings, session);
        let mut turns = Vec::new();
        for settings in each {
            let mut options = options::for_turn(settings, session, calls_left);
            // Branches that run together share what is left under the cap.
            calls_left = calls_left.map(|left| {
                left - options
                    .advisor
                    .as_ref()
                    .and_then(|tool| tool.max_uses)
                    .unwrap_or(0)
            });
            options.force_advisor = must_consult && options.advisor.is_some();
            let asks_in_words =
                options.force_advisor && !Plan::new(session.catalog(), &options).can_force;
            let turn = session.open_turn(parent, now);
            let consult =
                asks_in_words.then(|| (Some(Harness::Reminder), text_block(guidance::CONSULT)));
            let text = (!is_blank(&prompt.text)).then(|| (None, text_block(&prompt.text)));
            for (harness, block) in prompt.attachments.iter().chain(&consult).chain(&text) {
                let block = secrets.mask(block);
                session.transcript.record(
                    Some(now),
                    Record::Input {
                        turn,
                        role: Role::User,
                        harness: *harness,
                        block: record::raw(&block),
                    },
                );
            }
            let mut run = Run::new(turn, settings.clone(), options, now);
            run.prompt.clone_from(&prompt.text);
            self.launch(run, session, now);
            turns.push(turn);
        }
        Ok(turns)
    }

    fn launch(&mut self, mut run: Run, session: &mut Session, now: Timestamp) {
        run.prepare(&mut Step {
            session,
            shared: &mut self.shared,
            now,
        });
        self.runs.push(run);
    }

    /// Asks for a summary, from which later requests then go on.
    pub fn compact(&mut self, session: &mut Session, now: Timestamp) -> anyhow::Result<()> {
        self.shared.check_budget(&self.settings, session)?;
        let head = session.conversation().head();
        let compaction =
            Compaction::of(session, head, &self.settings.model).map_err(|error| anyhow!(error))?;
        let compaction = compaction.ok_or_else(|| anyhow!("there is nothing to compact yet"))?;
        let turn = session.open_turn(head, now);
        session.note(turn, Notice::Summarising, "/compact", now);
        let mut run = Run::new(
            turn,
            self.settings.clone(),
            Options {
                model: self.settings.model.clone(),
                ..Options::default()
            },
            now,
        );
        run.compaction = Some(compaction);
        self.launch(run, session, now);
        Ok(())
    }

    pub fn hear(&mut self, session: &mut Session, signal: Signal) {
        let is_addressee = |run: &Run| run.turn == signal.turn && run.job == signal.job;
        if let Some(index) = self.runs.iter().position(is_addressee) {
            self.runs[index].hear(
                signal.news,
                &mut Step {
                    session,
                    shared: &mut self.shared,
                    now: signal.at,
                },
            );
            self.collect_finished();
        }
    }

    /// The local tool call that awaits the user's answer.
    pub fn question(&self) -> Option<(&Run, &Invocation)> {
        self.runs.iter().find_map(|run| {
            if let Phase::Asking(invocation) = &run.phase {
                Some((run, invocation))
            } else {
                None
            }
        })
    }

    pub fn answer(&mut self, session: &mut Session, answer: Answer, now: Timestamp) {
        let asking = self
            .runs
            .iter_mut()
            .filter(|run| matches!(run.phase, Phase::Asking(_)));
        let is_for_all = answer == Answer::Always;
        if is_for_all {
            self.shared.consent = Consent::Granted;
        }
        for run in asking.take(if is_for_all { usize::MAX } else { 1 }) {
            run.decide(
                answer != Answer::No,
                &mut Step {
                    session,
                    shared: &mut self.shared,
                    now,
                },
            );
        }
        self.collect_finished();
    }

    pub fn cancel(&mut self, session: &mut Session, now: Timestamp) {
        self.runs.iter_mut().for_each(|run| {
            run.cancel(&mut Step {
                session,
                shared: &mut self.shared,
                now,
            })
        });
        self.collect_finished();
    }

    fn collect_finished(&mut self) {
        self.runs.retain_mut(|run| {
            let Phase::Over(outcome) = run.phase else {
                return true;
            };
            self.finished.push(Finished {
                turn: run.turn,
                outcome,
                prompt: std::mem::take(&mut run.prompt),
            });
            false
        });
    }
}

impl Session {
    /// A turn's prompt as it was given, to ask it again.
    pub fn prompt_of(&self, turn: TurnId) -> std::io::Result<Prompt> {
        let (conversation, mut prompt) = (self.conversation(), Prompt::default());
        let inputs = conversation[turn]
            .entries
            .iter()
            .map(|&entry| &conversation[entry])
            .take_while(|entry| entry.role != Role::Assistant);
        for entry in inputs.filter(|entry| entry.role == Role::User) {
            let block = entry.json(&self.transcript.store)?;
            match entry.kind() {
                Kind::Media | Kind::Harness(Harness::Attachment) => prompt
                    .attachments
                    .push((entry.skeleton.harness(), block.into_owned())),
                _ if entry.is_prompt() => {
                    prompt.text.extend([
                        if prompt.text.is_empty() { "" } else { "\n\n" },
                        &json::text_field(&block, "text").unwrap_or_default(),
                    ]);
                }
                _ => {}
            }
        }
        Ok(prompt)
    }

    /// The latest prompt's turn, and the turn after which to ask it again.
    pub fn last_prompt(&self) -> Option<(TurnId, Option<TurnId>)> {
        let (conversation, head) = (self.conversation(), self.conversation().head());
        let turn = conversation
            .lineage(head)
            .find(|&turn| conversation.prompt_of(turn).is_some())?;
        // A prompt that was too long is asked after the compaction that followed it, not in its old place.
        let moves_on =
            Some(turn) != head && self.has_notice(turn, |notice| notice == Notice::Withdrawn);
        Some((
            turn,
            if moves_on {
                head
            } else {
                conversation[turn].parent
            },
        ))
    }
}
