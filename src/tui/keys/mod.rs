//! Keys as they are written, and which action each one has.

mod key;
mod keymap;

pub use key::{Key, UnknownKey};
pub use keymap::{Keymap, KeymapError};
