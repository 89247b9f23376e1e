//! Passes requests and responses on as they arrive, and tells the recorder what passed.

use std::convert::Infallible;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Body, Frame, Incoming};
use hyper::header::{self, HeaderValue};
use hyper::{Request, Response, StatusCode, Uri};
use hyper_util::rt::TokioIo;
use reqwest::Url;
use tokio::net::TcpListener;

use super::guard::{end_to_end, is_from_a_local_program};
use super::recorder::{Note, TrafficEvent};
use crate::api::{Bursts, request_failure, root_cause};
use crate::model::{Cause, Failure};

type ProxiedResponse = Response<UnsyncBoxBody<Bytes, io::Error>>;

const WAIT_FOR_A_DESCRIPTOR: Duration = Duration::from_millis(20);
/// The server drops what it has not yet written when a body fails.
const WAIT_FOR_LAST_BYTES: Duration = Duration::from_millis(5);

/// What the proxy's connections share: the upstream, its client, and the way to the recorder.
pub struct Proxy {
    upstream: Url,
    client: reqwest::Client,
    notes: mpsc::Sender<Note>,
    exchanges: AtomicU64,
}

/// One exchange's line to the recorder.
#[derive(Clone)]
struct Reporter {
    exchange: u64,
    notes: mpsc::Sender<Note>,
}

impl Reporter {
    /// Traffic passes even if the recorder is gone.
    fn report(&self, event: TrafficEvent) {
        let _ = self.notes.send(Note {
            exchange: self.exchange,
            at: SystemTime::now().into(),
            event,
        });
    }
}

/// Reports how the exchange ended when it is dropped. If nothing else is known, the client hung up.
struct EndGuard {
    reporter: Reporter,
    failure: Option<Failure>,
    /// How much of a body of stated length is still to come.
    awaited: Option<u64>,
}

impl Drop for EndGuard {
    fn drop(&mut self) {
        // A client that has the whole body may hang up before its end is seen.
        let failure = if self.awaited == Some(0) {
            None
        } else {
            self.failure.take()
        };
        self.reporter.report(TrafficEvent::Ended(failure));
    }
}

/// A response body on its way to the client.
struct Relay {
    bursts: Bursts,
    end: EndGuard,
}

impl Relay {
    async fn next(mut self) -> Option<(io::Result<Bytes>, Self)> {
        let Some(burst) = self.bursts.next().await else {
            self.end.failure = None;
            return None;
        };

        match burst {
            Ok(bytes) => {
                self.end
                    .reporter
                    .report(TrafficEvent::Received(bytes.clone()));
                self.end.awaited = self
                    .end
                    .awaited
                    .map(|awaited| awaited.saturating_sub(bytes.len() as u64));
                Some((Ok(bytes), self))
            }
            Err(error) => {
                let cause = root_cause(error);
                self.end.failure = Some(Failure::new(Cause::Dropped, &cause));
                tokio::time::sleep(WAIT_FOR_LAST_BYTES).await;
                Some((Err(io::Error::other(cause)), self))
            }
        }
    }
}

impl Proxy {
    pub fn new(upstream: Url, client: reqwest::Client, notes: mpsc::Sender<Note>) -> Self {
        Self {
            upstream,
            client,
            notes,
            exchanges: AtomicU64::new(0),
        }
    }

    pub async fn serve(self: Arc<Self>, listener: TcpListener) {
        loop {
            // Most likely the process is out of descriptors, which only time can cure.
            let Ok((socket, _)) = listener.accept().await else {
                tokio::time::sleep(WAIT_FOR_A_DESCRIPTOR).await;
                continue;
            };
            let _ = socket.set_nodelay(true);

            let proxy = Arc::clone(&self);
            let service =
                hyper::service::service_fn(move |request| Arc::clone(&proxy).forward(request));
            let mut server = hyper::server::conn::http1::Builder::new();
            server.auto_date_header(false);
            tokio::spawn(server.serve_connection(TokioIo::new(socket), service));
        }
    }

    async fn forward(
        self: Arc<Self>,
        request: Request<Incoming>,
    ) -> Result<ProxiedResponse, Infallible> {
        if !is_from_a_local_program(request.headers()) || request.uri().authority().is_some() {
            let message = "only local programs may use the tap, and only for its one upstream";
            return Ok(api_error(
                StatusCode::FORBIDDEN,
                "permission_error",
                message,
            ));
        }

        let reporter = Reporter {
            exchange: self.exchanges.fetch_add(1, Ordering::Relaxed),
            notes: self.notes.clone(),
        };
        let outgoing = self.outgoing(request, &reporter);
        let mut end = EndGuard {
            reporter,
            failure: Some(Failure::new(Cause::Cancelled, "the client hung up")),
            awaited: None,
        };

        match outgoing.send().await {
            Ok(response) => Ok(relay(response, end)),
            Err(error) => {
                let failure = end.failure.insert(request_failure(&self.upstream, error));
                let message = format!("cannot reach the upstream {}", failure.message);
                Ok(api_error(StatusCode::BAD_GATEWAY, "api_error", &message))
            }
        }
    }

    fn outgoing(&self, request: Request<Incoming>, reporter: &Reporter) -> reqwest::RequestBuilder {
        let (head, body) = request.into_parts();
        let url = self.upstream_url(&head.uri);
        let mut headers = end_to_end(head.headers);
        headers.remove(header::HOST);
        reporter.report(TrafficEvent::Began {
            method: head.method.clone(),
            url: url.clone(),
            headers: headers.clone(),
        });

        let outgoing = self.client.request(head.method, url).headers(headers);
        if body.is_end_stream() {
            return outgoing;
        }

        let reporter = reporter.clone();
        let chunks = body
            .into_data_stream()
            .inspect_ok(move |chunk| reporter.report(TrafficEvent::Sent(chunk.clone())));
        outgoing.body(reqwest::Body::wrap_stream(chunks))
    }

    /// Only the path and the query are the client's to choose.
    fn upstream_url(&self, asked: &Uri) -> Url {
        let base_path = self.upstream.path().trim_end_matches('/');

        let mut url = self.upstream.clone();
        url.set_path(&format!("{base_path}{}", asked.path()));
        url.set_query(asked.query().or(self.upstream.query()));
        url
    }
}

fn relay(response: reqwest::Response, mut end: EndGuard) -> ProxiedResponse {
    let status = response.status();
    let headers = end_to_end(response.headers().clone());
    end.reporter.report(TrafficEvent::Head {
        status: status.as_u16(),
        headers: headers.clone(),
    });
    end.awaited = response.content_length();

    let chunks = stream::unfold(
        Relay {
            bursts: Bursts::new(response),
            end,
        },
        Relay::next,
    );
    let body = StreamBody::new(chunks.map_ok(Frame::data).fuse());

    let mut proxied = Response::new(body.boxed_unsync());
    *proxied.status_mut() = status;
    *proxied.headers_mut() = headers;
    proxied
}

/// The tap's own refusal, in the shape that a client of the API expects.
fn api_error(status: StatusCode, kind: &str, message: &str) -> ProxiedResponse {
    let error = serde_json::json!({ "type": kind, "message": format!("counsel tap: {message}") });
    let body = serde_json::json!({ "type": "error", "error": error }).to_string();

    let mut response = Response::new(
        Full::from(body)
            .map_err(|never| match never {})
            .boxed_unsync(),
    );
    *response.status_mut() = status;
    response.headers_mut().insert(
        header::CONTENT_TYPE,
        HeaderValue::from_static("application/json"),
    );
    response
}
