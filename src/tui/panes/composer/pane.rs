//! The composer itself: its keys, and the way from Enter to a prompt that can be sent.

use std::collections::VecDeque;
use std::path::PathBuf;

use anyhow::{Result, bail};
use crossterm::event::KeyCode;
use ratatui::layout::Rect;

use super::attachments::Attachments;
use super::completion::Completion;
use super::contents::{self, Contents};
use super::draft::{Attached, Draft};
use super::history::History;
use super::mentions;
use super::slash::SlashLine;
use crate::session::Session;
use crate::tui::actions::{Action, AppAction, Command, ComposerAction, Scope};
use crate::tui::component::{Context, Outcome, Place, Request};
use crate::tui::input::Origin;
use crate::tui::keys::Key;
use crate::tui::motion::Direction;
use crate::tui::widgets::canvas::{self, Canvas};
use crate::tui::widgets::editor::Editor;
use crate::tui::widgets::traced_text::TracedText;

/// Everything that the user has written and that has no answer yet.
pub struct Composer {
    editor: Editor,
    attachments: Attachments,
    completion: Completion,
    history: History,
    /// Prompts that wait for the running turn to end.
    queue: VecDeque<Draft>,
    /// The prompt in the editor with its files read, for the chat to take.
    ready: Option<Draft>,
    /// The slash command that was just run, to offer again if it is refused.
    last_command: Option<TracedText>,
}

impl Composer {
    /// Starts with the conversation's prompts and its saved draft.
    pub fn new(session: &Session) -> Self {
        let conversation = session.conversation();
        let mut composer = Self {
            editor: Editor::default(),
            attachments: Attachments::default(),
            completion: Completion::default(),
            history: History::of(conversation, &session.transcript.store),
            queue: VecDeque::new(),
            ready: None,
            last_command: None,
        };
        composer.offer(Draft::restored(&conversation.facts.draft));
        composer
    }

    pub fn text(&self) -> &str {
        self.editor.text()
    }

    fn draft(&self) -> Draft {
        Draft {
            text: self.editor.traced_text().clone(),
            attachments: self.attachments.kept().to_vec(),
        }
    }

    /// The queued prompts and the one being written, as one.
    pub fn unsent(&self) -> Draft {
        let mut drafts: Vec<Draft> = self.queue.iter().cloned().collect();
        if !self.text().trim().is_empty() && !self.is_command() {
            drafts.push(self.draft());
        }
        Draft::joined(drafts)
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

    pub fn attach(&mut self, paths: &[PathBuf], model: &str, context: &Context) {
        self.attachments.attach(paths, model, context);
    }

    /// Whether a key should wait for a job: any for files that are being read, and one that may
    /// take a completion for the choices.
    pub fn must_wait(&mut self, key: Option<Key>, context: &Context, place: &Place) -> bool {
        if key.is_some_and(|key| !Editor::handles(key)) {
            self.follow_caret(context, place);
            return self.attachments.is_loading() || self.completion.is_loading();
        }
        self.attachments.is_loading()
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

    pub fn close_completion(&mut self) {
        self.completion.close();
    }

    pub fn on_key(&mut self, key: Key, origin: Origin, context: &Context) -> Option<Request> {
        self.attachments.cancel_reading();
        if self.completion.is_open() && self.on_completion_key(key, origin) {
            return None;
        }

        let scopes = [Scope::Composer, Scope::Chat, Scope::Anywhere];
        if key.character().is_none()
            && let Some(action) = context.keymap.action(key, &scopes)
        {
            return Some(action.into());
        }

        if let Some(direction) = vertical(key) {
            if !self.editor.move_by_row(direction) {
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
    pub fn update(&mut self, action: ComposerAction, model: &str, context: &Context) -> Outcome {
        match action {
            ComposerAction::Send => return self.submit(model, context),
            ComposerAction::Editor => return Ok(Some(Request::Edit(self.text().to_owned()))),
            ComposerAction::Newline => self.editor.insert(TracedText::new("\n", Origin::Typed)),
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

    fn submit(&mut self, model: &str, context: &Context) -> Outcome {
        if let Some(command) = self.command(context)? {
            self.last_command = Some(self.editor.traced_text().clone());
            // Attachments belong to the prompt that this command was typed over.
            self.attachments.replace_kept(Vec::new());
            self.clear();
            return Ok(Some(Request::Perform(command)));
        }

        if !self.draft().is_blank() || self.attachments.has_named() {
            self.prepare(model, context);
        }
        Ok(None)
    }

    /// The command that Enter runs. `None` for a prompt.
    fn command(&self, context: &Context) -> Result<Option<Command>> {
        let text = self.text();
        if let Some(picked) = self.completion.picked_command(text) {
            return Ok(Some(picked));
        }
        let Some(line) = SlashLine::parse(text) else {
            return Ok(None);
        };

        if let Some(action) = context.keymap.slash_command(line.name) {
            return Ok(Some(action.with(line.argument)));
        }
        match self.completion.abbreviated_command(text) {
            Some(command) => Ok(Some(command)),
            None => bail!(
                "there is no command /{}; /help lists them, and a space before it sends it as text",
                line.name
            ),
        }
    }

    /// Sends the argument of the slash command that was just run, as a prompt.
    pub fn submit_argument(&mut self, model: &str, context: &Context) {
        let Some(command) = self.last_command.take() else {
            return;
        };
        let Some(line) = SlashLine::parse(command.as_str()) else {
            return;
        };

        let end = line.argument_start + line.argument.len();
        self.editor.set(command.slice(line.argument_start..end));
        self.prepare(model, context);
    }

    fn prepare(&mut self, model: &str, context: &Context) {
        let text = self.editor.traced_text();
        if let Some(attachments) = self.attachments.read(text, model, context) {
            self.make_ready(attachments);
        }
    }

    fn make_ready(&mut self, attachments: Vec<Attached>) {
        self.ready = Some(Draft {
            text: self.editor.traced_text().clone(),
            attachments,
        });
    }

    /// Returns a prompt that is ready to be sent. It stays in the editor until [`Self::mark_sent`].
    pub fn poll(&mut self) -> Result<Option<Draft>> {
        if let Some(attachments) = self.attachments.poll(self.editor.text())? {
            self.make_ready(attachments);
        }
        Ok(self.ready.take())
    }

    pub fn mark_sent(&mut self) {
        self.attachments.clear_named();
        self.attachments.replace_kept(Vec::new());
        self.clear();
    }

    pub fn enqueue(&mut self, draft: Draft) {
        self.queue.push_back(draft);
    }

    pub fn take_queued(&mut self) -> Option<Draft> {
        self.queue.pop_front()
    }

    /// Takes back a prompt that was not answered, and the queue behind it, with their attachments.
    /// A draft that is in the editor keeps its place, and Up then recalls them.
    pub fn give_back(&mut self, unanswered: Option<Draft>) {
        let drafts: Vec<Draft> = unanswered.into_iter().chain(self.queue.drain(..)).collect();
        for draft in &drafts {
            self.history.remember(draft.clone());
        }

        if self.editor.is_empty() && !drafts.is_empty() {
            self.offer(Draft::joined(drafts));
        }
    }

    /// Shows the slash command that was just run again, so that it can be corrected.
    pub fn offer_refused_command(&mut self) {
        if let Some(command) = self.last_command.take()
            && self.editor.is_empty()
        {
            self.editor.offer(command);
        }
    }

    /// The user has gone on, so a later error is not that of the last slash command.
    pub fn forget_command(&mut self) {
        self.last_command = None;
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

        let width = canvas::width(screen).saturating_sub(4);
        let most_rows = (canvas::height(screen) / 3).max(1);
        Contents {
            files: self.attachments.lines(self.editor.text(), width, most_rows),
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
