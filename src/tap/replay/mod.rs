//! Answering requests from a recording. Nothing here can reach an upstream.

mod answer;
mod events;
mod fingerprint;
mod nearest;
mod request;

use std::collections::BTreeMap;
use std::io;

use foldhash::HashMap;
use hyper::StatusCode;

pub use answer::Answer;
pub use fingerprint::{Ignored, parse_pattern};
pub(super) use request::respond;

use crate::model::{Cause, Digest, Exchange, ExchangeId, Provenance};
use crate::transcript::Transcript;
use fingerprint::Fingerprint;

const NO_MATCH: &str = "this request is not in the recording";

/// A transcript that has no request together with its response.
#[derive(Debug, thiserror::Error)]
#[error(
    "it holds no request with its response; a journal, an HTTP capture or a recent Claude Code \
     log does, and `counsel tap --out FILE` makes one"
)]
pub struct NothingToReplay;

/// The exchanges of a transcript, to be found again by their requests.
pub struct Recording {
    transcript: Transcript,
    ignored: Ignored,
    /// By how many messages their requests have, which is known without reading them.
    shelves: BTreeMap<usize, Shelf>,
}

/// The exchanges whose requests have one number of messages. They are read when first needed.
#[derive(Default)]
struct Shelf {
    unread: Vec<ExchangeId>,
    requests: Vec<Recorded>,
    /// Positions in `requests`, by the digest of the whole request.
    positions: HashMap<Digest, usize>,
}

/// One request, with each time that it was made.
struct Recorded {
    fingerprint: Fingerprint,
    /// Never empty.
    exchanges: Vec<ExchangeId>,
    times_answered: usize,
}

/// Whether a replay had no answer to this request.
pub fn is_unmatched(exchange: &Exchange) -> bool {
    exchange
        .failure()
        .is_some_and(|failure| failure.message.contains(NO_MATCH))
}

/// Whether the server said anything that can be said again.
fn has_answer(exchange: &Exchange) -> bool {
    let is_rejected = exchange.failure().is_some_and(|failure| {
        failure.cause == Cause::Rejected && failure.status.is_some_and(|status| status >= 400)
    });
    exchange.is_response() || is_rejected
}

/// Whether the response may lack a part: it broke off through no word of the server's, as when its
/// client hung up, or it is only a fork's copy of its parent's.
fn may_be_partial(exchange: &Exchange) -> bool {
    let cause = exchange.failure().map(|failure| failure.cause);
    let is_cut_off =
        cause.is_some_and(|cause| !matches!(cause, Cause::Rejected | Cause::ErrorEvent));
    is_cut_off || exchange.provenance() != Provenance::Own
}

impl Recording {
    pub fn new(transcript: Transcript, mut ignored: Ignored) -> Result<Self, NothingToReplay> {
        let mut shelves = BTreeMap::<usize, Shelf>::new();
        for id in transcript.conversation.exchange_ids() {
            let exchange = &transcript.conversation[id];
            if has_answer(exchange)
                && let Some(count) = transcript.message_count(exchange)
            {
                shelves.entry(count).or_default().unread.push(id);
            }
        }

        if shelves.is_empty() {
            return Err(NothingToReplay);
        }

        // Only Claude Code names its session.
        let exchanges = transcript.conversation.exchanges();
        if exchanges
            .iter()
            .any(|exchange| exchange.owner().session.is_some())
        {
            ignored.add_claude_code_noise();
        }
        Ok(Self {
            transcript,
            ignored,
            shelves,
        })
    }

    /// The recorded answer to a request, or an error that says how the nearest request differs.
    ///
    /// A request that was recorded several times gets those answers in order, and then from the first again.
    fn answer(&mut self, body: &str, is_streamed: bool) -> Answer {
        self.look_up(body, is_streamed).unwrap_or_else(|error| {
            Answer::refusal(
                StatusCode::BAD_REQUEST,
                &format!("cannot read the recording: {error}"),
            )
        })
    }

    fn look_up(&mut self, body: &str, is_streamed: bool) -> io::Result<Answer> {
        let Some(fingerprint) = Fingerprint::of(body, &self.ignored) else {
            let problem = "the body is not a JSON object with a list of `messages`";
            return Ok(Answer::refusal(StatusCode::BAD_REQUEST, problem));
        };

        let count = fingerprint.messages.len();
        self.read_shelf(count)?;
        if let Some(shelf) = self.shelves.get_mut(&count)
            && let Some(&position) = shelf.positions.get(&fingerprint.digest())
        {
            let recorded = &mut shelf.requests[position];
            let exchange = recorded.exchanges[recorded.times_answered % recorded.exchanges.len()];
            recorded.times_answered += 1;
            return Answer::recorded(&self.transcript, exchange, is_streamed);
        }

        let nearest = self.describe_nearest(body, &fingerprint)?;
        Ok(Answer::refusal(
            StatusCode::BAD_REQUEST,
            &format!("{NO_MATCH}. {nearest}"),
        ))
    }

    fn read_shelf(&mut self, count: usize) -> io::Result<()> {
        let Some(shelf) = self
            .shelves
            .get_mut(&count)
            .filter(|shelf| !shelf.unread.is_empty())
        else {
            return Ok(());
        };
        let conversation = &self.transcript.conversation;

        let mut read = Shelf::default();
        for &id in &shelf.unread {
            // A log may describe a request that cannot be put together again.
            let body = self.transcript.request_body(&conversation[id])?;
            if let Some(fingerprint) = body.and_then(|body| Fingerprint::of(&body, &self.ignored)) {
                read.add(fingerprint, id);
            }
        }

        for Recorded { exchanges, .. } in &mut read.requests {
            if !exchanges
                .iter()
                .all(|&id| may_be_partial(&conversation[id]))
            {
                exchanges.retain(|&id| !may_be_partial(&conversation[id]));
            }
        }
        *shelf = read;
        Ok(())
    }
}

impl Shelf {
    fn add(&mut self, fingerprint: Fingerprint, exchange: ExchangeId) {
        let position = *self
            .positions
            .entry(fingerprint.digest())
            .or_insert(self.requests.len());
        match self.requests.get_mut(position) {
            Some(recorded) => recorded.exchanges.push(exchange),
            None => self.requests.push(Recorded {
                fingerprint,
                exchanges: vec![exchange],
                times_answered: 0,
            }),
        }
    }
}
