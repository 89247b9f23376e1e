//! A chat inside the test's own process, for what the screen does and `ask` does not.

use std::sync::Arc;
use std::time::Duration;

use counsel::api::{Backend, Client};
use counsel::chat::resume::Journaling;
use counsel::chat::{Chat, Connector, Consent, Driver, Prompt, Setup, resume};
use counsel::config::{Config, Setting};
use counsel::session::Session;
use counsel::timestamp::Timestamp;
use counsel::transcript::journal::record::{self, Record};

use crate::support::program::Home;
use crate::support::server::Server;
use crate::support::server::endpoint_of;

pub const NOW: Timestamp = Timestamp(1_800_000_000_000);

/// The turn loop with its real driver, and no screen.
pub struct LiveChat {
    pub chat: Chat,
    pub session: Session,
}

impl LiveChat {
    pub fn new(home: &Home, server: &Server, config: &str) -> Self {
        let config = Config::parse(config, home.folders()).unwrap();
        let resources = Arc::new(config.resources);

        let endpoint = endpoint_of(&server.url);
        let client = Client::new(endpoint, Duration::from_secs(60));
        let mut connector = Connector {
            backend: Some(Backend::Live(client)),
        };
        let backend = connector.connect(&resources).unwrap();

        Self {
            chat: Chat::new(config.settings, backend, Consent::Ask),
            session: Session::new(
                resume::new_transcript(&resources, Journaling::On),
                resources,
            ),
        }
    }

    pub fn start(&mut self, prompt: &Prompt) -> anyhow::Result<()> {
        let head = self.session.conversation().head();
        self.chat.ask(&mut self.session, prompt, head, NOW)?;
        Ok(())
    }

    pub fn say(&mut self, text: &str) -> &mut Self {
        self.start(&text.into()).unwrap();
        self.run()
    }

    pub fn compare(&mut self, text: &str, setups: &[&str]) -> &mut Self {
        let parse = |name| Setup::parse(name, &self.chat.settings, &self.session.resources);
        let each: Vec<_> = setups
            .iter()
            .map(|name| parse(name).unwrap().settings)
            .collect();

        let head = self.session.conversation().head();
        self.chat
            .ask_each(&mut self.session, &text.into(), head, &each, NOW)
            .unwrap();
        self.run()
    }

    pub fn set(&mut self, setting: Setting, value: &str) -> anyhow::Result<()> {
        self.chat.change(&mut self.session, setting, value, NOW)
    }

    pub fn type_draft(&mut self, text: &str) {
        let text = record::text(text);
        self.session
            .transcript
            .record(Some(NOW), Record::Draft { text });
        self.session.transcript.flush().unwrap();
    }

    /// Goes on until the chat is idle, or waits for the user.
    pub fn run(&mut self) -> &mut Self {
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        runtime.enable_all().build().unwrap().block_on(async {
            let mut driver = Driver::default();
            while self.chat.is_busy() && !self.waits_for_user() {
                driver.serve(&mut self.chat, &self.session.resources);
                let event = driver.next().await;
                self.chat.on_event(&mut self.session, event);
            }
        });

        self.session.transcript.flush().unwrap();
        self
    }

    fn waits_for_user(&self) -> bool {
        self.chat.pending_approval().is_some() || self.chat.awaited_call().is_some()
    }
}
