//! What is known of an exchange only when the HTTP traffic itself was recorded.

use std::sync::Arc;

use super::{Body, EntryId, Sent, Span, WireEvent};
use crate::timestamp::Timestamp;

/// The request, the response's head and its stream.
#[derive(Clone, Debug, Default)]
pub struct Traffic {
    pub sent: Option<Arc<Sent>>,
    pub status: Option<u16>,
    pub headers: Option<Body>,
    pub wire: WireLog,
    pub last_ping: Option<Timestamp>,
    pub(super) open_blocks: Vec<OpenBlock>,
}

/// A block that has started and not stopped.
#[derive(Clone, Copy, Debug)]
pub(super) struct OpenBlock {
    /// Its `index` in the stream.
    pub index: u32,
    pub entry: EntryId,
}

/// Where a response's stream events are kept.
#[derive(Clone, Debug, Default)]
pub enum WireLog {
    #[default]
    Empty,
    /// Lines of `milliseconds<TAB>event`.
    Kept(String),
    /// The same lines, in a file.
    Spilled(Span),
    /// The stretch of a file that holds them, perhaps among other records.
    Within(Span),
}

impl WireLog {
    /// `stored` is the record that holds the event, if it can be read again.
    pub(super) fn add(&mut self, event: &WireEvent, stored: Option<Span>, at: Option<Timestamp>) {
        if let Self::Empty = self {
            *self = stored.map_or(Self::Kept(String::new()), Self::Within);
        }

        match (self, stored) {
            (Self::Within(so_far), Some(span)) => {
                let reach = span.end().saturating_sub(so_far.offset);
                so_far.len = reach.try_into().unwrap_or(so_far.len);
            }
            (Self::Kept(lines), _) => {
                if let Some(Timestamp(milliseconds)) = at {
                    lines.push_str(&milliseconds.to_string());
                }
                lines.extend(["\t", &event.json, "\n"]);
            }
            _ => {}
        }
    }
}
