//! Findings and repair.

mod images;
mod logs;
mod pictures;
