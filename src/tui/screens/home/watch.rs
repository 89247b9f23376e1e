//! Noticing that logs have come, grown or gone while Home is open.

use std::time::{Duration, Instant};

use crate::config::Folders;
use crate::model::Digest;
use crate::transcript::read::discover::{self, Selection};
use crate::tui::component::Context;
use crate::tui::jobs::{JobHandle, Reporter, Urgency};

const MIN_PAUSE: Duration = Duration::from_secs(1);
/// However many logs there are, the pause is this many times as long as listing them takes.
const PAUSE_PER_LISTING: u32 = 50;

/// Starts a job that reports once, when the logs are no longer as they were at its start.
pub fn start(context: &Context) -> JobHandle<()> {
    let resources = context.session.resources.clone();
    context.jobs.start_reporting(move |reporter| {
        if reporter.may_wait() {
            watch(&resources.folders, reporter);
        }
    })
}

fn watch(folders: &Folders, reporter: &Reporter<()>) {
    let began = Instant::now();
    let first = stamp(folders);
    let pause = MIN_PAUSE.max(began.elapsed() * PAUSE_PER_LISTING);

    loop {
        std::thread::sleep(pause);
        if !reporter.is_wanted() {
            return;
        }
        if stamp(folders) != first {
            return reporter.send((), Urgency::Now);
        }
    }
}

fn stamp(folders: &Folders) -> Digest {
    let mut stamp = Digest::default();
    for file in discover::list(&folders.with_conversations(), Selection::Logs).files {
        stamp = Digest::of((stamp, file.path, file.stamp));
    }
    stamp
}
