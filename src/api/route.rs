//! Choosing the server, and the credential that was meant for it.
//!
//! The environment and the config may each name a server and a credential. A credential goes only
//! to the origin that is named beside it.

use std::fmt;

use reqwest::Url;
use reqwest::header::HeaderMap;

use super::endpoint::{
    BASE_VARIABLE, BadEndpoint, DEFAULT_ORIGIN, HEADERS_VARIABLE, environment_secrets, parse_base,
    text_headers,
};
use super::{Credential, Endpoint};
use crate::config::{CredentialCommand, CredentialKind, SignIn, parse_header};
use crate::model::secrets::Secrets;

/// How Anthropic's own keys and tokens begin.
const ANTHROPIC_PREFIX: &str = "sk-ant-";

/// Where requests go, and where their credential comes from.
#[derive(Clone)]
pub struct Route {
    pub base: Url,
    pub named_by: NamedBy,
    source: Source,
    headers: HeaderMap,
}

/// What named the server.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NamedBy {
    /// It is then Anthropic's API.
    Nothing,
    Environment,
    Config,
}

#[derive(Clone)]
enum Source {
    None,
    Variable(Credential),
    Command(CredentialCommand),
}

impl fmt::Debug for Route {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Route")
    }
}

impl Route {
    /// `variable` looks a name up in the environment.
    pub fn choose(
        config: &SignIn,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, BadEndpoint> {
        let named_in_environment = variable(BASE_VARIABLE);
        let of_environment = named_in_environment.as_deref().unwrap_or(DEFAULT_ORIGIN);
        let of_environment = parse_base(of_environment, BASE_VARIABLE)?;

        let (base, named_by) = match &config.base {
            Some(base) if config.is_of_profile || named_in_environment.is_none() => {
                (base.clone(), NamedBy::Config)
            }
            _ if named_in_environment.is_some() => (of_environment.clone(), NamedBy::Environment),
            _ => (of_environment.clone(), NamedBy::Nothing),
        };
        let is_server = |url: &Url| url.origin() == base.origin();

        let mut source = Source::None;
        let mut headers = HeaderMap::new();
        if config.base.as_ref().is_none_or(is_server) {
            source = config.command.clone().map_or(Source::None, Source::Command);
            headers = config.headers.clone();
        }

        // A variable outranks a command, unless that was written for the very URL that is used.
        let is_settled = named_by == NamedBy::Config && config.command.is_some();
        if is_server(&of_environment) {
            headers.extend(parse_headers(
                &variable(HEADERS_VARIABLE).unwrap_or_default(),
            )?);
            if !is_settled && let Some(credential) = credential_in(&variable) {
                source = Source::Variable(credential);
            }
        }

        Ok(Self {
            base,
            named_by,
            source,
            headers,
        })
    }

    /// The command that has to be run for the credential, if any has.
    pub fn command(&self) -> Option<&CredentialCommand> {
        match &self.source {
            Source::Command(command) => Some(command),
            Source::None | Source::Variable(_) => None,
        }
    }

    pub fn credential_kind(&self) -> Option<CredentialKind> {
        match &self.source {
            Source::None => None,
            Source::Variable(credential) => Some(credential.kind),
            Source::Command(command) => Some(command.kind),
        }
    }

    /// With no credential and no server named, there is nowhere to go.
    pub fn leads_nowhere(&self) -> bool {
        self.named_by == NamedBy::Nothing && self.credential_kind().is_none()
    }

    /// `printed` is what the [`Self::command`] printed.
    pub fn endpoint(&self, printed: Option<&Credential>) -> Result<Endpoint, BadEndpoint> {
        let credential = match &self.source {
            Source::None => None,
            Source::Variable(credential) => Some(credential),
            Source::Command(_) => printed,
        };
        if self.named_by == NamedBy::Nothing {
            self.check_is_for_anthropic(credential)?;
        }

        let mut endpoint = Endpoint::new(self.base.clone(), credential, &self.headers)?;
        endpoint.secrets.merge(environment_secrets());
        Ok(endpoint)
    }

    /// Any other credential is for a server whose address has been forgotten.
    fn check_is_for_anthropic(&self, credential: Option<&Credential>) -> Result<(), BadEndpoint> {
        if let Some(credential) = credential
            && !credential.value.starts_with(ANTHROPIC_PREFIX)
        {
            return Err(match self.command() {
                Some(command) => BadEndpoint::ForeignOutput(command.kind),
                None => BadEndpoint::ForeignVariable(credential.kind.variable()),
            });
        }

        let secrets = Secrets::from_headers(text_headers(&self.headers));
        if secrets
            .values()
            .any(|secret| !secret.contains(ANTHROPIC_PREFIX))
        {
            return Err(BadEndpoint::ForeignVariable(HEADERS_VARIABLE));
        }
        Ok(())
    }
}

/// A key outranks a token.
fn credential_in(variable: impl Fn(&str) -> Option<String>) -> Option<Credential> {
    for kind in [CredentialKind::Key, CredentialKind::Token] {
        if let Some(value) = variable(kind.variable()) {
            return Some(Credential { kind, value });
        }
    }
    None
}

/// `text` has one `Name: value` on each line.
fn parse_headers(text: &str) -> Result<HeaderMap, BadEndpoint> {
    let mut headers = HeaderMap::new();
    for (number, line) in (1..).zip(text.lines()) {
        if !line.trim().is_empty() {
            let header = line
                .split_once(':')
                .and_then(|(name, value)| parse_header(name, value));
            let (name, value) = header.ok_or(BadEndpoint::Header(number))?;
            headers.insert(name, value);
        }
    }
    Ok(headers)
}
