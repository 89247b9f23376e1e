//! Text layout and exports.

mod exports;
mod markdown;
