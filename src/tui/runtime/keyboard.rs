//! Reading the terminal's events, in the batches in which they arrive.

use std::time::{Duration, SystemTime};

use crossterm::event::{self, Event, EventStream, KeyCode};
use futures_util::StreamExt;
use tokio::sync::mpsc::UnboundedSender;

use super::nap::rousing;
use crate::timestamp::Timestamp;

/// How long to wait for the rest of a paste that may have been cut after a line.
const PASTE_GAP: Duration = Duration::from_millis(3);
/// With no time at all, crossterm would not look at the terminal.
const NO_GAP: Duration = Duration::from_micros(1);

/// What the terminal has sent.
pub enum Typed {
    Events {
        at: Timestamp,
        events: Vec<Event>,
    },
    /// The terminal is gone.
    End,
}

pub async fn read(mut stream: EventStream, sender: UnboundedSender<Typed>) {
    while let Some(Ok(first)) = rousing(stream.next()).await {
        let at = SystemTime::now().into();
        let mut events = vec![first];
        while let Some(event) = next_in_batch(&events) {
            events.push(event);
        }

        let _ = sender.send(Typed::Events { at, events });
    }
    let _ = sender.send(Typed::End);
}

fn next_in_batch(batch: &[Event]) -> Option<Event> {
    // A paste with no brackets comes in parts, and one may end just after an Enter.
    let last_key = batch.last().and_then(Event::as_key_event);
    let may_go_on = batch.len() > 1 && last_key.is_some_and(|key| key.code == KeyCode::Enter);

    let gap = if may_go_on { PASTE_GAP } else { NO_GAP };
    if !event::poll(gap).ok()? {
        return None;
    }
    event::read().ok()
}
