//! All that a server's thread needs to start it, again and again.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::config::{McpServer, Resources, Transport};
use crate::model::secrets::Secrets;
use crate::tools::secrets::api_secrets;

/// A server's table in the config, with what it takes from the rest.
pub(super) struct Launch {
    pub name: String,
    pub config: McpServer,
    pub folder: Option<PathBuf>,
    pub call_timeout: Duration,
    api_secrets: Secrets,
}

impl Launch {
    /// `None` if the config has no such server.
    pub fn new(name: &str, resources: &Resources, folder: Option<&Path>) -> Option<Self> {
        Some(Self {
            name: name.to_owned(),
            config: resources.servers.get(name)?.clone(),
            folder: folder.map(PathBuf::from),
            call_timeout: resources.tool_timeout,
            api_secrets: api_secrets(resources),
        })
    }

    /// The server's token, if it is to have one.
    pub fn token(&self) -> Result<Option<String>> {
        if self.config.token_variable.is_none() {
            return Ok(None);
        }

        // The variable is not named, since people put the token itself in its place.
        let token = self.config.token().context(
            "the variable that `token-env` names is not set; set it, and start counsel again",
        )?;
        Ok(Some(token))
    }

    /// Fails if the config would hand the server a credential of the API.
    pub fn check_credentials(&self) -> Result<()> {
        let mut given = Vec::from_iter(self.config.token());
        match &self.config.transport {
            Transport::Http(url) => given.push(url.to_string()),
            Transport::Stdio {
                command,
                environment,
            } => {
                given.extend(command.arguments.iter().cloned());
                given.extend(environment.values().cloned());
            }
        }

        ensure!(
            !given.iter().any(|text| self.api_secrets.are_in(text)),
            "its config would give it your API credential, which no server gets; give it one of its own"
        );
        Ok(())
    }
}
