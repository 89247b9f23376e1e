//! Text layout and exports.

mod exports;
mod markdown;
mod replacing_files;
