//! The whole interface without a terminal: key strings in, screens out. The clock moves only with events.

mod outside;

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use counsel::api::{ApiRequest, Backend, Client, Delivery, Retry};
use counsel::chat::resume::{self, Journaling, Resumed};
use counsel::chat::{ChatEvent, Operation, OperationEvent, Order};
use counsel::config::Config;
use counsel::model::{Cause, Failure};
use counsel::text::theme::ColorDepth;
use counsel::timestamp::Timestamp;
use counsel::tools::ToolOutcome;
use counsel::tools::mcp::Listing;
use counsel::tui::jobs::Jobs;
use counsel::tui::keys::{Key, Keymap};
use counsel::tui::{App, AppSetup, Appearance, Clip, Effect, Message, OpenedFile};
use crossterm::event::{Event, KeyEvent, KeyModifiers, MouseEvent, MouseEventKind};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect, Size};
use serde_json::Value;

use super::api::{self, Reply};
use super::program::Home;
use super::server::endpoint_of;
use outside::Outside;

const START: Timestamp = Timestamp(1_800_000_000_000);
/// How far the clock moves with each event of a chat.
const EVENT_GAP: Duration = Duration::from_millis(100);

/// An app, with stand-ins for the terminal, the API, local tools and the clipboard.
pub struct Ui {
    pub app: App,
    pub home: Arc<Home>,
    pub size: Size,
    /// Each request with the made-up API's reply to it.
    pub traffic: Vec<(Value, Reply)>,
    /// The commands of the local tools that were run.
    pub ran: Vec<String>,
    pub copied: Vec<String>,
    /// The text of each notification.
    pub notified: Vec<String>,
    pub has_quit: bool,
    /// The chat's events wait for [`Ui::deliver`], so that a test can act in the middle of a stream.
    pub is_holding: bool,
    events: VecDeque<ChatEvent>,
    outside: Arc<Outside>,
}

/// One frame, as a terminal would have it.
pub struct Frame {
    pub buffer: Buffer,
    pub cursor: Option<Position>,
}

impl Ui {
    /// An app with nothing on screen yet.
    pub fn new(home: Home, config: &str) -> Self {
        Self::at_depth(home, config, ColorDepth::Full)
    }

    /// An app with nothing on screen yet, on a terminal with so many colours.
    pub fn at_depth(home: Home, config: &str, depth: ColorDepth) -> Self {
        let config = Config::parse(config, home.folders()).unwrap();
        let themes = config.resources.folders.themes();
        let mut appearance = Appearance::new(depth);
        appearance.zone = Some(jiff::tz::TimeZone::UTC);
        appearance.theme = appearance
            .read_theme(&config.settings.theme, &themes)
            .unwrap();

        // Nothing is sent to it: this harness carries out the chat's orders itself.
        let endpoint = endpoint_of("http://127.0.0.1:0");
        let home = Arc::new(home);
        let outside = Arc::new(Outside::new(home.clone()));

        let app = App::new(AppSetup {
            resources: config.resources.into(),
            settings: config.settings,
            keymap: Keymap::new(&config.keys).unwrap(),
            appearance,
            backend: Some(Backend::Live(Client::new(endpoint, Duration::MAX))),
            jobs: Jobs::new(outside.clone()),
            host: outside.clone(),
            now: START,
        });
        Self {
            app,
            home,
            size: Size::new(110, 30),
            traffic: Vec::new(),
            ran: Vec::new(),
            copied: Vec::new(),
            notified: Vec::new(),
            has_quit: false,
            is_holding: false,
            events: VecDeque::new(),
            outside,
        }
    }

    /// A new chat under the default settings.
    pub fn chat() -> Self {
        Self::chat_with_config("")
    }

    /// A new chat. `config` is the TOML of the config file.
    pub fn chat_with_config(config: &str) -> Self {
        let mut ui = Self::new(Home::new(), config);
        ui.start_chat();
        ui
    }

    /// A chat whose events wait for [`Ui::deliver`].
    pub fn holding() -> Self {
        Self::holding_with_config("")
    }

    /// A chat whose events wait for [`Ui::deliver`]. `config` is the TOML of the config file.
    pub fn holding_with_config(config: &str) -> Self {
        let mut ui = Self::chat_with_config(config);
        ui.is_holding = true;
        ui
    }

    pub fn start_chat(&mut self) -> &mut Self {
        let transcript = resume::new_transcript(&self.app.session.resources, Journaling::On);
        self.show_chat(Resumed {
            transcript,
            note: None,
        })
    }

    /// Goes on with a file, as `--resume` does.
    pub fn resume(&mut self, path: &Path) -> &mut Self {
        let resumed = resume::resume(path, &self.app.session.resources, Journaling::On).unwrap();
        self.show_chat(resumed)
    }

    fn show_chat(&mut self, resumed: Resumed) -> &mut Self {
        self.app.resume_chat(resumed, None).unwrap();
        self.wait(0)
    }

    /// Goes on in another app with the journal as it is on disk, as after `kill -9`.
    pub fn killed_and_resumed(&self) -> Self {
        Self::resuming(&self.home.read(self.home.journal()))
    }

    /// Resumes a chat of the user's own whose journal has this text.
    pub fn resuming(journal: &str) -> Self {
        let home = Home::new();
        let path = home.write("data/counsel/conversations/killed.jsonl", journal);

        let mut ui = Self::new(home, "");
        ui.resume(&path);
        ui
    }

    pub fn viewing(text: &str) -> Self {
        let home = Home::new();
        let path = home.write("transcript", text);
        Self::opening(home, &path)
    }

    /// Shows a file, as `counsel open` does.
    pub fn opening(home: Home, path: &Path) -> Self {
        Self::showing(home, path, App::show_file)
    }

    /// Plays a file, as `counsel replay` does.
    pub fn replaying(home: Home, path: &Path) -> Self {
        Self::showing(home, path, App::show_replay)
    }

    fn showing(home: Home, path: &Path, show: fn(&mut App, OpenedFile)) -> Self {
        let mut ui = Self::new(home, "");
        show(&mut ui.app, OpenedFile::read(path).unwrap());
        ui.wait(0);
        ui
    }

    /// Types text, in which `<enter>` or `<ctrl+p>` is a key. A frame comes before each key.
    pub fn keys(&mut self, keys: &str) -> &mut Self {
        for event in key_events(keys) {
            self.input(vec![event]);
        }
        self
    }

    /// Sends keys all at once, as a terminal without bracketed paste does.
    pub fn burst(&mut self, keys: &str) -> &mut Self {
        self.input(key_events(keys))
    }

    pub fn paste(&mut self, text: &str) -> &mut Self {
        self.input(vec![Event::Paste(text.into())])
    }

    pub fn mouse(&mut self, kind: MouseEventKind, column: usize, row: usize) -> &mut Self {
        self.input(vec![Event::Mouse(MouseEvent {
            kind,
            column: column as u16,
            row: row as u16,
            modifiers: KeyModifiers::NONE,
        })])
    }

    /// Sends a prompt or a slash command.
    pub fn say(&mut self, text: &str) -> &mut Self {
        self.paste(text).keys("<enter>")
    }

    pub fn input(&mut self, events: Vec<Event>) -> &mut Self {
        self.frame();
        self.tell(Message::Input(events))
    }

    pub fn tell(&mut self, message: Message) -> &mut Self {
        self.update(message, Duration::ZERO);
        self.run_on()
    }

    pub fn wait(&mut self, milliseconds: u64) -> &mut Self {
        self.update(Message::Tick, Duration::from_millis(milliseconds));
        self.run_on()
    }

    fn run_on(&mut self) -> &mut Self {
        self.deliver(if self.is_holding { 0 } else { usize::MAX })
    }

    /// Lets up to `count` of the chat's events arrive.
    pub fn deliver(&mut self, count: usize) -> &mut Self {
        for _ in 0..count {
            let Some(mut event) = self.events.pop_front() else {
                break;
            };
            event.at = self.app.now() + EVENT_GAP;
            self.update(Message::Chat(event), EVENT_GAP);
        }
        self
    }

    pub fn deliver_until(&mut self, text: &str) -> &mut Self {
        while !self.screen().contains(text) {
            let has_more = !self.events.is_empty();
            assert!(has_more, "{text:?} never showed:\n{}", self.screen());
            self.deliver(1);
        }
        self
    }

    pub fn release(&mut self) -> &mut Self {
        self.is_holding = false;
        self.run_on()
    }

    /// From now on, jobs wait for [`Ui::release_jobs`] as if they were slow.
    pub fn hold_jobs(&mut self) -> &mut Self {
        self.outside.hold_jobs();
        self
    }

    /// Lets the jobs that are waiting run, and holds those that follow from them.
    pub fn run_held_jobs(&mut self) -> &mut Self {
        self.outside.release_jobs();
        self.hold_jobs().wait(0)
    }

    pub fn release_jobs(&mut self) -> &mut Self {
        self.outside.release_jobs();
        self.wait(0)
    }

    pub fn put_on_clipboard(&mut self, clip: Clip) -> &mut Self {
        self.outside.put_on_clipboard(clip);
        self
    }

    /// Makes every copy fail, as on a machine with no clipboard.
    pub fn break_clipboard(&mut self) -> &mut Self {
        self.outside.break_clipboard();
        self
    }

    fn update(&mut self, message: Message, elapsed: Duration) {
        let now = self.app.now() + elapsed;
        let mut effects = self.app.update(message, now);
        while self.outside.take_wake() {
            effects.extend(self.app.update(Message::Tick, now));
        }

        for effect in effects {
            match effect {
                Effect::Close(_) => self.events.clear(),
                Effect::Notify(notification) => self.notified.push(notification.text),
                Effect::Quit(_) => self.has_quit = true,
                _ => {}
            }
        }

        let orders = self
            .app
            .with_chat(|screen, _| screen.chat_mut().take_orders());
        for order in orders.unwrap_or_default() {
            self.carry_out(order);
        }
        self.copied.extend(self.outside.take_copies());
        self.app.save_journal();
    }

    fn carry_out(&mut self, order: Order) {
        let events = match order.operation {
            Operation::Send(request) => self.respond(&request),
            Operation::Wait(_) => vec![OperationEvent::Ready],
            Operation::Run(invocation) => {
                let output = OperationEvent::Output(format!("ran {}\n", invocation.shown));
                self.ran.push(invocation.shown);
                vec![output, OperationEvent::Ran(ToolOutcome::succeeded())]
            }
            Operation::Renew(_) => vec![OperationEvent::Renewed(Ok(()))],
            Operation::ListTools(servers) => {
                let resources = &self.app.session.resources;
                let list = |name: &String| {
                    let allow = &resources.servers[name].allow;
                    Ok(Arc::new(Listing::new(name, allow, &super::mcp::tools())))
                };
                vec![OperationEvent::Listed(servers.iter().map(list).collect())]
            }
            Operation::Abort => Vec::new(),
        };

        for kind in events {
            self.events.push_back(ChatEvent {
                turn: order.turn,
                operation_id: order.operation_id,
                at: self.app.now(),
                kind,
            });
        }
    }

    fn respond(&mut self, request: &ApiRequest) -> Vec<OperationEvent> {
        let body = serde_json::from_str(&request.body).unwrap();
        let reply = api::respond(&body, &request.betas.join(","), self.traffic.len());
        let deliveries = deliveries_of(&reply);
        self.traffic.push((body, reply));

        let deliveries = deliveries.into_iter();
        deliveries.map(OperationEvent::Delivery).collect()
    }

    pub fn last_request(&self) -> &Value {
        let (request, _) = self.traffic.last().unwrap();
        request
    }

    /// The blocks of the last request's last message.
    pub fn last_prompt(&self) -> &[Value] {
        let messages = self.last_request()["messages"].as_array().unwrap();
        messages.last().unwrap()["content"].as_array().unwrap()
    }

    /// What the API turned down as invalid.
    pub fn rejections(&self) -> Vec<&str> {
        let mut rejections = Vec::new();
        for (_, reply) in &self.traffic {
            if let Reply::Rejection(400, why) = reply {
                rejections.push(why.as_str());
            }
        }
        rejections
    }

    /// The text in the composer.
    pub fn draft(&self) -> &str {
        self.app.chat().unwrap().composer().text()
    }

    /// Draws, and again for as long as that starts jobs.
    pub fn frame(&mut self) -> Frame {
        let area = Rect::new(0, 0, self.size.width, self.size.height);

        let mut canvas = self.app.compose(area);
        while self.outside.take_wake() {
            self.update(Message::Tick, Duration::ZERO);
            canvas = self.app.compose(area);
        }

        let mut buffer = Buffer::empty(area);
        canvas.paint(self.app.theme(), &mut buffer);
        let cursor = canvas.cursor();
        Frame { buffer, cursor }
    }

    pub fn buffer(&mut self) -> Buffer {
        self.frame().buffer
    }

    pub fn screen(&mut self) -> String {
        let buffer = self.buffer();

        let mut screen = String::new();
        for cells in buffer.content.chunks(buffer.area.width.into()) {
            let row: String = cells.iter().map(|cell| cell.symbol()).collect();
            screen += row.trim_end();
            screen.push('\n');
        }
        screen
    }

    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        super::assert_has(&self.screen(), text);
        self
    }

    #[track_caller]
    pub fn hides(&mut self, text: &str) -> &mut Self {
        super::assert_lacks(&self.screen(), text);
        self
    }
}

/// What the HTTP client would make of a reply, with one event to a delivery.
fn deliveries_of(reply: &Reply) -> Vec<Delivery> {
    let mut status = 200;
    let mut ending = Delivery::Ended;
    if let Reply::Rejection(code, why) = reply {
        let body = api::error_body(why).to_string();
        status = *code;

        let failure = Failure::from_body(Cause::Rejected, Some(status), &body);
        let retry = Retry::for_response(&Default::default(), &failure);
        ending = Delivery::Failed(failure, retry);
    }

    let headers = r#"{"request-id":"req_1"}"#.into();
    let mut deliveries = vec![Delivery::Head { status, headers }];
    for event in reply.events() {
        deliveries.push(Delivery::Events(vec![event.to_string()]));
    }

    deliveries.push(ending);
    deliveries
}

pub fn key_events(mut keys: &str) -> Vec<Event> {
    let mut events = Vec::new();
    while !keys.is_empty() {
        let (key, rest) = first_key(keys);
        events.push(Event::Key(KeyEvent::new(key.code, key.modifiers)));
        keys = rest;
    }
    events
}

/// A key's name in angle brackets, or else one character.
fn first_key(keys: &str) -> (Key, &str) {
    if let Some(bracketed) = keys.strip_prefix('<')
        && let Some((name, rest)) = bracketed.split_once('>')
        && let Ok(key) = name.parse()
    {
        return (key, rest);
    }

    let (character, rest) = keys.split_at(keys.ceil_char_boundary(1));
    (character.parse().unwrap(), rest)
}
