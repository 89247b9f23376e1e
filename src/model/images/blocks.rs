//! Finding the images in a block, and replacing those that cannot be sent.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Image, ImageError};
use crate::json::{self, Str};
use crate::model::text_block;

/// The fields of a block that lead to its images.
#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct BlockFields<'a> {
    #[serde(rename = "type")]
    kind: Option<Str<'a>>,
    source: Option<&'a RawValue>,
    content: Option<&'a RawValue>,
}

/// The images of a block: itself, or those inside a tool result or a document.
pub fn images_in(block: &str) -> Vec<Image> {
    let Ok(block) = serde_json::from_str::<BlockFields>(block) else {
        return Vec::new();
    };
    match (block.kind.as_deref(), block.content) {
        (Some("tool_result"), Some(content)) => ResultContent::of(content.get()).images,
        _ => block.media_images(),
    }
}

/// The `content` of a tool result, as its images and the rest.
pub struct ResultContent {
    pub images: Vec<Image>,
    /// The size of all that is not the source of an image.
    pub other_bytes: usize,
}

impl ResultContent {
    pub fn of(content: &str) -> Self {
        let mut images = Vec::new();
        let mut other_bytes = content.len();

        for block in BlockFields::list(content) {
            let held = block.media_images();
            if !held.is_empty() {
                other_bytes -= block.source().len();
                images.extend(held);
            }
        }
        Self {
            images,
            other_bytes,
        }
    }
}

impl<'a> BlockFields<'a> {
    fn list(content: &'a str) -> Vec<Self> {
        if !content.starts_with('[') {
            return Vec::new();
        }
        serde_json::from_str(content).unwrap_or_default()
    }

    fn source(&self) -> &'a str {
        self.source.map_or("", RawValue::get)
    }

    fn image(&self) -> Option<Image> {
        let is_image = self.kind.as_deref() == Some("image");
        is_image.then(|| Image::from_source(self.source()))
    }

    /// The block itself if it is an image, or those that a document is made of.
    fn media_images(&self) -> Vec<Image> {
        if self.kind.as_deref() != Some("document") {
            return Vec::from_iter(self.image());
        }
        let content = json::field(self.source(), "content").unwrap_or_default();
        Self::list(content).iter().filter_map(Self::image).collect()
    }
}

/// What becomes of the images that are sound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SoundImages {
    Keep,
    /// The request has no room for them.
    LeaveOut,
}

/// The block with a wrong media type corrected, and a note in place of each image that cannot be sent.
pub fn with_images_fixed(block: &str, sound: SoundImages) -> String {
    let source = json::field(block, "source").unwrap_or_default();
    match json::text_field(block, "type").as_deref() {
        Some("image") => fix_image(block, source, sound),
        Some("tool_result") => with_content_fixed(block, sound),
        Some("document") if json::field(source, "content").is_some() => {
            json::with_field(block, "source", &with_content_fixed(source, sound))
        }
        _ => block.to_owned(),
    }
}

fn with_content_fixed(holder: &str, sound: SoundImages) -> String {
    let Some(content) = json::field(holder, "content").filter(|list| list.starts_with('[')) else {
        return holder.to_owned();
    };
    let blocks: Vec<_> = json::items(content)
        .into_iter()
        .map(|block| with_images_fixed(block, sound))
        .collect();
    json::with_field(holder, "content", &json::with_items(content, &blocks))
}

fn fix_image(block: &str, source: &str, sound: SoundImages) -> String {
    let image = Image::from_source(source);
    if image.is_usable() && sound == SoundImages::LeaveOut {
        return text_block("[An image was left out here, for the API to accept the request.]");
    }

    match image.error {
        None => block.to_owned(),
        Some(ImageError::WrongMediaType { actual, .. }) => {
            let source = json::with_field(source, "media_type", &json::quote(actual));
            json::with_field(block, "source", &source)
        }
        Some(error) => text_block(&format!("[Left out, because {error}.]")),
    }
}
