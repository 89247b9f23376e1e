//! Names such as `opus`, which stand for the newest model of a family that suits the pair.

use std::cmp::Reverse;

use strum::{Display, EnumString};

use super::{Catalog, Model};

/// A line of models that differ only in their version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Family {
    Opus,
    Sonnet,
    Haiku,
    Fable,
}

impl Family {
    /// The numbers after the family's name. `None` for a model of another family.
    fn version_of(self, model: &Model) -> Option<Vec<u32>> {
        let version = model.name.strip_prefix(&format!("{self}-"))?;
        version.split('-').map(|part| part.parse().ok()).collect()
    }
}

impl Catalog {
    /// The family that a person means. A model of the user's own that has the name comes first.
    pub fn family(&self, typed: &str) -> Option<Family> {
        let lowercase = typed.trim().to_ascii_lowercase();
        let name = lowercase.strip_prefix("claude-").unwrap_or(&lowercase);
        let family = name.parse().ok()?;
        self.get(name).is_none().then_some(family)
    }

    /// The id of the newest model of a family that `suits`, or of the newest if none does.
    pub fn newest(&self, family: Family, suits: impl Fn(&str) -> bool) -> String {
        let mut members = Vec::new();
        for model in self.models() {
            if let Some(version) = family.version_of(model)
                && !model.retired
                && !model.limited_access
            {
                members.push((Reverse(version), format!("claude-{}", model.name)));
            }
        }
        members.sort();

        let suited = members.iter().find(|(_, id)| suits(id));
        match suited.or(members.first()) {
            Some((_, id)) => id.clone(),
            // The config has retired them all, so only a server could know the name.
            None => family.to_string(),
        }
    }

    /// Whether an advisor is among those that are offered for an executor.
    pub fn suits(&self, executor: &str, advisor: &str) -> bool {
        let offered = self.advisors_for(executor);
        let advisor = self.get(advisor);
        advisor.is_some_and(|advisor| offered.iter().any(|model| model.name == advisor.name))
    }
}
