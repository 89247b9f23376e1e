//! Taking JSON apart into slices of its own text.

use std::borrow::Cow;
use std::ops::Range;

use super::cursor::{Cursor, Malformed};
use super::typed::{FromJson, Str, parse};

/// One field of an object, as two slices of its text.
pub(super) struct Member<'a> {
    /// With its quotes.
    pub key: &'a str,
    pub value: &'a str,
}

struct Members<'a>(Vec<Member<'a>>);

impl<'a> FromJson<'a> for Members<'a> {
    fn read(cursor: &mut Cursor<'a>) -> Result<Self, Malformed> {
        let mut members = Vec::new();
        cursor.open_object()?;
        while let Some(key) = cursor.next_key()? {
            members.push(Member {
                key: key.json(),
                value: cursor.value()?,
            });
        }
        Ok(Self(members))
    }
}

pub(super) fn members(object: &str) -> Vec<Member<'_>> {
    match parse(object) {
        Ok(Members(members)) => members,
        Err(Malformed) => Vec::new(),
    }
}

/// The fields of an object in their order; none if it is not an object.
pub fn fields(object: &str) -> Vec<(Cow<'_, str>, &str)> {
    members(object)
        .into_iter()
        .filter_map(|member| Some((string(member.key)?, member.value)))
        .collect()
}

/// A field's value, unless it is absent or null, or the object is not sound.
pub fn field<'a>(object: &'a str, name: &str) -> Option<&'a str> {
    let mut cursor = Cursor::new(object);
    let mut found = None;

    cursor.open_object().ok()?;
    while let Some(key) = cursor.next_key().ok()? {
        let value = cursor.value().ok()?;
        if found.is_none() && value != "null" && key.text().is_ok_and(|key| key == name) {
            found = Some(value);
        }
    }

    if cursor.peek().is_some() {
        return None;
    }
    found
}

/// The value of a field, among fields that were taken apart before.
pub fn find<'a>(fields: &[(Cow<'_, str>, &'a str)], name: &str) -> Option<&'a str> {
    fields
        .iter()
        .find(|(key, value)| key == name && *value != "null")
        .map(|(_, value)| *value)
}

/// The text of a field that holds a string.
pub fn text_field<'a>(object: &'a str, name: &str) -> Option<Cow<'a, str>> {
    string(field(object, name)?)
}

/// The items of an array; none if it is not an array.
pub fn items(array: &str) -> Vec<&str> {
    parse(array).unwrap_or_default()
}

/// The text that a JSON string stands for.
pub fn string(value: &str) -> Option<Cow<'_, str>> {
    let Str(text) = parse(value).ok()?;
    Some(text)
}

pub fn is_object(text: &str) -> bool {
    parse::<&str>(text).is_ok_and(|value| value.starts_with('{'))
}

/// Where `part` lies in `whole`, if it is a slice of it.
pub fn range_in(whole: &str, part: &str) -> Option<Range<usize>> {
    let start = part.as_ptr().addr().checked_sub(whole.as_ptr().addr())?;
    let end = start + part.len();
    (end <= whole.len()).then_some(start..end)
}
