//! Where requests go, and the credentials that go with them.

use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use crate::model::secrets::Secrets;

pub const DEFAULT_ORIGIN: &str = "https://api.anthropic.com";

#[derive(Clone, Debug)]
pub struct Endpoint {
    pub base: Url,
    pub(super) headers: HeaderMap,
    pub secrets: Secrets,
}

/// None of these quotes the value at fault, which may be a credential.
#[derive(Debug, thiserror::Error)]
pub enum BadEndpoint {
    #[error("{0} is not an http:// or https:// URL; set it to one such as {DEFAULT_ORIGIN}")]
    Url(&'static str),
    #[error("the API key holds characters that cannot be sent in a header; copy it again")]
    Key,
    #[error("line {0} of ANTHROPIC_CUSTOM_HEADERS is not of the form `Name: value`")]
    Header(usize),
}

pub fn variable(name: &str) -> Option<String> {
    std::env::var(name)
        .ok()
        .map(|value| value.trim().to_owned())
        .filter(|value| !value.is_empty())
}

pub fn parse_base(url: &str, named: &'static str) -> Result<Url, BadEndpoint> {
    Url::parse(url)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https") && url.has_host())
        .ok_or(BadEndpoint::Url(named))
}

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost"
        || host
            .parse::<std::net::IpAddr>()
            .is_ok_and(|address| address.to_canonical().is_loopback())
}

/// A client that follows no redirect, since one would carry the key to another origin.
pub fn http_client(base: &Url) -> reqwest::Result<reqwest::Client> {
    let mut builder = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
    if is_loopback(base) {
        builder = builder.no_proxy();
    }
    if base.scheme() == "http" {
        // Loading the system's certificates is most of what building a client costs.
        builder = builder.tls_certs_only([]);
    }
    builder
        .connect_timeout(std::time::Duration::from_secs(5))
        .retry(reqwest::retry::never())
        .build()
}

impl Endpoint {
    pub fn has_credential_in_environment() -> bool {
        variable("ANTHROPIC_API_KEY")
            .or_else(|| variable("ANTHROPIC_AUTH_TOKEN"))
            .is_some()
    }

    /// `None` with no credential and no base URL: there is then nowhere to go.
    pub fn from_environment(fallback_key: Option<String>) -> Result<Option<Self>, BadEndpoint> {
        let (key, token) = (
            variable("ANTHROPIC_API_KEY").or(fallback_key),
            variable("ANTHROPIC_AUTH_TOKEN"),
        );
        let base = variable("ANTHROPIC_BASE_URL");
        if key.is_none() && token.is_none() && base.is_none() {
            return Ok(None);
        }
        let custom = variable("ANTHROPIC_CUSTOM_HEADERS").unwrap_or_default();
        Self::new(
            base.as_deref().unwrap_or(DEFAULT_ORIGIN),
            key,
            token,
            &custom,
        )
        .map(Some)
    }

    pub fn new(
        base: &str,
        key: Option<String>,
        token: Option<String>,
        custom: &str,
    ) -> Result<Self, BadEndpoint> {
        let base = parse_base(base, "ANTHROPIC_BASE_URL")?;
        let mut headers = HeaderMap::new();
        let credential = key.clone().map(|key| ("x-api-key", key)).or(token
            .as_ref()
            .map(|token| ("authorization", format!("Bearer {token}"))));
        if let Some((name, value)) = credential {
            headers.insert(
                name,
                HeaderValue::from_str(&value).map_err(|_| BadEndpoint::Key)?,
            );
        }
        for (number, line) in (1..)
            .zip(custom.lines())
            .filter(|(_, line)| !line.trim().is_empty())
        {
            let parse = |(name, value): (&str, &str)| {
                name.trim()
                    .parse::<HeaderName>()
                    .ok()
                    .zip(value.trim().parse::<HeaderValue>().ok())
            };
            let (name, value) = line
                .split_once(':')
                .and_then(parse)
                .ok_or(BadEndpoint::Header(number))?;
            headers.insert(name, value);
        }
        let mut secrets = Secrets::from_headers(text_headers(&headers));
        [key.as_deref(), token.as_deref(), base.password()]
            .into_iter()
            .flatten()
            .for_each(|secret| secrets.add(secret));
        headers
            .values_mut()
            .for_each(|value| value.set_sensitive(true));
        Ok(Self {
            base,
            headers,
            secrets,
        })
    }

    pub fn messages_url(&self) -> Url {
        let (mut url, path) = (self.base.clone(), self.base.path().trim_end_matches('/'));
        url.set_path(&format!(
            "{}/v1/messages",
            path.strip_suffix("/v1").unwrap_or(path)
        ));
        url
    }

    /// A request's own headers, with any that the user adds or overrides. Betas from both are kept.
    pub fn headers_for(&self, request: &super::Request) -> HeaderMap {
        let mut headers = self.headers.clone();
        for (name, mut value) in request.headers() {
            match headers.get(name).and_then(|theirs| theirs.to_str().ok()) {
                Some(theirs) if name == "anthropic-beta" => value = format!("{value},{theirs}"),
                Some(_) => continue,
                None => {}
            }
            headers.extend(
                value
                    .parse()
                    .ok()
                    .map(|value| (HeaderName::from_static(name), value)),
            );
        }
        headers
    }
}

pub fn text_headers(headers: &HeaderMap) -> impl Iterator<Item = (&str, &str)> {
    headers
        .iter()
        .filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)))
}
