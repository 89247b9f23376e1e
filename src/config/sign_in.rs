//! The config's server and the credential for it, which are kept together so that neither is used without the other.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Result, anyhow, ensure};
use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use strum::{Display, VariantArray};
use toml::Table;

use super::Command;
use super::file::take;

/// `base-url`, `headers` and a command, from the top of the config or from a profile.
#[derive(Clone, Default, PartialEq)]
pub struct SignIn {
    pub base: Option<Url>,
    pub command: Option<CredentialCommand>,
    pub headers: HeaderMap,
    /// A profile is asked for by name, and so outranks the environment.
    pub is_of_profile: bool,
}

/// What a credential is, and so which header it goes in.
#[derive(Clone, Copy, Debug, PartialEq, Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum CredentialKind {
    Key,
    Token,
}

/// The config's `key-command` or `token-command`.
#[derive(Clone, Debug, PartialEq)]
pub struct CredentialCommand {
    pub kind: CredentialKind,
    pub command: Command,
}

impl CredentialKind {
    /// The key in the config of the command that prints it.
    pub fn config_key(self) -> String {
        format!("{self}-command")
    }

    /// The environment variable that holds one.
    pub fn variable(self) -> &'static str {
        match self {
            Self::Key => "ANTHROPIC_API_KEY",
            Self::Token => "ANTHROPIC_AUTH_TOKEN",
        }
    }

    /// The name and the value of the header that carries one.
    pub fn header(self, credential: &str) -> (&'static str, String) {
        match self {
            Self::Key => ("x-api-key", credential.to_owned()),
            Self::Token => ("Authorization", format!("Bearer {credential}")),
        }
    }
}

impl fmt::Debug for SignIn {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("SignIn")
    }
}

impl SignIn {
    /// Removes its keys from the top of the config.
    pub(super) fn take(table: &mut Table) -> Result<Self> {
        let sign_in = Self {
            base: take_base(table)?,
            command: take_command(table)?,
            headers: take_headers(table)?,
            is_of_profile: false,
        };

        ensure!(
            sign_in.base.is_some() || sign_in.headers.is_empty(),
            "`headers` needs a `base-url` beside it, to say which server they are for"
        );
        Ok(sign_in)
    }

    /// Removes its keys from a profile. `None` if that names no server.
    pub(super) fn take_from_profile(table: &mut Table) -> Result<Option<Self>> {
        let mut sign_in = Self::take(table)?;
        sign_in.is_of_profile = true;

        if sign_in.base.is_some() {
            return Ok(Some(sign_in));
        }
        ensure!(
            sign_in.command.is_none(),
            "a profile's command needs a `base-url` beside it, to say which server it signs in to"
        );
        Ok(None)
    }
}

/// `None` unless it is an HTTP or HTTPS URL with a host.
pub fn server_url(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    let is_http = matches!(url.scheme(), "http" | "https");
    (is_http && url.has_host()).then_some(url)
}

/// `None` if the two cannot be sent as a header.
pub fn parse_header(name: &str, value: &str) -> Option<(HeaderName, HeaderValue)> {
    Some((name.trim().parse().ok()?, value.trim().parse().ok()?))
}

// No error here quotes a value, which may hold a credential.

fn take_base(table: &mut Table) -> Result<Option<Url>> {
    let Some(value) = table.remove("base-url") else {
        return Ok(None);
    };

    match value.as_str().and_then(server_url) {
        Some(url) => Ok(Some(url)),
        None => Err(anyhow!("`base-url` is not an http:// or https:// URL")),
    }
}

fn take_command(table: &mut Table) -> Result<Option<CredentialCommand>> {
    let mut commands = Vec::new();
    for &kind in CredentialKind::VARIANTS {
        if let Some(command) = take(table, &kind.config_key())? {
            commands.push(CredentialCommand { kind, command });
        }
    }

    ensure!(
        commands.len() <= 1,
        "a request has one credential, so keep either `key-command` or `token-command`"
    );
    Ok(commands.pop())
}

fn take_headers(table: &mut Table) -> Result<HeaderMap> {
    let malformed =
        || anyhow!("`headers` is a table of HTTP headers, such as {{ x-team = \"search\" }}");
    let written: Option<BTreeMap<String, String>> =
        take(table, "headers").map_err(|_| malformed())?;

    let mut headers = HeaderMap::new();
    for (name, value) in written.unwrap_or_default() {
        let (name, value) = parse_header(&name, &value).ok_or_else(malformed)?;
        headers.insert(name, value);
    }
    Ok(headers)
}
