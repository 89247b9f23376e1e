//! The TUI, worked as a person works it: by keys.

mod approval;
mod attachments;
mod branches;
mod composer;
mod copying;
mod defaults;
mod draft_files;
mod drafts;
mod dropping;
mod failures;
mod files;
mod home;
mod home_reports;
mod landing;
mod money;
mod navigation;
mod next_turn;
mod notifying;
mod orientation;
mod pasting;
mod profiles;
mod random_keys;
mod ranges;
mod recalling;
mod replay;
mod requests;
mod resend;
mod resuming;
#[cfg(unix)]
mod resuming_in_claude_code;
mod runs;
mod saved;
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
