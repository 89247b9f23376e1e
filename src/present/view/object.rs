//! Lenient reading of a block's JSON: whatever is missing or of another type reads as empty.

use std::borrow::Cow;

use crate::json;

/// An object's fields, read once.
pub struct Object<'a> {
    fields: Vec<(Cow<'a, str>, &'a str)>,
}

impl<'a> Object<'a> {
    pub fn new(json: &'a str) -> Self {
        Self {
            fields: json::fields(json),
        }
    }

    pub fn fields(&self) -> &[(Cow<'a, str>, &'a str)] {
        &self.fields
    }

    pub fn field_count(&self) -> usize {
        self.fields.len()
    }

    /// Whether a field is there, and is not null.
    pub fn has(&self, name: &str) -> bool {
        !self.raw(name).is_empty()
    }

    /// A field's value as JSON.
    pub fn raw(&self, name: &str) -> &'a str {
        json::find(&self.fields, name).unwrap_or_default()
    }

    pub fn is_true(&self, name: &str) -> bool {
        self.raw(name) == "true"
    }

    pub fn text(&self, name: &str) -> Cow<'a, str> {
        // Failing to parse costs an allocation, and most fields that are asked for are missing.
        let value = json::find(&self.fields, name);
        value.and_then(json::string).unwrap_or_default()
    }

    /// The first of these fields that holds text.
    pub fn first_text(&self, names: &[&str]) -> Cow<'a, str> {
        let mut texts = names.iter().map(|name| self.text(name));
        texts.find(|text| !text.is_empty()).unwrap_or_default()
    }

    pub fn object(&self, name: &str) -> Self {
        Self::new(self.raw(name))
    }

    /// The items of a field that is an array of objects.
    pub fn objects(&self, name: &str) -> impl Iterator<Item = Self> {
        json::items(self.raw(name)).into_iter().map(Self::new)
    }
}
