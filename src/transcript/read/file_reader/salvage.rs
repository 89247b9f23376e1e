//! Keeping the whole records of a line that is damaged.

use memchr::memmem;
use serde_json::value::RawValue;

use super::{FileReader, RawRecord};
use crate::json;
use crate::model::{Notice, Origin, Span};
use crate::transcript::formats::{self, Output};
use crate::transcript::read::ReadError;

/// How many objects from the end of a damaged line are tried as the start of a whole record.
const MAX_GLUED_STARTS: usize = 256;

impl FileReader {
    /// Reads the whole records in a line that is not valid JSON.
    pub(super) fn salvage(
        &mut self,
        line: &str,
        error: &serde_json::Error,
        origin: &Origin,
        out: &mut Output,
    ) -> Result<(), ReadError> {
        let looks_like_json = ["{\"", "[{", "[["]
            .iter()
            .any(|start| line.starts_with(start));
        if self.reader.is_none() {
            self.note_unrecognised(line.as_bytes());
            if self.unrecognised_lines == 0 && looks_like_json {
                let broken = ReadError::broken(error, origin.line);
                self.first_error = Some(if json::too_deep(line) {
                    ReadError::TooDeep
                } else {
                    broken
                });
            }
        }

        let (mut records, rest) = leading_objects(line);
        if !rest.is_empty() {
            records.extend(self.glued_record(rest));
            let state = if error.is_eof() {
                "is cut short"
            } else {
                "is not valid JSON"
            };
            let problem = format!("{state} at column {}, and was left out", error.column());
            self.damage_in(line.as_bytes(), origin.line, &problem, out)?;
        }
        self.read_salvaged(records, origin, out)
    }

    /// A torn write may end inside a character, with the next record right behind it.
    pub(super) fn read_invalid_text(
        &mut self,
        record: RawRecord,
        out: &mut Output,
    ) -> Result<(), ReadError> {
        if self.reader.is_none() {
            self.note_unrecognised(record.bytes);
        }
        self.damage_in(
            record.bytes,
            record.line,
            "is not valid UTF-8, and was left out; save the file as UTF-8",
            out,
        )?;

        let Some(last) = record
            .bytes
            .utf8_chunks()
            .last()
            .filter(|last| last.invalid().is_empty())
        else {
            return Ok(());
        };
        let text = json::fix_surrogates(last.valid());
        let skipped = record.bytes.len() - text.len();
        let span = Span {
            offset: record.span.offset + skipped as u64,
            len: text.len() as u32,
            ..record.span
        };

        let origin = Origin {
            text: &text,
            span: Some(span),
            line: record.line,
            breaks: &[],
        };
        let glued = self.glued_record(text.trim_ascii());
        self.read_salvaged(glued.into_iter().collect(), &origin, out)
    }

    /// A write that was cut short leaves the next record glued to its stump.
    fn glued_record<'a>(&self, text: &'a str) -> Option<&'a str> {
        let format = self.format()?;
        let starts = memmem::rfind_iter(text.as_bytes(), "{\"").take(MAX_GLUED_STARTS);
        let mut tails = starts.map(|start| &text[start..]);

        let record = tails.find(|tail| json::is_object(tail))?;
        let reader = (formats::recognise(record)?.start)(&self.file);
        (reader.format() == format).then_some(record)
    }

    fn read_salvaged(
        &mut self,
        records: Vec<&str>,
        origin: &Origin,
        out: &mut Output,
    ) -> Result<(), ReadError> {
        for record in records {
            self.recognise(record, out)?;
            if !self.hand_over(record, origin, out)? {
                self.damage(origin.line, "holds a record that counsel cannot read", out)?;
            }
        }
        Ok(())
    }

    /// A damaged line that plainly held no usage is only a warning, so that a reading which skips
    /// such lines comes to the same total.
    fn damage_in(
        &mut self,
        bytes: &[u8],
        line: u32,
        problem: &str,
        out: &mut Output,
    ) -> Result<(), ReadError> {
        if self
            .reader
            .as_ref()
            .is_none_or(|reader| reader.may_hold_usage(bytes))
        {
            return self.damage(line, problem, out);
        }
        self.notice(Notice::Warning, line, problem, out);
        Ok(())
    }
}

/// The whole objects that a text starts with, and what follows them.
fn leading_objects(text: &str) -> (Vec<&str>, &str) {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    let mut objects = Vec::new();
    let mut end = 0;

    while let Some(Ok(value)) = values.next()
        && value.get().starts_with('{')
    {
        objects.push(value.get());
        end = values.byte_offset();
    }
    (objects, text[end..].trim_ascii())
}
