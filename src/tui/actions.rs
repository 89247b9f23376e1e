//! What the user can ask for, grouped by the component that carries it out.
//!
//! Each component matches its own enum with no catch-all arm, so a new action does not compile
//! until it is handled. `bindings.rs` gives each action its name, keys and help.

use strum::{IntoStaticStr, VariantArray};

use super::motion::{Direction, Motion};
use crate::config::Setting;

/// Anything that a key, a slash command or the palette can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    App(AppAction),
    /// Opens the overlay that is listed under this name.
    Show(&'static str),
    Set(Setting),
    Viewer(ViewerAction),
    Chat(ChatAction),
    Composer(ComposerAction),
    Replay(ReplayAction),
    Home(HomeAction),
    Report(ReportAction),
}

/// An action that is the same on every screen, or that changes the screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AppAction {
    New,
    Open,
    Profile,
    SaveDefaults,
    Continue,
    Export,
    Branch(Direction),
    NextPane,
    Back,
    Redraw,
    Suspend,
    Interrupt,
    Quit,
}

/// An action on the conversation in view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ViewerAction {
    /// Moves in the pane that has the focus.
    Move(Motion),
    Fold,
    Enter,
    Details,
    Search,
    Plain,
    Transcript(TranscriptAction),
    Tab(Direction),
    Copy(CopyAction),
}

/// An action of the transcript pane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TranscriptAction {
    Block(Direction),
    Jump(Landmark, Direction),
    Match(Direction),
    FoldAll,
    /// Starts a range of blocks, or drops it.
    Range,
    Filter,
    Bookkeeping,
}

/// A kind of row that a key jumps to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Landmark {
    Advice,
    Prompt,
    Error,
}

/// What to take from the selected block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CopyAction {
    Text,
    Code,
    Json,
    Curl,
    Save,
}

/// An action that needs a live chat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChatAction {
    NextAdvisorCache,
    NextCache,
    Retry,
    Edit,
    Consult,
    Compact,
    Compare,
    Attach,
    Rename,
}

/// An action on the prompt that is being written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ComposerAction {
    Send,
    Newline,
    Editor,
    Paste,
    Recall,
    Clear,
    Undo,
    Redo,
}

/// An action of the replay's controls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReplayAction {
    Pause,
    Speed(Direction),
    Seek(Direction),
    Step(Stride, Direction),
    SkipIdle,
}

/// An action of Home.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HomeAction {
    Open,
    View(Direction),
    Find,
    Sort,
    Period,
    /// The length of the chart's columns.
    Step,
    /// To another column of the chart, or between a report and its list.
    Sideways(Direction),
    Resume,
    Rename,
    Delete,
}

/// An action of the screen of a comparison's results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReportAction {
    OpenRun,
    OpenJudging,
    ShowFindings,
    /// To the mark beside the selected one.
    Step(Direction),
    NextRepeat,
    JumpToFailure(Direction),
}

/// How far one step of a replay goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stride {
    Event,
    Block,
    Turn,
}

impl Action {
    /// The action as a command with no argument.
    pub fn command(self) -> Command {
        self.with("")
    }

    pub fn with(self, argument: impl ToString) -> Command {
        Command {
            action: self,
            argument: argument.to_string(),
        }
    }

    pub fn motion(self) -> Option<Motion> {
        let Self::Viewer(ViewerAction::Move(motion)) = self else {
            return None;
        };
        Some(motion)
    }
}

/// An action with its argument, as a slash command or a menu gives it.
#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    pub action: Action,
    pub argument: String,
}

/// Where an action's keys work. A key that types a character never acts in the composer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray, IntoStaticStr)]
pub enum Scope {
    Chat,
    Composer,
    Transcript,
    Details,
    Replay,
    Home,
    Comparison,
    Anywhere,
}

/// A row of the action table.
#[derive(Clone, Copy, Debug)]
pub struct Spec {
    pub name: &'static str,
    pub action: Action,
    pub scope: Scope,
    /// The default keys, separated by spaces.
    pub keys: &'static str,
    /// What its slash command takes. `None` for an action that has no slash command.
    pub argument: Option<&'static str>,
    pub help: &'static str,
}

impl Spec {
    pub fn has_slash_command(&self) -> bool {
        self.argument.is_some()
    }

    /// The name, after a slash if it has a slash command.
    pub fn label(&self) -> String {
        if self.has_slash_command() {
            format!("/{}", self.name)
        } else {
            self.name.to_owned()
        }
    }

    /// The label with the argument that it takes.
    pub fn usage(&self) -> String {
        let usage = format!("{} {}", self.label(), self.argument.unwrap_or_default());
        usage.trim_end().to_owned()
    }
}
