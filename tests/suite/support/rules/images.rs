//! The made-up API's rules for images. It measures only PNGs.

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use super::{blocks, list, text};

const SIGNATURES: [(&[u8], &str); 4] = [
    (b"\x89PNG", "image/png"),
    (b"\xff\xd8", "image/jpeg"),
    (b"GIF8", "image/gif"),
    (b"RIFF", "image/webp"),
];

pub fn judge(body: &Value) -> Result<()> {
    let nested = blocks(body).flat_map(|block| list(&block["content"]));
    let mut sides = Vec::new();
    for block in blocks(body).chain(nested) {
        if block["type"] == "image" {
            sides.push(longest_side(&block["source"])?);
        }
    }

    let has_small_window = body["model"] == "claude-haiku-4-5";
    let limit = if has_small_window { 100 } else { 600 };
    ensure!(sides.len() <= limit, "too many images");

    let longest = sides.iter().copied().max().unwrap_or(0);
    ensure!(
        longest <= 8000,
        "image dimensions exceed max allowed size: 8000 pixels"
    );
    ensure!(
        longest <= 2000 || sides.len() <= 20,
        "image dimensions exceed max allowed size for many-image requests: 2000 pixels"
    );
    Ok(())
}

fn longest_side(source: &Value) -> Result<u32> {
    if source["type"] != "base64" {
        return Ok(0);
    }

    let data = text(&source["data"]);
    ensure!(!data.is_empty(), "image cannot be empty");
    ensure!(data.len() <= 10 << 20, "image exceeds 10 MB maximum");

    let bytes = STANDARD.decode(data).unwrap_or_default();
    let (_, media_type) = SIGNATURES
        .into_iter()
        .find(|(signature, _)| bytes.starts_with(signature))
        .context("Could not process image")?;
    ensure!(
        source["media_type"] == media_type,
        "Image does not match the provided media type"
    );
    if media_type != "image/png" {
        return Ok(0);
    }

    let size = bytes.get(16..24).context("Could not process image")?;
    let width = u32::from_be_bytes(size[..4].try_into()?);
    let height = u32::from_be_bytes(size[4..].try_into()?);
    Ok(width.max(height))
}
