//! Changing one part of some JSON, and keeping the layout of the rest.

use std::ops::Range;

use super::build::{array, quote};
use super::read::{items, members, range_in};

/// Replaces a field's value, or adds the field at the end.
pub fn with_field(object: &str, name: &str, value: &str) -> String {
    let members = members(object);
    let key = quote(name);

    if let Some(old) = members.iter().find(|member| member.key == key) {
        return splice(object, place(object, old.value), value);
    }
    let Some(last) = members.last() else {
        return format!("{{{key}:{value}}}");
    };

    let end = place(object, last.value).end;
    splice(object, end..end, &format!(",{key}:{value}"))
}

pub fn without_field(object: &str, name: &str) -> String {
    let members = members(object);
    let key = quote(name);
    let Some(index) = members.iter().position(|member| member.key == key) else {
        return object.to_owned();
    };
    let member = &members[index];

    // One comma goes with it: the one after it, or else the one before.
    let removed = if let Some(next) = members.get(index + 1) {
        place(object, member.key).start..place(object, next.key).start
    } else if let Some(previous) = members[..index].last() {
        place(object, previous.value).end..place(object, member.value).end
    } else {
        return "{}".to_owned();
    };
    splice(object, removed, "")
}

/// Gives an array new items and keeps its layout.
pub fn with_items<S: AsRef<str>>(old: &str, new: &[S]) -> String {
    let places: Vec<_> = items(old).iter().map(|item| place(old, item)).collect();
    let (Some(first), Some(last)) = (places.first(), places.last()) else {
        return array(new);
    };

    let separator = match places.get(1) {
        Some(second) => old[first.end..second.start].to_owned(),
        None => format!(",{}", &old[1..first.start]),
    };
    let new: Vec<&str> = new.iter().map(AsRef::as_ref).collect();
    splice(old, first.start..last.end, &new.join(&separator))
}

fn place(whole: &str, part: &str) -> Range<usize> {
    range_in(whole, part).unwrap_or_default()
}

fn splice(text: &str, range: Range<usize>, replacement: &str) -> String {
    [&text[..range.start], replacement, &text[range.end..]].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    const OBJECT: &str = r#"{ "a": 1.10, "b":"\u00e9" }"#;

    #[test]
    fn setting_a_field_leaves_the_rest_alone() {
        assert_eq!(with_field(OBJECT, "a", "2"), r#"{ "a": 2, "b":"\u00e9" }"#);
        assert_eq!(
            with_field(OBJECT, "c", "[]"),
            r#"{ "a": 1.10, "b":"\u00e9","c":[] }"#
        );
    }

    #[test]
    fn removing_a_field_takes_one_comma_with_it() {
        assert_eq!(without_field(OBJECT, "a"), r#"{ "b":"\u00e9" }"#);
        assert_eq!(without_field(OBJECT, "b"), r#"{ "a": 1.10 }"#);
    }

    #[test]
    fn new_items_are_laid_out_like_the_old() {
        assert_eq!(with_items("[\n 1\n]", &["1", "2"]), "[\n 1,\n 2\n]");
    }
}
