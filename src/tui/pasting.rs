//! Reading the desktop's clipboard, for what a terminal cannot paste.

use std::io::Cursor;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use arboard::Error::ContentNotAvailable;
use image::{DynamicImage, ImageFormat, RgbaImage};

use super::clipboard::has_desktop;
use crate::chat::Attachment;
use crate::chat::attach::AttachmentReader;
use crate::model::images::{MAX_BASE64_BYTES, MAX_SIDE};

const UNREADABLE: &str = "cannot read the clipboard";

/// What the clipboard holds.
#[derive(Clone, Debug)]
pub enum Clip {
    Image(RgbaImage),
    /// As a file manager copies them.
    Files(Vec<PathBuf>),
    Text(String),
}

/// This may wait some seconds for a program that does not answer.
pub fn read() -> Result<Clip> {
    ensure!(
        has_desktop(),
        "there is no display, and so no clipboard to read; /attach adds an image from a file"
    );
    let mut clipboard = arboard::Clipboard::new().context(UNREADABLE)?;

    // These are first, because a copied file may come with a picture of its icon.
    if let Ok(files) = clipboard.get().file_list()
        && !files.is_empty()
    {
        return Ok(Clip::Files(files));
    }

    let image_error = match clipboard.get_image() {
        Ok(image) => return pixels_of(image).map(Clip::Image),
        Err(error) => error,
    };
    match (clipboard.get_text(), image_error) {
        (Ok(text), _) if !text.is_empty() => Ok(Clip::Text(text.replace("\r\n", "\n"))),
        (_, ContentNotAvailable) => {
            bail!("the clipboard holds no image that can be read; /attach adds one from a file")
        }
        (_, error) => Err(error).context(UNREADABLE),
    }
}

fn pixels_of(image: arboard::ImageData) -> Result<RgbaImage> {
    let width = image.width.try_into()?;
    let height = image.height.try_into()?;
    RgbaImage::from_raw(width, height, image.bytes.into_owned()).context(UNREADABLE)
}

/// What the clipboard held, ready for the prompt.
pub enum Pasted {
    Image(Attachment),
    Files(Vec<PathBuf>),
    Text(String),
}

impl Pasted {
    pub fn of(clip: Clip) -> Result<Self> {
        Ok(match clip {
            Clip::Image(pixels) => {
                let png = Png::of(pixels)?;
                Self::Image(AttachmentReader::default().read_bytes(png.name, &png.bytes)?)
            }
            Clip::Files(paths) => Self::Files(paths),
            Clip::Text(text) => Self::Text(text),
        })
    }
}

/// An image as the API takes it.
struct Png {
    /// What to call it, with its size in pixels.
    name: String,
    bytes: Vec<u8>,
}

impl Png {
    /// There is no file that the user could shrink, so an image is halved until it is within the API's limits.
    fn of(pixels: RgbaImage) -> Result<Self> {
        let mut image = DynamicImage::from(pixels);
        let mut note = "";

        loop {
            let width = image.width();
            let height = image.height();
            let longest_side = width.max(height);

            if longest_side as usize <= MAX_SIDE {
                let mut bytes = Vec::new();
                image.write_to(Cursor::new(&mut bytes), ImageFormat::Png)?;
                if bytes.len().div_ceil(3) * 4 <= MAX_BASE64_BYTES {
                    let name = format!("clipboard image, {note}{width}×{height}");
                    return Ok(Self { name, bytes });
                }
            }

            image = image.thumbnail(longest_side / 2, longest_side / 2);
            note = "reduced to ";
        }
    }
}
