//! The router. It hands each message to the component that it is for, and carries out what they ask.
//!
//! [`App::update`] does no IO beyond reading the conversation's own blocks back from its store.
//! Any other is a job, or an [`Effect`] if it needs the terminal.

mod focus;
mod opening;
mod settings;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use crossterm::event::Event;
use ratatui::layout::Rect;

use super::actions::{Action, AppAction, Command};
use super::appearance::Appearance;
use super::component::{Context, Outcome, Provided, Request};
use super::external_editor::Subject;
use super::host::Host;
use super::input::{Input, InputQueue};
use super::jobs::{JobHandle, Jobs};
use super::keys::Keymap;
use super::launcher::{ChatStart, Launch, Launcher};
use super::layers::Layers;
use super::notification::Notification;
use super::outbox::{self, Outbox};
use super::overlays::{self, arguments};
use super::preferences::{self, Changed};
use super::screens::OpenScreen;
use super::screens::chat::ChatScreen;
use super::widgets::canvas::Canvas;
use crate::api::Backend;
use crate::chat::ChatEvent;
use crate::config::{self, Resources, SavedDefaults, Settings};
use crate::session::Session;
use crate::tap::Batch;
use crate::text::theme::Theme;
use crate::timestamp::Timestamp;
use crate::transcript::Transcript;

/// Keys wait at most this long for a job that they depend on, so that a hung disk cannot lock them out.
const MAX_KEY_WAIT: Duration = Duration::from_secs(3);

/// Something that has happened.
pub enum Message {
    /// Terminal events that arrived together.
    Input(Vec<Event>),
    Chat(ChatEvent),
    Tap(Batch),
    /// What came of [`Effect::Edit`].
    Edited(Result<String>),
    /// What came of [`Effect::Run`].
    Ran(Result<()>),
    /// What came of [`Effect::Connect`].
    Connected(Result<Backend>),
    /// Time has passed, or a job has reported.
    Tick,
}

/// Something for the runtime to do.
pub enum Effect {
    /// Bytes for the terminal itself.
    Write(String),
    /// Get the attention of a user who is in another window.
    Notify(Notification),
    /// Open this text in the user's editor.
    Edit(String, Subject),
    /// Lend the terminal to this program.
    Run(Box<std::process::Command>),
    /// Find the key, with the key command if there is one.
    Connect,
    /// This conversation has left the screen. Its requests are to stop, and dropping it writes the
    /// rest of its journal.
    Close(Box<Session>),
    Redraw,
    Suspend,
    /// With an error, if there is nothing to show.
    Quit(Option<anyhow::Error>),
}

/// What the program starts with.
pub struct AppSetup {
    pub resources: Arc<Resources>,
    pub settings: Settings,
    pub keymap: Keymap,
    pub appearance: Appearance,
    /// `None` if no chat has needed a key yet.
    pub backend: Option<Backend>,
    pub jobs: Jobs,
    pub host: Arc<dyn Host>,
    pub now: Timestamp,
}

/// The whole interface.
pub struct App {
    /// The conversation on screen.
    pub session: Session,
    settings: Settings,
    appearance: Appearance,
    keymap: Keymap,
    jobs: Jobs,
    host: Arc<dyn Host>,
    now: Timestamp,
    /// False only while the terminal has said that it is out of focus.
    has_focus: bool,
    parts: Parts,
    input: InputQueue,
    /// Since when the next input has been waiting for a job.
    waiting_since: Option<Timestamp>,
    effects: Vec<Effect>,
}

/// The components. They are kept apart from what they are lent.
struct Parts {
    layers: Layers,
    launcher: Launcher,
    outbox: Outbox,
    changing_preferences: Option<JobHandle<Result<Changed>>>,
    saving_defaults: Option<JobHandle<Result<SavedDefaults>>>,
}

impl App {
    pub fn new(setup: AppSetup) -> Self {
        let parts = Parts {
            layers: Layers::default(),
            launcher: Launcher::new(setup.jobs.clone(), setup.resources.clone(), setup.backend),
            outbox: Outbox::default(),
            changing_preferences: None,
            saving_defaults: None,
        };

        Self {
            session: Session::new(Transcript::default(), setup.resources),
            settings: setup.settings,
            appearance: setup.appearance,
            keymap: setup.keymap,
            jobs: setup.jobs,
            host: setup.host,
            has_focus: true,
            now: setup.now,
            parts,
            input: InputQueue::default(),
            waiting_since: None,
            effects: Vec::new(),
        }
    }

    fn split(&mut self) -> (&mut Parts, Context<'_>) {
        let context = Context {
            session: &mut self.session,
            settings: &self.settings,
            appearance: &self.appearance,
            keymap: &self.keymap,
            jobs: &self.jobs,
            host: &self.host,
            now: self.now,
        };
        (&mut self.parts, context)
    }

    pub fn update(&mut self, message: Message, now: Timestamp) -> Vec<Effect> {
        self.now = now;
        if let Err(error) = self.receive(message) {
            self.parts.layers.show_error(&error);
        }
        self.pass_on_alert();
        std::mem::take(&mut self.effects)
    }

    fn receive(&mut self, message: Message) -> Result<()> {
        let (parts, mut context) = self.split();
        match message {
            // These come by the thousand, and a tick follows each batch.
            Message::Chat(event) => {
                return match parts.layers.chat_mut() {
                    Some(chat) => chat.on_chat_event(event, &mut context),
                    None => Ok(()),
                };
            }
            Message::Tap(batch) => {
                if let Some(OpenScreen::Tap(tap)) = parts.layers.open_screen() {
                    tap.on_traffic(batch, &mut context);
                }
            }
            Message::Edited(text) => {
                if let Some(overlay) = parts.layers.top_overlay() {
                    overlay.on_provided(Provided::Edited(text?), &context)?;
                } else if let Some(chat) = parts.layers.chat_mut() {
                    chat.on_edited(&text?, &context);
                }
            }
            Message::Connected(backend) => {
                parts.launcher.on_connected(backend)?;
                self.provide_backend()?;
            }
            Message::Ran(outcome) => {
                parts.layers.home()?.reload(&context);
                outcome?;
            }
            Message::Input(events) => {
                self.follow_focus(&events);
                self.input.push(events);
            }
            Message::Tick => {}
        }

        self.poll();
        while let Some(input) = self.next_input() {
            let outcome = self.on_input(&input);
            self.settle(outcome);
            self.poll();
        }
        Ok(())
    }

    /// Gives every component the chance to take the results of its jobs.
    fn poll(&mut self) {
        let launched = self.poll_launcher();
        self.settle(launched);

        let changed = self.poll_preferences();
        self.settle(changed);

        let saved = self.poll_saved_defaults();
        self.settle(saved);

        let (parts, mut context) = self.split();
        for outcome in parts.layers.poll(&mut context) {
            self.settle(outcome);
        }

        while let Some(outcome) = self.parts.outbox.poll().transpose() {
            self.settle(outcome.map(Some));
        }
    }

    fn poll_launcher(&mut self) -> Outcome {
        match self.parts.launcher.poll()? {
            Some(Launch::File(file)) => self.show_file(*file),
            Some(Launch::Report(results)) => self.show_report(*results),
            Some(Launch::NewChat(transcript)) => self.show_new_chat(*transcript)?,
            Some(Launch::Resumed(resumed)) => self.resume_chat(*resumed, None)?,
            None => {}
        }
        Ok(None)
    }

    /// The next input, unless it has to wait for a job.
    fn next_input(&mut self) -> Option<Input> {
        let input = self.input.peek()?.clone();
        let (parts, context) = self.split();
        parts.layers.catch_up(context.session);

        let must_wait = parts.launcher.is_loading()
            || parts.changing_preferences.is_some()
            || parts.saving_defaults.is_some()
            || parts.layers.must_wait(&input, &context);
        if must_wait {
            let since = *self.waiting_since.get_or_insert(self.now);
            if self.now.since(since) < MAX_KEY_WAIT {
                return None;
            }
        } else {
            self.waiting_since = None;
        }

        if self.parts.layers.takes_pasted_lines() {
            self.input.join_pasted_lines();
        }
        self.input.pop()
    }

    fn on_input(&mut self, input: &Input) -> Outcome {
        let (parts, mut context) = self.split();
        parts.layers.on_input(input, &mut context)
    }

    /// Carries out a request and those that follow from it, or shows why not.
    fn settle(&mut self, mut outcome: Outcome) {
        loop {
            match outcome {
                Ok(Some(request)) => outcome = self.fulfil(request),
                Ok(None) => return,
                Err(error) => {
                    self.parts.layers.show_error(&error);
                    return;
                }
            }
        }
    }

    fn fulfil(&mut self, request: Request) -> Outcome {
        let (parts, context) = self.split();
        let layers = &mut parts.layers;

        match request {
            Request::Perform(command) => return self.perform(command),
            Request::Say(text) => layers.say(&text),
            Request::Warn(text) => layers.warn(text),
            Request::Show(overlay) => layers.push(overlay),
            Request::GoToRow(row) => layers.viewer()?.go_to_row(row, &context),
            Request::GoToThread(thread) => {
                let conversation = context.session.conversation();
                layers.viewer()?.go_to_thread(thread, conversation);
            }
            Request::GoToExchange(exchange) => {
                let (parts, mut context) = self.split();
                let may_switch = parts.layers.require_idle(context.keymap);
                parts
                    .layers
                    .viewer()?
                    .go_to_request(exchange, may_switch, &mut context)?;
            }
            Request::AddTask(task) => parts.outbox.add_task(*task, &context),
            Request::Copy { text, what } => parts.outbox.copy(text, what, &context),
            Request::Save(saving) => {
                layers.say(&format!("Saving to {}…", saving.name));
                parts.outbox.save(saving, layers.viewed_file(), &context);
            }
            Request::OpenFile(path) => {
                if self.leaves_for(&path)? {
                    self.parts.launcher.open_file(path);
                }
            }
            Request::OpenAt(destination) => return self.open_at(destination),
            Request::Resume(path) => {
                if self.leaves_for(&path)? {
                    self.start_chat(ChatStart::Resume(path));
                }
            }
            Request::CloseHome if layers.is_empty() => self.effects.push(Effect::Quit(None)),
            Request::CloseHome => layers.close_home(),
            Request::Edit(text) => self.hand_over(Effect::Edit(text, Subject::Prompt)),
            Request::EditJson(text) => self.hand_over(Effect::Edit(text, Subject::Request)),
            Request::Connect if parts.launcher.backend().is_none() => {
                self.effects.push(Effect::Connect)
            }
            Request::Connect => self.provide_backend()?,
            Request::Recall(text) => layers.require_chat(context.keymap)?.recall(&text, &context),
            Request::Run(command) => self.hand_over(Effect::Run(command)),
            Request::Write(bytes) => self.effects.push(Effect::Write(bytes)),
            Request::Fail(error) => self.effects.push(Effect::Quit(Some(error))),
        }
        Ok(None)
    }

    fn provide_backend(&mut self) -> Result<()> {
        let (parts, context) = self.split();
        match parts.launcher.backend().zip(parts.layers.top_overlay()) {
            Some((backend, overlay)) => {
                overlay.on_provided(Provided::Backend(backend.clone()), &context)
            }
            None => Ok(()),
        }
    }

    /// Routes a command to the component whose action it is.
    fn perform(&mut self, Command { action, argument }: Command) -> Outcome {
        let (parts, mut context) = self.split();
        let layers = &mut parts.layers;

        if argument.is_empty()
            && let Ok(place) = layers.place()
            && let Some(menu) = arguments::ask_for(action, &context, &place)
        {
            return Ok(Some(menu));
        }

        match action {
            Action::App(action) => return self.perform_own(action, &argument),
            Action::Viewer(action) => return layers.viewer()?.update(action, &argument, &context),
            Action::Composer(action) => {
                return layers
                    .require_chat(context.keymap)?
                    .update_composer(action, &argument, &context);
            }
            Action::Chat(action) => {
                layers
                    .require_chat(context.keymap)?
                    .update(action, &argument, &mut context)?;
            }
            Action::Set(setting) if setting.shapes_requests() => {
                layers
                    .require_chat(context.keymap)?
                    .change(setting, &argument, &mut context)?;
            }
            Action::Set(setting) => {
                parts.changing_preferences =
                    Some(preferences::change(setting, &argument, &context)?);
            }
            Action::Replay(action) => {
                if let Some(OpenScreen::Replay(replay)) = layers.open_screen() {
                    replay.update(action);
                }
            }
            Action::Home(action) => return layers.home()?.update(action, &context),
            Action::Report(action) => return layers.report()?.update(action),
            Action::Show(name) => {
                let place = layers.place()?;
                let overlay = overlays::open(name, &context, &place)?;
                layers.push(overlay);
            }
        }
        Ok(None)
    }

    fn perform_own(&mut self, action: AppAction, argument: &str) -> Outcome {
        let (parts, mut context) = self.split();
        let layers = &mut parts.layers;

        match action {
            AppAction::New => self.start_chat(ChatStart::New),
            AppAction::Open if argument.is_empty() => self.show_home(),
            AppAction::Open => return Ok(Some(Request::OpenFile(config::expand_home(argument)))),
            AppAction::Profile => self.use_profile(argument)?,
            AppAction::SaveDefaults => self.save_defaults()?,
            AppAction::Continue => self.continue_in_chat()?,
            AppAction::Export => {
                let place = layers.place()?;
                return outbox::export(argument, &place, &context).map(Some);
            }
            AppAction::Branch(direction) => {
                layers.require_idle(context.keymap)?;
                return layers.viewer()?.switch_branch(direction, &mut context);
            }
            AppAction::NextPane => layers.screen()?.next_pane(&context),
            AppAction::Back => layers.go_back(&mut context)?,
            AppAction::Redraw => self.hand_over(Effect::Redraw),
            AppAction::Suspend => self.hand_over(Effect::Suspend),
            AppAction::Interrupt => {
                if let Some(chat) = layers.chat_mut()
                    && chat.interrupt(&mut context)?
                {
                    return Ok(None);
                }
                self.effects.push(Effect::Quit(None));
            }
            AppAction::Quit => self.effects.push(Effect::Quit(None)),
        }
        Ok(None)
    }

    /// For an effect that takes the screen off the terminal.
    fn hand_over(&mut self, effect: Effect) {
        self.parts.layers.unfocus_chat();
        self.effects.push(effect);
    }

    /// Lends the chat on screen, if there is one, what it needs to act.
    pub fn with_chat<T>(
        &mut self,
        act: impl FnOnce(&mut ChatScreen, &mut Context) -> T,
    ) -> Option<T> {
        let (parts, mut context) = self.split();
        Some(act(parts.layers.chat_mut()?, &mut context))
    }

    pub fn chat(&self) -> Option<&ChatScreen> {
        self.parts.layers.chat()
    }

    pub fn now(&self) -> Timestamp {
        self.now
    }

    pub fn wants_mouse(&self) -> bool {
        self.settings.mouse && !self.parts.layers.is_plain()
    }

    /// How long the screen can be left alone if nothing happens.
    pub fn next_tick(&mut self) -> Option<Duration> {
        let is_waiting = self.input.peek().is_some();
        let (parts, context) = self.split();

        let for_screen = parts.layers.next_tick(&context);
        let for_input = is_waiting.then_some(MAX_KEY_WAIT);
        for_screen.into_iter().chain(for_input).min()
    }

    /// Lays out a frame.
    pub fn compose(&mut self, area: Rect) -> Canvas {
        let is_waiting = self.input.peek().is_some();
        let (parts, context) = self.split();

        parts.layers.catch_up(context.session);
        parts.layers.draw(area, is_waiting, &context)
    }

    /// The theme to paint a frame in.
    pub fn theme(&self) -> &Theme {
        let previewed = self.parts.layers.previewed_theme();
        previewed.unwrap_or(&self.appearance.theme)
    }

    /// Writes out what has happened. The runtime calls it before each frame, so what was seen is on disk.
    pub fn save_journal(&mut self) {
        let error = self.session.transcript.flush().err();
        if let Some(chat) = self.parts.layers.chat_mut() {
            chat.set_save_error(error);
        }
    }

    /// Ends the turn, and waits for what is being saved. Returns why any save failed.
    pub fn finish(&mut self, now: Timestamp) -> Vec<anyhow::Error> {
        self.now = now;
        self.with_chat(ChatScreen::close);
        self.session.catch_up();
        self.parts.outbox.finish()
    }
}
