//! The result of a tool call, read as what it is: output, a page, a list of hits, an error.

use super::file::{self, Listing};
use super::object::Object;
use super::{Preview, View, json_section, media, muted_section};
use crate::config::SERVER_SEPARATOR;
use crate::json;
use crate::model::content_blocks;
use crate::text::diff::pretty;
use crate::text::paths::relative_to;
use crate::text::{Form, Section, ThemeColor, figures};

/// How many lines of a result show while its row is folded.
const PREVIEW_LINES: usize = 3;

/// Tools whose results start with nothing that the call does not already say.
const TOOLS_WITHOUT_PREVIEW: [&str; 5] = ["Read", "web_fetch", "WebFetch", "Skill", "ToolSearch"];

/// Adds a result to the view of a call to the tool `name`.
pub fn add(view: &mut View, name: &str, result: &Object, project: Option<&str>) {
    let first_section = view.sections.len();
    view.failed = result.is_true("is_error");

    // Server tools answer with one object, and client tools with text or a list of blocks.
    let content = result.raw("content");
    if content.starts_with('{') {
        add_object(view, content);
    } else if name.contains(SERVER_SEPARATOR) && !view.failed {
        add_from_mcp_server(view, content);
    } else {
        add_blocks(view, name, content, project);
    }

    let has_sections = view.sections.len() > first_section;
    let call_says_enough = view.preview.is_some() || TOOLS_WITHOUT_PREVIEW.contains(&name);
    if has_sections && (view.failed || !call_says_enough) {
        view.preview = Some(Preview {
            section: first_section,
            lines: PREVIEW_LINES,
        });
    }
}

fn add_object(view: &mut View, json: &str) {
    let content = Object::new(json);
    let kind = content.text("type");

    if kind.ends_with("_error") {
        view.failed = true;
        view.outcome = content.text("error_code").replace('_', " ");
    } else if kind == "web_fetch_result" {
        let document = content.object("content");
        view.outcome = media::summary(&document);
        view.push_section(media::document_text(&document));
    } else if content.has("return_code") {
        add_execution(view, &content);
    } else if kind.ends_with("_view_result") {
        view.push_section(file::section(&view.subject, &content.text("content")));
    } else if kind.ends_with("_create_result") {
        let is_update = content.is_true("is_file_update");
        view.outcome = if is_update { "updated" } else { "created" }.into();
    } else if kind.ends_with("_str_replace_result") {
        // The diff of the call has said it all.
    } else if kind == "tool_search_tool_search_result" {
        view.push_section(output(blocks_as_text(content.raw("tool_references"))));
    } else {
        view.push_section(json_section(json));
    }
}

/// Each block has a section of its own, so that a structured one shows as JSON.
fn add_from_mcp_server(view: &mut View, content: &str) {
    let mut images = 0;
    for block in content_blocks(content) {
        if Object::new(block).text("type") == "image" {
            images += 1;
        }

        let text = block_as_text(block);
        view.push_section(
            if !json::is_object(&text) && json::items(&text).is_empty() {
                output(text)
            } else if text.trim_end().contains('\n') {
                Section::code("json", text)
            } else {
                json_section(&text)
            },
        );
    }

    if images > 0 {
        view.outcome = figures::count(images, "image");
    }
}

/// The result of code that ran on the server.
fn add_execution(view: &mut View, content: &Object) {
    let status = content.raw("return_code");
    view.failed = status != "0";
    view.outcome = format!("exit {status}");

    if content.has("encrypted_stdout") {
        view.push_section(output("(the output is encrypted)"));
    } else {
        view.push_section(output(content.text("stdout")));
    }
    view.push_section(error_output(content.text("stderr")));

    let files: String = content
        .objects("content")
        .map(|file| format!("file {}\n", file.text("file_id")))
        .collect();
    view.push_section(output(files));
}

fn add_blocks(view: &mut View, name: &str, content: &str, project: Option<&str>) {
    let text = blocks_as_text(content);
    match name {
        "web_search" => {
            view.outcome = figures::count(json::items(content).len(), "result");
            view.push_section(muted_section(text));
        }
        "Task" | "Agent" if !view.failed => view.push_section(Section::new(Form::Markdown, text)),
        "Grep" | "Glob" if !view.failed => {
            view.push_section(output(with_relative_paths(&text, project)));
            view.source = Some(text);
        }
        _ => add_output(view, name, without_error_tags(text)),
    }
}

fn add_output(view: &mut View, name: &str, text: String) {
    if view.failed {
        view.push_section(error_output(text));
        return;
    }

    if view.is_about_file
        && let Some(listing) = Listing::at_start_of(&text)
    {
        listing.add_to(view, text);
    } else if name == "Read" && text.contains('\n') {
        view.outcome = file::count_of_lines(text.trim_end());
        view.push_section(file::section(&view.subject, &text));
    } else {
        view.push_section(output(text));
    }
}

/// Only the path that starts a line of hits changes. The rest of it is a file's own text.
fn with_relative_paths(hits: &str, project: Option<&str>) -> String {
    let path_bytes = project.map_or(0, str::len) + "/x".len();

    let mut relative = String::with_capacity(hits.len());
    for line in hits.split_inclusive('\n') {
        let (start, rest) = line.split_at(line.ceil_char_boundary(path_bytes));
        relative.extend([&relative_to(project, start), rest]);
    }
    relative
}

/// Claude Code puts these tags around an error of its own.
fn without_error_tags(text: String) -> String {
    if let Some(rest) = text.strip_prefix("<tool_use_error>")
        && let Some(error) = rest.strip_suffix("</tool_use_error>")
    {
        return error.to_owned();
    }
    text
}

fn output(text: impl Into<String>) -> Section {
    Section::new(Form::Output(ThemeColor::Muted), text)
}

fn error_output(text: impl Into<String>) -> Section {
    Section::new(Form::Output(ThemeColor::Error), text)
}

/// Content blocks, each from a new line on.
fn blocks_as_text(content: &str) -> String {
    let mut blocks = content_blocks(content).into_iter().map(block_as_text);

    // There is mostly one block, and it may be large, so the first is not copied.
    let mut text = blocks.next().unwrap_or_default();
    for block in blocks {
        text.push('\n');
        text.push_str(&block);
    }
    text
}

fn block_as_text(json: &str) -> String {
    let block = Object::new(json);
    match &*block.text("type") {
        "" => json::string(json).unwrap_or(json.into()).into_owned(),
        "text" => block.text("text").into_owned(),
        kind @ ("image" | "document") => format!("{kind}: {}", media::summary(&block)),
        "web_search_result" | "search_result" => {
            let address = block.first_text(&["url", "source"]);
            format!("{}  {address}", block.text("title"))
        }
        "tool_reference" => block.text("tool_name").into_owned(),
        _ => pretty(json),
    }
}
