//! Source and width in, lines out. Nothing here knows the terminal.

pub mod diff;
mod document;
pub mod figures;
pub mod highlight;
mod json_tree;
mod line;
pub mod markdown;
mod pieces;
pub mod sanitise;
mod table;
pub mod theme;

pub use document::{Cut, Document, Form, Section};
pub use json_tree::JsonTree;
pub use line::{Face, Line, Style, ThemeColor, width_of};
pub use table::Table;
