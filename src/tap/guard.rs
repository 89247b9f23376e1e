//! Keeping web pages away from the tap, and each connection's headers to itself.

use hyper::header::{self, HeaderMap, HeaderValue};
use reqwest::Url;

use crate::api::endpoint::is_loopback;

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

/// The headers that are meant for the other end.
pub fn end_to_end(mut headers: HeaderMap) -> HeaderMap {
    let mut named = Vec::new();
    for value in headers.get_all(header::CONNECTION) {
        let list = value.to_str().unwrap_or_default();
        named.extend(list.split(',').map(|name| name.trim().to_owned()));
    }

    for name in named.iter().map(String::as_str).chain(HOP_BY_HOP) {
        headers.remove(name);
    }
    headers
}

/// A web page can reach loopback too. It gives itself away by its `Origin`, or after DNS
/// rebinding by its `Host`.
pub fn is_from_a_local_program(headers: &HeaderMap) -> bool {
    let Some(host) = headers.get(header::HOST).and_then(host_url) else {
        return false;
    };

    let is_from_a_page = headers
        .get("sec-fetch-site")
        .is_some_and(|site| site != "none");
    let mut origins = headers.get_all(header::ORIGIN).iter();
    is_loopback(&host) && !is_from_a_page && origins.all(|origin| is_origin_of(origin, &host))
}

fn host_url(host: &HeaderValue) -> Option<Url> {
    Url::parse(&format!("http://{}", host.to_str().ok()?)).ok()
}

fn is_origin_of(origin: &HeaderValue, url: &Url) -> bool {
    let origin = Url::parse(origin.to_str().unwrap_or_default());
    origin.is_ok_and(|origin| origin.origin() == url.origin())
}
