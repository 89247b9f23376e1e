//! The parts that have been found so far.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use foldhash::HashMap;

use super::{Part, PartKind, PartSubject};
use crate::model::EntryId;

/// The position of a part among [`Parts`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PartId(u32);

/// A growing list of parts, in which those that are no block's are found again by name.
#[derive(Default)]
pub struct Parts {
    list: Vec<Part>,
    named: HashMap<(PartKind, String), PartId>,
    sub_agents: HashMap<EntryId, PartId>,
    /// Stands in for the subject of a block until all blocks are read, in the order of their file.
    no_subject: Arc<PartSubject>,
}

impl Parts {
    pub fn add_block(&mut self, kind: PartKind, entry: EntryId) -> PartId {
        let mut part = Part::new(kind, self.no_subject.clone());
        part.entry = Some(entry);
        self.add(part)
    }

    /// The one part of this kind and name.
    pub fn named(&mut self, kind: PartKind, name: &str) -> PartId {
        let key = (kind, name.to_owned());
        if let Some(&id) = self.named.get(&key) {
            return id;
        }

        let id = self.add(Part::new(kind, PartSubject::named(name).into()));
        self.named.insert(key, id);
        id
    }

    /// The one part of a kind that needs no name.
    pub fn of_kind(&mut self, kind: PartKind) -> PartId {
        self.named(kind, "")
    }

    /// The one part for all that the sub-agent of this call spent.
    pub fn sub_agent(&mut self, call: Option<EntryId>) -> PartId {
        let Some(call) = call else {
            return self.of_kind(PartKind::SubAgent);
        };
        if let Some(&id) = self.sub_agents.get(&call) {
            return id;
        }

        let id = self.add_block(PartKind::SubAgent, call);
        self.sub_agents.insert(call, id);
        id
    }

    fn add(&mut self, part: Part) -> PartId {
        self.list.push(part);
        PartId(self.list.len() as u32 - 1)
    }

    /// Those that have a size or a cost.
    pub fn into_vec(mut self) -> Vec<Part> {
        self.list
            .retain(|part| part.tokens > 0 || !part.costs.total().is_zero());
        self.list
    }
}

impl Index<PartId> for Parts {
    type Output = Part;

    fn index(&self, PartId(index): PartId) -> &Part {
        &self.list[index as usize]
    }
}

impl IndexMut<PartId> for Parts {
    fn index_mut(&mut self, PartId(index): PartId) -> &mut Part {
        &mut self.list[index as usize]
    }
}
