//! Passes requests and responses on as they arrive, and tells the recorder what passed.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Body, Frame, Incoming};
use hyper::header::{self, HeaderMap};
use hyper::{Request, Response, StatusCode};
use reqwest::Url;

use super::recorder::{Note, Notes};
use crate::api::endpoint::is_loopback;
use crate::api::{Bursts, no_response, root_cause};
use crate::model::{Cause, Failure};

type Reply = Response<UnsyncBoxBody<Bytes, io::Error>>;

/// These describe one connection, and the other side has its own.
const HOP_BY_HOP: [&str; 9] = [
    "connection",
    "keep-alive",
    "proxy-connection",
    "proxy-authenticate",
    "proxy-authorization",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

pub struct Proxy {
    upstream: Url,
    client: reqwest::Client,
    notes: Notes,
    exchanges: AtomicU64,
}

/// One exchange's line to the recorder.
#[derive(Clone)]
struct Teller {
    exchange: u64,
    notes: Notes,
}

impl Teller {
    fn tell(&self, note: Note) {
        let _ = self
            .notes
            .send((self.exchange, SystemTime::now().into(), note));
    }
}

/// Tells how the exchange ended. If nothing else is known when it is dropped, the client hung up.
struct Farewell {
    teller: Teller,
    failure: Option<Failure>,
    /// How much of a body of stated length is still to come.
    awaited: Option<u64>,
}

impl Drop for Farewell {
    fn drop(&mut self) {
        self.teller.tell(Note::Ended(
            self.failure.take().filter(|_| self.awaited != Some(0)),
        ));
    }
}

fn end_to_end(mut headers: HeaderMap) -> HeaderMap {
    let named: Vec<_> = headers
        .get_all(header::CONNECTION)
        .iter()
        .filter_map(|value| value.to_str().ok())
        .flat_map(|list| list.split(','))
        .map(|name| name.trim().to_owned())
        .collect();
    named
        .iter()
        .map(String::as_str)
        .chain(HOP_BY_HOP)
        .for_each(|name| drop(headers.remove(name)));
    headers
}

/// A web page can reach loopback too. It gives itself away by its `Origin`, or after DNS rebinding by its `Host`.
fn is_from_a_local_program(request: &Request<Incoming>) -> bool {
    let host = request
        .headers()
        .get(header::HOST)
        .and_then(|host| Url::parse(&format!("http://{}", host.to_str().ok()?)).ok());
    let is_from_a_page = request
        .headers()
        .get("sec-fetch-site")
        .is_some_and(|site| site != "none");
    let is_foreign = |origin: &header::HeaderValue| {
        origin
            .to_str()
            .ok()
            .and_then(|origin| Url::parse(origin).ok())
            .map(|url| url.origin())
            != host.as_ref().map(Url::origin)
    };
    host.as_ref().is_some_and(is_loopback)
        && !is_from_a_page
        && !request
            .headers()
            .get_all(header::ORIGIN)
            .iter()
            .any(is_foreign)
}

fn api_error(status: StatusCode, kind: &str, message: &str) -> Reply {
    let body = serde_json::json!({ "type": "error", "error": { "type": kind, "message": format!("counsel tap: {message}") } });
    let mut reply = Response::new(
        Full::from(body.to_string())
            .map_err(|never| match never {})
            .boxed_unsync(),
    );
    *reply.status_mut() = status;
    reply.headers_mut().insert(
        header::CONTENT_TYPE,
        header::HeaderValue::from_static("application/json"),
    );
    reply
}

impl Proxy {
    pub fn new(upstream: Url, client: reqwest::Client, notes: Notes) -> Self {
        Self {
            upstream,
            client,
            notes,
            exchanges: AtomicU64::new(0),
        }
    }

    pub async fn serve(self: Arc<Self>, listener: tokio::net::TcpListener) {
        loop {
            let Ok((socket, _)) = listener.accept().await else {
                // Most likely out of descriptors, which only time can cure.
                tokio::time::sleep(Duration::from_millis(20)).await;
                continue;
            };
            let _ = socket.set_nodelay(true);
            let proxy = self.clone();
            let service = hyper::service::service_fn(move |request| proxy.clone().forward(request));
            let mut server = hyper::server::conn::http1::Builder::new();
            tokio::spawn(
                server
                    .auto_date_header(false)
                    .serve_connection(hyper_util::rt::TokioIo::new(socket), service),
            );
        }
    }

    async fn forward(self: Arc<Self>, request: Request<Incoming>) -> Result<Reply, Infallible> {
        if !is_from_a_local_program(&request) || request.uri().authority().is_some() {
            return Ok(api_error(
                StatusCode::FORBIDDEN,
                "permission_error",
                "only local programs may use the tap, and only for its one upstream",
            ));
        }
        let (head, body) = request.into_parts();
        // Only the path and the query are the client's to choose.
        let mut url = self.upstream.clone();
        url.set_path(&format!(
            "{}{}",
            self.upstream.path().trim_end_matches('/'),
            head.uri.path()
        ));
        url.set_query(head.uri.query().or(self.upstream.query()));
        let mut headers = end_to_end(head.headers);
        headers.remove(header::HOST);

        let teller = Teller {
            exchange: self.exchanges.fetch_add(1, Ordering::Relaxed),
            notes: self.notes.clone(),
        };
        teller.tell(Note::Began {
            method: head.method.clone(),
            path: head.uri.path().to_owned(),
            headers: headers.clone(),
        });
        let mut farewell = Farewell {
            teller: teller.clone(),
            failure: Some(Failure::new(Cause::Cancelled, "the client hung up")),
            awaited: None,
        };
        let mut outgoing = self.client.request(head.method, url).headers(headers);
        if !body.is_end_stream() {
            let teller = teller.clone();
            outgoing = outgoing.body(reqwest::Body::wrap_stream(
                body.into_data_stream()
                    .inspect_ok(move |chunk| teller.tell(Note::Sent(chunk.clone()))),
            ));
        }
        let response = match outgoing.send().await {
            Ok(response) => response,
            Err(error) => {
                let failure = farewell.failure.insert(no_response(&self.upstream, error));
                let message = format!("cannot reach the upstream {}", failure.message);
                return Ok(api_error(StatusCode::BAD_GATEWAY, "api_error", &message));
            }
        };
        let (status, headers) = (response.status(), end_to_end(response.headers().clone()));
        teller.tell(Note::Head {
            status: status.as_u16(),
            headers: headers.clone(),
        });
        farewell.awaited = response.content_length();
        let chunks = stream::unfold(
            (Bursts::new(response), farewell),
            |(mut bursts, mut farewell)| async move {
                let chunk = match bursts.next().await {
                    Some(Ok(chunk)) => {
                        farewell.teller.tell(Note::Received(chunk.clone()));
                        farewell.awaited = farewell
                            .awaited
                            .map(|awaited| awaited.saturating_sub(chunk.len() as u64));
                        Ok(chunk)
                    }
                    Some(Err(error)) => {
                        let cause = root_cause(error);
                        farewell.failure = Some(Failure::new(Cause::Dropped, &cause));
                        // The server drops what it has not yet written when a body fails.
                        tokio::time::sleep(Duration::from_millis(5)).await;
                        Err(io::Error::other(cause))
                    }
                    None => {
                        farewell.failure.take();
                        return None;
                    }
                };
                Some((chunk, (bursts, farewell)))
            },
        );
        let mut reply =
            Response::new(StreamBody::new(chunks.map_ok(Frame::data).fuse()).boxed_unsync());
        (*reply.status_mut(), *reply.headers_mut()) = (status, headers);
        Ok(reply)
    }
}
