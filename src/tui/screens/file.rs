//! A transcript from a file or a pipe, which is followed as it grows and checked for errors.

use std::time::Duration;

use super::bookkeeper::Bookkeeper;
use super::follower::{FileChange, Follower, OpenedFile, REPLACED};
use super::screen::{Screen, TIMER_TICK};
use super::viewer::{Regions, Surroundings, Viewer, at_rows, tip};
use crate::check::{self, Finding};
use crate::present::muted;
use crate::text::{Line, ThemeColor};
use crate::tui::actions::{Action, AppAction, TranscriptAction, ViewerAction};
use crate::tui::component::{Context, Outcome, Request};
use crate::tui::input::Input;
use crate::tui::jobs::{JobHandle, take_result};
use crate::tui::keys::Keymap;
use crate::tui::landing::Landing;
use crate::tui::panes::transcript::Anchor;
use crate::tui::widgets::canvas::Canvas;
use crate::tui::widgets::hints::HintBar;

/// A log with fewer entries is checked whenever it grows.
const ALWAYS_CHECKED: usize = 20_000;

/// The screen for reading a file.
pub struct FileScreen {
    viewer: Viewer,
    follower: Follower,
    bookkeeper: Bookkeeper,
    /// News of the file has had to wait for a job, and no poll is due for it any more.
    has_held_back: bool,
    checking: Option<JobHandle<Vec<Finding>>>,
    /// How many entries there were at the last check.
    checked: usize,
    /// Where to go once the file has been read.
    landing: Option<Landing>,
    /// How many entries there were before those of any sub-agent's file.
    own_entries: Option<usize>,
    /// The search that came with the landing, which the user did not start here.
    landed_search: Option<String>,
}

impl FileScreen {
    /// The session must be over the file's empty transcript.
    pub fn new(mut file: OpenedFile, mut viewer: Viewer, context: &mut Context) -> Self {
        let landing = file.landing.take();
        let (follower, events) = Follower::new(file);
        context.session.transcript.apply(&events);

        if follower.is_pipe() {
            viewer.reset(Anchor::End);
        }
        Self {
            viewer,
            follower,
            bookkeeper: Bookkeeper::default(),
            has_held_back: false,
            checking: None,
            checked: 0,
            landing,
            own_entries: None,
            landed_search: None,
        }
    }

    /// Closes the innermost thing that the user opened here. Returns false if there was none.
    pub fn close_innermost(&mut self) -> bool {
        let search = self.viewer.transcript().search_text();
        let is_as_landed = search.is_some() && search == self.landed_search.as_deref();
        if is_as_landed && !self.viewer.has_detail() {
            return false;
        }
        self.viewer.go_back()
    }

    fn land(&mut self, context: &mut Context) {
        let Some(landing) = self.landing.take() else {
            return;
        };

        let conversation = context.session.conversation();
        let own_entries = self.own_entries.unwrap_or(usize::MAX);
        if let Some(entry) = landing.entry(conversation, own_entries) {
            self.viewer.land_on(entry, &landing.text, context);
            self.landed_search = Some(landing.text);
        }
    }

    /// Whether a response may be on its way, so that timers run.
    fn is_live(&self) -> bool {
        self.follower.is_pipe() && !self.follower.has_caught_up()
    }

    /// Starts a job that checks the transcript.
    ///
    /// A large log is checked again only once it has grown by a share, which keeps the cost linear.
    fn check(&mut self, context: &Context) {
        let entries = context.session.conversation().entries().len();
        if entries >= ALWAYS_CHECKED && entries <= self.checked + self.checked / 20 {
            return;
        }
        self.checked = entries;

        let resources = context.session.resources.clone();
        let transcript = context.session.transcript.snapshot();
        self.checking = Some(context.jobs.start(move || {
            let findings = check::findings(&resources.catalog, &transcript);
            at_rows(&transcript.conversation, findings)
        }));
    }

    /// What has happened to the file, unless a job is still reading a huge conversation.
    fn next_change(&mut self, context: &mut Context) -> Option<FileChange> {
        if self.bookkeeper.is_busy() || context.session.transcript.is_slow_to_change() {
            self.has_held_back |= self.follower.has_news();
            return None;
        }

        let change = self.follower.poll(context);
        self.has_held_back &= self.follower.has_news();
        if self.has_held_back {
            context.jobs.poll_again();
        }
        change
    }

    fn start_over(&mut self) {
        let anchor = if self.viewer.follows() {
            Anchor::End
        } else {
            Anchor::Top
        };
        self.viewer.reset(anchor);
        self.bookkeeper = Bookkeeper::default();
        self.checking = None;
        self.checked = 0;
    }

    fn empty_state(&self, keymap: &Keymap) -> Vec<Line> {
        if !self.follower.has_caught_up() {
            return vec![muted("Waiting for input…")];
        }

        let bookkeeping = Action::Viewer(ViewerAction::Transcript(TranscriptAction::Bookkeeping));
        vec![
            muted("There are no messages here yet. Any that are added to the file will show."),
            Line::default(),
            tip(keymap, bookkeeping, "show bookkeeping records"),
            tip(
                keymap,
                Action::App(AppAction::Open),
                "open another conversation",
            ),
        ]
    }
}

impl Screen for FileScreen {
    fn viewer(&self) -> &Viewer {
        &self.viewer
    }

    fn viewer_mut(&mut self) -> &mut Viewer {
        &mut self.viewer
    }

    fn follower(&self) -> Option<&Follower> {
        Some(&self.follower)
    }

    fn must_wait(&mut self, input: &Input, context: &Context) -> bool {
        self.landing.is_some() || self.viewer.must_wait(input, context)
    }

    fn poll(&mut self, context: &mut Context) -> Outcome {
        if let Some(findings) = take_result(&mut self.checking) {
            self.viewer.set_findings(findings);
        }

        self.bookkeeper.poll(context);

        match self.next_change(context) {
            Some(FileChange::Events { events, file }) => {
                if file > 0 {
                    let entries = context.session.conversation().entries().len();
                    self.own_entries.get_or_insert(entries);
                }
                context.session.transcript.apply(&events);
                if !self.follower.has_caught_up() && !self.follower.is_pipe() {
                    self.bookkeeper.post(context.session);
                }
            }
            Some(FileChange::CaughtUp) => {
                self.bookkeeper.reconcile(context);
                self.land(context);
                self.check(context);
            }
            Some(FileChange::Replaced) => {
                self.start_over();
                return Ok(Some(Request::Say(REPLACED.to_owned())));
            }
            Some(FileChange::Failed(error)) => {
                self.landing = None;
                return self.follower.report(error);
            }
            None => {}
        }
        Ok(None)
    }

    fn next_tick(&self, _: &Context) -> Option<Duration> {
        (self.is_live() || self.has_held_back).then_some(TIMER_TICK)
    }

    fn draw(
        &mut self,
        canvas: &mut Canvas,
        regions: Regions,
        context: &Context,
    ) -> Option<HintBar> {
        let mut heading = self.follower.heading();
        if self.bookkeeper.is_partial() && self.follower.has_caught_up() {
            heading.badge = Line::new("adding up", ThemeColor::Accent);
        }

        let surroundings = Surroundings {
            heading,
            empty_state: self.empty_state(context.keymap),
            clock: self.is_live().then_some(context.now),
            is_live: self.is_live(),
            is_loading: !self.follower.is_pipe() && !self.follower.has_caught_up(),
            ..Surroundings::default()
        };
        self.viewer.draw(canvas, regions, &surroundings, context);
        self.viewer
            .foot(canvas, regions, self.viewer.reading_hints())
    }
}
