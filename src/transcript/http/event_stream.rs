//! AWS's binary event stream, in which Bedrock wraps the API's stream events.
//!
//! A frame is its length, its headers' length and a checksum, four bytes each; then the headers,
//! a JSON payload, and another checksum. An event is the base64 in the payload's `bytes`.

use super::recorded::from_base64;
use crate::json;
use crate::model::sse::MAX_RECORD;

const PRELUDE: usize = 12;
const CHECKSUM: usize = 4;

/// The bytes are not frames.
pub struct BadFrame;

/// Bytes in, the JSON of each event out.
#[derive(Default)]
pub struct Decoder {
    unfinished: Vec<u8>,
}

impl Decoder {
    pub fn push(&mut self, bytes: &[u8], emit: &mut impl FnMut(&str)) -> Result<(), BadFrame> {
        self.unfinished.extend_from_slice(bytes);
        let mut rest = self.unfinished.as_slice();

        while let (Some(length), Some(headers_length)) = (number_at(rest, 0), number_at(rest, 4)) {
            if length > MAX_RECORD || length < PRELUDE + headers_length + CHECKSUM {
                return Err(BadFrame);
            }
            let Some((frame, after)) = rest.split_at_checked(length) else {
                break;
            };

            let payload = &frame[PRELUDE + headers_length..length - CHECKSUM];
            emit(&event_in(&String::from_utf8_lossy(payload)));
            rest = after;
        }

        let used = self.unfinished.len() - rest.len();
        self.unfinished.drain(..used);
        Ok(())
    }
}

fn number_at(bytes: &[u8], offset: usize) -> Option<usize> {
    let digits = bytes.get(offset..)?.first_chunk()?;
    Some(u32::from_be_bytes(*digits) as usize)
}

/// A payload with no event is an exception, which becomes the API's `error` event.
fn event_in(payload: &str) -> String {
    if let Some(encoded) = json::text_field(payload, "bytes") {
        return String::from_utf8_lossy(&from_base64(&encoded)).into_owned();
    }

    let message = json::text_field(payload, "message").unwrap_or(payload.into());
    let error = serde_json::json!({ "type": "api_error", "message": message });
    serde_json::json!({ "type": "error", "error": error }).to_string()
}
