//! Undoes a body's content encoding as it arrives. Only the recording needs this.

use std::cell::RefCell;
use std::io::{self, Write};
use std::rc::Rc;

use hyper::header::{CONTENT_ENCODING, CONTENT_LENGTH, HeaderMap};

use crate::model::sse::MAX_RECORD;

/// Takes the plain bytes, and refuses to let a small body swell without bound.
#[derive(Clone, Default)]
struct Plain(Rc<RefCell<Vec<u8>>>);

impl Write for Plain {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut plain = self.0.borrow_mut();
        if plain.len() + bytes.len() > MAX_RECORD {
            Err(io::Error::other("it is larger than the limit of 128 MB"))
        } else {
            plain.write(bytes)
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub struct Decompressor {
    decoder: io::Result<Box<dyn Write>>,
    plain: Plain,
    /// How much of a body of stated length is still to come.
    awaited: Option<usize>,
}

impl Decompressor {
    pub fn for_body(headers: &HeaderMap) -> Self {
        let (plain, encoding) = (
            Plain::default(),
            headers
                .get(CONTENT_ENCODING)
                .and_then(|name| name.to_str().ok()),
        );
        let sink = plain.clone();
        let decoder: io::Result<Box<dyn Write>> = match encoding
            .unwrap_or("identity")
            .trim()
            .to_ascii_lowercase()
            .as_str()
        {
            "identity" => Ok(Box::new(sink)),
            "gzip" | "x-gzip" => Ok(Box::new(flate2::write::MultiGzDecoder::new(sink))),
            "deflate" => Ok(Box::new(flate2::write::ZlibDecoder::new(sink))),
            "br" => Ok(Box::new(brotli_decompressor::DecompressorWriter::new(
                sink,
                1 << 16,
            ))),
            "zstd" => zstd::stream::write::Decoder::new(sink).map(|decoder| Box::new(decoder) as _),
            other => Err(io::Error::other(format!(
                "its encoding `{other}` is not known"
            ))),
        };
        Self {
            decoder,
            plain,
            awaited: headers
                .get(CONTENT_LENGTH)
                .and_then(|length| length.to_str().ok()?.parse().ok()),
        }
    }

    pub fn is_complete(&self) -> bool {
        self.awaited == Some(0)
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.awaited = self
            .awaited
            .map(|awaited| awaited.saturating_sub(bytes.len()));
        if let Some(error) = self.decoder.as_mut().ok().and_then(|decoder| {
            decoder
                .write_all(bytes)
                .and_then(|()| decoder.flush())
                .err()
        }) {
            self.decoder = Err(error);
        }
    }

    /// The plain bytes since the last call.
    pub fn take(&mut self) -> Vec<u8> {
        self.plain.0.take()
    }

    pub fn error(&self) -> Option<&io::Error> {
        self.decoder.as_ref().err()
    }
}
