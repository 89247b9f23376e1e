//! A run of text blocks as one answer, with its citations numbered and listed.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};

use super::object::Object;
use super::{Look, View, first_line, muted_section};
use crate::text::{Form, Section};

/// One view of consecutive text blocks, with their citations numbered and listed below.
pub fn describe(blocks: &[Cow<str>]) -> View {
    let blocks: Vec<_> = blocks.iter().map(|block| Object::new(block)).collect();
    let has_citations = blocks.iter().any(|block| block.has("citations"));

    let mut sources = Sources::default();
    // What is shown has the citations' numbers in it, and what is copied does not.
    let mut shown = String::new();
    let mut copied = String::new();

    for (index, block) in blocks.iter().enumerate() {
        let text = block.text("text");

        // A citation cuts a sentence in two. Blocks that nothing cut are paragraphs of their own.
        let is_new_paragraph =
            index > 0 && !blocks[index - 1].has("citations") && !block.has("citations");
        let has_space =
            shown.ends_with(char::is_whitespace) || text.starts_with(char::is_whitespace);
        let gap = if is_new_paragraph && !has_space {
            "\n\n"
        } else {
            ""
        };

        let (words, trailing_space) = text.split_at(text.trim_end().len());
        shown.extend([gap, words, &sources.cite(block), trailing_space]);
        if has_citations {
            copied.extend([gap, &text]);
        }
    }

    let mut view = View::untitled(Look::Answer, Section::new(Form::Markdown, shown));
    if !sources.lines.is_empty() {
        view.sections.push(muted_section(sources.lines.join("\n")));
        view.source = Some(copied);
    }
    view
}

/// What an answer cites, numbered in the order of first mention.
#[derive(Default)]
struct Sources {
    numbers: HashMap<String, usize>,
    lines: Vec<String>,
}

impl Sources {
    /// Adds a block's citations, and returns their numbers as Markdown.
    fn cite(&mut self, block: &Object) -> String {
        let mut marks = String::new();
        let mut marked = HashSet::default();
        for citation in block.objects("citations") {
            let number = self.number_of(describe_citation(&citation));
            if marked.insert(number) {
                marks.push_str(&format!("\\[{number}\\]"));
            }
        }
        marks
    }

    fn number_of(&mut self, source: String) -> usize {
        if let Some(&number) = self.numbers.get(&source) {
            return number;
        }

        let number = self.lines.len() + 1;
        self.lines.push(format!("[{number}] {source}"));
        self.numbers.insert(source, number);
        number
    }
}

fn describe_citation(citation: &Object) -> String {
    let mut title = citation.first_text(&["title", "document_title", "source"]);
    if title.is_empty() {
        title = "document".into();
    }

    let url = citation.text("url");
    if !url.is_empty() {
        return format!("{title}  {url}");
    }
    if citation.has("start_page_number") {
        return format!("{title}, page {}", citation.raw("start_page_number"));
    }
    format!("{title}: “{}”", first_line(&citation.text("cited_text")))
}
