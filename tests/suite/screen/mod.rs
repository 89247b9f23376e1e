//! The TUI.

mod chat;
mod findings;
mod random_keys;
mod screens;
#[cfg(unix)]
mod terminal;
mod viewing;
