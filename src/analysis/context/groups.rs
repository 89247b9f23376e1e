//! Parts added up by tool, by file or by kind.

use std::cmp::Reverse;
use std::ops::AddAssign;
use std::sync::Arc;

use foldhash::HashMap;
use strum::{Display, EnumString, VariantArray, VariantNames};

use super::{Costs, Part, PartKind, PartSubject};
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
    /// Costliest first.
    pub list: Vec<Group>,
    /// The sum of those that the list has no room for, and how many they are.
    pub rest: Option<Figures>,
    pub rest_count: usize,
    /// Whether the advisor has a share in any of them.
    pub has_advisor: bool,
}

/// One part, or the sum of several.
#[derive(Clone, Debug)]
pub struct Group {
    pub costliest: Example,
    pub figures: Figures,
}

/// What can be added up of parts.
#[derive(Clone, Copy, Debug)]
pub struct Figures {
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
    pub subject: Arc<PartSubject>,
    pub requests: u64,
}

#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Name(&'a str),
    Kind(PartKind),
}

impl Grouping {
    /// The tool or the file of a subject, where that is what this groups by.
    pub fn name_in(self, subject: &PartSubject) -> Option<&str> {
        match self {
            Self::Tool => subject.tool.as_deref(),
            Self::File => subject.file.as_deref(),
            Self::Part | Self::Kind => None,
        }
    }
}

impl Groups {
    /// The `most` costliest groups of `parts`, which are costliest first. By file, only the parts that
    /// have a file count.
    pub fn of(parts: &[Part], grouping: Grouping, most: usize) -> Self {
        if grouping == Grouping::Part {
            return Self::cut_after(most, parts.iter().map(Group::of));
        }
        Self::cut_after(most, merged(parts, grouping).into_iter())
    }

    fn cut_after(most: usize, mut groups: impl ExactSizeIterator<Item = Group>) -> Self {
        let list: Vec<_> = groups.by_ref().take(most).collect();
        let rest_count = groups.len();

        let mut rest = groups.next();
        if let Some(sum) = &mut rest {
            for group in groups {
                sum.figures += group.figures;
            }
        }

        let mut all = list.iter().chain(&rest);
        Self {
            has_advisor: all.any(|group| !group.figures.costs.advisor.is_zero()),
            rest: rest.map(|sum| sum.figures),
            rest_count,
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
            Some(group) => group.figures += Figures::of(part),
            None => groups.push(Group::of(part)),
        }
    }

    groups.sort_by_cached_key(|group| Reverse((group.figures.costs.total(), group.figures.tokens)));
    groups
}

impl Group {
    fn of(part: &Part) -> Self {
        Self {
            costliest: Example {
                kind: part.kind,
                entry: part.entry,
                subject: part.subject.clone(),
                requests: part.requests,
            },
            figures: Figures::of(part),
        }
    }
}

impl Figures {
    fn of(part: &Part) -> Self {
        Self {
            blocks: part.blocks,
            tokens: part.tokens,
            is_estimate: part.is_estimate,
            costs: part.costs,
        }
    }
}

impl AddAssign for Figures {
    fn add_assign(&mut self, other: Self) {
        self.blocks += other.blocks;
        self.tokens += other.tokens;
        self.is_estimate |= other.is_estimate;
        self.costs += other.costs;
    }
}
