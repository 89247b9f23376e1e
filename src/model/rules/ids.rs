//! Telling apart calls that share an id, and giving a call an id that the API takes.

use foldhash::HashMap;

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

/// The id that each item has once every call's is well formed and its own. Most keep theirs.
pub fn unique_ids<T>(items: &[Item<T>]) -> Vec<Digest> {
    let mut ids: Vec<_> = items.iter().map(|item| item.skeleton.call).collect();
    let mut uses_by_id: HashMap<Digest, Uses> = HashMap::default();

    for message in messages(items) {
        for (at, skeleton) in message.skeletons() {
            if let Kind::Call(_) = skeleton.kind {
                let uses = uses_by_id.entry(skeleton.call).or_insert(Uses {
                    message: message.start,
                    is_spoilt: skeleton.is(Marks::BAD_ID),
                    calls: 0,
                    answered: 0,
                });
                ids[at] = uses.add_call(skeleton, message.start);
            } else if let Kind::Result(_) = skeleton.kind
                && let Some(uses) = uses_by_id.get_mut(&skeleton.call)
            {
                ids[at] = uses.add_result(skeleton);
            }
        }
    }
    ids
}

/// Gives a call or a result one of the ids from [`unique_ids`].
pub fn give_new_id(skeleton: &mut Skeleton, id: Digest) {
    skeleton.call = id;
    skeleton.marks.remove(Marks::BAD_ID);
    skeleton.marks.insert(Marks::EDITED | Marks::NEW_ID);
}
