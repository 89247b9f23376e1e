//! Made-up image files, and blocks that hold them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use counsel::tui::Clip;
use image::{Rgba, RgbaImage};
use serde_json::{Value, json};

fn chunk(name: &str, data: &[u8]) -> Vec<u8> {
    let length = (data.len() as u32).to_be_bytes();
    [&length, name.as_bytes(), data, &[0; 4]].concat()
}

/// A PNG with sound chunks around `pixel_bytes` of filler.
pub fn png(width: u32, height: u32, pixel_bytes: usize) -> Vec<u8> {
    let size = [width.to_be_bytes(), height.to_be_bytes()].concat();
    let header = [&size[..], &[8, 0, 0, 0, 0]].concat();
    [
        b"\x89PNG\r\n\x1a\n".to_vec(),
        chunk("IHDR", &header),
        chunk("IDAT", &vec![0xff; pixel_bytes]),
        chunk("IEND", &[]),
    ]
    .concat()
}

/// A JPEG whose size comes after 60,000 bytes of metadata, as in a photo.
pub fn jpeg(width: u16, height: u16) -> Vec<u8> {
    [
        &b"\xff\xd8\xff\xe1"[..],
        &60_002_u16.to_be_bytes(),
        &[7; 60_000],
        b"\xff\xc0\x00\x0b\x08",
        &height.to_be_bytes(),
        &width.to_be_bytes(),
        b"\x01\x01\x11\x00\xff\xd9",
    ]
    .concat()
}

pub fn image(media_type: &str, bytes: &[u8]) -> Value {
    let data = STANDARD.encode(bytes);
    json!({ "type": "image", "source": { "type": "base64", "media_type": media_type, "data": data } })
}

/// A sound image block of this width.
pub fn screenshot(width: u32) -> Value {
    image("image/png", &png(width, 10, 30))
}

/// What a clipboard holds after a screenshot.
pub fn clip(width: u32, height: u32) -> Clip {
    Clip::Image(RgbaImage::from_fn(width, height, |x, y| {
        Rgba([x as u8, y as u8, 7, 255])
    }))
}
