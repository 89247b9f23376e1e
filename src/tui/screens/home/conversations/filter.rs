//! What is typed above the list: filters such as `project:api`, and a text to search for.

use std::sync::Arc;

use jiff::civil::Date;

use crate::analysis::period::parse_day;
use crate::session::ProjectFilter;
use crate::tui::screens::home::library::Row;

/// One `name:value`.
#[derive(Debug)]
enum Condition {
    Project(ProjectFilter),
    Model(String),
    Branch(String),
    Since(Date),
    Until(Date),
    HasAdvisor,
}

/// What the user has typed, taken apart.
#[derive(Debug, Default)]
pub struct Filter {
    conditions: Vec<Condition>,
    /// All that is no filter.
    pub text: String,
    /// What to type instead of a filter that is not valid, and so does nothing.
    pub problem: Option<&'static str>,
}

impl Filter {
    pub fn parse(typed: &str, today: Date) -> Self {
        let mut filter = Self::default();

        let mut rest = typed;
        while !rest.is_empty() {
            let (word, later) = rest.split_at(word_len(rest));
            if !filter.take(word.trim_end(), today) {
                filter.text.push_str(word);
            }
            rest = later;
        }

        filter.text = filter.text.trim().to_owned();
        filter
    }

    /// Returns whether the word is a filter, even one that is still being typed.
    fn take(&mut self, word: &str, today: Date) -> bool {
        const DAY: &str = "a day is 2026-12-01, today, yesterday, 7d, 2w, 3m or 1y";

        let Some((name, value)) = word.split_once(':') else {
            return false;
        };
        let value = value.trim_matches('"');
        let lowercase = value.to_lowercase();

        let condition = match name {
            "project" => Ok(Condition::Project(ProjectFilter::new(value))),
            "model" => Ok(Condition::Model(lowercase)),
            "branch" => Ok(Condition::Branch(lowercase)),
            "since" => parse_day(value, today).map(Condition::Since).ok_or(DAY),
            "until" => parse_day(value, today).map(Condition::Until).ok_or(DAY),
            "has" if "advisor".starts_with(value) => Ok(Condition::HasAdvisor),
            "has" => Err("there is only has:advisor"),
            _ => return false,
        };

        match condition {
            Ok(_) if value.is_empty() => {}
            Ok(condition) => self.conditions.push(condition),
            Err(problem) => self.problem = Some(problem),
        }
        true
    }

    pub fn has_conditions(&self) -> bool {
        !self.conditions.is_empty()
    }

    /// What has been typed of a project's name.
    pub fn project_name(&self) -> Option<&str> {
        self.conditions
            .iter()
            .find_map(|condition| match condition {
                Condition::Project(ProjectFilter::Name(name)) => Some(name.as_str()),
                _ => None,
            })
    }

    pub fn admits(&self, row: &Row) -> bool {
        self.conditions.iter().all(|condition| condition.holds(row))
    }

    /// Whether each word of the text is somewhere in the title.
    pub fn is_in_title(&self, row: &Row) -> bool {
        let title = if self.text.contains(char::is_uppercase) {
            row.summary.title.as_deref().unwrap_or_default()
        } else {
            &row.lowercase_title
        };
        self.text
            .split_whitespace()
            .all(|word| title.contains(word))
    }
}

impl Condition {
    fn holds(&self, row: &Row) -> bool {
        let summary = &row.summary;
        let any_has = |names: &[Arc<str>], part: &str| {
            names.iter().any(|name| name.to_lowercase().contains(part))
        };

        match self {
            Self::Project(project) => project.matches(summary.project.as_deref()),
            Self::Model(part) => any_has(&summary.models, part),
            Self::Branch(part) => any_has(&summary.branches, part),
            Self::Since(day) => row.last_day.is_some_and(|last| last >= *day),
            Self::Until(day) => row.first_day.is_some_and(|first| first <= *day),
            Self::HasAdvisor => summary.sums.advisor_calls > 0,
        }
    }
}

/// The first word with the space after it. A value in quotes may hold spaces.
fn word_len(text: &str) -> usize {
    let first_space = |from: usize| {
        text[from..]
            .find(' ')
            .map_or(text.len(), |at| from + at + 1)
    };

    let Some(opening) = text[..first_space(0)].find(":\"") else {
        return first_space(0);
    };
    let value = opening + 2;
    let closing = text[value..].find('"');
    closing.map_or(text.len(), |at| first_space(value + at))
}

/// A filter's value as it must be typed.
pub fn quoted(value: &str) -> String {
    if value.contains(' ') {
        return format!("\"{value}\"");
    }
    value.to_owned()
}
