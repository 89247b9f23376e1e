//! A server whose models differ in strength, and a folder of results to run against it.

use std::io::{self, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::support::program::{Home, Ran};
use crate::support::server::{self, Received, Server};

pub const PAIR: &str = "sonnet-5+opus-4-8";

/// Answers `level N` with SOLVED or STUCK: Sonnet solves up to 4, advised up to 7, and Opus up to 8.
///
/// As a judge, it passes an answer that says SOLVED. Anything else goes to the made-up API as it is.
pub fn answer(request: &Received, socket: &mut TcpStream) -> io::Result<()> {
    let mut body = request.json();
    let prompt = prompt_of(&body);
    let level = prompt
        .strip_prefix("level ")
        .and_then(|rest| rest[..1].parse::<u32>().ok());

    let script = if is_judging(&body) {
        let verdict = if prompt.contains("SOLVED") {
            "PASS"
        } else {
            "FAIL"
        };
        format!("#say I have read it.\nVERDICT: {verdict}")
    } else if let Some(level) = level {
        let strength = match body["model"].as_str().unwrap() {
            "claude-opus-4-8" => 8,
            _ if body["tools"][0]["name"] == "advisor" => 7,
            _ => 4,
        };
        format!(
            "#advise #say {}",
            if level <= strength { "SOLVED" } else { "STUCK" }
        )
    } else {
        return server::answer(request, socket);
    };

    body["messages"] = json!([{ "role": "user", "content": [{ "type": "text", "text": script }] }]);
    let scripted = Received {
        body: body.to_string().into(),
        ..request.clone()
    };
    socket.write_all(server::stream(scripted.reply().events()).as_bytes())
}

pub fn prompt_of(body: &Value) -> String {
    let last = body["messages"].as_array().unwrap().last().unwrap();
    last["content"][0]["text"]
        .as_str()
        .unwrap_or_default()
        .to_owned()
}

pub fn is_judging(body: &Value) -> bool {
    body["system"].to_string().contains("rubric")
}

/// A task for each digit, which is its level.
pub fn levels(digits: &str) -> Vec<Value> {
    let task = |(number, level)| json!({ "prompt": format!("level {level}, task {number}"), "expect": "SOLVED" });
    (1..).zip(digits.chars()).map(task).collect()
}

pub struct Bench {
    pub server: Server,
    pub home: Home,
}

impl Bench {
    pub fn new(tasks: &[Value]) -> Self {
        Self::against(Server::new(answer), tasks)
    }

    pub fn against(server: Server, tasks: &[Value]) -> Self {
        let home = Home::talking_to(&server.url);
        let bench = Self { server, home };
        bench.set_tasks(tasks);
        bench
    }

    pub fn set_tasks(&self, tasks: &[Value]) {
        let lines: String = tasks.iter().map(|task| format!("{task}\n")).collect();
        self.home.write("tasks.jsonl", lines);
    }

    /// `flags` are separated by spaces.
    pub fn arguments(flags: &str) -> Vec<&str> {
        let usual = ["compare", "--prompts", "tasks.jsonl", "--out", "out"];
        usual.into_iter().chain(flags.split_whitespace()).collect()
    }

    pub fn compare(&self, flags: &str) -> Ran {
        self.home.run(&Self::arguments(flags))
    }

    pub fn report(&self) -> Value {
        serde_json::from_str(&self.home.read("out/report.json")).unwrap()
    }

    /// One field of each setup or each run in the report, joined by spaces.
    pub fn column(&self, list: &str, field: &str) -> String {
        let report = self.report();
        let values = report[list].as_array().unwrap().iter();
        let values = values.map(|item| item[field].to_string().replace('"', ""));
        Vec::from_iter(values).join(" ")
    }

    pub fn requests(&self) -> usize {
        self.server.received().len()
    }
}
