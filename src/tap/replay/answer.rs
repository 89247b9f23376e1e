//! A recorded response as HTTP, streamed or whole, whichever way it was recorded.

use std::io;

use hyper::StatusCode;
use hyper::header::{CONTENT_TYPE, HeaderMap, HeaderValue};

use super::events;
use crate::json;
use crate::model::headers::REPLAYED_REQUEST_ID;
use crate::model::{Cause, ExchangeId, Failure};
use crate::tap::error_body;
use crate::transcript::Transcript;

const JSON: &str = "application/json";
const EVENT_STREAM: &str = "text/event-stream; charset=utf-8";
const OVERLOADED: u16 = 529;

/// A whole HTTP response.
pub struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: String,
}

impl Answer {
    fn new(status: StatusCode, content_type: &'static str, body: String) -> Self {
        let mut headers = HeaderMap::new();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
        headers.insert("request-id", HeaderValue::from_static(REPLAYED_REQUEST_ID));
        Self {
            status,
            headers,
            body,
        }
    }

    /// The tap's own error, which no client should try again.
    pub fn refusal(status: StatusCode, message: &str) -> Self {
        let body = error_body(error_type(status), &format!("counsel tap: {message}"));
        let mut answer = Self::new(status, JSON, body);
        answer
            .headers
            .insert("x-should-retry", HeaderValue::from_static("false"));
        answer
    }

    pub(super) fn recorded(
        transcript: &Transcript,
        id: ExchangeId,
        is_streamed: bool,
    ) -> io::Result<Self> {
        let exchange = &transcript.conversation[id];
        let failure = exchange.failure();
        if let Some(failure) = failure
            && (failure.cause == Cause::Rejected || !is_streamed)
        {
            return Ok(Self::failed(failure));
        }

        let message = || transcript.conversation.response_json(id, &transcript.store);
        if !is_streamed {
            return Ok(Self::new(
                StatusCode::OK,
                JSON,
                json::one_line(&message()?).into_owned(),
            ));
        }

        let recorded = transcript.wire_events(exchange)?;
        let mut events: Vec<_> = recorded.into_iter().map(|(_, event)| event).collect();
        if events.is_empty() {
            events = events::of_message(&message()?);
        }
        Ok(Self::new(
            StatusCode::OK,
            EVENT_STREAM,
            events::to_sse(&events),
        ))
    }

    /// A recorded error again. A client that retries it need not wait, and gets what was recorded next.
    fn failed(failure: &Failure) -> Self {
        let status = match failure.cause {
            Cause::Rejected => failure.status.unwrap_or_default(),
            Cause::ErrorEvent if failure.code.as_deref() == Some("overloaded_error") => OVERLOADED,
            Cause::ErrorEvent => StatusCode::INTERNAL_SERVER_ERROR.as_u16(),
            _ => {
                let problem =
                    "the recorded response to this request broke off, so it can only be streamed";
                return Self::refusal(StatusCode::BAD_REQUEST, problem);
            }
        };
        let status = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);

        // The code is the error's type, unless the API gave a more exact one.
        let kind = failure
            .code
            .as_deref()
            .filter(|code| code.ends_with("_error"));
        let body = error_body(kind.unwrap_or(error_type(status)), &failure.message);
        let mut answer = Self::new(status, JSON, body);
        answer
            .headers
            .insert("retry-after-ms", HeaderValue::from_static("1"));
        answer
    }
}

fn error_type(status: StatusCode) -> &'static str {
    match status.as_u16() {
        401 => "authentication_error",
        402 => "billing_error",
        403 => "permission_error",
        404 => "not_found_error",
        413 => "request_too_large",
        429 => "rate_limit_error",
        OVERLOADED => "overloaded_error",
        500.. => "api_error",
        _ => "invalid_request_error",
    }
}
