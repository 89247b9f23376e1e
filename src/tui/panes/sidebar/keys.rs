//! Keys that the foot of the screen has no room for.

use super::source::{SidebarSource, strong};
use crate::text::{Line, ThemeColor};
use crate::tui::actions::{Action, AppAction, Landmark, TranscriptAction, ViewerAction};
use crate::tui::motion::Direction;
use crate::tui::overlays::{calls, context, costs, outline, palette, threads};

const KEY_WIDTH: usize = 10;
/// A heading over fewer keys is only clutter.
const MIN_HEIGHT: usize = 5;

const fn in_transcript(action: TranscriptAction) -> Action {
    Action::Viewer(ViewerAction::Transcript(action))
}

const fn next(landmark: Landmark) -> Action {
    in_transcript(TranscriptAction::Jump(landmark, Direction::Forward))
}

const KEYS: [(Action, &str); 14] = [
    (next(Landmark::Prompt), "next prompt"),
    (next(Landmark::Advice), "next advice"),
    (next(Landmark::Error), "next error"),
    (in_transcript(TranscriptAction::Range), "select blocks"),
    (calls::FILES.action(), "files touched"),
    (calls::TOOLS.action(), "tools used"),
    (outline::LISTING.action(), "all the prompts"),
    (costs::LISTING.action(), "what it cost"),
    (context::LISTING.action(), "where the money went"),
    (threads::LISTING.action(), "sub-agents"),
    (in_transcript(TranscriptAction::Filter), "one kind of block"),
    (Action::App(AppAction::Export), "export"),
    (Action::App(AppAction::Open), "another conversation"),
    (palette::LISTING.action(), "every command"),
];

/// At most `height` lines.
pub fn lines(source: &SidebarSource, width: usize, height: usize) -> Vec<Line> {
    if height < MIN_HEIGHT {
        return Vec::new();
    }

    let mut heading = strong("Keys");
    if source.chat.is_some() {
        let key = source.keymap.mention(Action::App(AppAction::NextPane));
        heading = heading.spread(&Line::new(format!("after {key}"), ThemeColor::Muted), width);
    }

    let mut lines = vec![heading];
    for (action, text) in KEYS.into_iter().take(height - 1) {
        let key = Line::new(source.keymap.mention(action), ThemeColor::Text);
        lines.push(key.padded(KEY_WIDTH).and(text, ThemeColor::Muted));
    }
    lines
}
