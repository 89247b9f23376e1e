//! The composer: the prompt being written, its files, completion, earlier prompts and the queue.

mod attachments;
mod completion;
mod contents;
mod draft;
mod history;
mod mentions;
mod pane;
mod slash;

pub use contents::Activity;
pub use draft::Draft;
pub use pane::Composer;
