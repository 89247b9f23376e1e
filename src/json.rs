//! Reading and editing JSON as text, so that whatever is not touched stays byte for byte.

use std::borrow::Cow;
use std::fmt;
use std::ops::{Deref, Range};
use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// Deeper values are refused: programs that read our exports recurse.
pub const MAX_DEPTH: usize = 500;

/// A string that borrows when it can. `Option<Cow<str>>` on its own always allocates.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Str<'a>(#[serde(borrow)] pub Cow<'a, str>);

impl Deref for Str<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

struct Members<'a>(Vec<(&'a RawValue, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Collect;
        impl<'de> Visitor<'de> for Collect {
            type Value = Members<'de>;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose())
                    .collect::<Result<_, _>>()
                    .map(Members)
            }
        }
        deserializer.deserialize_map(Collect)
    }
}

/// Quoted keys and their values, both slices of `object`.
fn members(object: &str) -> Vec<(&str, &str)> {
    // serde's error for a value of another type would quote all of it.
    if !object.trim_start().starts_with('{') {
        return Vec::new();
    }
    let members =
        serde_json::from_str(object).map_or_else(|_| Vec::new(), |Members(members)| members);
    members
        .into_iter()
        .map(|(key, value)| (key.get(), value.get()))
        .collect()
}

/// The fields of an object in their order; none if it is not an object.
pub fn fields(object: &str) -> Vec<(Cow<'_, str>, &str)> {
    members(object)
        .into_iter()
        .filter_map(|(key, value)| Some((string(key)?, value)))
        .collect()
}

/// A field's value, unless it is absent or null.
pub fn field<'a>(object: &'a str, name: &str) -> Option<&'a str> {
    find(&fields(object), name)
}

pub fn find<'a>(fields: &[(Cow<'_, str>, &'a str)], name: &str) -> Option<&'a str> {
    fields
        .iter()
        .find(|(key, value)| key == name && *value != "null")
        .map(|(_, value)| *value)
}

pub fn text_field<'a>(object: &'a str, name: &str) -> Option<Cow<'a, str>> {
    string(field(object, name)?)
}

/// The items of an array; none if it is not an array.
pub fn items(array: &str) -> Vec<&str> {
    if !array.trim_start().starts_with('[') {
        return Vec::new();
    }
    serde_json::from_str::<Vec<&RawValue>>(array)
        .unwrap_or_default()
        .into_iter()
        .map(RawValue::get)
        .collect()
}

pub fn string(value: &str) -> Option<Cow<'_, str>> {
    serde_json::from_str::<Str>(value).ok().map(|text| text.0)
}

pub fn quote(text: &str) -> String {
    encode(&text)
}

/// Serialises one of our own types, which have no way to fail.
pub fn encode(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the value has only string keys")
}

pub fn array<S: AsRef<str>>(items: impl IntoIterator<Item = S>) -> String {
    enclose('[', items, ']')
}

pub fn object<K: AsRef<str>, V: AsRef<str>>(fields: impl IntoIterator<Item = (K, V)>) -> String {
    enclose(
        '{',
        fields
            .into_iter()
            .map(|(key, value)| format!("{}:{}", quote(key.as_ref()), value.as_ref())),
        '}',
    )
}

fn enclose<S: AsRef<str>>(open: char, parts: impl IntoIterator<Item = S>, close: char) -> String {
    let mut text = String::from(open);
    for part in parts {
        if text.len() > 1 {
            text.push(',');
        }
        text.push_str(part.as_ref());
    }
    text.push(close);
    text
}

/// Where `part` lies in `whole`, if it is a slice of it.
pub fn range_in(whole: &str, part: &str) -> Option<Range<usize>> {
    let start = part.as_ptr().addr().checked_sub(whole.as_ptr().addr())?;
    (start + part.len() <= whole.len()).then(|| start..start + part.len())
}

fn splice(text: &str, range: Range<usize>, replacement: &str) -> String {
    [&text[..range.start], replacement, &text[range.end..]].concat()
}

/// Replaces a field's value, or adds the field at the end.
pub fn with_field(object: &str, name: &str, value: &str) -> String {
    let (members, key) = (members(object), quote(name));
    let place = |part| range_in(object, part).unwrap_or_default();
    match (
        members.iter().find(|member| member.0 == key),
        members.last(),
    ) {
        (Some(&(_, old)), _) => splice(object, place(old), value),
        (None, Some(&(_, last))) => splice(
            object,
            place(last).end..place(last).end,
            &format!(",{key}:{value}"),
        ),
        (None, None) => format!("{{{key}:{value}}}"),
    }
}

pub fn without_field(object: &str, name: &str) -> String {
    let (members, key) = (members(object), quote(name));
    let place = |part| range_in(object, part).unwrap_or_default();
    let Some(index) = members.iter().position(|member| member.0 == key) else {
        return object.to_owned();
    };
    let gone = match (members.get(index + 1), index.checked_sub(1)) {
        (Some(next), _) => place(members[index].0).start..place(next.0).start,
        (None, Some(previous)) => place(members[previous].1).end..place(members[index].1).end,
        (None, None) => return "{}".to_owned(),
    };
    splice(object, gone, "")
}

/// Gives an array new items and keeps its layout.
pub fn with_items<S: AsRef<str>>(old: &str, new: &[S]) -> String {
    let places: Vec<_> = items(old)
        .into_iter()
        .filter_map(|item| range_in(old, item))
        .collect();
    let (Some(first), Some(last)) = (places.first(), places.last()) else {
        return array(new);
    };
    let separator = match places.get(1) {
        Some(second) => old[first.end..second.start].to_owned(),
        None => format!(",{}", &old[1..first.start]),
    };
    splice(
        old,
        first.start..last.end,
        &new.iter()
            .map(AsRef::as_ref)
            .collect::<Vec<_>>()
            .join(&separator),
    )
}

/// Every byte outside strings with its position. A string shows as its closing quote alone.
fn structure(json: &str) -> impl Iterator<Item = (usize, u8)> {
    let (bytes, mut at) = (json.as_bytes(), 0);
    std::iter::from_fn(move || {
        if *bytes.get(at)? == b'"' {
            at += 1;
            loop {
                at += memchr::memchr2(b'"', b'\\', bytes.get(at..)?)?;
                if bytes[at] == b'"' {
                    break;
                }
                at += 2;
            }
        }
        at += 1;
        Some((at - 1, bytes[at - 1]))
    })
}

/// Puts a pretty-printed value on one line.
pub fn one_line(json: &str) -> Cow<'_, str> {
    if memchr::memchr2(b'\n', b'\r', json.as_bytes()).is_none() {
        return json.into();
    }
    let (mut line, mut kept) = (String::with_capacity(json.len()), 0);
    for (at, _) in structure(json).filter(|(_, byte)| byte.is_ascii_whitespace()) {
        line.push_str(&json[kept..at]);
        kept = at + 1;
    }
    (line + &json[kept..]).into()
}

pub fn too_deep(json: &str) -> bool {
    let mut depth = 0_usize;
    let openings = json.as_bytes().chunks(255).map(|chunk| {
        chunk
            .iter()
            .fold(0, |count, byte| count + u8::from(byte | 0x20 == b'{'))
    });
    openings.map(usize::from).sum::<usize>() > MAX_DEPTH
        && structure(json).any(|(_, byte)| {
            match byte {
                b'[' | b'{' => depth += 1,
                b']' | b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            depth > MAX_DEPTH
        })
}

/// What can be kept of an object that was cut off: its finished values, closed properly.
pub fn close_cut_off(partial: &str) -> Option<String> {
    let (mut closers, mut cuts) = (String::new(), Vec::new());
    for (at, byte) in structure(partial) {
        match byte {
            b'[' => closers.insert(0, ']'),
            b'{' => closers.insert(0, '}'),
            b']' | b'}' if !closers.is_empty() => drop(closers.remove(0)),
            _ => {}
        }
        if closers.len() > MAX_DEPTH {
            return None;
        }
        if matches!(byte, b'[' | b'{' | b']' | b'}' | b'"' | b',') {
            // A key without its value spoils the last cut, and the comma before it the one before.
            if cuts.len() == 3 {
                cuts.remove(0);
            }
            cuts.push((at + usize::from(byte != b','), closers.clone()));
        }
    }
    let closed = cuts
        .into_iter()
        .rev()
        .map(|(end, closers)| [&partial[..end], &closers].concat());
    closed.into_iter().find(|text| is_object(text))
}

/// Ends JSON that was cut inside a string with a quote, dropping an escape that the cut may have split.
pub fn close_string(partial: &str) -> String {
    let tail = partial.floor_char_boundary(partial.len().saturating_sub(12));
    let whole = partial[tail..].find('\\').map_or(partial, |escape| {
        partial[..tail + escape].trim_end_matches('\\')
    });
    fix_surrogates(&format!("{whole}\"")).into_owned()
}

pub fn is_object(text: &str) -> bool {
    serde_json::from_str::<&RawValue>(text).is_ok_and(|value| value.get().starts_with('{'))
}

/// The positions of `\uD83D`-style escapes that lack their other half.
pub fn lone_surrogates(json: &str) -> Vec<usize> {
    static ESCAPE: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"\\u"));
    let bytes = json.as_bytes();
    let unit = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut lone, mut paired) = (Vec::new(), None);
    for at in ESCAPE
        .find_iter(bytes)
        .filter(|at| matches!(bytes.get(at + 2), Some(b'd' | b'D')))
    {
        let escaped = bytes[..at]
            .iter()
            .rev()
            .take_while(|&&byte| byte == b'\\')
            .count()
            % 2
            == 1;
        match unit(at) {
            _ if escaped || paired == Some(at) => {}
            Some(0xD800..=0xDBFF) if matches!(unit(at + 6), Some(0xDC00..=0xDFFF)) => {
                paired = Some(at + 6)
            }
            Some(0xD800..=0xDFFF) => lone.push(at),
            _ => {}
        }
    }
    lone
}

/// Replaces lone surrogates with an escape of the same length, so that offsets still hold.
pub fn fix_surrogates(json: &str) -> Cow<'_, str> {
    let mut mended = Cow::Borrowed(json);
    for at in lone_surrogates(json) {
        mended.to_mut().replace_range(at..at + 6, "\\ufffd");
    }
    mended
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_leave_the_rest_alone() {
        let object = "{ \"a\": 1.10, \"b\":\"\\u00e9\" }";
        assert_eq!(
            with_field(object, "a", "2"),
            "{ \"a\": 2, \"b\":\"\\u00e9\" }"
        );
        assert_eq!(
            with_field(object, "c", "[]"),
            "{ \"a\": 1.10, \"b\":\"\\u00e9\",\"c\":[] }"
        );
        assert_eq!(without_field(object, "a"), "{ \"b\":\"\\u00e9\" }");
        assert_eq!(without_field(object, "b"), "{ \"a\": 1.10 }");
        assert_eq!(with_items("[\n 1\n]", &["1", "2"]), "[\n 1,\n 2\n]");
        assert_eq!(
            one_line("{\r\n \"a b\": \"\\\" \"\n}"),
            "{\"a b\":\"\\\" \"}"
        );
    }

    #[test]
    fn a_cut_off_object_keeps_what_was_finished() {
        for (partial, closed) in [
            (r#"{"a": "x", "b": ["y", "z"#, r#"{"a": "x", "b": ["y"]}"#),
            (r#"{"a": "x", "b""#, r#"{"a": "x"}"#),
            (r#"{"a": "x\"#, "{}"),
        ] {
            assert_eq!(close_cut_off(partial).as_deref(), Some(closed));
        }
    }

    #[test]
    fn only_lone_surrogates_are_replaced() {
        assert_eq!(
            fix_surrogates(r#""\ud83d\ude00 \ud83d \\ud83d \uDE00""#),
            r#""\ud83d\ude00 \ufffd \\ud83d \ufffd""#
        );
    }
}
