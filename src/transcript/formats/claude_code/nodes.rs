//! What is kept of every record of a log, in 12 bytes for most.

use std::ops::Range;

use crate::model::compact::{DigestIndex, keep_within};
use crate::model::{Digest, ThreadKey, TurnKey};

/// The offset of a node is found by adding up the lengths before it in its run.
const MAX_RUN: NodeId = 64;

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

/// Nodes in one place, each the child of the one before it and on the next line.
struct Run {
    first: NodeId,
    place: Place,
    /// These two are those of its first node.
    parent: Option<NodeId>,
    offset: u64,
}

/// The records that have a `uuid`, in the order in which they were read.
#[derive(Default)]
pub struct Nodes {
    list: Vec<Node>,
    runs: Vec<Run>,
    by_uuid: DigestIndex<NodeId>,
    /// Where the line after the latest node's begins.
    next_offset: u64,
}

impl Nodes {
    pub fn latest(&self) -> Option<NodeId> {
        (self.list.len() as NodeId).checked_sub(1)
    }

    /// The latest with this `uuid`.
    pub fn find(&self, uuid: Digest) -> Option<NodeId> {
        let uuid_at = |id: NodeId| self.list[id as usize].uuid;
        let latest = self.latest().filter(|&id| uuid_at(id) == uuid);
        latest.or_else(|| self.by_uuid.find(uuid, uuid_at))
    }

    /// `bytes` are those of the record in its file.
    pub fn add(&mut self, uuid: Digest, place: Place, parent: Option<NodeId>, bytes: Range<u64>) {
        let id = self.list.len() as NodeId;
        let goes_on = self
            .runs
            .last()
            .is_some_and(|run| run.place == place && id - run.first < MAX_RUN);
        if !goes_on || parent != self.latest() || bytes.start != self.next_offset {
            self.runs.push(Run {
                first: id,
                place,
                parent,
                offset: bytes.start,
            });
        }
        self.next_offset = bytes.end + 1;

        let uuid_at = |id: NodeId| self.list[id as usize].uuid;
        self.by_uuid.insert(uuid, id, uuid_at);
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
        let run = self.run_of(id);
        let mut start = run.offset;
        for before in &self.list[run.first as usize..id as usize] {
            start += u64::from(before.len) + 1;
        }
        start..start + u64::from(self.list[id as usize].len)
    }
}
