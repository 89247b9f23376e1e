//! Stand-ins for what lies outside the app: threads, the clipboard, and the user's files.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::{Context, ensure};
use counsel::config::Clipboard;
use counsel::tui::clipboard::Route;
use counsel::tui::jobs::{Job, Runner, Urgency};
use counsel::tui::{Clip, Host};

use crate::support::program::Home;

/// Runs jobs on the spot, keeps what is copied, and lets files be written only in the test's home.
pub struct Outside {
    home: Arc<Home>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// `None` while jobs run on the spot.
    held_jobs: Option<Vec<Job>>,
    wakes: usize,
    copies: Vec<String>,
    is_clipboard_broken: bool,
    clip: Option<Clip>,
}

impl Outside {
    pub fn new(home: Arc<Home>) -> Self {
        Self {
            home,
            state: Mutex::default(),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn hold_jobs(&self) {
        self.state().held_jobs = Some(Vec::new());
    }

    pub fn release_jobs(&self) {
        let held = self.state().held_jobs.take();
        for job in held.unwrap_or_default() {
            job.run();
        }
    }

    /// Whether a report has yet to cause a poll.
    pub fn take_wake(&self) -> bool {
        let mut state = self.state();
        let has_wake = state.wakes > 0;
        state.wakes = state.wakes.saturating_sub(1);
        has_wake
    }

    pub fn take_copies(&self) -> Vec<String> {
        std::mem::take(&mut self.state().copies)
    }

    pub fn put_on_clipboard(&self, clip: Clip) {
        self.state().clip = Some(clip);
    }

    pub fn break_clipboard(&self) {
        self.state().is_clipboard_broken = true;
    }
}

impl Runner for Outside {
    fn run(&self, job: Job) {
        if let Some(held) = &mut self.state().held_jobs {
            held.push(job);
            return;
        }
        job.run();
    }

    fn wake(&self, _: Urgency) {
        self.state().wakes += 1;
    }

    fn is_concurrent(&self) -> bool {
        false
    }
}

impl Host for Outside {
    fn copy(&self, text: &str, _: Clipboard) -> anyhow::Result<Route> {
        let mut state = self.state();
        ensure!(!state.is_clipboard_broken, "there is no clipboard");
        state.copies.push(text.to_owned());
        Ok(Route::System)
    }

    fn paste(&self) -> anyhow::Result<Clip> {
        self.state().clip.clone().context("the clipboard is empty")
    }

    fn path_to_write(&self, name: &str) -> PathBuf {
        self.home.confine(Path::new(name))
    }
}
