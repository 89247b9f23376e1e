//! Parts added up by tool, by file or by kind.

use std::cmp::Reverse;

use foldhash::HashMap;
use strum::{Display, EnumString, VariantArray, VariantNames};

use super::{Costs, Part, PartKind};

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

/// One part, or the sum of several.
#[derive(Debug)]
pub struct Group<'a> {
    /// The tool or the file, where the parts are grouped by one and have one.
    pub name: Option<&'a str>,
    pub dearest: &'a Part,
    pub blocks: u64,
    pub tokens: u64,
    pub is_estimate: bool,
    pub costs: Costs,
    /// It stands for all the groups that a list has no room for.
    pub is_rest: bool,
}

#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Position(usize),
    Name(&'a str),
    Kind(PartKind),
}

/// `parts` are dearest first, and so are the groups. By file, only the parts that have a file are listed.
pub fn group(parts: &[Part], grouping: Grouping) -> Vec<Group<'_>> {
    let mut groups: Vec<Group> = Vec::new();
    let mut positions = HashMap::default();

    for (position, part) in parts.iter().enumerate() {
        let name = match grouping {
            Grouping::Tool => part.subject.tool.as_deref(),
            Grouping::File => part.subject.file.as_deref(),
            Grouping::Part | Grouping::Kind => None,
        };
        let key = match (name, grouping) {
            (Some(name), _) => Key::Name(name),
            (None, Grouping::Part) => Key::Position(position),
            (None, Grouping::Tool | Grouping::Kind) => Key::Kind(part.kind),
            (None, Grouping::File) => continue,
        };

        let position = *positions.entry(key).or_insert(groups.len());
        if position == groups.len() {
            groups.push(Group::empty(name, part));
        }
        groups[position].add(part);
    }

    groups.sort_by_cached_key(|group| Reverse((group.costs.total(), group.tokens)));
    groups
}

impl<'a> Group<'a> {
    fn empty(name: Option<&'a str>, dearest: &'a Part) -> Self {
        Self {
            name,
            dearest,
            blocks: 0,
            tokens: 0,
            is_estimate: false,
            costs: Costs::default(),
            is_rest: false,
        }
    }

    /// `None` if there are none.
    pub fn sum_of(rest: &[Self]) -> Option<Self> {
        let mut sum = Self::empty(None, rest.first()?.dearest);
        sum.is_rest = true;

        for group in rest {
            sum.blocks += group.blocks;
            sum.tokens += group.tokens;
            sum.is_estimate |= group.is_estimate;
            sum.costs += group.costs;
        }
        Some(sum)
    }

    fn add(&mut self, part: &Part) {
        self.blocks += part.blocks;
        self.tokens += part.tokens;
        self.is_estimate |= part.is_estimate;
        self.costs += part.costs;
    }
}
