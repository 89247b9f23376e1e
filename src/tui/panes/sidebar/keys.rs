//! Keys that the foot of the screen has no room for.

use super::source::SidebarSource;
use crate::config::Setting;
use crate::present::heading;
use crate::text::{Line, ThemeColor};
use crate::tui::actions::{
    Action, AppAction, ChatAction, ComposerAction, CopyAction, Landmark, TranscriptAction,
    ViewerAction,
};
use crate::tui::motion::Direction;
use crate::tui::overlays::{calls, context, costs, outline, palette, requests, resend, threads};

const KEY_WIDTH: usize = 10;
/// A heading over fewer keys is only clutter.
pub const MIN_HEIGHT: usize = 5;

const fn in_transcript(action: TranscriptAction) -> Action {
    Action::Viewer(ViewerAction::Transcript(action))
}

const fn copy(action: CopyAction) -> Action {
    Action::Viewer(ViewerAction::Copy(action))
}

const fn next(landmark: Landmark) -> Action {
    in_transcript(TranscriptAction::Jump(landmark, Direction::Forward))
}

const FOR_READING: [(Action, &str); 20] = [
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
    (requests::LISTING.action(), "all the requests"),
    (resend::LISTING.action(), "send one again"),
    (
        in_transcript(TranscriptAction::FoldAll),
        "unfold everything",
    ),
    (copy(CopyAction::Json), "copy a block's JSON"),
    (copy(CopyAction::Curl), "copy a request as curl"),
    (copy(CopyAction::Save), "save a block"),
    (Action::App(AppAction::Continue), "go on in a chat"),
    (Action::App(AppAction::Open), "all conversations"),
];

/// No letters, which would be typed into the prompt.
const FOR_WRITING: [(Action, &str); 18] = [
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
    (Action::App(AppAction::Open), "all conversations"),
    (Action::Set(Setting::Tool), "offer it a tool"),
    (Action::Set(Setting::Budget), "limit the spending"),
    (Action::Set(Setting::System), "set a system prompt"),
    (Action::Chat(ChatAction::Rename), "give it a title"),
    (Action::Set(Setting::Theme), "choose the colours"),
    (palette::LISTING.action(), "every command"),
];

/// At most `height` lines.
pub fn lines(source: &SidebarSource, width: usize, height: usize) -> Vec<Line> {
    if height < MIN_HEIGHT {
        return Vec::new();
    }

    let keys: &[_] = if source.is_writing {
        &FOR_WRITING
    } else {
        &FOR_READING
    };

    let mut lines = vec![heading("Keys", width)];
    for &(action, text) in keys.iter().take(height - 1) {
        let key = Line::new(source.keymap.mention(action), ThemeColor::Muted.bold());
        lines.push(key.padded(KEY_WIDTH).and(text, ThemeColor::Muted));
    }
    lines
}
