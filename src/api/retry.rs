//! When a request is made again, and after how long.
//!
//! This follows the official SDKs, except that a server which stays silent is left to the user.

use std::time::Duration;

use reqwest::header::HeaderMap;

use crate::model::{Cause, Failure};

pub const MAX_RETRIES: u32 = 2;

/// Rate limits refill within a minute. A longer wait means that a quota is used up, and is the user's to decide on.
const MAX_WAIT: Duration = Duration::from_secs(120);
const FIRST_BACKOFF: Duration = Duration::from_millis(500);

/// Whether a failed request may be made again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Retry {
    Never,
    WithBackoff,
    /// The server said how long to wait.
    After(Duration),
}

impl Retry {
    /// For a request that got not even a status. A server that closes an idle connection causes a drop.
    pub fn for_no_response(failure: &Failure) -> Self {
        if failure.cause == Cause::Stalled {
            Self::Never
        } else {
            Self::WithBackoff
        }
    }

    pub fn for_response(headers: &HeaderMap, failure: &Failure) -> Self {
        let has_passing_status = matches!(failure.status, Some(408 | 409 | 429 | 500..));
        let is_futile = failure.code.as_deref() == Some("enforced_spend_limit_reached");
        let is_wanted = match header(headers, "x-should-retry") {
            Some("true") => true,
            Some("false") => false,
            _ => has_passing_status && !is_futile,
        };
        if !is_wanted {
            return Self::Never;
        }

        match seconds_to_wait(headers) {
            Some(seconds) if seconds > 0.0 => {
                Self::After(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
            }
            _ => Self::WithBackoff,
        }
    }

    /// The wait before the next try, given how many retries there have been. `None` if there is to be none.
    pub fn delay(self, retries: u32) -> Option<Duration> {
        if retries >= MAX_RETRIES {
            return None;
        }

        match self {
            Self::Never => None,
            Self::After(wait) => (wait <= MAX_WAIT).then_some(wait),
            Self::WithBackoff => {
                let jitter = 1.0 - fastrand::f64() / 4.0;
                Some((FIRST_BACKOFF * (1 << retries)).mul_f64(jitter))
            }
        }
    }

    /// What to tell the user if the server asked for a wait that is too long to sit through.
    pub fn too_long_a_wait(self) -> Option<String> {
        let Self::After(wait) = self else {
            return None;
        };
        if wait <= MAX_WAIT {
            return None;
        }

        let minutes = wait.as_secs().saturating_add(30) / 60;
        let wait = match minutes / 60 {
            0 => format!("{minutes} min"),
            hours => format!("{hours} h {} min", minutes % 60),
        };
        Some(format!(
            "the server asks for a wait of {wait} (retry-after)"
        ))
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    Some(headers.get(name)?.to_str().ok()?.trim())
}

fn seconds_to_wait(headers: &HeaderMap) -> Option<f64> {
    if let Some(milliseconds) = header(headers, "retry-after-ms")
        && let Ok(milliseconds) = milliseconds.parse::<f64>()
    {
        return Some(milliseconds / 1000.0);
    }

    let after = header(headers, "retry-after")?;
    if let Ok(seconds) = after.parse() {
        return Some(seconds);
    }

    let date = jiff::fmt::rfc2822::parse(after).ok()?.timestamp();
    Some(date.duration_since(jiff::Timestamp::now()).as_secs_f64())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Cause;

    fn retry(status: u16, headers: &[(&str, &str)], body: &str) -> Retry {
        let headers = headers
            .iter()
            .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
            .collect();
        let failure = Failure::from_body(Cause::Rejected, Some(status), body);
        Retry::for_response(&headers, &failure)
    }

    #[test]
    fn the_status_decides_unless_the_server_says_otherwise() {
        assert_eq!(retry(529, &[], ""), Retry::WithBackoff);
        assert_eq!(retry(400, &[], ""), Retry::Never);
        assert_eq!(
            retry(400, &[("x-should-retry", "true")], ""),
            Retry::WithBackoff
        );
        assert_eq!(retry(500, &[("x-should-retry", "false")], ""), Retry::Never);

        let capped = r#"{"error":{"type":"rate_limit_error","message":"m","details":{"error_code":"enforced_spend_limit_reached"}}}"#;
        assert_eq!(retry(429, &[], capped), Retry::Never);
        assert_eq!(Retry::WithBackoff.delay(MAX_RETRIES), None);
    }

    #[test]
    fn the_server_may_say_how_long_to_wait() {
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
    }

    #[test]
    fn a_long_wait_is_not_sat_through_however_it_is_written() {
        for wait in ["121", "1e300", "Fri, 01 Jan 2100 00:00:00 GMT"] {
            let retry = retry(429, &[("retry-after", wait)], "");

            assert_eq!(retry.delay(0), None, "{wait}");
            assert!(retry.too_long_a_wait().is_some(), "{wait}");
        }
    }
}
