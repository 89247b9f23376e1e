//! A large object whose fields are asked for again and again.

use std::ops::{Deref, Range};

use super::read::{fields, range_in};

/// The text of an object, with the place of each field's value. Finding one reads nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Indexed {
    text: String,
    places: Vec<(String, Range<usize>)>,
}

impl Indexed {
    /// A field's value, unless it is absent or null.
    pub fn field(&self, name: &str) -> Option<&str> {
        let (_, place) = self.places.iter().find(|(key, _)| key == name)?;
        Some(&self.text[place.clone()]).filter(|value| *value != "null")
    }

    /// The names of its fields, null or not.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.places.iter().map(|(name, _)| name.as_str())
    }
}

impl From<String> for Indexed {
    fn from(text: String) -> Self {
        let mut places = Vec::new();
        for (name, value) in fields(&text) {
            places.extend(range_in(&text, value).map(|place| (name.into_owned(), place)));
        }
        Self { text, places }
    }
}

impl Deref for Indexed {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}
