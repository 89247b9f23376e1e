//! What is on the terminal, from the bottom up: a conversation's screen, Home, overlays and a message.
//! The top one gets the input.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow};
use ratatui::layout::Rect;

use super::actions::{Action, AppAction, Scope};
use super::component::{Context, Outcome, Overlay, Place, Reply, Request};
use super::input::Input;
use super::keys::Keymap;
use super::screens::OpenScreen;
use super::screens::chat::ChatScreen;
use super::screens::home::HomeScreen;
use super::screens::report::ReportScreen;
use super::screens::screen::Screen;
use super::screens::viewer::{Regions, Viewer};
use super::widgets::canvas::{self, Canvas};
use super::widgets::hints::{Hint, HintBar};
use crate::session::Session;
use crate::text::theme::Theme;
use crate::text::{Line, ThemeColor};

const NO_CONVERSATION: &str = "no conversation is open";
const MAX_MESSAGE_HEIGHT: usize = 4;

/// The stack of everything that is drawn.
#[derive(Default)]
pub struct Layers {
    /// `None` while only Home has been opened.
    screen: Option<OpenScreen>,
    /// A comparison, which shows while no conversation is open.
    report: Option<ReportScreen>,
    home: Option<HomeScreen>,
    /// Home as it was when the file on screen was opened from it.
    left_home: Option<HomeScreen>,
    overlays: Vec<Box<dyn Overlay>>,
    /// In place of the hints, until the next key.
    message: Option<Line>,
}

impl Layers {
    pub fn open_screen(&mut self) -> Option<&mut OpenScreen> {
        self.screen.as_mut()
    }

    pub fn screen(&mut self) -> Result<&mut dyn Screen> {
        Ok(self.screen.as_mut().context(NO_CONVERSATION)?.get_mut())
    }

    pub fn viewer(&mut self) -> Result<&mut Viewer> {
        Ok(self.screen()?.viewer_mut())
    }

    pub fn home(&mut self) -> Result<&mut HomeScreen> {
        self.home.as_mut().context("that works only in Home")
    }

    pub fn report(&mut self) -> Result<&mut ReportScreen> {
        self.report
            .as_mut()
            .context("that works only in a comparison")
    }

    pub fn place(&self) -> Result<Place<'_>> {
        if self.home.is_some() {
            return Ok(Place {
                scopes: vec![Scope::Home],
                ..Place::default()
            });
        }
        if self.screen.is_none() && self.report.is_some() {
            return Ok(Place {
                scopes: vec![Scope::Comparison],
                ..Place::default()
            });
        }
        Ok(self.screen.as_ref().context(NO_CONVERSATION)?.get().place())
    }

    pub fn chat(&self) -> Option<&ChatScreen> {
        let Some(OpenScreen::Chat(chat)) = &self.screen else {
            return None;
        };
        Some(chat)
    }

    pub fn chat_mut(&mut self) -> Option<&mut ChatScreen> {
        let Some(OpenScreen::Chat(chat)) = &mut self.screen else {
            return None;
        };
        Some(chat)
    }

    pub fn require_chat(&mut self, keymap: &Keymap) -> Result<&mut ChatScreen> {
        self.chat_mut().ok_or_else(|| {
            let key = keymap.mention(Action::App(AppAction::Continue));
            anyhow!("that needs a chat; {key} continues this conversation in one")
        })
    }

    pub fn require_idle(&self, keymap: &Keymap) -> Result<()> {
        self.chat().map_or(Ok(()), |chat| chat.require_idle(keymap))
    }

    /// The file that the screen follows.
    pub fn viewed_file(&self) -> Option<&Path> {
        Some(self.screen.as_ref()?.get().follower()?.path())
    }

    pub fn is_plain(&self) -> bool {
        let screen = self.screen.as_ref();
        screen.is_some_and(|screen| screen.get().viewer().is_plain())
    }

    pub fn previewed_theme(&self) -> Option<&Theme> {
        self.overlays.last()?.theme()
    }

    fn is_covered(&self) -> bool {
        self.home.is_some() || !self.overlays.is_empty()
    }

    /// A viewer for the next conversation.
    pub fn next_viewer(&self) -> Viewer {
        Viewer::after(self.screen.as_ref().map(|screen| screen.get().viewer()))
    }

    /// Shows another conversation's screen, with nothing over it.
    pub fn show(&mut self, screen: OpenScreen) {
        let home = self.home.take();
        self.left_home = match screen {
            OpenScreen::File(_) => home,
            _ => None,
        };
        self.screen = Some(screen);
        self.overlays.clear();
    }

    /// Shows a comparison, with nothing over it.
    pub fn show_report(&mut self, report: ReportScreen) {
        self.report = Some(report);
        self.screen = None;
        self.home = None;
        self.left_home = None;
        self.overlays.clear();
    }

    /// Whether there is nothing beneath Home.
    pub fn is_empty(&self) -> bool {
        self.screen.is_none() && self.report.is_none()
    }

    /// Whether the conversation on screen is a run of the comparison.
    fn shows_a_run(&self) -> bool {
        let report = self.report.as_ref().zip(self.viewed_file());
        report.is_some_and(|(report, file)| report.has_journal(file))
    }

    /// Closes the innermost thing. With none left, a file gives way to the Home or the comparison that it was opened from.
    pub fn go_back(&mut self, context: &mut Context) -> Result<()> {
        let shows_a_run = self.shows_a_run();
        if let Some(OpenScreen::File(file)) = &mut self.screen
            && (self.left_home.is_some() || shows_a_run)
        {
            if !file.close_innermost() {
                self.home = self.left_home.take();
                if shows_a_run {
                    self.screen = None;
                }
            }
            return Ok(());
        }
        self.screen()?.go_back(context)
    }

    pub fn open_home(&mut self, home: HomeScreen) {
        self.unfocus_chat();
        self.left_home = None;
        self.home = Some(home);
    }

    pub fn close_home(&mut self) {
        self.home = None;
    }

    pub fn push(&mut self, overlay: Box<dyn Overlay>) {
        self.unfocus_chat();
        self.message = None;
        self.overlays.push(overlay);
    }

    pub fn top_overlay(&mut self) -> Option<&mut Box<dyn Overlay>> {
        self.overlays.last_mut()
    }

    pub fn unfocus_chat(&mut self) {
        if let Some(chat) = self.chat_mut() {
            chat.lose_keys();
        }
    }

    pub fn say(&mut self, text: &str) {
        self.message = Some(Line::new(text, ThemeColor::Good));
    }

    pub fn warn(&mut self, text: &str) {
        self.message = Some(Line::new(text, ThemeColor::Warning));
    }

    pub fn show_error(&mut self, error: &anyhow::Error) {
        self.message = Some(Line::new(format!("✗ {error:#}"), ThemeColor::Error));
        if let Some(chat) = self.chat_mut() {
            chat.composer_mut().offer_refused_command();
        }
    }

    /// Brings the ledger and the rows up to date.
    pub fn catch_up(&mut self, session: &mut Session) {
        if let Ok(viewer) = self.viewer() {
            viewer.catch_up(session);
        }
    }

    /// Polls every layer, covered or not.
    pub fn poll(&mut self, context: &mut Context) -> Vec<Outcome> {
        let mut outcomes = Vec::new();
        if let Ok(screen) = self.screen() {
            outcomes.push(screen.poll(context));
            outcomes.push(screen.viewer_mut().poll(context));
        }
        for home in self.home.iter_mut().chain(&mut self.left_home) {
            outcomes.push(home.poll(context));
        }
        for overlay in &mut self.overlays {
            overlay.poll(context);
        }
        outcomes
    }

    /// Whether the top layer needs the result of a job for this input.
    pub fn must_wait(&mut self, input: &Input, context: &Context) -> bool {
        if let Some(overlay) = self.overlays.last() {
            overlay.must_wait(input)
        } else if let Some(home) = &mut self.home {
            home.must_wait(input, context)
        } else {
            self.screen()
                .is_ok_and(|screen| screen.must_wait(input, context))
        }
    }

    /// Whether lines that arrive as one burst of keys are a paste.
    pub fn takes_pasted_lines(&self) -> bool {
        !self.is_covered() && self.chat().is_some_and(ChatScreen::takes_pasted_lines)
    }

    pub fn on_input(&mut self, input: &Input, context: &mut Context) -> Outcome {
        if let Some(chat) = self.chat_mut() {
            chat.composer_mut().forget_command();
        }
        if let Some(key) = input.key() {
            self.message = None;
            if self.is_covered()
                && let Some(action) = context.keymap.global_action(key)
            {
                return Ok(Some(action.into()));
            }
        }

        if !self.overlays.is_empty() {
            Ok(self.on_overlay_input(input, context))
        } else if let Some(home) = &mut self.home {
            home.on_input(input, context)
        } else if let (None, Some(report)) = (&self.screen, &mut self.report) {
            Ok(report.on_input(input, context.keymap))
        } else {
            self.screen()?.on_input(input, context)
        }
    }

    fn on_overlay_input(&mut self, input: &Input, context: &mut Context) -> Option<Request> {
        let is_cancel = input.key().is_some_and(|key| context.keymap.is_cancel(key));
        let reply = if is_cancel {
            Reply::Close
        } else {
            self.overlays.last_mut()?.on_input(input, context)
        };

        match reply {
            Reply::Stay => None,
            Reply::Ask(request) => Some(request),
            Reply::Close => {
                self.overlays.pop();
                None
            }
            Reply::Finish(request) => {
                self.overlays.pop();
                Some(request)
            }
        }
    }

    pub fn next_tick(&self, context: &Context) -> Option<Duration> {
        let screen = self.screen.as_ref();
        let for_screen = screen.and_then(|screen| screen.get().next_tick(context));
        let for_home = self.home.as_ref().and_then(HomeScreen::next_tick);
        let for_overlay = self.overlays.last().and_then(|overlay| overlay.next_tick());
        [for_screen, for_home, for_overlay]
            .into_iter()
            .flatten()
            .min()
    }

    /// `is_input_waiting` says that the next key was pressed before this frame.
    pub fn draw(&mut self, area: Rect, is_input_waiting: bool, context: &Context) -> Canvas {
        let text_width = canvas::width(canvas::padded(area));
        let message = self.message.clone().map(|line| line.wrapped(text_width));

        let foot_height = message.as_ref().map_or(1, Vec::len).min(MAX_MESSAGE_HEIGHT);
        let [body, foot] = canvas::split_off_bottom(area, foot_height as u16);
        let regions = Regions {
            whole: area,
            body,
            foot,
            has_keys: !self.is_covered() && !is_input_waiting,
        };

        let mut canvas = Canvas::default();
        let mut hint_bar = match (&mut self.screen, &mut self.report) {
            (Some(screen), _) => screen.get_mut().draw(&mut canvas, regions, context),
            (None, Some(report)) => Some(report.draw(&mut canvas, body)),
            (None, None) => Some(Default::default()),
        };
        if self.shows_a_run()
            && let Some(hint_bar) = &mut hint_bar
        {
            hint_bar.offer_first(Hint::new(Action::App(AppAction::Back), "comparison"));
        }

        // Of the screen beneath Home only a chat's status shows, since its turn goes on.
        let is_chat = self.chat().is_some();
        if let Some(home) = &mut self.home {
            canvas = Canvas::default();
            let mut status = Line::default();
            if is_chat && let Some(beneath) = hint_bar {
                status = beneath.status;
            }
            let hints = home.draw(&mut canvas, body, context);
            hint_bar = Some(HintBar { status, ..hints });
        }
        for overlay in &mut self.overlays {
            // A theme is chosen by how the screen looks in it.
            if overlay.theme().is_none() {
                canvas.dim();
            }
            canvas.hide_cursor();
            overlay.draw(&mut canvas, body, context);
        }

        if let Some(mut hint_bar) = hint_bar {
            if !self.overlays.is_empty() {
                hint_bar.hints.clear();
            }
            let lines = message.unwrap_or_else(|| vec![hint_bar.line(context.keymap, text_width)]);
            canvas.text(canvas::padded(foot), lines);
        }
        canvas
    }
}
