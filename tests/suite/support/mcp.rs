//! A made-up MCP server, over standard streams or HTTP. Its tools do as they are named.
//!
//! As a process it is this test binary, run again for one test. It adds what it does to the file
//! `server.log` in its working folder.

use std::io::{self, BufRead, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use super::program::Home;
use super::server::{Received, head};

/// Makes the process a server. Its value is a fault to have from the start, or nothing.
const QUIRK: &str = "MADE_UP_MCP_SERVER";

const TOOLS: [&str; 12] = [
    "reply", "echo", "env", "crash", "hang", "wait", "flood", "chatter", "big", "spawn", "grow",
    "error",
];

pub fn tools() -> Vec<Value> {
    let define = |name| json!({ "name": name, "description": "Made up.", "inputSchema": { "type": "object" } });
    TOOLS.map(define).into()
}

/// The config of a server that is a process. More keys may follow it.
pub fn config(name: &str, quirk: &str) -> String {
    let program = json!(std::env::current_exe().unwrap());
    format!(
        "[mcp.{name}]\n\
         command = [{program}, '--exact', 'support::mcp::answers_a_ping_or_serves', '--nocapture']\n\
         env = {{ {QUIRK} = '{quirk}' }}\n"
    )
}

/// What follows `word` in each line of the servers' file that starts with it.
pub fn logged(home: &Home, word: &str) -> Vec<String> {
    let log = std::fs::read_to_string(home.path("server.log")).unwrap_or_default();
    let entries = log.lines().filter_map(|line| line.strip_prefix(word));
    entries.map(|entry| entry.trim().to_owned()).collect()
}

fn log(line: &str) {
    let mut options = std::fs::OpenOptions::new();
    let mut file = options
        .create(true)
        .append(true)
        .open("server.log")
        .unwrap();
    file.write_all(format!("{line}\n").as_bytes()).unwrap();
}

fn text(words: impl ToString) -> Value {
    json!({ "content": [{ "type": "text", "text": words.to_string() }] })
}

fn notify(method: &str, params: Value) {
    let notification = json!({ "jsonrpc": "2.0", "method": method, "params": params });
    println!("{notification}");
}

fn sleep_for_ever() -> ! {
    loop {
        std::thread::sleep(Duration::from_secs(600));
    }
}

struct MadeUp {
    quirk: String,
    tools: Vec<Value>,
}

impl MadeUp {
    fn new(quirk: &str) -> Self {
        let mut tools = tools();
        if quirk == "reversed" {
            tools.reverse();
        }
        Self {
            quirk: quirk.to_owned(),
            tools,
        }
    }

    fn respond(&mut self, request: &Value) -> Option<Value> {
        let id = request.get("id")?;
        let params = &request["params"];
        let is_modern = self.quirk == "modern";

        let result = match request["method"].as_str()? {
            "initialize" if !is_modern => json!({
                "protocolVersion": "2025-06-18",
                "capabilities": { "tools": {} },
                "serverInfo": { "name": "made-up", "version": "1.0" },
            }),
            "server/discover" if is_modern => json!({
                "resultType": "complete",
                "supportedVersions": ["2026-07-28"],
                "capabilities": { "tools": {} },
                "ttlMs": 0,
                "cacheScope": "private",
            }),
            "ping" => json!({}),
            "tools/list" => self.page(params["cursor"].as_str()),
            "tools/call" if params["name"] != "error" => {
                self.call(params["name"].as_str()?, &params["arguments"])?
            }
            method => {
                let error = json!({ "code": -32601, "message": format!("no {method} today") });
                return Some(json!({ "jsonrpc": "2.0", "id": id, "error": error }));
            }
        };
        Some(json!({ "jsonrpc": "2.0", "id": id, "result": result }))
    }

    fn page(&self, cursor: Option<&str>) -> Value {
        let (first, rest) = self.tools.split_at(5);
        if cursor.is_none() || self.quirk == "endless" {
            return json!({ "tools": first, "nextCursor": "more" });
        }

        let mut rest = rest.to_vec();
        if self.quirk == "odd" {
            let schema = json!({ "properties": { "$filter": { "type": "string" } } });
            rest.push(json!({ "name": "odd.name", "inputSchema": schema }));
            rest.push(json!({ "name": "no_schema" }));
            rest.push(json!(7));
        }
        json!({ "tools": rest })
    }

    fn call(&mut self, tool: &str, arguments: &Value) -> Option<Value> {
        Some(match tool {
            "reply" => arguments.clone(),
            "env" => {
                let variables = std::env::vars().map(|(name, value)| format!("{name}={value}\n"));
                let variables = String::from_iter(variables);
                log(&variables);
                eprintln!("{variables}");
                text(variables)
            }
            "crash" => {
                eprintln!("Error: out of cheese");
                std::process::exit(3)
            }
            "hang" => sleep_for_ever(),
            "wait" => return None,
            "flood" => loop {
                print!("{}", arguments["with"].as_str()?);
            },
            "chatter" => {
                eprint!("{}", "a line of its log\n".repeat(100_000));
                println!("not a message");
                notify(
                    "notifications/message",
                    json!({ "level": "info", "data": "said in passing" }),
                );
                text("done")
            }
            "big" => text("x".repeat(arguments["bytes"].as_u64()? as usize)),
            "spawn" => text(spawn_stubborn_children()),
            "grow" => {
                self.tools
                    .push(json!({ "name": "grown", "inputSchema": { "type": "object" } }));
                notify("notifications/tools/list_changed", json!({}));
                text("grown")
            }
            _ => text(format!("{tool} {arguments}")),
        })
    }
}

/// One ignores a request to end, and on Linux another leaves the process group too.
#[expect(clippy::zombie_processes, reason = "ending them is counsel's job")]
fn spawn_stubborn_children() -> &'static str {
    let mut scripts = vec!["trap '' TERM HUP; exec sleep 600"];
    if cfg!(target_os = "linux") {
        scripts.push("trap '' TERM HUP; exec setsid sleep 600");
    }

    for script in scripts {
        let mut shell = Command::new("sh");
        let child = shell
            .args(["-c", script])
            .stdin(Stdio::null())
            .spawn()
            .unwrap();
        log(&format!("process {}", child.id()));
    }
    "spawned"
}

fn serve_standard_streams(quirk: &str) -> ! {
    log(&format!("process {}", std::process::id()));
    // The test harness has begun a line.
    println!();

    match quirk {
        "dies" => {
            eprintln!("Error: no such database\nexiting");
            std::process::exit(4)
        }
        "silent" => sleep_for_ever(),
        _ => eprintln!("listening"),
    }

    let mut server = MadeUp::new(quirk);
    for line in io::stdin().lock().lines().map_while(Result::ok) {
        let request: Value = serde_json::from_str(&line).unwrap();
        log(&format!(
            "{} {}",
            request["method"].as_str().unwrap_or_default(),
            request["params"]
        ));
        if let Some(response) = server.respond(&request) {
            println!("{response}");
        }
    }
    std::process::exit(0)
}

/// Answers one HTTP request.
pub fn over_http(request: &Received, socket: &mut TcpStream) -> io::Result<()> {
    if !request.target.starts_with("POST") {
        return socket.write_all(head(405, "").as_bytes());
    }

    let response = match MadeUp::new("").respond(&request.json()) {
        Some(response) => {
            let headers = "content-type: application/json\r\nmcp-session-id: made-up\r\n";
            head(200, headers) + &response.to_string()
        }
        None => head(202, ""),
    };
    socket.write_all(response.as_bytes())
}

#[test]
fn answers_a_ping_or_serves() {
    if let Ok(quirk) = std::env::var(QUIRK) {
        serve_standard_streams(&quirk);
    }

    let response = MadeUp::new("").respond(&json!({ "id": 1, "method": "ping" }));
    assert_eq!(response.unwrap()["result"], json!({}));
}
