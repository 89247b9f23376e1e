//! Finding files, cutting them into records, and following them as they grow.

pub mod discover;
pub mod feed;
pub mod loader;
