//! What every component is lent, and what it can ask for.
//!
//! A component keeps its state to itself. It is given input and actions, is polled for the results
//! of its jobs, and draws itself. Whatever it cannot do alone, it returns as a [`Request`].

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use ratatui::layout::Rect;

use super::actions::{Action, Command, Scope};
use super::appearance::Appearance;
use super::host::Host;
use super::input::Input;
use super::jobs::Jobs;
use super::keys::Keymap;
use super::landing::Destination;
use super::widgets::canvas::Canvas;
use crate::api::Backend;
use crate::config::Settings;
use crate::export::{Format, Overwrite};
use crate::model::{EntryId, ExchangeId, ThreadId, TurnId};
use crate::present::rows::Category;
use crate::session::Session;
use crate::text::theme::Theme;
use crate::timestamp::Timestamp;
use crate::tools::mcp::Servers;
use crate::transcript::Transcript;

/// What all components share.
pub struct Context<'a> {
    /// The conversation on screen.
    pub session: &'a mut Session,
    /// The screen's settings, and those that a new chat starts from.
    pub settings: &'a Settings,
    pub appearance: &'a Appearance,
    pub keymap: &'a Keymap,
    pub jobs: &'a Jobs,
    pub host: &'a Arc<dyn Host>,
    pub now: Timestamp,
}

impl Context<'_> {
    /// Whether this is the journal that the conversation on screen is being written to.
    pub fn is_open_journal(&self, path: &Path) -> bool {
        let journal = self.session.transcript.journal();
        journal.is_some_and(|journal| journal.path() == path)
    }
}

/// Where the user is, for the overlays and menus that depend on it.
#[derive(Default)]
pub struct Place<'a> {
    /// The end of the branch in view.
    pub leaf: Option<TurnId>,
    pub selected: Option<EntryId>,
    /// The rows of the range that is being selected.
    pub range: Option<&'a [EntryId]>,
    pub filter: Option<Category>,
    /// The scopes whose actions work here.
    pub scopes: Vec<Scope>,
    /// The settings of the chat, if this is one.
    pub chat_settings: Option<&'a Settings>,
    /// The MCP servers of the chat, if this is one.
    pub servers: Option<&'a Servers>,
}

/// What came of some input: a request, nothing, or an error to show.
pub type Outcome = anyhow::Result<Option<Request>>;

/// What a component asks of the program around it.
pub enum Request {
    Perform(Command),
    /// Shows a message until the next key.
    Say(String),
    /// Shows a warning until the next key, for something that did not do what the user may expect.
    Warn(&'static str),
    Show(Box<dyn Overlay>),
    GoToRow(EntryId),
    GoToThread(ThreadId),
    /// Goes to the response to a request, in whichever thread and branch it is.
    GoToExchange(ExchangeId),
    Copy {
        text: String,
        /// What to call it, such as "the advice".
        what: &'static str,
    },
    Save(Box<Saving>),
    AddTask(Box<Task>),
    OpenFile(PathBuf),
    OpenAt(Destination),
    Resume(PathBuf),
    CloseHome,
    /// Opens this text in the user's editor.
    Edit(String),
    /// Opens this JSON in the user's editor, for the top overlay.
    EditJson(String),
    /// Finds the key, and gives the top overlay the backend.
    Connect,
    /// Puts an earlier prompt in the composer.
    Recall(Arc<str>),
    /// Lends the terminal to this program until it ends.
    Run(Box<std::process::Command>),
    /// Writes these bytes to the terminal itself.
    Write(String),
    /// Quits, because there is nothing to show.
    Fail(anyhow::Error),
}

impl From<Action> for Request {
    fn from(action: Action) -> Self {
        Self::Perform(action.command())
    }
}

/// Something to write to a file that the user has named.
pub struct Saving {
    pub name: String,
    pub content: FileContent,
    pub overwrite: Overwrite,
}

/// A request to add to the file of tasks that the user has named.
pub struct Task {
    pub name: String,
    pub transcript: Transcript,
    pub exchange: ExchangeId,
}

/// What a saved file is to hold.
pub enum FileContent {
    Bytes(Vec<u8>),
    Export {
        transcript: Box<Transcript>,
        leaf: Option<TurnId>,
        /// The rows to export, if not all of it.
        rows: Option<Vec<EntryId>>,
        format: Format,
    },
}

impl FileContent {
    /// Asks to save this under `name`, if that loses nothing.
    pub fn save_as(self, name: &str) -> Request {
        Request::Save(Box::new(Saving {
            name: name.to_owned(),
            content: self,
            overwrite: Overwrite::IfNothingIsLost,
        }))
    }
}

/// A box over the screen. Overlays form a stack, and the top one gets all the input.
pub trait Overlay {
    /// The keys that close every overlay, or that work everywhere, never get here.
    fn on_input(&mut self, input: &Input, context: &mut Context) -> Reply;

    /// Takes what it has asked for with [`Request::Connect`] or [`Request::EditJson`].
    fn on_provided(&mut self, _provided: Provided, _context: &Context) -> anyhow::Result<()> {
        Ok(())
    }

    /// Takes the results of its jobs. Every overlay is polled, whatever lies over it.
    fn poll(&mut self, _context: &Context) {}

    /// How soon it must be drawn again, if it shows something that changes unasked.
    fn next_tick(&self) -> Option<Duration> {
        None
    }

    /// Whether keys should wait for one of its jobs.
    fn is_loading(&self) -> bool {
        false
    }

    /// For an overlay in which only some input depends on a job.
    fn must_wait(&self, _input: &Input) -> bool {
        self.is_loading()
    }

    fn draw(&mut self, canvas: &mut Canvas, area: Rect, context: &Context);

    /// A theme to paint the whole screen in while this is on top.
    fn theme(&self) -> Option<&Theme> {
        None
    }
}

/// Something that only the runtime can get for an overlay.
pub enum Provided {
    Backend(Backend),
    Edited(String),
}

/// What an overlay makes of some input.
pub enum Reply {
    Stay,
    Close,
    /// Stays open, and asks for something.
    Ask(Request),
    /// Closes, and asks for something.
    Finish(Request),
}
