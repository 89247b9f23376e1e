//! Asking the user before a local tool runs, or for the result of a tool that counsel cannot run.
//!
//! Nothing else gives the chat an answer. One is typed into this box's own field and ends with
//! Enter. The field takes keys only after a frame has shown it with the cursor, and consent counts
//! only if it was typed after every line of the command had been on screen.

use crossterm::event::KeyCode;
use ratatui::layout::Rect;

use super::reading::Reading;
use crate::chat::{Answer, Chat, PendingApproval, Phase, Run};
use crate::model::{Conversation, Kind, TurnKey};
use crate::text::{Line, ThemeColor};
use crate::tui::input::{Input, Origin};
use crate::tui::keys::{Key, Keymap};
use crate::tui::motion::Motion;
use crate::tui::widgets::canvas::{self, Border, Canvas};
use crate::tui::widgets::editor::Editor;
use crate::tui::widgets::field;
use crate::tui::widgets::traced_text::TracedText;

/// The border and the field.
const EDGE_ROWS: usize = 3;
/// The least room in which a question can be read.
pub const MIN_HEIGHT: u16 = EDGE_ROWS as u16 + 1;

/// What is being asked for.
#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    Consent,
    Result,
}

/// Tells one question from the next, even if they ask the same.
#[derive(Clone, Copy, PartialEq)]
struct Id {
    turn: TurnKey,
    /// How many calls of the turn have a result.
    results: usize,
}

/// What the chat is waiting to be told.
pub struct Pending<'a> {
    id: Id,
    wanted: Wanted,
    tool: &'a str,
    /// Everything that the model chose.
    input: &'a str,
}

impl<'a> Pending<'a> {
    pub fn of(chat: &'a Chat, conversation: &Conversation) -> Option<Self> {
        if let Some(PendingApproval { run, invocation }) = chat.pending_approval() {
            return Some(Self {
                id: id_of(run.turn, conversation)?,
                wanted: Wanted::Consent,
                tool: &invocation.tool,
                input: &invocation.shown,
            });
        }

        let run = chat.runs().iter().find(|run| is_awaiting_result(run))?;
        let call = chat.awaited_call()?;
        Some(Self {
            id: id_of(run.turn, conversation)?,
            wanted: Wanted::Result,
            tool: &call.tool,
            input: &call.input,
        })
    }
}

fn is_awaiting_result(run: &Run) -> bool {
    matches!(run.phase, Phase::AwaitingResult(_))
}

fn id_of(turn: TurnKey, conversation: &Conversation) -> Option<Id> {
    let results = conversation[conversation.turn_of(turn)?]
        .entries
        .iter()
        .filter(|&&entry| matches!(conversation[entry].kind(), Kind::Result(_)));
    Some(Id {
        turn,
        results: results.count(),
    })
}

enum QuestionAction {
    Submit,
    Decline,
    Scroll(Motion),
    Edit(Key, Origin),
    Paste(String),
}

/// What came of input to a question.
pub enum Response {
    Consent(Answer),
    Result(String),
    NoResult,
    /// Enter followed some other text, which the field has given up.
    NoAnswer(TracedText),
    /// The question is still open.
    Undecided,
}

/// How a frame shows a question.
#[derive(Clone, Copy, PartialEq)]
pub enum Presence {
    /// Something lies over it.
    Covered,
    /// In view, while another pane has the keys.
    Visible,
    Focused,
}

/// The box for one question.
pub struct Question {
    id: Id,
    wanted: Wanted,
    tool: String,
    reading: Reading,
    field: Editor,
    /// Whether all of the input had been on screen when the text in the field was begun.
    is_informed: bool,
    /// Whether the last frame showed the field with the cursor in it.
    has_keys: bool,
}

impl Question {
    pub fn new(pending: &Pending) -> Self {
        Self {
            id: pending.id,
            wanted: pending.wanted,
            tool: pending.tool.to_owned(),
            reading: Reading::new(pending.input),
            field: Editor::default(),
            is_informed: false,
            has_keys: false,
        }
    }

    pub fn is_about(&self, pending: &Pending) -> bool {
        self.id == pending.id && self.wanted == pending.wanted
    }

    pub fn has_keys(&self) -> bool {
        self.has_keys
    }

    pub fn typed(&self) -> &str {
        self.field.text()
    }

    /// Gives up the keys until a frame shows the field with the cursor again. Returns a half-typed
    /// consent, which a later Enter must not complete.
    pub fn lose_keys(&mut self) -> TracedText {
        self.has_keys = false;
        match self.wanted {
            Wanted::Consent => self.take_typed(),
            Wanted::Result => TracedText::default(),
        }
    }

    pub fn take_typed(&mut self) -> TracedText {
        std::mem::take(&mut self.field).traced_text().clone()
    }

    fn action_of(&self, input: &Input, keymap: &Keymap) -> Option<QuestionAction> {
        let (key, origin) = match input {
            Input::Key(key, origin) => (*key, *origin),
            Input::Paste(text) if self.wanted == Wanted::Result => {
                return Some(QuestionAction::Paste(text.clone()));
            }
            Input::Paste(_) | Input::Click(_) | Input::Drag(_) | Input::Wheel(..) => return None,
        };

        if key.code == KeyCode::Enter && key.modifiers.is_empty() {
            return Some(QuestionAction::Submit);
        }
        if self.field.is_empty() && key.control() == Some('d') && self.wanted == Wanted::Result {
            return Some(QuestionAction::Decline);
        }
        let space_scrolls = self.wanted == Wanted::Consent || !self.reading.is_complete();
        if self.field.is_empty() && key.character() == Some(' ') && space_scrolls {
            return Some(QuestionAction::Scroll(Motion::Pages(1)));
        }
        if Editor::handles(key) {
            return Some(QuestionAction::Edit(key, origin));
        }
        keymap
            .reading_action(key)?
            .motion()
            .map(QuestionAction::Scroll)
    }

    /// `None` if the input is not for the question.
    pub fn on_input(&mut self, input: &Input, keymap: &Keymap) -> Option<Response> {
        if !self.has_keys {
            return None;
        }
        let action = self.action_of(input, keymap)?;
        Some(self.update(action))
    }

    fn update(&mut self, action: QuestionAction) -> Response {
        match action {
            QuestionAction::Submit => return self.submit(),
            QuestionAction::Decline => return Response::NoResult,
            QuestionAction::Scroll(motion) => self.reading.scroll(motion),
            QuestionAction::Paste(text) => self.field.insert(TracedText::pasted(&text)),
            QuestionAction::Edit(key, origin) => {
                if self.field.is_empty() {
                    self.is_informed = self.reading.is_complete();
                }
                self.field.press(key, origin);
            }
        }
        Response::Undecided
    }

    fn submit(&mut self) -> Response {
        let typed = self.take_typed();
        if typed.is_empty() {
            return Response::Undecided;
        }
        if self.wanted == Wanted::Result {
            return Response::Result(typed.as_str().to_owned());
        }

        let answer = match typed.as_str() {
            "y" | "Y" => Answer::Yes,
            "n" | "N" => Answer::No,
            "a" | "A" => Answer::Always,
            _ => return Response::NoAnswer(typed),
        };
        if answer != Answer::No && !self.is_informed {
            self.reading.scroll(Motion::Pages(1));
            return Response::Undecided;
        }
        Response::Consent(answer)
    }

    /// Draws the box at the bottom of `room`.
    pub fn draw(&mut self, canvas: &mut Canvas, room: Rect, presence: Presence) {
        let width = canvas::width(canvas::inside(room));
        let most_rows = canvas::height(room).saturating_sub(EDGE_ROWS);
        let lines = self.reading.view(width, most_rows);

        let is_legible = width > 0 && most_rows > 0;
        if is_legible && presence != Presence::Covered {
            self.reading.mark_seen();
        }
        self.has_keys = is_legible && presence == Presence::Focused;

        let area = canvas::last_rows(room, lines.len() + EDGE_ROWS);
        let inside = canvas::inside(area);
        canvas.border(area, self.border());
        canvas.text(inside, lines);

        let field_row = canvas::last_rows(inside, 1);
        if self.has_keys {
            let placeholder = self.placeholder();
            field::draw_row(
                &mut self.field,
                canvas,
                field_row,
                field::MARKER,
                placeholder,
            );
        } else {
            canvas.line(
                field_row,
                Line::new("tab comes here to answer", ThemeColor::Comment),
            );
        }
    }

    fn border(&self) -> Border {
        let title = match self.wanted {
            Wanted::Consent => format!("Run this with {}?", self.tool),
            Wanted::Result => format!("What does {} return?", self.tool),
        };
        let keys = match (self.wanted, self.reading.is_complete()) {
            (Wanted::Consent, true) => {
                "y run · n decline · a allow this tool in this chat · esc stop"
            }
            (Wanted::Consent, false) => "↓ more below: space scrolls · n decline",
            (Wanted::Result, true) => "enter send · ctrl+d no result · esc stop",
            (Wanted::Result, false) => "↓ more below: space scrolls · ctrl+d no result",
        };

        Border {
            color: ThemeColor::Warning,
            title: Line::new(title, ThemeColor::Warning.bold()),
            corner: Line::default(),
            foot: Line::new(keys, ThemeColor::Warning),
        }
    }

    fn placeholder(&self) -> &'static str {
        match self.wanted {
            Wanted::Consent if self.reading.is_complete() => "y, n or a, then Enter",
            Wanted::Consent => "read to the end first, or n and Enter",
            Wanted::Result => "counsel cannot run this tool: type or paste its result",
        }
    }
}
