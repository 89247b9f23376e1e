//! The keys that are worth hinting at while a conversation is read.

use crate::text::{Line, ThemeColor};
use crate::tui::actions::{
    Action, AppAction, CopyAction, Landmark, TranscriptAction, ViewerAction,
};
use crate::tui::keys::Keymap;
use crate::tui::motion::Direction::{Back, Forward};
use crate::tui::overlays::{calls, context, costs, help, outline};
use crate::tui::widgets::hints::Hint;

/// A key and what it does, for an empty screen.
pub fn tip(keymap: &Keymap, action: Action, text: &str) -> Line {
    Line::new(keymap.mention(action), ThemeColor::Accent)
        .padded(9)
        .and(text, ThemeColor::Muted)
}

pub fn help_hint() -> Hint {
    Hint::new(help::LISTING.action(), "help")
}

fn in_transcript(action: TranscriptAction) -> Action {
    Action::Viewer(ViewerAction::Transcript(action))
}

fn copy(action: CopyAction) -> Action {
    Action::Viewer(ViewerAction::Copy(action))
}

pub fn matches_hint() -> Hint {
    Hint::pair(
        in_transcript(TranscriptAction::Match(Forward)),
        in_transcript(TranscriptAction::Match(Back)),
        "matches",
    )
}

pub fn transcript_hints() -> Vec<Hint> {
    vec![
        Hint::new(Action::Viewer(ViewerAction::Enter), "details"),
        Hint::new(copy(CopyAction::Text), "copy"),
        Hint::new(Action::Viewer(ViewerAction::Search), "search"),
        Hint::new(Action::Viewer(ViewerAction::Fold), "fold"),
        Hint::new(Action::App(AppAction::Quit), "quit"),
        Hint::new(copy(CopyAction::Code), "code"),
        Hint::pair(
            in_transcript(TranscriptAction::Jump(Landmark::Advice, Back)),
            in_transcript(TranscriptAction::Jump(Landmark::Advice, Forward)),
            "advice",
        ),
        Hint::new(costs::LISTING.action(), "cost"),
        Hint::new(context::LISTING.action(), "context"),
        Hint::new(outline::LISTING.action(), "outline"),
        Hint::new(calls::FILES.action(), "files"),
        Hint::new(calls::TOOLS.action(), "tools"),
        Hint::new(in_transcript(TranscriptAction::Range), "select"),
    ]
}

pub fn range_hints() -> Vec<Hint> {
    vec![
        Hint::new(copy(CopyAction::Text), "copy"),
        Hint::new(Action::App(AppAction::Export), "export"),
        Hint::new(copy(CopyAction::Code), "code"),
        Hint::new(copy(CopyAction::Json), "JSON"),
        Hint::new(copy(CopyAction::Save), "save"),
        Hint::new(Action::App(AppAction::Back), "cancel"),
    ]
}

pub fn detail_hints() -> Vec<Hint> {
    vec![
        Hint::new(Action::App(AppAction::Back), "close"),
        Hint::pair(
            Action::Viewer(ViewerAction::Tab(Back)),
            Action::Viewer(ViewerAction::Tab(Forward)),
            "tabs",
        ),
        Hint::new(copy(CopyAction::Text), "copy"),
        Hint::new(Action::Viewer(ViewerAction::Fold), "fold"),
        Hint::pair(
            in_transcript(TranscriptAction::Block(Forward)),
            in_transcript(TranscriptAction::Block(Back)),
            "blocks",
        ),
        Hint::new(copy(CopyAction::Curl), "curl"),
        help_hint(),
    ]
}
