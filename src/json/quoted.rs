//! A JSON string, where it lies in its text.

use std::borrow::Cow;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x32};

use super::cursor::Malformed;
use super::skip::end_of_value;
use super::string_ends::padded;

const STRIDE: usize = 32;
/// Keys and ids are no longer.
const MAX_SHORT_BYTES: usize = 2 * STRIDE;

/// A sound JSON string, as a part of a larger text.
#[derive(Clone, Copy)]
pub struct Quoted<'a> {
    holder: &'a str,
    /// What lies between its quotes.
    start: usize,
    closing: usize,
    /// It is known to have no escape.
    is_plain: bool,
}

impl<'a> Quoted<'a> {
    /// `start` is the position after a quote.
    #[inline(always)]
    pub(super) fn starting_at(holder: &'a str, start: usize) -> Result<Self, Malformed> {
        let rest = &holder.as_bytes()[start..];

        // For a key or an id, choosing wider vectors would cost more than they save.
        let stop = dispatch!(Level::baseline(), simd => first_stop(simd, rest));
        let plain_length = stop.filter(|&stop| rest.get(stop) == Some(&b'"'));
        let closing = match plain_length {
            Some(length) => start + length,
            None => end_of_value(holder.as_bytes(), start - 1)? - 1,
        };

        Ok(Self {
            holder,
            start,
            closing,
            is_plain: plain_length.is_some(),
        })
    }

    /// The position after it.
    pub(super) fn end(self) -> usize {
        self.closing + 1
    }

    /// With its quotes.
    pub fn json(self) -> &'a str {
        &self.holder[self.start - 1..self.end()]
    }

    /// The text that it stands for. Half of a surrogate pair stands for none.
    #[inline(always)]
    pub fn text(self) -> Result<Cow<'a, str>, Malformed> {
        let between = &self.holder[self.start..self.closing];
        if self.is_plain || memchr::memchr(b'\\', between.as_bytes()).is_none() {
            return Ok(Cow::Borrowed(between));
        }
        decoded(self.json()).map(Cow::Owned)
    }
}

#[cold]
fn decoded(json: &str) -> Result<String, Malformed> {
    serde_json::from_str(json).map_err(|_| Malformed)
}

/// The first quote, backslash or control character, if it is among the first bytes.
#[inline(always)]
fn first_stop<S: Simd>(simd: S, bytes: &[u8]) -> Option<usize> {
    for start in (0..MAX_SHORT_BYTES).step_by(STRIDE) {
        let rest = bytes.get(start..)?;
        let stride = match rest.first_chunk() {
            Some(whole) => u8x32::load_array_ref(simd, whole),
            None => u8x32::load_array_ref(simd, &padded(rest)),
        };

        let stops = stride.simd_eq(b'"') | stride.simd_eq(b'\\') | stride.simd_lt(b' ');
        match stops.to_bitmask() {
            0 => {}
            stops => return Some(start + stops.trailing_zeros() as usize),
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use serde::de::IgnoredAny;

    use super::*;

    #[test]
    fn a_string_ends_where_serde_json_ends_it() {
        let pieces = [
            "a", "abcdefg", "n", "u", "é", r"\\", r"\\\\", r#"\""#, r"\n", r"\t", r"\r", r"\/",
            r"\u00e9",
        ];
        let flaws = ["", "\\", "\"", "\n", r"\x", r"\u00g0", "\\\n", r"\é"];
        let mut random = fastrand::Rng::with_seed(1);
        let mut accepted = 0;

        for _ in 0..50_000 {
            let mut parts = Vec::new();
            for _ in 0..random.usize(..60) {
                parts.extend(random.choice(pieces));
            }
            parts.insert(random.usize(..=parts.len()), flaws[random.usize(..8)]);
            let ending = ["\"", "\",\"\n", ""][random.usize(..3)];
            let text = format!("\"{}{ending}", parts.concat());

            let mut reader = serde_json::Deserializer::from_str(&text).into_iter::<IgnoredAny>();
            let is_sound = matches!(reader.next(), Some(Ok(_)));
            let expected = is_sound.then(|| reader.byte_offset());

            let end = Quoted::starting_at(&text, 1).ok().map(Quoted::end);
            assert_eq!(end, expected, "{text}");
            accepted += usize::from(is_sound);
        }
        assert!((10_000..40_000).contains(&accepted), "{accepted}");
    }
}
