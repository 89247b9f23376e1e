//! The made-up Claude Code logs that the docs' examples read, and that their output is of.

use serde_json::{Value, json};

use crate::support::log::{Log, advice, call, consult, result, text};

const PREAMBLE_TOKENS: u32 = 18_000;
const CACHE_SECONDS: i64 = 300;

/// A conversation whose usage grows as a real one's does.
pub struct Work {
    log: Log,
    name: &'static str,
    project: &'static str,
    time: jiff::Timestamp,
    cached: u32,
    /// The tokens that no request has sent yet.
    unsent: u32,
    responses: u32,
}

impl Work {
    fn new(name: &'static str, project: &'static str, start: &str) -> Self {
        Self {
            log: Log::default(),
            name,
            project,
            time: start.parse().unwrap(),
            cached: 0,
            unsent: PREAMBLE_TOKENS,
            responses: 0,
        }
    }

    /// Adds a record, some seconds after the last.
    fn add(mut self, seconds: i64, add: impl FnOnce(Log) -> Log) -> Self {
        if seconds > CACHE_SECONDS {
            self.unsent += std::mem::take(&mut self.cached);
        }
        self.time += jiff::SignedDuration::from_secs(seconds);
        self.log = add(self.log)
            .with("/timestamp", self.time.to_string())
            .with("/sessionId", self.name)
            .with("/cwd", format!("/work/{}", self.project));
        self
    }

    fn prompt(mut self, seconds: i64, words: &str) -> Self {
        self.unsent += 40;
        self.add(seconds, |log| log.prompt(words))
    }

    fn respond(mut self, blocks: &[Value], output: u32) -> Self {
        let mut usage = json!({
            "input_tokens": 3,
            "cache_read_input_tokens": self.cached,
            "cache_creation_input_tokens": self.unsent,
            "output_tokens": output,
        });
        self.cached += self.unsent;
        self.unsent = output;

        if blocks[0]["name"] == "advisor" {
            let mut of_executor = usage.clone();
            of_executor["type"] = "message".into();
            let of_advisor = json!({
                "type": "advisor_message", "model": "claude-opus-4-8", "input_tokens": self.cached + 1500, "output_tokens": 1400,
            });
            usage["iterations"] = json!([of_executor, of_advisor]);
        }

        self.responses += 1;
        let id = format!("msg_{}_{}", self.name, self.responses);
        for block in blocks {
            self = self.add(12, |log| {
                log.block(&id, block.clone())
                    .with("/message/usage", usage.clone())
                    .with("/advisorModel", "claude-opus-4-8")
            });
        }
        self
    }

    fn uses(self, tool: &str, input: Value, tokens: u32) -> Self {
        let id = format!("toolu_{}_{}", self.name, self.responses);
        let mut work = self.respond(&[call(&id, tool, input)], 180);
        work.unsent += tokens;
        work.add(3, |log| log.user(json!([result(&id, "Made up.")])))
    }

    fn reads(self, file: &str, tokens: u32) -> Self {
        let input = json!({ "file_path": format!("/work/{}/{file}", self.project) });
        self.uses("Read", input, tokens)
    }

    fn runs(self, command: &str, tokens: u32) -> Self {
        self.uses("Bash", json!({ "command": command }), tokens)
    }

    fn says(self, words: &str) -> Self {
        self.respond(&[text(words)], 600)
    }

    fn consults(self, words: &str) -> Self {
        let id = format!("srvtoolu_{}_{}", self.name, self.responses);
        self.respond(&[consult(&id), advice(&id, words), text("Done.")], 900)
    }
}

/// Five turns, with three consultations and a pause that outlasts the cache.
pub fn pool() -> String {
    Work::new("pool", "api", "2026-12-03T14:02:00Z")
        .prompt(0, "Give the worker pool a graceful shutdown")
        .reads("src/pool.rs", 6_200)
        .reads("src/generated/schema.rs", 33_000)
        .consults("Close the queue first, and then wait for the workers.")
        .prompt(40, "Run the tests")
        .runs("cargo test --workspace", 41_000)
        .consults("The test holds a sender, so the queue never closes.")
        .prompt(30, "Now cap the pool at ten jobs")
        .reads("src/queue.rs", 4_100)
        .consults("Put a semaphore around the call to submit.")
        .prompt(900, "Is anything left to do?")
        .runs("git diff", 2_900)
        .says("The changelog should mention the graceful shutdown.")
        .prompt(50, "Add that")
        .reads("CHANGELOG.md", 1_300)
        .says("Added.")
        .log
        .text()
}

pub fn retries() -> String {
    Work::new("retries", "api", "2026-12-02T10:15:00Z")
        .prompt(0, "Find the cause of the retry storm")
        .runs("rg retry src", 8_800)
        .reads("src/client.rs", 9_400)
        .consults("Add jitter, and share one retry budget.")
        .log
        .text()
}

pub fn checkout() -> String {
    Work::new("checkout", "shop", "2026-12-01T16:40:00Z")
        .prompt(0, "Why does the checkout not compile?")
        .runs("cargo check", 5_600)
        .reads("src/cart.rs", 7_700)
        .says("The error E0502 comes from a borrow of the cart.")
        .log
        .text()
}

/// A prompt came between a web search and its result.
pub fn stuck() -> String {
    let search = json!({ "type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": { "query": "semaphore" } });
    let found =
        json!({ "type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": [] });

    Log::default()
        .prompt("Look it up")
        .block("msg_1", search)
        .prompt("And be brief")
        .block("msg_1", found)
        .block("msg_1", text("Nothing was found."))
        .text()
}
