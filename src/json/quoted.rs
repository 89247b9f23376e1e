//! Finding the end of a JSON string, many bytes at a time.

use std::borrow::Cow;

use wide::u8x32;

use super::cursor::Malformed;

const STRIDE: usize = 32;

/// A sound JSON string, as a part of a larger text.
#[derive(Clone, Copy)]
pub struct Quoted<'a> {
    holder: &'a str,
    /// What lies between its quotes.
    start: usize,
    closing: usize,
    has_escape: bool,
}

impl<'a> Quoted<'a> {
    /// `start` is the position after a quote.
    #[inline(always)]
    pub(super) fn starting_at(holder: &'a str, start: usize) -> Result<Self, Malformed> {
        let bytes = holder.as_bytes();

        // Keys and ids have no escapes.
        let mut stride_start = start;
        let first_stop = loop {
            match stops_from(bytes, stride_start) {
                0 => stride_start += STRIDE,
                stops => break stride_start + stops.trailing_zeros() as usize,
            }
        };

        let has_escape = bytes.get(first_stop) != Some(&b'"');
        let closing = if has_escape {
            closing_quote(bytes, first_stop)?
        } else {
            first_stop
        };
        Ok(Self {
            holder,
            start,
            closing,
            has_escape,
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
        if self.has_escape {
            return decoded(self.json()).map(Cow::Owned);
        }
        Ok(Cow::Borrowed(&self.holder[self.start..self.closing]))
    }
}

#[cold]
fn decoded(json: &str) -> Result<String, Malformed> {
    serde_json::from_str(json).map_err(|_| Malformed)
}

/// Where a string ends, given a position inside it and outside any escape.
#[inline(never)]
fn closing_quote(bytes: &[u8], mut start: usize) -> Result<usize, Malformed> {
    loop {
        let mut stops = stops_from(bytes, start);
        let mut next_start = start + STRIDE;

        while stops != 0 {
            let offset = stops.trailing_zeros();
            let at = start + offset as usize;
            match bytes.get(at) {
                Some(b'"') => return Ok(at),
                Some(b'\\') if is_escape(&bytes[at + 1..]) => {}
                _ => return Err(Malformed),
            }

            // What is escaped may be a quote or a backslash itself.
            stops &= !(0b11 << offset);
            next_start = next_start.max(at + 2);
        }
        start = next_start;
    }
}

/// `rest` is what follows a backslash.
fn is_escape(rest: &[u8]) -> bool {
    match rest {
        [b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => true,
        [b'u', a, b, c, d, ..] => [a, b, c, d].into_iter().all(u8::is_ascii_hexdigit),
        _ => false,
    }
}

/// A bit for each of the next bytes that is a quote, a backslash, a control character or past the end.
#[inline(always)]
fn stops_from(bytes: &[u8], start: usize) -> u32 {
    let rest = bytes.get(start..).unwrap_or_default();
    let stride = u8x32::from_array(rest.first_chunk().copied().unwrap_or_else(|| padded(rest)));

    let quotes = stride.simd_eq(u8x32::splat(b'"'));
    let backslashes = stride.simd_eq(u8x32::splat(b'\\'));
    let controls = stride.simd_eq(stride.min(u8x32::splat(0x1f)));
    (quotes | backslashes | controls).to_bitmask()
}

#[cold]
fn padded(rest: &[u8]) -> [u8; STRIDE] {
    let mut stride = [0; STRIDE];
    stride[..rest.len()].copy_from_slice(rest);
    stride
}
