//! The forms that a transcript can be exported in.

use strum::{Display, EnumString, IntoStaticStr, VariantArray};

/// A value of `export --format`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    Responses,
    Messages,
    Markdown,
    Html,
    Outline,
}

impl Format {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Responses | Self::Messages => "json",
            Self::Markdown => "md",
            Self::Html => "html",
            Self::Outline => "txt",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Responses => "every response as a Message, from all branches and sub-agents",
            Self::Messages => "this branch, as a history that the API accepts",
            Self::Markdown => "the conversation as text",
            Self::Html => "one self-contained page",
            Self::Outline => "its shape and usage, without its words",
        }
    }
}
