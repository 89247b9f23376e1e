//! The `[mcp.NAME]` tables of the config.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use reqwest::Url;
use serde::Deserialize;

use super::{Command, list_items};
use crate::platform;

/// What stands between a server's name and its tool's, in the name that the model is given.
pub const SERVER_SEPARATOR: &str = "__";

const DEFAULT_START_TIMEOUT: Duration = Duration::from_secs(30);
/// Leaves room for a tool's own name after it.
const MAX_NAME_BYTES: usize = 32;

/// An MCP server that can be turned on.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Written")]
pub struct McpServer {
    pub transport: Transport,
    /// The environment variable that holds its token, and that no other child gets.
    pub token_variable: Option<String>,
    /// The tools that run without asking, by the server's own names for them.
    pub allow: Vec<String>,
    pub start_timeout: Duration,
}

/// How a server is reached.
#[derive(Clone, Debug)]
pub enum Transport {
    Stdio {
        command: Command,
        environment: BTreeMap<String, String>,
    },
    Http(Url),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Written {
    command: Option<Command>,
    env: Option<BTreeMap<String, String>>,
    url: Option<String>,
    token_env: Option<String>,
    #[serde(default)]
    allow: Vec<String>,
    start_timeout: Option<f64>,
}

impl TryFrom<Written> for McpServer {
    type Error = anyhow::Error;

    fn try_from(written: Written) -> Result<Self> {
        let transport = match (written.command, written.url) {
            (Some(command), None) => Transport::Stdio {
                command,
                environment: written.env.unwrap_or_default(),
            },
            (None, Some(url)) => {
                ensure!(
                    written.env.is_none(),
                    "`env` is for a `command`; a `url` takes its token from `token-env`"
                );
                Transport::Http(parse_url(&url)?)
            }
            _ => bail!("a server needs either `command` or `url`"),
        };

        if let Some(variable) = &written.token_env {
            check_token_variable(variable)?;
        }
        let start_timeout = match written.start_timeout {
            Some(seconds) => Duration::try_from_secs_f64(seconds)
                .map_err(|_| anyhow!("`start-timeout` is a number of seconds"))?,
            None => DEFAULT_START_TIMEOUT,
        };

        Ok(Self {
            transport,
            token_variable: written.token_env,
            allow: written.allow,
            start_timeout,
        })
    }
}

/// The error never quotes the URL, which may hold a token.
fn parse_url(text: &str) -> Result<Url> {
    let url = Url::parse(text.trim()).ok();
    url.filter(|url| matches!(url.scheme(), "http" | "https"))
        .context("`url` must start with https:// or http://")
}

/// The error never quotes the name, which may be the token itself.
fn check_token_variable(name: &str) -> Result<()> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '_';
    ensure!(
        !name.is_empty() && name.chars().all(is_allowed),
        "`token-env` is the name of an environment variable, such as \"TRACKER_TOKEN\""
    );
    ensure!(
        !platform::is_api_variable(name),
        "`token-env` names a variable of the API's, and no server gets those; give the server a token of its own"
    );
    Ok(())
}

impl McpServer {
    /// Its token, if it has a variable for one and that is set.
    pub fn token(&self) -> Option<String> {
        let value = std::env::var(self.token_variable.as_ref()?).ok()?;
        let token = value.trim();
        (!token.is_empty()).then(|| token.to_owned())
    }
}

/// With such names, no two servers offer the same tool, and none offers one of the user's `tools`.
pub(super) fn check_server_name<'a>(
    name: &str,
    mut tools: impl Iterator<Item = &'a String>,
) -> Result<()> {
    ensure!(
        name.len() <= MAX_NAME_BYTES && !name.contains(SERVER_SEPARATOR) && !name.ends_with('_'),
        "[mcp.{name}] needs a name of at most {MAX_NAME_BYTES} characters, with no `__` in it and no `_` at its end"
    );
    ensure!(
        list_items(name).next().is_some(),
        "[mcp.{name}] needs another name, since that one turns all tools off"
    );

    let prefix = format!("{name}{SERVER_SEPARATOR}");
    if let Some(tool) = tools.find(|tool| *tool == name || tool.starts_with(&prefix)) {
        bail!("[mcp.{name}] and [tools.{tool}] would be confused; rename one of them");
    }
    Ok(())
}
