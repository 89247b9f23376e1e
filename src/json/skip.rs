//! Passing over a JSON value, which is checked on the way.
//!
//! This is compiled once for each width of vector, and the processor's widest is chosen as it runs.
//! A step gets those instructions only if it is inlined.

use fearless_simd::{Level, Simd, dispatch};

use super::cursor::Malformed;
use super::string_ends::StringEnds;

/// Whether this is one JSON value and nothing more. Its strings need not be sound UTF-8.
pub fn is_one_value(bytes: &[u8]) -> bool {
    end_of_value(bytes, 0).is_ok_and(|end| is_at_the_end(bytes, end))
}

/// As [`is_one_value`], and none of its keys and strings is unwanted. They come with their quotes.
pub fn is_one_value_without(bytes: &[u8], is_unwanted: impl Fn(&[u8]) -> bool) -> bool {
    let end = skip(Level::new(), bytes, 0, is_unwanted);
    end.is_ok_and(|end| is_at_the_end(bytes, end))
}

fn is_at_the_end(bytes: &[u8], at: usize) -> bool {
    bytes[at..].iter().copied().all(is_white_space)
}

/// The position after the value that comes next from `start`.
#[inline(never)]
pub fn end_of_value(bytes: &[u8], start: usize) -> Result<usize, Malformed> {
    skip(Level::new(), bytes, start, |_| false)
}

fn skip(
    level: Level,
    bytes: &[u8],
    at: usize,
    is_unwanted: impl Fn(&[u8]) -> bool,
) -> Result<usize, Malformed> {
    dispatch!(level, simd => Skipper::new(simd, bytes, at, is_unwanted).skip_value())
}

#[inline(always)]
pub(super) fn is_white_space(byte: u8) -> bool {
    byte <= b' ' && matches!(byte, b' ' | b'\t' | b'\n' | b'\r')
}

/// A position inside a value.
struct Skipper<'a, S, F> {
    bytes: &'a [u8],
    at: usize,
    strings: StringEnds<'a, S>,
    /// A string for which this holds counts as malformed.
    is_unwanted: F,
}

impl<'a, S: Simd, F: Fn(&[u8]) -> bool> Skipper<'a, S, F> {
    #[inline(always)]
    fn new(simd: S, bytes: &'a [u8], at: usize, is_unwanted: F) -> Self {
        let strings = StringEnds::new(simd, bytes);
        Self {
            bytes,
            at,
            strings,
            is_unwanted,
        }
    }

    #[inline(always)]
    fn skip_value(mut self) -> Result<usize, Malformed> {
        let mut nesting = Nesting::default();

        loop {
            let mut has_next = false;
            match self.peek()? {
                b'"' => self.skip_string()?,
                b'{' => has_next = self.open(Container::Object, &mut nesting)?,
                b'[' => has_next = self.open(Container::Array, &mut nesting)?,
                b't' => self.skip_word(b"true")?,
                b'f' => self.skip_word(b"false")?,
                b'n' => self.skip_word(b"null")?,
                _ => self.skip_number()?,
            }

            while !has_next {
                let Some(container) = nesting.innermost() else {
                    return Ok(self.at);
                };
                match self.peek()? {
                    b',' => has_next = true,
                    byte if byte == container.closing() => nesting.leave(),
                    _ => return Err(Malformed),
                }
                self.at += 1;
            }

            if nesting.innermost() == Some(Container::Object) {
                self.skip_key()?;
            }
        }
    }

    /// The first byte of what comes next, after any white space.
    #[inline(always)]
    fn peek(&mut self) -> Result<u8, Malformed> {
        loop {
            let byte = *self.bytes.get(self.at).ok_or(Malformed)?;
            if !is_white_space(byte) {
                return Ok(byte);
            }
            self.at += 1;
        }
    }

    /// Returns whether it holds anything. If not, all of it has been passed.
    #[inline(always)]
    fn open(&mut self, container: Container, nesting: &mut Nesting) -> Result<bool, Malformed> {
        self.at += 1;
        if self.peek()? == container.closing() {
            self.at += 1;
            return Ok(false);
        }
        nesting.enter(container);
        Ok(true)
    }

    #[inline(always)]
    fn skip_key(&mut self) -> Result<(), Malformed> {
        if self.peek()? != b'"' {
            return Err(Malformed);
        }
        self.skip_string()?;

        if self.peek()? != b':' {
            return Err(Malformed);
        }
        self.at += 1;
        Ok(())
    }

    #[inline(always)]
    fn skip_string(&mut self) -> Result<(), Malformed> {
        let end = self.strings.end_of(self.at)?;
        if (self.is_unwanted)(&self.bytes[self.at..end]) {
            return Err(Malformed);
        }
        self.at = end;
        Ok(())
    }

    #[inline(always)]
    fn skip_word(&mut self, word: &[u8]) -> Result<(), Malformed> {
        if !self.bytes[self.at..].starts_with(word) {
            return Err(Malformed);
        }
        self.at += word.len();
        Ok(())
    }

    #[inline(always)]
    fn skip_number(&mut self) -> Result<(), Malformed> {
        self.skip_one_of(b"-");
        if !self.skip_one_of(b"0") {
            self.skip_digits()?;
        }

        if self.skip_one_of(b".") {
            self.skip_digits()?;
        }
        if self.skip_one_of(b"eE") {
            self.skip_one_of(b"+-");
            self.skip_digits()?;
        }
        Ok(())
    }

    /// Returns whether one of these bytes came next.
    #[inline(always)]
    fn skip_one_of(&mut self, wanted: &[u8]) -> bool {
        let next = self.bytes.get(self.at);
        let is_next = wanted.iter().any(|byte| Some(byte) == next);
        self.at += usize::from(is_next);
        is_next
    }

    #[inline(always)]
    fn skip_digits(&mut self) -> Result<(), Malformed> {
        let rest = &self.bytes[self.at..];
        let count = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        if count == 0 {
            return Err(Malformed);
        }
        self.at += count;
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Container {
    Array,
    Object,
}

impl Container {
    fn closing(self) -> u8 {
        match self {
            Self::Array => b']',
            Self::Object => b'}',
        }
    }
}

/// The containers that are open: a bit for each, which is set for an object.
///
/// No depth can overflow it, and no usual one allocates.
#[derive(Default)]
struct Nesting {
    depth: usize,
    /// The innermost is the lowest bit.
    inner: u64,
    /// What `inner` held each time that it was full.
    outer: Vec<u64>,
}

impl Nesting {
    #[inline(always)]
    fn enter(&mut self, container: Container) {
        if self.is_inner_full() {
            self.outer.push(self.inner);
        }
        self.inner = (self.inner << 1) | u64::from(container == Container::Object);
        self.depth += 1;
    }

    #[inline(always)]
    fn leave(&mut self) {
        self.depth -= 1;
        self.inner >>= 1;
        if self.is_inner_full() {
            self.inner = self.outer.pop().unwrap_or_default();
        }
    }

    #[inline(always)]
    fn is_inner_full(&self) -> bool {
        self.depth > 0 && self.depth.is_multiple_of(u64::BITS as usize)
    }

    #[inline(always)]
    fn innermost(&self) -> Option<Container> {
        if self.depth == 0 {
            return None;
        }

        if self.inner & 1 == 1 {
            Some(Container::Object)
        } else {
            Some(Container::Array)
        }
    }
}

#[cfg(test)]
mod tests {
    use serde::de::IgnoredAny;

    use super::*;

    /// The narrowest and the widest vectors that this processor has must agree.
    fn end_at_every_width(text: &str) -> Option<usize> {
        let [narrowest, widest] = [Level::baseline(), Level::new()]
            .map(|level| skip(level, text.as_bytes(), 0, |_| false).ok());
        assert_eq!(narrowest, widest, "{text}");
        widest
    }

    fn end_for_serde_json(text: &str) -> Option<usize> {
        let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
        values.next()?.ok()?;
        Some(values.byte_offset())
    }

    #[test]
    fn strings_end_where_serde_json_ends_them_wherever_they_lie_in_a_stride() {
        let pieces = [
            "a",
            "abcdefg",
            "n",
            "u",
            "é",
            r"\\",
            r"\\\\",
            r#"\""#,
            r"\n",
            r"\t",
            r"\r",
            r"\/",
            r"\u00e9",
            "\",\"",
            "\",\n 12345,\"",
        ];
        let flaws = ["", "", "\\", "\"", "\n", r"\x", r"\u00g0", "\\\n", r"\é"];
        let mut random = fastrand::Rng::with_seed(1);
        let mut accepted = 0;

        for _ in 0..20_000 {
            let mut parts = Vec::new();
            for _ in 0..random.usize(..80) {
                parts.extend(random.choice(pieces));
            }
            parts.insert(
                random.usize(..=parts.len()),
                flaws[random.usize(..flaws.len())],
            );
            let text = format!("[\"{}\"]", parts.concat());

            let expected = end_for_serde_json(&text);
            assert_eq!(end_at_every_width(&text), expected, "{text}");
            accepted += usize::from(expected.is_some());
        }
        assert!((4_000..16_000).contains(&accepted), "{accepted}");
    }

    #[test]
    fn each_bracket_must_close_its_own_kind_at_any_depth() {
        let mut random = fastrand::Rng::with_seed(1);

        for depth in [1, 63, 64, 65, 128, 129, 200] {
            let mut openings = String::new();
            let mut closings = Vec::new();
            for _ in 0..depth {
                let is_object = random.bool();
                openings += if is_object { r#"{"a":[[0]],"b":"# } else { "[" };
                closings.insert(0, if is_object { b'}' } else { b']' });
            }
            let text_with = |closings: &[u8]| [openings.as_bytes(), b"0", closings].concat();
            assert!(is_one_value(&text_with(&closings)));

            for position in 0..depth {
                let mut wrong = closings.clone();
                wrong[position] = if wrong[position] == b'}' { b']' } else { b'}' };
                assert!(!is_one_value(&text_with(&wrong)), "{position} of {depth}");
            }
        }
    }

    #[test]
    fn a_stray_byte_is_text_but_a_blanked_stretch_is_not() {
        assert!(is_one_value(b"[\"caf\xe9\"] \r"));
        assert!(!is_one_value(b"[\"caf\xff\xff\xff\"]"));
        assert!(!is_one_value(b"[\"caf\0\0\0\"]"));
        assert!(!is_one_value(b"{}{}"));
    }

    #[test]
    fn an_unwanted_string_is_found_as_a_key_or_a_value_and_not_inside_another() {
        let lacks_it = |text: &str| is_one_value_without(text.as_bytes(), |it| it == b"\"x\"");

        assert!(!lacks_it(r#"{"a":[{"x":1}]}"#));
        assert!(!lacks_it(r#"{"a":["b","x"]}"#));
        assert!(lacks_it(r#"{"a":"say \"x\""}"#));
    }
}
