//! counsel's own format: its records, and writing them.

pub mod record;
pub mod sink;
mod writer;

pub use writer::Journal;
