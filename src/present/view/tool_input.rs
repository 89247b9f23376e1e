//! The input of a tool call, read as what it is: an edit, a file, a command, a plan.

use super::object::Object;
use super::{Preview, View, file, first_line, json_section, muted_section};
use crate::json;
use crate::model::tool_call;
use crate::text::diff::{HUNK_SEPARATOR, unified};
use crate::text::paths::relative_to;
use crate::text::{Form, Section};

/// How many lines of a change show while its row is folded.
const CHANGE_PREVIEW_LINES: usize = 10;
/// How many lines show of a file that is written whole.
const FILE_PREVIEW_LINES: usize = 6;
/// The fields of a call that reads a file. Its result says which lines it got.
const READ_FIELDS: [&str; 3] = ["file_path", "offset", "limit"];

/// An input that has a better form than JSON.
enum Input {
    Diff(String),
    NewFile(Section),
    TodoList(String),
    /// Code to run, or a prompt for an agent.
    Instructions(Section),
}

/// Gives a view its subject, and a section for the input of a call to the tool `name`.
pub fn add(view: &mut View, name: &str, input_json: &str, project: Option<&str>) {
    let input = Object::new(input_json);
    let subject = tool_call::subject(name, input.fields());
    view.subject = first_line(&relative_to(project, &subject));
    view.is_about_file = tool_call::file(name, input.fields()).is_some_and(|file| file == subject);

    if let Some(known) = recognise(name, &input) {
        add_known(view, known);
        return;
    }

    let mut fields = input.fields().iter();
    let is_plain_read = name == "Read" && fields.all(|(field, _)| READ_FIELDS.contains(&&**field));
    let has_one_field = input.field_count() == 1 || is_plain_read;
    let subject_says_it_all =
        has_one_field && !subject.is_empty() && first_line(&subject) == subject;
    if input.field_count() == 0 || subject_says_it_all {
        return;
    }
    if subject.is_empty() {
        view.subject = first_line(&json::one_line(input_json));
    }
    view.sections.push(json_section(input_json));
}

/// Adds the input of a known tool to a view.
///
/// A change has a preview, because it is what a reader looks for among folded rows.
fn add_known(view: &mut View, input: Input) {
    let index = view.sections.len();
    match input {
        Input::Diff(diff) => {
            view.outcome = changed_lines(&diff);
            view.preview = Some(Preview {
                section: index,
                lines: CHANGE_PREVIEW_LINES,
            });
            let language = file::language_of(&view.subject).to_owned();
            view.sections.push(Section::new(Form::Diff(language), diff));
        }
        Input::NewFile(content) => {
            view.outcome = file::count_of_lines(&content.text);
            view.preview = Some(Preview {
                section: index,
                lines: FILE_PREVIEW_LINES,
            });
            view.sections.push(content);
        }
        Input::TodoList(list) => {
            view.preview = Some(Preview {
                section: index,
                lines: CHANGE_PREVIEW_LINES,
            });
            view.sections.push(muted_section(list));
        }
        Input::Instructions(section) => view.sections.push(section),
    }
}

/// Edits and files are known by their fields, since every agent has its own names for the tools.
fn recognise(name: &str, input: &Object) -> Option<Input> {
    if input.has("new_string") || input.has("new_str") {
        return Some(Input::Diff(diff_of(input)));
    }
    if name == "MultiEdit" {
        let diffs: Vec<_> = input.objects("edits").map(|edit| diff_of(&edit)).collect();
        return Some(Input::Diff(diffs.join(HUNK_SEPARATOR)));
    }

    let path = input.first_text(&["file_path", "path"]);
    if !path.is_empty() && (input.has("file_text") || input.has("content")) {
        let content = input.first_text(&["file_text", "content"]);
        return Some(Input::NewFile(file::section(&path, &content)));
    }

    let instructions = match name {
        "TodoWrite" => return Some(Input::TodoList(todo_list(input))),
        "Bash" | "bash" | "bash_code_execution" if input.has("command") => {
            Section::code("bash", input.text("command"))
        }
        "code_execution" if input.has("code") => Section::code("python", input.text("code")),
        "Task" | "Agent" | "ExitPlanMode" => {
            Section::new(Form::Markdown, input.first_text(&["prompt", "plan"]))
        }
        _ => return None,
    };
    Some(Input::Instructions(instructions))
}

fn diff_of(edit: &Object) -> String {
    let old = edit.first_text(&["old_string", "old_str"]);
    let new = edit.first_text(&["new_string", "new_str"]);
    unified(&old, &new)
}

/// `+3 −1`.
fn changed_lines(diff: &str) -> String {
    let added = diff.lines().filter(|line| line.starts_with('+')).count();
    let removed = diff.lines().filter(|line| line.starts_with('-')).count();
    format!("+{added} −{removed}")
}

fn todo_list(input: &Object) -> String {
    let mut list = String::new();
    for todo in input.objects("todos") {
        let mark = match &*todo.text("status") {
            "completed" => '☑',
            "in_progress" => '▶',
            _ => '☐',
        };
        list.push_str(&format!("{mark} {}\n", todo.text("content")));
    }
    list
}
