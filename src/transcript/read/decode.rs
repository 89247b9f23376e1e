//! From a file's bytes to its text.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

const GZIP: &[u8] = &[0x1f, 0x8b];
const ZSTD: &[u8] = &[0x28, 0xb5, 0x2f, 0xfd];

/// Whether a file that starts with these bytes is compressed.
pub fn is_compressed(start: &[u8]) -> bool {
    start.starts_with(GZIP) || start.starts_with(ZSTD)
}

/// The text as UTF-8: out of gzip or zstd, and out of any encoding that a byte order mark announces.
///
/// Nothing is read before the first read of the result, so a silent pipe does not block its caller.
pub fn decoded<R: Read>(bytes: R) -> impl Read {
    let decompressed = Decompressed::Unexamined(Some(BufReader::new(bytes)));
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(decompressed)
}

enum Decompressed<R> {
    /// It is empty only after a failure to look at the first bytes.
    Unexamined(Option<BufReader<R>>),
    Plain(BufReader<R>),
    Gzip(Box<MultiGzDecoder<BufReader<R>>>),
    Zstd(zstd::Decoder<'static, BufReader<R>>),
}

impl<R: Read> Decompressed<R> {
    fn examine(mut bytes: BufReader<R>) -> io::Result<Self> {
        let start = bytes.fill_buf()?;
        if start.starts_with(GZIP) {
            Ok(Self::Gzip(Box::new(MultiGzDecoder::new(bytes))))
        } else if start.starts_with(ZSTD) {
            Ok(Self::Zstd(zstd::Decoder::with_buffer(bytes)?))
        } else {
            Ok(Self::Plain(bytes))
        }
    }
}

impl<R: Read> Read for Decompressed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Unexamined(bytes) => {
                let Some(bytes) = bytes.take() else {
                    return Ok(0);
                };
                *self = Self::examine(bytes)?;
                self.read(buffer)
            }
            Self::Plain(text) => text.read(buffer),
            Self::Gzip(text) => text.read(buffer),
            Self::Zstd(text) => text.read(buffer),
        }
    }
}
