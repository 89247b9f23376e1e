//! The chat's screen: it routes input among its parts.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use crossterm::event::KeyCode;

use super::alerts::Alerts;
use super::asking::Asking;
use super::autosave::Autosave;
use super::comparison::{Comparison, ComparisonVerdict};
use super::price_tag::PriceTag;
use super::question::Response;
use super::servers::ServerWatch;
use super::turns::Turns;
use crate::chat::{Chat, ChatEvent};
use crate::model::Notice;
use crate::session::Session;
use crate::tui::actions::{Action, AppAction, Scope};
use crate::tui::component::{Context, Outcome, Place, Request};
use crate::tui::input::{Input, Origin};
use crate::tui::keys::{Key, Keymap};
use crate::tui::panes::composer::{Composer, Draft, Unsent};
use crate::tui::panes::transcript::Anchor;
use crate::tui::screens::screen::{Screen, TIMER_TICK};
use crate::tui::screens::viewer::{Focus, Regions, Viewer, select_turn};
use crate::tui::widgets::canvas::Canvas;
use crate::tui::widgets::editor::Editor;
use crate::tui::widgets::hints::HintBar;

const NO_ANSWER: &str =
    "That is no answer, so it is kept in your prompt. Type y, n or a, then Enter";

/// The screen for a live conversation. `commands.rs` carries out its actions, and `draw.rs` draws it.
pub struct ChatScreen {
    pub(super) viewer: Viewer,
    pub(super) composer: Composer,
    pub(super) turns: Turns,
    pub(super) asking: Asking,
    pub(super) comparison: Option<Comparison>,
    pub(super) autosave: Autosave,
    server_watch: ServerWatch,
    pub(super) price_tag: PriceTag,
    alerts: Alerts,
    /// Why the journal cannot be written at the moment.
    pub(super) save_trouble: Option<String>,
}

impl ChatScreen {
    pub fn new(chat: Chat, mut viewer: Viewer, session: &Session) -> Self {
        viewer.reset(Anchor::End);
        viewer.focus_composer();

        Self {
            viewer,
            composer: Composer::new(session),
            turns: Turns::new(chat),
            asking: Asking::default(),
            comparison: None,
            autosave: Autosave::new(session),
            server_watch: ServerWatch::default(),
            price_tag: PriceTag::default(),
            alerts: Alerts::default(),
            save_trouble: None,
        }
    }

    /// Brings back the saved draft, says what the user should know of the settings and of a resume,
    /// and asks for the results of calls that the conversation left open.
    pub fn begin(&mut self, resume_note: Option<String>, context: &mut Context) -> Result<()> {
        let saved = Unsent {
            text: Draft::restored(&context.session.conversation().facts.draft).text,
            files: self.autosave.files().to_vec(),
        };
        self.composer.restore(saved, self.turns.model(), context);

        let notes = self.chat().settings.notes(context.session.catalog());
        for note in [notes.join(" · "), resume_note.unwrap_or_default()] {
            if !note.is_empty() {
                context
                    .session
                    .announce(Notice::Setting, &note, context.now);
            }
        }

        let chat = self.turns.chat_mut();
        chat.ask_for_open_calls(context.session, context.now)?;
        self.after_chat(context)
    }

    pub fn chat(&self) -> &Chat {
        self.turns.chat()
    }

    /// For the driver, which carries out what the chat orders.
    pub fn chat_mut(&mut self) -> &mut Chat {
        self.turns.chat_mut()
    }

    pub fn composer(&self) -> &Composer {
        &self.composer
    }

    pub fn composer_mut(&mut self) -> &mut Composer {
        &mut self.composer
    }

    pub fn set_save_error(&mut self, error: Option<io::Error>) {
        self.save_trouble =
            error.map(|error| format!("not saved: {error}; /export can still write it elsewhere"));
    }

    /// Offers what was left unsent in the chat before this one.
    pub fn offer_unsent(&mut self, unsent: Unsent, context: &Context) {
        self.composer.restore(unsent, self.turns.model(), context);
        self.autosave.schedule(context.now);
    }

    /// Puts a prompt that the search found in the composer.
    pub fn recall(&mut self, text: &str, context: &Context) {
        self.composer.replace(Draft::recalled(text));
        self.viewer.focus_composer();
        self.autosave.schedule(context.now);
    }

    /// What has happened since the last call that a user who is elsewhere should hear of.
    pub fn take_alert(&mut self) -> Option<String> {
        self.alerts.take()
    }

    /// Replaces the prompt with what the user's own editor made of it.
    pub fn on_edited(&mut self, text: &str, context: &Context) {
        self.composer.on_edited(text);
        self.autosave.schedule(context.now);
    }

    pub fn require_idle(&self, keymap: &Keymap) -> Result<()> {
        ensure!(
            !self.chat().is_busy(),
            "a turn is running; {} stops it",
            keymap.mention(Action::App(AppAction::Back))
        );
        Ok(())
    }

    /// Sends a prompt that did not come from the composer.
    pub fn ask(&mut self, prompt: &str, context: &mut Context) -> Result<()> {
        self.turns.ask(&Draft::restored(prompt), context)
    }

    pub fn attach(&mut self, paths: &[PathBuf], context: &Context) {
        self.composer.attach(paths, self.turns.model(), context);
    }

    pub fn on_chat_event(&mut self, event: ChatEvent, context: &mut Context) -> Result<()> {
        self.alerts.note_start(self.turns.chat());
        self.turns.chat_mut().on_event(context.session, event);
        self.after_chat(context)
    }

    /// Follows up whatever the chat has just done.
    fn after_chat(&mut self, context: &mut Context) -> Result<()> {
        let conversation = context.session.conversation();
        self.asking
            .follow(self.turns.chat(), conversation, &mut self.composer);

        self.alerts.follow_question(self.asking.is_open());

        let Some(finished) = self.turns.take_finished() else {
            return Ok(());
        };
        let outcome = finished.outcome;

        let mut went_on = Ok(());
        if self.comparison.is_none() {
            went_on = self
                .turns
                .go_on_after(finished, &mut self.composer, context);
            self.save_draft(context);
        }
        if !self.chat().is_busy() {
            self.alerts.note_end(outcome, context.now);
        }
        went_on
    }

    pub(super) fn stop_turn(&mut self, context: &mut Context) -> Result<()> {
        self.turns.chat_mut().cancel(context.session, context.now);
        self.after_chat(context)
    }

    /// Ends what is running and saves the draft, before the conversation leaves the screen. A call
    /// whose result is awaited stays open, so that a resume asks again.
    pub fn close(&mut self, context: &mut Context) {
        let chat = self.turns.chat_mut();
        chat.leave_call_open(context.session, context.now);
        chat.cancel(context.session, context.now);

        let conversation = context.session.conversation();
        self.asking
            .follow(self.turns.chat(), conversation, &mut self.composer);
        if let Some(finished) = self.turns.take_finished() {
            self.turns.hand_back(finished, &mut self.composer);
        }
        self.save_draft(context);
    }

    /// Something else gets the keys for now, so a question must be drawn again before it has them.
    pub fn lose_keys(&mut self) {
        self.asking.interrupt(&mut self.composer);
    }

    fn save_draft(&mut self, context: &mut Context) {
        let Unsent { text, files } = self.composer.unsent();
        let mut draft = text.as_str().to_owned();
        if !draft.is_empty() && !self.asking.typed().is_empty() {
            draft.push(' ');
        }
        draft += self.asking.typed();
        self.autosave
            .save(draft, files, context.session, context.now);
    }

    /// Whether lines that arrive as one burst of keys are a paste, rather than commands.
    pub fn takes_pasted_lines(&self) -> bool {
        let is_typing = self.viewer.focus() == Focus::Composer && self.comparison.is_none();
        self.asking.has_keys() || (is_typing && !self.composer.runs_in_a_burst())
    }

    fn on_response(&mut self, response: Response, context: &mut Context) -> Outcome {
        let chat = self.turns.chat_mut();
        match response {
            Response::Consent(answer) => chat.answer(context.session, answer, context.now),
            Response::Result(text) => chat.give_result(context.session, &text, context.now),
            Response::NoResult => chat.decline_call(context.session, context.now),
            Response::NoAnswer(text) => {
                self.composer.append(text);
                return Ok(Some(Request::Warn(NO_ANSWER)));
            }
            Response::Undecided => return Ok(None),
        }

        self.after_chat(context)?;
        Ok(None)
    }

    fn on_verdict(&mut self, verdict: ComparisonVerdict, context: &mut Context) -> Result<()> {
        match verdict {
            ComparisonVerdict::Leave(_) if self.chat().is_busy() => return self.stop_turn(context),
            ComparisonVerdict::Leave(turn) => select_turn(turn, context),
            ComparisonVerdict::Keep(answer) => {
                select_turn(answer.turn, context);
                let notice = format!(
                    "going on from the answer of {}; the settings are unchanged",
                    answer.setup
                );
                context
                    .session
                    .announce(Notice::Setting, &notice, context.now);
            }
        }
        self.comparison = None;
        Ok(())
    }

    fn on_composer_key(&mut self, key: Key, origin: Origin, context: &Context) -> Option<Request> {
        if self.asking.has_keys() {
            // The question has taken the keys that type, and the composer's own are not in reach.
            let action = context.keymap.action(key, &[Scope::Chat, Scope::Anywhere]);
            return action.map(Request::from);
        }

        if key.code == KeyCode::Esc && !self.chat().is_busy() && self.composer.dismiss() {
            return None;
        }
        if Editor::handles(key) {
            self.asking.note_typing(context.now);
        }
        self.composer
            .on_key(key, origin, self.turns.model(), context)
    }
}

pub(super) fn place_in<'a>(viewer: &'a Viewer, chat: &'a Chat) -> Place<'a> {
    Place {
        chat_settings: Some(&chat.settings),
        servers: Some(chat.servers()),
        ..viewer.place(&[Scope::Chat, Scope::Composer])
    }
}

impl Screen for ChatScreen {
    fn viewer(&self) -> &Viewer {
        &self.viewer
    }

    fn viewer_mut(&mut self) -> &mut Viewer {
        &mut self.viewer
    }

    fn place(&self) -> Place<'_> {
        place_in(&self.viewer, self.chat())
    }

    fn must_wait(&mut self, input: &Input, context: &Context) -> bool {
        let place = place_in(&self.viewer, self.turns.chat());
        let key = match self.viewer.focus() {
            Focus::Composer => input.key(),
            Focus::Transcript | Focus::Details => None,
        };

        self.composer.must_wait(key, context, &place)
            || self.turns.is_loading()
            || self.viewer.must_wait(input, context)
    }

    fn on_input(&mut self, input: &Input, context: &mut Context) -> Outcome {
        self.autosave.schedule(context.now);

        if let Some(response) = self.asking.on_input(input, context.keymap) {
            return self.on_response(response, context);
        }

        if let Some(comparison) = &mut self.comparison {
            if let Some(action) = input
                .key()
                .and_then(|key| context.keymap.global_action(key))
            {
                return Ok(Some(action.into()));
            }
            if let Some(verdict) = comparison.on_input(input, self.turns.chat(), context) {
                self.on_verdict(verdict, context)?;
            }
            return Ok(None);
        }

        match input {
            Input::Key(key, origin) if self.viewer.focus() == Focus::Composer => {
                return Ok(self.on_composer_key(*key, *origin, context));
            }
            Input::Paste(text) if !self.viewer.is_typing_search() => {
                self.asking.set_aside(&mut self.composer);
                self.asking.note_typing(context.now);
                self.composer.paste(text);
                self.viewer.focus_composer();
            }
            Input::Click(at) if self.viewer.dock().contains(*at) => {
                self.asking.set_aside(&mut self.composer);
                self.viewer.focus_composer();
            }
            Input::Key(..)
            | Input::Paste(_)
            | Input::Click(_)
            | Input::Drag(_)
            | Input::Wheel(..) => {
                let scopes = [Scope::Transcript, Scope::Chat, Scope::Anywhere];
                return Ok(self.viewer.on_input(input, &scopes, context));
            }
        }
        Ok(None)
    }

    fn go_back(&mut self, context: &mut Context) -> Result<()> {
        let has_open = self.viewer.has_detail() || self.viewer.transcript().has_range();
        if self.chat().is_busy() && !has_open {
            return self.stop_turn(context);
        }
        if !self.viewer.go_back() {
            self.turns.stop_editing(&mut self.composer);
            self.viewer.focus_composer();
        }
        Ok(())
    }

    /// From a question to the composer, through the viewer's panes, and back to the question.
    fn next_pane(&mut self, context: &Context) {
        if self.asking.has_keys() {
            self.asking.set_aside(&mut self.composer);
        } else if self.viewer.is_on_last_pane() {
            self.asking.note_done_typing();
            self.viewer.focus_composer();
        } else {
            self.viewer.next_pane(context);
        }
    }

    fn poll(&mut self, context: &mut Context) -> Outcome {
        if self.viewer.focus() != Focus::Composer {
            self.lose_keys();
        }
        if self.autosave.is_due(context.now) {
            self.save_draft(context);
        }
        self.turns.poll(context)?;

        if self.composer.is_loading() {
            self.autosave.schedule(context.now);
        }
        if let Some(draft) = self.composer.poll(self.turns.model(), context)? {
            if !self.chat().is_busy() {
                self.viewer.follow();
            }
            self.turns.send(draft, &mut self.composer, context)?;
            self.save_draft(context);
        }
        self.server_watch.poll(self.turns.chat().servers())?;
        Ok(None)
    }

    fn next_tick(&self, context: &Context) -> Option<Duration> {
        let awaits_server = self.server_watch.is_waiting(self.chat().servers());
        let timers = (self.chat().is_busy() || awaits_server).then_some(TIMER_TICK);
        let waits = [
            timers,
            self.autosave.wait(context.now),
            self.asking.wait(context.now),
            self.price_tag.wait(context.now),
        ];
        waits.into_iter().flatten().min()
    }

    fn draw(
        &mut self,
        canvas: &mut Canvas,
        regions: Regions,
        context: &Context,
    ) -> Option<HintBar> {
        self.draw_parts(canvas, regions, context)
    }
}
