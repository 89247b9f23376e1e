//! What a row says: the same words for the screen, the exports and the clipboard.

mod notices;
mod tools;

use std::borrow::Cow;

use base64::Engine;

pub use notices::outcome;

use crate::model::advisor::{self, Progress};
use crate::model::{
    Bodies, Conversation, Entry, EntryId, Harness, Kind, Marks, Notice, Role, Tool, harness, json,
};
use crate::present::rows;
use crate::text::diff::pretty;
use crate::text::{Form, Section, ThemeColor, figures, markdown};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Look {
    Prompt,
    #[default]
    Answer,
    Thinking,
    Advisor,
    Tool {
        is_server: bool,
    },
    /// A title, with more behind a fold.
    Aside,
    /// A sentence that is always shown whole.
    Notice(ThemeColor),
}

#[derive(Clone, Debug, Default)]
pub struct View {
    pub look: Look,
    pub title: String,
    /// What the block is about: a command, a path, a query.
    pub subject: String,
    /// How it came out, in a word or two.
    pub outcome: String,
    pub failed: bool,
    pub sections: Vec<Section>,
    /// The section whose first lines show while the row is folded, and how many of them.
    pub preview: Option<(usize, usize)>,
    /// The source text, where that is not simply the last section.
    source: Option<String>,
}

impl View {
    fn titled(look: Look, title: &str, subject: impl AsRef<str>, body: Option<Section>) -> Self {
        let sections = body
            .into_iter()
            .filter(|section| !section.text.is_empty())
            .collect();
        Self {
            look,
            title: title.to_owned(),
            subject: first_line(subject.as_ref()),
            sections,
            ..Self::default()
        }
    }

    fn plain(look: Look, form: Form, text: impl Into<String>) -> Self {
        Self {
            look,
            sections: vec![Section::new(form, text)],
            ..Self::default()
        }
    }

    pub fn notice(ink: ThemeColor, text: impl Into<String>) -> Self {
        Self::plain(Look::Notice(ink), Form::Plain(ink), text)
    }

    fn raw(title: &str, subject: &str, json: &str) -> Self {
        Self::titled(
            Look::Aside,
            title,
            subject,
            Some(Section::new(Form::Code("json".into()), pretty(json))),
        )
    }

    pub fn is_foldable(&self) -> bool {
        !self.sections.is_empty() && !matches!(self.look, Look::Notice(_))
    }

    pub fn starts_folded(&self) -> bool {
        matches!(self.look, Look::Thinking | Look::Tool { .. } | Look::Aside)
    }

    /// The block's own text, never wrapped or decorated.
    pub fn source_text(&self) -> Option<&str> {
        self.source
            .as_deref()
            .or(self.sections.last().map(|section| &*section.text))
            .filter(|text| !text.is_empty())
    }

    /// Each piece of code with its language.
    pub fn code(&self) -> Vec<(String, String)> {
        let code_in = |section: &Section| match &section.form {
            Form::Code(language) => vec![(language.clone(), section.text.clone())],
            Form::Diff => vec![("diff".into(), section.text.clone())],
            Form::Output(_) => Vec::new(),
            Form::Markdown | Form::Musing | Form::Plain(_) => markdown::fences(&section.text),
        };
        self.sections.iter().flat_map(code_in).collect()
    }
}

fn first_line(text: &str) -> String {
    let text = text.trim_start();
    let line = text[..text.floor_char_boundary(400)]
        .lines()
        .next()
        .unwrap_or_default();
    if line.len() < text.trim_end().len() {
        format!("{line} …")
    } else {
        line.trim_end().to_owned()
    }
}

/// An object's fields, read once.
struct Object<'a>(Vec<(Cow<'a, str>, &'a str)>);

impl<'a> Object<'a> {
    fn new(json: &'a str) -> Self {
        Self(json::fields(json))
    }

    fn raw(&self, name: &str) -> &'a str {
        json::find(&self.0, name).unwrap_or_default()
    }

    fn text(&self, name: &str) -> Cow<'a, str> {
        json::string(self.raw(name)).unwrap_or_default()
    }

    /// The first of these fields that holds text.
    fn any_text(&self, names: &[&str]) -> Cow<'a, str> {
        names
            .iter()
            .map(|name| self.text(name))
            .find(|text| !text.is_empty())
            .unwrap_or_default()
    }

    fn object(&self, name: &str) -> Self {
        Self::new(self.raw(name))
    }
}

/// All that a row's view depends on, apart from its conversation, so that another thread can have it.
pub struct Excerpt {
    entries: Vec<Entry>,
    progress: Option<Progress>,
    outcome: Option<(ThemeColor, String)>,
}

impl Excerpt {
    pub fn of(conversation: &Conversation, bodies: &dyn Bodies, row: EntryId) -> Self {
        let entry = &conversation[row];
        let is_consultation = matches!(
            entry.kind(),
            Kind::Call(Tool::Advisor) | Kind::Result(Tool::Advisor)
        );
        let ended = entry
            .exchange
            .filter(|_| entry.kind() == Kind::Notice(Notice::Outcome));
        Self {
            entries: rows::parts(conversation, row)
                .into_iter()
                .map(|part| conversation[part].clone())
                .collect(),
            progress: is_consultation.then(|| conversation.consultation(row).progress),
            outcome: ended.and_then(|exchange| outcome(&conversation[exchange], bodies)),
        }
    }
}

pub fn describe(conversation: &Conversation, bodies: &dyn Bodies, row: EntryId) -> View {
    describe_excerpt(&Excerpt::of(conversation, bodies, row), bodies)
}

pub fn describe_excerpt(excerpt: &Excerpt, bodies: &dyn Bodies) -> View {
    let blocks = match excerpt
        .entries
        .iter()
        .map(|entry| entry.json(bodies))
        .collect::<Result<Vec<_>, _>>()
    {
        Ok(blocks) => blocks,
        Err(error) => {
            return View::notice(
                ThemeColor::Error,
                format!("cannot read this block: {error}"),
            );
        }
    };
    let (entry, block) = (&excerpt.entries[0], Object::new(&blocks[0]));
    let mut view = match entry.kind() {
        _ if let Some(progress) = excerpt.progress => {
            consultation(progress, &blocks[blocks.len() - 1])
        }
        Kind::Text if entry.role == Role::Assistant => answer(&blocks),
        Kind::Text if entry.role == Role::User => View::plain(
            Look::Prompt,
            Form::Plain(ThemeColor::Prompt),
            block.text("text"),
        ),
        Kind::Text => aside("system", block.text("text"), Form::Plain(ThemeColor::Muted)),
        Kind::Harness(harness) => from_harness(harness, block.text("text")),
        Kind::Thinking => {
            let text = block.text("thinking");
            let absent = if block.text("type") == "redacted_thinking" {
                "redacted by the API"
            } else {
                "not shown by the API"
            };
            let subject = if text.is_empty() && !entry.is(Marks::UNFINISHED) {
                absent
            } else {
                &text
            };
            View::titled(
                Look::Thinking,
                "thinking",
                subject,
                Some(Section::new(Form::Musing, &*text)),
            )
        }
        Kind::Call(tool) => {
            tools::describe(Some(&block), blocks.get(1).map(|result| &**result), tool)
        }
        Kind::Result(tool) => tools::describe(None, Some(&blocks[0]), tool),
        Kind::Media => View::titled(
            Look::Aside,
            &block.text("type"),
            media_line(&block),
            document_text(&block),
        ),
        Kind::Compaction => aside("compaction", block.text("content"), Form::Markdown),
        Kind::Fallback => {
            let model = |side| block.object(side).text("model");
            View::notice(
                ThemeColor::Warning,
                format!("{} declined, and {} took over", model("from"), model("to")),
            )
        }
        Kind::Other => View::raw(
            &block.text("type"),
            "a block that counsel has no view for",
            &blocks[0],
        ),
        Kind::Notice(Notice::Outcome) => {
            let (ink, text) = excerpt.outcome.clone().unwrap_or_default();
            View::notice(ink, text)
        }
        Kind::Notice(notice) => notices::describe(notice, &blocks[0], entry.line),
    };
    if entry.is(Marks::RETRACTED) {
        view.outcome = "taken back by the server".into();
    }
    view
}

fn aside(title: &str, text: Cow<str>, form: Form) -> View {
    View::titled(Look::Aside, title, &text, Some(Section::new(form, &*text)))
}

fn from_harness(kind: Harness, text: Cow<str>) -> View {
    match kind {
        Harness::Command => View::plain(
            Look::Prompt,
            Form::Plain(ThemeColor::Prompt),
            harness::command_line(&text),
        ),
        Harness::Output => aside(
            "output",
            harness::command_output(&text).into(),
            Form::Output(ThemeColor::Muted),
        ),
        Harness::Interrupt => View::notice(ThemeColor::Warning, "interrupted by the user"),
        Harness::Reminder => aside("reminder", text, Form::Plain(ThemeColor::Muted)),
        Harness::Summary => aside("summary", text, Form::Markdown),
        Harness::Attachment => {
            let (tag, content) = text.split_once('\n').unwrap_or_default();
            let (name, content) = (
                tag.trim_start_matches("<file name=\"")
                    .trim_end_matches("\">"),
                content.trim_end_matches("\n</file>"),
            );
            let code = Section::new(Form::Code(tools::extension(name)), content);
            View {
                outcome: figures::bytes(content.len()),
                ..View::titled(Look::Aside, "file", name, Some(code))
            }
        }
    }
}

/// A run of text blocks as one text, with its citations numbered and listed.
fn answer(blocks: &[Cow<str>]) -> View {
    let (mut shown, mut source, mut sources) = (String::new(), String::new(), Vec::new());
    let mut follows_plain = false;
    for block in blocks.iter().map(|block| Object::new(block)) {
        let (text, is_plain) = (block.text("text"), block.raw("citations").is_empty());
        if std::mem::replace(&mut follows_plain, is_plain)
            && is_plain
            && !shown.ends_with(char::is_whitespace)
            && !text.starts_with(char::is_whitespace)
        {
            shown.push_str("\n\n");
            source.push_str("\n\n");
        }
        let mut numbers = Vec::new();
        for citation in json::items(block.raw("citations"))
            .into_iter()
            .map(|citation| citation_line(&Object::new(citation)))
        {
            let index = sources
                .iter()
                .position(|known| *known == citation)
                .unwrap_or(sources.len());
            sources.extend((index == sources.len()).then_some(citation));
            numbers.extend((!numbers.contains(&(index + 1))).then_some(index + 1));
        }
        let (words, trailing) = text.split_at(text.trim_end().len());
        shown.push_str(words);
        shown.extend(numbers.iter().map(|number| format!("\\[{number}\\]")));
        shown.push_str(trailing);
        if blocks.len() > 1 || !sources.is_empty() {
            source.push_str(&text);
        }
    }
    let mut view = View::plain(Look::Answer, Form::Markdown, shown);
    if !sources.is_empty() {
        let list: Vec<_> = (1..)
            .zip(sources)
            .map(|(number, source)| format!("[{number}] {source}"))
            .collect();
        view.sections.push(Section::new(
            Form::Plain(ThemeColor::Muted),
            list.join("\n"),
        ));
        view.source = Some(source);
    }
    view
}

fn citation_line(citation: &Object) -> String {
    let title = citation.any_text(&["title", "document_title", "source"]);
    let title = if title.is_empty() {
        "document".into()
    } else {
        title
    };
    match (citation.text("url"), citation.raw("start_page_number")) {
        (url, _) if !url.is_empty() => format!("{title}  {url}"),
        (_, "") => format!("{title}: “{}”", first_line(&citation.text("cited_text"))),
        (_, page) => format!("{title}, page {page}"),
    }
}

fn consultation(progress: Progress, last_block: &str) -> View {
    let content = Object::new(last_block).object("content");
    let explained = |ink, text: String| Some(Section::new(Form::Plain(ink), text));
    let body = match progress {
        Progress::Waiting => None,
        Progress::Failed => {
            let code = content.text("error_code");
            explained(
                ThemeColor::Warning,
                format!(
                    "{} ({code}); the executor went on without advice",
                    advisor::explain_error(&code)
                ),
            )
        }
        Progress::Deferred => explained(
            ThemeColor::Muted,
            "The advisor has not run yet. Its answer opens the next response.".into(),
        ),
        Progress::Unanswered => {
            explained(ThemeColor::Muted, "No result for this call arrived.".into())
        }
        _ if content.raw("text").is_empty() => {
            let size = figures::bytes(content.text("encrypted_content").len());
            explained(
                ThemeColor::Muted,
                format!("The executor read this advice, but it is encrypted for us ({size})."),
            )
        }
        _ => Some(Section::new(Form::Markdown, content.text("text"))),
    };
    let source = Some(content.text("text").into_owned());
    View {
        failed: progress == Progress::Failed,
        source,
        ..View::titled(Look::Advisor, "advisor", "", body)
    }
}

fn document_text(block: &Object) -> Option<Section> {
    let source = block.object("source");
    (source.text("type") == "text")
        .then(|| Section::new(Form::Plain(ThemeColor::Muted), source.text("data")))
}

/// An image or a document in one line: its type and size.
fn media_line(block: &Object) -> String {
    let source = block.object("source");
    let (data, is_encoded) = (
        source.raw("data").trim_matches('"'),
        source.text("type") == "base64",
    );
    let header = is_encoded
        .then(|| {
            base64::engine::general_purpose::STANDARD
                .decode(data.get(..4096).unwrap_or(data))
                .ok()
        })
        .flatten();
    let facts = [
        block.text("title").into_owned(),
        source
            .any_text(&["media_type", "url", "file_id"])
            .into_owned(),
        header
            .and_then(|header| imagesize::blob_size(&header).ok())
            .map(|size| format!("{}×{}", size.width, size.height))
            .unwrap_or_default(),
        if data.is_empty() {
            String::new()
        } else {
            figures::bytes(if is_encoded {
                data.len() / 4 * 3
            } else {
                data.len()
            })
        },
    ];
    facts
        .into_iter()
        .filter(|fact| !fact.is_empty())
        .collect::<Vec<_>>()
        .join(" · ")
}

/// The first image or PDF in a row, as a file extension and its bytes.
pub fn embedded_file(
    conversation: &Conversation,
    bodies: &dyn Bodies,
    row: EntryId,
) -> Option<(String, Vec<u8>)> {
    fn find(block: &str, depth: usize) -> Option<(String, Vec<u8>)> {
        let (block, deeper) = (Object::new(block), depth.checked_sub(1)?);
        let (source, content) = (block.object("source"), block.raw("content"));
        if source.text("type") != "base64" {
            return json::items(content)
                .into_iter()
                .chain([content])
                .find_map(|inner| find(inner, deeper));
        }
        let extension = source
            .text("media_type")
            .rsplit('/')
            .next()?
            .chars()
            .filter(char::is_ascii_alphanumeric)
            .collect();
        Some((
            extension,
            base64::engine::general_purpose::STANDARD
                .decode(source.text("data").as_bytes())
                .ok()?,
        ))
    }
    rows::parts(conversation, row)
        .into_iter()
        .find_map(|part| find(&conversation[part].json(bodies).ok()?, 3))
}

/// A row's JSON as it was received: one block, or an array where the row joins several.
pub fn row_json(
    conversation: &Conversation,
    bodies: &dyn Bodies,
    row: EntryId,
) -> std::io::Result<String> {
    let blocks = rows::parts(conversation, row)
        .into_iter()
        .map(|part| conversation[part].json(bodies));
    Ok(match &blocks.collect::<Result<Vec<_>, _>>()?[..] {
        [only] => only.to_string(),
        several => json::array(several),
    })
}
