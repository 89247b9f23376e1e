//! One reader for each format: records in, events out.

mod bodies;
mod capture;
mod cassette;
mod claude_code;
mod client_records;
mod events;
mod journal;
mod output;
mod reader;
mod sse;
mod stream_json;

pub use capture::{CaptureReader, har_entry_time};
pub use claude_code::{Bookmark, LineParser, LogReader, ParsedLine};
pub use output::{Need, Output};
pub use reader::{FileContext, Format, FormatReader, Framing, Probe, Unreadable};

use reader::FormatListing;

/// Every format, in the order in which they are asked whether a record is theirs.
const READERS: &[FormatListing] = &[
    FormatListing::of::<journal::JournalReader>(),
    FormatListing::of::<capture::CaptureReader>(),
    FormatListing::of::<cassette::CassetteReader>(),
    FormatListing::of::<sse::SseReader>(),
    FormatListing::of::<events::EventsReader>(),
    FormatListing::of::<bodies::BodiesReader>(),
    FormatListing::of::<claude_code::LogReader>(),
    FormatListing::of::<stream_json::StreamJsonReader>(),
];

/// The format that a line or a document belongs to, if it is telling.
pub fn recognise(record: &str) -> Option<&'static FormatListing> {
    let probe = Probe::of(record);
    READERS.iter().find(|listing| (listing.recognises)(&probe))
}

/// A sentence that names all that can be read.
pub fn readable() -> String {
    let descriptions: Vec<_> = READERS.iter().map(|listing| (listing.describe)()).collect();
    format!("counsel reads {}", descriptions.join("; "))
}
