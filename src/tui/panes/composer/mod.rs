//! The composer: the prompt being written, its files, completion, earlier prompts and the queue.

mod attaching;
mod attachments;
mod completion;
mod contents;
mod draft;
mod dropped;
mod files;
mod history;
mod listing;
mod mentions;
mod offers;
mod pane;
mod sending;
mod slash;

pub use contents::Activity;
pub use draft::{Draft, Unsent};
pub use dropped::path_to_attach;
pub use pane::Composer;
