//! Which HTTP headers may be kept.

use super::json;

/// Headers are recorded by allow-list, because a gateway may take its credential under any name.
pub fn is_recordable_header(name: &str) -> bool {
    const NAMES: [&str; 12] = [
        "anthropic-beta",
        "anthropic-version",
        "content-encoding",
        "content-type",
        "date",
        "request-id",
        "retry-after",
        "retry-after-ms",
        "server",
        "user-agent",
        "via",
        "x-should-retry",
    ];
    NAMES.contains(&name)
        || name.starts_with("anthropic-ratelimit-")
        || name.starts_with("anthropic-priority-")
}

/// The recordable headers as a JSON object.
pub fn recordable_headers<'a>(headers: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let mut kept: Vec<(String, String)> = Vec::new();
    for (name, value) in headers
        .into_iter()
        .map(|(name, value)| (name.to_ascii_lowercase(), value))
    {
        match kept.iter_mut().find(|header| header.0 == name) {
            Some((_, earlier)) => earlier.extend([",", value]),
            None if is_recordable_header(&name) => kept.push((name, value.to_owned())),
            None => {}
        }
    }
    json::object(kept.iter().map(|(name, value)| (name, json::quote(value))))
}
