//! Finding files, cutting them into records, and following them as they grow.

mod decode;
pub mod discover;
mod error;
mod feed;
mod file_reader;
mod input;
mod loader;
pub mod sub_agent_files;

pub use decode::decoded;
pub use error::ReadError;
pub use loader::{Loader, Update, is_standard_input};

/// How many line breaks a text has.
pub(super) fn count_lines(text: &[u8]) -> u32 {
    memchr::memchr_iter(b'\n', text).count() as u32
}
