//! MCP servers, through the real binary.

mod comparing;
mod credentials;
mod definitions;
mod faults;
mod http;
mod lifetime;
mod permission;
mod published;
mod results;
mod screen;

use serde_json::Value;

use crate::support::mcp;
use crate::support::program::{Home, Ran};
use crate::support::pty::Pty;
use crate::support::server::Server;

/// The made-up API, and a home whose config turns on a server named `fake`.
struct Rig {
    api: Server,
    home: Home,
}

impl Rig {
    /// With the made-up server as a process.
    fn new() -> Self {
        Self::with_config(&mcp::config("fake", ""))
    }

    fn with_config(config: &str) -> Self {
        let api = Server::api();
        let home = Home::talking_to(&api.url);
        home.configure(&format!("tool = 'fake'\n{config}"));
        Self { api, home }
    }

    fn with(mut self, variable: &'static str, value: &str) -> Self {
        self.home = self.home.with(variable, value);
        self
    }

    #[track_caller]
    fn ask(&self, prompt: &str) -> Ran {
        self.home.run(&["ask", "--yes", prompt]).with_status(0)
    }

    fn chat(&self) -> Pty {
        let mut chat = Pty::counsel(&self.home, &[]);
        chat.expect("Type a prompt below");
        chat
    }

    /// The `tool_result` blocks at the end of the last request.
    fn last_results(&self) -> Vec<Value> {
        let body = self.api.last_body();
        let message = body["messages"].as_array().unwrap().last().unwrap();
        message["content"].as_array().unwrap().clone()
    }

    /// The result of the one call that a prompt makes.
    #[track_caller]
    fn result_of(&self, prompt: &str) -> Value {
        self.ask(prompt);
        self.last_results().remove(0)
    }

    /// The names of the tools in the last request, but for the advisor.
    fn offered(&self) -> Vec<String> {
        let body = self.api.last_body();
        let tools = body["tools"].as_array().unwrap().iter();
        let names = tools.map(|tool| tool["name"].as_str().unwrap().to_owned());
        names.filter(|name| name != "advisor").collect()
    }
}

/// All the text of a result.
fn text_of(result: &Value) -> String {
    let Some(blocks) = result["content"].as_array() else {
        return result["content"].as_str().unwrap().to_owned();
    };
    let texts = blocks.iter().filter_map(|block| block["text"].as_str());
    Vec::from_iter(texts).join("\n")
}
