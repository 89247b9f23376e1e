//! The composer itself: its text and its keys. `sending.rs` and `attaching.rs` have the rest of it.

use std::collections::VecDeque;

use anyhow::Result;
use crossterm::event::KeyCode;
use ratatui::layout::Rect;

use super::attachments::Attachments;
use super::completion::Completion;
use super::contents::{self, Contents};
use super::draft::{Draft, Unsent};
use super::history::History;
use super::mentions;
use super::offers::Offers;
use super::slash::SlashLine;
use crate::chat::DraftFile;
use crate::session::Session;
use crate::tui::actions::{Action, AppAction, ComposerAction, Scope};
use crate::tui::component::{Context, Outcome, Place, Request};
use crate::tui::input::Origin;
use crate::tui::jobs::JobHandle;
use crate::tui::keys::Key;
use crate::tui::motion::Direction;
use crate::tui::overlays::recall::Recall;
use crate::tui::pasting::Pasted;
use crate::tui::widgets::canvas::{self, Canvas};
use crate::tui::widgets::editor::Editor;
use crate::tui::widgets::traced_text::TracedText;

/// Everything that the user has written and that has no answer yet.
pub struct Composer {
    pub(super) editor: Editor,
    pub(super) attachments: Attachments,
    pub(super) offers: Offers,
    pub(super) pasting: Option<JobHandle<Result<Pasted>>>,
    pub(super) completion: Completion,
    pub(super) history: History,
    /// Prompts that wait for the running turn to end.
    pub(super) queue: VecDeque<Draft>,
    /// The prompt in the editor with its files read, for the chat to take.
    pub(super) ready: Option<Draft>,
    /// The slash command that was just run, to offer again if it is refused.
    pub(super) last_command: Option<TracedText>,
}

impl Composer {
    /// Starts with the conversation's prompts.
    pub fn new(session: &Session) -> Self {
        Self {
            editor: Editor::default(),
            attachments: Attachments::default(),
            offers: Offers::default(),
            pasting: None,
            completion: Completion::default(),
            history: History::of(session.conversation(), &session.transcript.store),
            queue: VecDeque::new(),
            ready: None,
            last_command: None,
        }
    }

    pub fn text(&self) -> &str {
        self.editor.text()
    }

    pub(super) fn draft(&self) -> Draft {
        Draft {
            text: self.editor.traced_text().clone(),
            attachments: self.attachments.kept().to_vec(),
        }
    }

    /// The queued prompts and the one being written, as one.
    pub fn unsent(&self) -> Unsent {
        let mut drafts: Vec<Draft> = self.queue.iter().cloned().collect();
        let current = self.draft();
        if !current.is_blank() && !self.is_command() {
            drafts.push(current);
        }
        let Draft { text, attachments } = Draft::joined(drafts);

        let mut files: Vec<_> = attachments.into_iter().map(DraftFile::Read).collect();
        files.extend(self.attachments.named_in_draft());
        Unsent { text, files }
    }

    /// Offers what was left unsent. `model` is the executor, whose limits the files must keep to.
    pub fn restore(&mut self, unsent: Unsent, model: &str, context: &Context) {
        self.editor.offer(unsent.text);
        self.attachments.restore(unsent.files, model, context);
    }

    /// Whether the text is a slash command, or the start of one.
    fn is_command(&self) -> bool {
        self.text() == "/" || SlashLine::parse(self.text()).is_some()
    }

    /// Whether Enter runs the text even with more lines right behind it, as a script sends them.
    /// Not if it reads a file, which the next line would send unseen.
    pub fn runs_in_a_burst(&self) -> bool {
        let line = SlashLine::parse(self.text());
        let reads_file =
            line.is_some_and(|line| line.name == "system" && line.argument.starts_with('@'));
        self.is_command() && !reads_file
    }

    /// Shows a draft to go on with. What was there is kept in the history.
    pub fn replace(&mut self, draft: Draft) {
        self.clear();
        self.show(draft);
    }

    fn show(&mut self, draft: Draft) {
        self.editor.set(draft.text);
        self.attachments.replace_kept(draft.attachments);
    }

    /// Shows a draft that Enter sends and typing replaces.
    pub fn offer(&mut self, draft: Draft) {
        self.editor.offer(draft.text);
        self.attachments.replace_kept(draft.attachments);
    }

    /// Empties the editor. Up brings back what it had.
    pub fn clear(&mut self) {
        self.history.remember(self.draft());
        self.show(Draft::default());
    }

    pub fn paste(&mut self, text: &str) {
        self.attachments.cancel_reading();
        self.editor.insert(TracedText::pasted(text));
        self.offers.note_paste(text);
        self.history.end_recall_if_edited(self.editor.text());
    }

    /// Adds text that was typed elsewhere to the end of the prompt.
    pub fn append(&mut self, text: TracedText) {
        if text.is_empty() {
            return;
        }

        let mut addition = TracedText::default();
        if !self.text().is_empty() && !self.text().ends_with(char::is_whitespace) {
            addition = TracedText::new(" ", Origin::Typed);
        }
        addition.append(&text);

        let end = self.text().len();
        self.editor.replace(end..end, addition);
    }

    /// Replaces the prompt with what the user's own editor made of it.
    pub fn on_edited(&mut self, text: &str) {
        let edited = mentions::retrace(self.editor.traced_text(), text);
        self.editor.set(edited);
    }

    /// Whether a key should wait for a job: any for files that are being read, Up for the prompts of
    /// other chats, and one that may take a completion for the choices.
    pub fn must_wait(&mut self, key: Option<Key>, context: &Context, place: &Place) -> bool {
        let Some(key) = key.filter(|&key| !Editor::handles(key)) else {
            return self.is_loading();
        };

        self.follow_caret(context, place);
        if self.is_loading() || self.completion.is_loading() {
            return true;
        }

        let may_recall = vertical(key) == Some(Direction::Back)
            && !self.completion.is_open()
            && (self.is_browsing() || self.editor.is_on_first_row());
        may_recall && self.history.must_wait_to_step_back(context)
    }

    fn follow_caret(&mut self, context: &Context, place: &Place) {
        let is_fresh = !self.editor.is_selected() && !self.history.is_recalling();
        let before_caret = if is_fresh {
            self.editor.before_caret()
        } else {
            ""
        };
        self.completion.follow(before_caret, context, place);
    }

    pub fn is_completing(&self) -> bool {
        self.completion.is_open()
    }

    /// Closes the completions, or else turns down the offer to attach. Returns false if there was neither.
    pub fn dismiss(&mut self) -> bool {
        if self.completion.is_open() {
            self.completion.close();
        } else if self.offers.is_open() {
            self.offers.decline();
        } else {
            return false;
        }
        true
    }

    pub fn on_key(
        &mut self,
        key: Key,
        origin: Origin,
        model: &str,
        context: &Context,
    ) -> Option<Request> {
        self.attachments.cancel_reading();
        if self.completion.is_open() && self.on_completion_key(key, origin) {
            return None;
        }
        // A tab within a paste attaches nothing on the user's behalf.
        let is_typed_tab = key.code == KeyCode::Tab && origin == Origin::Typed;
        if is_typed_tab && key.modifiers.is_empty() && self.offers.is_open() {
            self.accept_offers(model, context);
            return None;
        }

        let scopes = [Scope::Composer, Scope::Chat, Scope::Anywhere];
        if key.character().is_none()
            && let Some(action) = context.keymap.action(key, &scopes)
        {
            return Some(action.into());
        }

        if let Some(direction) = vertical(key) {
            if self.is_browsing() || !self.editor.move_by_row(direction) {
                self.recall(direction);
            }
        } else if key.control() == Some('d') && self.editor.is_empty() {
            return Some(Action::App(AppAction::Quit).into());
        } else {
            self.editor.press(key, origin);
            self.history.end_recall_if_edited(self.editor.text());
        }
        None
    }

    /// Returns whether the key was for the list of completions.
    fn on_completion_key(&mut self, key: Key, origin: Origin) -> bool {
        if let Some(direction) = vertical(key) {
            self.completion.browse(direction);
            return true;
        }

        let is_picked = key.code == KeyCode::Enter && self.completion.has_picked_file();
        if (key.code == KeyCode::Tab || is_picked)
            && let Some(replacement) = self.completion.replacement()
        {
            // A tab within a paste completes nothing on the user's behalf.
            let word = self.completion.start()..self.editor.before_caret().len();
            self.editor
                .replace(word, TracedText::new(&replacement, origin));
            return true;
        }
        false
    }

    /// Whether a recalled prompt is as it came, so that Up passes it however many rows it has.
    fn is_browsing(&self) -> bool {
        self.history.is_recalling() && self.editor.before_caret().len() == self.text().len()
    }

    fn recall(&mut self, direction: Direction) {
        // A queued prompt is the most recent one, and taking it back is the way to change it.
        if direction == Direction::Back
            && self.editor.is_empty()
            && let Some(queued) = self.queue.pop_back()
        {
            self.show(queued);
            return;
        }

        let recalled = self.history.step(direction, self.draft());
        self.show(recalled);
    }

    /// `model` is the executor, whose limits the files must keep to.
    pub fn update(
        &mut self,
        action: ComposerAction,
        argument: &str,
        model: &str,
        context: &Context,
    ) -> Outcome {
        match action {
            ComposerAction::Send => return self.submit(model, context),
            ComposerAction::Editor => return Ok(Some(Request::Edit(self.text().to_owned()))),
            ComposerAction::Newline => self.editor.insert(TracedText::new("\n", Origin::Typed)),
            ComposerAction::Paste => self.read_clipboard(context),
            ComposerAction::Recall => {
                let search = Recall::open(self.history.own_texts(), argument, context);
                return Ok(Some(Request::Show(Box::new(search))));
            }
            ComposerAction::Undo => self.editor.undo(),
            ComposerAction::Redo => self.editor.redo(),
            ComposerAction::Clear => {
                if self.editor.is_empty() {
                    self.attachments.clear_named();
                }
                self.clear();
            }
        }
        Ok(None)
    }

    /// Lays the box out for a screen. The files may take a third of its rows, and so may the text.
    pub fn lay_out(&mut self, screen: Rect, context: &Context, place: &Place) -> Contents {
        self.follow_caret(context, place);

        // Of the slash commands, only `/consult` sends a prompt.
        let line = SlashLine::parse(self.editor.text());
        if line.is_none_or(|line| line.name == "consult") {
            self.attachments.follow(self.editor.traced_text(), context);
        } else {
            self.attachments.follow(&TracedText::default(), context);
        }

        if self.is_command() {
            self.offers.follow("", "", context);
        } else {
            self.offers
                .follow(self.editor.text(), self.editor.before_caret(), context);
        }

        let width = canvas::width(screen).saturating_sub(4);
        let most_rows = (canvas::height(screen) / 3).max(1);
        let mut files = self.attachments.lines(self.editor.text(), width, most_rows);
        files.extend(self.offers.line(width));

        Contents {
            files,
            recalled_from: self.history.recalled_from(),
            text: self.editor.window(width, most_rows),
            size: self.text().len(),
            queued: self.queue.len(),
            next_queued: self
                .queue
                .front()
                .map(|next| contents::start_of(next.text.as_str())),
        }
    }

    /// The user has the box in view, as it was last laid out.
    pub fn mark_shown(&mut self) {
        self.attachments.mark_shown();
        self.offers.mark_shown();
    }

    /// Draws the completions at the bottom of the area above the box.
    pub fn draw_completion(&mut self, canvas: &mut Canvas, above: Rect) {
        self.completion.draw(canvas, above);
    }
}

fn vertical(key: Key) -> Option<Direction> {
    match key.code {
        KeyCode::Down => Some(Direction::Forward),
        KeyCode::Up => Some(Direction::Back),
        _ => None,
    }
}
