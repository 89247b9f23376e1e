//! About how many tokens a block is, going by its size alone.

use crate::catalog::Catalog;
use crate::model::{Entry, Kind, Marks};

/// About what an image comes to once the API has scaled it down.
pub const IMAGE_TOKENS: u64 = 1600;
/// The keys and ids of a call's or a result's JSON, which the model does not read as such.
const TOOL_FRAME_BYTES: usize = 70;

/// Estimates a block's tokens from its size. Zero for a notice. Any other block has at least one token.
pub fn estimate_tokens(catalog: &Catalog, model: &str, block: &Entry) -> u64 {
    let images = block.skeleton.marks.image_count() as u64;
    if images > 0 {
        let text_bytes = block.skeleton.beside_images.bytes();
        return images * IMAGE_TOKENS + catalog.estimate_tokens(Some(model), text_bytes);
    }

    let bytes = match block.kind() {
        Kind::Notice(_) => return 0,
        // The signature is the same thinking again, encrypted.
        Kind::Thinking => block.size() / 2,
        // It is base64, which takes four characters for three bytes.
        Kind::Result(_) if block.is(Marks::ENCRYPTED) => block.size() * 3 / 4,
        Kind::Call(_) | Kind::Result(_) => block.size().saturating_sub(TOOL_FRAME_BYTES),
        _ => block.size(),
    };
    catalog.estimate_tokens(Some(model), bytes).max(1)
}
