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

pub use output::{Need, Output};
pub use reader::{FileContext, Format, FormatReader, Framing, Probe, Unreadable};

use reader::Listing;

/// Every format, in the order in which they are asked whether a record is theirs.
const READERS: &[Listing] = &[
    Listing::of::<journal::JournalReader>(),
    Listing::of::<capture::CaptureReader>(),
    Listing::of::<cassette::CassetteReader>(),
    Listing::of::<sse::SseReader>(),
    Listing::of::<events::EventsReader>(),
    Listing::of::<bodies::BodiesReader>(),
    Listing::of::<claude_code::LogReader>(),
    Listing::of::<stream_json::StreamJsonReader>(),
];

/// The format that a line or a document belongs to, if it is telling.
pub fn recognise(record: &str) -> Option<&'static Listing> {
    let probe = Probe::of(record);
    READERS.iter().find(|listing| (listing.recognises)(&probe))
}

/// A sentence that names all that can be read.
pub fn readable() -> String {
    let descriptions: Vec<_> = READERS.iter().map(|listing| (listing.describe)()).collect();
    format!("counsel reads {}", descriptions.join("; "))
}
