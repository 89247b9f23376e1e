//! The API's rules for images: for each on its own, and for all those of one request.
//!
//! Only an image's header is decoded, however large it is.

mod base64_reader;
mod blocks;

use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};

use imagesize::ImageType;

pub use blocks::{ResultContent, SoundImages, images_in, with_images_fixed};

use crate::json;
use base64_reader::{Base64Reader, WINDOW, base64_text};

/// The most base64 that one image may take, in bytes.
pub const MAX_BASE64_BYTES: usize = 10 << 20;
/// The longest side of any image, in pixels.
pub const MAX_SIDE: usize = 8000;
/// With more images than this, a request is held to [`MAX_SIDE_AMONG_MANY`].
pub const MANY_IMAGES: usize = 20;
pub const MAX_SIDE_AMONG_MANY: usize = 2000;

/// How many images one request may hold, given the model's context window if that is known.
pub fn max_images(context_window: Option<u64>) -> usize {
    match context_window {
        Some(..=200_000) => 100,
        _ => 600,
    }
}

/// Why the API rejects an image, or the images of a request.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ImageError {
    #[error("an image has no data")]
    Empty,
    #[error("an image is damaged, or is not a JPEG, PNG, GIF or WebP")]
    Undecodable,
    #[error("an image's media_type is {stated:?}, but its data is {actual}")]
    WrongMediaType {
        stated: String,
        actual: &'static str,
    },
    #[error(
        "an image takes {base64_bytes} bytes as base64, and the limit is 10 MB (7.5 MB on disk)"
    )]
    TooLarge { base64_bytes: usize },
    #[error("an image is {side} pixels on a side, and the limit is {MAX_SIDE}")]
    TooWide { side: usize },
    #[error(
        "an image is {side} pixels on a side, and the limit is {MAX_SIDE_AMONG_MANY} once a conversation holds more than {MANY_IMAGES} images"
    )]
    TooWideAmongMany { side: usize },
    #[error("the conversation holds {count} images, and a request to this model takes {limit}")]
    TooMany { count: usize, limit: usize },
}

/// What the rules need to know of one image.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Image {
    /// The type that its bytes show. `None` for an image given by URL or file id.
    pub media_type: Option<&'static str>,
    /// In pixels, or 0 if it is not known.
    pub longest_side: usize,
    /// What is wrong with it, whatever else the request holds.
    pub error: Option<ImageError>,
}

/// Checks all the images of a request: those of every turn, inside tool results too.
pub fn check_request(images: &[Image], limit: usize) -> Result<(), ImageError> {
    if let Some(error) = images.iter().find_map(|image| image.error.clone()) {
        return Err(error);
    }

    let count = images.len();
    if count > limit {
        return Err(ImageError::TooMany { count, limit });
    }

    let side = longest_side(images);
    if count > MANY_IMAGES && side > MAX_SIDE_AMONG_MANY {
        return Err(ImageError::TooWideAmongMany { side });
    }
    Ok(())
}

/// The longest side of any of the images.
pub fn longest_side(images: &[Image]) -> usize {
    let sides = images.iter().map(|image| image.longest_side);
    sides.max().unwrap_or(0)
}

impl Image {
    /// Reads a file's bytes. `None` if they do not begin like any format that the API takes.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let media_type = media_type_of(imagesize::image_type(bytes).ok()?)?;
        let image = Self::decode(Cursor::new(bytes), bytes.len());
        Some(Self {
            media_type: Some(media_type),
            ..image
        })
    }

    /// Reads the `source` of an image block.
    pub fn from_source(source: &str) -> Self {
        let fields = json::fields(source);
        let text = |name| json::find(&fields, name).and_then(json::string);
        if text("type").is_some_and(|kind| kind != "base64") {
            return Self::default();
        }

        let data = base64_text(json::find(&fields, "data").unwrap_or_default());
        if data.is_empty() {
            return Self::invalid(ImageError::Empty);
        }

        let reader = Base64Reader::new(&data);
        let len = reader.len();
        let mut image = Self::decode(BufReader::with_capacity(WINDOW, reader), len);

        let stated = text("media_type").unwrap_or_default();
        if let Some(actual) = image.media_type
            && image.error.is_none()
            && actual != stated
        {
            let stated = stated.into_owned();
            image.error = Some(ImageError::WrongMediaType { stated, actual });
        }
        image
    }

    /// Whether it can be sent, if need be with its media type corrected.
    pub fn is_usable(&self) -> bool {
        matches!(self.error, None | Some(ImageError::WrongMediaType { .. }))
    }

    fn invalid(error: ImageError) -> Self {
        Self {
            error: Some(error),
            ..Self::default()
        }
    }

    fn decode(reader: impl BufRead + Seek, len: usize) -> Self {
        let Some(mut image) = Self::read_header(reader, len as u64) else {
            return Self::invalid(ImageError::Undecodable);
        };

        let base64_bytes = len.div_ceil(3) * 4;
        let side = image.longest_side;
        if base64_bytes > MAX_BASE64_BYTES {
            image.error = Some(ImageError::TooLarge { base64_bytes });
        } else if side > MAX_SIDE {
            image.error = Some(ImageError::TooWide { side });
        }
        image
    }

    fn read_header(mut reader: impl BufRead + Seek, len: u64) -> Option<Self> {
        let format = imagesize::reader_type(&mut reader).ok()?;
        let size = format.reader_size(&mut reader).ok()?;
        if size.width == 0 || size.height == 0 {
            return None;
        }
        if format == ImageType::Png && is_png_cut_off(&mut reader, len).ok()? {
            return None;
        }

        // Base64 that some program shortened tends to end in a remark, which does not decode.
        reader.seek(SeekFrom::End(-1)).ok()?;
        reader.read_exact(&mut [0]).ok()?;

        Some(Self {
            media_type: Some(media_type_of(format)?),
            longest_side: size.width.max(size.height),
            error: None,
        })
    }
}

fn media_type_of(format: ImageType) -> Option<&'static str> {
    match format {
        ImageType::Jpeg => Some("image/jpeg"),
        ImageType::Png => Some("image/png"),
        ImageType::Gif => Some("image/gif"),
        ImageType::Webp => Some("image/webp"),
        _ => None,
    }
}

/// Steps from chunk to chunk, to see whether the pixel data claims more bytes than there are.
fn is_png_cut_off(reader: &mut (impl Read + Seek), len: u64) -> io::Result<bool> {
    const SIGNATURE: u64 = 8;
    /// A chunk's length, name and checksum.
    const FRAME: u64 = 12;

    let mut at = SIGNATURE;
    while at + FRAME <= len {
        let mut length = [0; 4];
        let mut name = [0; 4];
        reader.seek(SeekFrom::Start(at))?;
        reader.read_exact(&mut length)?;
        reader.read_exact(&mut name)?;

        at += FRAME + u64::from(u32::from_be_bytes(length));
        match &name {
            b"IDAT" if at > len => return Ok(true),
            b"IEND" => break,
            _ => {}
        }
    }
    Ok(false)
}
