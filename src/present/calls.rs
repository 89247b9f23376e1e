//! Tool calls, grouped by their tool and by their file.

use std::cmp::Reverse;

use foldhash::HashMap;

use crate::json;
use crate::model::{Bodies, Entry, EntryId, Kind, Tool, tool_call};
use crate::text::paths::relative_to;

/// A name or a subject is cut to this length.
const MAX_BYTES: usize = 400;

/// Advice is not counted among the calls.
pub fn is_call(entry: &Entry) -> bool {
    matches!(entry.kind(), Kind::Call(Tool::Client | Tool::Server))
}

/// What one call is about. Its paths are relative to the project, and its text is not yet inert.
pub struct Call {
    pub row: EntryId,
    pub tool: String,
    pub subject: String,
    pub file: Option<String>,
    pub changes_file: bool,
}

impl Call {
    pub fn read(row: EntryId, entry: &Entry, bodies: &dyn Bodies, project: Option<&str>) -> Self {
        let block = entry.json(bodies).unwrap_or_default();
        let fields = json::fields(&block);
        let name = json::find(&fields, "name").and_then(json::string);
        let tool = name.unwrap_or("(unreadable)".into());

        let input = json::fields(json::find(&fields, "input").unwrap_or_default());
        let file = tool_call::file(&tool, &input);
        let shown = |text: &str| relative_to(project, start_of(text));
        Self {
            row,
            tool: start_of(&tool).to_owned(),
            subject: shown(&tool_call::subject(&tool, &input)),
            changes_file: file.is_some() && tool_call::has_change(&input),
            file: file.as_deref().map(shown),
        }
    }
}

fn start_of(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_BYTES)]
}

/// The calls of one tool, or those about one file.
#[derive(Clone)]
pub struct CallGroup {
    pub name: String,
    /// In order. There is at least one.
    pub rows: Vec<EntryId>,
    /// Those of the calls that set out to change a file.
    pub changes: Vec<EntryId>,
}

/// Some calls by tool, most used first, and by file, most changed first.
#[derive(Default)]
pub struct CallGroups {
    pub count: usize,
    pub tools: Vec<CallGroup>,
    pub files: Vec<CallGroup>,
}

impl CallGroups {
    pub fn extend(&mut self, calls: impl Iterator<Item = Call>) {
        let mut tools = by_name(std::mem::take(&mut self.tools));
        let mut files = by_name(std::mem::take(&mut self.files));

        for call in calls {
            self.count += 1;
            add(&mut tools, &call.tool, &call);
            if let Some(file) = &call.file {
                add(&mut files, file, &call);
            }
        }

        self.tools = tools.into_values().collect();
        self.tools
            .sort_by_key(|tool| (Reverse(tool.rows.len()), tool.rows[0]));
        self.files = files.into_values().collect();
        self.files
            .sort_by_key(|file| (Reverse((file.changes.len(), file.rows.len())), file.rows[0]));
    }
}

fn by_name(groups: Vec<CallGroup>) -> HashMap<String, CallGroup> {
    let groups = groups.into_iter();
    groups.map(|group| (group.name.clone(), group)).collect()
}

fn add(groups: &mut HashMap<String, CallGroup>, name: &str, call: &Call) {
    let group = groups.entry(name.to_owned()).or_insert_with(|| CallGroup {
        name: name.to_owned(),
        rows: Vec::new(),
        changes: Vec::new(),
    });

    group.rows.push(call.row);
    if call.changes_file {
        group.changes.push(call.row);
    }
}
