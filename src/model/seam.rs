//! Where a reading of a log may stop, and another go on.

use serde::{Deserialize, Serialize};

/// The first line of a response, with what the books must know of all that came before it.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Seam {
    pub line: u32,
    /// How many requests came before.
    pub requests: u32,
    /// The first of those that no running total covers yet.
    pub first_uncovered_request: u32,
    /// The response is the first of its turn.
    pub opens_turn: bool,
    /// The history has been compacted since the advisor was last asked.
    pub follows_compaction: bool,
}
