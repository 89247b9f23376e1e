//! The files that a branch touched and the tools that it used. Each leads to its calls.

use ratatui::layout::Rect;

use super::listing::OverlayListing;
use crate::model::{Conversation, EntryId, TurnId};
use crate::present::calls::{Call, CallGroup, CallGroups, is_call};
use crate::present::turns::TurnNumbers;
use crate::present::{muted, rows};
use crate::text::chart::Bar;
use crate::text::{Line, ThemeColor, figures};
use crate::transcript::Transcript;
use crate::tui::component::{Context, Overlay, Place, Reply, Request};
use crate::tui::input::Input;
use crate::tui::jobs::{JobHandle, Jobs, take_result};
use crate::tui::widgets::canvas::Canvas;
use crate::tui::widgets::picker::{Choice, Picker};

const BAR_WIDTH: usize = 16;

pub const FILES: OverlayListing = OverlayListing {
    name: "files",
    has_slash_command: true,
    keys: "F",
    help: "List the files that were read and changed",
    open: |context, place| Ok(CallList::open("Files", files, place, context)),
};

pub const TOOLS: OverlayListing = OverlayListing {
    name: "calls",
    has_slash_command: true,
    keys: "T",
    help: "List the tools that were used, and their calls",
    open: |context, place| Ok(CallList::open("Tools", tools, place, context)),
};

/// What a row of a list leads to.
#[derive(Clone)]
enum Target {
    Row(EntryId),
    Group(CallGroup),
}

type Choices = Vec<Choice<Target>>;

/// A list of groups, or of the calls in one.
struct CallList {
    picker: Picker<Target>,
    listing: Option<JobHandle<Choices>>,
    leaf: Option<TurnId>,
    jobs: Jobs,
}

impl CallList {
    fn open(
        title: &str,
        list: fn(CallGroups, &Conversation) -> Choices,
        place: &Place,
        context: &Context,
    ) -> Box<dyn Overlay> {
        let leaf = place.leaf;
        let list = move |transcript: &Transcript| {
            list(groups_of(transcript, leaf), &transcript.conversation)
        };
        Box::new(Self::start(title, list, leaf, context))
    }

    fn start(
        title: &str,
        list: impl FnOnce(&Transcript) -> Choices + Send + 'static,
        leaf: Option<TurnId>,
        context: &Context,
    ) -> Self {
        let transcript = context.session.transcript.snapshot();
        let mut picker = Picker::new(title, Vec::new());
        picker.say_while_empty("Reading…");
        Self {
            picker,
            listing: Some(context.jobs.start(move || list(&transcript))),
            leaf,
            jobs: context.jobs.clone(),
        }
    }
}

fn read_calls(
    transcript: &Transcript,
    rows: impl Iterator<Item = EntryId>,
) -> impl Iterator<Item = Call> {
    let conversation = &transcript.conversation;
    let bodies = transcript.store.sequential();
    let project = conversation.facts.project.as_deref();
    rows.map(move |row| Call::read(row, &conversation[row], &bodies, project))
}

fn groups_of(transcript: &Transcript, leaf: Option<TurnId>) -> CallGroups {
    let conversation = &transcript.conversation;
    let entries = conversation.branch_entries(leaf);

    let mut groups = CallGroups::default();
    groups.extend(read_calls(
        transcript,
        entries.filter(|&row| is_call(&conversation[row])),
    ));
    groups
}

fn files(groups: CallGroups, conversation: &Conversation) -> Choices {
    let mut choices = Vec::new();
    for file in groups.files {
        let counted = |count, noun| match count {
            0 => String::new(),
            _ => figures::count(count, noun),
        };
        let changes = counted(file.changes.len(), "edit");
        let reads = counted(file.rows.len() - file.changes.len(), "read");

        let tag = failures(&file, conversation)
            .and(format!("{changes:>9}"), ThemeColor::Good)
            .and(format!("{reads:>10}"), ThemeColor::Muted);
        let choice = Choice::new(file.name.clone(), Target::Group(file));
        choices.push(choice.of_path().tagged(tag));
    }
    choices
}

fn tools(groups: CallGroups, conversation: &Conversation) -> Choices {
    let most = groups.tools.first().map_or(1, |tool| tool.rows.len());

    let mut choices = Vec::new();
    for tool in groups.tools {
        let share = tool.rows.len() as f64 / most as f64;
        let bar = Bar::solid(share, ThemeColor::Tool).line(BAR_WIDTH);
        let calls = figures::count(tool.rows.len(), "call");

        let tag = failures(&tool, conversation)
            .and(format!("{calls:>12}  "), ThemeColor::Text)
            .then(&bar);
        choices.push(Choice::new(tool.name.clone(), Target::Group(tool)).tagged(tag));
    }
    choices
}

fn failures(group: &CallGroup, conversation: &Conversation) -> Line {
    let failed = group
        .rows
        .iter()
        .filter(|&&row| rows::is_error(conversation, row));
    match failed.count() {
        0 => Line::default(),
        count => Line::new(format!("✗ {count} "), ThemeColor::Error),
    }
}

fn calls(group: &CallGroup, leaf: Option<TurnId>, transcript: &Transcript) -> Choices {
    let conversation = &transcript.conversation;
    let numbers = TurnNumbers::of(conversation, leaf);

    let mut choices = Vec::new();
    for call in read_calls(transcript, group.rows.iter().copied()) {
        let mut tag = Line::default();
        if rows::is_error(conversation, call.row) {
            tag.push("✗ failed  ", ThemeColor::Error);
        }
        let number = numbers.number_of(conversation[call.row].turn);
        tag.append(&muted(format!("turn {number}")));

        // The title has the tool or the file already.
        let label = if call.tool == group.name && !call.subject.is_empty() {
            call.subject.replace('\n', " ")
        } else {
            call.tool
        };
        choices.push(Choice::new(label, Target::Row(call.row)).tagged(tag));
    }
    choices
}

impl Overlay for CallList {
    fn on_input(&mut self, input: &Input, context: &mut Context) -> Reply {
        if !self.picker.on_input(input) {
            return Reply::Stay;
        }

        match self.picker.value().cloned() {
            None => Reply::Close,
            Some(Target::Row(row)) => Reply::Finish(Request::GoToRow(row)),
            Some(Target::Group(group)) if group.rows.len() == 1 => {
                Reply::Finish(Request::GoToRow(group.rows[0]))
            }
            Some(Target::Group(group)) => {
                let leaf = self.leaf;
                let title = group.name.clone();
                let list = move |transcript: &Transcript| calls(&group, leaf, transcript);
                *self = Self::start(&title, list, leaf, context);
                Reply::Stay
            }
        }
    }

    fn poll(&mut self, _: &Context) {
        if let Some(choices) = take_result(&mut self.listing) {
            self.picker.replace_choices(choices);
            self.picker
                .say_while_empty("There are none on this branch.");
        }
    }

    fn is_loading(&self) -> bool {
        self.listing.is_some()
    }

    fn draw(&mut self, canvas: &mut Canvas, area: Rect, _: &Context) {
        self.picker.draw(canvas, area);
    }
}

impl Drop for CallList {
    fn drop(&mut self) {
        // A huge log has hundreds of thousands of calls.
        self.jobs.discard(self.picker.replace_choices(Vec::new()));
    }
}
