//! The program's state, and `update`: from a message to effects.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;

use super::appearance::Appearance;
use super::clipboard::Route;
use super::detail::Detail;
use super::editor::Editor;
use super::keys::Keymap;
use super::later::Later;
use super::overlay::{Overlay, Purpose, Question};
use super::replay::Replay;
use super::screen::Areas;
use super::source::{Progress, Reading, Source, Tapping};
use super::take_out::Taken;
use super::tasks::{Lease, Report, Task, Ticket};
use super::transcript::{Pane, Subject};
use crate::api::Backend;
use crate::chat::{Connector, Signal};
use crate::check::{self, Finding};
use crate::config::{Resources, Settings};
use crate::model::{Change, Timestamp};
use crate::present::rows;
use crate::session::Session;
use crate::tap::Batch;
use crate::text::{Line, ThemeColor};
use crate::transcript::{Loader, Transcript, Update};

pub enum Message {
    /// Terminal events that arrived together.
    Input(Vec<crossterm::event::Event>),
    Chat(Signal),
    Report(Ticket, Report),
    Tap(Batch),
    /// What `$EDITOR` made of the prompt.
    Edited(Result<String, String>),
    Tick,
}

pub enum Effect {
    Start(Ticket, Task),
    /// Bytes for the terminal itself.
    Write(String),
    Edit(String),
    /// The chat was replaced, and whatever the old one had running is to stop.
    ResetDriver,
    Redraw,
    Suspend,
    /// With an error, if there is nothing to show.
    Quit(Option<String>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Focus {
    Composer,
    Transcript,
    Details,
}

pub struct App {
    pub session: Session,
    pub source: Source,
    /// The screen's settings, and those that a new chat starts from.
    pub settings: Settings,
    pub now: Timestamp,
    pub appearance: Appearance,
    pub(super) keymap: Keymap,
    pub(super) pane: Pane,
    /// The panes that were left to step into sub-agents, outermost first.
    pub(super) outer_panes: Vec<Pane>,
    pub(super) detail: Option<Detail>,
    pub(super) overlays: Vec<Overlay>,
    pub(super) focus: Focus,
    /// A search that is being typed, and the row that it started from.
    pub(super) search_input: Option<(Editor, usize)>,
    /// A message in place of the hints, until the next key.
    pub(super) toast: Option<Line>,
    /// A block on its way to the clipboard or a file.
    pub(super) taking: Option<Later<anyhow::Result<Taken>>>,
    pub(super) is_plain: bool,
    pub(super) areas: Areas,
    pub(super) effects: Vec<Effect>,
    connector: Connector,
    lease: Lease,
}

impl App {
    pub fn new(
        resources: Arc<Resources>,
        settings: Settings,
        keymap: Keymap,
        appearance: Appearance,
        connector: Connector,
        now: Timestamp,
    ) -> Self {
        Self {
            session: Session::new(Transcript::default(), resources),
            source: Source::Nothing,
            settings,
            now,
            appearance,
            keymap,
            pane: Pane::new(Subject::Main, false),
            outer_panes: Vec::new(),
            detail: None,
            overlays: Vec::new(),
            focus: Focus::Transcript,
            search_input: None,
            toast: None,
            taking: None,
            is_plain: false,
            areas: Areas::default(),
            effects: Vec::new(),
            connector,
            lease: Lease::default(),
        }
    }

    pub fn update(&mut self, message: Message, now: Timestamp) -> Vec<Effect> {
        let elapsed = now.since(std::mem::replace(&mut self.now, now));
        self.steer_replay(|replay, session| replay.advance(elapsed, session));
        self.finish_taking()
            .unwrap_or_else(|refused| self.refuse(refused));
        match message {
            Message::Input(events) => self.take_input(&events),
            Message::Chat(signal) => self.hear_from_chat(signal),
            Message::Report(ticket, report) if ticket.is_wanted() => self.take_report(report),
            Message::Report(..) => {}
            Message::Tap(batch) => self.take_traffic(batch),
            Message::Edited(Ok(text)) => self
                .source
                .chatting_mut()
                .into_iter()
                .for_each(|chatting| chatting.composer.set(&text)),
            Message::Edited(Err(problem)) => self.refuse(anyhow!(problem)),
            Message::Tick => self.check_file(),
        }
        if self.pane.search.is_some() {
            self.continue_search();
        }
        std::mem::take(&mut self.effects)
    }

    /// How long the screen can be left alone if nothing happens.
    pub fn next_tick(&self) -> Option<Duration> {
        match &self.source {
            Source::File(reading) if reading.checked.1 => Some(Duration::from_millis(30)),
            Source::File(reading) => reading.replay.as_ref()?.wait(),
            source => source
                .is_live(&self.session)
                .then_some(Duration::from_millis(500)),
        }
    }

    pub fn wants_mouse(&self) -> bool {
        self.settings.mouse && !self.is_plain
    }

    /// Brings the ledger and the rows up to date.
    pub(super) fn catch_up(&mut self) {
        self.session.catch_up();
        self.pane.catch_up(self.session.conversation());
    }

    /// Puts another conversation on screen.
    pub(super) fn show(&mut self, transcript: Transcript, source: Source) {
        if let Some(chatting) = self.source.chatting() {
            self.settings = Settings {
                theme: self.settings.theme.clone(),
                clipboard: self.settings.clipboard,
                mouse: self.settings.mouse,
                ..chatting.chat.settings.clone()
            };
        }
        self.keep_draft();
        let stays_at_top = matches!(&source, Source::File(reading) if !reading.is_pipe && reading.replay.is_none());
        self.focus = if source.chatting().is_some() {
            Focus::Composer
        } else {
            Focus::Transcript
        };
        (self.session, self.source) = (
            Session::new(transcript, self.session.resources.clone()),
            source,
        );
        self.reset_view(!stays_at_top);
        self.overlays.clear();
        self.effects.push(Effect::ResetDriver);
    }

    /// For when entry ids no longer mean what they did.
    pub(super) fn reset_view(&mut self, follows: bool) {
        (self.pane, self.detail, self.search_input) =
            (self.pane.like(Subject::Main, follows), None, None);
        self.outer_panes.clear();
        self.focus = if self.focus == Focus::Details {
            Focus::Transcript
        } else {
            self.focus
        };
    }

    pub(super) fn open(&mut self, path: &Path) -> anyhow::Result<()> {
        self.require_idle()?;
        if self.is_own_journal(path) {
            self.overlays.clear();
            return Ok(());
        }
        self.view(path, false)
    }

    /// A file's first chunk is read here and now, so that the first frame has it, and a wrong file is refused.
    pub fn view(&mut self, path: &Path, replays: bool) -> anyhow::Result<()> {
        let unreadable = |error| anyhow!("{}: {error}", path.display());
        let mut loader = Loader::open_whole(path).map_err(unreadable)?;
        let (is_pipe, mut first) = (loader.is_pipe(), Vec::new());
        while !is_pipe && first.is_empty() {
            let Some(events) = loader.step().map_err(unreadable)? else {
                break;
            };
            first.extend(events);
        }
        let replay = replays.then(Default::default);
        let reading = Reading {
            path: path.into(),
            lease: Lease::default(),
            is_pipe,
            progress: Progress::Waiting,
            replay,
            findings: Vec::new(),
            checked: (0, false),
        };
        let (ticket, fraction) = (reading.lease.ticket(), loader.fraction_read());
        self.show(
            Transcript::over(loader.store.clone()),
            Source::File(reading.into()),
        );
        if !is_pipe {
            self.take_update(Update::Events {
                events: first,
                file: 0,
                fraction,
            });
        }
        self.effects
            .push(Effect::Start(ticket, Task::Follow(loader.into())));
        Ok(())
    }

    pub fn watch_tap(&mut self, url: String, upstream: String) {
        self.show(
            Transcript::new(None),
            Source::Tap(Tapping {
                url,
                upstream,
                findings: Vec::new(),
                other_requests: 0,
                trouble: None,
                is_pinned: false,
            }),
        );
    }

    fn take_update(&mut self, update: Update) {
        let Source::File(reading) = &mut self.source else {
            return;
        };
        match update {
            Update::Events {
                events,
                file,
                fraction,
            } => {
                if reading.progress != Progress::CaughtUp
                    && (!events.is_empty() || !reading.is_pipe)
                {
                    reading.progress = Progress::Reading(fraction);
                }
                match &mut reading.replay {
                    Some(replay) => replay.extend(events, file),
                    None => self.session.transcript.apply(&events),
                }
            }
            Update::CaughtUp(format) => {
                (
                    reading.progress,
                    reading.checked.1,
                    self.session.transcript.format,
                ) = (Progress::CaughtUp, reading.replay.is_none(), format);
                self.steer_replay(Replay::interleave);
            }
            Update::Restarted(store) => {
                (reading.progress, reading.findings, reading.checked) =
                    (Progress::Reading(None), Vec::new(), (0, false));
                reading
                    .replay
                    .iter_mut()
                    .for_each(|replay| *replay = Default::default());
                self.session =
                    Session::new(Transcript::over(store), self.session.resources.clone());
                self.reset_view(self.pane.follows);
                self.say("The file was replaced, and has been read again");
            }
            Update::Failed(error) if reading.progress == Progress::Waiting => self.effects.push(
                Effect::Quit(Some(format!("{}: {error}", reading.path.display()))),
            ),
            Update::Failed(error) => self.refuse(anyhow!("reading stopped: {error}")),
        }
    }

    /// A large log that grows is checked again only once it has grown by a share, which keeps the cost linear.
    fn check_file(&mut self) {
        const ALWAYS_CHECKED: usize = 20_000;
        let Source::File(reading) = &mut self.source else {
            return;
        };
        let (entries, (checked, is_due)) =
            (self.session.conversation().entries().len(), reading.checked);
        reading.checked.1 = false;
        if is_due && (entries < ALWAYS_CHECKED || entries > checked + checked / 20) {
            (reading.findings, reading.checked.0) = (
                at_rows(
                    &self.session,
                    check::findings(self.session.catalog(), &self.session.transcript),
                ),
                entries,
            );
        }
    }

    fn take_traffic(&mut self, batch: Batch) {
        let Source::Tap(tapping) = &mut self.source else {
            return;
        };
        self.session.transcript.apply(&batch.events);
        tapping.other_requests += batch.others.len();
        tapping.trouble = batch.trouble.or(tapping.trouble.take());
        let conversation = self.session.conversation();
        for event in &batch.events {
            if let Change::End {
                request,
                failure: Some(_),
            } = event.change
            {
                tapping
                    .findings
                    .extend(
                        conversation
                            .exchange_of(request)
                            .into_iter()
                            .flat_map(|id| {
                                at_rows(
                                    &self.session,
                                    check::of_request(
                                        self.session.catalog(),
                                        &self.session.transcript,
                                        id,
                                    ),
                                )
                            }),
                    );
            }
        }
        // The view moves to where the traffic is, unless the user is reading or this conversation is still busy.
        let is_busy = conversation
            .last_exchange(self.pane.rows.leaf, |_| true)
            .is_some_and(|last| last.is_open());
        let is_free = !tapping.is_pinned && self.pane.follows && self.detail.is_none() && !is_busy;
        let newest = conversation.latest_thread().map(Subject::Thread);
        if let Some(subject) =
            newest.filter(|subject| is_free && *subject != self.pane.rows.subject)
        {
            self.pane = self.pane.like(subject, true);
        }
    }

    fn take_report(&mut self, report: Report) {
        match report {
            Report::Read(update) => self.take_update(update),
            Report::Hits { hits, is_last } => {
                self.pane
                    .take_hits(self.source.scene(&self.session, self.now), hits, is_last)
            }
            Report::Copied { route, what } => {
                self.say(&route.describe(&what));
                if let Route::Osc52(sequence) = route {
                    self.effects.push(Effect::Write(sequence));
                }
            }
            Report::NotCopied { text, why } => {
                let question = Question::new(
                    "Not copied",
                    format!("Not copied: {why}. Save it to a file instead?"),
                    "copied.txt",
                    Purpose::Save(text.into_bytes()),
                );
                self.overlays.push(Overlay::Question(question));
            }
            Report::Done(outcome) => {
                self.toast = Some(outcome.map_or_else(
                    |problem| Line::new(problem, ThemeColor::Error),
                    |text| Line::new(text, ThemeColor::Good),
                ))
            }
            Report::Resumed(resumed) => self
                .resume_chat(*resumed, None)
                .unwrap_or_else(|refused| self.refuse(refused)),
            Report::Costs(_)
            | Report::Choices(_)
            | Report::Listed(_)
            | Report::Summaries(_)
            | Report::Snippets(_) => self.report_to_overlay(report),
        }
    }

    pub(super) fn continue_search(&mut self) {
        self.catch_up();
        if let Some((bodies, search)) = self
            .pane
            .search_work(self.session.conversation())
            .zip(self.pane.search.as_ref())
        {
            let task = Task::Search {
                query: search.query.clone(),
                store: self.session.transcript.store.clone(),
                bodies,
            };
            self.effects
                .push(Effect::Start(search.lease.ticket(), task));
        }
    }

    pub(super) fn start(&mut self, task: Task) {
        self.effects.push(Effect::Start(self.lease.ticket(), task));
    }

    pub fn connect(&mut self) -> anyhow::Result<Backend> {
        // A password manager may write on the screen.
        self.effects.extend(
            (self.connector.backend.is_none() && self.connector.key_command.is_some())
                .then_some(Effect::Redraw),
        );
        self.connector.connect(&self.session.resources)
    }

    pub(super) fn quit(&mut self) {
        self.effects.push(Effect::Quit(None));
    }

    pub(super) fn say(&mut self, text: &str) {
        self.toast = Some(Line::new(text, ThemeColor::Good));
    }

    pub(super) fn refuse(&mut self, why: anyhow::Error) {
        self.toast =
            Some(Line::new("✗ ", ThemeColor::Error).and(why.to_string(), ThemeColor::Error));
    }
}

/// Moves each finding to the row that shows its entry.
fn at_rows(session: &Session, findings: Vec<Finding>) -> Vec<Finding> {
    let at_row = |finding: Finding| Finding {
        entry: finding
            .entry
            .map(|entry| rows::nearest_row(session.conversation(), entry)),
        ..finding
    };
    findings.into_iter().map(at_row).collect()
}
