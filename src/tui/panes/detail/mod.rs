//! The detail pane: the selected block rendered, as JSON, priced, and as it went over the wire.

mod content;
mod kept_lifetimes;
mod pane;
mod tab;
mod tabs;

pub use pane::{DetailAction, DetailPane};
