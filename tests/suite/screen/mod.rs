//! The TUI, worked as a person works it: by keys.

mod approval;
mod attachments;
mod branches;
mod composer;
mod copying;
mod defaults;
mod drafts;
mod failures;
mod home;
mod landing;
mod money;
mod navigation;
mod profiles;
mod random_keys;
mod replay;
mod requests;
mod resuming;
mod saving;
mod screens;
mod search;
#[cfg(unix)]
mod secrets;
mod settings;
mod slow_jobs;
#[cfg(unix)]
mod terminal;
mod themes;
