//! The brackets, commas and white space of JSON, found without parsing it.

use std::borrow::Cow;
use std::ops::Range;

/// Deeper values are refused: programs that read our exports recurse.
pub const MAX_DEPTH: usize = 500;

/// Every byte outside strings with its position. A string shows as its closing quote alone.
pub(super) fn structure(json: &str) -> impl Iterator<Item = (usize, u8)> {
    let bytes = json.as_bytes();
    let mut next = 0;

    std::iter::from_fn(move || {
        let at = match bytes.get(next)? {
            b'"' => closing_quote(bytes, next + 1)?,
            _ => next,
        };
        next = at + 1;
        Some((at, bytes[at]))
    })
}

/// Where each string lies, with its quotes. Keys are strings too.
fn strings(json: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = json.as_bytes();
    let mut next = 0;

    std::iter::from_fn(move || {
        let start = next + memchr::memchr(b'"', &bytes[next..])?;
        next = closing_quote(bytes, start + 1)? + 1;
        Some(start..next)
    })
}

/// Rewrites some of the strings of a text. `change` gets the place of each, and returns its new JSON.
pub fn change_strings(
    json: &str,
    mut change: impl FnMut(Range<usize>) -> Option<String>,
) -> Cow<'_, str> {
    let mut changed = String::new();
    let mut copied_to = 0;

    for place in strings(json) {
        if let Some(new) = change(place.clone()) {
            changed.push_str(&json[copied_to..place.start]);
            changed.push_str(&new);
            copied_to = place.end;
        }
    }

    if copied_to == 0 {
        return json.into();
    }
    changed.push_str(&json[copied_to..]);
    changed.into()
}

fn closing_quote(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += memchr::memchr2(b'"', b'\\', bytes.get(at..)?)?;
        if bytes[at] == b'"' {
            return Some(at);
        }
        at += 2;
    }
}

/// Puts a pretty-printed value on one line.
pub fn one_line(json: &str) -> Cow<'_, str> {
    if memchr::memchr2(b'\n', b'\r', json.as_bytes()).is_none() {
        return json.into();
    }

    let mut line = String::with_capacity(json.len());
    let mut copied_to = 0;
    for (at, byte) in structure(json) {
        if byte.is_ascii_whitespace() {
            line.push_str(&json[copied_to..at]);
            copied_to = at + 1;
        }
    }

    line.push_str(&json[copied_to..]);
    line.into()
}

/// Whether the value nests deeper than [`MAX_DEPTH`].
pub fn too_deep(json: &str) -> bool {
    // Counting is far quicker than following strings, and settles nearly every case.
    if count_opening_brackets(json) <= MAX_DEPTH {
        return false;
    }

    let mut depth = 0_usize;
    for (_, byte) in structure(json) {
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > MAX_DEPTH {
            return true;
        }
    }
    false
}

fn count_opening_brackets(json: &str) -> usize {
    let mut total = 0;

    // A count that fits a byte lets the compiler compare many bytes at once.
    for chunk in json.as_bytes().chunks(u8::MAX.into()) {
        let mut count = 0_u8;
        for &byte in chunk {
            count += u8::from(byte == b'[' || byte == b'{');
        }
        total += usize::from(count);
    }
    total
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn white_space_inside_strings_stays() {
        assert_eq!(
            one_line("{\r\n \"a b\": \"\\\" \"\n}"),
            "{\"a b\":\"\\\" \"}"
        );
    }

    #[test]
    fn brackets_inside_strings_are_no_depth() {
        let brackets = "[".repeat(MAX_DEPTH + 1);

        assert!(too_deep(&brackets));
        assert!(!too_deep(&format!("[\"{brackets}\"]")));
    }
}
