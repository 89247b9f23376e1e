//! Giving a request its thread and turn, and showing the messages that are new in it.

use super::matching::{Outline, Predecessor, Seen};
use super::{AgentState, Keys, Threader};
use crate::json;
use crate::model::headers::owner_in;
use crate::model::{
    Digest, Harness, Kind, Notice, Origin, Owner, RequestKey, Role, Scanned, SidePurpose, Skeleton,
    ThreadKey, TurnKey, blocks_of,
};
use crate::timestamp::Timestamp;
use crate::transcript::http::side_request;
use crate::transcript::journal::record::{self, Record};
use crate::transcript::journal::sink::{EventSink, Parts, Placement};

/// How Claude Code begins the text that stands in for a compacted history, with its opening quote.
const SUMMARY_OPENING: &str = "\"This session is being continued from a previous conversation";

/// Writes the turns and inputs that lead up to one request.
struct TurnWriter<'a> {
    sink: &'a mut EventSink,
    origin: &'a Origin<'a>,
    at: Option<Timestamp>,
    thread: ThreadKey,
    /// The turn that the next one follows, and the request after which it does.
    parent: Option<TurnKey>,
    fork: Option<RequestKey>,
    /// The turn that takes more inputs, if there is one.
    current: Option<TurnKey>,
}

impl Threader {
    /// Records a request in the conversation that it continues, or else in a new one.
    pub fn request(
        &mut self,
        sink: &mut EventSink,
        at: Option<Timestamp>,
        parts: &Parts,
        origin: &Origin,
    ) -> RequestKey {
        sink.add_secrets(&parts.secrets());

        let owner = owner_in(parts.headers);
        let outline = self.requests.outline(parts, owner);
        let purpose = self.side_purpose(parts, owner);
        let request = self.keys.request();

        let place = match self.requests.failed_attempt(&outline) {
            Some(failed) => Placement {
                request,
                after: Some(failed.request),
                ..failed
            },
            None => {
                let writer = TurnWriter::new(sink, origin, at);
                self.place(writer, request, &outline, owner, purpose)
            }
        };
        sink.write_request(at, place, parts, origin);

        if purpose.is_some() {
            self.requests.add_unmatched(Seen::alone(place));
            return request;
        }

        self.requests.add(place, &outline);
        self.latest_in_turn.insert(place.turn, request);
        self.note_agent(owner, place, parts);
        request
    }

    /// Records a request's messages as a transcript's first conversation, and returns the last turn.
    pub fn history(sink: &mut EventSink, at: Timestamp, parts: &Parts) -> TurnKey {
        sink.add_secrets(&parts.secrets());

        let mut threader = Self::default();
        let owner = Owner::default();
        let outline = threader.requests.outline(parts, owner);
        let origin = Origin::default();
        let writer = TurnWriter::new(sink, &origin, Some(at));
        threader
            .place(writer, RequestKey::default(), &outline, owner, None)
            .turn
    }

    fn side_purpose(&self, parts: &Parts, owner: Owner) -> Option<SidePurpose> {
        let purpose = side_request::purpose_of(parts, owner.session.is_some());

        // An agent that has tools does not give them up to ask one question.
        let agent_has_tools = self.agents.get(&owner).is_some_and(|agent| agent.has_tools);
        if purpose.is_none() && agent_has_tools && side_request::is_lone_question(parts) {
            return Some(SidePurpose::Other);
        }
        purpose
    }

    /// Records an agent's latest request, unless that is in another thread than its earlier ones.
    ///
    /// A sub-agent of an older client has no id, and must not pass for its parent.
    fn note_agent(&mut self, owner: Owner, latest: Placement, parts: &Parts) {
        let known = self.agents.get(&owner);
        if owner.session.is_some() && known.is_none_or(|agent| agent.latest.thread == latest.thread)
        {
            self.agents.insert(
                owner,
                AgentState {
                    latest,
                    has_tools: side_request::has_tools(parts),
                },
            );
        }
    }

    fn place(
        &mut self,
        mut writer: TurnWriter,
        request: RequestKey,
        outline: &Outline,
        owner: Owner,
        purpose: Option<SidePurpose>,
    ) -> Placement {
        let predecessor = self.requests.predecessor(outline);
        let mut after = predecessor.map(|predecessor| predecessor.place.request);

        match predecessor {
            Some(Predecessor { place, .. }) => {
                writer.follow(place);
                if purpose.is_none() && self.is_at_tip(place) {
                    writer.current = Some(place.turn);
                }
            }
            None if purpose.is_some() => writer.thread = self.keys.thread(),
            None => after = self.start_history(&mut writer, outline, owner),
        }

        if let Some(purpose) = purpose {
            let turn = writer.open_turn(&mut self.keys);
            writer.write(Record::Side { turn, purpose });
        }

        let known = predecessor.map_or(0, |predecessor| predecessor.known_messages);
        let mut has_answer = predecessor.is_some() && purpose.is_none();
        for (message, &role) in outline.messages.iter().zip(&outline.roles).skip(known) {
            let inputs = inputs_of(message, role, owner);
            let is_prompt = role == Role::User && is_prompt(&inputs);
            if is_prompt && has_answer && purpose.is_none() {
                writer.current = None;
            }
            has_answer = role == Role::Assistant || (has_answer && !is_prompt);

            let turn = writer.turn(&mut self.keys);
            for Input { block, skeleton } in inputs {
                writer.write(Record::Input {
                    turn,
                    role,
                    harness: skeleton.harness(),
                    block: record::raw(block),
                });
            }
        }

        Placement {
            request,
            thread: writer.thread,
            turn: writer.turn(&mut self.keys),
            after,
        }
    }

    /// Whether nothing has followed this request yet.
    fn is_at_tip(&self, place: Placement) -> bool {
        let is_latest = self.latest_in_turn.get(&place.turn) == Some(&place.request);
        is_latest
            && self
                .requests
                .get(place.request)
                .is_some_and(|seen| !seen.is_continued)
    }

    /// Places a request that continues none. Returns the request before it in its thread, if any.
    fn start_history(
        &mut self,
        writer: &mut TurnWriter,
        outline: &Outline,
        owner: Owner,
    ) -> Option<RequestKey> {
        let known_agent = self.agents.get(&owner).copied();
        let call = if known_agent.is_some() && owner.agent.is_some() {
            None
        } else {
            self.take_delegation(outline, owner)
        };

        // The same agent with another history has compacted it, or gone back to its start.
        if let Some(agent) = known_agent
            && call.is_none()
        {
            writer.follow(agent.latest);
            let turn = writer.open_turn(&mut self.keys);
            let text = record::text("the client starts its history again here");
            writer.write(Record::Notice {
                turn,
                kind: Notice::Compacted,
                text,
            });
            return Some(agent.latest.request);
        }

        writer.thread = self.keys.thread();
        if call.is_some() || owner.agent.is_some() {
            let call = call.as_deref().map(record::text);
            writer.write(Record::SubAgent {
                conversation: writer.thread,
                call,
            });
        }
        None
    }

    /// The id of the call that started the sub-agent whose first request this is.
    ///
    /// The request ends with the call's prompt, or for a fork of its parent, goes on from the call itself.
    fn take_delegation(&mut self, outline: &Outline, owner: Owner) -> Option<String> {
        if self.delegations.is_empty() {
            return None;
        }

        let mut prompts = Vec::new();
        for block in outline.last_blocks_of(Role::User) {
            let text = json::string(block).or_else(|| json::text_field(block, "text"));
            prompts.extend(text.map(|text| Digest::of(text.trim())));
        }
        let mut call_ids = Vec::new();
        if owner.agent.is_some() {
            let blocks = outline.last_blocks_of(Role::Assistant).into_iter();
            call_ids.extend(blocks.filter_map(|block| json::text_field(block, "id")));
        }

        let position = self.delegations.iter().position(|delegation| {
            prompts.contains(&delegation.prompt)
                || call_ids.iter().any(|id| *id == delegation.call_id)
        })?;
        Some(self.delegations.remove(position).call_id)
    }
}

impl<'a> TurnWriter<'a> {
    fn new(sink: &'a mut EventSink, origin: &'a Origin<'a>, at: Option<Timestamp>) -> Self {
        Self {
            sink,
            origin,
            at,
            thread: ThreadKey::default(),
            parent: None,
            fork: None,
            current: None,
        }
    }

    fn write(&mut self, record: Record) {
        self.sink.write(self.at, record, self.origin);
    }

    fn follow(&mut self, earlier: Placement) {
        self.thread = earlier.thread;
        self.parent = Some(earlier.turn);
        self.fork = Some(earlier.request);
    }

    fn open_turn(&mut self, keys: &mut Keys) -> TurnKey {
        let turn = keys.turn();
        let parent = self.parent.replace(turn);
        let fork = self.fork.take();

        self.write(Record::Turn {
            turn,
            conversation: self.thread,
            parent,
            fork,
        });
        self.current = Some(turn);
        turn
    }

    fn turn(&mut self, keys: &mut Keys) -> TurnKey {
        match self.current {
            Some(turn) => turn,
            None => self.open_turn(keys),
        }
    }
}

/// A block of a request's message.
struct Input<'a> {
    block: &'a str,
    skeleton: Skeleton,
}

fn inputs_of(message: &str, role: Role, owner: Owner) -> Vec<Input<'_>> {
    let mut inputs = Vec::new();
    for block in blocks_of(message) {
        let scanned = Scanned::of(block);
        let skeleton = if role == Role::Assistant {
            scanned.skeleton()
        } else {
            scanned.user_skeleton()
        };
        let harness = match role {
            Role::User if block.contains(SUMMARY_OPENING) => Some(Harness::Summary),
            // Only Claude Code names its session, and its system messages are what its log keeps as attachments.
            Role::System if owner.session.is_some() => Some(Harness::Reminder),
            Role::User | Role::System | Role::Assistant => None,
        };
        inputs.push(Input {
            block,
            skeleton: skeleton.written_by(harness),
        });
    }
    inputs
}

/// Words beside a tool result were typed while the tool ran, and begin no turn.
fn is_prompt(inputs: &[Input]) -> bool {
    let has_results = inputs
        .iter()
        .any(|input| matches!(input.skeleton.kind, Kind::Result(_)));
    !has_results && inputs.iter().any(|input| input.skeleton.opens_turn())
}
