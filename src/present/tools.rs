//! The tools that can be turned on, and the state of each MCP server.

use serde_json::{Value, json};

use super::{muted, note, plain};
use crate::config::{BuiltInTool, Command, INHERITED, Resources, Settings, Transport};
use crate::text::{Line, Table, ThemeColor, figures};
use crate::tools::mcp::{Servers, State, Status};
use crate::tools::{self, known_secrets};

/// One name that the `tool` setting takes.
pub struct ToolChoice {
    pub name: String,
    pub is_on: bool,
    /// What it is, or for a server where it is.
    pub summary: String,
    pub is_server: bool,
    /// `None` for all but a server that is on.
    pub status: Option<Status>,
    /// About what its definitions add to every request, if that can be known here.
    pub tokens: Option<u64>,
}

/// The choices of one conversation.
pub struct ToolChoices<'a> {
    pub settings: &'a Settings,
    pub resources: &'a Resources,
    pub servers: &'a Servers,
}

impl ToolChoices<'_> {
    pub fn all(&self) -> Vec<ToolChoice> {
        let names = self.settings.tool_choices(self.resources);
        names.into_iter().map(|name| self.choice(name)).collect()
    }

    fn choice(&self, name: String) -> ToolChoice {
        let is_server = self.resources.servers.contains_key(&name);
        let status = self.servers.status(&name);
        let bytes = match &status {
            Some(status) => status.listing.as_ref().map(|listing| listing.bytes()),
            None => tools::definition_bytes(&name, self.settings, self.resources),
        };

        ToolChoice {
            is_on: self.settings.offers_tool(&name),
            summary: self.summary(&name),
            is_server,
            status,
            tokens: bytes.map(|bytes| self.tokens(bytes)),
            name,
        }
    }

    fn tokens(&self, bytes: usize) -> u64 {
        let catalog = &self.resources.catalog;
        catalog.estimate_tokens(Some(&self.settings.model), bytes)
    }

    fn summary(&self, name: &str) -> String {
        if let Some(server) = self.resources.servers.get(name) {
            return match &server.transport {
                // The rest of a URL may be its token.
                Transport::Http(url) => url.origin().ascii_serialization(),
                Transport::Stdio { command, .. } => {
                    let line = command_line(command);
                    known_secrets(self.resources).mask(&line).into_owned()
                }
            };
        }
        if let Some(tool) = self.resources.tools.get(name) {
            return first_line(&tool.description).to_owned();
        }

        match name.parse() {
            Ok(BuiltInTool::WebSearch) => "Search the web, on the API's side",
            Ok(BuiltInTool::WebFetch) => "Read a web page, on the API's side",
            Ok(BuiltInTool::Code) => "Run code in the API's sandbox",
            Ok(BuiltInTool::Bash) => "Run commands on this machine",
            Err(_) if name == INHERITED => "The tools of the request that this chat continues",
            Err(_) => "",
        }
        .to_owned()
    }

    /// A server's tools, by the names that `allow` takes, each with its tokens and whether it asks.
    pub fn tool_lines(&self, status: &Status, width: usize) -> Vec<Line> {
        let Some(listing) = &status.listing else {
            return Vec::new();
        };
        if listing.tools.is_empty() {
            return note("It has no tools.", width);
        }

        let longest = listing.tools.iter().map(|tool| tool.own_name.len()).max();
        let name_width = longest.unwrap_or(0).min(width / 2);
        let mut lines = Vec::new();
        for tool in &listing.tools {
            let name = Line::new(&tool.own_name, ThemeColor::Tool).clipped(name_width);
            let consent = if tool.is_allowed {
                Line::new("allowed  ", ThemeColor::Warning)
            } else {
                muted("asks     ")
            };

            let tokens = estimate(self.tokens(tool.bytes));
            let line = name
                .padded(name_width)
                .and(format!("{tokens:>7}  "), ThemeColor::Text)
                .then(&consent)
                .then(&muted(first_line(tool.description())));
            lines.push(line.clipped(width));
        }
        lines
    }

    /// The list, and then each server that is on with its tools, or its log if it failed.
    pub fn lines(&self, width: usize) -> Vec<Line> {
        let choices = self.all();

        let mut table = Table::new(&["Tool", "State", ">Tokens", "What it is"]);
        for choice in &choices {
            let name = plain(&choice.name);
            let summary = muted(&choice.summary);
            table.row([name, choice.state(), plain(choice.token_figure()), summary]);
        }
        let mut lines = table.lines(width);

        for choice in &choices {
            let Some(status) = &choice.status else {
                continue;
            };

            lines.push(Line::default());
            lines.extend(choice.headline().wrapped(width));
            match status.state {
                State::Ready => lines.extend(self.tool_lines(status, width)),
                _ => lines.extend(log_lines(status, width)),
            }
        }
        lines
    }

    pub fn to_json(&self) -> String {
        let choices = self.all();
        let choices = choices.iter().map(|choice| self.choice_json(choice));
        json!({ "tools": Vec::from_iter(choices) }).to_string()
    }

    fn choice_json(&self, choice: &ToolChoice) -> Value {
        let mut json = json!({
            "name": choice.name,
            "summary": choice.summary,
            "is_server": choice.is_server,
            "is_on": choice.is_on,
            "estimated_tokens": choice.tokens,
        });
        let Some(status) = &choice.status else {
            return json;
        };

        let mut tools = Vec::new();
        for tool in status.listing.iter().flat_map(|listing| &listing.tools) {
            tools.push(json!({
                "own_name": tool.own_name,
                "is_allowed": tool.is_allowed,
                "estimated_tokens": self.tokens(tool.bytes),
                "definition": tool.definition,
            }));
        }
        json["server"] = json!({
            "state": status.state.to_string(),
            "identity": status.identity,
            "failure": (status.state != State::Ready).then_some(&status.failure),
            "tools": tools,
            "log": status.log,
        });
        json
    }
}

impl ToolChoice {
    pub fn state(&self) -> Line {
        let Some(status) = &self.status else {
            return if self.is_on {
                Line::new("on", ThemeColor::Good)
            } else {
                muted("off")
            };
        };

        let color = match status.state {
            State::Starting => ThemeColor::Accent,
            State::Ready => ThemeColor::Good,
            State::Failed => ThemeColor::Error,
            State::Stopped => ThemeColor::Warning,
        };
        Line::new(status.state.to_string(), color)
    }

    pub fn token_figure(&self) -> String {
        self.tokens.map(estimate).unwrap_or_default()
    }

    /// Its name, and what there is to know of it in a sentence.
    pub fn headline(&self) -> Line {
        let name = Line::new(&self.name, ThemeColor::Tool.bold()).and("  ", ThemeColor::Text);
        let Some(status) = &self.status else {
            return name.and(&self.summary, ThemeColor::Text);
        };

        let failure = &status.failure;
        match status.state {
            State::Starting => name.and("is starting", ThemeColor::Text),
            State::Failed => name.and(format!("did not start: {failure}"), ThemeColor::Error),
            State::Stopped => name.and(
                format!("stopped: {failure}. The next call starts it again."),
                ThemeColor::Warning,
            ),
            State::Ready => {
                let tools = status.listing.as_ref().map(|listing| listing.tools.len());
                let tools = figures::count(tools.unwrap_or(0), "tool");
                let tokens = self.token_figure();
                name.and(
                    format!("{tools}, {tokens} tokens in every request  "),
                    ThemeColor::Text,
                )
                .and(&status.identity, ThemeColor::Muted)
            }
        }
    }
}

pub fn log_lines(status: &Status, width: usize) -> Vec<Line> {
    if status.log.is_empty() {
        return note("Its log is empty.", width);
    }
    let lines = status.log.iter();
    lines.flat_map(|line| muted(line).folded(width)).collect()
}

fn estimate(tokens: u64) -> String {
    format!("~{}", figures::tokens(tokens))
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}

fn command_line(command: &Command) -> String {
    let mut words = vec![command.program.display().to_string()];
    words.extend(command.arguments.iter().cloned());
    words.join(" ")
}
