//! What settings refer to: models, the user's own tools, and folders.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, ensure};
use serde::Deserialize;
use strum::VariantArray;

use super::{BuiltInTool, Folders, McpServer, Profile, SignIn, expand_home};
use crate::catalog::Catalog;

/// What every conversation of one process shares.
#[derive(Debug)]
pub struct Resources {
    pub catalog: Catalog,
    pub tools: BTreeMap<String, UserTool>,
    pub servers: BTreeMap<String, McpServer>,
    pub tool_timeout: Duration,
    /// How long a stream may stay silent. Pings count as speech.
    pub stall_timeout: Duration,
    pub profiles: BTreeMap<String, Profile>,
    pub history: History,
    pub folders: Folders,
    /// The config's own, or that of the profile that the process was started with.
    pub sign_in: SignIn,
    pub credentials: Credentials,
}

impl Resources {
    /// The tools that can be turned on: the built-in ones, the user's, and the MCP servers.
    pub fn tool_names(&self) -> Vec<String> {
        let built_in = BuiltInTool::VARIANTS.iter().map(ToString::to_string);
        let configured = self.tools.keys().chain(self.servers.keys());
        built_in.chain(configured.cloned()).collect()
    }
}

/// Whether counsel remembers the usage of the logs that it sees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum History {
    On,
    Off,
}

/// The credentials that requests are sent with, which every journal must mask. They are known only
/// once a chat has connected, since a command may supply them.
#[derive(Default)]
pub struct Credentials {
    values: Mutex<BTreeSet<String>>,
}

impl Credentials {
    pub fn add<'a>(&self, values: impl Iterator<Item = &'a str>) {
        self.lock().extend(values.map(String::from));
    }

    pub fn values(&self) -> BTreeSet<String> {
        self.lock().clone()
    }

    fn lock(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.values.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Credentials")
    }
}

/// A tool from the config, which is a command on this machine.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UserTool {
    pub description: String,
    /// A JSON schema, as a table or as a string of JSON.
    pub schema: Option<toml::Value>,
    pub command: Command,
}

impl UserTool {
    pub fn input_schema(&self) -> anyhow::Result<serde_json::Value> {
        let schema = match &self.schema {
            None => serde_json::json!({ "type": "object" }),
            Some(toml::Value::String(json)) => serde_json::from_str(json)?,
            Some(table) => serde_json::to_value(table)?,
        };
        ensure!(schema["type"] == "object", "its `type` must be \"object\"");
        Ok(schema)
    }
}

/// A program and its arguments. No shell ever sees it.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "OneOrMany")]
pub struct Command {
    pub program: PathBuf,
    pub arguments: Vec<String>,
}

/// A value in the config that may be a string or a list.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a string or a list of strings")]
pub(super) enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

impl TryFrom<OneOrMany> for Command {
    type Error = anyhow::Error;

    fn try_from(value: OneOrMany) -> anyhow::Result<Self> {
        let words = match value {
            OneOrMany::One(line) => {
                shlex::split(&line).context("a quote in the command is not closed")?
            }
            OneOrMany::Many(words) => words,
        };

        let (program, arguments) = words.split_first().context("the command is empty")?;
        Ok(Self {
            program: expand_home(program),
            arguments: arguments.to_vec(),
        })
    }
}
