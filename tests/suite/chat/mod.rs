//! The turn loop, the commands that run it, and the config.

mod ask;
mod attachments;
mod budgets;
mod captures;
mod commands;
mod config;
mod containers;
mod diagnostics;
mod failures;
mod families;
mod history;
mod in_process;
mod journal;
#[cfg(unix)]
mod key_command;
mod limits;
#[cfg(unix)]
mod local_tools;
#[cfg(unix)]
mod origins;
mod profiles;
mod resend;
mod resend_changes;
mod resuming;
mod secrets;
#[cfg(unix)]
mod signing_in;
