//! From a row to its view: the one place that picks by the kind of block.

use std::borrow::Cow;
use std::io;

use super::object::Object;
use super::outcome::outcome;
use super::{Look, View, advice, answer, harness, media, notices, tool_input, tool_result};
use crate::model::advisor::CallProgress;
use crate::model::{
    Bodies, Conversation, Entry, EntryId, Kind, Marks, Notice, Role, SidePurpose, Tool,
};
use crate::present::rows;
use crate::text::{Form, Section, ThemeColor};

/// All that a row's view depends on, apart from its conversation, so that another thread can have
/// it.
pub struct Excerpt {
    /// The row's parts. There is at least one.
    entries: Vec<Entry>,
    /// How far it has got, if the row is a consultation.
    progress: Option<CallProgress>,
    /// The row is a client's instructions for a summary, and no prompt of a person's.
    asks_for_summary: bool,
    /// The whole view, if the row says how an exchange ended.
    outcome: Option<View>,
    /// The folder that paths are shown relative to.
    project: Option<Box<str>>,
}

impl Excerpt {
    pub fn of(conversation: &Conversation, bodies: &dyn Bodies, row: EntryId) -> Self {
        let parts = rows::parts(conversation, row).into_iter();
        let mut excerpt = Self {
            entries: parts.map(|part| conversation[part].clone()).collect(),
            progress: None,
            asks_for_summary: asks_for_summary(conversation, row),
            outcome: None,
            project: conversation.facts.project.clone(),
        };

        let entry = &conversation[row];
        match entry.kind() {
            Kind::Call(Tool::Advisor) | Kind::Result(Tool::Advisor) => {
                excerpt.progress = Some(conversation.progress_of(row));
            }
            Kind::Notice(Notice::Outcome) => {
                let exchange = entry.exchange.map(|id| &conversation[id]);
                let ending = exchange.and_then(|exchange| outcome(exchange, bodies));
                let ending = ending.unwrap_or_default();
                excerpt.outcome = Some(View::notice(ending.color, ending.text));
            }
            _ => {}
        }
        excerpt
    }

    /// The JSON of each entry.
    fn blocks(&self, bodies: &dyn Bodies) -> io::Result<Vec<Cow<'_, str>>> {
        self.entries
            .iter()
            .map(|entry| entry.json(bodies))
            .collect()
    }
}

/// Whether the row is the last thing that a compaction request says.
fn asks_for_summary(conversation: &Conversation, row: EntryId) -> bool {
    let turn = &conversation[conversation[row].turn];
    if conversation[turn.thread].side_purpose != Some(SidePurpose::Compaction) {
        return false;
    }
    let last_prompt = turn
        .entries
        .iter()
        .rfind(|&&entry| conversation[entry].is_prompt());
    last_prompt.is_some_and(|&prompt| rows::row_of(conversation, prompt) == row)
}

/// The view of a row. A block that cannot be read gives a notice that says so.
pub fn describe(conversation: &Conversation, bodies: &dyn Bodies, row: EntryId) -> View {
    describe_excerpt(&Excerpt::of(conversation, bodies, row), bodies)
}

/// As [`describe`], for a thread that does not have the conversation.
pub fn describe_excerpt(excerpt: &Excerpt, bodies: &dyn Bodies) -> View {
    let blocks = match excerpt.blocks(bodies) {
        Ok(blocks) => blocks,
        Err(error) => {
            return View::notice(
                ThemeColor::Error,
                format!("cannot read this block: {error}"),
            );
        }
    };
    let entry = &excerpt.entries[0];

    let mut view = if let Some(progress) = excerpt.progress {
        advice::describe(progress, &blocks[blocks.len() - 1])
    } else if let Some(outcome) = &excerpt.outcome {
        outcome.clone()
    } else if excerpt.asks_for_summary {
        let form = Form::Plain(ThemeColor::Muted);
        View::aside(
            "summary instructions",
            form,
            &Object::new(&blocks[0]).text("text"),
        )
    } else {
        describe_blocks(entry, &blocks, excerpt.project.as_deref())
    };

    if entry.is(Marks::RETRACTED) {
        view.outcome = "taken back by the server".into();
    }
    view
}

/// `entry` is that of the first block.
fn describe_blocks(entry: &Entry, blocks: &[Cow<str>], project: Option<&str>) -> View {
    let json = &blocks[0];
    let first = || Object::new(json);

    match entry.kind() {
        Kind::Text => match entry.role {
            Role::Assistant => answer::describe(blocks),
            Role::User => View::prompt(first().text("text")),
            Role::System => {
                let form = Form::Plain(ThemeColor::Muted);
                View::aside("system", form, &first().text("text"))
            }
        },
        Kind::Harness(kind) => harness::describe(kind, &first().text("text")),
        Kind::Thinking => thinking(entry, &first()),
        Kind::Call(tool) => tool_call(tool, &first(), blocks.get(1), project),
        Kind::Result(tool) => {
            let mut view = View::titled(tool_look(tool), "result without a call", "");
            tool_result::add(&mut view, "", &first(), project);
            view
        }
        Kind::Media => media::describe(&first()),
        Kind::Compaction => View::aside("compaction", Form::Markdown, &first().text("content")),
        Kind::Fallback => fallback(&first()),
        Kind::Other => {
            let subject = "a block that counsel has no view for";
            View::raw(&first().text("type"), subject, json)
        }
        Kind::Notice(notice) => notices::describe(notice, json, entry.line),
    }
}

fn thinking(entry: &Entry, block: &Object) -> View {
    let text = block.text("thinking");
    let subject = if !text.is_empty() || entry.is(Marks::UNFINISHED) {
        &text
    } else if block.text("type") == "redacted_thinking" {
        "redacted by the API"
    } else {
        "not shown by the API"
    };

    let view = View::titled(Look::Thinking, "thinking", subject);
    view.with_section(Section::new(Form::Thinking, text))
}

fn tool_call(tool: Tool, call: &Object, result: Option<&Cow<str>>, project: Option<&str>) -> View {
    let name = call.text("name");
    let server = call.text("server_name");
    let title = if server.is_empty() {
        name.to_string()
    } else {
        format!("{server} · {name}")
    };

    let mut view = View::titled(tool_look(tool), &title, "");
    tool_input::add(&mut view, &name, call.raw("input"), project);
    if let Some(result) = result {
        tool_result::add(&mut view, &name, &Object::new(result), project);
    }
    view
}

fn tool_look(tool: Tool) -> Look {
    Look::Tool {
        is_server: tool != Tool::Client,
    }
}

fn fallback(block: &Object) -> View {
    let from = block.object("from").text("model");
    let to = block.object("to").text("model");
    View::notice(
        ThemeColor::Warning,
        format!("{from} declined, and {to} took over"),
    )
}
