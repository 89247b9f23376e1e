//! Undoes a body's content encoding as it arrives.

use std::cell::RefCell;
use std::io::{self, Write};
use std::rc::Rc;

use crate::model::sse::MAX_RECORD;

/// Takes the plain bytes, and refuses to let a small body swell without bound.
#[derive(Clone, Default)]
struct Plain(Rc<RefCell<Vec<u8>>>);

impl Write for Plain {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut plain = self.0.borrow_mut();
        if plain.len() + bytes.len() > MAX_RECORD {
            return Err(io::Error::other("it is larger than the limit of 128 MB"));
        }
        plain.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Encoded bytes in, plain bytes out. After an error it takes no more.
pub struct Decompressor {
    decoder: io::Result<Box<dyn Write>>,
    plain: Plain,
}

impl Decompressor {
    /// `encoding` is the `content-encoding` header.
    pub fn new(encoding: Option<&str>) -> Self {
        let plain = Plain::default();
        let encoding = encoding.unwrap_or("identity").trim().to_ascii_lowercase();
        Self {
            decoder: decoder(&encoding, plain.clone()),
            plain,
        }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        if let Ok(decoder) = &mut self.decoder
            && let Err(error) = decoder.write_all(bytes).and_then(|()| decoder.flush())
        {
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

fn decoder(encoding: &str, plain: Plain) -> io::Result<Box<dyn Write>> {
    Ok(match encoding {
        "identity" => Box::new(plain),
        "gzip" | "x-gzip" => Box::new(flate2::write::MultiGzDecoder::new(plain)),
        "deflate" => Box::new(flate2::write::ZlibDecoder::new(plain)),
        "br" => Box::new(brotli_decompressor::DecompressorWriter::new(plain, 1 << 16)),
        "zstd" => Box::new(zstd::stream::write::Decoder::new(plain)?),
        other => {
            return Err(io::Error::other(format!(
                "its encoding `{other}` is not known"
            )));
        }
    })
}
