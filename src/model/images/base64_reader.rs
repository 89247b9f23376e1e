//! Reading a few bytes of a large base64 string.

use std::borrow::Cow;
use std::io::{self, Read, Seek, SeekFrom};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use crate::json;

/// The base64 in a JSON string. Some writers escape `/`, and some break the lines.
pub fn base64_text(quoted: &str) -> Cow<'_, str> {
    if !quoted.contains('\\') {
        return quoted.trim_matches('"').into();
    }
    let text = json::string(quoted).unwrap_or_default();
    text.replace(['\r', '\n'], "").into()
}

/// How many bytes are decoded at a time.
pub const WINDOW: usize = 24;

/// The bytes behind base64 text, decoded only where they are read.
pub struct Base64Reader<'a> {
    text: &'a [u8],
    position: u64,
}

impl<'a> Base64Reader<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text: text.trim_end_matches('=').as_bytes(),
            position: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.text.len() * 3 / 4
    }
}

impl Read for Base64Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.position >= self.len() as u64 {
            return Ok(0);
        }

        // Four characters hold three bytes.
        let position = self.position as usize;
        let start = position / 3 * 4;
        let end = self.text.len().min(start + WINDOW / 3 * 4);
        let mut window = [0; WINDOW];
        let decoded = STANDARD_NO_PAD
            .decode_slice(&self.text[start..end], &mut window)
            .map_err(io::Error::other)?;

        let count = (&window[position % 3..decoded]).read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Base64Reader<'_> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
            SeekFrom::End(offset) => (self.len() as u64).checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
