//! Threads HTTP exchanges into conversations. Captures and the proxy both come through here.
//!
//! A request continues an earlier one if it begins with that one's messages and then repeats its answer.

use foldhash::HashMap;

use super::journal::record::{self, Record};
use super::journal::sink::{EventSink, Parts, Placement};
use crate::model::history::meaning;
use crate::model::*;

/// What an answer said, however a client cuts it into blocks when it sends it back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Gist(u64);

impl Gist {
    fn add_text(&mut self, text: &str) {
        const FNV_PRIME: u64 = 0x100_0000_01b3;
        for byte in text.bytes().filter(|byte| !byte.is_ascii_whitespace()) {
            self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(FNV_PRIME);
        }
    }

    fn add_block(&mut self, block: &str) {
        let fields = json::fields(block);
        let telling = json::find(&fields, "text")
            .or(json::find(&fields, "id"))
            .unwrap_or(block);
        self.add_text(&json::string(telling).unwrap_or_default());
    }

    fn add_message(&mut self, message: &str) {
        blocks_of(message)
            .into_iter()
            .for_each(|block| self.add_block(block));
    }
}

#[derive(Debug)]
struct Seen {
    place: Placement,
    /// Its messages, less any trailing ones of the assistant's that it asked to have continued.
    question: Digest,
    system: Digest,
    answer: Gist,
    answered: bool,
    stopped: bool,
    ended: bool,
    continued: bool,
}

#[derive(Debug, Default)]
pub struct Threader {
    seen: HashMap<RequestKey, Seen>,
    by_question: HashMap<Digest, Vec<RequestKey>>,
    latest_in_turn: HashMap<TurnKey, RequestKey>,
    /// Each message is repeated by every later request, and is only taken apart the first time.
    meanings: HashMap<Digest, (Role, Digest)>,
    pub keys: Keys,
}

/// Hands out keys that have not been used.
#[derive(Clone, Copy, Debug, Default)]
pub struct Keys {
    threads: u32,
    turns: u32,
    requests: u32,
}

impl Keys {
    pub fn thread(&mut self) -> ThreadKey {
        ThreadKey(take(&mut self.threads))
    }

    pub fn turn(&mut self) -> TurnKey {
        TurnKey(take(&mut self.turns))
    }

    pub fn request(&mut self) -> RequestKey {
        RequestKey(take(&mut self.requests))
    }

    pub fn next_request(&self) -> RequestKey {
        RequestKey(self.requests)
    }
}

fn take(counter: &mut u32) -> u32 {
    std::mem::replace(counter, *counter + 1)
}

impl Threader {
    pub fn request(
        &mut self,
        sink: &mut EventSink,
        at: Option<Timestamp>,
        parts: &Parts,
        origin: &Origin,
    ) -> RequestKey {
        let (mut roles, mut prefixes) = (Vec::new(), vec![Digest::default()]);
        for message in &parts.messages {
            let (role, meaning) = *self
                .meanings
                .entry(Digest::of(message))
                .or_insert_with(|| (role_of(message), meaning(message)));
            prefixes.push(Digest::of((prefixes[roles.len()], meaning)));
            roles.push(role);
        }
        let system = json::find(&parts.fields, "system")
            .map(meaning)
            .unwrap_or_default();
        let asked = roles
            .iter()
            .rposition(|role| *role != Role::Assistant)
            .map_or(0, |last| last + 1);
        let mut answer = Gist::default();
        parts.messages[asked..]
            .iter()
            .for_each(|message| answer.add_message(message));

        let request = self.keys.request();
        let place = if let Some(failed) = self.retried(prefixes[asked], system, answer) {
            Placement {
                request,
                after: Some(failed.request),
                ..failed
            }
        } else {
            let (earlier, known) = self.predecessor(parts, &roles, &prefixes, system).unzip();
            let unknown = known.unwrap_or(0);
            self.show_new_messages(
                sink,
                at,
                request,
                earlier,
                (&parts.messages[unknown..], &roles[unknown..]),
                origin,
            )
        };
        if let Some(earlier) = place.after.and_then(|key| self.seen.get_mut(&key)) {
            earlier.continued = true;
        }
        sink.write_request(at, place, parts, origin);
        let question = prefixes[asked];
        self.seen.insert(
            request,
            Seen {
                place,
                question,
                system,
                answer,
                answered: false,
                stopped: false,
                ended: false,
                continued: false,
            },
        );
        self.by_question.entry(question).or_default().push(request);
        self.latest_in_turn.insert(place.turn, request);
        request
    }

    fn candidates(&self, question: Digest) -> impl Iterator<Item = &Seen> {
        const MOST_RECENT: usize = 2000;
        let keys = self
            .by_question
            .get(&question)
            .into_iter()
            .flatten()
            .rev()
            .take(MOST_RECENT);
        keys.filter_map(|key| self.seen.get(key))
            .filter(move |seen| seen.question == question)
    }

    /// The same request, made before, that ended with no answer.
    fn retried(&self, question: Digest, system: Digest, so_far: Gist) -> Option<Placement> {
        let failed = |seen: &&Seen| {
            seen.ended
                && !seen.answered
                && !seen.continued
                && seen.system == system
                && seen.answer == so_far
        };
        self.candidates(question)
            .find(failed)
            .map(|seen| seen.place)
    }

    /// The request that this one continues, and how many of this one's messages that accounts for.
    fn predecessor(
        &self,
        parts: &Parts,
        roles: &[Role],
        prefixes: &[Digest],
        system: Digest,
    ) -> Option<(Placement, usize)> {
        let starts_answer =
            |&at: &usize| roles[at] == Role::Assistant && roles[at - 1] != Role::Assistant;
        (1..roles.len())
            .rev()
            .filter(starts_answer)
            .find_map(|start| {
                self.by_question.get(&prefixes[start])?;
                let end = start
                    + roles[start..]
                        .iter()
                        .take_while(|role| **role == Role::Assistant)
                        .count();
                let mut answer = Gist::default();
                parts.messages[start..end]
                    .iter()
                    .for_each(|message| answer.add_message(message));
                // Clients may rewrite an answer when they send it back, so an unclaimed one will do.
                let plausible = |seen: &&Seen| {
                    seen.answered
                        && (seen.answer == answer || (seen.system == system && !seen.continued))
                };
                let likeness = |seen: &&Seen| {
                    (
                        seen.answer == answer,
                        seen.system == system,
                        !seen.continued,
                        seen.place.request.0,
                    )
                };
                self.candidates(prefixes[start])
                    .filter(plausible)
                    .max_by_key(likeness)
                    .map(|seen| (seen.place, end))
            })
    }

    fn show_new_messages(
        &mut self,
        sink: &mut EventSink,
        at: Option<Timestamp>,
        request: RequestKey,
        earlier: Option<Placement>,
        (messages, roles): (&[&str], &[Role]),
        origin: &Origin,
    ) -> Placement {
        let thread = earlier.map_or_else(|| self.keys.thread(), |earlier| earlier.thread);
        let (mut parent, mut fork) = (
            earlier.map(|earlier| earlier.turn),
            earlier.map(|earlier| earlier.request),
        );
        let is_at_tip = |earlier: &Placement| {
            self.latest_in_turn.get(&earlier.turn) == Some(&earlier.request)
                && self
                    .seen
                    .get(&earlier.request)
                    .is_some_and(|seen| !seen.continued)
        };
        let mut current = earlier.filter(is_at_tip).map(|earlier| earlier.turn);
        let mut open_turn = |sink: &mut EventSink| {
            let turn = self.keys.turn();
            sink.write(
                at,
                Record::Turn {
                    turn,
                    conversation: thread,
                    parent: parent.replace(turn),
                    fork: fork.take(),
                },
                origin,
            );
            turn
        };
        let mut has_answer = earlier.is_some();
        for (message, &role) in messages.iter().zip(roles) {
            let scan = if role == Role::Assistant {
                Scanned::skeleton
            } else {
                Scanned::user_skeleton
            };
            let blocks: Vec<_> = blocks_of(message)
                .into_iter()
                .map(|block| (block, scan(&Scanned::of(block))))
                .collect();
            let has_results = blocks
                .iter()
                .any(|(_, skeleton)| matches!(skeleton.kind, Kind::Result(_)));
            let is_prompt = role == Role::User
                && !has_results
                && blocks.iter().any(|(_, skeleton)| skeleton.opens_turn());
            let turn = current
                .filter(|_| !(is_prompt && has_answer))
                .unwrap_or_else(|| open_turn(sink));
            (current, has_answer) = (
                Some(turn),
                role == Role::Assistant || (has_answer && !is_prompt),
            );
            for (block, skeleton) in blocks {
                sink.write(
                    at,
                    Record::Input {
                        turn,
                        role,
                        harness: skeleton.harness(),
                        block: record::raw(block),
                    },
                    origin,
                );
            }
        }
        let turn = current.unwrap_or_else(|| open_turn(sink));
        Placement {
            request,
            thread,
            turn,
            after: earlier.map(|earlier| earlier.request),
        }
    }

    /// One event of the response's stream.
    pub fn event(
        &mut self,
        sink: &mut EventSink,
        at: Option<Timestamp>,
        request: RequestKey,
        data: &str,
    ) {
        let Ok(data) = serde_json::from_str(data) else {
            return;
        };
        let before = sink.events.len();
        sink.write(at, Record::Event { request, data }, &Origin::default());
        let (
            Some(seen),
            Some(Event {
                change: Change::Wire { event, .. },
                ..
            }),
        ) = (self.seen.get_mut(&request), sink.events.get(before))
        else {
            return;
        };
        match &event.step {
            Step::MessageStart(message) => seen.answer.add_message(message),
            Step::BlockStart { block, .. } => seen.answer.add_block(block),
            Step::Delta {
                delta: Delta::Text(text),
                ..
            } => seen.answer.add_text(text),
            _ => {}
        }
        seen.answered |= matches!(event.step, Step::BlockStart { .. } | Step::MessageStop);
        seen.stopped |= matches!(event.step, Step::MessageStop | Step::Error);
    }

    /// A response that was not streamed.
    pub fn message(
        &mut self,
        sink: &mut EventSink,
        at: Option<Timestamp>,
        request: RequestKey,
        message: &str,
        origin: &Origin,
    ) {
        let Some(seen) = self.seen.get_mut(&request) else {
            return;
        };
        seen.answer.add_message(message);
        seen.answered = true;
        sink.write(
            at,
            Record::Message {
                request,
                turn: seen.place.turn,
                data: record::raw(message),
            },
            origin,
        );
    }

    /// Takes in a whole response body that is not a stream, and ends the exchange.
    pub fn body(
        &mut self,
        sink: &mut EventSink,
        at: Option<Timestamp>,
        request: RequestKey,
        status: u16,
        body: &str,
        origin: &Origin,
    ) {
        let failure = if !(200..300).contains(&status) {
            Some(Failure::from_body(Cause::Rejected, Some(status), body))
        } else if json::field(body, "content").is_some() {
            self.message(sink, at, request, body.trim(), origin);
            None
        } else {
            Some(Failure::new(
                Cause::Unfinished,
                "the response was not recorded as a Message",
            ))
        };
        self.end(sink, at, request, failure);
    }

    /// `failure` counts only if the stream has not ended by itself.
    pub fn end(
        &mut self,
        sink: &mut EventSink,
        at: Option<Timestamp>,
        request: RequestKey,
        mut failure: Option<Failure>,
    ) {
        if let Some(seen) = self.seen.get_mut(&request) {
            seen.ended = true;
            failure.take_if(|_| seen.stopped);
        }
        sink.write(at, Record::End { request, failure }, &Origin::default());
    }
}
