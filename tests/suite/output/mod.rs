//! Text layout and exports.

mod charts;
mod exports;
mod json_tree;
mod markdown_safety;
mod replacing_files;
mod streaming_markdown;
mod turn_ranges;
