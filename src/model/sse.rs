//! Server-sent events: bytes in, the `data` of each event out.
//!
//! One decoder serves the network, the proxy and files. Files need what stream crates do not give:
//! line-by-line input, and a last event that has no blank line after it.

use std::borrow::Cow;

/// The most that one line, event or document may hold.
pub const MAX_RECORD: usize = 128 << 20;

/// An event is past [`MAX_RECORD`].
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("one event is larger than the limit of 128 MB")]
pub struct TooLarge;

/// Holds what has come of the current line and the current event.
#[derive(Default)]
pub struct Decoder {
    unfinished_line: Vec<u8>,
    after_carriage_return: bool,
    data: String,
}

impl Decoder {
    /// Lines are framed as bytes and decoded whole, so a chunk may end inside a character.
    pub fn push(&mut self, mut chunk: &[u8], emit: &mut impl FnMut(&str)) -> Result<(), TooLarge> {
        while let Some(end) = memchr::memchr2(b'\n', b'\r', chunk) {
            let ends_crlf = end == 0 && chunk[0] == b'\n' && self.after_carriage_return;
            self.after_carriage_return = chunk[end] == b'\r';

            if !self.unfinished_line.is_empty() {
                let line = [&std::mem::take(&mut self.unfinished_line), &chunk[..end]].concat();
                self.line(&text_of(&line), emit);
            } else if !ends_crlf {
                self.line(&text_of(&chunk[..end]), emit);
            }
            chunk = &chunk[end + 1..];
        }

        self.after_carriage_return &= chunk.is_empty();
        self.unfinished_line.extend_from_slice(chunk);
        if self.unfinished_line.len() + self.data.len() > MAX_RECORD {
            return Err(TooLarge);
        }
        Ok(())
    }

    pub fn line(&mut self, line: &str, emit: &mut impl FnMut(&str)) {
        if let Some(data) = data_of(line.trim_start_matches('\u{feff}')) {
            if !self.data.is_empty() {
                self.data.push('\n');
            }
            self.data.push_str(data);
        } else if line.is_empty() || line.starts_with("event:") {
            self.dispatch(emit);
        }
    }

    /// Ends the input. Captures often lack the blank line that would end the last event.
    pub fn finish(&mut self, emit: &mut impl FnMut(&str)) {
        let line = std::mem::take(&mut self.unfinished_line);
        self.line(&text_of(&line), emit);
        self.dispatch(emit);
    }

    fn dispatch(&mut self, emit: &mut impl FnMut(&str)) {
        if !self.data.is_empty() {
            emit(&self.data);
            self.data.clear();
        }
    }
}

fn text_of(line: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode_without_bom_handling(line).0
}

/// What follows `data:`, if the line is a data line.
pub fn data_of(line: &str) -> Option<&str> {
    line.strip_prefix("data:").map(str::trim)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_split_and_any_line_ending_give_the_same_events() {
        for ending in ["\n", "\r\n", "\r"] {
            let stream = "\u{feff}data: é🦀\n\n: comment\nevent: x\ndata: a\ndata: b\n\ndata:last"
                .replace('\n', ending);
            for size in 1..=stream.len() {
                let mut decoder = Decoder::default();
                let mut events = Vec::new();
                let mut emit = |data: &str| events.push(data.to_owned());

                for chunk in stream.as_bytes().chunks(size) {
                    decoder.push(chunk, &mut emit).unwrap();
                }
                decoder.finish(&mut emit);

                assert_eq!(
                    events,
                    ["é🦀", "a\nb", "last"],
                    "{ending:?} in chunks of {size}"
                );
            }
        }
    }
}
