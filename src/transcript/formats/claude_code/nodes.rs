//! What is kept of every record of a log, in 12 bytes for most.

use std::ops::Range;

use crate::model::compact::{Keyed, KeyedList, keep_within};
use crate::model::{Digest, ThreadKey, TurnKey};

/// The offset of a node is found by adding up the lengths before it in its stretch.
const MAX_STRETCH: NodeId = 64;

/// The position of a record among those with a `uuid`. A parent's is always lower than its child's.
pub type NodeId = u32;

/// Where a record is shown.
#[derive(Clone, Copy, PartialEq)]
pub struct Place {
    pub thread: ThreadKey,
    pub turn: TurnKey,
}

#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
struct Node {
    uuid: Digest,
    len: u32,
}

const _: () = keep_within::<Node>(12);

impl Keyed for Node {
    fn key(&self) -> Digest {
        self.uuid
    }
}

/// Nodes in one place, each the child of the one before it.
struct Run {
    first: NodeId,
    place: Place,
    /// That of its first node.
    parent: Option<NodeId>,
}

/// Nodes on lines that follow each other. Any record without a `uuid` ends one.
#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
struct Stretch {
    first: NodeId,
    offset: u64,
}

/// The records that have a `uuid`, in the order in which they were read.
#[derive(Default)]
pub struct Nodes {
    list: KeyedList<Node>,
    runs: Vec<Run>,
    stretches: Vec<Stretch>,
    /// Where the line after the latest node's begins.
    next_offset: u64,
}

impl Nodes {
    pub fn latest(&self) -> Option<NodeId> {
        (self.list.len() as NodeId).checked_sub(1)
    }

    /// The latest with this `uuid`.
    pub fn find(&self, uuid: Digest) -> Option<NodeId> {
        if self.list.last().is_some_and(|node| node.key() == uuid) {
            return self.latest();
        }
        Some(self.list.position_of(uuid)? as NodeId)
    }

    /// `bytes` are those of the record in its file.
    pub fn add(&mut self, uuid: Digest, place: Place, parent: Option<NodeId>, bytes: Range<u64>) {
        let id = self.list.len() as NodeId;

        let is_in_same_place = self.runs.last().is_some_and(|run| run.place == place);
        if !is_in_same_place || parent != self.latest() {
            self.runs.push(Run {
                first: id,
                place,
                parent,
            });
        }

        let stretch = self.stretches.last();
        let has_room = stretch.is_some_and(|stretch| id - stretch.first < MAX_STRETCH);
        if !has_room || bytes.start != self.next_offset {
            self.stretches.push(Stretch {
                first: id,
                offset: bytes.start,
            });
        }
        self.next_offset = bytes.end + 1;

        let len = (bytes.end - bytes.start) as u32;
        self.list.push(Node { uuid, len });
    }

    fn run_of(&self, id: NodeId) -> &Run {
        match self.runs.last() {
            Some(last) if last.first <= id => last,
            _ => &self.runs[self.runs.partition_point(|run| run.first <= id) - 1],
        }
    }

    pub fn place(&self, id: NodeId) -> Place {
        self.run_of(id).place
    }

    pub fn parent(&self, id: NodeId) -> Option<NodeId> {
        let run = self.run_of(id);
        if id == run.first {
            run.parent
        } else {
            Some(id - 1)
        }
    }

    pub fn bytes(&self, id: NodeId) -> Range<u64> {
        let begun = self
            .stretches
            .partition_point(|stretch| stretch.first <= id);
        let stretch = self.stretches[begun - 1];

        let mut start = stretch.offset;
        for before in &self.list[stretch.first as usize..id as usize] {
            start += u64::from(before.len) + 1;
        }
        start..start + u64::from(self.list[id as usize].len)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_node_gives_back_what_it_was_added_with() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut nodes = Nodes::default();
        let mut added = Vec::new();
        let mut turn = 0;
        let mut offset = 0;

        for id in 0..5_000 {
            // Each break is rare, so that runs and stretches also grow long.
            let mut parent = nodes.latest();
            match random.u32(..200) {
                0 => turn += 1,
                1 => parent = random.choice(0..id),
                2 => offset += random.u64(1..500),
                _ => {}
            }

            let place = Place {
                thread: ThreadKey::default(),
                turn: TurnKey(turn),
            };
            let bytes = offset..offset + random.u64(1..500);
            offset = bytes.end + 1;

            nodes.add(Digest::of(id), place, parent, bytes.clone());
            added.push((id, place.turn, parent, bytes));
        }

        for (id, turn, parent, bytes) in added {
            assert_eq!(nodes.find(Digest::of(id)), Some(id));
            assert_eq!(nodes.place(id).turn, turn);
            assert_eq!(nodes.parent(id), parent);
            assert_eq!(nodes.bytes(id), bytes);
        }
    }
}
