//! Writes made-up logs whose usage follows from the true size of each block.

use serde_json::{Value, json};

use crate::support::log::{Log, advice, call, consult, result, text};

pub const PREAMBLE: u64 = 20_000;
/// The size of every prompt, answer and call.
pub const SHORT: u64 = 10;

/// A conversation on Sonnet 5, which reads all that it sent before from a five-minute cache.
#[derive(Clone)]
pub struct SizedLog {
    pub log: Log,
    /// The size of the next prompt.
    pub context: u64,
    /// How much of it the next request reads.
    pub cached: u64,
    responses: u32,
}

/// Text of about this many tokens.
pub fn words(tokens: u64) -> String {
    "word ".repeat(tokens as usize / 2)
}

impl SizedLog {
    pub fn new() -> Self {
        Self {
            log: Log::default(),
            context: PREAMBLE,
            cached: 0,
            responses: 0,
        }
    }

    pub fn prompt(mut self) -> Self {
        self.log = self.log.prompt(&words(SHORT));
        self.context += SHORT;
        self
    }

    /// The usage of a request, after which its whole prompt is in the cache.
    fn request(&mut self, output: u64) -> Value {
        let read = self.cached.min(self.context);
        let usage = json!({
            "type": "message", "input_tokens": 0, "output_tokens": output,
            "cache_read_input_tokens": read, "cache_creation_input_tokens": self.context - read,
        });

        self.cached = self.context;
        self.context += output;
        usage
    }

    pub fn respond(mut self, blocks: &[Value], output: u64) -> Self {
        let usage = self.request(output);
        self.add_response(blocks, &usage)
    }

    fn add_response(mut self, blocks: &[Value], usage: &Value) -> Self {
        self.responses += 1;
        let id = format!("msg_{}", self.responses);

        for block in blocks {
            self.log = self
                .log
                .block(&id, block.clone())
                .with("/message/usage", usage.clone());
        }
        self
    }

    pub fn answer(self) -> Self {
        self.respond(&[text(&words(SHORT))], SHORT)
    }

    pub fn turn(self) -> Self {
        self.prompt().answer()
    }

    /// A call, and a result of this many tokens.
    pub fn tool(self, id: &str, name: &str, file: &str, tokens: u64) -> Self {
        let call = call(id, name, json!({ "file_path": file }));
        self.respond(&[call], SHORT).result(id, tokens)
    }

    pub fn read(self, id: &str, tokens: u64) -> Self {
        self.tool(id, "Read", &format!("/made/up/{id}.rs"), tokens)
    }

    pub fn result(mut self, id: &str, tokens: u64) -> Self {
        self.log = self.log.user(json!([result(id, &words(tokens))]));
        self.context += tokens;
        self
    }

    /// Opus 4.8 reads the context and 1,500 tokens more, and writes 2,000, of which 300 are the advice.
    pub fn consult(mut self, id: &str) -> Self {
        let first = self.request(SHORT);
        let advisor = json!({
            "type": "advisor_message", "model": "claude-opus-4-8",
            "input_tokens": self.context + 1500, "output_tokens": 2000,
        });
        self.context += 300;
        let last = self.request(SHORT);

        let usage =
            json!({ "input_tokens": 0, "output_tokens": 0, "iterations": [first, advisor, last] });
        self.add_response(
            &[consult(id), advice(id, &words(300)), text("So be it.")],
            &usage,
        )
    }

    pub fn compact(mut self, summary: u64) -> Self {
        let parent = self.log.records.last().map(|last| last["uuid"].clone());
        let boundary = json!({
            "type": "system", "subtype": "compact_boundary", "parentUuid": null, "logicalParentUuid": parent,
        });

        self.log = self
            .log
            .add(boundary)
            .prompt(&words(summary))
            .with("/isCompactSummary", true);
        self.context = PREAMBLE + summary;
        self.cached = PREAMBLE;
        self
    }

    /// The next request reads only this much.
    pub fn reading_only(mut self, tokens: u64) -> Self {
        self.cached = tokens;
        self
    }

    /// Changes the last record.
    pub fn with(mut self, pointer: &str, value: impl Into<Value>) -> Self {
        self.log = self.log.with(pointer, value);
        self
    }

    pub fn add(mut self, record: Value) -> Self {
        self.log = self.log.add(record);
        self
    }

    /// Goes back to where `earlier` stood, and keeps the records since as a dead branch.
    pub fn rewind_to(mut self, earlier: &Self) -> Self {
        self.context = earlier.context;
        self.cached = earlier.cached;

        let parent = earlier.log.records.last().map(|last| last["uuid"].clone());
        self.prompt().with("/parentUuid", parent)
    }

    pub fn text(&self) -> String {
        self.log.text()
    }
}
