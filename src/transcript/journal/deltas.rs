//! Masking a credential that a stream sends in pieces, of which no single event holds the whole.

use std::borrow::Cow;

use serde::Deserialize;

use crate::json::{self, Str};
use crate::model::secrets::Secrets;
use crate::timestamp::Timestamp;

/// Fewer bytes of a credential give nothing away, and ordinary words often end in them.
const TELLING_LEN: usize = 4;

/// A stream event with the time at which it arrived.
#[derive(Debug)]
pub struct TimedEvent {
    pub at: Option<Timestamp>,
    pub data: String,
}

/// Holds back the events of one response for as long as their text may become a credential.
///
/// They are released unchanged unless it does.
#[derive(Debug, Default)]
pub struct DeltaMask {
    /// The end of the text that has been let through, where a credential may have begun.
    released: String,
    held: Vec<TimedEvent>,
    held_text: String,
}

/// What to do with an event.
pub enum DeltaVerdict {
    /// Write it, after whatever [`DeltaMask::release`] returns.
    Pass,
    /// It is held, and [`DeltaMask::release`] is due if `is_settled`.
    Held { is_settled: bool },
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct DeltaEvent<'a> {
    delta: Delta<'a>,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct Delta<'a> {
    #[serde(alias = "thinking", alias = "partial_json")]
    text: Str<'a>,
}

fn delta_text(event: &str) -> Option<Str<'_>> {
    let event: DeltaEvent = serde_json::from_str(event).ok()?;
    Some(event.delta.text)
}

impl DeltaMask {
    pub fn judge(&mut self, at: Option<Timestamp>, data: &str, secrets: &Secrets) -> DeltaVerdict {
        let Some(text) = delta_text(data) else {
            // A ping may come in the middle of a word.
            if !self.held.is_empty() && json::text_field(data, "type").as_deref() == Some("ping") {
                return self.hold(at, data, "", secrets);
            }
            return DeltaVerdict::Pass;
        };

        if self.held.is_empty() {
            let joined = match self.released.as_str() {
                "" => Cow::Borrowed(&*text),
                released => Cow::Owned([released, &text].concat()),
            };
            let unfinished = secrets.unfinished_len(&joined);
            if unfinished < TELLING_LEN && !secrets.are_in(&joined) {
                self.released = joined[joined.len() - unfinished..].to_owned();
                return DeltaVerdict::Pass;
            }
        }

        self.hold(at, data, &text, secrets)
    }

    fn hold(
        &mut self,
        at: Option<Timestamp>,
        data: &str,
        text: &str,
        secrets: &Secrets,
    ) -> DeltaVerdict {
        let data = data.to_owned();
        self.held.push(TimedEvent { at, data });
        self.held_text.push_str(text);

        // A whole credential may end as it begins, and that end starts no other.
        let joined = [self.released.as_str(), &self.held_text].concat();
        let is_settled = secrets.unfinished_len(&secrets.mask(&joined)) < TELLING_LEN;
        DeltaVerdict::Held { is_settled }
    }

    /// The held events. If their text holds a credential, the first gets all of it, masked.
    pub fn release(&mut self, secrets: &Secrets) -> Vec<TimedEvent> {
        if self.held.is_empty() {
            return Vec::new();
        }
        let mut events = std::mem::take(&mut self.held);
        let joined = self.released.clone() + &std::mem::take(&mut self.held_text);
        let masked = secrets.mask(&joined);

        if masked != joined {
            let pairs = self.released.chars().zip(masked.chars());
            let written = pairs.take_while(|(one, other)| one == other).count();
            let mut text: String = masked.chars().skip(written).collect();
            for event in &mut events {
                event.data = with_text(&event.data, &std::mem::take(&mut text));
            }
        }

        self.released = masked[masked.len() - secrets.unfinished_len(&masked)..].to_owned();
        events
    }
}

fn with_text(event: &str, text: &str) -> String {
    let delta = json::field(event, "delta").unwrap_or_default();
    let name = ["text", "thinking", "partial_json"]
        .into_iter()
        .find(|name| json::field(delta, name).is_some());
    let Some(name) = name else {
        return event.to_owned();
    };

    let delta = json::with_field(delta, name, &json::quote(text));
    json::with_field(event, "delta", &delta)
}
