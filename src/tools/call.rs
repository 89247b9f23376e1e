//! A model's call to a client tool, and who is to answer it.

use std::path::Path;
use std::sync::Arc;

use super::mcp::{Listing, ServerCall, ServerTool};
use super::{LocalCommand, definitions};
use crate::config::{BuiltInTool, Command, Resources, Settings};
use crate::json;

/// A `tool_use` block.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolCall {
    pub id: String,
    pub tool: String,
    /// A JSON object.
    pub input: String,
}

/// Where the result of a call comes from.
#[derive(Clone, Debug, PartialEq)]
pub enum Handler {
    /// A program on this machine or an MCP server, once the user allows it.
    Local(Invocation),
    /// The tool is another program's, so only the user can say what it returns.
    User,
    /// The call is wrong, and this tells the model why.
    Error(String),
}

/// A call that can be made from here.
#[derive(Clone, Debug, PartialEq)]
pub struct Invocation {
    pub tool: String,
    /// Everything that the model chose, for the user to approve.
    pub shown: String,
    /// Whether the config lets it run without asking.
    pub is_allowed: bool,
    pub target: Target,
}

/// What answers an [`Invocation`].
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Command(LocalCommand),
    Server(ServerCall),
}

impl Invocation {
    /// Has a command run in `folder`. A server is in its chat's folder already.
    pub fn in_folder(mut self, folder: Option<&Path>) -> Self {
        if let Target::Command(command) = self.target {
            self.target = Target::Command(command.in_folder(folder));
        }
        self
    }
}

impl ToolCall {
    pub fn read(block: &str) -> Self {
        let fields = json::fields(block);
        let text = |name| json::find(&fields, name).and_then(json::string);
        Self {
            id: text("id").unwrap_or_default().into_owned(),
            tool: text("name").unwrap_or_default().into_owned(),
            input: json::find(&fields, "input").unwrap_or("{}").to_owned(),
        }
    }

    /// `listings` are the servers' tools that the model was offered.
    ///
    /// An inherited tool never runs here, even one that is named `bash`.
    pub fn handler(
        &self,
        settings: &Settings,
        resources: &Resources,
        listings: &[Arc<Listing>],
    ) -> Handler {
        if settings.offers_tool(&self.tool) {
            if self.tool.parse() == Ok(BuiltInTool::Bash) {
                return self.as_bash();
            }
            if let Some(tool) = resources.tools.get(&self.tool) {
                let command = LocalCommand::new(tool.command.clone()).reading(self.input.clone());
                return self.as_command(command, self.input.clone());
            }
        }

        let mut server_tools = listings.iter().flat_map(|listing| &listing.tools);
        if let Some(tool) = server_tools.find(|tool| tool.name == self.tool) {
            return self.as_server_call(tool);
        }

        let inherited = definitions::inherited(settings);
        if inherited.iter().any(|tool| tool["name"] == self.tool) {
            return Handler::User;
        }
        Handler::Error(format!("There is no tool named `{}` here.", self.tool))
    }

    fn as_bash(&self) -> Handler {
        let Some(line) = json::text_field(&self.input, "command") else {
            return Handler::Error("The input needs a `command` string.".to_owned());
        };

        let command = LocalCommand::new(Command {
            program: "bash".into(),
            arguments: vec!["-c".into(), "--".into(), line.to_string()],
        });
        self.as_command(command, line.into_owned())
    }

    fn as_command(&self, command: LocalCommand, shown: String) -> Handler {
        Handler::Local(Invocation {
            tool: self.tool.clone(),
            shown,
            is_allowed: false,
            target: Target::Command(command),
        })
    }

    fn as_server_call(&self, tool: &ServerTool) -> Handler {
        let input = match serde_json::from_str(&self.input) {
            Ok(input) => input,
            Err(error) => return Handler::Error(format!("The input cannot be read: {error}.")),
        };

        // The user sees what the server will get, even if the model wrote a key twice.
        let call = tool.call(input);
        Handler::Local(Invocation {
            tool: self.tool.clone(),
            shown: serde_json::to_string_pretty(&call.arguments).unwrap_or_default(),
            is_allowed: tool.is_allowed,
            target: Target::Server(call),
        })
    }
}
