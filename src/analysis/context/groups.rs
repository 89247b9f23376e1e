//! Parts added up by tool, by file or by kind.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;
use strum::{Display, EnumString, VariantArray, VariantNames};

use super::{Costs, Part, PartKind, Subject};
use crate::model::EntryId;

/// What the rows of a report are.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Display, EnumString, VariantArray, VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Grouping {
    #[default]
    Part,
    Tool,
    File,
    Kind,
}

/// The rows of one grouping.
pub struct Groups {
    /// Dearest first.
    pub list: Vec<Group>,
    /// Whether the advisor has a share in any of them.
    pub has_advisor: bool,
}

/// One part, or the sum of several.
#[derive(Clone, Debug)]
pub struct Group {
    pub dearest: Example,
    pub blocks: u64,
    pub tokens: u64,
    pub is_estimate: bool,
    pub costs: Costs,
}

/// The part that a group is named after.
#[derive(Clone, Debug)]
pub struct Example {
    pub kind: PartKind,
    pub entry: Option<EntryId>,
    pub subject: Arc<Subject>,
    pub requests: u64,
}

#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Name(&'a str),
    Kind(PartKind),
}

impl Grouping {
    /// The tool or the file of a subject, where that is what this groups by.
    pub fn name_in(self, subject: &Subject) -> Option<&str> {
        match self {
            Self::Tool => subject.tool.as_deref(),
            Self::File => subject.file.as_deref(),
            Self::Part | Self::Kind => None,
        }
    }
}

impl Groups {
    /// `parts` are dearest first. By file, only the parts that have a file are listed.
    pub fn of(parts: &[Part], grouping: Grouping) -> Self {
        let list = match grouping {
            Grouping::Part => parts.iter().map(Group::of).collect(),
            Grouping::Tool | Grouping::File | Grouping::Kind => merged(parts, grouping),
        };

        Self {
            has_advisor: list
                .iter()
                .any(|group: &Group| !group.costs.advisor.is_zero()),
            list,
        }
    }
}

fn merged(parts: &[Part], grouping: Grouping) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    let mut positions = HashMap::default();

    for part in parts {
        let key = match grouping.name_in(&part.subject) {
            Some(name) => Key::Name(name),
            None if grouping == Grouping::File => continue,
            None => Key::Kind(part.kind),
        };

        let position = *positions.entry(key).or_insert(groups.len());
        match groups.get_mut(position) {
            Some(group) => group.add(&Group::of(part)),
            None => groups.push(Group::of(part)),
        }
    }

    groups.sort_by_cached_key(|group| Reverse((group.costs.total(), group.tokens)));
    groups
}

impl Group {
    fn of(part: &Part) -> Self {
        Self {
            dearest: Example {
                kind: part.kind,
                entry: part.entry,
                subject: part.subject.clone(),
                requests: part.requests,
            },
            blocks: part.blocks,
            tokens: part.tokens,
            is_estimate: part.is_estimate,
            costs: part.costs,
        }
    }

    /// `None` if there are none.
    pub fn sum_of(groups: &[Self]) -> Option<Self> {
        let (first, rest) = groups.split_first()?;

        let mut sum = first.clone();
        for group in rest {
            sum.add(group);
        }
        Some(sum)
    }

    fn add(&mut self, other: &Self) {
        self.blocks += other.blocks;
        self.tokens += other.tokens;
        self.is_estimate |= other.is_estimate;
        self.costs += other.costs;
    }
}
