//! A response's stream events, from memory or from the file that holds them.

use std::io;

use super::Transcript;
use super::journal::record::{Line, Record};
use crate::json;
use crate::model::{Bodies, Exchange, KeptEvents, RequestKey, WireLog, sse};
use crate::timestamp::Timestamp;

/// An event's time, where that was recorded, and its JSON.
type TimedEvent = (Option<Timestamp>, String);

impl Transcript {
    pub fn wire_events(&self, exchange: &Exchange) -> io::Result<Vec<TimedEvent>> {
        let Some(traffic) = exchange.traffic() else {
            return Ok(Vec::new());
        };

        Ok(match &traffic.wire {
            WireLog::Empty => Vec::new(),
            WireLog::Kept(kept) => self.kept_events(kept.lines()),
            WireLog::Spilled(span) => self.kept_events(&self.store.read(*span)?),
            WireLog::Within(span) => {
                let text = self.store.read(*span)?;
                let lines = text.split(['\n', '\r']);
                lines
                    .filter_map(|line| event_in_line(line, exchange.key))
                    .collect()
            }
        })
    }

    /// A credential may lie partly in an earlier line, so it can be concealed only now.
    fn kept_events(&self, lines: &str) -> Vec<TimedEvent> {
        let mut events = KeptEvents::read(lines);
        for (_, event) in &mut events {
            *event = self.store.conceal(event).into_owned();
        }
        events
    }
}

/// The line may be a journal's, an SSE field, a line of stream-json, or a bare event.
fn event_in_line(line: &str, wanted: RequestKey) -> Option<TimedEvent> {
    if let Ok(Line {
        t: at,
        counsel: record,
    }) = serde_json::from_str(line)
    {
        return match record {
            Record::Event { request, data } if request == wanted => {
                Some((at, data.get().to_owned()))
            }
            _ => None,
        };
    }

    let event = sse::data_of(line)
        .or_else(|| json::field(line, "event"))
        .unwrap_or(line.trim());
    let is_event = json::is_object(event) && json::field(event, "session_id").is_none();
    is_event.then(|| (None, event.to_owned()))
}
