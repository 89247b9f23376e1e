//! What a tool call is about, whichever agent's tool it is.

use std::borrow::Cow;

use crate::json;

/// The input fields that say what a call is about, best first.
const SUBJECT_FIELDS: [&str; 12] = [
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
const FILE_FIELDS: [&str; 3] = ["file_path", "notebook_path", "path"];
/// The `path` of these is the folder that they search.
const SEARCH_TOOLS: [&str; 2] = ["Grep", "Glob"];

/// The fields that hold what a call puts in a file.
const CHANGE_FIELDS: [&str; 7] = [
    "new_string",
    "new_str",
    "edits",
    "content",
    "file_text",
    "insert_text",
    "new_source",
];
/// Every agent has its own names for its tools, and they are made of the same few words.
const NOTABLE_WORDS: [&str; 7] = [
    "edit",
    "write",
    "patch",
    "replace",
    "create_file",
    "plan",
    "question",
];

/// Whether a tool's name says that it changes a file, states a plan or asks the user.
pub fn is_notable(tool: &str) -> bool {
    NOTABLE_WORDS.iter().any(|word| {
        let mut parts = tool.as_bytes().windows(word.len());
        parts.any(|part| part.eq_ignore_ascii_case(word.as_bytes()))
    })
}

/// Whether a call that names a file also has new content for it.
pub fn has_change(input: &[(Cow<str>, &str)]) -> bool {
    CHANGE_FIELDS
        .iter()
        .any(|name| json::find(input, name).is_some())
}

/// A command, a path, a query. It is empty if the input has none of the usual fields.
pub fn subject<'a>(tool: &str, input: &[(Cow<str>, &'a str)]) -> Cow<'a, str> {
    let names = if SEARCH_TOOLS.contains(&tool) {
        &["pattern"][..]
    } else {
        &SUBJECT_FIELDS
    };
    first_text(input, names).unwrap_or_default()
}

/// The one file that the call reads or writes.
pub fn file<'a>(tool: &str, input: &[(Cow<str>, &'a str)]) -> Option<Cow<'a, str>> {
    if SEARCH_TOOLS.contains(&tool) {
        return None;
    }
    first_text(input, &FILE_FIELDS)
}

fn first_text<'a>(input: &[(Cow<str>, &'a str)], names: &[&str]) -> Option<Cow<'a, str>> {
    names
        .iter()
        .filter_map(|name| json::string(json::find(input, name)?))
        .find(|text| !text.is_empty())
}
