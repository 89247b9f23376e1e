//! Putting a conversation on screen, in place of the one that is there.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};

use super::{App, Effect};
use crate::chat::resume::{self, Resumed};
use crate::chat::{Chat, Consent};
use crate::config::Settings;
use crate::session::Session;
use crate::tap::Answers;
use crate::transcript::Transcript;
use crate::tui::actions::{Action, ViewerAction};
use crate::tui::component::{Outcome, Request};
use crate::tui::landing::Destination;
use crate::tui::launcher::ChatStart;
use crate::tui::preferences::{self};
use crate::tui::screens::OpenScreen;
use crate::tui::screens::chat::ChatScreen;
use crate::tui::screens::file::FileScreen;
use crate::tui::screens::follower::OpenedFile;
use crate::tui::screens::home::{FirstRows, HomeScreen};
use crate::tui::screens::replay::ReplayScreen;
use crate::tui::screens::report::{ReportScreen, Results};
use crate::tui::screens::tap::TapScreen;
use crate::tui::screens::viewer::Viewer;

impl App {
    /// Whether to leave the conversation on screen for a file. Not if that is its own journal.
    pub(super) fn leaves_for(&mut self, path: &Path) -> Result<bool> {
        let (parts, context) = self.split();
        parts.layers.require_idle(context.keymap)?;

        let is_open = context.is_open_journal(path);
        if is_open {
            parts.layers.close_home();
        }
        Ok(!is_open)
    }

    pub(super) fn open_at(&mut self, destination: Destination) -> Outcome {
        if self.leaves_for(&destination.path)? {
            self.parts.launcher.open_at(destination);
            return Ok(None);
        }

        // It is the chat on screen, whose blocks have no lines.
        let text = destination.landing.map(|landing| landing.text);
        let search = |text| Request::Perform(Action::Viewer(ViewerAction::Search).with(text));
        Ok(text.filter(|text| !text.is_empty()).map(search))
    }

    pub(super) fn start_chat(&mut self, start: ChatStart) {
        self.parts.launcher.start_chat(start);
        if self.parts.launcher.backend().is_none() {
            self.effects.push(Effect::Connect);
        }
    }

    pub(super) fn continue_in_chat(&mut self) -> Result<()> {
        let layers = &mut self.parts.layers;
        if layers.chat_mut().is_some() {
            layers.viewer()?.focus_composer();
            return Ok(());
        }

        if let Some(follower) = layers.screen()?.follower() {
            ensure!(
                follower.is_pipe() || follower.has_caught_up(),
                "the file is still being read; try again in a moment"
            );
        }

        let start = ChatStart::Continue {
            source: Box::new(self.session.transcript.snapshot()),
            leaf: layers.viewer()?.transcript().leaf(),
            path: layers.viewed_file().map(PathBuf::from),
        };
        self.start_chat(start);
        Ok(())
    }

    /// Takes the conversation off the screen, and returns a viewer for the next one.
    fn replace_session(&mut self, transcript: Transcript) -> Viewer {
        self.with_chat(ChatScreen::close);
        if let Some(chat) = self.parts.layers.chat() {
            self.settings = preferences::carried_over(&chat.chat().settings, &self.settings);
        }

        let session = Session::new(transcript, self.session.resources.clone());
        let closed = std::mem::replace(&mut self.session, session);
        self.effects.push(Effect::Close(Box::new(closed)));
        self.parts.layers.next_viewer()
    }

    pub fn show_home(&mut self) {
        let (parts, context) = self.split();
        parts.layers.open_home(HomeScreen::new(&context));
    }

    /// Shows Home as the program's first screen.
    pub fn start_at_home(&mut self, rows: FirstRows) {
        let (parts, context) = self.split();
        parts
            .layers
            .open_home(HomeScreen::starting_with(rows, &context));
    }

    pub fn show_file(&mut self, file: OpenedFile) {
        let viewer = self.replace_session(file.empty_transcript());
        let (parts, mut context) = self.split();
        let screen = FileScreen::new(file, viewer, &mut context);
        parts.layers.show(OpenScreen::File(Box::new(screen)));
    }

    pub fn show_report(&mut self, results: Results) {
        self.replace_session(Transcript::default());
        self.parts.layers.show_report(ReportScreen::new(results));
    }

    pub fn show_replay(&mut self, file: OpenedFile) {
        let viewer = self.replace_session(file.empty_transcript());
        let (parts, context) = self.split();
        let screen = ReplayScreen::new(file, viewer, &context);
        parts.layers.show(OpenScreen::Replay(Box::new(screen)));
    }

    pub fn show_tap(&mut self, url: String, answers: Answers) {
        let viewer = self.replace_session(Transcript::new(None));
        let screen = TapScreen::new(url, answers, viewer);
        self.parts.layers.show(OpenScreen::Tap(Box::new(screen)));
    }

    /// Starts a chat with the settings and the unsent text of the one on screen.
    pub(super) fn show_new_chat(&mut self, transcript: Transcript) -> Result<()> {
        let viewer = self.replace_session(transcript);
        let unsent = self.chat().map(|chat| chat.composer().unsent());
        self.show_chat(viewer, self.settings.clone(), None)?;

        let (parts, context) = self.split();
        let chat = parts.layers.require_chat(context.keymap)?;
        chat.offer_unsent(unsent.unwrap_or_default(), &context);
        Ok(())
    }

    /// Goes on with a conversation, under `settings` or else its own.
    pub fn resume_chat(&mut self, resumed: Resumed, settings: Option<Settings>) -> Result<()> {
        let settings = settings.unwrap_or_else(|| {
            resume::settings_of(&resumed.transcript, &self.settings, &self.session.resources)
        });

        let viewer = self.replace_session(resumed.transcript);
        self.show_chat(viewer, settings, resumed.note)
    }

    fn show_chat(
        &mut self,
        viewer: Viewer,
        settings: Settings,
        note: Option<String>,
    ) -> Result<()> {
        let (parts, mut context) = self.split();
        let backend = parts.launcher.backend().context("there is no key yet")?;

        let chat = Chat::new(settings, backend.clone(), Consent::Ask);
        let mut screen = ChatScreen::new(chat, viewer, context.session);
        let begun = screen.begin(note, &mut context);
        parts.layers.show(OpenScreen::Chat(Box::new(screen)));
        begun
    }
}
