//! The terminal interface.
//!
//! Imports run one way, and a test checks that:
//!
//! ```text
//! runtime → app → screens → panes → overlays → component → widgets
//! ```
//!
//! `runtime` does the IO and `app` routes. Everything else that has state is a component, which
//! `component.rs` describes. `jobs` runs whatever is slower than a frame.

pub mod actions;
mod app;
mod appearance;
mod bindings;
pub mod clipboard;
mod component;
mod earlier_prompts;
pub mod external_editor;
mod host;
mod input;
pub mod jobs;
pub mod keys;
mod landing;
mod launcher;
mod layers;
mod motion;
mod notification;
mod outbox;
mod overlays;
mod panes;
mod passthrough;
mod pasting;
mod preferences;
mod runtime;
mod screens;
pub mod terminal;
mod widgets;

pub use app::{App, AppSetup, Effect, Message};
pub use appearance::Appearance;
pub use host::{Host, ThisMachine};
pub use landing::Destination;
pub use overlays::help::markdown as keys_as_markdown;
pub use pasting::Clip;
pub use runtime::{Sources, run};
pub use screens::follower::OpenedFile;
pub use screens::home::FirstRows;
pub use screens::report::Results;
