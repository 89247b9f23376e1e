//! What a response said, in a form that can be found again in a later request.

use crate::json;
use crate::model::{Delta, Digest, Marks, Skeleton, StreamEventKind, blocks_of};

/// A hash of an answer's words and call ids, however a client cuts it into blocks to send it back.
/// Thinking has no part in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Gist(u64);

impl Gist {
    pub fn of(messages: &[&str]) -> Self {
        let mut gist = Self::default();
        for message in messages {
            for block in blocks_of(message) {
                gist.add_block(block);
            }
        }
        gist
    }

    fn add_text(&mut self, text: &str) {
        const FNV_PRIME: u64 = 0x100_0000_01b3;

        for byte in text.bytes().filter(|byte| !byte.is_ascii_whitespace()) {
            self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(FNV_PRIME);
        }
    }

    fn add_block(&mut self, block: &str) {
        let fields = json::fields(block);
        let telling = json::find(&fields, "text").or(json::find(&fields, "id"));
        self.add_text(&json::string(telling.unwrap_or(block)).unwrap_or_default());
    }
}

/// A call that starts a sub-agent.
#[derive(Debug)]
pub struct Delegation {
    pub call_id: String,
    /// Of the prompt, which the sub-agent's first request repeats.
    pub prompt: Digest,
}

/// A response as it arrives.
#[derive(Debug, Default)]
pub struct Answer {
    pub gist: Gist,
    pub has_begun: bool,
    /// The stream has ended by itself.
    pub has_stopped: bool,
    /// The id and the input so far of a call that starts a sub-agent.
    arriving_call: Option<(String, String)>,
}

impl Answer {
    /// One that goes on from the start that its request gave it.
    pub fn after(gist: Gist) -> Self {
        Self {
            gist,
            ..Self::default()
        }
    }

    pub fn add_message(&mut self, message: &str) -> Vec<Delegation> {
        self.has_begun = true;

        let mut delegations = Vec::new();
        for block in blocks_of(message) {
            self.gist.add_block(block);
            if let Some(call_id) = delegating_call(block) {
                delegations.extend(delegation(
                    call_id,
                    json::field(block, "input").unwrap_or_default(),
                ));
            }
        }
        delegations
    }

    /// Follows one event of the answer. Returns a call that starts a sub-agent, once that is whole.
    pub fn add_event(&mut self, kind: &StreamEventKind) -> Option<Delegation> {
        match kind {
            StreamEventKind::MessageStart(message) => {
                for block in blocks_of(message) {
                    self.gist.add_block(block);
                }
            }
            StreamEventKind::BlockStart { block, .. } => {
                self.has_begun = true;
                self.gist.add_block(block);
                self.arriving_call = delegating_call(block).map(|id| (id, String::new()));
            }
            StreamEventKind::Delta {
                delta: Delta::Text(text),
                ..
            } => self.gist.add_text(text),
            StreamEventKind::Delta {
                delta: Delta::Input(json),
                ..
            } => {
                if let Some((_, input)) = &mut self.arriving_call {
                    input.push_str(json);
                }
            }
            StreamEventKind::BlockStop { .. } => {
                let (call_id, input) = self.arriving_call.take()?;
                return delegation(call_id, &input);
            }
            StreamEventKind::MessageStop => {
                self.has_begun = true;
                self.has_stopped = true;
            }
            StreamEventKind::Error => self.has_stopped = true,
            StreamEventKind::Delta { .. }
            | StreamEventKind::MessageDelta
            | StreamEventKind::Ping
            | StreamEventKind::Unknown => {}
        }
        None
    }
}

fn delegating_call(block: &str) -> Option<String> {
    let skeleton = Skeleton::scan(block);
    if !skeleton.is(Marks::DELEGATES) {
        return None;
    }
    json::text_field(block, "id").map(String::from)
}

fn delegation(call_id: String, input: &str) -> Option<Delegation> {
    let prompt = json::text_field(input, "prompt")?;
    Some(Delegation {
        call_id,
        prompt: Digest::of(prompt.trim()),
    })
}
