//! Reading a response's line by its likeness to an earlier one.
//!
//! Most of such a line is keys and values that the line before had too, and parsing those again is
//! a third of what a large log costs. So a line that has been parsed becomes a pattern: its text,
//! with holes where ids, times, numbers and the content were. A line that has the same text around
//! its holes is the same record with other values, and any other line is parsed as usual.

use std::borrow::Cow;
use std::ops::Range;

use super::record::{Parent, Record};
use crate::json::{self, Str};
use crate::model::{Contents, Digest, content_in_record};

/// A response's first lines differ in shape from its last, and a consultation's from both.
const MAX_PATTERNS: usize = 3;
/// A pattern costs about as much to make as this many lines save with it.
const MATCHES_PER_PATTERN: u32 = 8;
const MAX_NUMBERS: usize = 64;
/// In a pattern's own record, its first number is this, its second one more, and so on.
const FIRST_PLACEHOLDER: u32 = u32::MAX - MAX_NUMBERS as u32;

/// A value that changes from line to line.
#[derive(Clone, Copy, PartialEq)]
enum Hole {
    Text(TextField),
    Content,
    Number,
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

/// A hole, with the text that leads up to it.
struct Piece {
    before: Box<str>,
    hole: Hole,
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
    pieces: Vec<Piece>,
    end: Box<str>,
    prototype: Prototype,
}

/// The patterns of a log's latest responses.
#[derive(Default)]
pub struct Patterns {
    newest_first: Vec<Pattern>,
    made: u32,
    responses_parsed: u32,
}

impl Patterns {
    /// The record that parsing `line` would give, if a pattern fits it.
    pub fn read<'a>(&'a self, line: &'a str) -> Option<Record<'a>> {
        let mut patterns = self.newest_first.iter();
        patterns.find_map(|pattern| pattern.read(line))
    }

    /// `record` was parsed from `line`. So far, patterns have fitted `matches` lines.
    pub fn learn(&mut self, line: &str, record: &Record, matches: u32) {
        if &*record.kind != "assistant" {
            return;
        }

        // A short log, or one whose lines are all unlike, must not pay for many.
        self.responses_parsed = self.responses_parsed.saturating_add(1);
        let earned = matches / MATCHES_PER_PATTERN + self.responses_parsed.ilog(4);
        if self.made >= earned {
            return;
        }

        self.made += 1;
        if let Some(pattern) = Pattern::of(line, record) {
            self.newest_first.truncate(MAX_PATTERNS - 1);
            self.newest_first.insert(0, pattern);
        }
    }
}

impl Pattern {
    fn of(line: &str, record: &Record) -> Option<Self> {
        let mut pieces = Vec::new();
        let mut prototype = String::new();
        let mut placeholders = FIRST_PLACEHOLDER..u32::MAX;
        let mut position = 0;

        for (range, hole) in holes_of(line, record)? {
            let before = line.get(position..range.start)?;
            position = range.end;

            prototype.push_str(before);
            match hole {
                Hole::Text(_) => {}
                Hole::Content => prototype.push_str("[]"),
                Hole::Number => prototype.push_str(&placeholders.next()?.to_string()),
            }
            pieces.push(Piece {
                before: before.into(),
                hole,
            });
        }

        let end = &line[position..];
        prototype.push_str(end);
        Some(Self {
            pieces,
            end: end.into(),
            prototype: Prototype::try_new(prototype, |text| serde_json::from_str(text)).ok()?,
        })
    }

    fn read<'a>(&'a self, line: &'a str) -> Option<Record<'a>> {
        let mut rest = line.strip_suffix(&*self.end)?;
        let mut texts = [None; TextField::ALL.len()];
        let mut content = Contents::default();
        let mut numbers = [0; MAX_NUMBERS];
        let mut count = 0;

        for Piece { before, hole } in &self.pieces {
            rest = rest.strip_prefix(&**before)?;
            match *hole {
                Hole::Text(field) => texts[field as usize] = Some(take_plain_text(&mut rest)?),
                Hole::Content => content = take_content(&mut rest)?,
                Hole::Number => {
                    numbers[count] = take_number(&mut rest)?;
                    count += 1;
                }
            }
        }
        if !rest.is_empty() {
            return None;
        }

        let mut record = self.prototype.borrow_dependent().clone();
        for (field, text) in TextField::ALL.into_iter().zip(texts) {
            if let Some(text) = text {
                field.set(&mut record, text)?;
            }
        }

        let message = record.message.as_mut()?;
        message.content = content;
        if let Some(usage) = &mut message.usage {
            usage.change_counts(&|count| match count.checked_sub(FIRST_PLACEHOLDER) {
                Some(position) => numbers.get(position as usize).copied().unwrap_or(count),
                None => count,
            });
        }
        Some(record)
    }
}

/// In the order of the line.
fn holes_of(line: &str, record: &Record) -> Option<Vec<(Range<usize>, Hole)>> {
    let content = json::range_in(line, content_in_record(line)?)?;

    let mut holes = Vec::new();
    for field in TextField::ALL {
        // A value with an escape in it is no slice of the line, and stays a part of the pattern.
        if let Some(range) = field.find(line, record) {
            holes.push((range, Hole::Text(field)));
        }
    }
    for part in [0..content.start, content.end..line.len()] {
        holes.extend(whole_numbers(line, part).map(|range| (range, Hole::Number)));
    }

    holes.push((content, Hole::Content));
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
        let end = start + leading_digits(&bytes[start..]);

        let follows_key = bytes[..quote].last()?.is_ascii_alphanumeric();
        let is_whole = end > start && matches!(bytes.get(end), Some(b',' | b'}'));
        (follows_key && is_whole).then_some(start..end)
    })
}

fn leading_digits(bytes: &[u8]) -> usize {
    bytes
        .iter()
        .take_while(|byte| byte.is_ascii_digit())
        .count()
}

fn take_number(rest: &mut &str) -> Option<u32> {
    let (digits, after) = rest.split_at(leading_digits(rest.as_bytes()));
    *rest = after;

    // JSON allows no leading zero.
    if digits.len() > 1 && digits.starts_with('0') {
        return None;
    }
    digits.parse().ok()
}

/// The text up to the next quote, if it has no escape and needs none.
fn take_plain_text<'a>(rest: &mut &'a str) -> Option<&'a str> {
    let end = memchr::memchr(b'"', rest.as_bytes()).unwrap_or(rest.len());
    let (text, after) = rest.split_at(end);
    *rest = after;

    // With no early exit, this is a few vector instructions.
    let mut is_plain = true;
    for byte in text.bytes() {
        is_plain &= byte >= b' ' && byte != b'\\';
    }
    is_plain.then_some(text)
}

fn take_content<'a>(rest: &mut &'a str) -> Option<Contents<'a>> {
    let mut values = serde_json::Deserializer::from_str(rest).into_iter();
    let content = values.next()?.ok()?;
    *rest = &rest[values.byte_offset()..];
    Some(content)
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

    /// Where its value lies in the line, without the quotes.
    fn find(self, line: &str, record: &Record) -> Option<Range<usize>> {
        let parent;
        let value = match self {
            Self::ParentUuid => {
                parent = json::text_field(line, "parentUuid");
                parent.as_deref()
            }
            Self::Uuid => record.uuid.as_deref(),
            Self::Timestamp => record.timestamp.as_deref(),
            Self::RequestId => record.request_id.as_deref(),
            Self::RequestRef => record.request_ref.as_deref(),
            Self::MessageId => record.message.as_ref()?.id.as_deref(),
            Self::StopReason => record.message.as_ref()?.stop_reason.as_deref(),
        };
        json::range_in(line, value?)
    }

    fn set<'a>(self, record: &mut Record<'a>, text: &'a str) -> Option<()> {
        let value = Some(Str(Cow::Borrowed(text)));
        match self {
            Self::ParentUuid => record.parent_uuid = Parent::Record(Digest::of(text)),
            Self::Uuid => record.uuid = value,
            Self::Timestamp => record.timestamp = value,
            Self::RequestId => record.request_id = value,
            Self::RequestRef => record.request_ref = value,
            Self::MessageId => record.message.as_mut()?.id = value,
            Self::StopReason => record.message.as_mut()?.stop_reason = value,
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
    fn a_pattern_reads_what_the_parser_does_or_nothing() -> serde_json::Result<()> {
        const CHARACTERS: &[u8] = b"0019a\"\\,:{}[] \t.-";
        let mut patterns = Patterns::default();
        patterns.learn(LINE, &serde_json::from_str(LINE)?, MATCHES_PER_PATTERN);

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

            if let Some(record) = patterns.read(&line) {
                let parsed: Record = serde_json::from_str(&line)?;
                assert_eq!(format!("{record:?}"), format!("{parsed:?}"), "{line}");
                matches += 1;
            }
        }
        assert!(matches > 500, "{matches}");
        Ok(())
    }
}
