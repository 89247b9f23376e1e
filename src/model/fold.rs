//! The one fold from events to a conversation.

use std::sync::Arc;

use super::conversation::{Thread, Turn};
use super::*;
use crate::catalog::normalise;

impl Conversation {
    pub fn apply(&mut self, event: &Event) {
        let at = event.at;
        match &event.change {
            Change::Fact(fact) => self.learn(fact),
            Change::SubAgent { thread, call } => self.mark_sub_agent(*thread, *call),
            Change::Turn {
                turn,
                thread,
                parent,
                fork,
            } => drop(self.add_turn(*turn, *thread, *parent, *fork)),
            Change::Select(turn) => {
                let turn = self.turn(*turn);
                let thread = self[turn].thread;
                self.threads[thread.index()].head = Some(turn);
            }
            Change::Entry {
                turn,
                role,
                request,
                block,
            } => {
                let (turn, exchange) =
                    (self.turn(*turn), request.map(|key| self.exchange(key, at)));
                self.add_block(turn, *role, exchange, block.clone(), at);
            }
            Change::Output { turn, call, text } => self.add_output(*turn, call, text, at),
            Change::Request(request) => drop(self.add_exchange(request, at)),
            Change::Head {
                request,
                status,
                headers,
            } => {
                let id = self.exchange(*request, at);
                let traffic = self.exchanges[id.index()].traffic();
                (traffic.status, traffic.headers) = (Some(*status), Some(headers.clone()));
            }
            Change::Wire {
                request,
                event,
                stored,
            } => {
                let id = self.exchange(*request, at);
                self.log_wire(id, event, *stored, at);
                self.accumulate(id, event, at);
            }
            Change::Reply { request, reply } => {
                let id = self.exchange(*request, at);
                if reply.completeness() >= self[id].reply.completeness() {
                    self.set_reply(id, Reply::clone(reply));
                }
            }
            Change::End { request, failure } => {
                let id = self.exchange(*request, None);
                self.end(id, failure.clone(), at);
            }
            Change::Totals {
                turn,
                since,
                by_model,
            } => self.settle(*turn, *since, by_model, at),
            Change::Healed => {
                if let Some(torn) = self.links.torn.take() {
                    self.retire(torn);
                    self.damaged_lines -= 1;
                }
            }
        }
    }

    /// Hands large inline bodies to `keep`, once they add up to more than `limit` bytes.
    pub fn spill(&mut self, limit: usize, mut keep: impl FnMut(&str) -> Option<Span>) {
        const WORTH_MOVING: usize = 100;
        if self.inline_bytes <= limit {
            return;
        }
        self.inline_bytes = 0;
        let ended = self
            .exchanges
            .iter_mut()
            .filter(|exchange| !exchange.is_open());
        for traffic in ended.filter_map(|exchange| exchange.traffic.as_mut()) {
            if let WireLog::Kept(lines) = &traffic.wire
                && let Some(span) = keep(lines)
            {
                traffic.wire = WireLog::Spilled(span);
            }
        }
        let mut store = |body: &mut Body| {
            if let Body::Inline(json) = body
                && json.len() > WORTH_MOVING
                && let Some(span) = keep(json)
            {
                *body = Body::Stored(span);
            }
        };
        for entry in &mut self.entries {
            if let Content::Whole(body) = &mut entry.content {
                store(body);
            }
        }
        for exchange in self
            .exchanges
            .iter_mut()
            .filter(|exchange| !exchange.is_open())
        {
            exchange.reply.envelope.iter_mut().for_each(&mut store);
            let Some(traffic) = &mut exchange.traffic else {
                continue;
            };
            traffic.headers.iter_mut().for_each(&mut store);
            if let Some(sent) = traffic.sent.as_mut().and_then(Arc::get_mut) {
                let fields = sent.fields.iter_mut().filter_map(|field| field.1.as_mut());
                fields
                    .chain(&mut sent.messages)
                    .chain(&mut sent.headers)
                    .for_each(&mut store);
            }
        }
    }

    /// Books whatever a closing summary reports beyond the usage that the responses gave.
    fn settle(
        &mut self,
        turn: TurnKey,
        since: RequestKey,
        by_model: &[(Arc<str>, Usage)],
        at: Option<Timestamp>,
    ) {
        let first = self
            .exchange_of(since)
            .map_or(self.exchanges.len(), ExchangeId::index);
        for (model, total) in by_model {
            let (mut seen, mut searches) = (Tokens::default(), 0_u32);
            let name = normalise(model);
            let is_this_model = |other: Option<&Arc<str>>| {
                other.is_some_and(|other| other == model || normalise(other) == name)
            };
            for exchange in &self.exchanges[first..] {
                let Some(usage) = &exchange.reply.usage else {
                    continue;
                };
                let passes = usage
                    .iterations()
                    .iter()
                    .filter(|pass| is_this_model(pass.model.as_ref().or(exchange.model())));
                passes.for_each(|pass| seen += pass.tokens);
                searches = searches.saturating_add(if is_this_model(exchange.model()) {
                    usage.web_searches
                } else {
                    0
                });
            }
            let mut usage = Usage::of(total.top_level().beyond(seen));
            usage.web_searches = total.web_searches.saturating_sub(searches);
            if usage != Usage::default() {
                // Remainders count down from the top, out of the way of the source's own keys.
                let key = RequestKey(u32::MAX - self.exchanges.len() as u32);
                let id = self.add_exchange(
                    &Request {
                        key,
                        turn,
                        provenance: Provenance::Remainder,
                        ..Request::default()
                    },
                    at,
                );
                let exchange = &mut self.exchanges[id.index()];
                exchange.reply = Reply {
                    model: Some(model.clone()),
                    usage: Some(usage),
                    ..Reply::default()
                };
                exchange.state = State::Done;
            }
        }
        for (id, exchange) in self
            .exchanges
            .iter_mut()
            .enumerate()
            .skip(first)
            .filter(|(_, exchange)| !exchange.settled)
        {
            exchange.settled = true;
            self.revised.push(ExchangeId(id as u32));
        }
    }

    fn learn(&mut self, fact: &Fact) {
        let facts = &mut self.facts;
        match fact {
            Fact::Title { chosen: false, .. } if facts.title_was_chosen => {}
            Fact::Title { text, chosen } => {
                (facts.title, facts.title_was_chosen) = (Some(text.clone()), *chosen)
            }
            Fact::Project(project) => drop(facts.project.get_or_insert_with(|| project.clone())),
            Fact::Session(session) => drop(facts.session.get_or_insert_with(|| session.clone())),
            Fact::Draft(draft) => facts.draft.clone_from(draft),
            Fact::Settings(settings) => facts.settings = Some(settings.clone()),
        }
    }

    fn thread(&mut self, key: ThreadKey) -> ThreadId {
        *self.links.threads.entry(key).or_insert_with(|| {
            self.threads.push(Thread {
                key,
                ..Thread::default()
            });
            ThreadId(self.threads.len() as u32 - 1)
        })
    }

    fn mark_sub_agent(&mut self, key: ThreadKey, call: Option<Digest>) {
        let id = self.thread(key);
        // Only an older thread can be the caller, which rules out cycles.
        let call = call.and_then(|call| self.links.calls.get(&call).copied());
        let call = call.filter(|&call| self[self[call].turn].thread < id);
        let thread = &mut self.threads[id.index()];
        (thread.is_sub_agent, thread.call) = (true, call.or(thread.call));
        self.links.sub_agents.extend(call.map(|call| (call, id)));
    }

    /// The turn with this key. If its own record was lost, it follows the latest turn.
    fn turn(&mut self, key: TurnKey) -> TurnId {
        self.turn_of(key).unwrap_or_else(|| {
            let last = self
                .turns
                .last()
                .map(|turn| (self[turn.thread].key, turn.key));
            self.add_turn(
                key,
                last.map(|last| last.0).unwrap_or_default(),
                last.map(|last| last.1),
                None,
            )
        })
    }

    fn add_turn(
        &mut self,
        key: TurnKey,
        thread: ThreadKey,
        parent: Option<TurnKey>,
        fork: Option<RequestKey>,
    ) -> TurnId {
        let (id, thread) = (TurnId(self.turns.len() as u32), self.thread(thread));
        let parent = parent.and_then(|parent| self.turn_of(parent).or(self[thread].head));
        let fork = fork
            .and_then(|request| self.exchange_of(request))
            .map(|exchange| self[exchange].turn_length);
        match parent {
            Some(parent) => self.turns[parent.index()].children.push(id),
            None => self.threads[thread.index()].roots.push(id),
        }
        self.threads[thread.index()].head = Some(id);
        self.turns.push(Turn {
            key,
            thread,
            parent,
            fork,
            ..Turn::default()
        });
        self.links.turns.insert(key, id);
        self.links.next_turn = self.links.next_turn.max(key.0.saturating_add(1));
        id
    }

    /// The exchange with this key, just heard from. If its request was lost, it joins the latest turn.
    fn exchange(&mut self, key: RequestKey, at: Option<Timestamp>) -> ExchangeId {
        let id = self.exchange_of(key).unwrap_or_else(|| {
            let turn = self.turns.last().map(|turn| turn.key).unwrap_or_default();
            self.add_exchange(
                &Request {
                    key,
                    turn,
                    ..Request::default()
                },
                at,
            )
        });
        let exchange = &mut self.exchanges[id.index()];
        exchange.last_heard = exchange.last_heard.max(at);
        id
    }

    fn add_exchange(&mut self, request: &Request, at: Option<Timestamp>) -> ExchangeId {
        let (id, turn) = (
            ExchangeId(self.exchanges.len() as u32),
            self.turn(request.turn),
        );
        let mut sent = request.sent.clone();
        if let Some(sent) = &mut sent {
            let sent = Arc::make_mut(sent);
            // A link to a later request would make a loop.
            sent.extends = sent.extends.filter(|key| key.0 < request.key.0);
            if let Some(earlier) = sent
                .extends
                .and_then(|key| self[self.exchange_of(key)?].sent())
            {
                sent.inherit(&earlier.setup);
            }
            let inline = sent
                .messages
                .iter()
                .chain(sent.fields.iter().filter_map(|field| field.1.as_ref()));
            inline.for_each(|body| self.count_inline(body));
        }
        self.exchanges.push(Exchange {
            key: request.key,
            turn,
            source: request.source,
            line: request.line,
            provenance: request.provenance,
            advisor: request
                .advisor
                .clone()
                .or_else(|| sent.as_ref()?.setup.advisor.clone()),
            started: at,
            last_heard: at,
            traffic: sent.map(|sent| {
                Box::new(Traffic {
                    sent: Some(sent),
                    ..Traffic::default()
                })
            }),
            turn_length: self[turn].entries.len() as u32,
            ..Exchange::default()
        });
        self.turns[turn.index()].exchanges.push(id);
        self.links.requests.insert(request.key, id);
        self.links.next_request = self.links.next_request.max(request.key.0.saturating_add(1));
        self.revised.push(id);
        id
    }

    pub(super) fn count_inline(&mut self, body: &Body) {
        if let Body::Inline(json) = body {
            self.inline_bytes += json.len();
        }
    }

    pub(super) fn add_block(
        &mut self,
        turn: TurnId,
        role: Role,
        exchange: Option<ExchangeId>,
        block: Block,
        at: Option<Timestamp>,
    ) -> EntryId {
        self.count_inline(&block.body);
        let Block {
            skeleton,
            body,
            line,
        } = block;
        let content = Content::Whole(body);
        if let Some(running) = self.running_result(&skeleton) {
            let entry = &mut self.entries[running.index()];
            (entry.skeleton, entry.content, entry.at, entry.line) = (skeleton, content, at, line);
            return running;
        }
        self.add_entry(Entry {
            skeleton,
            role,
            turn,
            exchange,
            partner: None,
            at,
            line,
            content,
        })
    }

    /// The entry that has been collecting the output of this result's call.
    fn running_result(&self, result: &Skeleton) -> Option<EntryId> {
        let call = self
            .links
            .calls
            .get(&result.call)
            .filter(|_| result.kind == Kind::Result(Tool::Client))?;
        self[*call]
            .partner
            .filter(|&partner| self[partner].partial().is_some())
    }

    fn add_output(&mut self, turn: TurnKey, call: &str, text: &str, at: Option<Timestamp>) {
        let opening = json::object([
            ("type", "\"tool_result\""),
            ("tool_use_id", &json::quote(call)),
        ]);
        let skeleton = Skeleton::scan(&opening);
        let id = self.running_result(&skeleton).unwrap_or_else(|| {
            let turn = self.turn(turn);
            self.open_entry(turn, Role::User, None, &opening, at)
        });
        if let Content::Arriving(partial) = &mut self.entries[id.index()].content {
            partial.add_output(text);
        }
    }

    pub(super) fn open_entry(
        &mut self,
        turn: TurnId,
        role: Role,
        exchange: Option<ExchangeId>,
        opening: &str,
        at: Option<Timestamp>,
    ) -> EntryId {
        let mut skeleton = Skeleton::scan(opening);
        skeleton.marks = (skeleton.marks - Marks::BLANK - Marks::EMPTY) | Marks::UNFINISHED;
        let line = exchange.map_or(0, |exchange| self[exchange].line);
        let content = Content::Arriving(Box::new(Partial::new(opening)));
        self.add_entry(Entry {
            skeleton,
            role,
            turn,
            exchange,
            partner: None,
            at,
            line,
            content,
        })
    }

    fn add_entry(&mut self, mut entry: Entry) -> EntryId {
        let id = EntryId(self.entries.len() as u32);
        match entry.kind() {
            Kind::Call(_) => drop(self.links.calls.insert(entry.skeleton.call, id)),
            Kind::Result(_) => {
                let call = self.links.calls.get(&entry.skeleton.call).copied();
                entry.partner = call.filter(|&call| self[call].partner.is_none());
                if let Some(call) = entry.partner {
                    self.entries[call.index()].partner = Some(id);
                }
            }
            Kind::Notice(Notice::Torn) => {
                (self.links.torn, self.damaged_lines) = (Some(id), self.damaged_lines + 1)
            }
            Kind::Notice(Notice::Damage) => self.damaged_lines += 1,
            _ => {}
        }
        let turn = &mut self.turns[entry.turn.index()];
        turn.entries.push(id);
        self.reshapes += u32::from(!turn.children.is_empty());
        if let Some(exchange) = entry.exchange {
            let exchange = &mut self.exchanges[exchange.index()];
            exchange.turn_length = turn.entries.len() as u32;
            if !matches!(entry.kind(), Kind::Notice(_)) {
                exchange.blocks.push(id);
            }
        }
        if let (Kind::Call(Tool::Advisor), Some(exchange)) = (entry.kind(), entry.exchange) {
            self.revised.push(exchange);
        }
        self.entries.push(entry);
        id
    }

    /// Hides a notice that has stopped being true.
    pub(super) fn retire(&mut self, notice: EntryId) {
        self.entries[notice.index()].skeleton.marks |= Marks::RETRACTED;
        self.reshapes += 1;
    }

    pub(super) fn set_reply(&mut self, id: ExchangeId, mut reply: Reply) {
        if let (None, Some(reply_id)) = (&self[id].reply.id, &reply.id) {
            let first = *self
                .links
                .reply_ids
                .entry((self[id].source, Digest::of(reply_id)))
                .or_insert(id);
            if first != id {
                self.exchanges[id.index()].shares_id = true;
                if !std::mem::replace(&mut self.exchanges[first.index()].shares_id, true) {
                    self.revised.push(first);
                }
            }
        }
        // One allocation serves a whole run of responses from the same model.
        let previous = id
            .index()
            .checked_sub(1)
            .map(|previous| &self.exchanges[previous].reply.model);
        if let Some(same) = previous.filter(|model| **model == reply.model) {
            reply.model.clone_from(same);
        }
        reply.billable_refusal = reply.billable_refusal.or(self[id].reply.billable_refusal);
        reply
            .envelope
            .iter()
            .for_each(|envelope| self.count_inline(envelope));
        self.exchanges[id.index()].reply = reply;
        self.revised.push(id);
    }

    pub(super) fn end(
        &mut self,
        id: ExchangeId,
        failure: Option<Box<Failure>>,
        at: Option<Timestamp>,
    ) {
        let exchange = &mut self.exchanges[id.index()];
        if exchange.is_open() {
            exchange.state = failure.map_or(State::Done, State::Failed);
            exchange.last_heard = exchange.last_heard.max(at);
        }
        if let Some(WireLog::Kept(lines)) = exchange.traffic.as_ref().map(|traffic| &traffic.wire) {
            self.inline_bytes += lines.len();
        }
        let ended_badly = exchange.failure().is_some()
            || exchange.reply.stop.is_some_and(|stop| !stop.is_ordinary());
        if ended_badly && exchange.outcome.is_none() {
            let (turn, notice) = (
                exchange.turn,
                Block::notice(Notice::Outcome, "", exchange.line),
            );
            self.exchanges[id.index()].outcome =
                Some(self.add_block(turn, Role::System, Some(id), notice, at));
        }
        self.revised.push(id);
    }
}
