//! Spreading JSON over lines for a person to edit, and keeping the bytes of what they left alone.

use serde_json::Value;

use super::read::{fields, items};
use super::structure::{one_line, structure};
use super::{object, with_items};

const INDENT: &str = "  ";

/// One field or item to a line. Strings and numbers stay as they are spelled.
pub fn indented(json: &str) -> String {
    let mut text = String::with_capacity(json.len() * 2);
    let mut depth = 0_usize;
    let mut copied_to = 0;
    let mut breaks_here = false;

    for (at, byte) in structure(json) {
        // A string shows as its closing quote, so all of it lies in this stretch.
        let token = json.get(copied_to..=at).unwrap_or_default();
        copied_to = at + 1;
        if byte.is_ascii_whitespace() {
            continue;
        }

        if matches!(byte, b'}' | b']') {
            depth = depth.saturating_sub(1);
            // An empty object or list stays on its line.
            breaks_here = !breaks_here;
        }
        if breaks_here {
            text.push('\n');
            text.push_str(&INDENT.repeat(depth));
        }

        text.push_str(token);
        breaks_here = matches!(byte, b'{' | b'[' | b',');
        match byte {
            b'{' | b'[' => depth += 1,
            b':' => text.push(' '),
            _ => {}
        }
    }
    text + "\n"
}

/// The `edited` object on one line, with the bytes of `original` for each field, and each item of
/// a list, that still says the same.
pub fn with_bytes_of(original: &str, edited: &str) -> String {
    if is_same(original, edited) {
        return original.to_owned();
    }

    let old_fields = fields(original);
    let mut merged = Vec::new();
    for (name, new) in fields(edited) {
        let old = old_fields.iter().find(|(old_name, _)| *old_name == name);
        let value = match old {
            Some((_, old)) if is_same(old, new) => (*old).to_owned(),
            Some((_, old)) if !items(old).is_empty() && !items(new).is_empty() => {
                merge_items(old, new)
            }
            Some(_) | None => one_line(new).into_owned(),
        };
        merged.push((name, value));
    }
    object(merged)
}

fn merge_items(old: &str, new: &str) -> String {
    let spellings = items(old).into_iter().map(|item| (canonical(item), item));
    let spellings: foldhash::HashMap<_, _> = spellings.collect();

    let mut merged = Vec::new();
    for item in items(new) {
        merged.push(
            spellings
                .get(&canonical(item))
                .map_or_else(|| one_line(item), |&old| old.into()),
        );
    }
    with_items(old, &merged)
}

fn is_same(one: &str, other: &str) -> bool {
    canonical(one) == canonical(other)
}

/// The order of fields counts, as it does for the API's cache.
fn canonical(json: &str) -> String {
    serde_json::from_str::<Value>(json).map_or_else(|_| json.to_owned(), |value| value.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    const OBJECT: &str = r#"{"a": [1.10, {"b": "\u00e9, {"}], "c": {}, "d": 1}"#;

    #[test]
    fn indenting_changes_only_white_space() {
        let expected = "{\n  \"a\": [\n    1.10,\n    {\n      \"b\": \"\\u00e9, {\"\n    }\n  ],\n  \"c\": {},\n  \"d\": 1\n}\n";
        assert_eq!(indented(OBJECT), expected);
    }

    #[test]
    fn what_an_edit_left_alone_keeps_its_bytes() {
        assert_eq!(with_bytes_of(OBJECT, &indented(OBJECT)), OBJECT);

        let edited = indented(OBJECT).replace("1.10", "2");
        assert_eq!(
            with_bytes_of(OBJECT, &edited),
            r#"{"a":[2, {"b": "\u00e9, {"}],"c":{},"d":1}"#
        );
    }
}
