//! The commands that open the TUI.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Result, bail, ensure};
use tokio::sync::mpsc::UnboundedReceiver;

use super::output::{complain, remark};
use super::{Context, Conversation, block_on, export};
use crate::api::Backend;
use crate::export::Format;
use crate::tap::Batch;
use crate::text::sanitise::inert;
use crate::transcript::is_standard_input;
use crate::tui::{self, App, Appearance};

pub enum Start {
    Chat(Conversation),
    Demo,
    View(PathBuf),
    Replay(PathBuf),
    Pick,
    Tap {
        url: String,
        upstream: String,
        traffic: UnboundedReceiver<Batch>,
    },
}

pub fn run(mut context: Context, mut start: Start) -> Result<u8> {
    let is_piped = !io::stdin().is_terminal();
    if is_piped && matches!(start, Start::Pick) {
        start = Start::View("-".into());
    }
    match &start {
        Start::View(file) | Start::Replay(file) if is_standard_input(file) && !is_piped => {
            bail!("standard input is the terminal; pipe a transcript in, or name a file")
        }
        Start::View(file) if !io::stdout().is_terminal() => {
            return export::to_standard_output(&context, file, Format::Markdown);
        }
        Start::Chat(_) if is_piped => {
            bail!(
                "chat needs a terminal. For piped text use `counsel ask`, and for a piped transcript `counsel -`"
            )
        }
        _ => ensure!(
            io::stdout().is_terminal(),
            "this needs a terminal; `counsel ask` and `counsel export` work in a pipe"
        ),
    }
    let chat = match &mut start {
        Start::Demo => {
            context.connector.backend = Some(Backend::Demo);
            Some(context.conversation(None, false)?)
        }
        Start::Chat(Conversation { resume, .. }) => {
            let saves = !context.connector.connect(&context.resources)?.is_demo();
            Some(context.conversation(resume.take(), saves)?)
        }
        _ => None,
    };
    let settings = chat
        .as_ref()
        .map_or_else(|| context.settings(), |(_, settings)| Ok(settings.clone()))?;
    let mut appearance = Appearance::detect(&settings.theme);
    appearance.choose(&settings.theme, &context.resources.folders.themes())?;
    let mut app = App::new(
        context.resources,
        settings,
        context.keymap,
        appearance,
        context.connector,
        SystemTime::now().into(),
    );
    if let Some((resumed, settings)) = chat {
        let is_new = resumed.transcript.conversation.turns().is_empty();
        app.resume_chat(resumed, Some(settings))?;
        if is_new && app.connect()?.is_demo() {
            app.open_demo()?;
        }
    }
    let mut batches = None;
    match start {
        Start::Demo => {}
        Start::Chat(Conversation { attach, .. }) => app.attach(&attach)?,
        Start::View(file) => app.view(&file, false)?,
        Start::Replay(file) => app.view(&file, true)?,
        Start::Pick => app.browse(),
        Start::Tap {
            url,
            upstream,
            traffic,
        } => {
            app.watch_tap(url, upstream);
            batches = Some(traffic);
        }
    }
    let ending = block_on(tui::run(&mut app, batches));
    take_leave(&mut app);
    ending??.map_or(Ok(0), |error| bail!(error))
}

fn take_leave(app: &mut App) {
    app.now = SystemTime::now().into();
    app.stop_turn();
    app.keep_draft();
    app.save_journal();
    app.session.catch_up();
    if let Some(draft) = app.unsaved_draft() {
        let _ = io::Write::write_all(
            &mut io::stderr(),
            format!("Not sent:\n{}\n", inert(&draft)).as_bytes(),
        );
    }
    match (
        app.session.transcript.flush(),
        app.session
            .transcript
            .journal()
            .filter(|journal| journal.exists()),
    ) {
        (Err(error), _) => complain(format!(
            "the end of this conversation could not be saved: {error}"
        )),
        (_, Some(journal)) => remark(format!(
            "{} · saved in {} · `counsel --resume` goes on with it",
            app.session.ledger.total().headline(),
            journal.path().display()
        )),
        _ => {}
    }
}
