//! Walking through JSON, for the slices of its text.
//!
//! Most of a log is long strings that no reader decodes, and serde_json says neither where an
//! object lies nor passes over such strings quickly. This accepts exactly what it does.
//!
//! The small steps run for every token of a log, so they are always inlined.

use std::borrow::Cow;

use super::quoted::Quoted;
use super::skip::{end_of_value, is_white_space};

/// The text is not JSON, or not of the shape that was asked for.
#[derive(Debug)]
pub struct Malformed;

/// A position in a JSON text.
pub struct Cursor<'a> {
    text: &'a str,
    at: usize,
    /// An object or an array has just been opened, so no comma comes next.
    is_at_first: bool,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self {
            text,
            at: 0,
            is_at_first: false,
        }
    }

    /// The first byte of what comes next, after any white space.
    #[inline(always)]
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            let byte = self.byte()?;
            if !is_white_space(byte) {
                return Some(byte);
            }
            self.at += 1;
        }
    }

    /// Where the next value begins, for [`Self::since`].
    #[inline(always)]
    pub fn mark(&mut self) -> usize {
        self.peek();
        self.at
    }

    #[inline(always)]
    pub fn since(&self, mark: usize) -> &'a str {
        &self.text[mark..self.at]
    }

    /// Passes over the next value, and returns its JSON.
    #[inline(always)]
    pub fn value(&mut self) -> Result<&'a str, Malformed> {
        let start = self.mark();
        self.skip()?;
        Ok(self.since(start))
    }

    pub fn skip(&mut self) -> Result<(), Malformed> {
        if self.peek() == Some(b'"') {
            return self.quoted().map(drop);
        }
        self.at = end_of_value(self.text.as_bytes(), self.at)?;
        Ok(())
    }

    /// The text that the next value stands for, which must be a string.
    #[inline(always)]
    pub fn string(&mut self) -> Result<Cow<'a, str>, Malformed> {
        self.quoted()?.text()
    }

    pub fn open_object(&mut self) -> Result<(), Malformed> {
        self.is_at_first = true;
        self.expect(b'{')
    }

    /// The next key of an open object, whose value must then be read. `None` closes the object.
    #[inline(always)]
    pub fn next_key(&mut self) -> Result<Option<Quoted<'a>>, Malformed> {
        if !self.has_next(b'}')? {
            return Ok(None);
        }

        let key = self.quoted()?;
        self.expect(b':')?;
        Ok(Some(key))
    }

    pub fn open_array(&mut self) -> Result<(), Malformed> {
        self.is_at_first = true;
        self.expect(b'[')
    }

    /// Whether an open array has another item, which must then be read. If not, it is closed.
    pub fn has_next_item(&mut self) -> Result<bool, Malformed> {
        self.has_next(b']')
    }

    #[inline(always)]
    fn has_next(&mut self, closing: u8) -> Result<bool, Malformed> {
        let is_at_first = std::mem::take(&mut self.is_at_first);
        match self.peek() {
            Some(byte) if byte == closing => {
                self.at += 1;
                Ok(false)
            }
            _ if is_at_first => Ok(true),
            Some(b',') => {
                self.at += 1;
                Ok(true)
            }
            _ => Err(Malformed),
        }
    }

    #[inline(always)]
    fn byte(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    #[inline(always)]
    fn expect(&mut self, wanted: u8) -> Result<(), Malformed> {
        // Most JSON has no white space.
        if self.byte() != Some(wanted) && self.peek() != Some(wanted) {
            return Err(Malformed);
        }
        self.at += 1;
        Ok(())
    }

    #[inline(always)]
    fn quoted(&mut self) -> Result<Quoted<'a>, Malformed> {
        self.expect(b'"')?;
        let quoted = Quoted::starting_at(self.text, self.at)?;
        self.at = quoted.end();
        Ok(quoted)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::value::RawValue;

    use crate::json::parse;

    const SAMPLE: &str = concat!(
        r#" {"a":[1,-0.5e+3,0,true,false,null,{},[]], "b" : {"c":"é\u00e9\ud83d\\\"\n"},"#,
        r#""long":"0123456789\t0123456789\\0123456789\"0123456789\u0041 0123456789 01234\/"}"#,
    );

    #[test]
    fn it_accepts_what_serde_json_does() {
        let characters: Vec<char> = "019aefnu\"\"\\\\,:{}[] \t\n\0\x0c\x1f\x7f.-+Eé"
            .chars()
            .collect();
        let mut random = fastrand::Rng::with_seed(1);
        let mut accepted = 0;

        for _ in 0..50_000 {
            let mut text: Vec<char> = SAMPLE.chars().collect();
            for _ in 0..random.usize(1..3) {
                let start = random.usize(..text.len());
                let end = text.len().min(start + random.usize(..3));
                let new = (0..random.usize(..3)).filter_map(|_| random.choice(&characters));
                text.splice(start..end, new.copied().collect::<Vec<_>>());
            }

            let text = String::from_iter(text);
            let expected = serde_json::from_str(&text).ok().map(RawValue::get);
            assert_eq!(parse::<&str>(&text).ok(), expected, "{text}");
            accepted += usize::from(expected.is_some());
        }
        assert!((5_000..45_000).contains(&accepted), "{accepted}");
    }

    #[test]
    fn no_beginning_of_a_value_is_one() {
        for (end, _) in SAMPLE.char_indices() {
            assert!(parse::<&str>(&SAMPLE[..end]).is_err());
        }
    }

    #[test]
    fn any_depth_is_passed_over() {
        let deep = "[".repeat(1_000_000) + &"]".repeat(1_000_000);
        assert_eq!(parse::<&str>(&deep).ok(), Some(deep.as_str()));
    }
}
