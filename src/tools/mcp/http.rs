//! Reaching a server over streamable HTTP.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use reqwest::header::HeaderValue;
use reqwest::redirect::{Action, Attempt, Policy};
use reqwest::{Client, StatusCode, Url};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::common::client_side_sse::FixedInterval;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;

use crate::api::endpoint::http_builder;
use crate::api::root_cause;

const MAX_REDIRECTS: usize = 5;
/// A stream that breaks is taken up again this often. With no limit, a call to a dead server would wait for its time-out.
const RECONNECTS: usize = 3;
const RECONNECT_DELAY: Duration = Duration::from_millis(500);

pub(super) fn transport(
    url: &Url,
    token: Option<String>,
) -> Result<StreamableHttpClientTransport<Client>> {
    let client = http_builder(url)
        .redirect(Policy::custom(judge_redirect))
        .user_agent(crate::api::USER_AGENT)
        // A server may close an idle connection just as a call is sent, and a call is never sent twice.
        .pool_max_idle_per_host(0)
        .build()
        .map_err(|error| anyhow!("cannot set up TLS: {}", root_cause(error)))?;

    let mut retries = FixedInterval::default();
    retries.max_times = Some(RECONNECTS);
    retries.duration = RECONNECT_DELAY;

    let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
    config.retry_config = Arc::new(retries);
    if let Some(token) = token {
        ensure!(
            HeaderValue::from_str(&token).is_ok(),
            "its token has characters that no header can hold"
        );
        config = config.auth_header(token.strip_prefix("Bearer ").unwrap_or(&token));
    }
    Ok(StreamableHttpClientTransport::with_client(client, config))
}

/// Many servers redirect `/mcp` to `/mcp/`. Any other origin gets neither the token nor the call.
fn judge_redirect(attempt: Attempt) -> Action {
    let origin = attempt.url().origin();
    let is_same_origin = attempt.previous().iter().all(|url| url.origin() == origin);
    if !is_same_origin {
        let origin = origin.ascii_serialization();
        return attempt.error(format!(
            "it redirects to another origin, {origin}; change `url` if you trust that"
        ));
    }

    let keeps_the_body = matches!(
        attempt.status(),
        StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT
    );
    if keeps_the_body && attempt.previous().len() <= MAX_REDIRECTS {
        attempt.follow()
    } else {
        attempt.stop()
    }
}
