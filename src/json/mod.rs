//! Reading and editing JSON as text, so that whatever is not touched stays byte for byte.

mod build;
mod cursor;
mod cut_off;
mod edit;
mod indexed;
mod layout;
mod quoted;
mod read;
mod skip;
mod string_ends;
mod structure;
mod surrogates;
mod typed;

pub use build::{array, encode, object, quote};
pub use cursor::{Cursor, Malformed};
pub use cut_off::{close_cut_off, close_string};
pub use edit::{with_field, with_items, without_field};
pub use indexed::Indexed;
pub use layout::{indented, with_bytes_of};
pub use read::{field, fields, find, is_object, items, range_in, string, text_field};
pub use skip::{end_of_value, is_one_value, is_one_value_without};
pub use structure::{MAX_DEPTH, change_strings, one_line, too_deep};
pub use surrogates::{fix_surrogates, lone_surrogates, text_of_body};
pub use typed::{FromFields, FromJson, Str, parse};
