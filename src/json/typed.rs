//! Types that read themselves from a cursor. These are the ones that every line of a log has.

use std::borrow::Cow;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

use super::cursor::{Cursor, Malformed};

/// Reads a text that is one value and nothing more.
pub fn parse<'a, T: FromJson<'a>>(text: &'a str) -> Result<T, Malformed> {
    let mut cursor = Cursor::new(text);
    let value = T::read(&mut cursor)?;
    match cursor.peek() {
        Some(_) => Err(Malformed),
        None => Ok(value),
    }
}

/// What a JSON value can be read as.
pub trait FromJson<'a>: Sized {
    fn read(cursor: &mut Cursor<'a>) -> Result<Self, Malformed>;
}

/// What a JSON object can be read as, a field at a time.
pub trait FromFields<'a>: Default {
    /// Reads or skips the value of this field.
    fn read_field(&mut self, name: &str, cursor: &mut Cursor<'a>) -> Result<(), Malformed>;
}

impl<'a> Cursor<'a> {
    /// Reads a field's value, unless it is null. A field that comes twice is a sign of damage.
    #[inline]
    pub fn fill<T: FromJson<'a>>(&mut self, field: &mut Option<T>) -> Result<(), Malformed> {
        if field.is_some() {
            return Err(Malformed);
        }
        if self.peek() == Some(b'n') {
            return self.skip();
        }

        *field = Some(T::read(self)?);
        Ok(())
    }
}

impl<'a, T: FromFields<'a>> FromJson<'a> for T {
    fn read(cursor: &mut Cursor<'a>) -> Result<Self, Malformed> {
        let mut object = Self::default();
        cursor.open_object()?;
        while let Some(key) = cursor.next_key()? {
            object.read_field(&key.text()?, cursor)?;
        }
        Ok(object)
    }
}

impl<'a, T: FromJson<'a>> FromJson<'a> for Vec<T> {
    fn read(cursor: &mut Cursor<'a>) -> Result<Self, Malformed> {
        // The lists of a log have one item, and a large one.
        let mut items = Vec::with_capacity(1);
        cursor.open_array()?;
        while cursor.has_next_item()? {
            items.push(T::read(cursor)?);
        }
        Ok(items)
    }
}

/// Any value, as JSON.
impl<'a> FromJson<'a> for &'a str {
    fn read(cursor: &mut Cursor<'a>) -> Result<Self, Malformed> {
        cursor.value()
    }
}

impl FromJson<'_> for bool {
    fn read(cursor: &mut Cursor) -> Result<Self, Malformed> {
        cursor.value()?.parse().map_err(|_| Malformed)
    }
}

/// A string that borrows when it can. With serde, `Option<Cow<str>>` on its own always allocates.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Str<'a>(#[serde(borrow)] pub Cow<'a, str>);

impl Deref for Str<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'a> FromJson<'a> for Str<'a> {
    fn read(cursor: &mut Cursor<'a>) -> Result<Self, Malformed> {
        cursor.string().map(Self)
    }
}
