//! How far a survey has come.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::present::muted;
use crate::session::Watcher;
use crate::text::chart::Bar;
use crate::text::{Line, ThemeColor, figures};

const BAR_WIDTH: usize = 24;

/// Counts that a job writes and the screen reads. A survey may hold the history's lock, so it must
/// never wait for the screen to take a report.
#[derive(Default)]
pub struct Progress {
    expected_bytes: AtomicU64,
    read_bytes: AtomicU64,
}

impl Progress {
    fn share(&self) -> f64 {
        let expected = self.expected_bytes.load(Ordering::Relaxed).max(1);
        let read = self.read_bytes.load(Ordering::Relaxed);
        (read as f64 / expected as f64).min(1.0)
    }

    pub fn percent(&self) -> String {
        figures::percent(self.share())
    }

    /// What stands in the place of a view that waits for it.
    pub fn line(&self) -> Line {
        let bar = Bar::solid(self.share(), ThemeColor::Accent);
        muted("Reading the logs  ")
            .then(&bar.on_track(BAR_WIDTH))
            .then(&muted(format!("  {}", self.percent())))
    }
}

impl Watcher for Progress {
    fn expect(&self, bytes: u64) {
        self.expected_bytes.fetch_add(bytes, Ordering::Relaxed);
    }

    fn advance(&self, bytes: u64) {
        self.read_bytes.fetch_add(bytes, Ordering::Relaxed);
    }
}
