//! Images and documents.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;

use super::object::Object;
use super::{Look, View, muted_section};
use crate::json;
use crate::model::{Bodies, Conversation, EntryId};
use crate::present::rows;
use crate::text::{Section, figures};

/// This much Base64 holds the header of nearly any image.
const HEADER_LEN: usize = 4096;
/// A fetched PDF lies deepest: a document in a fetch result in a tool result.
const MAX_NESTING: usize = 3;

pub fn describe(block: &Object) -> View {
    let view = View::titled(Look::Aside, &block.text("type"), &summary(block));
    view.with_section(document_text(block))
}

/// Empty for anything but a document of plain text.
pub fn document_text(block: &Object) -> Section {
    let source = block.object("source");
    if source.text("type") == "text" {
        muted_section(source.text("data"))
    } else {
        muted_section("")
    }
}

/// An image or a document in one line: its type and size.
pub fn summary(block: &Object) -> String {
    let source = block.object("source");
    // Megabytes of data are only measured, never unescaped.
    let data = source.raw("data").trim_matches('"');

    let mut facts = vec![
        block.text("title").into_owned(),
        source
            .first_text(&["media_type", "url", "file_id"])
            .into_owned(),
    ];

    let mut size = data.len();
    if source.text("type") == "base64" {
        facts.extend(dimensions(data));
        size = size / 4 * 3;
    }
    if !data.is_empty() {
        facts.push(figures::bytes(size));
    }

    facts.retain(|fact| !fact.is_empty());
    facts.join(" · ")
}

/// `None` if the data is no image.
fn dimensions(base64: &str) -> Option<String> {
    let start = base64.get(..HEADER_LEN).unwrap_or(base64);
    let header = BASE64.decode(start).ok()?;
    let size = imagesize::blob_size(&header).ok()?;
    Some(format!("{}×{}", size.width, size.height))
}

/// An image or a PDF, decoded from its block.
pub struct EmbeddedFile {
    pub extension: String,
    pub bytes: Vec<u8>,
}

/// The first image or PDF in a row.
pub fn embedded_file(
    conversation: &Conversation,
    bodies: &dyn Bodies,
    row: EntryId,
) -> Option<EmbeddedFile> {
    rows::parts(conversation, row)
        .into_iter()
        .filter_map(|part| conversation[part].json(bodies).ok())
        .find_map(|block| find_file(&block, MAX_NESTING))
}

fn find_file(block: &str, levels_left: usize) -> Option<EmbeddedFile> {
    if levels_left == 0 {
        return None;
    }

    let block = Object::new(block);
    let source = block.object("source");
    if source.text("type") == "base64" {
        let bytes = BASE64.decode(source.text("data").as_bytes()).ok()?;
        let extension = extension_for(&source.text("media_type"));
        return Some(EmbeddedFile { extension, bytes });
    }

    // The content is a list of blocks, or one block.
    let content = block.raw("content");
    let mut inner_blocks = json::items(content).into_iter().chain([content]);
    inner_blocks.find_map(|inner| find_file(inner, levels_left - 1))
}

/// The media type comes from outside and ends up in a file name, so only letters and digits stay.
fn extension_for(media_type: &str) -> String {
    let subtype = media_type.rsplit('/').next().unwrap_or_default();
    subtype.replace(|c: char| !c.is_ascii_alphanumeric(), "")
}
