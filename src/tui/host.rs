//! The two places outside counsel's own folders that the screen reaches: the clipboard, and files to write.

use std::path::PathBuf;

use super::clipboard::{self, Route};
use super::pasting::{self, Clip};
use crate::config::{self, Clipboard};

/// The user's clipboard and files. Tests put their own in its place, so that random keys can reach
/// neither.
pub trait Host: Send + Sync {
    fn copy(&self, text: &str, setting: Clipboard) -> anyhow::Result<Route>;

    fn paste(&self) -> anyhow::Result<Clip>;

    /// The path to write to, for a file name that the user typed.
    fn path_to_write(&self, name: &str) -> PathBuf;
}

/// The machine that counsel runs on.
pub struct ThisMachine;

impl Host for ThisMachine {
    fn copy(&self, text: &str, setting: Clipboard) -> anyhow::Result<Route> {
        clipboard::copy(text, setting)
    }

    fn paste(&self) -> anyhow::Result<Clip> {
        pasting::read()
    }

    fn path_to_write(&self, name: &str) -> PathBuf {
        config::expand_home(name)
    }
}
