//! What is known of a server: its state, its tools and its log.

use std::collections::VecDeque;
use std::sync::Arc;

use tokio::sync::watch;

use super::Listing;
use crate::model::secrets::Secrets;

const MAX_LOG_LINES: usize = 500;
const MAX_LINE_BYTES: usize = 1000;

/// How far a server has got.
#[derive(Clone, Copy, Debug, Default, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum State {
    #[default]
    Starting,
    Ready,
    /// It did not start, and has no tools.
    Failed,
    /// It ended after it had started. Its tools stay on offer, and the next call starts it again.
    Stopped,
}

/// A server as it was at one moment. Credentials are masked in all of it.
#[derive(Clone, Debug, Default)]
pub struct Status {
    pub state: State,
    /// The name and version that it gave.
    pub identity: String,
    /// The tools that it listed last.
    pub listing: Option<Arc<Listing>>,
    /// Why it last failed or stopped.
    pub failure: String,
    /// The latest lines.
    pub log: VecDeque<Arc<str>>,
}

/// The writing end of a [`Status`], which masks all that goes in.
#[derive(Clone)]
pub(super) struct StatusWriter {
    sender: watch::Sender<Status>,
    secrets: Arc<Secrets>,
}

impl StatusWriter {
    pub fn new(secrets: Secrets) -> Self {
        Self {
            sender: watch::Sender::default(),
            secrets: Arc::new(secrets),
        }
    }

    pub fn subscribe(&self) -> watch::Receiver<Status> {
        self.sender.subscribe()
    }

    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    /// Outside text as a line that is safe to keep. It is masked before it is cut.
    pub fn brief(&self, text: &str) -> String {
        let masked = self.secrets.mask(text.trim_end());
        if masked.len() <= MAX_LINE_BYTES {
            return masked.into_owned();
        }
        format!("{}…", &masked[..masked.floor_char_boundary(MAX_LINE_BYTES)])
    }

    pub fn log(&self, text: &str) {
        let line = self.brief(text);
        if line.is_empty() {
            return;
        }

        // Those who wait do so for a change of state, and a line is none.
        self.sender.send_if_modified(|status| {
            if status.log.len() == MAX_LOG_LINES {
                status.log.pop_front();
            }
            status.log.push_back(line.into());
            false
        });
    }

    /// Adds a line of counsel's own to the log.
    pub fn remark(&self, text: &str) {
        self.log(&format!("[counsel] {text}"));
    }

    pub fn set_starting(&self) {
        self.sender
            .send_modify(|status| status.state = State::Starting);
    }

    /// `why` is for the calls that were in flight.
    pub fn set_restarting(&self, why: &str) {
        self.remark(why);

        self.sender.send_modify(|status| {
            status.failure = why.to_owned();
            status.state = State::Starting;
        });
    }

    pub fn set_ready(&self, identity: &str, listing: Listing) {
        for problem in &listing.problems {
            self.remark(problem);
        }

        self.sender.send_modify(|status| {
            status.state = State::Ready;
            status.identity = self.brief(identity);
            status.listing = Some(Arc::new(listing));
        });
    }

    pub fn set_ended(&self, why: &str) {
        self.remark(why);

        self.sender.send_modify(|status| {
            status.failure = self.brief(why);
            status.state = match status.listing {
                Some(_) => State::Stopped,
                None => State::Failed,
            };
        });
    }
}
