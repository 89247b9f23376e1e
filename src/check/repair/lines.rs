//! A log as lines that can be changed, removed and added, with its chain of parents kept whole.
//!
//! A line that needs nothing keeps every byte.

use std::borrow::Cow;
use std::cell::OnceCell;

use foldhash::HashMap;

use super::records::fresh_uuid;
use crate::json;

/// The fields by which one record names another.
const LINKS: [&str; 3] = ["parentUuid", "logicalParentUuid", "leafUuid"];

/// The lines of a log, by their original numbers.
pub struct Lines<'a> {
    original: &'a str,
    lines: Vec<Line<'a>>,
    appended: Vec<String>,
    /// The parent that each removed record had, by its uuid. Both are JSON.
    vacated: HashMap<String, String>,
    /// The numbers of the lines that have each uuid.
    by_uuid: OnceCell<HashMap<&'a str, Vec<u32>>>,
}

struct Line<'a> {
    inserted_before: Vec<String>,
    /// `None` once it is removed.
    text: Option<Cow<'a, str>>,
}

impl<'a> Lines<'a> {
    pub fn of(original: &'a str) -> Self {
        let lines = original.split('\n').map(|text| Line {
            inserted_before: Vec::new(),
            text: Some(text.into()),
        });
        Self {
            original,
            lines: lines.collect(),
            appended: Vec::new(),
            vacated: HashMap::default(),
            by_uuid: OnceCell::new(),
        }
    }

    fn line(&self, number: u32) -> Option<&Line<'a>> {
        self.lines.get((number as usize).checked_sub(1)?)
    }

    fn line_mut(&mut self, number: u32) -> Option<&mut Line<'a>> {
        self.lines.get_mut((number as usize).checked_sub(1)?)
    }

    pub fn is_removed(&self, number: u32) -> bool {
        self.line(number).is_none_or(|line| line.text.is_none())
    }

    /// The record on a line, if the line holds exactly one.
    pub fn record(&self, number: u32) -> Option<&str> {
        let text = self.line(number)?.text.as_deref()?;
        json::is_object(text).then_some(text)
    }

    /// The line, and those that repeat its record. A resumed session writes some records again.
    fn with_repeats(&self, number: u32) -> Vec<u32> {
        let record = self.record(number).unwrap_or_default();
        let by_uuid = self.by_uuid.get_or_init(|| index_by_uuid(self.original));
        let Some(numbers) = json::field(record, "uuid").and_then(|uuid| by_uuid.get(uuid)) else {
            return vec![number];
        };

        let says = |record| [json::field(record, "type"), content_of(record)];
        let is_repeat = |other: u32| self.record(other).map(says) == Some(says(record));
        let mut numbers = numbers.clone();
        numbers.retain(|&other| other == number || is_repeat(other));
        numbers
    }

    /// Changes a record, and each repeat of it.
    pub fn edit(&mut self, number: u32, edit: impl Fn(&str) -> String) {
        for number in self.with_repeats(number) {
            let edited = self.record(number).map(&edit);
            if let Some((line, edited)) = self.line_mut(number).zip(edited) {
                line.text = Some(edited.into());
            }
        }
    }

    /// Takes a record out, with each repeat of it. Its children get its parent.
    pub fn remove(&mut self, number: u32) -> Option<String> {
        let record = self.record(number)?.to_owned();
        for number in self.with_repeats(number) {
            self.line_mut(number)?.text = None;
        }

        if let Some(uuid) = json::field(&record, "uuid") {
            let parent = json::field(&record, "parentUuid").unwrap_or("null");
            let parent = self.surviving(parent).to_owned();
            self.vacated.insert(uuid.to_owned(), parent);
        }
        Some(record)
    }

    /// The record itself, or its nearest ancestor that was not removed.
    fn surviving<'s>(&'s self, mut uuid: &'s str) -> &'s str {
        // A damaged log can have a cycle.
        for _ in 0..=self.vacated.len() {
            match self.vacated.get(uuid) {
                Some(parent) => uuid = parent,
                None => return uuid,
            }
        }
        "null"
    }

    /// Puts records into the chain just before the one on this line.
    pub fn insert_before(&mut self, number: u32, mut records: Vec<String>) {
        let next = self.record(number).unwrap_or_default();
        let fields = json::fields(next);
        let parent = fields.iter().find(|(name, _)| name == "parentUuid");
        let parent = parent.map(|(_, parent)| (*parent).to_owned());

        let is_chained = parent.is_some();
        let last = chain(&mut records, parent);
        if let Some(last) = last
            && is_chained
        {
            self.edit(number, |next| json::with_field(next, "parentUuid", &last));
        }
        if let Some(line) = self.line_mut(number) {
            line.inserted_before.extend(records);
        }
    }

    /// Puts records at the end of the file, as the descendants of the record with the uuid `parent`.
    pub fn append(&mut self, parent: Option<String>, mut records: Vec<String>) {
        chain(&mut records, parent);
        self.appended.extend(records);
    }

    /// Links each record past those that were removed, and returns the numbers of the lines that changed.
    pub fn relink(&mut self) -> Vec<u32> {
        let mut changed = Vec::new();
        if self.vacated.is_empty() {
            return changed;
        }

        let mut lines = std::mem::take(&mut self.lines);
        let mut appended = std::mem::take(&mut self.appended);
        for (number, line) in (1..).zip(&mut lines) {
            self.relink_all(&mut line.inserted_before);
            if let Some(relinked) = line.text.as_deref().and_then(|text| self.relinked(text)) {
                line.text = Some(relinked.into());
                changed.push(number);
            }
        }
        self.relink_all(&mut appended);

        self.lines = lines;
        self.appended = appended;
        changed
    }

    fn relink_all(&self, records: &mut [String]) {
        for record in records {
            if let Some(relinked) = self.relinked(record) {
                *record = relinked;
            }
        }
    }

    /// `None` unless the record names one that was removed.
    fn relinked(&self, record: &str) -> Option<String> {
        let fields = json::fields(record);
        let mut relinked: Option<String> = None;
        for name in LINKS {
            if let Some(uuid) = json::find(&fields, name)
                && self.vacated.contains_key(uuid)
            {
                let so_far = relinked.as_deref().unwrap_or(record);
                relinked = Some(json::with_field(so_far, name, self.surviving(uuid)));
            }
        }
        relinked
    }

    pub fn text(&self) -> String {
        let mut lines = Vec::new();
        for line in &self.lines {
            lines.extend(line.inserted_before.iter().map(String::as_str));
            lines.extend(line.text.as_deref());
        }

        // A final line break stays final.
        let last = lines.iter().rposition(|line| !line.trim().is_empty());
        let end = last.map_or(0, |last| last + 1);
        lines.splice(end..end, self.appended.iter().map(String::as_str));
        lines.join("\n")
    }
}

/// The `content` of a record's message.
pub fn content_of(record: &str) -> Option<&str> {
    json::field(json::field(record, "message")?, "content")
}

fn index_by_uuid(text: &str) -> HashMap<&str, Vec<u32>> {
    let mut by_uuid: HashMap<_, Vec<_>> = HashMap::default();
    for (number, line) in (1..).zip(text.split('\n')) {
        if let Some(uuid) = json::field(line, "uuid") {
            by_uuid.entry(uuid).or_default().push(number);
        }
    }
    by_uuid
}

/// Gives each record a new uuid and the one before as its parent, and returns the last uuid.
fn chain(records: &mut [String], mut parent: Option<String>) -> Option<String> {
    for record in records {
        // With no such field, a record follows the line before it.
        let linked = match &parent {
            Some(parent) => json::with_field(record, "parentUuid", parent),
            None => json::without_field(record, "parentUuid"),
        };
        let uuid = fresh_uuid();
        *record = json::with_field(&linked, "uuid", &uuid);
        parent = Some(uuid);
    }
    parent
}
