//! The whole interface without a terminal: key strings in, screens out. The clock moves only with events.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use counsel::api::{Backend, Client, Delivery, Endpoint, Retry};
use counsel::chat::{Connector, Job, News, Signal};
use counsel::config::Config;
use counsel::model::{Cause, Failure, Timestamp, TurnKey};
use counsel::text::theme::Depth;
use counsel::tools::Ending;
use counsel::tui::keys::{Key, Keymap};
use counsel::tui::tasks::Task;
use counsel::tui::{App, Appearance, Effect, Message};
use crossterm::event::{Event, KeyEvent};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use serde_json::Value;

use super::api::{self, Reply};
use super::program::Home;

pub struct Ui {
    pub app: App,
    pub home: Home,
    pub size: (u16, u16),
    /// Each request with the made-up API's reply to it.
    pub traffic: Vec<(Value, Reply)>,
    pub copied: Vec<String>,
    pub has_quit: bool,
    /// News waits here for [`Ui::deliver`], so that a test can act in the middle of a stream.
    pub is_holding: bool,
    news: VecDeque<(TurnKey, u32, News)>,
}

impl Ui {
    pub fn new(home: Home, config: &str) -> Self {
        let Config {
            settings,
            resources,
            keys,
            ..
        } = Config::parse(config, home.folders()).unwrap();
        let mut appearance = Appearance::new(Depth::Full, false);
        appearance
            .choose(&settings.theme, &resources.folders.themes())
            .unwrap();
        // Nothing is sent to it: this harness does the chat's jobs itself.
        let client = Client::new(
            Endpoint::new("http://127.0.0.1:0", None, None, "").unwrap(),
            Duration::MAX,
        );
        let connector = Connector {
            key_command: None,
            backend: Some(Backend::Live(client)),
        };
        let app = App::new(
            resources.into(),
            settings,
            Keymap::new(&keys).unwrap(),
            appearance,
            connector,
            Timestamp(1_800_000_000_000),
        );
        let (traffic, copied, news) = Default::default();
        Self {
            app,
            home,
            size: (110, 30),
            traffic,
            copied,
            has_quit: false,
            is_holding: false,
            news,
        }
    }

    pub fn chat(config: &str) -> Self {
        let mut ui = Self::new(Home::new(), config);
        ui.app.new_chat().unwrap();
        ui.wait(0);
        ui
    }

    pub fn viewing(text: &str) -> Self {
        let home = Home::new();
        let path = home.write("transcript", text);
        Self::opening(home, &path, false)
    }

    pub fn opening(home: Home, path: &Path, replays: bool) -> Self {
        let mut ui = Self::new(home, "");
        ui.app.view(path, replays).unwrap();
        ui.wait(0).wait(0);
        ui
    }

    /// Types text, in which `<enter>` or `<ctrl+p>` is a key.
    pub fn keys(&mut self, keys: &str) -> &mut Self {
        for event in key_events(keys) {
            self.input(vec![event]);
        }
        self
    }

    /// Sends a prompt or a slash command.
    pub fn say(&mut self, text: &str) -> &mut Self {
        self.input(vec![Event::Paste(text.into())]).keys("<enter>")
    }

    pub fn input(&mut self, events: Vec<Event>) -> &mut Self {
        self.buffer();
        self.update(Message::Input(events), 0);
        self.run_on()
    }

    pub fn wait(&mut self, milliseconds: u64) -> &mut Self {
        self.update(Message::Tick, milliseconds);
        self.run_on()
    }

    fn run_on(&mut self) -> &mut Self {
        self.deliver(if self.is_holding { 0 } else { usize::MAX })
    }

    pub fn deliver(&mut self, count: usize) -> &mut Self {
        for _ in 0..count {
            let Some((turn, job, news)) = self.news.pop_front() else {
                break;
            };
            let at = self.app.now + Duration::from_millis(100);
            self.update(
                Message::Chat(Signal {
                    turn,
                    job,
                    at,
                    news,
                }),
                100,
            );
        }
        self
    }

    pub fn deliver_until(&mut self, text: &str) -> &mut Self {
        while !self.screen().contains(text) {
            assert!(
                !self.news.is_empty(),
                "{text:?} never showed:\n{}",
                self.screen()
            );
            self.deliver(1);
        }
        self
    }

    pub fn release(&mut self) -> &mut Self {
        self.is_holding = false;
        self.run_on()
    }

    fn update(&mut self, message: Message, milliseconds: u64) {
        for effect in self
            .app
            .update(message, self.app.now + Duration::from_millis(milliseconds))
        {
            match effect {
                Effect::Start(_, Task::Copy { text, .. }) => self.copied.push(text),
                Effect::Start(ticket, mut task) => {
                    if let Task::Save { path, .. } | Task::Export { path, .. } = &mut task {
                        *path = self.home.confine(path);
                    }
                    let reports = Mutex::new(Vec::new());
                    let keep = |report: Option<_>| {
                        report
                            .map(|report| reports.lock().unwrap().push(report))
                            .is_some()
                    };
                    task.run(&self.app.session.resources, &ticket, &keep);
                    reports
                        .into_inner()
                        .unwrap()
                        .into_iter()
                        .for_each(|report| self.update(Message::Report(ticket.clone(), report), 0));
                }
                Effect::ResetDriver => self.news.clear(),
                Effect::Quit(_) => self.has_quit = true,
                _ => {}
            }
        }
        for (turn, number, job) in self
            .app
            .source
            .chatting_mut()
            .map(|chatting| chatting.chat.take_jobs())
            .unwrap_or_default()
        {
            let news = self.serve(job);
            self.news
                .extend(news.into_iter().map(|news| (turn, number, news)));
        }
        self.app.save_journal();
    }

    fn serve(&mut self, job: Job) -> Vec<News> {
        let request = match job {
            Job::Send(request) => request,
            Job::Wait(_) => return vec![News::Ready],
            Job::Run(invocation) => {
                return vec![
                    News::Output(format!("ran {}\n", invocation.shown)),
                    News::Ran(Ending::default()),
                ];
            }
            Job::Abort => return Vec::new(),
        };
        let body = serde_json::from_str(&request.body).unwrap();
        let reply = api::respond(&body, &request.betas.join(","), self.traffic.len());
        let (status, failure) = match &reply {
            Reply::Stream(_) => (200, Failure::new(Cause::Unfinished, "")),
            Reply::Rejection(status, why) => (
                *status,
                Failure::from_body(
                    Cause::Rejected,
                    Some(*status),
                    &api::error_body(why).to_string(),
                ),
            ),
        };
        let mut deliveries = vec![Delivery::Head {
            status,
            headers: r#"{"request-id":"req_1"}"#.into(),
        }];
        deliveries.extend(
            reply
                .events()
                .iter()
                .map(|event| Delivery::Events(vec![event.to_string()])),
        );
        let retry = Retry::for_response(&Default::default(), &failure);
        deliveries.push(Delivery::Ended(failure, retry));
        self.traffic.push((body, reply));
        deliveries.into_iter().map(News::Delivery).collect()
    }

    pub fn last_request(&self) -> &Value {
        &self.traffic.last().unwrap().0
    }

    /// What the API turned down as invalid.
    pub fn rejections(&self) -> Vec<&str> {
        self.traffic
            .iter()
            .filter_map(|(_, reply)| {
                if let Reply::Rejection(400, why) = reply {
                    Some(&**why)
                } else {
                    None
                }
            })
            .collect()
    }

    pub fn draft(&self) -> &str {
        self.app.source.chatting().unwrap().composer.text()
    }

    pub fn buffer(&mut self) -> (Buffer, Option<Position>) {
        let mut buffer = Buffer::empty(Rect::new(0, 0, self.size.0, self.size.1));
        let canvas = self.app.compose(buffer.area);
        canvas.paint(&self.app.appearance.theme, &mut buffer);
        (buffer, canvas.cursor)
    }

    pub fn screen(&mut self) -> String {
        let buffer = self.buffer().0;
        let row = |cells: &[ratatui::buffer::Cell]| {
            cells
                .iter()
                .map(|cell| cell.symbol())
                .collect::<String>()
                .trim_end()
                .to_owned()
                + "\n"
        };
        buffer.content.chunks(self.size.0.into()).map(row).collect()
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

pub fn key_events(mut keys: &str) -> Vec<Event> {
    let mut events = Vec::new();
    while let Some(first) = keys.chars().next() {
        let named = keys
            .strip_prefix('<')
            .and_then(|rest| rest.split_once('>'))
            .and_then(|(name, rest)| Some((name.parse::<Key>().ok()?, rest)));
        let (key, rest) = named.unwrap_or_else(|| {
            (
                first.to_string().parse().unwrap(),
                &keys[first.len_utf8()..],
            )
        });
        events.push(Event::Key(KeyEvent::new(key.code, key.modifiers)));
        keys = rest;
    }
    events
}
