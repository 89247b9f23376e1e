//! Claude Code session logs.
//!
//! Records form a tree, but most of its forks are parallel tools and hooks. So a record joins its
//! parent's turn, in file order, and only a prompt opens a new turn and can start a branch.

mod glance;
mod record;

use foldhash::{HashMap, HashSet};
use serde_json::value::RawValue;

use self::glance::{Frame, Glance};
use self::record::{Parent, Record};
use super::{Output, Unreadable};
use crate::model::*;
use crate::transcript::Need;

/// The calls that started sub-agents, by whatever names the sub-agent's own records use.
#[derive(Default)]
pub struct Delegations {
    calls: HashSet<Digest>,
    by_prompt: HashMap<Digest, Digest>,
    by_agent: HashMap<Digest, Digest>,
}

#[derive(Clone, Copy)]
struct Node {
    place: Place,
    /// The parent's position in `Log::nodes`, which is always lower.
    parent: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
struct Place {
    thread: ThreadKey,
    turn: TurnKey,
}

struct Response {
    request: RequestKey,
    request_id: Option<Digest>,
    prompt_tokens: Option<u64>,
    completeness: (bool, u64),
    /// The counts of `Log::prompts` and `Log::user_lines` at its latest line.
    heard_at: (u32, u32),
}

#[derive(Default)]
pub struct Log {
    is_companion: bool,
    nodes: Vec<Node>,
    by_uuid: HashMap<Digest, u32>,
    responses: HashMap<Digest, Response>,
    unended: Option<RequestKey>,
    /// Server calls that await a result, with their node and their response.
    pending: HashMap<Digest, (u32, RequestKey)>,
    /// Where the latest record went: of the file's own chain, and of a sidechain inside it.
    latest: [Option<Place>; 2],
    /// The file began with a sidechain record, so it is a sub-agent's own.
    is_agent_file: Option<bool>,
    /// A turn that only holds what came before the first prompt.
    preamble: Option<TurnKey>,
    prompts: u32,
    user_lines: u32,
    knows_project: bool,
    frame: Frame,
}

impl Log {
    pub fn new(is_companion: bool) -> Self {
        Self {
            is_companion,
            ..Self::default()
        }
    }

    /// Whether a line can be left unparsed for this job.
    pub fn passes_over(&mut self, line: &[u8], need: &Need) -> bool {
        match need {
            Need::Everything => false,
            Need::Mentions(query) => !query.may_match(line),
            Need::Costs if let Some(uuid) = self.frame.repeated_by(line) => {
                self.by_uuid
                    .entry(Digest::of(uuid))
                    .or_insert(self.nodes.len().saturating_sub(1) as u32);
                true
            }
            Need::Costs => {
                self.frame.forget();
                let glance = glance::glance(line);
                self.user_lines += u32::from(glance == Glance::ToolResult);
                glance != Glance::Wanted
            }
        }
    }

    pub fn read(
        &mut self,
        line: &str,
        origin: &Origin,
        out: &mut Output,
    ) -> Result<(), Unreadable> {
        let record: Record = serde_json::from_str(line)?;
        let uuid = record.uuid.as_deref().map(Digest::of);
        let at = record.timestamp.as_deref().and_then(Timestamp::parse);
        if uuid.is_some_and(|uuid| self.by_uuid.contains_key(&uuid)) {
            // A resumed session repeats records, and the repeat may have the final usage.
            if let Some(message) = record
                .message
                .as_ref()
                .filter(|message| message.usage.is_some())
            {
                self.report(
                    Digest::of(message.id.as_deref()),
                    Reply::new(message, line, origin),
                    None,
                    out,
                );
            }
            return Ok(());
        }
        self.learn_facts(&record, out);
        let blocks = record
            .message
            .as_ref()
            .map(|message| message.content.blocks(line))
            .unwrap_or_default();
        let scan = if record.harness().is_some() {
            Scanned::skeleton
        } else {
            Scanned::user_skeleton
        };
        let inputs = blocks.iter().filter(|_| &*record.kind == "user");
        let inputs: Vec<_> = inputs
            .map(|block| (block.json, scan(block).written_by(record.harness())))
            .collect();
        let has_results = inputs
            .iter()
            .any(|(_, skeleton)| matches!(skeleton.kind, Kind::Result(_)));
        let prompt = inputs
            .iter()
            .find(|(_, skeleton)| skeleton.opens_turn())
            .map(|(block, _)| *block);
        let prompt = prompt.filter(|_| !has_results && record.harness().is_none());
        let node = self.place(&record, prompt, at, origin, out);
        if let Some(uuid) = uuid {
            self.by_uuid.insert(uuid, self.nodes.len() as u32);
            self.nodes.push(node);
        }
        let turn = node.place.turn;
        match (&*record.kind, &record.message) {
            ("user", Some(_)) => {
                self.pause(out);
                (self.prompts, self.user_lines) = (
                    self.prompts + u32::from(prompt.is_some()),
                    self.user_lines + 1,
                );
                for (block, skeleton) in inputs {
                    out.delegations
                        .note_result(&skeleton, record.tool_use_result);
                    out.sink.emit(
                        at,
                        Change::Entry {
                            turn,
                            role: Role::User,
                            request: None,
                            block: Block::new(skeleton, block, origin),
                        },
                    );
                }
            }
            ("assistant", Some(_)) if record.is_api_error_message == Some(true) => {
                out.notice(at, turn, Block::record(Notice::Error, origin, line));
            }
            ("assistant", Some(message)) => {
                let is_synthetic = message.model.as_deref() == Some("<synthetic>");
                let request = (!is_synthetic)
                    .then(|| self.response(&record, message, (line, origin), turn, at, out));
                let was_refused = message.stop_reason.as_deref() == Some("refusal");
                let needs_only_usage = matches!(out.need, Need::Costs) && !was_refused;
                if let (true, Some(id), [only], Some(uuid)) = (
                    needs_only_usage && !is_synthetic,
                    &message.id,
                    &blocks[..],
                    &record.uuid,
                ) {
                    self.frame.learn(origin.text, id, only.json, uuid);
                }
                for scanned in blocks
                    .iter()
                    .filter(|block| !needs_only_usage || block.is_server_side())
                {
                    let mut block = Block::read(scanned, origin);
                    out.delegations.note_call(&block.skeleton, scanned.json);
                    self.follow_server_call(&mut block.skeleton, node, request, &out.need);
                    out.sink.emit(
                        at,
                        Change::Entry {
                            turn,
                            role: Role::Assistant,
                            request,
                            block,
                        },
                    );
                }
            }
            _ => {
                let (notice, marks) = record.notice();
                let mut block = Block::record(notice, origin, line);
                block.skeleton.marks |= marks;
                out.notice(at, turn, block);
            }
        }
        Ok(())
    }

    fn learn_facts(&mut self, record: &Record, out: &mut Output) {
        if self.is_companion {
            return;
        }
        if let Some((text, chosen)) = record.title() {
            out.sink
                .emit(None, Change::Fact(Fact::Title { text, chosen }));
        }
        if let Some(folder) = record.cwd.as_deref().filter(|_| !self.knows_project) {
            self.knows_project = true;
            out.sink
                .emit(None, Change::Fact(Fact::Project(folder.into())));
            if let Some(session) = record.session_id.as_deref() {
                out.sink
                    .emit(None, Change::Fact(Fact::Session(session.into())));
            }
        }
    }

    /// Finds the record's turn, opening a turn or a thread if it begins one.
    fn place(
        &mut self,
        record: &Record,
        prompt: Option<&str>,
        at: Option<Timestamp>,
        origin: &Origin,
        out: &mut Output,
    ) -> Node {
        let is_sidechain = record
            .is_sidechain
            .map(|flag| flag && !*self.is_agent_file.get_or_insert(flag));
        self.is_agent_file = self.is_agent_file.or(record.is_sidechain);
        let chain = usize::from(is_sidechain == Some(true));
        let link = if record.parent_uuid == Parent::Root
            && record.logical_parent_uuid != Parent::Unstated
        {
            record.logical_parent_uuid
        } else {
            record.parent_uuid
        };
        let parent = if let Parent::Record(uuid) = link {
            self.by_uuid.get(&uuid).copied()
        } else {
            None
        };
        let starts_sidechain = chain == 1 && link == Parent::Root && prompt.is_some();
        let after = parent
            .map(|parent| self.nodes[parent as usize].place)
            .or(self.latest[chain].filter(|_| !starts_sidechain));
        let mut place = after.unwrap_or_else(|| {
            let thread = out.threader.keys.thread();
            if chain == 1 || self.is_companion {
                out.sink.emit(
                    at,
                    Change::SubAgent {
                        thread,
                        call: out.delegations.caller(record, prompt),
                    },
                );
            }
            let turn = out.open_turn(at, thread, None);
            self.preamble = Some(turn);
            Place { thread, turn }
        });
        let is_first_prompt =
            prompt.is_some() && self.preamble.take() == Some(place.turn) && parent.is_none();
        if prompt.is_some() && !is_first_prompt {
            place.turn = out.open_turn(at, place.thread, Some(place.turn));
            let warning = match link {
                Parent::Root => Some((Notice::Compacted, "a new conversation starts here")),
                Parent::Record(_) if parent.is_none() => Some((
                    Notice::Info,
                    "the record before this prompt is not in the file",
                )),
                _ => None,
            };
            if let Some((notice, text)) = warning.filter(|_| matches!(out.need, Need::Everything)) {
                out.notice(at, place.turn, Block::notice(notice, text, origin.line));
            }
        }
        self.latest[chain] = Some(place);
        Node { place, parent }
    }

    /// The response that a line belongs to. Lines share a message id, but so may all of a gateway's responses.
    fn response<'a>(
        &mut self,
        record: &Record,
        message: &MessageFields<'a>,
        (line, origin): (&'a str, &Origin),
        turn: TurnKey,
        at: Option<Timestamp>,
        out: &mut Output,
    ) -> RequestKey {
        let reply = Reply::new(message, line, origin);
        let (id, request_id) = (
            Digest::of(message.id.as_deref()),
            record.request_id.as_deref().map(Digest::of),
        );
        let prompt_tokens = reply.usage.as_ref().map(|usage| usage.top_level().prompt());
        let now = (self.prompts, self.user_lines);
        let continues = |earlier: &Response| match earlier.request_id.zip(request_id) {
            Some((one, other)) if one != other => false,
            None if message.id.is_none() => false,
            _ if self
                .pending
                .values()
                .any(|(_, request)| *request == earlier.request) =>
            {
                true
            }
            _ if earlier.heard_at.0 != now.0 => {
                request_id.is_some() && earlier.prompt_tokens == prompt_tokens
            }
            _ => {
                earlier.prompt_tokens == prompt_tokens
                    || earlier.heard_at.1 == now.1
                    || (request_id.is_some() && !earlier.completeness.0)
            }
        };
        let known = self
            .responses
            .get(&id)
            .filter(|earlier| continues(earlier))
            .map(|earlier| earlier.request);
        if known != self.unended {
            self.pause(out);
        }
        let request = known.unwrap_or_else(|| {
            let request = out.open_request(at, turn, record.advisor_model.as_deref(), origin);
            self.responses.insert(
                id,
                Response {
                    request,
                    request_id,
                    prompt_tokens,
                    completeness: (false, 0),
                    heard_at: now,
                },
            );
            request
        });
        self.responses.entry(id).and_modify(|response| {
            (response.heard_at, response.prompt_tokens) = (now, prompt_tokens)
        });
        self.report(id, reply, at, out);
        self.unended = Some(request);
        request
    }

    /// Passes on an account of a response unless it only repeats the one before.
    fn report(&mut self, id: Digest, reply: Reply, at: Option<Timestamp>, out: &mut Output) {
        let Some(response) = self.responses.get_mut(&id) else {
            return;
        };
        let completeness = reply.completeness();
        if completeness > response.completeness
            || completeness == (false, 0)
            || reply.billable_refusal.is_some()
        {
            response.completeness = completeness.max(response.completeness);
            out.sink.emit(
                at,
                Change::Reply {
                    request: response.request,
                    reply: reply.into(),
                },
            );
        }
    }

    /// Marks a server result whose chain of parents passes its own response's call by.
    fn follow_server_call(
        &mut self,
        skeleton: &mut Skeleton,
        node: Node,
        request: Option<RequestKey>,
        need: &Need,
    ) {
        match (skeleton.kind, request) {
            (Kind::Call(Tool::Server | Tool::Advisor), Some(request)) => {
                self.pending.retain(|_, (_, earlier)| *earlier == request);
                self.pending.insert(
                    skeleton.call,
                    (self.nodes.len().saturating_sub(1) as u32, request),
                );
            }
            (Kind::Result(_), _) => {
                let Some((call, made_in)) = self.pending.remove(&skeleton.call) else {
                    return;
                };
                let mut chain =
                    std::iter::successors(node.parent, |&index| self.nodes[index as usize].parent);
                let is_own_line = call as usize + 1 == self.nodes.len();
                let astray = Some(made_in) == request
                    && !is_own_line
                    && chain
                        .find(|&index| index <= call)
                        .is_some_and(|index| index != call);
                skeleton
                    .marks
                    .set(Marks::ASTRAY, astray && matches!(need, Need::Everything));
            }
            _ => {}
        }
    }

    pub fn pause(&mut self, out: &mut Output) {
        if let Some(request) = self.unended.take() {
            out.sink.emit(
                None,
                Change::End {
                    request,
                    failure: None,
                },
            );
        }
    }
}

impl Delegations {
    fn note_call(&mut self, skeleton: &Skeleton, block: &str) {
        if skeleton.is(Marks::DELEGATES) {
            self.calls.insert(skeleton.call);
            let prompt =
                json::field(block, "input").and_then(|input| json::text_field(input, "prompt"));
            self.by_prompt
                .extend(prompt.map(|prompt| (Digest::of(&*prompt), skeleton.call)));
        }
    }

    fn note_result(&mut self, skeleton: &Skeleton, details: Option<&RawValue>) {
        let details = details.filter(|_| self.calls.contains(&skeleton.call));
        let agent = details.and_then(|details| json::text_field(details.get(), "agentId"));
        self.by_agent
            .extend(agent.map(|agent| (Digest::of(&*agent), skeleton.call)));
    }

    /// A sub-agent that is still running has no result to name it, but its first prompt is the call's.
    fn caller(&self, first: &Record, prompt: Option<&str>) -> Option<Digest> {
        let by_agent = first
            .agent_id
            .as_deref()
            .and_then(|agent| self.by_agent.get(&Digest::of(agent)));
        let text = || {
            prompt.and_then(|block| json::string(block).or_else(|| json::text_field(block, "text")))
        };
        by_agent
            .or_else(|| self.by_prompt.get(&Digest::of(&*text()?)))
            .copied()
    }
}
