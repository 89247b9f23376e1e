//! The turn loop. The screen, `ask` and `compare` all run this one.
//!
//! [`Chat`] decides and records. It does no network or process IO and reads no clock, but asks for
//! [`Operation`]s, which a [`Driver`] carries out and reports on with [`ChatEvent`]s.

pub mod attach;
mod budget;
mod bulk;
mod calls;
mod change;
mod compact;
mod connect;
mod container;
mod diagnostics;
mod draft_files;
mod driver;
mod finish;
mod guidance;
mod operation;
mod options;
mod outlook;
mod pdf;
mod prompt;
pub mod resend;
pub mod resume;
mod run;
mod setup;
mod spent;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

pub use budget::{Admission, Budget, BudgetError};
pub use bulk::Bulk;
pub use calls::{Answer, Consent, PendingApproval};
pub use connect::Connector;
pub use draft_files::{Attached, DraftFile};
pub use driver::Driver;
pub use finish::{finish, now};
pub use operation::{ChatEvent, Operation, OperationEvent, Order, Pace};
pub use options::advisor_calls_left;
pub use outlook::{Forecast, Outlook};
pub use prompt::{Attachment, Prompt, PromptPlace};
pub use run::{Phase, Run, TurnOutcome};
pub use setup::Setup;
pub use spent::Spent;

use crate::api::{Backend, Options, Plan, Renewals};
use crate::config::{Resources, Settings};
use crate::model::{Harness, Notice, TurnId, TurnKey, is_blank, text_block};
use crate::session::Session;
use crate::timestamp::Timestamp;
use crate::tools::mcp::Servers;
use budget::Account;
use compact::Compaction;
use run::{Purpose, RunContext};

/// A turn that has ended.
#[derive(Debug)]
pub struct FinishedTurn {
    pub outcome: TurnOutcome,
    /// To hand back to the user if it was withdrawn. Empty for a turn that had none.
    pub prompt: Prompt,
}

/// What all the runs of a chat have in common.
#[derive(Debug)]
struct Shared {
    backend: Backend,
    /// The journal masks the credentials of this many renewals.
    masked_renewals: Renewals,
    consent: Consent,
    /// The tools that the user has allowed for the rest of the conversation.
    allowed_tools: BTreeSet<String>,
    servers: Servers,
    /// Whether a turn fails if a server does not start, rather than go on without its tools.
    needs_every_server: bool,
    account: Account,
    /// Where local tools run, if not in the working folder.
    folder: Option<PathBuf>,
    /// Operations that the driver has not yet taken.
    orders: Vec<Order>,
}

/// The live side of a conversation: its settings, and the turns that are running.
#[derive(Debug)]
pub struct Chat {
    pub settings: Settings,
    /// The next turn is to consult the advisor.
    pub must_consult: bool,
    runs: Vec<Run>,
    finished: Vec<FinishedTurn>,
    shared: Shared,
}

impl Chat {
    pub fn new(settings: Settings, backend: Backend, consent: Consent) -> Self {
        Self {
            settings,
            must_consult: false,
            runs: Vec::new(),
            finished: Vec::new(),
            shared: Shared {
                backend,
                masked_renewals: Renewals::default(),
                consent,
                allowed_tools: BTreeSet::new(),
                servers: Servers::default(),
                needs_every_server: false,
                account: Account::new(Budget::default()),
                folder: None,
                orders: Vec::new(),
            },
        }
    }

    /// Counts this chat's spending against a budget that others share.
    pub fn with_budget(mut self, budget: &Budget) -> Self {
        self.shared.account = Account::new(budget.clone());
        self
    }

    /// Has local tools run in `folder`. With `None` they run in the working folder.
    pub fn in_folder(mut self, folder: Option<&Path>) -> Self {
        self.shared.folder = folder.map(PathBuf::from);
        self
    }

    /// Has a turn fail if one of its MCP servers does not start.
    pub fn needing_every_server(mut self) -> Self {
        self.shared.needs_every_server = true;
        self
    }

    /// The MCP servers that the driver has started for this chat. They end with it.
    pub fn servers(&self) -> &Servers {
        &self.shared.servers
    }

    /// The servers of the next turn, and of those that are running.
    fn wanted_servers(&self, resources: &Resources) -> Vec<&str> {
        let mut wanted = Vec::from_iter(self.settings.servers(resources));
        for run in &self.runs {
            wanted.extend(run.settings.servers(resources));
        }
        wanted
    }

    pub fn backend(&self) -> &Backend {
        &self.shared.backend
    }

    /// The turns that are running: one, or one for each branch of a comparison.
    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    pub fn is_busy(&self) -> bool {
        !self.runs.is_empty()
    }

    /// The operations that have been asked for since the last call.
    pub fn take_orders(&mut self) -> Vec<Order> {
        std::mem::take(&mut self.shared.orders)
    }

    /// The turns that have ended since the last call.
    pub fn take_finished(&mut self) -> Vec<FinishedTurn> {
        std::mem::take(&mut self.finished)
    }

    /// Starts a turn after `parent` under the current settings.
    ///
    /// Nothing is recorded if it is refused. The error is then a [`BudgetError`] if that is why.
    pub fn ask(
        &mut self,
        session: &mut Session,
        prompt: &Prompt,
        parent: Option<TurnId>,
        now: Timestamp,
    ) -> Result<TurnKey> {
        let settings = [self.settings.clone()];
        let turns = self.ask_each(session, prompt, parent, &settings, now)?;
        Ok(turns[0])
    }

    /// Starts one branch for each of several settings. They run at once, as far as the budget allows.
    pub fn ask_each(
        &mut self,
        session: &mut Session,
        prompt: &Prompt,
        parent: Option<TurnId>,
        branch_settings: &[Settings],
        now: Timestamp,
    ) -> Result<Vec<TurnKey>> {
        ensure!(!prompt.is_empty(), "the prompt is empty");
        for settings in branch_settings {
            settings.check_budget(session.catalog())?;
            prompt.check_images(session, parent, &settings.model)?;
        }
        self.prepare_run(session, now)?;

        let must_consult = std::mem::take(&mut self.must_consult);
        let mut calls_left = advisor_calls_left(&self.settings, session);
        let mut turns = Vec::new();
        for settings in branch_settings {
            let mut options = options::for_turn(settings, session, calls_left);
            options.force_advisor = must_consult && options.advisor.is_some();

            // Branches that run together share what is left under the cap.
            if let Some(left) = &mut calls_left
                && let Some(advisor) = &options.advisor
            {
                *left -= advisor.max_uses.unwrap_or(0);
            }

            turns.push(self.start_branch(session, prompt, parent, settings, options, now));
        }
        Ok(turns)
    }

    /// Records the prompt in a new turn, and starts a run for it.
    fn start_branch(
        &mut self,
        session: &mut Session,
        prompt: &Prompt,
        parent: Option<TurnId>,
        settings: &Settings,
        options: Options,
        now: Timestamp,
    ) -> TurnKey {
        let turn = session.open_turn(parent, now);
        record_prompt(session, turn, prompt, &options, now);
        self.note_masked_system_prompt(session, turn, now);

        let purpose = Purpose::Prompt(prompt.clone());
        let run = Run::new(turn, purpose, settings.clone(), options, now);
        self.launch(run, session, now, Run::prepare);
        turn
    }

    /// Asks for a summary, from which later requests then go on.
    pub fn compact(&mut self, session: &mut Session, now: Timestamp) -> Result<()> {
        self.settings.check_budget(session.catalog())?;
        let head = session.conversation().head();
        let compaction = Compaction::of(session, head, &self.settings.model)?
            .context("there is nothing to compact yet")?;
        self.prepare_run(session, now)?;

        let turn = session.open_turn(head, now);
        session.note(turn, Notice::Summarising, "/compact", now);

        let options = Options {
            model: self.settings.model.clone(),
            ..Options::default()
        };
        let purpose = Purpose::Summary(compaction);
        let run = Run::new(turn, purpose, self.settings.clone(), options, now);
        self.launch(run, session, now, Run::prepare);
        Ok(())
    }

    /// Takes in what has happened to one of the operations that it asked for.
    pub fn on_event(&mut self, session: &mut Session, event: ChatEvent) {
        // Any chat that shares the backend may have got a new credential, which this one sends too.
        let renewals = self.shared.backend.renewals();
        if renewals != self.shared.masked_renewals {
            session
                .transcript
                .add_secrets(&self.shared.backend.secrets());
            self.shared.masked_renewals = renewals;
        }

        let is_target = |run: &Run| run.turn == event.turn && run.awaits(event.operation_id);
        if let Some(index) = self.runs.iter().position(is_target) {
            self.advance(index, session, event.at, |run, context| {
                run.on_event(event.kind, context);
            });
        }
    }

    /// Ends every running turn.
    pub fn cancel(&mut self, session: &mut Session, now: Timestamp) {
        while self.is_busy() {
            self.advance(0, session, now, Run::cancel);
        }
    }

    /// Checks the budget, registers the secrets and saves the settings.
    fn prepare_run(&mut self, session: &mut Session, now: Timestamp) -> Result<(), BudgetError> {
        self.shared.account.report(session);
        self.shared.account.budget.admit(self.settings.budget)?;

        let secrets = self.shared.backend.secrets();
        session.transcript.add_secrets(&secrets);
        self.save_settings(session, now);
        Ok(())
    }

    /// Masks credentials in the system prompt, and tells the user once.
    ///
    /// From then on the setting itself is masked, as it would be after a resume.
    fn note_masked_system_prompt(&mut self, session: &mut Session, turn: TurnKey, now: Timestamp) {
        let secrets = session.transcript.secrets();
        if let Some(system) = &mut self.settings.system
            && secrets.are_in(system)
        {
            *system = secrets.mask(system).into_owned();
            session.note_masking(turn, "the system prompt", now);
        }
    }

    fn launch(
        &mut self,
        run: Run,
        session: &mut Session,
        now: Timestamp,
        begin: impl FnOnce(&mut Run, &mut RunContext),
    ) {
        self.runs.push(run);
        self.advance(self.runs.len() - 1, session, now, begin);
    }

    /// Lets one run act, and takes it off the list if it is then over.
    fn advance(
        &mut self,
        index: usize,
        session: &mut Session,
        now: Timestamp,
        act: impl FnOnce(&mut Run, &mut RunContext),
    ) {
        let mut context = RunContext {
            session,
            shared: &mut self.shared,
            chat_settings: &mut self.settings,
            now,
        };
        act(&mut self.runs[index], &mut context);

        if let Phase::Over(outcome) = self.runs[index].phase {
            let run = self.runs.remove(index);
            self.finished.push(run.into_finished(outcome));
            session.transcript.sync_soon();
        }
    }
}

fn record_prompt(
    session: &mut Session,
    turn: TurnKey,
    prompt: &Prompt,
    options: &Options,
    now: Timestamp,
) {
    for attachment in &prompt.attachments {
        session.add_input(turn, attachment.harness, &attachment.block, now);
        if session.transcript.secrets().are_in(&attachment.block) {
            session.note_masking(turn, &attachment.name, now);
        }
    }

    if options.force_advisor && !Plan::new(session.catalog(), options).can_force {
        let request = text_block(guidance::CONSULT);
        session.add_input(turn, Some(Harness::Reminder), &request, now);
    }

    if !is_blank(&prompt.text) {
        session.add_input(turn, None, &text_block(&prompt.text), now);
    }
    if session.transcript.secrets().are_in(&prompt.text) {
        session.note_masking(turn, "the prompt", now);
    }
}
