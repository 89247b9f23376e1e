//! Putting responses together from the lines that each hold one of their blocks.

use std::num::NonZeroU32;

use foldhash::HashMap;

use super::Line;
use super::nodes::NodeId;
use super::tree::{Placed, Tree};
use crate::model::compact::{Keyed, KeyedList, keep_within};
use crate::model::{
    Change, Completeness, Digest, Kind, Marks, MessageFields, Reply, RequestKey, Skeleton, Tool,
    TurnKey,
};
use crate::timestamp::Timestamp;
use crate::transcript::formats::Output;
use crate::transcript::formats::output::RequestFacts;

/// How many lines of the user's there have been.
#[derive(Clone, Copy, Default)]
struct UserLines {
    all: u32,
    prompts: u32,
}

/// Enough of a number to tell it from that of another response with the same message id.
#[derive(Clone, Copy, PartialEq)]
struct Mark(NonZeroU32);

impl Mark {
    fn of(number: u64) -> Self {
        let remainder = number % u64::from(u32::MAX);
        Self(NonZeroU32::MIN.saturating_add(remainder as u32))
    }

    fn of_prompt(reply: &Reply) -> Option<Self> {
        Some(Self::of(reply.usage.as_ref()?.top_level().prompt()))
    }
}

/// What is needed to tell whether a later line is part of a response.
struct Response {
    message_id: Digest,
    request: RequestKey,
    request_id: Option<Mark>,
    prompt_tokens: Option<Mark>,
    /// These two are its completeness, which as a struct would add padding.
    is_final: bool,
    tokens: u64,
    /// The count at its latest line.
    user_lines: UserLines,
}

const _: () = keep_within::<Response>(40);

impl Keyed for Response {
    fn key(&self) -> Digest {
        self.message_id
    }
}

/// The server calls that await their results. Only the latest response to make any can have them.
#[derive(Default)]
struct PendingCalls {
    request: RequestKey,
    nodes: HashMap<Digest, NodeId>,
}

/// The responses of one agent's lines.
#[derive(Default)]
pub struct Responses {
    /// The latest one with each message id.
    list: KeyedList<Response>,
    unended: Option<RequestKey>,
    pending_calls: PendingCalls,
    user_lines: UserLines,
}

impl Responses {
    pub fn note_tool_result(&mut self) {
        self.user_lines.all += 1;
    }

    pub fn note_prompt(&mut self) {
        self.user_lines.all += 1;
        self.user_lines.prompts += 1;
    }

    /// Ends the latest response. A later line may still add to it.
    pub fn end(&mut self, out: &mut Output) {
        if let Some(request) = self.unended.take() {
            out.end(request);
        }
    }

    /// The request that a line's message answers. `facts` is asked only if the line opens one.
    pub fn request_for<'a>(
        &mut self,
        line: &Line<'a>,
        message: &MessageFields<'a>,
        turn: TurnKey,
        facts: impl FnOnce() -> RequestFacts<'a>,
        out: &mut Output,
    ) -> RequestKey {
        let reply = Reply::new(message, line.text, line.origin);
        let message_id = Digest::of(message.id.as_deref());
        let mut latest = Response {
            message_id,
            request: RequestKey::default(),
            request_id: line.record.request_id.map(|Digest(id)| Mark::of(id)),
            prompt_tokens: Mark::of_prompt(&reply),
            is_final: false,
            tokens: 0,
            user_lines: self.user_lines,
        };

        let has_an_id = message.id.is_some() || latest.request_id.is_some();
        let position = self.list.position_of(message_id);
        let earlier = position
            .map(|position| &self.list[position])
            .filter(|earlier| has_an_id && self.is_continued(earlier, &latest));
        match earlier {
            Some(earlier) => {
                latest.request = earlier.request;
                latest.request_id = earlier.request_id;
                latest.is_final = earlier.is_final;
                latest.tokens = earlier.tokens;
                if self.unended != Some(latest.request) {
                    self.end(out);
                }
            }
            None => {
                self.end(out);
                latest.request = out.open_request(line.at, turn, facts(), line.origin);
            }
        }

        let request = latest.request;
        latest.report(reply, line.at, out);
        match position {
            Some(position) => self.list[position] = latest,
            None => self.list.push(latest),
        }
        self.unended = Some(request);
        request
    }

    /// Lines share a message id, but so may all of a gateway's responses.
    fn is_continued(&self, earlier: &Response, line: &Response) -> bool {
        let has_request_id = line.request_id.is_some();
        if has_request_id && earlier.request_id.is_some() && earlier.request_id != line.request_id {
            return false;
        }
        if self.pending_calls.request == earlier.request && !self.pending_calls.nodes.is_empty() {
            return true;
        }

        let same_prompt = earlier.prompt_tokens == line.prompt_tokens;
        if earlier.user_lines.prompts != line.user_lines.prompts {
            return has_request_id && same_prompt;
        }
        let is_adjacent = earlier.user_lines.all == line.user_lines.all;
        same_prompt || is_adjacent || (has_request_id && !earlier.is_final)
    }

    /// Updates a response's usage from a repeated record.
    ///
    /// A record that is written again may have the final usage that it lacked.
    pub fn read_repeat<'a>(
        &mut self,
        line: &Line<'a>,
        message: &MessageFields<'a>,
        out: &mut Output,
    ) {
        let Some(position) = self.list.position_of(Digest::of(message.id.as_deref())) else {
            return;
        };
        let response = &mut self.list[position];

        // With a gateway's id, the latest response of that id may be another.
        let reply = Reply::new(message, line.text, line.origin);
        let prompt_tokens = Mark::of_prompt(&reply);
        if prompt_tokens.is_some()
            && (prompt_tokens == response.prompt_tokens || !response.is_final)
        {
            response.report(reply, None, out);
        }
    }

    /// Marks a server result whose chain of parents passes its own response's call by.
    pub fn follow_server_call(
        &mut self,
        skeleton: &mut Skeleton,
        placed: Placed,
        request: RequestKey,
        tree: &Tree,
    ) {
        match skeleton.kind {
            Kind::Call(Tool::Server | Tool::Advisor) => {
                if self.pending_calls.request != request {
                    self.pending_calls = PendingCalls {
                        request,
                        ..PendingCalls::default()
                    };
                }
                self.pending_calls.nodes.insert(skeleton.call, placed.node);
            }
            Kind::Result(_) => {
                if let Some(call) = self.pending_calls.nodes.remove(&skeleton.call)
                    && self.pending_calls.request == request
                    && call != placed.node
                {
                    skeleton
                        .marks
                        .set(Marks::ASTRAY, tree.passes_by(placed.parent, call));
                }
            }
            _ => {}
        }
    }
}

impl Response {
    /// Passes on an account of the response, unless it only repeats the one before.
    fn report(&mut self, reply: Reply, at: Option<Timestamp>, out: &mut Output) {
        let completeness = reply.completeness();
        let has_no_usage = completeness == Completeness::default();

        let so_far = Completeness {
            is_final: self.is_final,
            tokens: self.tokens,
        };
        if completeness > so_far || has_no_usage || reply.billable_refusal.is_some() {
            Completeness {
                is_final: self.is_final,
                tokens: self.tokens,
            } = completeness.max(so_far);
            out.emit(
                at,
                Change::Reply {
                    request: self.request,
                    reply: reply.into(),
                },
            );
        }
    }
}
