//! Finding out where requests are to go.

use std::process::Stdio;

use anyhow::anyhow;

use crate::api::{Backend, Client, Endpoint};
use crate::config::{Command, Resources};
use crate::platform;

/// Asks for the key only when a chat needs it, since a password manager may prompt for it.
#[derive(Debug, Default)]
pub struct Connector {
    pub key_command: Option<Command>,
    pub backend: Option<Backend>,
}

impl Connector {
    /// The demo, if there is neither a credential nor a base URL.
    pub fn connect(&mut self, resources: &Resources) -> anyhow::Result<Backend> {
        if let Some(backend) = &self.backend {
            return Ok(backend.clone());
        }
        let command = self
            .key_command
            .as_ref()
            .filter(|_| !Endpoint::has_credential_in_environment());
        let endpoint = Endpoint::from_environment(command.map(key_from).transpose()?)
            .map_err(|error| anyhow!(error))?;
        let backend = endpoint.map_or(Backend::Demo, |endpoint| {
            Backend::Live(Client::new(endpoint, resources.stall_timeout))
        });
        Ok(self.backend.insert(backend).clone())
    }
}

/// The first line that the command prints. Its output is never quoted in an error.
fn key_from(command: &Command) -> anyhow::Result<String> {
    let failed = |problem: String| {
        anyhow!(
            "key-command `{}` {problem}; mend it in the config, or set ANTHROPIC_API_KEY",
            command.program.display()
        )
    };
    let output = platform::child(&command.program)
        .args(&command.arguments)
        .stdin(Stdio::null())
        .stderr(Stdio::inherit())
        .output();
    let output = output.map_err(|error| failed(format!("cannot be run: {error}")))?;
    match String::from_utf8_lossy(&output.stdout)
        .lines()
        .next()
        .map(str::trim)
    {
        _ if !output.status.success() => Err(failed(format!(
            "ended with status {}",
            platform::exit_code(output.status)
        ))),
        None | Some("") => Err(failed("printed no key".into())),
        Some(key) => Ok(key.to_owned()),
    }
}
