//! Where the events on screen come from.

use std::path::PathBuf;

use super::chatting::Chatting;
use super::replay::Replay;
use super::tasks::Lease;
use super::transcript::Scene;
use crate::check::Finding;
use crate::model::{Exchange, Timestamp};
use crate::session::Session;

pub enum Source {
    /// Only the picker is open.
    Nothing,
    Chat(Box<Chatting>),
    File(Box<Reading>),
    Tap(Tapping),
}

pub struct Reading {
    pub path: PathBuf,
    pub lease: Lease,
    pub is_pipe: bool,
    pub progress: Progress,
    pub replay: Option<Replay>,
    pub findings: Vec<Finding>,
    /// How many entries there were at the last check, and whether the end has been reached since.
    pub checked: (usize, bool),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Progress {
    /// Nothing has arrived yet.
    Waiting,
    Reading(Option<f32>),
    CaughtUp,
}

pub struct Tapping {
    pub url: String,
    pub upstream: String,
    pub findings: Vec<Finding>,
    pub other_requests: usize,
    pub trouble: Option<String>,
    /// The user chose a conversation, so the view no longer moves to the newest.
    pub is_pinned: bool,
}

impl Source {
    pub fn is_nothing(&self) -> bool {
        matches!(self, Self::Nothing)
    }

    pub fn chatting(&self) -> Option<&Chatting> {
        if let Self::Chat(chatting) = self {
            Some(chatting)
        } else {
            None
        }
    }

    pub fn chatting_mut(&mut self) -> Option<&mut Chatting> {
        if let Self::Chat(chatting) = self {
            Some(chatting)
        } else {
            None
        }
    }

    pub fn replay(&self) -> Option<&Replay> {
        if let Self::File(reading) = self {
            reading.replay.as_ref()
        } else {
            None
        }
    }

    pub fn replay_mut(&mut self) -> Option<&mut Replay> {
        if let Self::File(reading) = self {
            reading.replay.as_mut()
        } else {
            None
        }
    }

    /// Whether a response may be on its way, so that timers run.
    pub fn is_live(&self, session: &Session) -> bool {
        match self {
            Self::Nothing => false,
            Self::Chat(chatting) => chatting.chat.is_busy(),
            Self::File(reading) => reading.is_pipe && reading.progress != Progress::CaughtUp,
            Self::Tap(_) => session
                .conversation()
                .exchanges()
                .iter()
                .rev()
                .take(256)
                .any(Exchange::is_open),
        }
    }

    pub fn scene<'a>(&'a self, session: &'a Session, now: Timestamp) -> Scene<'a> {
        let findings = match self {
            Self::File(reading) => &reading.findings[..],
            Self::Tap(tapping) => &tapping.findings,
            Self::Nothing | Self::Chat(_) => &[],
        };
        let replayed = |replay: &Replay| {
            replay
                .now()
                .or((!replay.is_at_end()).then(Timestamp::default))
        };
        Scene {
            session,
            findings,
            now: self
                .replay()
                .map_or(self.is_live(session).then_some(now), replayed),
        }
    }
}
