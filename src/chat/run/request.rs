//! A turn's next request: whether the limits allow it, and what is in it.

use std::io;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::{Phase, Purpose, Run, RunContext};
use crate::api::{ApiRequest, Plan};
use crate::chat::spent::Spent;
use crate::chat::{Admission, BudgetError, Operation, budget, container, diagnostics, options};
use crate::check;
use crate::model::{Exchange, Kind, Notice, RequestKey, Tool, sse};
use crate::session::Session;
use crate::transcript::journal::sink::{Parts, Placement};

/// How often a request that waits for the budget asks again.
const BUDGET_POLL: Duration = Duration::from_millis(100);

/// The `messages` of a request.
struct History {
    /// Each as JSON.
    messages: Vec<String>,
    has_advice: bool,
}

impl Run {
    /// The request is built on the next event, so that the screen need not wait for it.
    pub(in crate::chat) fn prepare(&mut self, context: &mut RunContext) {
        if self.ask_for_listings(context) {
            return;
        }

        // A turn that is under way keeps its place ahead of those that wait. A refusal can wait for the event.
        let _ = self.reserve(context);

        self.phase = Phase::Preparing;
        self.start(Operation::Wait(Duration::ZERO), context);
    }

    fn reserve(&mut self, context: &RunContext) -> Result<Admission, BudgetError> {
        if self.reservation.is_some() {
            return Ok(Admission::Now);
        }

        let budget = &context.shared.account.budget;
        let admission = budget.admit(context.chat_settings.budget)?;
        if admission == Admission::Now {
            self.reservation = Some(budget.reserve());
        }
        Ok(admission)
    }

    pub(super) fn send_when_admitted(&mut self, context: &mut RunContext) {
        match self.reserve(context) {
            Ok(Admission::Now) => {}
            Ok(Admission::Later) => {
                self.phase = Phase::WaitingForBudget;
                self.start(Operation::Wait(BUDGET_POLL), context);
                return;
            }
            Err(error) => {
                self.stop(Notice::Error, &error.to_string(), context);
                return;
            }
        }

        if let Err(error) = self.send(context) {
            self.stop(Notice::Error, &format!("{error:#}"), context);
        }
    }

    fn send(&mut self, context: &mut RunContext) -> Result<()> {
        if self.captured().is_some() {
            return self.send_captured(context);
        }

        let session = &*context.session;
        self.apply_advisor_cap(session)?;
        let leaf = session.conversation().turn_of(self.turn);
        self.options.container = container::in_use(session, leaf, &self.options);
        self.options.diagnostics =
            diagnostics::to_ask_for(session.conversation(), leaf, &self.options);
        self.check_tools(session)?;

        let plan = Plan::new(session.catalog(), &self.options);
        let history = self
            .history(session, &plan)
            .context("cannot read the conversation back")?;
        let request = plan.request(&history.messages, history.has_advice);
        self.admit_size(&request, plan.max_tokens, session)?;

        let fields = plan.fields("").map(|(name, json)| (name.into(), json));
        let parts = Parts {
            fields: fields.collect(),
            messages: history.messages.iter().map(String::as_str).collect(),
            headers: &context.shared.backend.recordable_headers(&request),
        };
        let key = self.record_request(&parts, context);
        self.start_request(key, request, context);
        Ok(())
    }

    /// Refuses a request that is too large, and tells the budget the most that any other could cost.
    pub(super) fn admit_size(
        &self,
        request: &ApiRequest,
        max_tokens: u32,
        session: &Session,
    ) -> Result<()> {
        let size = request.body.len();
        ensure!(
            size <= sse::MAX_RECORD,
            "the request is larger than the API's limit of 128 MB; attach less, or use /compact"
        );

        if let Some(reservation) = &self.reservation {
            let ceiling = budget::ceiling(session.catalog(), &self.options, max_tokens, size);
            reservation.set_ceiling(ceiling);
        }
        Ok(())
    }

    pub(super) fn start_request(
        &mut self,
        key: RequestKey,
        request: ApiRequest,
        context: &mut RunContext,
    ) {
        self.renewals = context.shared.backend.renewals();
        self.phase = Phase::Streaming(key);
        self.start(Operation::Send(request), context);
    }

    /// Tools that a conversation has inherited may break the API's rules.
    fn check_tools(&self, session: &Session) -> Result<()> {
        let findings = check::of_tools(session.catalog(), &self.options.model, &self.options.tools);
        if let Some(finding) = findings.first() {
            bail!(
                "the API would reject this conversation's tools: {}; go on without them with `/tool off` or `--tool off`",
                finding.cause
            );
        }
        Ok(())
    }

    /// Takes the advisor away in the middle of a turn that has reached `max-advisor-calls`.
    ///
    /// `max_uses` should hold by itself, but a server may count it for each request.
    fn apply_advisor_cap(&mut self, session: &Session) -> Result<()> {
        let Some(cap) = self.settings.max_advisor_calls else {
            return Ok(());
        };
        let used = Spent::in_session(session).advisor_calls;
        if used < cap || self.options.advisor.is_none() {
            return Ok(());
        }

        // A call that is pending needs its tool, and is one of those that have been counted.
        if self.has_pending_consultation(session) {
            ensure!(
                used == cap,
                "stopped before a consultation beyond `max-advisor-calls` ({cap}); \
                 send a prompt to go on without the advisor"
            );
            return Ok(());
        }

        self.options = options::for_turn(&self.settings, session, Some(0));
        self.options.tools = options::tools(&self.settings, session, self.listings());
        Ok(())
    }

    fn has_pending_consultation(&self, session: &Session) -> bool {
        let conversation = session.conversation();
        let leaf = conversation.turn_of(self.turn);
        let Some(last) = conversation.last_exchange(leaf, Exchange::is_response) else {
            return false;
        };

        let mut blocks = last.blocks.iter().map(|&block| &conversation[block]);
        Some(last.turn) == leaf
            && blocks
                .any(|block| block.kind() == Kind::Call(Tool::Advisor) && block.partner.is_none())
    }

    fn history(&self, session: &Session, plan: &Plan) -> io::Result<History> {
        if let Purpose::Summary(compaction) = &self.purpose {
            return Ok(History {
                messages: vec![compaction.message()],
                has_advice: false,
            });
        }

        let conversation = session.conversation();
        let leaf = conversation.turn_of(self.turn);
        let items = conversation.sendable_history_within(leaf, plan.target, plan.allowance);

        let mut kinds = items.iter().map(|item| item.skeleton.kind);
        Ok(History {
            messages: conversation.messages(&items, &session.transcript.store.sequential())?,
            has_advice: kinds.any(|kind| kind == Kind::Call(Tool::Advisor)),
        })
    }

    pub(super) fn record_request(&self, parts: &Parts, context: &mut RunContext) -> RequestKey {
        let conversation = context.session.conversation();
        let leaf = conversation.turn_of(self.turn);
        let thread = leaf.map(|leaf| conversation[conversation[leaf].thread].key);
        let previous = conversation.last_exchange(leaf, |exchange| exchange.sent().is_some());
        let place = Placement {
            request: conversation.next_request_key(),
            thread: thread.unwrap_or_default(),
            turn: self.turn,
            after: previous.map(|exchange| exchange.key),
        };

        context
            .session
            .transcript
            .record_request(context.now, place, parts);
        place.request
    }
}
