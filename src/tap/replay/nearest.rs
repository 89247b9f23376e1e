//! Saying how a request that matches nothing differs from the nearest one that was recorded.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io;

use serde_json::Value;

use super::Recording;
use super::fingerprint::{Essence, Fingerprint};
use crate::analysis::cache::{Difference, first_difference};
use crate::chat::resend::request_number;
use crate::model::ExchangeId;

/// Requests that differ in equally many parts are read and compared as text, up to this many.
const MAX_TIES: usize = 200;
const MAX_DIFFERENCES: usize = 3;

/// A recorded request that may be the nearest.
struct Candidate {
    exchange: ExchangeId,
    essence: Essence,
}

impl Recording {
    pub(super) fn describe_nearest(
        &mut self,
        body: &str,
        fingerprint: &Fingerprint,
    ) -> io::Result<String> {
        let Some(asked) = Essence::of(body, &self.ignored) else {
            return Ok(String::new());
        };

        let mut nearest: Option<(usize, Candidate)> = None;
        for exchange in self.least_different(fingerprint)? {
            let recorded = self
                .transcript
                .request_body(&self.transcript.conversation[exchange])?;
            let Some(essence) = recorded.and_then(|body| Essence::of(&body, &self.ignored)) else {
                continue;
            };
            let unshared = differing_parts(&essence, &asked)
                .iter()
                .map(Part::unshared_bytes)
                .sum();
            if nearest.as_ref().is_none_or(|(least, _)| unshared < *least) {
                nearest = Some((unshared, Candidate { exchange, essence }));
            }
        }

        let Some((_, Candidate { exchange, essence })) = nearest else {
            return Ok("None of about its length could be rebuilt from the log".to_owned());
        };
        let parts = differing_parts(&essence, &asked);
        let differences = parts
            .iter()
            .filter_map(|part| first_difference(&part.path, part.recorded, part.asked));
        let mut described: Vec<_> = differences.take(MAX_DIFFERENCES).map(describe).collect();
        if parts.len() > MAX_DIFFERENCES {
            described.push(format!("and {} more", parts.len() - MAX_DIFFERENCES));
        }
        Ok(format!(
            "The nearest is request {}: {}",
            request_number(exchange),
            described.join("; ")
        ))
    }

    /// Of the requests of this length or the next on either side, those that differ in the fewest parts.
    fn least_different(&mut self, fingerprint: &Fingerprint) -> io::Result<Vec<ExchangeId>> {
        let count = fingerprint.messages.len();
        let shorter = self.shelves.range(..count).next_back();
        let longer = self.shelves.range(count + 1..).next();
        let mut counts = vec![count];
        counts.extend(shorter.into_iter().chain(longer).map(|(count, _)| *count));

        let mut ranked = Vec::new();
        for count in counts {
            self.read_shelf(count)?;
            for recorded in self
                .shelves
                .get(&count)
                .into_iter()
                .flat_map(|shelf| &shelf.requests)
            {
                let distance = recorded.fingerprint.distance_to(fingerprint);
                ranked.push((
                    distance,
                    Reverse(recorded.times_answered == 0),
                    recorded.exchanges[0],
                ));
            }
        }

        // Among equals, one that has not been asked for yet is likelier to be meant.
        ranked.sort_by_key(|&(distance, is_unasked, _)| (distance, is_unasked));
        let least = ranked.first().map(|&(distance, ..)| distance);
        let ties = ranked
            .iter()
            .take_while(|(distance, ..)| Some(*distance) == least);
        Ok(ties
            .take(MAX_TIES)
            .map(|&(.., exchange)| exchange)
            .collect())
    }
}

/// A field or a message that is not the same in two requests.
struct Part<'a> {
    path: String,
    recorded: Option<&'a Value>,
    asked: Option<&'a Value>,
}

impl Part<'_> {
    /// The size of what lies between the start and the end that both sides have in common.
    fn unshared_bytes(&self) -> usize {
        let text = |value: Option<&Value>| value.map(Value::to_string).unwrap_or_default();
        let recorded = text(self.recorded).into_bytes();
        let asked = text(self.asked).into_bytes();

        let is_same = |(one, other): &(&u8, &u8)| one == other;
        let start = recorded.iter().zip(&asked).take_while(is_same).count();
        let from_end = recorded[start..]
            .iter()
            .rev()
            .zip(asked[start..].iter().rev());
        let end = from_end.take_while(is_same).count();
        recorded.len() + asked.len() - 2 * (start + end)
    }
}

fn differing_parts<'a>(recorded: &'a Essence, asked: &'a Essence) -> Vec<Part<'a>> {
    let mut parts = Vec::new();
    for name in BTreeSet::from_iter(recorded.fields.keys().chain(asked.fields.keys())) {
        parts.push(Part {
            path: name.clone(),
            recorded: recorded.fields.get(name),
            asked: asked.fields.get(name),
        });
    }
    for index in 0..recorded.messages.len().max(asked.messages.len()) {
        parts.push(Part {
            path: format!("messages[{index}]"),
            recorded: recorded.messages.get(index),
            asked: asked.messages.get(index),
        });
    }

    parts.retain(|part| first_difference("", part.recorded, part.asked).is_some());
    parts
}

fn describe(
    Difference {
        path,
        before,
        after,
    }: Difference,
) -> String {
    match (before.is_empty(), after.is_empty()) {
        (true, _) => format!("{path} is new: `{after}`"),
        (_, true) => format!("{path} was `{before}`, and is missing"),
        _ => format!("{path} was `{before}`, and is now `{after}`"),
    }
}
