//! From the result of an MCP call to content that the API accepts.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD as BASE64, STANDARD_NO_PAD as UNPADDED_BASE64};
use foldhash::HashSet;
use rmcp::ErrorData;
use serde_json::{Value, json};

use crate::model::images::{Image, ImageError, MANY_IMAGES};
use crate::model::secrets::Secrets;
use crate::model::{is_blank, text_block};
use crate::tools::ToolOutcome;
use crate::tools::output::{LIMIT, cap_note};

/// Each block costs tokens of its own, however little it holds.
const MAX_BLOCKS: usize = 1000;

/// An error of the protocol, such as that for a wrong argument, as a result that failed.
pub(super) fn of_error(error: &ErrorData) -> Value {
    let mut text = error.message.to_string();
    if let Some(data) = error.data.as_ref().filter(|data| *data != "") {
        text.push_str(&format!("\n{data}"));
    }
    json!({ "isError": true, "content": [{ "type": "text", "text": text }] })
}

pub(super) fn outcome_of(result: &Value, secrets: &Secrets) -> ToolOutcome {
    if matches!(
        result["resultType"].as_str(),
        Some("input_required" | "task")
    ) {
        return ToolOutcome::failed(
            "the server wants to ask a question or to answer later, and counsel offers neither",
        );
    }

    let mut content = Content::new(secrets);
    content.outcome.failed = result["isError"] == true;

    match &result["content"] {
        Value::Array(blocks) => {
            for block in blocks {
                content.add_block(block);
            }
        }
        Value::Null => {}
        Value::String(text) => content.add_text(text),
        block => content.add_block(block),
    }

    let structured = &result["structuredContent"];
    if !structured.is_null() && !is_repeated_in(&result["content"], structured) {
        content.add_text(&structured.to_string());
    }
    content.finish()
}

/// Most servers send their structured result as content too, and the model need not read it twice.
fn is_repeated_in(content: &Value, structured: &Value) -> bool {
    let mut said = HashSet::default();
    add_leaves(content, &mut said);

    for block in content.as_array().into_iter().flatten() {
        let text = block["text"].as_str().unwrap_or_default();
        if let Ok(json) = serde_json::from_str(text) {
            add_leaves(&json, &mut said);
        }
    }

    let mut held = HashSet::default();
    add_leaves(structured, &mut held);
    !said.is_empty() && held.is_subset(&said)
}

/// Adds each string, number and truth value.
fn add_leaves(value: &Value, leaves: &mut HashSet<String>) {
    match value {
        Value::Array(items) => {
            for item in items {
                add_leaves(item, leaves);
            }
        }
        Value::Object(members) => {
            for member in members.values() {
                add_leaves(member, leaves);
            }
        }
        Value::String(text) => {
            leaves.insert(text.clone());
        }
        other => {
            leaves.insert(other.to_string());
        }
    }
}

/// A result's blocks so far, within the limits.
struct Content<'a> {
    outcome: ToolOutcome,
    secrets: &'a Secrets,
    kept_bytes: usize,
    dropped_bytes: usize,
    images: usize,
}

impl<'a> Content<'a> {
    fn new(secrets: &'a Secrets) -> Self {
        Self {
            outcome: ToolOutcome::succeeded(),
            secrets,
            kept_bytes: 0,
            dropped_bytes: 0,
            images: 0,
        }
    }

    fn add_block(&mut self, block: &Value) {
        let field = |name: &str| block[name].as_str().unwrap_or_default();
        match field("type") {
            "text" => self.add_text(field("text")),
            "image" => self.add_image(field("data")),
            "audio" => self.leave_out(&format!("audio ({})", field("mimeType"))),
            "resource" => self.add_resource(&block["resource"]),
            "resource_link" => {
                let link = format!("Link: {} {}\n", field("uri"), field("name"));
                self.add_text((link + field("description")).trim_end());
            }
            _ => self.add_text(&block.to_string()),
        }
    }

    fn add_resource(&mut self, resource: &Value) {
        let field = |name: &str| resource[name].as_str().unwrap_or_default();
        let uri = field("uri");
        let media_type = field("mimeType");

        if let Some(text) = resource["text"].as_str() {
            self.add_text(&format!("{uri}:\n{text}"));
        } else if media_type.starts_with("image/") {
            self.add_image(field("blob"));
        } else if let Some(text) = decode_text(field("blob")) {
            self.add_text(&format!("{uri}:\n{text}"));
        } else {
            self.leave_out(&format!("the file {uri} ({media_type})"));
        }
    }

    fn add_text(&mut self, text: &str) {
        let is_full = self.dropped_bytes > 0 || self.outcome.blocks.len() >= MAX_BLOCKS;
        let room = if is_full { 0 } else { LIMIT - self.kept_bytes };

        let mut kept = &text[..text.floor_char_boundary(room)];
        if kept.len() < text.len() {
            // The limit may have cut a credential, and a part of one would not be recognised.
            kept = &kept[..kept.len() - self.secrets.unfinished_len(kept)];
        }
        self.kept_bytes += kept.len();
        self.dropped_bytes += text.len() - kept.len();

        if !is_blank(kept) {
            self.outcome.blocks.push(text_block(kept));
        }
    }

    fn add_image(&mut self, data: &str) {
        // The API takes only text in an error.
        if self.outcome.failed {
            return self.leave_out("an image");
        }
        if self.images == MANY_IMAGES {
            return self.leave_out(&format!("an image beyond the first {MANY_IMAGES}"));
        }

        match image_block(data) {
            Ok(block) => {
                self.images += 1;
                self.outcome.blocks.push(block);
            }
            Err(error) => self.add_text(&format!("[Left out, because {error}.]")),
        }
    }

    fn leave_out(&mut self, what: &str) {
        self.add_text(&format!("[Left out, because it cannot be sent: {what}.]"));
    }

    fn finish(mut self) -> ToolOutcome {
        if self.dropped_bytes > 0 {
            self.outcome.notes.push(cap_note(self.dropped_bytes));
        }
        self.outcome
    }
}

/// Takes base64 as servers write it: wrapped, unpadded, or as a data URL.
fn decode(data: &str) -> Option<Vec<u8>> {
    let data = data.rsplit_once(";base64,").map_or(data, |(_, data)| data);
    let bare = data.replace(['\n', '\r', ' ', '='], "");
    UNPADDED_BASE64.decode(bare).ok()
}

fn decode_text(data: &str) -> Option<String> {
    let text = String::from_utf8(decode(data)?).ok()?;
    (!text.contains('\0')).then_some(text)
}

/// The type is that of the bytes, whatever the server says.
fn image_block(data: &str) -> Result<String, ImageError> {
    let bytes = decode(data).ok_or(ImageError::Undecodable)?;
    let image = Image::from_bytes(&bytes).ok_or(ImageError::Undecodable)?;
    if let Some(error) = image.error {
        return Err(error);
    }

    let source = json!({
        "type": "base64",
        "media_type": image.media_type,
        "data": BASE64.encode(bytes),
    });
    Ok(json!({ "type": "image", "source": source }).to_string())
}
