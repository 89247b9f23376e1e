//! Waiting for the next thing to happen, telling the app, and doing what it asks.

use std::collections::VecDeque;
use std::future::pending;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context as _, Result, ensure};
use crossterm::event::Event;
use ratatui::layout::Rect;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::time::{Instant, Sleep};

use super::display::Display;
use super::keyboard::{Typed, may_be_a_cut_paste};
use crate::api::{Backend, Credential};
use crate::chat::{ChatEvent, Connector, Driver, Pace};
use crate::platform::{self, Interruption, Interruptions, Suspend};
use crate::tap::Batch;
use crate::timestamp::Timestamp;
use crate::tui::app::{App, Effect, Message};
use crate::tui::external_editor;
use crate::tui::jobs::{Threads, Urgency};
use crate::tui::widgets::canvas::Canvas;

/// Between frames that only show progress, as of a stream. A key is drawn at once.
const FRAME: Duration = Duration::from_millis(100);
/// A frame waits for the jobs that it began until it is this old. Most end within it, and so never show a placeholder.
const MAX_FRAME_WAIT: Duration = Duration::from_millis(7);
/// The Ctrl+C that ended a program which had the terminal may reach us this long after its end.
const LATE_SIGNAL: Duration = Duration::from_millis(500);
/// How long to wait for the rest of a paste that may have been cut after a line.
const PASTE_GAP: Duration = Duration::from_millis(3);

const SIGNING_IN: &str = "counsel: signing in again after a 401; Ctrl+C gives up";

/// Where messages come from, besides the terminal and the chat.
pub struct Sources {
    /// The runner of the app's jobs.
    pub threads: Arc<Threads>,
    /// One for each report of those jobs.
    pub wakes: UnboundedReceiver<Urgency>,
    pub connector: Connector,
    pub traffic: Option<UnboundedReceiver<Batch>>,
}

/// Runs until the user quits. An error is one that left nothing to show.
pub async fn run(app: &mut App, sources: Sources) -> Result<()> {
    let (key_sender, keys) = mpsc::unbounded_channel();
    let mut event_loop = EventLoop {
        app,
        sources,
        interruptions: Interruptions::listen(Suspend::Report)?,
        display: None,
        returned_at: None,
        key_sender,
        keys,
        driver: Driver::behind_a_screen(),
        effects: VecDeque::new(),
        timer: Box::pin(tokio::time::sleep(Duration::ZERO)),
        last_frame: Instant::now(),
        next_frame: None,
        pace: Pace::Paused,
    };

    let ending = event_loop.run().await;
    event_loop.release_terminal().await;
    ending
}

fn now() -> Timestamp {
    SystemTime::now().into()
}

/// A message, with when it arose and how soon it should be drawn.
struct Arrival {
    message: Message,
    at: Timestamp,
    urgency: Urgency,
}

impl Arrival {
    fn now(message: Message, urgency: Urgency) -> Self {
        Self {
            message,
            at: now(),
            urgency,
        }
    }
}

struct EventLoop<'a> {
    app: &'a mut App,
    sources: Sources,
    interruptions: Interruptions,
    /// `None` while another program has the terminal.
    display: Option<Display>,
    /// When another program last gave the terminal back.
    returned_at: Option<Instant>,
    key_sender: UnboundedSender<Typed>,
    keys: UnboundedReceiver<Typed>,
    driver: Driver,
    effects: VecDeque<Effect>,
    timer: Pin<Box<Sleep>>,
    last_frame: Instant,
    /// When the screen is to be drawn, if it is out of date.
    next_frame: Option<Instant>,
    /// That of the chat's latest events.
    pace: Pace,
}

impl EventLoop<'_> {
    async fn run(&mut self) -> Result<()> {
        self.draw()?;
        self.http();
        self.tell(Message::Tick, now());

        loop {
            while let Some(effect) = self.effects.pop_front() {
                if self.carry_out(effect).await?.is_break() {
                    return Ok(());
                }
            }

            if self.next_frame.is_some_and(|due| due <= Instant::now()) {
                self.draw()?;
            }
            if self.effects.is_empty() {
                self.serve_chat();
                match self.driver.take_renewal() {
                    Some(renewal) => self.renew(renewal.run()).await,
                    None => self.handle_next().await?,
                }
            }
        }
    }

    /// Opens the connection while the user types.
    fn http(&self) {
        if let Some(screen) = self.app.chat()
            && let Backend::Live(client) = screen.chat().backend().clone()
        {
            tokio::spawn(async move { client.http().await.is_ok() });
        }
    }

    fn tell(&mut self, message: Message, at: Timestamp) {
        self.effects.extend(self.app.update(message, at));
    }

    fn serve_chat(&mut self) {
        self.app.with_chat(|screen, context| {
            self.driver
                .serve(screen.chat_mut(), &context.session.resources);
        });
    }

    fn is_busy(&self) -> bool {
        let screen = self.app.chat();
        screen.is_some_and(|screen| screen.chat().is_busy())
    }

    /// Takes the terminal, if it is not ours at the moment.
    fn display(&mut self) -> Result<&mut Display> {
        let display = match self.display.take() {
            Some(display) => display,
            None => Display::enter(self.key_sender.clone())?,
        };
        Ok(self.display.insert(display))
    }

    fn compose(&mut self, area: Rect) -> Canvas {
        self.app.save_journal();
        self.app.compose(area)
    }

    fn draw(&mut self) -> Result<()> {
        let deadline = std::time::Instant::now() + MAX_FRAME_WAIT;
        let area = self.display()?.area();
        let mut canvas = self.compose(area);
        if self.sources.threads.wait_for_brief_jobs(deadline) {
            self.tell(Message::Tick, now());
            if !self.effects.is_empty() {
                // The frame may report an effect, such as a copy, so it comes after that.
                self.next_frame = Some(Instant::now());
                return Ok(());
            }
            canvas = self.compose(area);
        }

        let wants_mouse = self.app.wants_mouse();
        let theme = self.app.theme().clone();
        let display = self.display()?;
        display.set_mouse(wants_mouse)?;
        display.show(&canvas, &theme)?;

        self.last_frame = Instant::now();
        self.next_frame = None;
        Ok(())
    }

    /// Sets the timer for the next frame, or else for the app's next tick. Returns false if there is neither.
    fn set_timer(&mut self) -> bool {
        let tick = self.app.next_tick();
        let tick = tick.map(|wait| self.last_frame + wait.max(FRAME / 2));
        let Some(due) = self.next_frame.or(tick) else {
            return false;
        };

        if due != self.timer.deadline() || self.timer.is_elapsed() {
            self.timer.as_mut().reset(due);
        }
        true
    }

    /// Leaves a steady stream in its socket until the next frame is due, or a key or a job comes.
    async fn nap(&mut self) {
        let due = *self.next_frame.get_or_insert(self.last_frame + FRAME);
        let is_idle =
            self.keys.is_empty() && self.sources.wakes.is_empty() && !self.driver.has_events();

        if is_idle {
            std::thread::park_timeout(due.saturating_duration_since(Instant::now()));
            self.driver.catch_up().await;
        }
    }

    async fn handle_next(&mut self) -> Result<()> {
        if self.pace == Pace::Steady && self.is_busy() {
            self.nap().await;
        }
        if !self.sources.wakes.is_empty() {
            // A job that always has more to report would leave the task that reads keys no turn.
            tokio::task::yield_now().await;
        }

        let is_frame_due = self.next_frame.is_some_and(|due| due <= Instant::now());
        let has_timer = !is_frame_due && self.set_timer();
        // While a frame is pending, deltas wait for it in the queue.
        let lets_gather = self.pace != Pace::Paused && self.next_frame.is_some();
        let mut chat_events = Vec::new();

        let arrival = tokio::select! {
            biased;
            interruption = self.interruptions.next() => {
                self.on_interruption(interruption);
                return Ok(());
            }
            typed = self.keys.recv() => {
                let Some(Typed::Events { at, mut events }) = typed else {
                    self.effects.push_back(Effect::Quit(None));
                    return Ok(());
                };
                self.add_rest_of_paste(&mut events).await;
                self.resize_for(&events)?;
                Arrival { message: Message::Input(events), at, urgency: Urgency::Now }
            }
            () = std::future::ready(()), if is_frame_due => Arrival::now(Message::Tick, Urgency::Now),
            () = &mut self.timer, if has_timer => Arrival::now(Message::Tick, Urgency::Now),
            event = self.driver.ready(lets_gather) => {
                chat_events.push(event);
                Arrival::now(Message::Tick, Urgency::Progress)
            }
            Some(urgency) = self.sources.wakes.recv() => Arrival::now(Message::Tick, urgency),
            Some(batch) = next_batch(&mut self.sources.traffic) => {
                Arrival::now(Message::Tap(batch), Urgency::Progress)
            }
        };

        self.deliver(chat_events, arrival);
        Ok(())
    }

    /// In a chat, the Enter at the end of a part would send half a prompt.
    async fn add_rest_of_paste(&mut self, events: &mut Vec<Event>) {
        while self.app.chat().is_some() && may_be_a_cut_paste(events) {
            match tokio::time::timeout(PASTE_GAP, self.keys.recv()).await {
                Ok(Some(Typed::Events { events: rest, .. })) => events.extend(rest),
                Ok(Some(Typed::End) | None) => return self.effects.push_back(Effect::Quit(None)),
                Err(_) => return,
            }
        }
    }

    fn on_interruption(&mut self, interruption: Interruption) {
        let is_late = self
            .returned_at
            .is_some_and(|at| at.elapsed() < LATE_SIGNAL);
        match interruption {
            Interruption::Suspend => self.effects.push_back(Effect::Suspend),
            Interruption::Interrupt if is_late => {}
            Interruption::Interrupt | Interruption::Terminate => {
                self.effects.push_back(Effect::Quit(None));
            }
        }
    }

    fn resize_for(&mut self, events: &[Event]) -> Result<()> {
        if events.iter().any(Event::is_resize) {
            self.display()?.resize()?;
        }
        Ok(())
    }

    fn deliver(&mut self, mut chat_events: Vec<ChatEvent>, arrival: Arrival) {
        let was_busy = self.is_busy();

        // What has arrived belongs before a key that would cut it off.
        chat_events.extend(self.driver.drain());
        self.pace = Pace::of(&chat_events);
        for event in chat_events {
            self.tell(Message::Chat(event), arrival.at);
        }
        self.tell(arrival.message, arrival.at);
        if self.pace == Pace::Burst {
            // Until the next frame, megabytes of records could gather in memory.
            self.app.save_journal();
        }

        let is_urgent = arrival.urgency == Urgency::Now || was_busy != self.is_busy();
        self.next_frame = Some(if is_urgent {
            Instant::now()
        } else {
            self.last_frame + FRAME
        });
    }

    async fn carry_out(&mut self, effect: Effect) -> Result<ControlFlow<()>> {
        match effect {
            Effect::Quit(None) => return Ok(ControlFlow::Break(())),
            Effect::Quit(Some(error)) => return Err(error),
            Effect::Write(bytes) => self.display()?.write(&bytes)?,
            Effect::Notify(notification) => self.display()?.write(&notification.sequence())?,
            Effect::Close(session) => {
                self.driver = Driver::behind_a_screen();
                drop(session);
            }
            Effect::Connect => self.connect().await,
            Effect::Edit(text, subject) => {
                if let Some(edited) = self
                    .lend_terminal(external_editor::edit(text, subject))
                    .await
                {
                    self.tell(Message::Edited(edited), now());
                }
            }
            Effect::Run(command) => {
                if let Some(outcome) = self.lend_terminal(run_to_its_end(*command)).await {
                    self.tell(Message::Ran(outcome), now());
                }
            }
            Effect::Suspend => {
                self.release_terminal().await;
                platform::suspend();
            }
            Effect::Redraw => self.release_terminal().await,
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Finds the credential, and tells the app which backend it has.
    ///
    /// The config's command gets the terminal, since it may prompt.
    async fn connect(&mut self) {
        let resources = self.app.session.resources.clone();
        self.next_frame = Some(Instant::now());

        let Some(command) = self.sources.connector.pending_command(&resources) else {
            let backend = self.sources.connector.connect(&resources);
            self.tell(Message::Connected(backend), now());
            return;
        };

        let running = Credential::in_background(&command, resources.stall_timeout);
        if let Some(credential) = self.lend_terminal(running).await {
            let connector = &mut self.sources.connector;
            let backend = credential.and_then(|found| connector.connect_with(&found, &resources));
            self.tell(Message::Connected(backend), now());
        }
    }

    /// Runs the command again after a 401. As the first time, it gets the terminal.
    async fn renew(&mut self, renewal: impl Future<Output = ()>) {
        self.app.with_chat(|screen, _| screen.lose_keys());
        self.lend_terminal(async {
            let _ = writeln!(io::stderr(), "{SIGNING_IN}");
            renewal.await;
        })
        .await;
    }

    async fn release_terminal(&mut self) {
        self.app.save_journal();
        if let Some(display) = self.display.take() {
            display.release().await;
        }
        self.next_frame = Some(Instant::now());
    }

    /// Gives the terminal to another program. A turn goes on meanwhile. `None` if we were told to
    /// terminate before the program ended.
    async fn lend_terminal<T>(&mut self, program: impl Future<Output = T>) -> Option<T> {
        self.release_terminal().await;

        let mut program = pin!(program);
        loop {
            self.serve_chat();
            tokio::select! {
                result = &mut program => {
                    self.returned_at = Some(Instant::now());
                    return Some(result);
                }
                // The program shares our process group, so its Ctrl+C and Ctrl+Z reach us too.
                interruption = self.interruptions.next() => match interruption {
                    Interruption::Interrupt => {}
                    Interruption::Suspend => platform::suspend(),
                    Interruption::Terminate => {
                        self.effects.push_front(Effect::Quit(None));
                        return None;
                    }
                },
                event = self.driver.next() => {
                    self.tell(Message::Chat(event), now());
                    self.app.save_journal();
                }
            }
        }
    }
}

async fn run_to_its_end(command: std::process::Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let mut command = tokio::process::Command::from(command);

    let status = command.status().await;
    let status = status.with_context(|| format!("cannot start {program}"))?;
    ensure!(
        status.success(),
        "{program} failed ({status}); quit counsel to read what it printed"
    );
    Ok(())
}

async fn next_batch(traffic: &mut Option<UnboundedReceiver<Batch>>) -> Option<Batch> {
    match traffic {
        Some(traffic) => traffic.recv().await,
        None => pending().await,
    }
}
