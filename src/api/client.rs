//! Sends one request and delivers its response as it arrives.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::OnceCell;
use tokio::time::timeout;

use super::endpoint::{http_client, messages_url, text_headers};
use super::renewal::RenewableEndpoint;
use super::response::BodyReader;
use super::{ApiRequest, Bursts, Delivery, Endpoint, Retry, Route};
use crate::model::headers::recordable_headers;
use crate::model::{Cause, Failure};

pub const USER_AGENT: &str = concat!("counsel/", env!("CARGO_PKG_VERSION"));

/// The HTTP client for one endpoint.
#[derive(Debug)]
pub struct Client {
    pub endpoint: Arc<RenewableEndpoint>,
    stall_timeout: Duration,
    http: OnceCell<reqwest::Client>,
}

/// The innermost cause, which is the one that says what happened. It never holds the URL.
pub fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let mut cause: &dyn Error = &error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    cause.to_string()
}

/// Why a request got no response. Of the address, only the origin is safe to show.
pub fn request_failure(base: &reqwest::Url, error: reqwest::Error) -> Failure {
    // Once connected, the request may have been received and billed.
    let cause = if error.is_connect() {
        Cause::Unreachable
    } else {
        Cause::Dropped
    };

    let origin = base.origin().ascii_serialization();
    Failure::new(cause, format!("{origin}: {}", root_cause(error)))
}

fn stall_failure(wait: Duration) -> Failure {
    let seconds = wait.as_secs_f32();
    Failure::new(Cause::Stalled, format!("nothing arrived for {seconds} s"))
}

fn setup_failure(what: &str, cause: impl std::fmt::Display) -> Failure {
    Failure::new(Cause::Unreachable, format!("cannot set up {what}: {cause}"))
}

impl Client {
    pub fn new(endpoint: Endpoint, stall_timeout: Duration) -> Arc<Self> {
        Self::renewing(endpoint, None, stall_timeout)
    }

    /// `route` is the one that led to the endpoint. Its command is run again after a 401.
    pub fn renewing(
        endpoint: Endpoint,
        route: Option<Route>,
        stall_timeout: Duration,
    ) -> Arc<Self> {
        Arc::new(Self {
            endpoint: Arc::new(RenewableEndpoint::new(endpoint, route)),
            stall_timeout,
            http: OnceCell::new(),
        })
    }

    /// A client for the same endpoint that shares no connection with this one.
    pub(super) fn detached(&self) -> Arc<Self> {
        Arc::new(Self {
            endpoint: self.endpoint.clone(),
            stall_timeout: self.stall_timeout,
            http: OnceCell::new(),
        })
    }

    /// Returns the HTTP client, which it builds on first use.
    ///
    /// Building the client reads the system's certificates, so it happens off the thread that draws.
    pub async fn http(&self) -> Result<&reqwest::Client, Failure> {
        self.http.get_or_try_init(|| self.build()).await
    }

    async fn build(&self) -> Result<reqwest::Client, Failure> {
        let base = self.endpoint.current().base.clone();
        tokio::task::spawn_blocking(move || http_client(&base))
            .await
            .map_err(|panic| setup_failure("the HTTP client", panic))?
            .map_err(|error| setup_failure("TLS", root_cause(error)))
    }

    /// Sends the request. The last delivery is always `Ended` or `Failed`.
    pub async fn send(&self, request: ApiRequest, deliver: &mut (impl FnMut(Delivery) + Send)) {
        let http = match self.http().await {
            Ok(http) => http,
            Err(failure) => {
                deliver(Delivery::Failed(failure, Retry::Never));
                return;
            }
        };

        match self.open(http, request).await {
            Ok(response) => self.read(response, deliver).await,
            Err(failure) => {
                let retry = Retry::for_no_response(&failure);
                deliver(Delivery::Failed(failure, retry));
            }
        }
    }

    async fn open(
        &self,
        http: &reqwest::Client,
        request: ApiRequest,
    ) -> Result<reqwest::Response, Failure> {
        let endpoint = self.endpoint.current();
        let sending = http
            .post(messages_url(&endpoint.base))
            .headers(endpoint.headers_for(&request))
            .header("user-agent", USER_AGENT)
            .body(request.body)
            .send();

        match timeout(self.stall_timeout, sending).await {
            Ok(response) => response.map_err(|error| request_failure(&endpoint.base, error)),
            Err(_) => Err(stall_failure(self.stall_timeout)),
        }
    }

    async fn read(&self, response: reqwest::Response, deliver: &mut impl FnMut(Delivery)) {
        deliver(Delivery::Head {
            status: response.status().as_u16(),
            headers: recordable_headers(text_headers(response.headers())),
        });

        let mut body = BodyReader::new(&response);
        let mut bursts = Bursts::new(response);
        let failure = loop {
            let bytes = match timeout(self.stall_timeout, bursts.next()).await {
                Ok(Some(Ok(bytes))) => bytes,
                Ok(Some(Err(error))) => {
                    break Some(Failure::new(Cause::Dropped, root_cause(error)));
                }
                Ok(None) => {
                    body.end_of_input(deliver);
                    break None;
                }
                Err(_) => break Some(stall_failure(self.stall_timeout)),
            };
            if let Err(too_large) = body.push(&bytes, deliver) {
                break Some(Failure::new(Cause::TooLarge, too_large.to_string()));
            }
        };

        let ending = body.finish(failure, &self.endpoint.current().secrets, deliver);
        deliver(ending);
    }
}
