//! The one table of actions. Keys, slash commands, the palette, hints, help and the docs come from it.

use std::collections::BTreeMap;

use strum::VariantArray;

use super::actions::Action::{self, App, Chat, Composer, Home, Replay, Report, Viewer};
use super::actions::ViewerAction::{Copy, Move, Tab, Transcript};
use super::actions::{
    AppAction, ChatAction, ComposerAction, CopyAction, HomeAction, Landmark, ReplayAction,
    ReportAction, Scope, Spec, Stride, TranscriptAction, ViewerAction,
};
use super::keys::{Keymap, KeymapError};
use super::motion::Direction::{self, Back, Forward};
use super::motion::Motion;
use super::overlays;
use crate::config::Setting;

impl Keymap {
    /// The table's keys, with the user's `[keys]` in place of those of the same actions.
    pub fn new(overrides: &BTreeMap<String, Vec<String>>) -> Result<Self, KeymapError> {
        Self::from_table(table(), overrides)
    }
}

fn table() -> Vec<Spec> {
    let mut table: Vec<Spec> = Setting::VARIANTS.iter().map(setting_spec).collect();

    table.extend(in_scope(Scope::Chat, CHAT));
    table.extend(in_scope(Scope::Composer, COMPOSER));
    table.extend(in_scope(Scope::Transcript, TRANSCRIPT));
    table.extend(in_scope(Scope::Details, DETAILS));
    table.extend(in_scope(Scope::Replay, REPLAY));
    table.extend(in_scope(Scope::Home, HOME));
    table.extend(in_scope(Scope::Comparison, COMPARISON));
    table.extend(CONVERSATION);
    table.extend(overlays::LISTED.iter().map(|listing| listing.spec()));
    table.extend(PROGRAM);
    table
}

fn setting_spec(&setting: &Setting) -> Spec {
    let keys = match setting {
        Setting::Advisor => "f2",
        Setting::Model => "f5",
        Setting::Effort => "f6",
        Setting::Mouse => "f8",
        _ => "",
    };
    let scope = if setting.shapes_requests() {
        Scope::Chat
    } else {
        Scope::Anywhere
    };
    let argument = setting.value_name();
    let help = setting.description();

    Spec {
        scope,
        ..slash(setting.into(), argument, Action::Set(setting), keys, help)
    }
}

fn in_scope(scope: Scope, specs: &[Spec]) -> impl Iterator<Item = Spec> {
    specs.iter().map(move |&spec| Spec { scope, ..spec })
}

/// An action that has keys alone.
const fn key(name: &'static str, action: Action, keys: &'static str, help: &'static str) -> Spec {
    Spec {
        name,
        action,
        scope: Scope::Anywhere,
        keys,
        argument: None,
        help,
    }
}

/// An action that is also a slash command.
const fn slash(
    name: &'static str,
    argument: &'static str,
    action: Action,
    keys: &'static str,
    help: &'static str,
) -> Spec {
    Spec {
        argument: Some(argument),
        ..key(name, action, keys, help)
    }
}

const fn jump(landmark: Landmark, direction: Direction) -> Action {
    Viewer(Transcript(TranscriptAction::Jump(landmark, direction)))
}

#[rustfmt::skip]
const CHAT: &[Spec] = &[
    slash("profile", "NAME|off", App(AppAction::Profile), "alt+p", "Use the settings of a profile in the config"),
    slash("save-defaults", "", App(AppAction::SaveDefaults), "", "Write the current settings to the config"),
    key("next-advisor-cache", Chat(ChatAction::NextAdvisorCache), "f3", "Step the advisor's cache through off, 5m and 1h"),
    key("next-cache", Chat(ChatAction::NextCache), "f4", "Step the executor's cache through off, 5m and 1h"),
    slash("retry", "", Chat(ChatAction::Retry), "ctrl+r", "Ask the last prompt again, as a new branch"),
    slash("edit", "", Chat(ChatAction::Edit), "r", "Edit the selected or last prompt, as a new branch"),
    slash("consult", "[PROMPT]", Chat(ChatAction::Consult), "", "Make the next turn ask the advisor"),
    slash("compact", "", Chat(ChatAction::Compact), "", "Summarise the history, and send that from now on"),
    slash("compare", "[SETUP]...", Chat(ChatAction::Compare), "", "Answer the latest prompt again, side by side"),
    slash("attach", "FILE", Chat(ChatAction::Attach), "", "Attach a file to the next prompt, as @FILE does"),
    slash("rename", "TITLE", Chat(ChatAction::Rename), "", "Give the conversation a title"),
];

#[rustfmt::skip]
const COMPOSER: &[Spec] = &[
    key("send", Composer(ComposerAction::Send), "enter", "Send, or queue while a turn runs"),
    key("newline", Composer(ComposerAction::Newline), "alt+enter shift+enter ctrl+j", "Start a new line"),
    slash("editor", "", Composer(ComposerAction::Editor), "ctrl+g", "Write the prompt in $EDITOR"),
    slash("paste", "", Composer(ComposerAction::Paste), "ctrl+v alt+v", "Attach the image on the clipboard"),
    slash("recall", "[TEXT]", Composer(ComposerAction::Recall), "ctrl+s alt+r", "Search the prompts of this and earlier chats"),
    key("clear", Composer(ComposerAction::Clear), "ctrl+u", "Clear the prompt, then its files; Up brings the prompt back"),
    key("undo", Composer(ComposerAction::Undo), "alt+z ctrl+_", "Undo"),
    key("redo", Composer(ComposerAction::Redo), "ctrl+y", "Redo"),
];

#[rustfmt::skip]
const TRANSCRIPT: &[Spec] = &[
    key("down", Viewer(Move(Motion::Lines(1))), "j down", "Next block, or down through a tall one"),
    key("up", Viewer(Move(Motion::Lines(-1))), "k up", "Previous block, or up through a tall one"),
    key("top", Viewer(Move(Motion::Start)), "g home", "Go to the top"),
    key("bottom", Viewer(Move(Motion::End)), "G end", "Go to the end, and follow it"),
    key("next-advice", jump(Landmark::Advice, Forward), "]", "Next advisor call"),
    key("previous-advice", jump(Landmark::Advice, Back), "[", "Previous advisor call"),
    key("next-prompt", jump(Landmark::Prompt, Forward), "}", "Next prompt"),
    key("previous-prompt", jump(Landmark::Prompt, Back), "{", "Previous prompt"),
    key("next-error", jump(Landmark::Error, Forward), "e", "Next error or finding"),
    key("previous-error", jump(Landmark::Error, Back), "E", "Previous error or finding"),
    slash("next-branch", "", App(AppAction::Branch(Forward)), "l right", "Next branch of this turn"),
    slash("previous-branch", "", App(AppAction::Branch(Back)), "h left", "Previous branch of this turn"),
    key("fold", Viewer(ViewerAction::Fold), "space z", "Fold or unfold the block, or the run of calls"),
    key("fold-all", Viewer(Transcript(TranscriptAction::FoldAll)), "Z", "Unfold every block, or fold them again"),
    key("enter", Viewer(ViewerAction::Enter), "enter", "Show the details, or step into a sub-agent"),
    key("details", Viewer(ViewerAction::Details), "d", "Show the details"),
    slash("search", "TEXT", Viewer(ViewerAction::Search), "/", "Search, in folded blocks too"),
    key("next-match", Viewer(Transcript(TranscriptAction::Match(Forward))), "n", "Next match"),
    key("previous-match", Viewer(Transcript(TranscriptAction::Match(Back))), "N", "Previous match"),
    key("select", Viewer(Transcript(TranscriptAction::Range)), "v", "Select a range of blocks, to copy or export"),
    slash("copy", "", Viewer(Copy(CopyAction::Text)), "y", "Copy the block's source text"),
    slash("copy-code", "", Viewer(Copy(CopyAction::Code)), "c", "Copy its code"),
    slash("copy-json", "", Viewer(Copy(CopyAction::Json)), "Y", "Copy its JSON"),
    slash("copy-curl", "", Viewer(Copy(CopyAction::Curl)), "C", "Copy its request as a curl command"),
    slash("save", "[FILE]", Viewer(Copy(CopyAction::Save)), "s", "Save the block, or its image, to a file"),
    key("continue", App(AppAction::Continue), "R", "Continue this conversation in chat, as a new journal"),
];

#[rustfmt::skip]
const DETAILS: &[Spec] = &[
    key("next-tab", Viewer(Tab(Forward)), "l right", "Next tab"),
    key("previous-tab", Viewer(Tab(Back)), "h left", "Previous tab"),
    key("next-block", Viewer(Transcript(TranscriptAction::Block(Forward))), "J", "Details of the next block"),
    key("previous-block", Viewer(Transcript(TranscriptAction::Block(Back))), "K", "Details of the previous block"),
];

#[rustfmt::skip]
const REPLAY: &[Spec] = &[
    key("pause", Replay(ReplayAction::Pause), "space p", "Pause or play"),
    key("faster", Replay(ReplayAction::Speed(Forward)), "+ =", "Play faster"),
    key("slower", Replay(ReplayAction::Speed(Back)), "-", "Play slower"),
    key("seek-forward", Replay(ReplayAction::Seek(Forward)), "right", "Seek forward"),
    key("seek-back", Replay(ReplayAction::Seek(Back)), "left", "Seek back"),
    key("step-event", Replay(ReplayAction::Step(Stride::Event, Forward)), ".", "Step one event"),
    key("step-event-back", Replay(ReplayAction::Step(Stride::Event, Back)), ",", "Step one event back"),
    key("step-block", Replay(ReplayAction::Step(Stride::Block, Forward)), ">", "Step one block"),
    key("step-block-back", Replay(ReplayAction::Step(Stride::Block, Back)), "<", "Step one block back"),
    key("step-turn", Replay(ReplayAction::Step(Stride::Turn, Forward)), ")", "Step one turn"),
    key("step-turn-back", Replay(ReplayAction::Step(Stride::Turn, Back)), "(", "Step one turn back"),
    key("skip-idle", Replay(ReplayAction::SkipIdle), "i", "Skip long idle gaps, or play them"),
];

#[rustfmt::skip]
const HOME: &[Spec] = &[
    key("choose", Home(HomeAction::Open), "enter", "Open the conversation at its hit, call or miss, or list a project"),
    key("next-view", Home(HomeAction::View(Forward)), "tab", "Next view"),
    key("previous-view", Home(HomeAction::View(Back)), "shift+tab", "Previous view"),
    key("find", Home(HomeAction::Find), "/", "Go to the list of conversations, where typing searches"),
    key("sort", Home(HomeAction::Sort), "ctrl+s", "Sort the conversations by time, cost or size"),
    key("period", Home(HomeAction::Period), "p", "Report on 7, 30, 90 or 365 days, or all time"),
    key("chart-by", Home(HomeAction::Step), "b", "Chart the spending by day, week or month"),
    key("left", Home(HomeAction::Sideways(Back)), "left h", "Earlier column of the chart, or the report"),
    key("right", Home(HomeAction::Sideways(Forward)), "right l", "Later column of the chart, or the report's list"),
    key("resume", Home(HomeAction::Resume), "ctrl+r", "Resume the conversation, in counsel or in Claude Code"),
    key("rename-chosen", Home(HomeAction::Rename), "f2", "Rename a conversation of counsel's"),
    key("delete-chosen", Home(HomeAction::Delete), "ctrl+x", "Delete a conversation of counsel's"),
];

#[rustfmt::skip]
const COMPARISON: &[Spec] = &[
    key("open-run", Report(ReportAction::OpenRun), "enter", "Open the transcript of the selected run"),
    key("open-judging", Report(ReportAction::OpenJudging), "d", "Open what the judge was asked, and what it said"),
    key("findings", Report(ReportAction::ShowFindings), "tab shift+tab", "Show the findings in full"),
    key("next-run", Report(ReportAction::Step(Forward)), "l right", "Next run of this task"),
    key("previous-run", Report(ReportAction::Step(Back)), "h left", "Previous run of this task"),
    key("next-repeat", Report(ReportAction::NextRepeat), "space z", "Next repeat of this task and setup"),
    key("next-failure", Report(ReportAction::JumpToFailure(Forward)), "e", "Next run that failed"),
    key("previous-failure", Report(ReportAction::JumpToFailure(Back)), "E", "Previous run that failed"),
];

#[rustfmt::skip]
const CONVERSATION: &[Spec] = &[
    slash("new", "", App(AppAction::New), "ctrl+n", "Start a fresh conversation"),
    slash("open", "[FILE]", App(AppAction::Open), "ctrl+o", "Go to Home, or open a file"),
    slash("export", "[FORMAT] [FILE]", App(AppAction::Export), "x", "Export the conversation"),
    slash("filter", "[KIND]", Viewer(Transcript(TranscriptAction::Filter)), "f", "Show one kind of block"),
    slash("bookkeeping", "", Viewer(Transcript(TranscriptAction::Bookkeeping)), "b", "Show or hide bookkeeping records"),
    slash("plain", "", Viewer(ViewerAction::Plain), "f9", "Text alone and no mouse, for the terminal's own selection"),
];

#[rustfmt::skip]
const PROGRAM: &[Spec] = &[
    key("next-pane", App(AppAction::NextPane), "tab shift+tab", "Move between the panes"),
    key("back", App(AppAction::Back), "esc", "Stop the turn, or close what is open"),
    key("page-up", Viewer(Move(Motion::Pages(-1))), "pageup", "Scroll up a page"),
    key("page-down", Viewer(Move(Motion::Pages(1))), "pagedown", "Scroll down a page"),
    key("redraw", App(AppAction::Redraw), "ctrl+l", "Draw the screen again"),
    key("suspend", App(AppAction::Suspend), "ctrl+z", "Suspend to the shell"),
    key("interrupt", App(AppAction::Interrupt), "ctrl+c", "Stop the turn, else clear the prompt, else quit"),
    slash("quit", "", App(AppAction::Quit), "q ctrl+q", "Quit"),
];
