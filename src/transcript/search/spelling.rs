//! A pattern as it looks in JSON, so that a file can be searched without being parsed.
//!
//! Any character can be written as `\uXXXX`. A pattern that allowed for that everywhere would have
//! no literal text left to look for quickly, so those escapes are looked for on their own.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use memchr::{memchr, memrchr};
use regex::bytes::Regex;
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind};

use super::fragment::Fragment;
use super::strings::{self, SHORT_ESCAPES};

static UNICODE_ESCAPE: LazyLock<Finder> = LazyLock::new(|| Finder::new(r"\u"));

/// Finds the places in JSON where a pattern may match the text. It misses none.
#[derive(Clone, Debug)]
pub struct Spelling {
    /// For text that has no `\uXXXX`. It never matches across the end of a string or a line.
    plain: Regex,
    /// Every character that the pattern can match.
    alphabet: ClassUnicode,
    fragment: Option<Fragment>,
}

impl Spelling {
    pub fn of(pattern: &Hir) -> Result<Self, regex::Error> {
        let mut alphabet = ClassUnicode::empty();
        let plain = spelled(pattern, &mut alphabet);

        Ok(Self {
            plain: Regex::new(&plain.to_string())?,
            alphabet,
            fragment: Fragment::of(pattern),
        })
    }

    pub fn may_match(&self, json: &[u8]) -> bool {
        let fragment = self.fragment.as_ref();
        let has_fragment = fragment.is_none_or(|fragment| fragment.find(json).is_some());
        (has_fragment && self.plain.is_match(json)) || self.find_escape(json).is_some()
    }

    /// The first stretch that may match and has no `\uXXXX`.
    pub fn find(&self, json: &[u8]) -> Option<Range<usize>> {
        Some(self.plain.find(json)?.range())
    }

    /// The lines of a text that may match.
    pub fn lines(&self, text: &[u8]) -> impl Iterator<Item = Range<usize>> {
        let find_pattern = |from: usize| Some(from + self.find_candidate(text.get(from..)?)?);
        let find_escape = |from: usize| Some(from + self.find_escape(text.get(from..)?)?);

        let mut next_match = find_pattern(0);
        let mut next_escape = find_escape(0);
        std::iter::from_fn(move || {
            let at = next_match.into_iter().chain(next_escape).min()?;
            let Range { start, end } = line_around(text, at);

            if next_match.is_some_and(|at| at <= end) {
                next_match = find_pattern(end + 1);
            }
            if next_escape.is_some_and(|at| at <= end) {
                next_escape = find_escape(end + 1);
            }
            Some(start..end)
        })
    }

    /// A position in the first line that `plain` matches.
    fn find_candidate(&self, text: &[u8]) -> Option<usize> {
        let Some(fragment) = &self.fragment else {
            // The end of a match is quicker to find than its start, and is on the same line.
            return self.plain.shortest_match(text);
        };

        let mut from = 0;
        loop {
            let at = from + fragment.find(text.get(from..)?)?;
            let line = line_around(text, at);
            from = line.end + 1;
            if self.plain.is_match(&text[line]) {
                return Some(at);
            }
        }
    }

    /// The first `\uXXXX` that may be a part of a match.
    pub fn find_escape(&self, json: &[u8]) -> Option<usize> {
        UNICODE_ESCAPE.find_iter(json).find(|&at| {
            let escape = strings::read_escape(&json[at..]);
            contains(&self.alphabet, escape.character)
        })
    }
}

/// Without its line break.
fn line_around(text: &[u8], at: usize) -> Range<usize> {
    let start = memrchr(b'\n', &text[..at]).map_or(0, |newline| newline + 1);
    let end = memchr(b'\n', &text[at..]).map_or(text.len(), |length| at + length);
    start..end
}

/// The pattern for the JSON of what `pattern` matches. Its characters are added to `alphabet`.
fn spelled(pattern: &Hir, alphabet: &mut ClassUnicode) -> Hir {
    let mut each_spelled = |parts: &[Hir]| {
        let parts = parts.iter().map(|part| spelled(part, alphabet));
        parts.collect()
    };

    match pattern.kind() {
        // An escape hides the end of a line or a word. The decoded text is checked for those later.
        HirKind::Empty | HirKind::Look(_) => Hir::empty(),
        HirKind::Concat(parts) => Hir::concat(each_spelled(parts)),
        HirKind::Alternation(parts) => Hir::alternation(each_spelled(parts)),
        HirKind::Capture(capture) => spelled(&capture.sub, alphabet),
        HirKind::Repetition(repetition) => {
            Hir::repetition(repetition.with(spelled(&repetition.sub, alphabet)))
        }
        HirKind::Class(Class::Unicode(class)) => spelled_class(class, alphabet),
        HirKind::Class(Class::Bytes(class)) => {
            // A pattern for text has no bytes beyond ASCII.
            let class = class.to_unicode_class().unwrap_or_else(ClassUnicode::empty);
            spelled_class(&class, alphabet)
        }
        HirKind::Literal(literal) => {
            let text = String::from_utf8_lossy(&literal.0);
            let characters = text.chars().map(|c| class_of(&[(c, c)]));
            let parts = characters.map(|class| spelled_class(&class, alphabet));
            Hir::concat(parts.collect())
        }
    }
}

fn spelled_class(class: &ClassUnicode, alphabet: &mut ClassUnicode) -> Hir {
    alphabet.union(class);

    let mut unescaped = class.clone();
    unescaped.difference(&class_of(&[('\0', '\x1f'), ('"', '"'), ('\\', '\\')]));

    let mut spellings = Vec::new();
    if !unescaped.ranges().is_empty() {
        spellings.push(Hir::class(Class::Unicode(unescaped)));
    }
    for (letter, character) in SHORT_ESCAPES {
        if contains(class, character) {
            spellings.push(Hir::literal([b'\\', letter]));
        }
    }
    Hir::alternation(spellings)
}

fn class_of(ranges: &[(char, char)]) -> ClassUnicode {
    let ranges = ranges.iter();
    ClassUnicode::new(ranges.map(|&(first, last)| ClassUnicodeRange::new(first, last)))
}

fn contains(class: &ClassUnicode, character: char) -> bool {
    let ranges = class.ranges();
    let index = ranges.partition_point(|range| range.end() < character);
    let range = ranges.get(index);
    range.is_some_and(|range| range.start() <= character)
}
