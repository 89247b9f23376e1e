//! From an HTTP request to the body that is looked up.

use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use hyper::StatusCode;
use hyper::header::CONTENT_ENCODING;
use hyper::http::request::Parts;

use super::{Answer, Recording};
use crate::api::endpoint::text_headers;
use crate::json;
use crate::model::secrets::Secrets;
use crate::tap::recorder::header;
use crate::transcript::http::{Decompressor, Route};

/// Reading the recording happens on another thread, and holds up no other connection's bytes.
pub async fn respond(recording: Arc<Mutex<Recording>>, head: Parts, body: Bytes) -> Answer {
    let answer = tokio::task::spawn_blocking(move || answer(&recording, &head, &body));
    answer.await.unwrap_or_else(|error| {
        Answer::refusal(StatusCode::INTERNAL_SERVER_ERROR, &error.to_string())
    })
}

fn answer(recording: &Mutex<Recording>, head: &Parts, body: &[u8]) -> Answer {
    let path = head.uri.path();
    let route = Route::of(head.method.as_str(), path).filter(|route| !route.is_foreign);
    let Some(route) = route else {
        return Answer::refusal(
            StatusCode::NOT_FOUND,
            "a replay answers only requests for a Message",
        );
    };
    if path.ends_with("/invoke-with-response-stream") {
        return Answer::refusal(
            StatusCode::BAD_REQUEST,
            "a replay cannot stream in Bedrock's format",
        );
    }

    let mut plain = Decompressor::new(header(&head.headers, CONTENT_ENCODING));
    plain.push(body);
    if let Some(error) = plain.error() {
        return Answer::refusal(
            StatusCode::BAD_REQUEST,
            &format!("cannot read the request: {error}"),
        );
    }

    // The recording has its client's credentials masked, and so must what is compared with it.
    let secrets = Secrets::from_headers(text_headers(&head.headers));
    let body = plain.take();
    let mut body = secrets.mask_json(&json::text_of_body(&body)).into_owned();
    if let Some(model) = &route.model
        && json::field(&body, "model").is_none()
    {
        body = json::with_field(&body, "model", &json::quote(model));
    }

    let is_streamed = json::field(&body, "stream") == Some("true");
    let mut recording = recording.lock().unwrap_or_else(PoisonError::into_inner);
    recording.answer(&body, is_streamed)
}
