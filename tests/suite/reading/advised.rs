//! Made-up logs in which the advisor is on offer, and ways to audit them.

use serde_json::{Value, json};

use super::client::iteration;
use crate::support::log::{Log, advice, consult, text};
use crate::support::program::Home;

pub const OPUS: &str = "claude-opus-4-8";

/// Sonnet 5 with Opus 4.8 on offer. Each method but `step` adds a turn, and a response costs $0.003.
#[derive(Clone, Default)]
pub struct Advised {
    pub log: Log,
    name: &'static str,
    effort: Option<&'static str>,
}

impl Advised {
    /// A log of a session of its own.
    pub fn named(name: &'static str) -> Self {
        Self {
            name,
            ..Self::default()
        }
    }

    pub fn at_effort(mut self, effort: &'static str) -> Self {
        self.effort = Some(effort);
        self
    }

    pub fn prompt(mut self) -> Self {
        self.log = self.log.prompt("go");
        self
    }

    /// One more response in this turn.
    pub fn step(mut self, blocks: &[Value]) -> Self {
        let id = format!("msg_{}{}", self.name, self.log.records.len());
        for block in blocks {
            self.log = self
                .log
                .block(&id, block.clone())
                .with("/advisorModel", OPUS)
                .with("/effort", self.effort);
        }
        self
    }

    /// One more response in this turn, with a call that ends in `content`.
    pub fn step_with_result(self, content: Value) -> Self {
        let id = format!("srvtoolu_{}", self.log.records.len());
        let mut result = advice(&id, "");
        result["content"] = content;
        self.step(&[consult(&id), result])
    }

    pub fn step_with_advice(self, prompt_tokens: u32) -> Self {
        self.step_with_result(json!({ "type": "advisor_result", "text": "So." }))
            .billed(prompt_tokens)
    }

    /// Gives the last response an advisor iteration, which writes 100 tokens.
    pub fn billed(mut self, prompt_tokens: u32) -> Self {
        let iterations = [
            iteration("message", None, 1000, 100),
            iteration("advisor_message", Some(OPUS), prompt_tokens, 100),
        ];
        self.log = self
            .log
            .with("/message/usage/iterations", json!(iterations));
        self
    }

    /// Changes a count in the last advisor iteration.
    pub fn with_count(mut self, name: &str, count: u32) -> Self {
        let pointer = format!("/message/usage/iterations/1/{name}");
        self.log = self.log.with(&pointer, count);
        self
    }

    pub fn answers(self) -> Self {
        self.prompt().step(&[text("A")])
    }

    pub fn asks(self, prompt_tokens: u32) -> Self {
        self.prompt().step_with_advice(prompt_tokens)
    }

    pub fn fails(self, code: &str) -> Self {
        let error = json!({ "type": "advisor_tool_result_error", "error_code": code });
        self.prompt().step_with_result(error)
    }

    pub fn gets_cut_off(self, prompt_tokens: u32) -> Self {
        let cut = json!({ "type": "advisor_result", "text": "So", "stop_reason": "max_tokens" });
        self.prompt().step_with_result(cut).billed(prompt_tokens)
    }

    pub fn text(&self) -> String {
        let mut log = self.log.clone();
        for record in &mut log.records {
            record["sessionId"] = format!("session{}", self.name).into();
        }
        log.text()
    }
}

/// `study` in the JSON of `cost --advisor`, over a folder of these transcripts.
pub fn study_of_files(transcripts: &[String]) -> Value {
    let home = Home::new();
    for (number, transcript) in transcripts.iter().enumerate() {
        home.write(&format!("logs/{number}.jsonl"), transcript);
    }

    let ran = home.run(&["cost", "logs", "--advisor", "--json"]);
    ran.with_status(0).json()["study"].take()
}

pub fn study_of(log: &Advised) -> Value {
    study_of_files(&[log.text()])
}

/// The text of `cost --advisor`, with one space for each run of white space.
pub fn audit_of(home: &Home, arguments: &[&str]) -> String {
    let ran = home.run(&[&["cost", "--advisor"], arguments].concat());
    let words: Vec<_> = ran.out.split_whitespace().collect();
    words.join(" ")
}
