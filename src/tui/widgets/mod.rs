//! The parts that components are built from. None of them knows of conversations.

pub mod canvas;
pub mod dialog;
pub mod editor;
pub mod field;
pub mod hints;
pub mod list;
pub mod pager;
pub mod paint;
pub mod picker;
pub mod scroll;
pub mod syntaxes;
pub mod traced_text;
mod wrap;
