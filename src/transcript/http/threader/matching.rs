//! Finding the earlier request that a request continues.
//!
//! It continues one if it begins with that one's messages and then repeats its answer. Where the
//! client names its session, the answer alone will do, since such a client rewrites old messages.

use foldhash::HashMap;

use crate::json;
use crate::model::meaning::{meaning, meaning_without_thinking};
use crate::model::{Digest, Owner, RequestKey, Role, blocks_of, role_of};
use crate::transcript::http::answer::{Answer, Gist};
use crate::transcript::journal::sink::{Parts, Placement};

/// Many agents may open with the same question, but one that far back is not being continued.
const MAX_CANDIDATES: usize = 2000;

/// A request's messages, in the form in which they are compared.
pub struct Outline<'a> {
    pub messages: &'a [&'a str],
    pub roles: Vec<Role>,
    owner: Owner,
    /// For each count of messages, a digest of that many from the start, and of their owner.
    prefixes: Vec<Digest>,
    system: Digest,
    /// How many messages there are, less any of the assistant's at the end, to be continued.
    asked: usize,
    /// Where each run of the assistant's messages begins.
    answer_starts: Vec<usize>,
}

impl Outline<'_> {
    /// The blocks of the last message in this role.
    pub fn last_blocks_of(&self, wanted: Role) -> Vec<&str> {
        let position = self.roles.iter().rposition(|role| *role == wanted);
        position.map_or(Vec::new(), |position| blocks_of(self.messages[position]))
    }

    fn question(&self) -> Digest {
        self.prefixes[self.asked]
    }

    /// The part of its answer that the request itself gives.
    fn prefill(&self) -> Gist {
        Gist::of(&self.messages[self.asked..])
    }
}

/// A request that has passed.
#[derive(Debug)]
pub struct Seen {
    pub place: Placement,
    pub answer: Answer,
    pub is_continued: bool,
    has_ended: bool,
    system: Digest,
    /// Its owner and the number of answers before its own, if its client names its session.
    position: Option<(Owner, usize)>,
}

impl Seen {
    /// One that no other request can continue.
    pub fn alone(place: Placement) -> Self {
        Self {
            place,
            answer: Answer::default(),
            is_continued: false,
            has_ended: false,
            system: Digest::default(),
            position: None,
        }
    }
}

/// The request that another continues.
#[derive(Clone, Copy)]
pub struct Predecessor {
    pub place: Placement,
    /// How many of the later request's messages it accounts for.
    pub known_messages: usize,
}

/// An answer at its place in an agent's conversation.
#[derive(Debug, PartialEq, Eq, Hash)]
struct PlacedAnswer {
    owner: Owner,
    number: usize,
    gist: Gist,
}

/// Every request so far.
#[derive(Debug, Default)]
pub struct Requests {
    seen: HashMap<RequestKey, Seen>,
    by_question: HashMap<Digest, Vec<RequestKey>>,
    by_answer: HashMap<PlacedAnswer, RequestKey>,
    /// Each message is repeated by every later request, and is only taken apart the first time.
    meanings: HashMap<Digest, (Role, Digest)>,
}

impl Requests {
    pub fn get(&self, request: RequestKey) -> Option<&Seen> {
        self.seen.get(&request)
    }

    pub fn get_mut(&mut self, request: RequestKey) -> Option<&mut Seen> {
        self.seen.get_mut(&request)
    }

    /// Digests a request's messages and their prefixes, by which it is matched with earlier requests.
    pub fn outline<'a>(&mut self, parts: &'a Parts, owner: Owner) -> Outline<'a> {
        let mut outline = Outline {
            messages: &parts.messages,
            roles: Vec::new(),
            owner,
            prefixes: vec![Digest::of(owner)],
            system: json::find(&parts.fields, "system")
                .map(meaning)
                .unwrap_or_default(),
            asked: 0,
            answer_starts: Vec::new(),
        };

        for (position, message) in parts.messages.iter().enumerate() {
            let known = self.meanings.entry(Digest::of(message));
            let (role, meaning) =
                *known.or_insert_with(|| (role_of(message), meaning_without_thinking(message)));

            if role != Role::Assistant {
                outline.asked = position + 1;
            } else if position > 0 && position == outline.asked {
                outline.answer_starts.push(position);
            }
            outline
                .prefixes
                .push(Digest::of((outline.prefixes[position], meaning)));
            outline.roles.push(role);
        }
        outline
    }

    pub fn add(&mut self, place: Placement, outline: &Outline) {
        if let Some(earlier) = place.after.and_then(|key| self.seen.get_mut(&key)) {
            earlier.is_continued = true;
        }

        let answers_before = outline
            .answer_starts
            .partition_point(|&start| start < outline.asked);
        let seen = Seen {
            answer: Answer::after(outline.prefill()),
            system: outline.system,
            position: outline
                .owner
                .session
                .map(|_| (outline.owner, answers_before)),
            ..Seen::alone(place)
        };
        self.by_question
            .entry(outline.question())
            .or_default()
            .push(place.request);
        self.add_unmatched(seen);
    }

    pub fn add_unmatched(&mut self, seen: Seen) {
        self.seen.insert(seen.place.request, seen);
    }

    pub fn note_end(&mut self, request: RequestKey) {
        let Some(seen) = self.seen.get_mut(&request) else {
            return;
        };

        seen.has_ended = true;
        if let Some((owner, number)) = seen.position
            && seen.answer.has_begun
        {
            self.by_answer.insert(
                PlacedAnswer {
                    owner,
                    number,
                    gist: seen.answer.gist,
                },
                request,
            );
        }
    }

    fn asking(&self, question: Digest) -> impl Iterator<Item = &Seen> {
        let newest_first = self.by_question.get(&question).into_iter().flatten().rev();
        newest_first
            .take(MAX_CANDIDATES)
            .filter_map(|key| self.seen.get(key))
    }

    /// The same request, made before, that ended with no answer.
    pub fn failed_attempt(&self, outline: &Outline) -> Option<Placement> {
        let prefill = outline.prefill();
        let failed = self.asking(outline.question()).find(|seen| {
            let came_to_nothing = seen.has_ended && !seen.answer.has_begun && !seen.is_continued;
            let is_same = outline.owner.session.is_some() || seen.system == outline.system;
            came_to_nothing && is_same && seen.answer.gist == prefill
        });
        failed.map(|seen| seen.place)
    }

    /// The latest earlier exchange whose answer is in this request's history.
    pub fn predecessor(&self, outline: &Outline) -> Option<Predecessor> {
        for (number, &start) in outline.answer_starts.iter().enumerate().rev() {
            let question = outline.prefixes[start];
            if outline.owner.session.is_none() && !self.by_question.contains_key(&question) {
                continue;
            }

            let length = outline.roles[start..]
                .iter()
                .take_while(|role| **role == Role::Assistant)
                .count();
            let gist = Gist::of(&outline.messages[start..start + length]);
            let placed = PlacedAnswer {
                owner: outline.owner,
                number,
                gist,
            };

            let seen = self
                .best_answer_to(question, gist, outline)
                .or_else(|| self.get(*self.by_answer.get(&placed)?));
            if let Some(seen) = seen {
                return Some(Predecessor {
                    place: seen.place,
                    known_messages: start + length,
                });
            }
        }
        None
    }

    fn best_answer_to(&self, question: Digest, gist: Gist, outline: &Outline) -> Option<&Seen> {
        // Clients may rewrite an answer when they send it back, so an unclaimed one will do.
        let plausible = self.asking(question).filter(|seen| {
            let is_unclaimed = seen.system == outline.system && !seen.is_continued;
            seen.answer.has_begun && (seen.answer.gist == gist || is_unclaimed)
        });

        plausible.max_by_key(|seen| {
            let newness = seen.place.request.0;
            (
                seen.answer.gist == gist,
                seen.system == outline.system,
                !seen.is_continued,
                newness,
            )
        })
    }
}
