//! Source and width in, lines out. Nothing here knows the terminal, or what a conversation is.

pub mod chart;
pub mod diff;
mod document;
pub mod figures;
pub mod highlight;
mod json_tree;
mod line;
pub mod markdown;
pub mod paths;
mod pieces;
pub mod sanitise;
mod section;
mod source_line;
mod style;
mod table;
pub mod theme;
mod width;

pub use document::{Document, SplitText};
pub use json_tree::JsonTree;
pub use line::Line;
pub use section::{Form, Section};
pub use source_line::{NumberedLine, SourceLine};
pub use style::{Face, Style, ThemeColor};
pub use table::Table;
pub use width::{is_simple, width_of};
