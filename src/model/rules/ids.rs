//! Telling apart calls that share an id, and giving a call an id that the API takes.

use foldhash::{HashMap, HashSet};

use super::{Item, messages};
use crate::model::{Digest, Kind, Marks, Skeleton};

/// The calls that use one id, in the latest message that has any.
struct Uses {
    /// Where that message starts.
    message: usize,
    /// The first of these calls cannot keep the id: it is malformed, or an earlier message used it.
    is_spoilt: bool,
    calls: usize,
    answered: usize,
}

impl Uses {
    /// The id for the call with this number. It stays the same as the history grows, which keeps the cache.
    fn id_of(&self, original: Digest, number: usize) -> Digest {
        if number == 0 && !self.is_spoilt {
            return original;
        }
        Digest::of((original, self.message, number))
    }

    fn add_call(&mut self, call: Skeleton, message: usize) -> Digest {
        if self.message != message {
            *self = Self {
                message,
                is_spoilt: true,
                calls: 0,
                answered: 0,
            };
        }
        self.calls += 1;
        self.id_of(call.call, self.calls - 1)
    }

    /// Results answer calls of one id in order. Any beyond those belong to the last.
    fn add_result(&mut self, result: Skeleton) -> Digest {
        let number = self.answered.min(self.calls - 1);
        if !result.is(Marks::RUNNING) {
            self.answered += 1;
        }
        self.id_of(result.call, number)
    }
}

/// By their positions, the items that need a new id for every call's to be well formed and its own.
pub fn new_ids<T>(items: &[Item<T>]) -> HashMap<usize, Digest> {
    let troubled = troubled_ids(items);
    let mut new_ids = HashMap::default();
    let mut uses_by_id: HashMap<Digest, Uses> = HashMap::default();

    for message in messages(items) {
        for (at, skeleton) in message.skeletons() {
            let mut id = skeleton.call;
            if !troubled.contains(&id) {
                continue;
            }

            if let Kind::Call(_) = skeleton.kind {
                let uses = uses_by_id.entry(id).or_insert(Uses {
                    message: message.start,
                    is_spoilt: skeleton.is(Marks::BAD_ID),
                    calls: 0,
                    answered: 0,
                });
                id = uses.add_call(skeleton, message.start);
            } else if let Kind::Result(_) = skeleton.kind
                && let Some(uses) = uses_by_id.get_mut(&id)
            {
                id = uses.add_result(skeleton);
            }

            if id != skeleton.call {
                new_ids.insert(at, id);
            }
        }
    }
    new_ids
}

/// The ids that are malformed, or that several calls use.
fn troubled_ids<T>(items: &[Item<T>]) -> HashSet<Digest> {
    let mut troubled = HashSet::default();
    let mut ids = Vec::new();
    for Item { skeleton, .. } in items {
        if let Kind::Call(_) = skeleton.kind {
            ids.push(skeleton.call);
            if skeleton.is(Marks::BAD_ID) {
                troubled.insert(skeleton.call);
            }
        }
    }

    ids.sort_unstable();
    for pair in ids.windows(2) {
        if pair[0] == pair[1] {
            troubled.insert(pair[0]);
        }
    }
    troubled
}

/// Gives a call or a result one of the ids from [`new_ids`].
pub fn give_new_id(skeleton: &mut Skeleton, id: Digest) {
    skeleton.call = id;
    skeleton.marks.remove(Marks::BAD_ID);
    skeleton.marks.insert(Marks::EDITED | Marks::NEW_ID);
}
