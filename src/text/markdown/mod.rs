//! Markdown: laid out as lines, searched for code, or made safe for another program to show.

mod complexity;
mod escape;
mod hazards;
mod layout;
mod table;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

pub use complexity::is_too_complex;
pub use escape::{fenced, inline_code, self_contained, separator_between};
pub use layout::{code_heading, render};

/// The extensions that models write.
pub const OPTIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_TASKLISTS);

/// A piece of code, and the language that it is said to be in.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CodeBlock {
    pub language: String,
    pub code: String,
}

impl CodeBlock {
    /// A block whose code is still to come.
    pub fn opened_by(kind: &CodeBlockKind) -> Self {
        let language = match kind {
            CodeBlockKind::Fenced(info) => language_of(info),
            CodeBlockKind::Indented => "",
        };
        Self {
            language: language.to_owned(),
            code: String::new(),
        }
    }
}

/// Every block of code in `source`, each without its last line break.
pub fn code_blocks(source: &str) -> Vec<CodeBlock> {
    if is_too_complex(source) {
        return Vec::new();
    }

    let mut blocks = Vec::new();
    let mut open_block = None;
    for event in Parser::new_ext(source, OPTIONS) {
        match (event, &mut open_block) {
            (Event::Start(Tag::CodeBlock(kind)), _) => {
                open_block = Some(CodeBlock::opened_by(&kind));
            }
            (Event::Text(text), Some(block)) => block.code.push_str(&text),
            (Event::End(TagEnd::CodeBlock), Some(block)) => {
                if block.code.ends_with('\n') {
                    block.code.pop();
                }
                blocks.extend(open_block.take());
            }
            _ => {}
        }
    }
    blocks
}

/// The language in a fence's info string, such as `rust` in `rust,ignore`.
pub(super) fn language_of(info: &str) -> &str {
    let mut words = info.trim().split([' ', ',', '{', ':']);
    words.next().unwrap_or_default()
}

/// What follows the bullet, or the number and its dot, at the start of `text`.
fn strip_list_marker(text: &str) -> Option<&str> {
    let after_digits = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let after = after_digits.strip_prefix(['-', '+', '*', '.', ')'])?;
    let ends_there = after.is_empty() || after.starts_with([' ', '\t', '\n']);
    ends_there.then_some(after)
}
