//! The job that reads the prompts of earlier chats, for Up and for the search.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::jobs::{JobHandle, Jobs, Reporter, Urgency};
use crate::chat::resume::{PastPrompt, PastPrompts};
use crate::session::Session;

/// After the first, which a key waits for, prompts are handed over this often.
const REPORT_GAP: Duration = Duration::from_millis(20);

enum Report {
    Prompts(Vec<PastPrompt>),
    End,
}

/// Prompts as they are found, newest first. The job pauses while nobody takes them.
pub struct EarlierPrompts {
    job: Option<JobHandle<Report>>,
}

impl EarlierPrompts {
    /// The texts in `known` are left out.
    pub fn start(known: Vec<Arc<str>>, session: &Session, jobs: &Jobs) -> Self {
        let resources = session.resources.clone();
        let job = jobs
            .start_reporting(move |reporter| read(PastPrompts::new(&resources, known), reporter));
        Self { job: Some(job) }
    }

    pub fn is_reading(&self) -> bool {
        self.job.is_some()
    }

    /// All that have been found since the last call.
    pub fn take(&mut self) -> Vec<PastPrompt> {
        let mut found = Vec::new();
        while let Some(report) = self.job.as_mut().and_then(JobHandle::take) {
            match report {
                Report::Prompts(prompts) => found.extend(prompts),
                Report::End => self.job = None,
            }
        }
        found
    }
}

fn read(journals: PastPrompts, reporter: &Reporter<Report>) {
    let mut found = Vec::new();
    let mut due = Instant::now();

    for prompts in journals {
        if !reporter.is_wanted() {
            return;
        }

        found.extend(prompts);
        if !found.is_empty() && Instant::now() >= due {
            reporter.send(Report::Prompts(std::mem::take(&mut found)), Urgency::Now);
            due = Instant::now() + REPORT_GAP;
        }
    }

    reporter.send(Report::Prompts(found), Urgency::Now);
    reporter.send(Report::End, Urgency::Now);
}
