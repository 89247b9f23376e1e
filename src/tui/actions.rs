//! The one table of actions. Keys, slash commands, the palette, hints, help and the docs all come from it.

use std::sync::LazyLock;

use strum::{IntoStaticStr, VariantArray};

use super::scroll::Motion;
use crate::config::Setting;

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Action {
    Help,
    Palette,
    Quit,
    Interrupt,
    Back,
    NextPane,
    Suspend,
    Redraw,
    PageUp,
    PageDown,
    New,
    Open,
    Cost,
    Export,
    Outline,
    Threads,
    Filter,
    Bookkeeping,
    Plain,

    Set(Setting),
    NextAdvisorCache,
    NextCache,
    Retry,
    Edit,
    Consult,
    Compact,
    Compare,
    Attach,
    Rename,

    Send,
    Newline,
    Editor,
    Clear,
    Undo,
    Redo,

    Down,
    Up,
    Top,
    Bottom,
    NextAdvice,
    PreviousAdvice,
    NextPrompt,
    PreviousPrompt,
    NextError,
    PreviousError,
    NextBranch,
    PreviousBranch,
    Fold,
    FoldAll,
    Enter,
    Details,
    Search,
    NextMatch,
    PreviousMatch,
    Copy,
    CopyCode,
    CopyJson,
    CopyCurl,
    Save,
    Continue,

    NextTab,
    PreviousTab,
    NextBlock,
    PreviousBlock,

    Pause,
    Faster,
    Slower,
    SeekForward,
    SeekBack,
    StepEvent,
    StepEventBack,
    StepBlock,
    StepBlockBack,
    StepTurn,
    StepTurnBack,
    SkipIdle,
}

/// Where an action's keys work. A key that types a character never acts in the composer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray, IntoStaticStr)]
pub enum Scope {
    Chat,
    Composer,
    Transcript,
    Details,
    Replay,
    Anywhere,
}

#[derive(Clone, Debug)]
pub struct Spec {
    pub action: Action,
    pub scope: Scope,
    /// Separated by spaces.
    pub keys: &'static str,
    /// What its slash command takes. `None` for an action that has no slash command.
    pub argument: Option<&'static str>,
    pub help: &'static str,
}

/// An action with its argument, as a slash command or a picker gives it.
#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    pub action: Action,
    pub argument: String,
}

impl Action {
    pub fn name(self) -> &'static str {
        if let Self::Set(setting) = self {
            setting.into()
        } else {
            self.into()
        }
    }

    pub fn with(self, argument: impl ToString) -> Command {
        Command {
            action: self,
            argument: argument.to_string(),
        }
    }

    pub fn motion(self) -> Option<Motion> {
        Some(match self {
            Self::Down => Motion::Lines(1),
            Self::Up => Motion::Lines(-1),
            Self::PageDown => Motion::Pages(1),
            Self::PageUp => Motion::Pages(-1),
            Self::Top => Motion::Start,
            Self::Bottom => Motion::End,
            _ => return None,
        })
    }

    pub fn named(name: &str) -> Option<&'static Spec> {
        TABLE.iter().find(|spec| spec.action.name() == name)
    }
}

pub static TABLE: LazyLock<Vec<Spec>> = LazyLock::new(|| {
    let setting = |&setting: &Setting| {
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
        Spec {
            action: Action::Set(setting),
            scope,
            keys,
            argument: Some(setting.help().0),
            help: setting.help().1,
        }
    };
    let others = OTHERS
        .iter()
        .map(|&(action, scope, keys, argument, help)| Spec {
            action,
            scope,
            keys,
            argument,
            help,
        });
    Setting::VARIANTS
        .iter()
        .map(setting)
        .chain(others)
        .collect()
});

type Row = (
    Action,
    Scope,
    &'static str,
    Option<&'static str>,
    &'static str,
);

#[rustfmt::skip]
const OTHERS: &[Row] = {
    use Action::*;
    use Scope::{Anywhere, Chat, Composer, Replay, Transcript};
    const SLASH: Option<&str> = Some("");
    &[
        (NextAdvisorCache, Chat, "f3", None, "Step the advisor's cache through off, 5m and 1h"),
        (NextCache, Chat, "f4", None, "Step the executor's cache through off, 5m and 1h"),
        (Retry, Chat, "ctrl+r", SLASH, "Ask the last prompt again, as a new branch"),
        (Edit, Chat, "r", SLASH, "Edit the selected or last prompt, as a new branch"),
        (Consult, Chat, "", Some("[PROMPT]"), "Make the next turn ask the advisor"),
        (Compact, Chat, "", SLASH, "Summarise the history, and send that from now on"),
        (Compare, Chat, "", Some("[SETUP]..."), "Answer the latest prompt again, side by side"),
        (Attach, Chat, "", Some("FILE"), "Attach a file to the next prompt, as @FILE does"),
        (Rename, Chat, "", Some("TITLE"), "Give the conversation a title"),

        (Send, Composer, "enter", None, "Send, or queue while a turn runs"),
        (Newline, Composer, "alt+enter shift+enter ctrl+j", None, "Start a new line"),
        (Editor, Composer, "ctrl+g", SLASH, "Write the prompt in $EDITOR"),
        (Clear, Composer, "ctrl+u", None, "Clear the prompt; Up brings it back"),
        (Undo, Composer, "alt+z ctrl+_", None, "Undo"),
        (Redo, Composer, "ctrl+y", None, "Redo"),

        (Down, Transcript, "j down", None, "Next block, or down through a tall one"),
        (Up, Transcript, "k up", None, "Previous block, or up through a tall one"),
        (Top, Transcript, "g home", None, "Go to the top"),
        (Bottom, Transcript, "G end", None, "Go to the end, and follow it"),
        (NextAdvice, Transcript, "]", None, "Next advisor call"),
        (PreviousAdvice, Transcript, "[", None, "Previous advisor call"),
        (NextPrompt, Transcript, "}", None, "Next prompt"),
        (PreviousPrompt, Transcript, "{", None, "Previous prompt"),
        (NextError, Transcript, "e", None, "Next error or finding"),
        (PreviousError, Transcript, "E", None, "Previous error or finding"),
        (NextBranch, Transcript, "l right", SLASH, "Next branch of this turn"),
        (PreviousBranch, Transcript, "h left", SLASH, "Previous branch of this turn"),
        (Fold, Transcript, "space z", None, "Fold or unfold the block"),
        (FoldAll, Transcript, "Z", None, "Unfold every block, or fold them again"),
        (Enter, Transcript, "enter", None, "Show the details, or step into a sub-agent"),
        (Details, Transcript, "d", None, "Show the details"),
        (Search, Transcript, "/", Some("TEXT"), "Search, in folded blocks too"),
        (NextMatch, Transcript, "n", None, "Next match"),
        (PreviousMatch, Transcript, "N", None, "Previous match"),
        (Copy, Transcript, "y", SLASH, "Copy the block's source text"),
        (CopyCode, Transcript, "c", SLASH, "Copy its code"),
        (CopyJson, Transcript, "Y", SLASH, "Copy its JSON"),
        (CopyCurl, Transcript, "C", SLASH, "Copy its request as a curl command"),
        (Save, Transcript, "s", Some("[FILE]"), "Save the block, or its image, to a file"),
        (Continue, Transcript, "R", None, "Continue this conversation in chat, as a new journal"),

        (NextTab, Scope::Details, "l right", None, "Next tab"),
        (PreviousTab, Scope::Details, "h left", None, "Previous tab"),
        (NextBlock, Scope::Details, "J", None, "Details of the next block"),
        (PreviousBlock, Scope::Details, "K", None, "Details of the previous block"),

        (Pause, Replay, "space p", None, "Pause or play"),
        (Faster, Replay, "+ =", None, "Play faster"),
        (Slower, Replay, "-", None, "Play slower"),
        (SeekForward, Replay, "right", None, "Seek forward"),
        (SeekBack, Replay, "left", None, "Seek back"),
        (StepEvent, Replay, ".", None, "Step one event"),
        (StepEventBack, Replay, ",", None, "Step one event back"),
        (StepBlock, Replay, ">", None, "Step one block"),
        (StepBlockBack, Replay, "<", None, "Step one block back"),
        (StepTurn, Replay, ")", None, "Step one turn"),
        (StepTurnBack, Replay, "(", None, "Step one turn back"),
        (SkipIdle, Replay, "i", None, "Skip long idle gaps, or play them"),

        (Help, Anywhere, "f1 ?", SLASH, "List every key and command"),
        (Palette, Anywhere, "ctrl+p :", None, "Find an action by name"),
        (NextPane, Anywhere, "tab shift+tab", None, "Move between the panes"),
        (Back, Anywhere, "esc", None, "Stop the turn, or close what is open"),
        (PageUp, Anywhere, "pageup", None, "Scroll up a page"),
        (PageDown, Anywhere, "pagedown", None, "Scroll down a page"),
        (New, Anywhere, "ctrl+n", SLASH, "Start a fresh conversation"),
        (Open, Anywhere, "ctrl+o", Some("[FILE]"), "Open another conversation"),
        (Cost, Anywhere, "f7 $", SLASH, "What it cost, and whether the advisor was worth it"),
        (Export, Anywhere, "x", Some("[FORMAT] [FILE]"), "Export the conversation"),
        (Outline, Anywhere, "o", SLASH, "List the prompts with the cost of each"),
        (Threads, Anywhere, "t", SLASH, "List the sub-agents and conversations in this transcript"),
        (Filter, Anywhere, "f", Some("[KIND]"), "Show one kind of block"),
        (Bookkeeping, Anywhere, "b", SLASH, "Show or hide bookkeeping records"),
        (Plain, Anywhere, "f9", SLASH, "Text alone and no mouse, for the terminal's own selection"),
        (Redraw, Anywhere, "ctrl+l", None, "Draw the screen again"),
        (Suspend, Anywhere, "ctrl+z", None, "Suspend to the shell"),
        (Interrupt, Anywhere, "ctrl+c", None, "Stop the turn, else clear the prompt, else quit"),
        (Quit, Anywhere, "q ctrl+q", SLASH, "Quit"),
    ]
};
