//! Makes outside Markdown safe to put in a file that another program will show.
//!
//! A *hazard* is a character that could start HTML, an image or a link to a script. Each one gets a
//! backslash, which a viewer does not show, unless it lies in code. Which ones lie in code is for
//! the parser to say. It is given the text with every hazard masked, because that is how a viewer
//! will see it: a fence inside `<details>` is code only once the tag has been escaped.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

use super::hazards::find_hazards;
use super::{is_too_complex, strip_list_marker};

/// Stands in for a hazard. To the parser it is plain punctuation, as an escaped character is.
const MASK: &str = "%";

/// A link definition that nothing uses. It is not shown, and it ends any list before it.
const LIST_END: &str = "[//]: #\n\n";

/// A paragraph that stands in for whatever will follow the text.
const NEXT_BLOCK: &str = "\n\nnext";

/// The extensions that can move the edges of code, each with the signs that a text uses it.
const EXTENSIONS: [(Options, &[&str]); 3] = [
    (Options::ENABLE_TABLES, &["|"]),
    (Options::ENABLE_TASKLISTS, &["[ ]", "[x]", "[X]"]),
    (Options::ENABLE_FOOTNOTES, &["[^"]),
];

/// Markdown that a viewer shows as text and code, and that leaves no fence open.
///
/// `source` must be inert. It is returned as it is if it needs nothing, and as one block of code
/// if there is no telling how a viewer would read it.
pub fn self_contained(source: &str) -> String {
    escaped_and_closed(source).unwrap_or_else(|| fenced("", source))
}

fn escaped_and_closed(source: &str) -> Option<String> {
    if is_too_complex(source) {
        return None;
    }

    let hazards = find_hazards(source);
    let has_fence = source.contains("```") || source.contains("~~~");
    if hazards.is_empty() && !has_fence {
        return Some(source.to_owned());
    }

    let readings = read_with_masks(source, &hazards)?;
    let mut live = hazards.clone();
    live.retain(|&at| !readings.iter().all(|reading| reading.is_code(at)));

    // What stays unescaped must leave the code where it was. A tag at the start of a line does
    // not: it ends the paragraph, and with it a code span that began on an earlier line.
    if live != hazards && read_with_masks(source, &live)? != readings {
        return None;
    }

    // A closing fence for some viewers would be an opening fence for the others.
    let open_fence = &readings[0].open_fence;
    if readings.iter().any(|other| other.open_fence != *open_fence) {
        return None;
    }

    let mut safe = with_backslashes(source, &live);
    if let Some(fence) = open_fence {
        safe.extend(["\n", fence]);
    }
    Some(safe)
}

/// A block of code, in a fence that nothing inside it can close.
pub fn fenced(language: &str, code: &str) -> String {
    let fence = "`".repeat(longest_backtick_run(code).max(2) + 1);
    [&fence, language, "\n", code, "\n", &fence].concat()
}

/// One line of text as a code span.
pub fn inline_code(code: &str) -> String {
    let backticks = "`".repeat(longest_backtick_run(code) + 1);
    format!("{backticks} {code} {backticks}")
}

/// What must come between two self-contained texts, after a blank line, to keep them apart.
/// A list would otherwise take in the items or the indented lines that follow it.
pub fn separator_between(previous: &str, next: &str) -> &'static str {
    let next = next.trim_start_matches('\n');
    let could_continue = next.starts_with([' ', '\t']) || strip_list_marker(next).is_some();
    if could_continue && ends_in_open_block(previous) {
        LIST_END
    } else {
        ""
    }
}

/// Whether the last block of `source` is of a kind that a blank line does not end.
fn ends_in_open_block(source: &str) -> bool {
    dialects_for(source).into_iter().any(|dialect| {
        matches!(
            last_block(source, dialect),
            Some(
                Tag::List(_) | Tag::FootnoteDefinition(_) | Tag::CodeBlock(CodeBlockKind::Indented)
            )
        )
    })
}

/// The last block that is inside no other.
fn last_block(source: &str, dialect: Options) -> Option<Tag<'_>> {
    let mut last = None;
    let mut depth = 0;
    for event in Parser::new_ext(source, dialect) {
        match event {
            Event::Start(tag) => {
                if depth == 0 {
                    last = Some(tag);
                }
                depth += 1;
            }
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    last
}

/// The ways in which viewers may read `source`: with and without each extension that it may use.
fn dialects_for(source: &str) -> Vec<Options> {
    let mut dialects = vec![Options::empty()];
    for (extension, signs) in EXTENSIONS {
        if signs.iter().any(|sign| source.contains(sign)) {
            let extended: Vec<_> = dialects.iter().map(|&base| base | extension).collect();
            dialects.extend(extended);
        }
    }
    dialects
}

/// How each dialect would read `source` if the characters at `positions` were escaped.
fn read_with_masks(source: &str, positions: &[usize]) -> Option<Vec<Reading>> {
    let mut text = [source, NEXT_BLOCK].concat();
    for &at in positions {
        text.replace_range(at..=at, MASK);
    }

    dialects_for(source)
        .into_iter()
        .map(|dialect| Reading::of(&text, dialect))
        .collect()
}

/// Where one dialect sees code in a text.
#[derive(PartialEq)]
struct Reading {
    /// Spans and blocks, in order.
    code: Vec<Range<usize>>,
    /// The backticks or tildes of a fence that runs on to the end.
    open_fence: Option<String>,
}

impl Reading {
    /// `text` ends with [`NEXT_BLOCK`]. `None` if viewers are known to disagree about it.
    fn of(text: &str, dialect: Options) -> Option<Self> {
        let mut code = Vec::new();
        for (event, range) in Parser::new_ext(text, dialect).into_offset_iter() {
            match event {
                // markdown-it can take such a fence for the head of a table.
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) if info.contains('|') => {
                    return None;
                }
                Event::Start(Tag::CodeBlock(_)) | Event::Code(_) => code.push(range),
                _ => {}
            }
        }

        let open_fence = match code.last() {
            Some(last) if last.end == text.len() => Some(opening_fence(&text[last.start..])),
            _ => None,
        };
        Some(Self { code, open_fence })
    }

    fn is_code(&self, at: usize) -> bool {
        let index = self.code.partition_point(|range| range.end <= at);
        self.code.get(index).is_some_and(|range| range.start <= at)
    }
}

/// The run of backticks or tildes at the start of a fenced block.
fn opening_fence(block: &str) -> String {
    let mark = if block.starts_with('~') { '~' } else { '`' };
    block.chars().take_while(|&c| c == mark).collect()
}

fn longest_backtick_run(text: &str) -> usize {
    if !text.contains('`') {
        return 0;
    }
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// `source` with a backslash before each position.
fn with_backslashes(source: &str, positions: &[usize]) -> String {
    let mut text = String::with_capacity(source.len() + positions.len());
    let mut done = 0;
    for &at in positions {
        text.push_str(&source[done..at]);
        text.push('\\');
        done = at;
    }
    text.push_str(&source[done..]);
    text
}
