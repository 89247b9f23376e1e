//! counsel's own journals.

use super::output::whole_line;
use super::{FileContext, Format, FormatReader, Output, Probe, Unreadable};
use crate::model::{Change, Origin, RequestKey, Role};
use crate::transcript::http::side_request::purpose_of_block;
use crate::transcript::journal::record::{self, Line, Record};

/// Reads counsel's own journals.
#[derive(Default)]
pub struct JournalReader {
    /// The requests that have had no `end`.
    open: Vec<RequestKey>,
    /// A chat has settings, and a journal of the tap has none.
    is_chat: bool,
}

impl FormatReader for JournalReader {
    fn description() -> &'static str {
        "its own journals"
    }

    fn recognises(record: &Probe) -> bool {
        record.has("counsel") && record.has("t")
    }

    fn new(_: &FileContext) -> Self {
        Self::default()
    }

    fn format(&self) -> Format {
        Format::Journal
    }

    fn read(&mut self, text: &str, origin: &Origin, out: &mut Output) -> Result<(), Unreadable> {
        let Line {
            t: at,
            counsel: record,
        } = serde_json::from_str(text)?;

        match &record {
            Record::Journal { version, .. } if *version > record::VERSION => {
                return Err(Unreadable::NewerJournal(*version));
            }
            Record::Settings(_) => self.is_chat = true,
            Record::Request { request, .. } => self.open.push(*request),
            Record::End { request, .. } => self.open.retain(|open| open != request),
            // The tap of counsel 0.1 wrote side requests as ordinary turns.
            Record::Input {
                turn,
                role: Role::User,
                block,
                ..
            } if !self.is_chat => {
                if let Some(purpose) = purpose_of_block(block.get()) {
                    out.emit(
                        at,
                        Change::SideRequest {
                            turn: *turn,
                            purpose,
                        },
                    );
                }
            }
            _ => {}
        }

        record.into_changes(origin, whole_line(text, origin), |change| {
            out.emit(at, change)
        });
        Ok(())
    }

    fn pause(&mut self, out: &mut Output) -> Result<(), Unreadable> {
        for &request in &self.open {
            out.end_unfinished(request);
        }
        Ok(())
    }
}
