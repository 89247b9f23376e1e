//! Passes requests and responses on as they arrive, and tells the recorder what passed.

use std::convert::Infallible;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, Limited, StreamBody};
use hyper::body::{Body, Frame, Incoming};
use hyper::header::{self, HeaderMap, HeaderValue};
use hyper::{Request, Response, StatusCode, Uri};
use hyper_util::rt::TokioIo;
use reqwest::Url;
use tokio::net::TcpListener;

use super::error_body;
use super::guard::{end_to_end, is_from_a_local_program};
use super::recorder::{Note, TrafficEvent};
use super::replay::{self, Answer, Recording};
use crate::api::{Bursts, request_failure, root_cause};
use crate::model::{Cause, Failure, sse};

type ProxiedResponse = Response<UnsyncBoxBody<Bytes, io::Error>>;

const WAIT_FOR_A_DESCRIPTOR: Duration = Duration::from_millis(20);
/// The server drops what it has not yet written when a body fails.
const WAIT_FOR_LAST_BYTES: Duration = Duration::from_millis(5);

/// Where the answers come from.
pub enum Answerer {
    Upstream(Upstream),
    Recording(Arc<Mutex<Recording>>),
}

/// The one server that requests go on to.
pub struct Upstream {
    pub url: Url,
    pub client: reqwest::Client,
}

/// What the proxy's connections share: what answers, and the way to the recorder.
pub struct Proxy {
    answerer: Answerer,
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
    pub fn new(answerer: Answerer, notes: mpsc::Sender<Note>) -> Self {
        Self {
            answerer,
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
                hyper::service::service_fn(move |request| Arc::clone(&proxy).respond(request));
            let mut server = hyper::server::conn::http1::Builder::new();
            server.auto_date_header(false);
            tokio::spawn(server.serve_connection(TokioIo::new(socket), service));
        }
    }

    async fn respond(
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
        let end = EndGuard {
            reporter,
            failure: Some(Failure::new(Cause::Cancelled, "the client hung up")),
            awaited: None,
        };
        Ok(match &self.answerer {
            Answerer::Upstream(upstream) => upstream.forward(request, end).await,
            Answerer::Recording(recording) => play_back(recording, request, end).await,
        })
    }
}

impl Upstream {
    async fn forward(&self, request: Request<Incoming>, mut end: EndGuard) -> ProxiedResponse {
        match self.outgoing(request, &end.reporter).send().await {
            Ok(response) => relay(response, end),
            Err(error) => {
                let failure = end.failure.insert(request_failure(&self.url, error));
                let message = format!("cannot reach the upstream {}", failure.message);
                api_error(StatusCode::BAD_GATEWAY, "api_error", &message)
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
        let base_path = self.url.path().trim_end_matches('/');

        let mut url = self.url.clone();
        url.set_path(&format!("{base_path}{}", asked.path()));
        url.set_query(asked.query().or(self.url.query()));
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

async fn play_back(
    recording: &Arc<Mutex<Recording>>,
    request: Request<Incoming>,
    mut end: EndGuard,
) -> ProxiedResponse {
    let (head, body) = request.into_parts();
    let mut url = Url::parse("http://127.0.0.1").expect("a valid URL");
    url.set_path(head.uri.path());
    url.set_query(head.uri.query());
    end.reporter.report(TrafficEvent::Began {
        method: head.method.clone(),
        url,
        headers: head.headers.clone(),
    });

    let answer = match Limited::new(body, sse::MAX_RECORD).collect().await {
        Ok(body) => {
            let body = body.to_bytes();
            end.reporter.report(TrafficEvent::Sent(body.clone()));
            replay::respond(recording.clone(), head, body).await
        }
        Err(error) => Answer::refusal(
            StatusCode::PAYLOAD_TOO_LARGE,
            &format!("cannot read the request, which may have 128 MB: {error}"),
        ),
    };

    let Answer {
        status,
        headers,
        body,
    } = answer;
    let body = Bytes::from(body);
    end.reporter.report(TrafficEvent::Head {
        status: status.as_u16(),
        headers: headers.clone(),
    });
    end.reporter.report(TrafficEvent::Received(body.clone()));
    end.failure = None;
    whole_response(status, headers, body)
}

/// The tap's own refusal, in the shape that a client of the API expects.
fn api_error(status: StatusCode, kind: &str, message: &str) -> ProxiedResponse {
    let body = error_body(kind, &format!("counsel tap: {message}"));
    let headers = HeaderMap::from_iter([(
        header::CONTENT_TYPE,
        HeaderValue::from_static("application/json"),
    )]);
    whole_response(status, headers, body.into())
}

fn whole_response(status: StatusCode, headers: HeaderMap, body: Bytes) -> ProxiedResponse {
    let body = Full::new(body).map_err(|never| match never {});
    let mut response = Response::new(body.boxed_unsync());
    *response.status_mut() = status;
    *response.headers_mut() = headers;
    response
}
