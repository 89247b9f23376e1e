//! When a request is made again, and after how long. This follows the official SDKs.

use std::time::Duration;

use reqwest::header::HeaderMap;

use crate::model::Failure;

pub const MAX_RETRIES: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Retry {
    Never,
    WithBackoff,
    After(Duration),
}

impl Retry {
    pub fn for_response(headers: &HeaderMap, failure: &Failure) -> Self {
        let header = |name| {
            headers
                .get(name)
                .and_then(|value| value.to_str().ok())
                .map(str::trim)
        };
        let by_status = matches!(failure.status, Some(408 | 409 | 429 | 500..));
        let is_futile = failure.code.as_deref() == Some("enforced_spend_limit_reached");
        if !header("x-should-retry")
            .and_then(|value| value.parse().ok())
            .unwrap_or(by_status && !is_futile)
        {
            return Self::Never;
        }
        let until_date = |date| {
            Some(
                jiff::fmt::rfc2822::parse(date)
                    .ok()?
                    .timestamp()
                    .duration_since(jiff::Timestamp::now())
                    .as_secs_f64(),
            )
        };
        let seconds = (header("retry-after-ms")
            .and_then(|ms| ms.parse().ok())
            .map(|ms: f64| ms / 1000.0))
        .or_else(|| {
            header("retry-after").and_then(|after| after.parse().ok().or_else(|| until_date(after)))
        });
        let wait = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        wait.filter(|wait| !wait.is_zero())
            .map_or(Self::WithBackoff, Self::After)
    }

    /// The wait before the next try, given how many retries there have been.
    pub fn delay(self, retries: u32) -> Option<Duration> {
        match self {
            _ if retries >= MAX_RETRIES => None,
            Self::Never => None,
            Self::After(wait) => Some(wait),
            Self::WithBackoff => {
                Some(Duration::from_millis(500 << retries).mul_f64(1.0 - fastrand::f64() / 4.0))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Cause;

    #[test]
    fn status_and_headers_decide() {
        let retry = |status, headers: &[(&'static str, &str)], body| {
            let headers = headers
                .iter()
                .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
                .collect();
            Retry::for_response(
                &headers,
                &Failure::from_body(Cause::Rejected, Some(status), body),
            )
        };
        assert_eq!(retry(529, &[], ""), Retry::WithBackoff);
        assert_eq!(retry(400, &[], ""), Retry::Never);
        assert_eq!(
            retry(400, &[("x-should-retry", "true")], ""),
            Retry::WithBackoff
        );
        assert_eq!(retry(500, &[("x-should-retry", "false")], ""), Retry::Never);
        assert_eq!(
            retry(429, &[("retry-after", "1.5")], ""),
            Retry::After(Duration::from_millis(1500))
        );
        assert_eq!(
            retry(429, &[("retry-after", "9"), ("retry-after-ms", "20")], ""),
            Retry::After(Duration::from_millis(20))
        );
        assert_eq!(
            retry(429, &[("retry-after", "Mon, 01 Jan 2001 00:00:00 GMT")], ""),
            Retry::WithBackoff
        );
        let capped = r#"{"error":{"type":"rate_limit_error","message":"m","details":{"error_code":"enforced_spend_limit_reached"}}}"#;
        assert_eq!(retry(429, &[], capped), Retry::Never);
        assert_eq!(Retry::WithBackoff.delay(MAX_RETRIES), None);
    }
}
