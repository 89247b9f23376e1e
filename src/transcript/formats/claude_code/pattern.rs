//! Reading a response's line by its likeness to an earlier one.
//!
//! Most of such a line is keys and values that the line before had too, and parsing those again is
//! a third of what a large log costs. So a line that has been parsed becomes a pattern: its text,
//! with holes where ids, times, numbers and the content were. A line that has the same text around
//! its holes is the same record with other values, and any other line is parsed as usual.
//!
//! A pattern is fitted from both ends of the line, so the content is found without being read.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use super::glance::is_one_plain_block;
use super::record::{Parent, Record, Uuid};
use crate::json::{self, Str};
use crate::model::{Contents, Digest};
use crate::timestamp::Timestamp;
use crate::transcript::formats::Need;

/// A response's first lines differ in shape from its last, and a consultation's from both.
const MAX_PATTERNS: usize = 4;
/// A pattern costs about as much to make as this many lines save with it.
const MATCHES_PER_PATTERN: u32 = 8;
/// In a log with fewer responses, no pattern would be used often enough.
const RESPONSES_BEFORE_A_PATTERN: u32 = 16;
const MAX_NUMBERS: usize = 64;
/// In a pattern's own record, its first number is this, its second one more, and so on.
const FIRST_PLACEHOLDER: u32 = u32::MAX - MAX_NUMBERS as u32;

/// A value that changes from line to line.
#[derive(Clone, Copy, PartialEq)]
enum Hole {
    Text(TextField),
    /// With its position among the pattern's numbers.
    Number(usize),
}

#[derive(Clone, Copy, PartialEq)]
enum TextField {
    ParentUuid,
    Uuid,
    Timestamp,
    RequestId,
    RequestRef,
    MessageId,
    StopReason,
}

/// One step of fitting a pattern: its text, and then a hole.
struct Piece {
    text: Box<str>,
    hole: Option<Hole>,
}

/// What a line has in the holes of a pattern.
struct Values<'a> {
    texts: [Option<&'a str>; TextField::ALL.len()],
    numbers: [u32; MAX_NUMBERS],
    content: &'a str,
}

self_cell::self_cell!(
    /// The line with a placeholder for each number and no content, and the record that this parses to.
    struct Prototype {
        owner: String,
        #[covariant]
        dependent: Record,
    }
);

struct Pattern {
    /// From the start of the line to its content.
    head: Vec<Piece>,
    /// From the end of the line back to its content.
    tail: Vec<Piece>,
    prototype: Prototype,
}

/// The patterns of a log's latest responses.
#[derive(Clone, Default)]
pub struct Patterns {
    last_used_first: Vec<Arc<Pattern>>,
    made: u32,
    /// How many lines they have fitted.
    matches: u32,
    responses_parsed: u32,
}

impl Patterns {
    /// The record that parsing `line` would give, if a pattern fits it.
    pub fn read<'a>(&'a mut self, line: &'a str, need: &Need) -> Option<Record<'a>> {
        let (position, values) = self.fit(line)?;
        self.last_used_first[..=position].rotate_right(1);
        self.count_match();
        self.last_used_first[0].record_with(&values, need)
    }

    /// Counts a line that a pattern has fitted. [`Self::read_shared`] cannot do so itself.
    pub fn count_match(&mut self) {
        self.matches = self.matches.saturating_add(1);
    }

    /// As [`Self::read`], for when several records are to be kept at once.
    pub fn read_shared<'a>(&'a self, line: &'a str) -> Option<Record<'a>> {
        let (position, values) = self.fit(line)?;
        self.last_used_first[position].record_with(&values, &Need::Everything)
    }

    /// The position of the first pattern that fits, and what is in its holes.
    fn fit<'a>(&self, line: &'a str) -> Option<(usize, Values<'a>)> {
        let mut values = Values {
            texts: [None; TextField::ALL.len()],
            numbers: [0; MAX_NUMBERS],
            content: "",
        };

        let mut patterns = self.last_used_first.iter();
        let position = patterns.position(|pattern| pattern.fit(line, &mut values).is_some())?;
        Some((position, values))
    }

    /// `record` was parsed from `line`.
    pub fn learn(&mut self, line: &str, record: &Record) {
        let has_usage = record
            .message
            .as_ref()
            .is_some_and(|message| message.usage.is_some());
        if record.kind() != "assistant" || !has_usage {
            return;
        }

        // A short log, or one whose lines are all unlike, must not pay for many.
        self.responses_parsed = self.responses_parsed.saturating_add(1);
        let batches = self.responses_parsed / RESPONSES_BEFORE_A_PATTERN;

        // The first batch earns one, and each doubling of the batches one more.
        let earned_by_length = batches.checked_ilog2().map_or(0, |doublings| doublings + 1);
        let earned = earned_by_length + self.matches / MATCHES_PER_PATTERN;
        if self.made >= earned {
            return;
        }

        self.made += 1;
        if let Some(pattern) = Pattern::of(line, record) {
            self.last_used_first.truncate(MAX_PATTERNS - 1);
            self.last_used_first.insert(0, pattern.into());
        }
    }
}

impl Pattern {
    fn of(line: &str, record: &Record) -> Option<Self> {
        let content = json::range_in(line, record.message.as_ref()?.content.as_ref()?.json)?;
        let holes = holes_of(line, record, &content)?;
        let (before, after) =
            holes.split_at(holes.partition_point(|(at, _)| at.end <= content.start));

        let mut head = Vec::new();
        let mut position = 0;
        for (range, hole) in before {
            head.push(Piece::new(line.get(position..range.start)?, Some(*hole)));
            position = range.end;
        }
        head.push(Piece::new(line.get(position..content.start)?, None));

        let mut tail = Vec::new();
        let mut position = line.len();
        for (range, hole) in after.iter().rev() {
            tail.push(Piece::new(line.get(range.end..position)?, Some(*hole)));
            position = range.start;
        }
        tail.push(Piece::new(line.get(content.end..position)?, None));

        let text = prototype_text(&head, &tail);
        let prototype = Prototype::try_new(text, |text| json::parse(text)).ok()?;
        Some(Self {
            head,
            tail,
            prototype,
        })
    }

    fn record_with<'a>(&'a self, values: &Values<'a>, need: &Need) -> Option<Record<'a>> {
        let mut record = self.prototype.borrow_dependent().clone();
        for (field, text) in TextField::ALL.into_iter().zip(values.texts) {
            if let Some(text) = text {
                field.set(&mut record, text)?;
            }
        }

        let message = record.message.as_mut()?;
        let json = values.content;
        if need.covers_every_block_of(message) || !is_one_plain_block(json.as_bytes()) {
            message.content = Some(json::parse(json).ok()?);
        } else {
            let blocks = Vec::new();
            message.content = Some(Contents { json, blocks });
        }

        if let Some(usage) = &mut message.usage {
            usage.change_counts(&|count| values.number_for(count));
        }
        Some(record)
    }

    /// Fills in `values`. `None` if the line does not fit.
    fn fit<'a>(&self, line: &'a str, values: &mut Values<'a>) -> Option<()> {
        let mut rest = line;
        values.texts.fill(None);

        for Piece { text, hole } in &self.head {
            rest = rest.strip_prefix(&**text)?;
            let length = match hole {
                Some(Hole::Text(_)) => memchr::memchr(b'"', rest.as_bytes())?,
                Some(Hole::Number(_)) => count_digits(rest.bytes()),
                None => break,
            };
            let (value, after) = rest.split_at(length);
            values.set((*hole)?, value)?;
            rest = after;
        }

        for Piece { text, hole } in &self.tail {
            rest = rest.strip_suffix(&**text)?;
            let start = match hole {
                Some(Hole::Text(_)) => memchr::memrchr(b'"', rest.as_bytes())? + 1,
                Some(Hole::Number(_)) => rest.len() - count_digits(rest.bytes().rev()),
                None => break,
            };
            let (before, value) = rest.split_at(start);
            values.set((*hole)?, value)?;
            rest = before;
        }

        values.content = rest;
        Some(())
    }
}

impl Piece {
    fn new(text: &str, hole: Option<Hole>) -> Self {
        Self {
            text: text.into(),
            hole,
        }
    }

    /// What stands in its hole in the pattern's own record.
    fn placeholder(&self) -> String {
        match self.hole {
            Some(Hole::Number(position)) => (FIRST_PLACEHOLDER + position as u32).to_string(),
            Some(Hole::Text(_)) | None => String::new(),
        }
    }
}

impl<'a> Values<'a> {
    /// `None` if the text is no value of the hole's kind.
    fn set(&mut self, hole: Hole, text: &'a str) -> Option<()> {
        match hole {
            Hole::Text(field) if is_plain_text(text) => self.texts[field as usize] = Some(text),
            Hole::Text(_) => return None,
            Hole::Number(position) => self.numbers[position] = json_number(text)?,
        }
        Some(())
    }

    /// The line's number in place of a placeholder. Any other count is the same in every line.
    fn number_for(&self, count: u32) -> u32 {
        let Some(position) = count.checked_sub(FIRST_PLACEHOLDER) else {
            return count;
        };
        self.numbers
            .get(position as usize)
            .copied()
            .unwrap_or(count)
    }
}

fn prototype_text(head: &[Piece], tail: &[Piece]) -> String {
    let mut text = String::new();
    for piece in head {
        text += &piece.text;
        text += &piece.placeholder();
    }

    text += "[]";
    for piece in tail.iter().rev() {
        text += &piece.placeholder();
        text += &piece.text;
    }
    text
}

/// In the order of the line.
fn holes_of(
    line: &str,
    record: &Record,
    content: &Range<usize>,
) -> Option<Vec<(Range<usize>, Hole)>> {
    let mut holes = Vec::new();
    for part in [0..content.start, content.end..line.len()] {
        for range in whole_numbers(line, part) {
            holes.push((range, Hole::Number(holes.len())));
        }
    }
    if holes.len() > MAX_NUMBERS {
        return None;
    }

    let fields = json::fields(line);
    for field in TextField::ALL {
        // A value with an escape in it is no slice of the line, and stays a part of the pattern.
        if let Some(value) = field.find(&fields, record)
            && let Some(range) = json::range_in(line, &value)
        {
            holes.push((range, Hole::Text(field)));
        }
    }
    holes.sort_by_key(|(range, _)| range.start);
    Some(holes)
}

/// The values in a part of a line that are all digits.
///
/// In JSON, only the end of a key has a letter before a quote and a colon after it.
fn whole_numbers(line: &str, part: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let bytes = line.as_bytes();
    let key_ends = memchr::memmem::find_iter(&bytes[part.clone()], b"\":");

    key_ends.filter_map(move |found| {
        let quote = part.start + found;
        let start = quote + 2;
        let end = start + count_digits(line[start..].bytes());

        let follows_key = bytes[..quote].last()?.is_ascii_alphanumeric();
        let is_whole = end > start && matches!(bytes.get(end), Some(b',' | b'}'));
        (follows_key && is_whole).then_some(start..end)
    })
}

fn count_digits(bytes: impl Iterator<Item = u8>) -> usize {
    bytes.take_while(u8::is_ascii_digit).count()
}

fn json_number(digits: &str) -> Option<u32> {
    // JSON allows no leading zero.
    if digits.len() > 1 && digits.starts_with('0') {
        return None;
    }
    digits.parse().ok()
}

/// Whether a text has no escape, and needs none.
fn is_plain_text(text: &str) -> bool {
    // With no early exit, this is a few vector instructions.
    let mut is_plain = true;
    for byte in text.bytes() {
        is_plain &= byte >= b' ' && byte != b'\\';
    }
    is_plain
}

impl TextField {
    const ALL: [Self; 7] = [
        Self::ParentUuid,
        Self::Uuid,
        Self::Timestamp,
        Self::RequestId,
        Self::RequestRef,
        Self::MessageId,
        Self::StopReason,
    ];

    /// Its value, given a line's fields and its record.
    fn find<'a>(self, fields: &[(Cow<str>, &'a str)], record: &'a Record) -> Option<Cow<'a, str>> {
        let name = match self {
            Self::ParentUuid => "parentUuid",
            Self::Uuid => "uuid",
            Self::Timestamp => "timestamp",
            Self::RequestId => "requestId",
            Self::RequestRef => "requestRef",
            Self::MessageId => return Some(record.message.as_ref()?.id.as_deref()?.into()),
            Self::StopReason => {
                return Some(record.message.as_ref()?.stop_reason.as_deref()?.into());
            }
        };
        json::string(json::find(fields, name)?)
    }

    fn set<'a>(self, record: &mut Record<'a>, text: &'a str) -> Option<()> {
        match self {
            Self::ParentUuid => record.parent_uuid = Parent::Record(Digest::of(text)),
            Self::Uuid => record.uuid = Some(Uuid::new(text.into())),
            Self::Timestamp => record.at = Timestamp::parse(text),
            Self::RequestId => record.request_id = Some(Digest::of(text)),
            Self::RequestRef => record.request_ref = Some(Digest::of(text)),
            Self::MessageId => record.message.as_mut()?.id = Some(Str(text.into())),
            Self::StopReason => record.message.as_mut()?.stop_reason = Some(Str(text.into())),
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINE: &str = concat!(
        r#"{"parentUuid":"p1","type":"assistant","message":{"id":"m1","model":"claude-sonnet-5","#,
        r#""content":[{"type":"text","text":"a \"count\":7,"}],"stop_reason":"end_turn","usage":{"#,
        r#""input_tokens":12,"output_tokens":3.0,"cache_creation":{"ephemeral_1h_input_tokens":40},"#,
        r#""server_tool_use":{"web_search_requests":1},"iterations":[{"input_tokens":12}]}},"#,
        r#""requestId":"r1","uuid":"u1","timestamp":"t1","cwd":"a\":5,"}"#,
    );

    #[test]
    fn a_pattern_reads_what_the_parser_does_or_nothing() -> Result<(), json::Malformed> {
        const CHARACTERS: &[u8] = b"0019a\"\\,:{}[] \t.-";
        let mut patterns = Patterns {
            matches: MATCHES_PER_PATTERN,
            ..Patterns::default()
        };
        patterns.learn(LINE, &json::parse(LINE)?);

        let mut random = fastrand::Rng::with_seed(1);
        let mut matches = 0;
        for _ in 0..20_000 {
            let mut line = LINE.to_owned();
            for _ in 0..random.usize(1..3) {
                let start = random.usize(..line.len());
                let end = start + random.usize(..2);
                let new = char::from(CHARACTERS[random.usize(..CHARACTERS.len())]);
                line.replace_range(start..end, &new.to_string());
            }

            if let Some(record) = patterns.read(&line, &Need::Everything) {
                let parsed: Record = json::parse(&line)?;
                assert_eq!(format!("{record:?}"), format!("{parsed:?}"), "{line}");
                matches += 1;
            }
        }
        assert!(matches > 500, "{matches}");
        Ok(())
    }
}
