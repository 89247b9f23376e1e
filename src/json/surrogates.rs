//! Escapes such as `\uD83D` that lack their other half. JavaScript writes them when it cuts a string
//! in the middle of a character, and neither serde nor the API accepts them.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use memchr::memmem::Finder;

static UNICODE_ESCAPE: LazyLock<Finder> = LazyLock::new(|| Finder::new(r"\u"));

const REPLACEMENT: &str = r"\ufffd";
const ESCAPE_LEN: usize = REPLACEMENT.len();
const HIGH_HALVES: RangeInclusive<u16> = 0xD800..=0xDBFF;
const LOW_HALVES: RangeInclusive<u16> = 0xDC00..=0xDFFF;

/// The position of each such escape.
pub fn lone_surrogates(json: &str) -> Vec<usize> {
    let mut lone = Vec::new();
    let mut paired_to = 0;

    for at in UNICODE_ESCAPE.find_iter(json.as_bytes()) {
        let may_be_surrogate = matches!(json.as_bytes().get(at + 2), Some(b'd' | b'D'));
        if !may_be_surrogate || at < paired_to || is_escaped(json, at) {
            continue;
        }

        let is_high = is_escape_of(json, at, HIGH_HALVES);
        if is_high && is_escape_of(json, at + ESCAPE_LEN, LOW_HALVES) {
            paired_to = at + 2 * ESCAPE_LEN;
        } else if is_high || is_escape_of(json, at, LOW_HALVES) {
            lone.push(at);
        }
    }
    lone
}

/// Replaces each with an escape of the same length, so that offsets still hold.
pub fn fix_surrogates(json: &str) -> Cow<'_, str> {
    replace_lone_surrogates(json.into())
}

/// The text of an HTTP body, with U+FFFD for each bad byte and each such escape.
pub fn text_of_body(body: &[u8]) -> Cow<'_, str> {
    let (text, _had_errors) = encoding_rs::UTF_8.decode_without_bom_handling(body);
    replace_lone_surrogates(text)
}

fn replace_lone_surrogates(mut json: Cow<'_, str>) -> Cow<'_, str> {
    for at in lone_surrogates(&json) {
        let escape = at..at + ESCAPE_LEN;
        json.to_mut().replace_range(escape, REPLACEMENT);
    }
    json
}

/// Whether the backslash at `at` is itself escaped, and so is only text.
fn is_escaped(json: &str, at: usize) -> bool {
    let before = &json[..at];
    let backslashes = before.len() - before.trim_end_matches('\\').len();
    backslashes % 2 == 1
}

fn is_escape_of(json: &str, at: usize, units: RangeInclusive<u16>) -> bool {
    let escape = json.get(at..at + ESCAPE_LEN).unwrap_or_default();
    let digits = escape.strip_prefix(r"\u").unwrap_or_default();
    u16::from_str_radix(digits, 16).is_ok_and(|unit| units.contains(&unit))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lone_surrogates_are_replaced() {
        assert_eq!(
            fix_surrogates(r#""\ud83d\ude00 \ud83d \\ud83d \uDE00""#),
            r#""\ud83d\ude00 \ufffd \\ud83d \ufffd""#
        );
    }
}
