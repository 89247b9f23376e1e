//! Writes made-up Claude Code logs.

use serde_json::{Value, json};

/// A log under construction. Its records have the uuids `u0`, `u1` and so on.
#[derive(Clone, Default)]
pub struct Log {
    pub records: Vec<Value>,
}

pub fn text(words: &str) -> Value {
    json!({ "type": "text", "text": words })
}

pub fn call(id: &str, name: &str, input: Value) -> Value {
    json!({ "type": "tool_use", "id": id, "name": name, "input": input })
}

pub fn result(id: &str, content: &str) -> Value {
    json!({ "type": "tool_result", "tool_use_id": id, "content": content })
}

pub fn consult(id: &str) -> Value {
    json!({ "type": "server_tool_use", "id": id, "name": "advisor", "input": {} })
}

pub fn advice(id: &str, words: &str) -> Value {
    json!({ "type": "advisor_tool_result", "tool_use_id": id, "content": { "type": "advisor_result", "text": words } })
}

impl Log {
    /// Adds a record after the last one, ten seconds later.
    pub fn add(mut self, record: Value) -> Self {
        let number = self.records.len();
        let mut whole = json!({
            "parentUuid": self.records.last().map(|last| &last["uuid"]), "isSidechain": false, "cwd": "/made/up", "sessionId": "session",
        });
        whole
            .as_object_mut()
            .unwrap()
            .extend(record.as_object().unwrap().clone());
        whole["uuid"] = format!("u{number}").into();
        whole["timestamp"] =
            format!("2026-03-01T23:{:02}:{}0Z", number / 6 % 60, number % 6).into();
        self.records.push(whole);
        self
    }

    /// Changes a field of the last record, named by a JSON pointer whose parent exists.
    pub fn with(mut self, pointer: &str, value: impl Into<Value>) -> Self {
        let (parent, name) = pointer.rsplit_once('/').unwrap();
        self.records
            .last_mut()
            .unwrap()
            .pointer_mut(parent)
            .unwrap()[name] = value.into();
        self
    }

    pub fn prompt(self, words: &str) -> Self {
        self.user(words.into())
    }

    pub fn user(self, content: Value) -> Self {
        self.add(json!({ "type": "user", "message": { "role": "user", "content": content } }))
    }

    /// One line of a response. Each response costs $0.003.
    pub fn block(self, id: &str, block: Value) -> Self {
        let message = json!({
            "id": id, "type": "message", "role": "assistant", "model": "claude-sonnet-5", "content": [block],
            "stop_reason": "end_turn", "usage": { "input_tokens": 1000, "output_tokens": 100 },
        });
        self.add(
            json!({ "type": "assistant", "message": message, "requestId": format!("req_{id}") }),
        )
    }

    pub fn turn(self, prompt: &str, answer: &str) -> Self {
        let id = format!("msg_{prompt}");
        self.prompt(prompt).block(&id, text(answer))
    }

    /// A response that makes one call, and its result.
    pub fn used(self, tool: &str, input: Value, output: &str) -> Self {
        let id = format!("t{}", self.records.len());
        self.block(&format!("msg_{id}"), call(&id, tool, input))
            .user(json!([result(&id, output)]))
    }

    /// Makes the last record's result an error.
    pub fn failed(self) -> Self {
        self.with("/message/content/0/is_error", true)
    }

    /// Makes every record a sub-agent's.
    pub fn of_agent(mut self, agent: &str) -> Self {
        for record in &mut self.records {
            record["isSidechain"] = true.into();
            record["agentId"] = agent.into();
        }
        self
    }

    pub fn text(&self) -> String {
        super::lines(&self.records)
    }
}

/// So many turns of two short lines, which cost $0.003 each.
pub fn many_turns(count: usize) -> Log {
    let mut log = Log::default();
    for number in 0..count {
        log = log.turn(&format!("q{number}"), "ok");
    }
    log
}

/// Two turns with a command, an edit, advice and a failure. They cost $0.027.
pub fn working_session() -> Log {
    let iterations = json!([
        { "type": "message", "input_tokens": 1000, "output_tokens": 100 },
        { "type": "advisor_message", "model": "claude-opus-4-8", "input_tokens": 2000, "output_tokens": 200 },
    ]);
    let edit = json!({ "file_path": "src/pool.rs", "old_string": "join();\nclose();", "new_string": "close();\njoin();" });
    Log::default()
        .prompt("Why does the pool hang?")
        .block("msg_1", text("I will run the tests."))
        .block("msg_1", call("t1", "Bash", json!({ "command": "cargo test pool" })))
        .user(json!([{ "type": "tool_result", "tool_use_id": "t1", "is_error": true, "content": "1\n2\n3\n4\n5\n6\n7\nthe needle timed out" }]))
        .block("msg_2", consult("s1"))
        .block("msg_2", advice("s1", "Close the queue before the join."))
        .block("msg_2", call("t2", "Edit", edit))
        .with("/message/usage/iterations", iterations)
        .user(json!([result("t2", "Edited.")]))
        .block("msg_3", text("Fixed: the queue now closes first."))
        .turn("Thanks", "You are welcome.")
}
