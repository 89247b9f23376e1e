//! Finding out where requests are to go, and with what key.

use std::fmt;
use std::io::{self, IsTerminal};
use std::process::Stdio;

use anyhow::{Context, Result, anyhow, ensure};

use crate::api::{Backend, Client, Endpoint};
use crate::config::{Command, Resources};
use crate::platform;

/// Asks for the key only when a chat needs it, since a password manager may prompt for it.
#[derive(Debug, Default)]
pub struct Connector {
    pub key_command: Option<Command>,
    pub backend: Option<Backend>,
}

/// The config's `key-command`.
#[derive(Clone, Debug)]
pub struct KeyCommand(Command);

/// What a [`KeyCommand`] printed. It never shows, not even in debug output.
pub struct ApiKey(String);

impl fmt::Debug for ApiKey {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("ApiKey")
    }
}

impl Connector {
    /// The command that [`Self::connect`] would run. If there is none, that starts no process.
    ///
    /// A caller that holds the terminal hands it over, runs this, and calls [`Self::connect_with`].
    pub fn pending_key_command(&self) -> Option<KeyCommand> {
        if self.backend.is_some() || Endpoint::has_credential_in_environment() {
            return None;
        }
        self.key_command.clone().map(KeyCommand)
    }

    /// The demo, if there is neither a credential nor a base URL.
    pub fn connect(&mut self, resources: &Resources) -> Result<Backend> {
        match self.pending_key_command() {
            Some(command) => self.connect_with(command.run()?, resources),
            None => self.open(None, resources),
        }
    }

    /// Connects with the key from [`Self::pending_key_command`].
    pub fn connect_with(&mut self, key: ApiKey, resources: &Resources) -> Result<Backend> {
        let ApiKey(key) = key;
        self.open(Some(key), resources)
    }

    fn open(&mut self, key: Option<String>, resources: &Resources) -> Result<Backend> {
        let backend = match self.backend.take() {
            Some(backend) => backend,
            None => match Endpoint::from_environment(key)? {
                Some(endpoint) => Backend::Live(Client::new(endpoint, resources.stall_timeout)),
                None => Backend::Demo,
            },
        };

        resources.credentials.add(backend.secrets().values());
        self.backend = Some(backend.clone());
        Ok(backend)
    }
}

impl KeyCommand {
    /// Runs it to its end, which may take until the user has answered its prompt on the terminal.
    pub fn run(&self) -> Result<ApiKey> {
        let Self(command) = self;
        first_line_of(command).map(ApiKey).map_err(|problem| {
            anyhow!(
                "key-command `{}` {problem:#}; fix it in the config, or set ANTHROPIC_API_KEY",
                command.program.display()
            )
        })
    }
}

/// The output is never quoted in an error.
fn first_line_of(command: &Command) -> Result<String> {
    // Piped input is a prompt or a transcript, and not the command's to read.
    let input = if io::stdin().is_terminal() {
        Stdio::inherit()
    } else {
        Stdio::null()
    };

    // Unlike a tool, it keeps the environment, where `ANTHROPIC_PROFILE` may say which key is meant.
    let output = std::process::Command::new(&command.program)
        .args(&command.arguments)
        .stdin(input)
        .stderr(Stdio::inherit())
        .output()
        .context("cannot be run")?;
    let status = platform::exit_code(output.status);
    ensure!(output.status.success(), "ended with status {status}");

    let printed = String::from_utf8_lossy(&output.stdout);
    let key = printed.lines().next().unwrap_or_default().trim();
    ensure!(!key.is_empty(), "printed no key");
    Ok(key.to_owned())
}
