//! Keys that the foot of the screen has no room for.

use super::source::{SidebarSource, strong};
use crate::config::Setting;
use crate::text::{Line, ThemeColor};
use crate::tui::actions::{
    Action, AppAction, ChatAction, ComposerAction, Landmark, TranscriptAction, ViewerAction,
};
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

const FOR_READING: [(Action, &str); 12] = [
    (next(Landmark::Prompt), "next prompt"),
    (next(Landmark::Advice), "next advice"),
    (next(Landmark::Error), "next error"),
    (in_transcript(TranscriptAction::Range), "select blocks"),
    (calls::FILES.action(), "files touched"),
    (calls::TOOLS.action(), "tools used"),
    (outline::LISTING.action(), "all the prompts"),
    (context::LISTING.action(), "where the money went"),
    (threads::LISTING.action(), "sub-agents"),
    (in_transcript(TranscriptAction::Filter), "one kind of block"),
    (Action::App(AppAction::Export), "export"),
    (palette::LISTING.action(), "every command"),
];

/// No letters, which would be typed into the prompt.
const FOR_WRITING: [(Action, &str); 11] = [
    (Action::Chat(ChatAction::Retry), "ask again, as a branch"),
    (Action::Chat(ChatAction::Consult), "make it ask the advisor"),
    (Action::Chat(ChatAction::Compare), "answers side by side"),
    (costs::LISTING.action(), "what it cost"),
    (
        Action::Composer(ComposerAction::Editor),
        "write in your editor",
    ),
    (Action::Chat(ChatAction::Attach), "attach a file"),
    (Action::Composer(ComposerAction::Paste), "paste an image"),
    (
        Action::Composer(ComposerAction::Recall),
        "find an earlier prompt",
    ),
    (Action::Set(Setting::Effort), "choose the effort"),
    (Action::Chat(ChatAction::Compact), "go on from a summary"),
    (Action::App(AppAction::New), "new conversation"),
];

/// At most `height` lines.
pub fn lines(source: &SidebarSource, height: usize) -> Vec<Line> {
    if height < MIN_HEIGHT {
        return Vec::new();
    }

    let keys: &[_] = if source.is_writing {
        &FOR_WRITING
    } else {
        &FOR_READING
    };

    let mut lines = vec![strong("Keys")];
    for &(action, text) in keys.iter().take(height - 1) {
        let key = Line::new(source.keymap.mention(action), ThemeColor::Text);
        lines.push(key.padded(KEY_WIDTH).and(text, ThemeColor::Muted));
    }
    lines
}
