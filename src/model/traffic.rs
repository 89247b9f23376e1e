//! What is known of an exchange only when the HTTP traffic itself was recorded.

use std::fmt::Write;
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
    Kept(Box<KeptEvents>),
    /// The lines of a [`KeptEvents`], in a file.
    Spilled(Span),
    /// The stretch of a file that holds them, perhaps among other records.
    Within(Span),
}

impl WireLog {
    /// `stored` is the record that holds the event, if it can be read again.
    pub(super) fn add(&mut self, event: &WireEvent, stored: Option<Span>, at: Option<Timestamp>) {
        if let Self::Empty = self {
            *self = stored.map_or_else(|| Self::Kept(Box::default()), Self::Within);
        }

        match (self, stored) {
            (Self::Within(so_far), Some(span)) => {
                let reach = span.end().saturating_sub(so_far.offset);
                so_far.len = reach.try_into().unwrap_or(so_far.len);
            }
            (Self::Kept(kept), _) => kept.add(&event.json, at),
            _ => {}
        }
    }
}

/// Stream events in memory. Most of a delta is the same as the one before, and is not kept again.
#[derive(Clone, Debug, Default)]
pub struct KeptEvents {
    /// Each is `milliseconds<TAB>bytes shared with the event before<TAB>the rest`.
    lines: String,
    last: String,
}

impl KeptEvents {
    fn add(&mut self, event: &str, at: Option<Timestamp>) {
        let pairs = self.last.bytes().zip(event.bytes());
        let shared = pairs.take_while(|(one, other)| one == other).count();
        let shared = event.floor_char_boundary(shared);
        let rest = &event[shared..];

        if let Some(Timestamp(milliseconds)) = at {
            let _ = write!(self.lines, "{milliseconds}");
        }
        let _ = writeln!(self.lines, "\t{shared}\t{rest}");

        self.last.truncate(shared);
        self.last.push_str(rest);
    }

    pub fn lines(&self) -> &str {
        &self.lines
    }

    /// The time and the JSON of each event in such lines.
    pub fn read(lines: &str) -> Vec<(Option<Timestamp>, String)> {
        let mut events = Vec::new();
        let mut event = String::new();

        for line in lines.lines() {
            let mut fields = line.splitn(3, '\t');
            let mut field = || fields.next().unwrap_or_default();
            let at = field().parse().ok().map(Timestamp);
            let Ok(shared) = field().parse() else {
                continue;
            };

            event.truncate(event.floor_char_boundary(shared));
            event.push_str(field());
            events.push((at, event.clone()));
        }
        events
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_come_back_as_they_were_added() {
        let events = [r#"{"a":"é"}"#, r#"{"a":"è"}"#, r#"{"a":"è"}"#, "{\t}", ""];
        let events = events.map(|event| (Some(Timestamp(7)), event.to_owned()));

        let mut kept = KeptEvents::default();
        for (at, event) in &events {
            kept.add(event, *at);
        }

        assert_eq!(KeptEvents::read(kept.lines()), events);
    }
}
