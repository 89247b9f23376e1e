//! A run of plain characters that every match of a pattern holds.
//!
//! Looking for it in either case is quicker than the regular expression's own search.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};
use regex_syntax::hir::{Class, Hir, HirKind};

const STRIDE: usize = 64;
/// A shorter one is in nearly every line.
const MIN_BYTES: usize = 3;
/// The two cases of an ASCII letter differ in this bit alone.
const CASE_BIT: u8 = 0x20;

/// Some ASCII characters that JSON writes as they are, unless it writes them as `\uXXXX`.
#[derive(Clone, Debug)]
pub struct Fragment(Vec<u8>);

impl Fragment {
    /// The longest one, if it is long enough to be of use.
    pub fn of(pattern: &Hir) -> Option<Self> {
        let mut characters = Vec::new();
        add_characters(pattern, &mut characters);

        let runs = characters.split(|character| !character.is_some_and(is_plain));
        let longest = runs.max_by_key(|run| run.len())?;
        let bytes = Vec::from_iter(longest.iter().flatten().copied());
        (bytes.len() >= MIN_BYTES).then_some(Self(bytes))
    }

    /// Where it first begins, in any case.
    pub fn find(&self, text: &[u8]) -> Option<usize> {
        dispatch!(Level::new(), simd => self.find_with(simd, text))
    }

    #[inline(always)]
    fn find_with<S: Simd>(&self, simd: S, text: &[u8]) -> Option<usize> {
        let last = self.0.len() - 1;
        let Some(last_start) = text.len().checked_sub(last + STRIDE) else {
            return (0..text.len()).find(|&at| self.is_at(text, at));
        };

        let mut start = 0;
        loop {
            // Three of its bytes rule out nearly every place.
            let window = &text[start..start + last + STRIDE];
            let mut places = u64::MAX;
            for offset in [0, last / 2, last] {
                let stride = u8x64::from_slice(simd, &window[offset..offset + STRIDE]);
                let wanted = self.0[offset] | CASE_BIT;
                places &= (stride | CASE_BIT).simd_eq(wanted).to_bitmask();
            }

            while places != 0 {
                let at = start + places.trailing_zeros() as usize;
                if self.is_at(text, at) {
                    return Some(at);
                }
                places &= places - 1;
            }

            // The last stride overlaps the one before it.
            if start == last_start {
                return None;
            }
            start = last_start.min(start + STRIDE);
        }
    }

    fn is_at(&self, text: &[u8], at: usize) -> bool {
        let found = text.get(at..at + self.0.len());
        found.is_some_and(|found| found.eq_ignore_ascii_case(&self.0))
    }
}

/// Adds what a match has, in order: a byte where that is known but for its case, and else `None`.
fn add_characters(pattern: &Hir, characters: &mut Vec<Option<u8>>) {
    match pattern.kind() {
        HirKind::Concat(parts) => {
            for part in parts {
                add_characters(part, characters);
            }
        }
        HirKind::Capture(capture) => add_characters(&capture.sub, characters),
        HirKind::Literal(literal) => characters.extend(literal.0.iter().copied().map(Some)),
        HirKind::Class(class) => characters.push(letter_of(class)),
        HirKind::Empty | HirKind::Look(_) | HirKind::Repetition(_) | HirKind::Alternation(_) => {
            characters.push(None);
        }
    }
}

/// `None` unless the class is one letter's two cases. `k` and `s` have a third, beyond ASCII.
fn letter_of(class: &Class) -> Option<u8> {
    let Class::Unicode(class) = class else {
        return None;
    };
    let [upper, lower] = class.ranges() else {
        return None;
    };

    let is_one_letter =
        upper.len() == 1 && lower.len() == 1 && upper.start().eq_ignore_ascii_case(&lower.start());
    if !is_one_letter {
        return None;
    }
    u8::try_from(lower.start()).ok()
}

fn is_plain(byte: u8) -> bool {
    matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\' | b'/')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fragment_of(pattern: &str) -> Option<String> {
        let Fragment(bytes) = Fragment::of(&regex_syntax::parse(pattern).ok()?)?;
        String::from_utf8(bytes).ok()
    }

    #[test]
    fn only_what_every_match_holds_is_a_fragment() {
        for (pattern, expected) in [
            ("(?i)Retry 3", Some("retry 3")),
            ("(?i)semaphore", Some("emaphore")),
            (r"\bfn (main)+\w*_tests?", Some("_test")),
            ("src/main", Some("main")),
            ("à bientôt", Some(" bient")),
            ("one|another", None),
            ("[ab][cd][ef]", None),
            ("(?i)tasks", None),
        ] {
            assert_eq!(fragment_of(pattern).as_deref(), expected, "{pattern}");
        }
    }

    #[test]
    fn it_is_found_in_any_case_at_every_place_and_not_where_only_its_ends_agree() {
        let fragment = Fragment(b"pool[0]".to_vec());

        for before in 0..3 * STRIDE {
            for after in [0, 1, STRIDE] {
                let text = format!(
                    "pxol{{0}}{}PooL[0]{}",
                    ".".repeat(before),
                    ".".repeat(after)
                );
                assert_eq!(fragment.find(text.as_bytes()), Some(7 + before));
                assert_eq!(fragment.find(&text.as_bytes()[..13 + before]), None);
            }
        }
    }
}
