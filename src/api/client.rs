//! Sends one request and delivers its response as it arrives.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::OnceCell;
use tokio::time::timeout;

use super::endpoint::{http_client, text_headers};
use super::response::BodyReader;
use super::{Bursts, Delivery, Endpoint, Request, Retry};
use crate::model::headers::recordable_headers;
use crate::model::{Cause, Failure};

const USER_AGENT: &str = concat!("counsel/", env!("CARGO_PKG_VERSION"));

/// The HTTP client for one endpoint.
#[derive(Debug)]
pub struct Client {
    pub endpoint: Endpoint,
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
pub fn no_response(base: &reqwest::Url, error: reqwest::Error) -> Failure {
    // Once connected, the request may have been received and billed.
    let cause = if error.is_connect() {
        Cause::Unreachable
    } else {
        Cause::Dropped
    };

    let origin = base.origin().ascii_serialization();
    Failure::new(cause, format!("{origin}: {}", root_cause(error)))
}

fn stalled(wait: Duration) -> Failure {
    let seconds = wait.as_secs_f32();
    Failure::new(Cause::Stalled, format!("nothing arrived for {seconds} s"))
}

fn no_tls(cause: impl std::fmt::Display) -> Failure {
    Failure::new(Cause::Unreachable, format!("cannot set up TLS: {cause}"))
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
        self.http.get_or_try_init(|| self.build()).await
    }

    async fn build(&self) -> Result<reqwest::Client, Failure> {
        let base = self.endpoint.base.clone();
        let built = tokio::task::spawn_blocking(move || http_client(&base)).await;
        built
            .map_err(no_tls)?
            .map_err(|error| no_tls(root_cause(error)))
    }

    pub async fn send(&self, request: Request, deliver: &mut (impl FnMut(Delivery) + Send)) {
        match self.open(request).await {
            Ok(response) => self.read(response, deliver).await,
            Err(failure) => deliver(Delivery::Ended(failure, Retry::WithBackoff)),
        }
    }

    async fn open(&self, request: Request) -> Result<reqwest::Response, Failure> {
        let http = self.warm_up().await?;
        let sending = http
            .post(self.endpoint.messages_url())
            .headers(self.endpoint.headers_for(&request))
            .header("user-agent", USER_AGENT)
            .body(request.body)
            .send();

        let patience = self.stall_timeout.saturating_mul(2);
        match timeout(patience, sending).await {
            Ok(response) => response.map_err(|error| no_response(&self.endpoint.base, error)),
            Err(_) => Err(stalled(patience)),
        }
    }

    async fn read(&self, response: reqwest::Response, deliver: &mut impl FnMut(Delivery)) {
        deliver(Delivery::Head {
            status: response.status().as_u16(),
            headers: recordable_headers(text_headers(response.headers())),
        });

        let mut body = BodyReader::new(&response);
        let mut bursts = Bursts::new(response);
        let stop = loop {
            let bytes = match timeout(self.stall_timeout, bursts.next()).await {
                Ok(Some(Ok(bytes))) => bytes,
                Ok(Some(Err(error))) => break Failure::new(Cause::Dropped, root_cause(error)),
                Ok(None) => {
                    body.end_of_input(deliver);
                    break Failure::new(Cause::Unfinished, "");
                }
                Err(_) => break stalled(self.stall_timeout),
            };
            if let Err(too_large) = body.push(&bytes, deliver) {
                break Failure::new(Cause::Dropped, too_large.to_string());
            }
        };

        let ending = body.finish(stop, &self.endpoint.secrets, deliver);
        deliver(ending);
    }
}
