//! A response's stream events, from memory or from the file that holds them.

use std::io;

use super::Transcript;
use super::journal::record::{Line, Record};
use crate::json;
use crate::model::{Bodies, Exchange, RequestKey, WireLog, sse};
use crate::timestamp::Timestamp;

/// An event's time, where that was recorded, and its JSON.
type TimedEvent = (Option<Timestamp>, String);

impl Transcript {
    pub fn wire_events(&self, exchange: &Exchange) -> io::Result<Vec<TimedEvent>> {
        let Some(traffic) = &exchange.traffic else {
            return Ok(Vec::new());
        };

        Ok(match &traffic.wire {
            WireLog::Empty => Vec::new(),
            WireLog::Kept(lines) => logged_events(lines),
            WireLog::Spilled(span) => logged_events(&self.store.read(*span)?),
            WireLog::Within(span) => {
                let text = self.store.read(*span)?;
                let lines = text.split(['\n', '\r']);
                lines
                    .filter_map(|line| event_in_line(line, exchange.key))
                    .collect()
            }
        })
    }
}

fn logged_events(lines: &str) -> Vec<TimedEvent> {
    let mut events = Vec::new();
    for (time, event) in lines.lines().filter_map(|line| line.split_once('\t')) {
        events.push((time.parse().ok().map(Timestamp), event.to_owned()));
    }
    events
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
