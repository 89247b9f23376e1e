//! Makes up the lines of a Claude Code session, with all that bears on its bill.

use serde_json::{Value, json};

use crate::support::log::{advice, call, consult, result, text};

const START: i64 = 1_772_323_200_000;
const MODEL: &str = "claude-sonnet-5";

/// A session that goes on at random. The same seed gives the same session.
#[derive(Clone)]
pub struct MadeUpSession {
    random: fastrand::Rng,
    name: String,
    started: i64,
    now: i64,
    branch: &'static str,
    parent: Value,
    /// What `cost-state` reports, side requests included.
    input_tokens: u64,
    output_tokens: u64,
    advisor_calls: u64,
    pub lines: Vec<String>,
}

impl MadeUpSession {
    pub fn new(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let started = START + random.i64(0..400_000_000);

        let mut session = Self {
            name: format!("session-{seed}"),
            started,
            now: started,
            branch: "main",
            parent: Value::Null,
            input_tokens: 0,
            output_tokens: 0,
            advisor_calls: 0,
            lines: Vec::new(),
            random,
        };
        session.prompt();
        session.respond(vec![text("Hello.")], "end_turn", false);
        session
    }

    /// A session that begins with copies of this one's records, and carries on its total.
    pub fn fork(&self, seed: u64) -> Self {
        let mut fork = self.clone();
        fork.random = fastrand::Rng::with_seed(seed);
        fork.name = format!("session-{seed}");
        fork.prompt();
        fork.respond(vec![text("Forked.")], "end_turn", false);
        fork
    }

    pub fn text(&self) -> String {
        self.lines.concat()
    }

    pub fn go_on(&mut self) {
        match self.random.u32(0..14) {
            0..=2 => self.prompt(),
            3..=5 => self.use_tool(),
            6 | 7 => self.consult(),
            8 => self.defer_consultation(),
            9 => self.write_total(),
            10 => self.compact(),
            11 => {
                self.write(json!({ "type": "ai-title", "aiTitle": format!("Title {}", self.now) }))
            }
            12 => self.branch = if self.random.bool() { "main" } else { "fix" },
            _ => self.respond(vec![text("Done.")], "end_turn", false),
        }
    }

    /// Something that makes new lines bear on old ones, or that cannot be read.
    pub fn misbehave(&mut self) {
        let earlier = self.lines[self.random.usize(..self.lines.len())].clone();
        let record: Value = serde_json::from_str(&earlier).unwrap_or_default();

        match self.random.u32(0..4) {
            0 if record["uuid"].is_string() => self.lines.push(earlier),
            1 => self.parent = record["uuid"].clone(),
            2 => {
                let stray = advice("srvtoolu_stray", "Too late.");
                self.respond(vec![stray], "end_turn", false);
            }
            _ => {
                let stump = r#"{"type":"assistant","message":{"usage":{"input_tokens":"#;
                self.lines.push(format!("{stump}\n"));
            }
        }
    }

    fn id(&mut self, prefix: &str) -> String {
        format!("{prefix}_1{:020}", self.random.u64(..))
    }

    fn write(&mut self, mut record: Value) {
        record["sessionId"] = self.name.clone().into();
        self.lines.push(format!("{record}\n"));
    }

    fn write_in_chain(&mut self, fields: Value) {
        self.now += self.random.i64(1..9_000_000);
        let uuid = self.id("uuid");
        let time = jiff::Timestamp::from_millisecond(self.now).unwrap();

        let mut record = json!({ "parentUuid": self.parent, "isSidechain": false });
        let object = record.as_object_mut().unwrap();
        object.extend(fields.as_object().unwrap().clone());
        record["uuid"] = uuid.clone().into();
        record["timestamp"] = time.to_string().into();
        record["cwd"] = "/made/up".into();
        record["gitBranch"] = self.branch.into();

        self.parent = uuid.into();
        self.write(record);
    }

    fn user(&mut self, content: Value) {
        let message = json!({ "role": "user", "content": content });
        self.write_in_chain(json!({ "type": "user", "message": message }));
    }

    fn prompt(&mut self) {
        self.user(format!("A prompt at {}", self.now).into());
    }

    /// As the client does, it writes a line for each block, and the final usage only on the last.
    fn respond(&mut self, blocks: Vec<Value>, stop: &str, was_advised: bool) {
        let id = self.id("msg");
        let input = self.random.u64(100..9000);
        let output = self.random.u64(10..900);
        self.input_tokens += input;
        self.output_tokens += output;

        let mut usage = json!({ "input_tokens": input, "output_tokens": output });
        if was_advised {
            self.advisor_calls += 1;
            usage["iterations"] = json!([
                { "type": "message", "input_tokens": input, "output_tokens": output },
                { "type": "advisor_message", "model": "claude-opus-4-8", "input_tokens": 2000, "output_tokens": 200 },
            ]);
        }

        let last = blocks.len() - 1;
        for (position, block) in blocks.into_iter().enumerate() {
            let mut message = json!({ "id": id, "type": "message", "role": "assistant", "model": MODEL, "content": [block] });
            message["stop_reason"] = json!((position == last).then_some(stop));
            message["usage"] = match position == last {
                true => usage.clone(),
                false => json!({ "input_tokens": input, "output_tokens": 1 }),
            };
            self.write_in_chain(json!({ "type": "assistant", "message": message, "advisorModel": "claude-opus-4-8" }));
        }
    }

    fn use_tool(&mut self) {
        let id = self.id("toolu");
        let blocks = vec![text("I will look."), call(&id, "Bash", json!({}))];
        self.respond(blocks, "tool_use", false);
        self.user(json!([result(&id, "Seen.")]));
    }

    fn consult(&mut self) {
        let id = self.id("srvtoolu");
        let blocks = vec![consult(&id), advice(&id, "Go on."), text("I will.")];
        self.respond(blocks, "end_turn", true);
    }

    fn defer_consultation(&mut self) {
        let id = self.id("srvtoolu");
        let tool = self.id("toolu");

        let blocks = vec![consult(&id), call(&tool, "Bash", json!({}))];
        self.respond(blocks, "tool_use", false);
        self.user(json!([result(&tool, "Seen.")]));
        self.respond(
            vec![advice(&id, "Go on."), text("I will.")],
            "end_turn",
            true,
        );
    }

    fn compact(&mut self) {
        self.input_tokens += 5000;
        self.write_in_chain(json!({ "type": "system", "subtype": "compact_boundary" }));
    }

    /// The process ends, and another resumes the session.
    fn write_total(&mut self) {
        self.input_tokens += 70;
        let mut usage = json!({ MODEL: { "inputTokens": self.input_tokens, "outputTokens": self.output_tokens } });
        if self.advisor_calls > 0 {
            let calls = self.advisor_calls;
            usage["claude-opus-4-8"] =
                json!({ "inputTokens": calls * 2000, "outputTokens": calls * 200 });
        }
        self.write(json!({ "type": "cost-state", "startTime": self.started, "modelUsage": usage }));
    }
}
