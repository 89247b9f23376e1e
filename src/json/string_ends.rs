//! Finding where JSON strings end, many bytes at a time.

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

use super::cursor::Malformed;

const STRIDE: usize = 64;
const EVEN_BITS: u64 = 0x5555_5555_5555_5555;
/// No UTF-8 holds this byte, and a bad disk blanks whole stretches with it.
const BLANKED: u8 = 0xff;

/// Goes through the strings of a text in their order.
///
/// Source code has an escape on every line, and a branch for each would take most of the time. So
/// the common ones are settled for a whole stride at once, which also serves the next few strings.
/// Each mask has a bit for each byte of the stride, the first byte's lowest.
pub struct StringEnds<'a, S> {
    simd: S,
    bytes: &'a [u8],
    stride_end: usize,
    /// What a string cannot simply pass: a quote, a rare escape or a byte that it may not hold.
    stops: u64,
    /// One if the stride ends with the backslash of an escape.
    escapes_next: u64,
}

impl<'a, S: Simd> StringEnds<'a, S> {
    #[inline(always)]
    pub fn new(simd: S, bytes: &'a [u8]) -> Self {
        Self {
            simd,
            bytes,
            stride_end: 0,
            stops: 0,
            escapes_next: 0,
        }
    }

    /// The position after the string whose quote is at `opening`.
    #[inline(always)]
    pub fn end_of(&mut self, opening: usize) -> Result<usize, Malformed> {
        if opening >= self.stride_end {
            self.escapes_next = 0;
            self.read_stride(opening);
        }
        self.stops &= !1 << (opening + STRIDE - self.stride_end);

        loop {
            while self.stops == 0 {
                self.read_stride(self.stride_end);
            }

            let at = self.stride_end - STRIDE + self.stops.trailing_zeros() as usize;
            match self.bytes.get(at..) {
                Some([b'"', ..]) => return Ok(at + 1),
                Some(escaped) if is_rare_escape(escaped) => self.stops &= self.stops - 1,
                _ => return Err(Malformed),
            }
        }
    }

    #[inline(always)]
    fn read_stride(&mut self, start: usize) {
        let rest = self.bytes.get(start..).unwrap_or_default();
        let stride = match rest.first_chunk() {
            Some(whole) => u8x64::load_array_ref(self.simd, whole),
            None => u8x64::load_array_ref(self.simd, &padded(rest)),
        };

        let backslashes = stride.simd_eq(b'\\').to_bitmask();
        let escaping = escaping_of(backslashes & !self.escapes_next);
        let escaped = (escaping << 1) | self.escapes_next;

        let quotes = stride.simd_eq(b'"').to_bitmask();
        let letters = (stride.simd_eq(b'n') | stride.simd_eq(b't')).to_bitmask();
        let rare_escapes = escaped & !(quotes | backslashes | letters);
        let forbidden = (stride.simd_lt(b' ') | stride.simd_eq(BLANKED)).to_bitmask();

        self.stops = (quotes & !escaped) | rare_escapes | forbidden;
        self.escapes_next = escaping >> (STRIDE - 1);
        self.stride_end = start + STRIDE;
    }
}

/// The backslashes that begin an escape: the first of each run, the third, and so on.
#[inline(always)]
fn escaping_of(backslashes: u64) -> u64 {
    let run_starts = backslashes & !(backslashes << 1);

    // Adding one at the start of a run carries through it, and so clears it.
    let without_even_runs = backslashes.wrapping_add(run_starts & EVEN_BITS);
    let odd_runs = backslashes & without_even_runs;
    let even_runs = backslashes & !odd_runs;

    (even_runs & EVEN_BITS) | (odd_runs & !EVEN_BITS)
}

/// `escaped` is what follows a backslash.
#[inline(always)]
fn is_rare_escape(escaped: &[u8]) -> bool {
    match escaped {
        [b'/' | b'b' | b'f' | b'r', ..] => true,
        [b'u', a, b, c, d, ..] => [a, b, c, d].into_iter().all(u8::is_ascii_hexdigit),
        _ => false,
    }
}

/// What lies past the end counts as control characters, which stop every string.
#[inline(always)]
pub fn padded<const N: usize>(rest: &[u8]) -> [u8; N] {
    let mut stride = [0; N];
    stride[..rest.len()].copy_from_slice(rest);
    stride
}
