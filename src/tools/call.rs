//! A model's call to a client tool, and who is to answer it.

use std::path::{Path, PathBuf};

use super::definitions;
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
    /// A program on this machine, once the user allows it.
    Local(Invocation),
    /// The tool is another program's, so only the user can say what it returns.
    User,
    /// The call is wrong, and this tells the model why.
    Error(String),
}

/// A call that can be run here.
#[derive(Clone, Debug, PartialEq)]
pub struct Invocation {
    pub tool: String,
    /// Everything that the model chose, for the user to approve.
    pub shown: String,
    pub(super) command: Command,
    /// What the command gets on standard input.
    pub(super) input: Option<String>,
    /// Where it runs, if not in the working folder.
    pub(super) folder: Option<PathBuf>,
}

impl Invocation {
    /// A command of the user's own, to run under the same rules as a tool.
    pub fn of_command(command: Command, input: String) -> Self {
        Self {
            tool: command.program.display().to_string(),
            shown: String::new(),
            command,
            input: Some(input),
            folder: None,
        }
    }

    pub fn in_folder(mut self, folder: Option<&Path>) -> Self {
        self.folder = folder.map(PathBuf::from);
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

    /// An inherited tool never runs here, even one that is named `bash`.
    pub fn handler(&self, settings: &Settings, resources: &Resources) -> Handler {
        if settings.offers_tool(&self.tool) {
            if self.tool.parse() == Ok(BuiltInTool::Bash) {
                return self.as_bash();
            }
            if let Some(tool) = resources.tools.get(&self.tool) {
                return Handler::Local(Invocation {
                    tool: self.tool.clone(),
                    shown: self.input.clone(),
                    command: tool.command.clone(),
                    input: Some(self.input.clone()),
                    folder: None,
                });
            }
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

        Handler::Local(Invocation {
            tool: self.tool.clone(),
            shown: line.to_string(),
            command: Command {
                program: "bash".into(),
                arguments: vec!["-c".into(), "--".into(), line.into_owned()],
            },
            input: None,
            folder: None,
        })
    }
}
