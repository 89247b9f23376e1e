//! Sends one request and delivers its response as it arrives.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::OnceCell;
use tokio::time::timeout;

use super::endpoint::{http_client, text_headers};
use super::{Bursts, Endpoint, Request, Retry};
use crate::model::headers::recordable_headers;
use crate::model::{Cause, Failure, json, sse};

const LARGEST_ERROR: usize = 1 << 20;

#[derive(Debug)]
pub enum Delivery {
    Head {
        status: u16,
        headers: String,
    },
    /// The `data` of each event.
    Events(Vec<String>),
    /// A whole Message, from a server that does not stream.
    Message(String),
    /// The response is over. The failure counts only if the events did not bring it to an end.
    Ended(Failure, Retry),
}

#[derive(Debug)]
pub struct Client {
    pub endpoint: Endpoint,
    stall_timeout: Duration,
    http: OnceCell<reqwest::Client>,
}

/// The innermost cause, which is the one that says what happened. It never holds the URL.
pub fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    std::iter::successors(Some(&error as &dyn Error), |&error| error.source())
        .last()
        .map(ToString::to_string)
        .unwrap_or_default()
}

/// Why a request got no response. Of the address, only the origin is safe to show.
pub fn no_response(base: &reqwest::Url, error: reqwest::Error) -> Failure {
    // Once connected, the request may have been received and billed.
    let cause = if error.is_connect() {
        Cause::Unreachable
    } else {
        Cause::Dropped
    };
    Failure::new(
        cause,
        format!(
            "{}: {}",
            base.origin().ascii_serialization(),
            root_cause(error)
        ),
    )
}

impl Client {
    pub fn new(endpoint: Endpoint, stall_timeout: Duration) -> Arc<Self> {
        Arc::new(Self {
            endpoint,
            stall_timeout,
            http: OnceCell::new(),
        })
    }

    /// Building the client reads the system's certificates, so it happens off the thread that draws.
    pub async fn warm_up(&self) -> Result<&reqwest::Client, Failure> {
        let build = || async {
            let base = self.endpoint.base.clone();
            let built = tokio::task::spawn_blocking(move || http_client(&base))
                .await
                .map_err(|error| error.to_string());
            built.and_then(|client| client.map_err(root_cause))
        };
        self.http.get_or_try_init(build).await.map_err(|cause| {
            Failure::new(Cause::Unreachable, format!("cannot set up TLS: {cause}"))
        })
    }

    pub async fn send(&self, request: Request, deliver: &mut (impl FnMut(Delivery) + Send)) {
        let (mut failure, retry) = match self.open(request).await {
            Ok(response) => self.read(response, deliver).await,
            Err(failure) => (failure, Retry::WithBackoff),
        };
        failure.message = self.endpoint.secrets.mask(&failure.message).into_owned();
        deliver(Delivery::Ended(failure, retry));
    }

    async fn open(&self, request: Request) -> Result<reqwest::Response, Failure> {
        let post = self
            .warm_up()
            .await?
            .post(self.endpoint.messages_url())
            .headers(self.endpoint.headers_for(&request));
        let sending = post
            .header("user-agent", concat!("counsel/", env!("CARGO_PKG_VERSION")))
            .body(request.body)
            .send();
        let response = timeout(self.stall_timeout.saturating_mul(2), sending)
            .await
            .map_err(|_| self.stalled(2))?;
        response.map_err(|error| no_response(&self.endpoint.base, error))
    }

    fn stalled(&self, timeouts: u32) -> Failure {
        Failure::new(
            Cause::Stalled,
            format!(
                "nothing arrived for {} s",
                self.stall_timeout.saturating_mul(timeouts).as_secs_f32()
            ),
        )
    }

    async fn read(
        &self,
        response: reqwest::Response,
        deliver: &mut impl FnMut(Delivery),
    ) -> (Failure, Retry) {
        let (status, headers, secrets) = (
            response.status(),
            response.headers().clone(),
            &self.endpoint.secrets,
        );
        deliver(Delivery::Head {
            status: status.as_u16(),
            headers: secrets
                .mask(&recordable_headers(text_headers(&headers)))
                .into(),
        });
        let (mut bursts, mut decoder) = (Bursts::new(response), sse::Decoder::default());
        // The body is also kept whole until it turns out to be a stream.
        let (mut whole, limit) = (
            Some(Vec::new()),
            if status.is_success() {
                sse::MAX_RECORD
            } else {
                LARGEST_ERROR
            },
        );
        let mut trouble = None;
        while trouble.is_none() {
            let mut events = Vec::new();
            let mut collect = |data: &str| {
                events.extend(status.is_success().then(|| secrets.mask(data).into_owned()))
            };
            trouble = match timeout(self.stall_timeout, bursts.next()).await {
                Err(_) => Some(self.stalled(1)),
                Ok(Some(Err(error))) => Some(Failure::new(Cause::Dropped, root_cause(error))),
                Ok(None) => {
                    decoder.finish(&mut collect);
                    Some(Failure::new(Cause::Unfinished, ""))
                }
                Ok(Some(Ok(bytes))) => {
                    whole
                        .iter_mut()
                        .for_each(|whole| whole.extend_from_slice(&bytes));
                    let fits = decoder.push(&bytes, &mut collect).is_ok()
                        && whole.as_ref().is_none_or(|whole| whole.len() <= limit);
                    (!fits).then(|| Failure::new(Cause::Dropped, sse::TooLarge.to_string()))
                }
            };
            if !events.is_empty() {
                whole = None;
                deliver(Delivery::Events(events));
            }
        }
        let trouble = trouble.unwrap_or_else(|| Failure::new(Cause::Unfinished, ""));
        let body = String::from_utf8_lossy(whole.as_deref().unwrap_or_default());
        let body = json::fix_surrogates(&secrets.mask(&body)).into_owned();
        if !status.is_success() {
            let failure = Failure::from_body(Cause::Rejected, Some(status.as_u16()), &body);
            let retry = Retry::for_response(&headers, &failure);
            return (failure, retry);
        }
        if json::field(&body, "content").is_some() {
            deliver(Delivery::Message(body));
        } else if trouble.cause == Cause::Unfinished && !body.trim().is_empty() {
            return (
                Failure::from_body(Cause::Unreadable, Some(status.as_u16()), &body),
                Retry::Never,
            );
        }
        (trouble, Retry::Never)
    }
}
