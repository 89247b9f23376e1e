//! Finding the end of a JSON string, many bytes at a time.

use std::borrow::Cow;

use wide::u8x32;

use super::cursor::Malformed;

const STRIDE: usize = 32;
const EVEN_BITS: u32 = 0x5555_5555;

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
            let stride = Stride::at(bytes, stride_start);
            match stride.any_of(*b"\"\\") | stride.controls() {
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
///
/// Source code has an escape on every line, and a branch for each would take most of the time.
/// So the common ones are settled for a whole stride at once.
#[inline(never)]
fn closing_quote(bytes: &[u8], mut start: usize) -> Result<usize, Malformed> {
    let mut first_escaped = 0;

    loop {
        let stride = Stride::at(bytes, start);
        let escaping = escaping_of(stride.any_of(*b"\\") & !first_escaped);
        let escaped = (escaping << 1) | first_escaped;

        let quotes = stride.any_of(*b"\"") & !escaped;
        let rare_escapes = escaped & !stride.any_of(*b"\"\\nt");
        let mut stops = quotes | rare_escapes | stride.controls();

        while stops != 0 {
            let offset = stops.trailing_zeros();
            let at = start + offset as usize;
            let bit = 1 << offset;
            if quotes & bit != 0 {
                return Ok(at);
            }
            if rare_escapes & bit == 0 || !is_rare_escape(bytes.get(at..)) {
                return Err(Malformed);
            }
            stops &= !bit;
        }

        first_escaped = escaping >> (STRIDE - 1);
        start += STRIDE;
    }
}

/// The backslashes that begin an escape: the first of each run, the third, and so on.
#[inline(always)]
fn escaping_of(backslashes: u32) -> u32 {
    let run_starts = backslashes & !(backslashes << 1);

    // Adding one at the start of a run carries through it, and so clears it.
    let without_even_runs = backslashes.wrapping_add(run_starts & EVEN_BITS);
    let odd_runs = backslashes & without_even_runs;
    let even_runs = backslashes & !odd_runs;

    (even_runs & EVEN_BITS) | (odd_runs & !EVEN_BITS)
}

/// `rest` is what follows a backslash.
fn is_rare_escape(rest: Option<&[u8]>) -> bool {
    match rest {
        Some([b'/' | b'b' | b'f' | b'r', ..]) => true,
        Some([b'u', a, b, c, d, ..]) => [a, b, c, d].into_iter().all(u8::is_ascii_hexdigit),
        _ => false,
    }
}

/// Some bytes that are compared at once. A comparison gives a bit for each, the first byte's lowest.
#[derive(Clone, Copy)]
struct Stride(u8x32);

impl Stride {
    /// What lies past the end counts as control characters.
    #[inline(always)]
    fn at(bytes: &[u8], start: usize) -> Self {
        let rest = bytes.get(start..).unwrap_or_default();
        let stride = rest.first_chunk().copied().unwrap_or_else(|| padded(rest));
        Self(u8x32::from_array(stride))
    }

    #[inline(always)]
    fn any_of<const N: usize>(self, wanted: [u8; N]) -> u32 {
        let mut found = u8x32::splat(0);
        for byte in wanted {
            found |= self.0.simd_eq(u8x32::splat(byte));
        }
        found.to_bitmask()
    }

    #[inline(always)]
    fn controls(self) -> u32 {
        let lowered = self.0.min(u8x32::splat(0x1f));
        self.0.simd_eq(lowered).to_bitmask()
    }
}

#[cold]
fn padded(rest: &[u8]) -> [u8; STRIDE] {
    let mut stride = [0; STRIDE];
    stride[..rest.len()].copy_from_slice(rest);
    stride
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
