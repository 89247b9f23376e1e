//! Reading the terminal's events, in the batches in which they arrive.

use std::time::{Duration, SystemTime};

use crossterm::event::{self, Event, EventStream, KeyCode};
use futures_util::StreamExt;
use tokio::sync::mpsc::UnboundedSender;

use super::nap::rousing;
use crate::timestamp::Timestamp;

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
        while let Some(event) = next_in_batch() {
            events.push(event);
        }

        let _ = sender.send(Typed::Events { at, events });
    }
    let _ = sender.send(Typed::End);
}

/// A paste with no brackets comes in parts, and one may end just after an Enter.
pub fn may_be_a_cut_paste(batch: &[Event]) -> bool {
    let last_key = batch.last().and_then(Event::as_key_event);
    batch.len() > 1 && last_key.is_some_and(|key| key.code == KeyCode::Enter)
}

fn next_in_batch() -> Option<Event> {
    if !event::poll(NO_GAP).ok()? {
        return None;
    }
    event::read().ok()
}
