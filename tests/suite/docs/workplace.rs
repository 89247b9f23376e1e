//! A home folder with every file and program that the docs' examples name.

use std::collections::BTreeMap;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::sync::LazyLock;

use counsel::transcript::read::discover;
use serde_json::{Value, json};

use super::logs;
use crate::compare::bench;
use crate::support::program::Home;
use crate::support::server::Server;
use crate::support::{api, capture, lines, mcp};

pub static API: LazyLock<Server> = LazyLock::new(|| Server::new(bench::answer));

/// The system's programs that examples may use. No other is on the `PATH`.
const REAL_PROGRAMS: [&str; 4] = ["bash", "cat", "mkdir", "stty"];

/// The programs that `stand-in.sh` stands in for.
const STAND_INS: [&str; 9] = [
    "claude", "duckdb", "editor", "git", "jq", "less", "man", "pytest", "python",
];

const TASKS: &str = r##"{"id": "days", "prompt": "#say 61", "expect": "61"}"##;

/// The files that counsel itself has to make, by name. Each home gets a copy.
static MADE_BY_COUNSEL: LazyLock<BTreeMap<String, Vec<u8>>> = LazyLock::new(|| {
    let home = with_files();
    for command in [
        "ask hello",
        "tap --out run.jsonl -- python agent.py",
        "compare --prompts tasks.jsonl --out run1",
    ] {
        home.run(&Vec::from_iter(command.split(' '))).with_status(0);
    }

    let mut files = BTreeMap::new();
    for root in ["data", "run.jsonl", "run1"] {
        for path in discover::walk(&home.path(root)).flatten() {
            let name = path.strip_prefix(home.path("")).unwrap().display();
            files.insert(name.to_string(), std::fs::read(&path).unwrap());
        }
    }
    files
});

/// With Claude Code's logs, and no chat of counsel's, whose dates would be today's.
pub fn with_files() -> Home {
    let home = Home::talking_to(&API.url).with("EDITOR", "editor");
    let programs = home.path("bin");
    link_programs(&programs);
    let home = home.with("PATH", programs.to_str().unwrap());

    let server = mcp::config("files", "");
    home.configure(&format!(
        "theme = 'dark'\n[profiles.deep]\neffort = 'high'\n[profiles.work]\n{server}"
    ));

    home.write("claude/projects/api/pool.jsonl", logs::pool());
    home.write("claude/projects/api/retries.jsonl", logs::retries());
    home.write("claude/projects/shop/checkout.jsonl", logs::checkout());
    home.write("captures/checkout.jsonl", logs::checkout());
    home.write("session.jsonl", logs::pool());
    home.write("stuck.jsonl", logs::stuck());

    home.write(
        "capture.har",
        har(&[
            "Why does the pool hang?",
            "Are you sure that the queue is the cause? #advise",
            "Thanks",
        ]),
    );
    home.write("agent.har", har(&["#use weather"]));
    home.write("request.json", api::request("hello").to_string());
    home.write("stream.sse", api::sse(&api::events_for("#advise")));
    home.write("tasks.jsonl", TASKS);
    home.write("my-tasks.jsonl", lines(&bench::levels("123455667789")));
    home.write("src/pool.rs", "fn main() {}");

    let status = json!({ "transcript_path": home.path("session.jsonl") });
    home.write("status.json", status.to_string());
    home
}

/// As [`with_files`], after a chat, a recording and a comparison.
pub fn after_some_use() -> Home {
    let home = with_files();
    for (name, bytes) in &*MADE_BY_COUNSEL {
        home.write(name, bytes);
    }
    home
}

fn link_programs(folder: &Path) {
    std::fs::create_dir(folder).unwrap();
    symlink(env!("CARGO_BIN_EXE_counsel"), folder.join("counsel")).unwrap();

    let usual_folders = std::env::var_os("PATH").unwrap();
    for name in REAL_PROGRAMS {
        let mut paths = std::env::split_paths(&usual_folders).map(|usual| usual.join(name));
        symlink(
            paths.find(|path| path.is_file()).unwrap(),
            folder.join(name),
        )
        .unwrap();
    }

    let stand_in = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/docs/stand-in.sh");
    for name in STAND_INS {
        symlink(stand_in, folder.join(name)).unwrap();
    }
}

/// One conversation with these prompts, from a program that has a tool of its own.
fn har(prompts: &[&str]) -> String {
    let mut request = api::request(prompts[0]);
    let weather = json!({ "name": "weather", "input_schema": { "type": "object" } });
    request["tools"].as_array_mut().unwrap().push(weather);

    let mut entries: Vec<Value> = Vec::new();
    for (number, prompt) in prompts.iter().enumerate() {
        if number > 0 {
            request = capture::continued(&request, &[json!({ "type": "text", "text": prompt })]);
        }
        entries.push(json!({
            "startedDateTime": format!("2026-12-03T14:3{number}:00Z"),
            "request": {
                "method": "POST",
                "url": "https://example.test/v1/messages",
                "postData": { "text": request.to_string() },
            },
            "response": { "status": 200, "content": { "text": capture::stream(&request, number) } },
        }));
    }
    json!({ "log": { "entries": entries } }).to_string()
}
