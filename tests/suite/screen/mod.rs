//! The TUI, worked as a person works it: by keys.

mod approval;
mod attachments;
mod branches;
mod composer;
mod copying;
mod defaults;
mod drafts;
mod failures;
mod files;
mod home;
mod landing;
mod money;
mod navigation;
mod orientation;
mod profiles;
mod random_keys;
mod ranges;
mod replay;
mod requests;
mod resuming;
mod runs;
mod saving;
mod screens;
mod search;
#[cfg(unix)]
mod secrets;
mod settings;
mod sidebar;
mod slow_jobs;
#[cfg(unix)]
mod terminal;
mod themes;
