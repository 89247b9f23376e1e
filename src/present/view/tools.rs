//! Tool calls and their results, read as what they are.

use super::{Look, Object, View, document_text, media_line};
use crate::model::{Tool, content_blocks, json};
use crate::text::diff::{pretty, unified};
use crate::text::{Form, Section, ThemeColor, figures};

const OUTPUT_PREVIEW: usize = 3;
const CHANGE_PREVIEW: usize = 10;

/// The input fields that best say what a call is about.
const SUBJECTS: [&str; 12] = [
    "file_path",
    "path",
    "pattern",
    "query",
    "url",
    "command",
    "code",
    "description",
    "skill",
    "subject",
    "prompt",
    "message",
];

pub fn extension(path: &str) -> String {
    path.rsplit_once('.')
        .map_or("", |(_, extension)| extension)
        .to_owned()
}

pub(super) fn describe(call: Option<&Object>, result: Option<&str>, tool: Tool) -> View {
    let mut view = View {
        look: Look::Tool {
            is_server: tool != Tool::Client,
        },
        title: "result without a call".into(),
        ..View::default()
    };
    let name = call.map(|call| call.text("name")).unwrap_or_default();
    if let Some(call) = call {
        let server = call.text("server_name");
        view.title = if server.is_empty() {
            name.to_string()
        } else {
            format!("{server} · {name}")
        };
        describe_input(&mut view, &name, call.raw("input"));
    }
    if let Some(result) = result.map(Object::new) {
        view.failed = result.raw("is_error") == "true";
        let shown_inputs = view.sections.len();
        describe_result(&mut view, &name, result.raw("content"));
        let speaks_for_itself = view.preview.is_some()
            || matches!(
                &*name,
                "Read" | "web_fetch" | "WebFetch" | "Skill" | "ToolSearch"
            );
        if view.sections.len() > shown_inputs && (view.failed || !speaks_for_itself) {
            view.preview = Some((shown_inputs, OUTPUT_PREVIEW));
        }
    }
    view
}

fn describe_input(view: &mut View, name: &str, raw: &str) {
    let input = Object::new(raw);
    let path = input.any_text(&["file_path", "path"]);
    let subject = if matches!(name, "Grep" | "Glob") {
        input.text("pattern")
    } else {
        input.any_text(&SUBJECTS)
    };
    view.subject = super::first_line(&subject);
    let edit = |edit: &Object| {
        unified(
            &edit.any_text(&["old_string", "old_str"]),
            &edit.any_text(&["new_string", "new_str"]),
        )
    };
    let has = |field| !input.raw(field).is_empty();
    let (section, is_a_change) = match name {
        _ if has("new_string") || has("new_str") => (Section::new(Form::Diff, edit(&input)), true),
        "MultiEdit" => {
            let edits: Vec<_> = json::items(input.raw("edits"))
                .into_iter()
                .map(|item| edit(&Object::new(item)))
                .collect();
            (Section::new(Form::Diff, edits.join(" ⋮\n")), true)
        }
        _ if !path.is_empty() && (has("file_text") || has("content")) => (
            Section::new(
                Form::Code(extension(&path)),
                input.any_text(&["file_text", "content"]),
            ),
            true,
        ),
        "Bash" | "bash" | "bash_code_execution" if has("command") => (
            Section::new(Form::Code("bash".into()), input.text("command")),
            false,
        ),
        "code_execution" if has("code") => (
            Section::new(Form::Code("python".into()), input.text("code")),
            false,
        ),
        "Task" | "Agent" | "ExitPlanMode" => (
            Section::new(Form::Markdown, input.any_text(&["prompt", "plan"])),
            false,
        ),
        "TodoWrite" => {
            let item = |todo: Object| {
                let mark = match &*todo.text("status") {
                    "completed" => '☑',
                    "in_progress" => '▶',
                    _ => '☐',
                };
                format!("{mark} {}\n", todo.text("content"))
            };
            (
                Section::new(
                    Form::Plain(ThemeColor::Muted),
                    json::items(input.raw("todos"))
                        .into_iter()
                        .map(Object::new)
                        .map(item)
                        .collect::<String>(),
                ),
                true,
            )
        }
        // The subject says it all.
        _ if input.0.is_empty()
            || (input.0.len() == 1 && view.subject == subject && !subject.is_empty()) =>
        {
            return;
        }
        _ => {
            if subject.is_empty() {
                view.subject = super::first_line(&json::one_line(raw));
            }
            (Section::new(Form::Code("json".into()), pretty(raw)), false)
        }
    };
    if section.form == Form::Diff {
        let count = |sign| {
            section
                .text
                .lines()
                .filter(|line| line.starts_with(sign))
                .count()
        };
        view.outcome = format!("+{} −{}", count('+'), count('-'));
    }
    view.preview = is_a_change.then_some((
        0,
        if matches!(section.form, Form::Code(_)) {
            OUTPUT_PREVIEW
        } else {
            CHANGE_PREVIEW
        },
    ));
    view.sections.push(section);
}

fn describe_result(view: &mut View, name: &str, content: &str) {
    let inner = Object::new(content);
    let kind = inner.text("type");
    let output = |text: String, failed| {
        Section::new(
            Form::Output(if failed {
                ThemeColor::Error
            } else {
                ThemeColor::Muted
            }),
            text,
        )
    };
    let mut sections = Vec::new();
    match &*kind {
        _ if kind.ends_with("_error") => {
            (view.failed, view.outcome) = (true, inner.text("error_code").replace('_', " "))
        }
        "web_fetch_result" => {
            let document = inner.object("content");
            view.outcome = media_line(&document);
            sections.extend(document_text(&document));
        }
        _ if !inner.raw("return_code").is_empty() => {
            view.failed = inner.raw("return_code") != "0";
            view.outcome = format!("exit {}", inner.raw("return_code"));
            let stdout = if inner.raw("encrypted_stdout").is_empty() {
                inner.text("stdout")
            } else {
                "(the output is encrypted)".into()
            };
            let files = json::items(inner.raw("content"))
                .into_iter()
                .map(|file| format!("file {}\n", Object::new(file).text("file_id")));
            sections.extend([
                output(stdout.into(), false),
                output(inner.text("stderr").into(), true),
                output(files.collect(), false),
            ]);
        }
        _ if kind.ends_with("_view_result") => {
            sections.push(output(inner.text("content").into(), false))
        }
        _ if kind.ends_with("_create_result") => {
            view.outcome = if inner.raw("is_file_update") == "true" {
                "updated"
            } else {
                "created"
            }
            .into()
        }
        _ if kind.ends_with("_str_replace_result") => {}
        "tool_search_tool_search_result" => {
            sections.push(output(listed(inner.raw("tool_references")), false))
        }
        _ if content.starts_with('{') => {
            sections.push(Section::new(Form::Code("json".into()), pretty(content)))
        }
        _ if name == "web_search" => {
            view.outcome = figures::count(json::items(content).len(), "result");
            sections.push(Section::new(
                Form::Plain(ThemeColor::Muted),
                listed(content),
            ));
        }
        _ if matches!(name, "Task" | "Agent") && !view.failed => {
            sections.push(Section::new(Form::Markdown, listed(content)))
        }
        _ => {
            let text = listed(content);
            let error = text
                .strip_prefix("<tool_use_error>")
                .and_then(|text| text.strip_suffix("</tool_use_error>"));
            let text = error.map(String::from).unwrap_or(text);
            if name == "Read" && !view.failed && text.contains('\n') {
                view.outcome = figures::count(
                    memchr::memchr_iter(b'\n', text.trim_end().as_bytes()).count() + 1,
                    "line",
                );
            }
            sections.push(output(text, view.failed));
        }
    }
    view.sections.extend(
        sections
            .into_iter()
            .filter(|section| !section.text.is_empty()),
    );
}

/// Content blocks as lines of text.
fn listed(content: &str) -> String {
    let line = |raw: &str| {
        let block = Object::new(raw);
        match &*block.text("type") {
            "" => json::string(raw).unwrap_or(raw.into()).into_owned(),
            "text" => block.text("text").into_owned(),
            kind @ ("image" | "document") => format!("{kind}: {}", media_line(&block)),
            "web_search_result" | "search_result" => {
                format!(
                    "{}  {}",
                    block.text("title"),
                    block.any_text(&["url", "source"])
                )
            }
            "tool_reference" => block.text("tool_name").into_owned(),
            _ => pretty(raw),
        }
    };
    content_blocks(content)
        .into_iter()
        .map(line)
        .reduce(|all, line| all + "\n" + &line)
        .unwrap_or_default()
}
