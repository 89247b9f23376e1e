//! Small forms for what is kept of every line, since a log may have a million of them.

mod index;
mod keyed;
mod list;
mod recent;
mod time;

pub use index::DigestIndex;
pub use keyed::{Keyed, KeyedList};
pub use list::ShortList;
pub use recent::{Recent, shared_name};
pub use time::PackedTime;

/// Stops the build if a type has grown. Each byte of one costs a megabyte on such a log.
pub const fn keep_within<T>(bytes: usize) {
    assert!(size_of::<T>() <= bytes, "put what is rare in a box");
}
