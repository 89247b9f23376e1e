//! Where requests go, and the credentials that go with them.

use std::net::IpAddr;
use std::sync::LazyLock;
use std::time::Duration;

use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderValue};
use strum::VariantArray;

use super::request::BETA_HEADER;
use super::{ApiRequest, Credential};
use crate::config::{CredentialKind, parse_header, server_url};
use crate::model::secrets::Secrets;
use crate::platform;

pub const DEFAULT_ORIGIN: &str = "https://api.anthropic.com";

pub const BASE_VARIABLE: &str = "ANTHROPIC_BASE_URL";
pub(super) const HEADERS_VARIABLE: &str = "ANTHROPIC_CUSTOM_HEADERS";

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// A server, with the headers that the user has for it.
#[derive(Clone, Debug)]
pub struct Endpoint {
    pub base: Url,
    headers: HeaderMap,
    pub secrets: Secrets,
}

/// What is wrong with the environment. None of these quotes the value, which may be a credential.
#[derive(Debug, thiserror::Error)]
pub enum BadEndpoint {
    #[error("{0} is not an http:// or https:// URL; set it to one such as {DEFAULT_ORIGIN}")]
    Url(&'static str),
    #[error("the key or token holds characters that cannot be sent in a header; copy it again")]
    Key,
    #[error("line {0} of {HEADERS_VARIABLE} is not of the form `Name: value`")]
    Header(usize),
    #[error(
        "{0} holds a credential that does not begin with sk-ant-, and no server is named for it, so nothing was sent. Set {BASE_VARIABLE} to its server (Anthropic's is {DEFAULT_ORIGIN})"
    )]
    ForeignVariable(&'static str),
    #[error(
        "{0}-command printed a {0} that does not begin with sk-ant-, and no server is named for it, so nothing was sent. Put its server's `base-url` beside the command in the config (Anthropic's is {DEFAULT_ORIGIN})"
    )]
    ForeignOutput(CredentialKind),
}

/// An environment variable, unless it is blank.
pub fn variable(name: &str) -> Option<String> {
    let value = std::env::var(name).ok()?;
    let value = value.trim();
    (!value.is_empty()).then(|| value.to_owned())
}

/// Every credential for the API in the environment, whether or not it is the one in use.
pub fn environment_secrets() -> &'static Secrets {
    static SECRETS: LazyLock<Secrets> = LazyLock::new(|| {
        let mut secrets = Secrets::default();
        for (name, value) in std::env::vars_os() {
            let name = name.to_string_lossy();
            if platform::is_api_variable(&name) {
                add_variable(&mut secrets, &name, value.to_string_lossy().trim());
            }
        }
        secrets
    });
    &SECRETS
}

fn add_variable(secrets: &mut Secrets, name: &str, value: &str) {
    if name == HEADERS_VARIABLE {
        for (name, value) in value.lines().filter_map(|line| line.split_once(':')) {
            secrets.add_named(name, value);
        }
    } else if name.ends_with("_URL") {
        secrets.add_url(value);
    } else if name.ends_with("_KEY") {
        secrets.add(value);
    } else {
        secrets.add_named(name, value);
    }
}

/// `named` is the variable or flag that gave the URL.
pub fn parse_base(url: &str, named: &'static str) -> Result<Url, BadEndpoint> {
    server_url(url).ok_or(BadEndpoint::Url(named))
}

pub fn messages_url(base: &Url) -> Url {
    let path = base.path().trim_end_matches('/');
    let root = path.strip_suffix("/v1").unwrap_or(path);

    let mut url = base.clone();
    url.set_path(&format!("{root}/v1/messages"));
    url
}

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    match host.parse::<IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback(),
        Err(_) => host == "localhost",
    }
}

/// A client that follows no redirect, since one would carry the key to another origin.
pub fn http_client(base: &Url) -> reqwest::Result<reqwest::Client> {
    http_builder(base).build()
}

/// The settings of [`http_client`], for a caller that changes some.
pub fn http_builder(base: &Url) -> reqwest::ClientBuilder {
    let mut builder = reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .retry(reqwest::retry::never());

    if is_loopback(base) {
        builder = builder.no_proxy();
    }
    if base.scheme() == "http" {
        // Loading the system's certificates is most of what building a client costs.
        builder = builder.tls_certs_only([]);
    }
    builder
}

/// The headers whose values are text.
pub fn text_headers(headers: &HeaderMap) -> impl Iterator<Item = (&str, &str)> {
    headers
        .iter()
        .filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)))
}

impl Endpoint {
    pub fn has_credential_in_environment() -> bool {
        let is_set = |kind: &CredentialKind| variable(kind.variable()).is_some();
        CredentialKind::VARIANTS.iter().any(is_set)
    }

    /// The `custom` headers outrank the credential's own.
    pub fn new(
        base: Url,
        credential: Option<&Credential>,
        custom: &HeaderMap,
    ) -> Result<Self, BadEndpoint> {
        let mut headers = HeaderMap::new();
        if let Some(Credential { kind, value }) = credential {
            let (name, value) = kind.header(value);
            let (name, value) = parse_header(name, &value).ok_or(BadEndpoint::Key)?;
            headers.insert(name, value);
        }
        headers.extend(custom.clone());

        let mut secrets = Secrets::from_headers(text_headers(&headers));
        secrets.add_url(base.as_str());
        if let Some(credential) = credential {
            secrets.add(&credential.value);
        }
        for value in headers.values_mut() {
            value.set_sensitive(true);
        }

        Ok(Self {
            base,
            headers,
            secrets,
        })
    }

    /// A request's own headers, with any that the user adds or overrides. Betas from both are kept.
    pub fn headers_for(&self, request: &ApiRequest) -> HeaderMap {
        let mut headers = self.headers.clone();
        for (name, value) in &request.headers() {
            let Some(users) = self.headers.get(name) else {
                headers.insert(name, value.clone());
                continue;
            };

            let both = [value.as_bytes(), b",", users.as_bytes()].concat();
            if name == BETA_HEADER
                && let Ok(both) = HeaderValue::from_bytes(&both)
            {
                headers.insert(name, both);
            }
        }
        headers
    }
}
