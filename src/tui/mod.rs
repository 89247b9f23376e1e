//! The terminal interface: its state, its panes, and the loop that does the IO.

pub mod actions;
mod app;
mod appearance;
mod canvas;
mod chatting;
pub mod clipboard;
mod commands;
mod detail;
mod editor;
mod input;
pub mod keys;
mod later;
mod menus;
mod overlay;
mod replay;
mod runtime;
mod screen;
mod scroll;
mod sidebar;
mod signposts;
mod source;
mod take_out;
pub mod tasks;
pub mod terminal;
mod transcript;

pub use app::{App, Effect, Message};
pub use appearance::Appearance;
pub use overlay::help::markdown as keys_as_markdown;
pub use runtime::run;
