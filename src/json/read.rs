//! Taking JSON apart into slices of its own text.

use std::borrow::Cow;
use std::fmt;
use std::ops::{Deref, Range};

use serde::de::{Deserializer, MapAccess, Visitor};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// A string that borrows when it can. `Option<Cow<str>>` on its own always allocates.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Str<'a>(#[serde(borrow)] pub Cow<'a, str>);

impl Deref for Str<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// One field of an object, as two slices of its text.
pub(super) struct Member<'a> {
    /// With its quotes.
    pub key: &'a str,
    pub value: &'a str,
}

struct MemberVisitor;

impl<'de> Visitor<'de> for MemberVisitor {
    type Value = Vec<Member<'de>>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            members.push(Member {
                key: key.get(),
                value: value.get(),
            });
        }
        Ok(members)
    }
}

pub(super) fn members(object: &str) -> Vec<Member<'_>> {
    // serde's error for a value of another type would quote all of it.
    if !object.trim_start().starts_with('{') {
        return Vec::new();
    }

    let mut deserializer = serde_json::Deserializer::from_str(object);
    match deserializer.deserialize_map(MemberVisitor) {
        Ok(members) if deserializer.end().is_ok() => members,
        _ => Vec::new(),
    }
}

/// The fields of an object in their order; none if it is not an object.
pub fn fields(object: &str) -> Vec<(Cow<'_, str>, &str)> {
    members(object)
        .into_iter()
        .filter_map(|member| Some((string(member.key)?, member.value)))
        .collect()
}

/// A field's value, unless it is absent or null.
pub fn field<'a>(object: &'a str, name: &str) -> Option<&'a str> {
    find(&fields(object), name)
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
    if !array.trim_start().starts_with('[') {
        return Vec::new();
    }

    let items: Vec<&RawValue> = serde_json::from_str(array).unwrap_or_default();
    items.into_iter().map(RawValue::get).collect()
}

/// The text that a JSON string stands for.
pub fn string(value: &str) -> Option<Cow<'_, str>> {
    let Str(text) = serde_json::from_str(value).ok()?;
    Some(text)
}

pub fn is_object(text: &str) -> bool {
    serde_json::from_str::<&RawValue>(text).is_ok_and(|value| value.get().starts_with('{'))
}

/// Where `part` lies in `whole`, if it is a slice of it.
pub fn range_in(whole: &str, part: &str) -> Option<Range<usize>> {
    let start = part.as_ptr().addr().checked_sub(whole.as_ptr().addr())?;
    let end = start + part.len();
    (end <= whole.len()).then_some(start..end)
}
