//! counsel's own format: its records, and writing them.

mod backup;
mod deltas;
pub mod record;
pub mod sink;
mod syncer;
mod writer;

pub use writer::Journal;
