//! The loop that does the IO: it reads the terminal, carries out effects, and paces the frames.

use std::cell::RefCell;
use std::io::{self, Write};
use std::pin::pin;
use std::rc::Rc;
use std::thread::JoinHandle;
use std::time::{Duration, SystemTime};

use crossterm::event::{self, Event, EventStream, KeyCode};
use crossterm::terminal::{BeginSynchronizedUpdate, Clear, ClearType, EndSynchronizedUpdate};
use futures_util::StreamExt;
use ratatui::backend::CrosstermBackend;
use ratatui::layout::Rect;
use ratatui::{Terminal, TerminalOptions, Viewport};
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::app::{App, Effect, Message};
use super::later;
use super::tasks::{Report, Task, Ticket};
use super::terminal::Guard;
use crate::api::{Backend, endpoint};
use crate::chat::{Driver, Signal};
use crate::config;
use crate::model::Timestamp;
use crate::platform::{self, Interruption, Interruptions};
use crate::tap::Batch;
use crate::transcript::Update;

/// Between frames that only show a stream's progress. A key is drawn at once.
const FRAME: Duration = Duration::from_millis(100);

/// Everything that has to be let go of while another program has the terminal.
struct Screen {
    terminal: Terminal<CrosstermBackend<Frames>>,
    frames: Frames,
    reader: tokio::task::JoinHandle<()>,
    has_mouse: bool,
    guard: Guard,
}

/// Holds a frame's bytes until it is whole, however often ratatui flushes within it.
#[derive(Clone, Default)]
struct Frames(Rc<RefCell<Vec<u8>>>);

impl Frames {
    /// A blank terminal of the current size. Left to find its own size, ratatui would open the tty on every frame.
    fn terminal(&self) -> io::Result<Terminal<CrosstermBackend<Self>>> {
        let (width, height) = crossterm::terminal::size()?;
        crossterm::queue!(self.clone(), Clear(ClearType::All))?;
        let viewport = Viewport::Fixed(Rect::new(0, 0, width, height));
        Terminal::with_options(
            CrosstermBackend::new(self.clone()),
            TerminalOptions { viewport },
        )
    }
}

impl Write for Frames {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

type Input = (Timestamp, Vec<Event>);

impl Screen {
    fn take(input: mpsc::UnboundedSender<Input>) -> io::Result<Self> {
        let guard = Guard::take()?;
        let frames = Frames::default();
        let terminal = frames.terminal()?;
        Ok(Self {
            terminal,
            frames,
            reader: tokio::spawn(read_input(EventStream::new(), input)),
            has_mouse: false,
            guard,
        })
    }

    /// The event stream must be gone, not merely idle, or it would take the next program's keys.
    async fn release(mut self) {
        self.reader.abort();
        let _ = (&mut self.reader).await;
    }

    fn draw(&mut self, app: &mut App) -> io::Result<()> {
        if std::mem::replace(&mut self.has_mouse, app.wants_mouse()) != self.has_mouse {
            self.guard.capture_mouse(self.has_mouse)?;
        }
        app.save_journal();
        crossterm::queue!(self.terminal.backend_mut(), BeginSynchronizedUpdate)?;
        self.terminal.draw(|frame| {
            let canvas = app.compose(frame.area());
            canvas.paint(&app.appearance.theme, frame.buffer_mut());
            canvas
                .cursor
                .into_iter()
                .for_each(|cursor| frame.set_cursor_position(cursor));
        })?;
        crossterm::queue!(self.terminal.backend_mut(), EndSynchronizedUpdate)?;
        io::stdout().write_all(self.frames.0.borrow_mut().drain(..).as_slice())?;
        io::stdout().flush()
    }
}

/// Passes on what arrives together as one batch. An empty batch means that the terminal is gone.
async fn read_input(mut stream: EventStream, sender: mpsc::UnboundedSender<Input>) {
    while let Some(Ok(first)) = stream.next().await {
        let (at, mut events) = (now(), vec![first]);
        loop {
            // A paste with no brackets comes in parts, and one may end just after an Enter.
            let may_go_on = events.len() > 1
                && events
                    .last()
                    .and_then(Event::as_key_event)
                    .is_some_and(|key| key.code == KeyCode::Enter);
            let is_ready = event::poll(Duration::from_micros(if may_go_on { 3000 } else { 1 }))
                .unwrap_or(false);
            let Some(event) = is_ready.then(event::read).and_then(Result::ok) else {
                break;
            };
            events.push(event);
        }
        let _ = sender.send((at, events));
    }
    let _ = sender.send((now(), Vec::new()));
}

fn now() -> Timestamp {
    SystemTime::now().into()
}

struct Workers {
    /// Bounded, so that a reader cannot run far ahead of the fold.
    reports: mpsc::Sender<(Ticket, Report)>,
    unfinished: Vec<JoinHandle<()>>,
}

impl Workers {
    fn start(&mut self, app: &App, ticket: Ticket, task: Task) {
        let (reports, resources, must_finish) = (
            self.reports.clone(),
            app.session.resources.clone(),
            task.must_finish(),
        );
        let thread = std::thread::spawn(move || {
            let send = |report: Option<Report>| {
                ticket.is_wanted()
                    && report.is_none_or(|report| {
                        reports.blocking_send((ticket.clone(), report)).is_ok()
                    })
            };
            task.run(&resources, &ticket, &send);
        });
        self.unfinished.extend(must_finish.then_some(thread));
    }
}

/// Runs until the user quits. Returns the error that left nothing to show, if there was one.
pub async fn run(
    app: &mut App,
    mut traffic: Option<mpsc::UnboundedReceiver<Batch>>,
) -> io::Result<Option<String>> {
    let (mut interruptions, finished_later) = (Interruptions::listen(true)?, later::watch());
    let ((input_sender, mut input), (reports, mut reported)) =
        (mpsc::unbounded_channel(), mpsc::channel(8));
    let (mut screen, mut workers) = (
        Screen::take(input_sender.clone())?,
        Workers {
            reports,
            unfinished: Vec::new(),
        },
    );
    screen.draw(app)?;
    if let Some(Backend::Live(client)) = app
        .source
        .chatting()
        .map(|chatting| chatting.chat.backend().clone())
    {
        tokio::spawn(async move { client.warm_up().await.map(drop) });
    }
    let (mut driver, mut effects) = (Driver::default(), app.update(Message::Tick, now()));
    let (mut last_frame, mut next_frame) = (Instant::now(), None);
    let mut is_streaming = false;
    let mut timer = pin!(tokio::time::sleep(Duration::ZERO));
    let ending = 'running: loop {
        while !effects.is_empty() {
            let effect = effects.remove(0);
            match effect {
                Effect::Start(ticket, task) => workers.start(app, ticket, task),
                Effect::Write(bytes) => {
                    screen.terminal.backend_mut().write_all(bytes.as_bytes())?
                }
                Effect::ResetDriver => driver = Driver::default(),
                Effect::Quit(error) => break 'running Ok(error),
                Effect::Edit(_) | Effect::Suspend | Effect::Redraw => {
                    app.save_journal();
                    screen.release().await;
                    match effect {
                        Effect::Edit(text) => {
                            match edit_while_streaming(app, &mut driver, &mut interruptions, text)
                                .await
                            {
                                Some(edited) => {
                                    effects.extend(app.update(Message::Edited(edited), now()))
                                }
                                None => return Ok(None),
                            }
                        }
                        Effect::Suspend => platform::suspend(),
                        _ => {}
                    }
                    (screen, next_frame) =
                        (Screen::take(input_sender.clone())?, Some(Instant::now()));
                }
            }
        }
        if next_frame.take_if(|due| *due <= Instant::now()).is_some() {
            if let Err(error) = screen.draw(app) {
                break Err(error);
            }
            last_frame = Instant::now();
        }
        serve(app, &mut driver);
        let wake = next_frame.or_else(|| Some(last_frame + app.next_tick()?.max(FRAME / 2)));
        if let Some(wake) = wake.filter(|wake| *wake != timer.deadline() || timer.is_elapsed()) {
            timer.as_mut().reset(wake);
        }
        let mut signals = Vec::new();
        let (message, at, is_urgent) = tokio::select! {
            biased;
            interruption = interruptions.next() => {
                effects.push(if interruption == Interruption::Suspend { Effect::Suspend } else { Effect::Quit(None) });
                continue;
            }
            Some((at, events)) = input.recv() => match events.is_empty() {
                true => break Ok(None),
                false => (Message::Input(events), at, true),
            },
            () = &mut timer, if wake.is_some() => (Message::Tick, now(), true),
            () = finished_later.notified() => (Message::Tick, now(), true),
            // While a frame is pending, deltas wait for it in the queue.
            signal = driver.ready(is_streaming && next_frame.is_some()) => {
                signals.push(signal);
                (Message::Tick, now(), false)
            }
            Some((ticket, report)) = reported.recv() => {
                let is_progress = matches!(&report, Report::Read(Update::Events { .. }) | Report::Summaries(_));
                (Message::Report(ticket, report), now(), !is_progress)
            }
            Some(batch) = async { traffic.as_mut()?.recv().await } => (Message::Tap(batch), now(), false),
        };
        if matches!(&message, Message::Input(events) if events.iter().any(Event::is_resize)) {
            screen.terminal = screen.frames.terminal()?;
        }
        let was_busy = app.is_busy();
        // What has arrived belongs before a key that would cut it off.
        signals.extend(driver.drain());
        is_streaming = signals.last().is_some_and(Signal::is_mid_stream);
        effects.extend(
            signals
                .into_iter()
                .flat_map(|signal| app.update(Message::Chat(signal), at)),
        );
        effects.extend(app.update(message, at));
        next_frame = Some(if is_urgent || was_busy != app.is_busy() {
            Instant::now()
        } else {
            last_frame + FRAME
        });
    };
    screen.release().await;
    drop(reported);
    workers
        .unfinished
        .into_iter()
        .for_each(|thread| drop(thread.join()));
    ending
}

fn serve(app: &mut App, driver: &mut Driver) {
    if let Some(chatting) = app.source.chatting_mut() {
        driver.serve(&mut chatting.chat, &app.session.resources);
    }
}

/// The turn goes on while the editor is open. `None` if we were told to terminate meanwhile.
async fn edit_while_streaming(
    app: &mut App,
    driver: &mut Driver,
    interruptions: &mut Interruptions,
    text: String,
) -> Option<Result<String, String>> {
    let mut editing = pin!(edit(text));
    loop {
        tokio::select! {
            edited = &mut editing => return Some(edited),
            // The editor shares our process group, so its Ctrl+C and Ctrl+Z reach us too.
            interruption = interruptions.next() => match interruption {
                Interruption::Terminate => return None,
                Interruption::Suspend => platform::suspend(),
                Interruption::Interrupt => {}
            },
            signal = driver.next() => {
                app.update(Message::Chat(signal), now());
                app.save_journal();
                serve(app, driver);
            }
        }
    }
}

async fn edit(text: String) -> Result<String, String> {
    let editor = endpoint::variable("VISUAL")
        .or_else(|| endpoint::variable("EDITOR"))
        .unwrap_or_else(|| platform::DEFAULT_EDITOR.into());
    let failed = |problem: &dyn std::fmt::Display| {
        format!(
            "the editor `{editor}` failed ({problem}), and the prompt is unchanged; set VISUAL or EDITOR"
        )
    };
    let words = shlex::split(&editor)
        .filter(|words| !words.is_empty())
        .ok_or_else(|| failed(&"it is not a command"))?;
    let run = async {
        let file = tempfile::Builder::new()
            .prefix("prompt-")
            .suffix(".md")
            .tempfile()?
            .into_temp_path();
        std::fs::write(&file, text)?;
        let status = tokio::process::Command::from(platform::child(&words[0]))
            .args(&words[1..])
            .arg(&file)
            .status()
            .await?;
        if status.success() {
            config::read_text(&file)
        } else {
            Err(io::Error::other(status.to_string()))
        }
    };
    run.await
        .map(|text| text.trim_end_matches('\n').to_owned())
        .map_err(|error: io::Error| failed(&error))
}
