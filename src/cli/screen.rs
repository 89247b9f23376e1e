//! The commands that open the TUI.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Result, ensure};
use tokio::sync::mpsc::UnboundedReceiver;

use super::context::ChatBasis;
use super::output::{complain, remark};
use super::{Context, Conversation, block_on, compare, export};
use crate::api::{Backend, demo};
use crate::chat::Prompt;
use crate::chat::resume::{Journaling, Resumed};
use crate::compare::Store;
use crate::config::Settings;
use crate::export::Format;
use crate::tap::{Answers, Batch};
use crate::text::sanitise::inert;
use crate::transcript::is_standard_input;
use crate::tui::jobs::{Jobs, Threads};
use crate::tui::{
    self, App, AppSetup, Appearance, Destination, FirstRows, OpenedFile, Results, Sources,
    ThisMachine,
};

const GOING_LIVE: &str = "That was the demo. To go live, set ANTHROPIC_API_KEY or put `token-command` in the config, and run `counsel`";

/// What the screen opens on.
pub enum Start {
    Chat(Conversation),
    Demo,
    View(PathBuf),
    Replay(PathBuf),
    Pick,
    Tap {
        url: String,
        answers: Answers,
        traffic: UnboundedReceiver<Batch>,
    },
}

/// A start whose files have been read, so that an error in them shows before the screen does.
enum Opening {
    Chat(Box<FirstChat>),
    View(OpenedFile),
    Report(Box<Results>),
    Replay(OpenedFile),
    Home(FirstRows),
    Tap {
        url: String,
        answers: Answers,
        traffic: UnboundedReceiver<Batch>,
    },
}

struct FirstChat {
    resumed: Resumed,
    settings: Settings,
    attach: Vec<PathBuf>,
    is_demo: bool,
}

/// Runs the interface until the user quits. A file that is opened into a pipe is written as Markdown instead.
pub fn run(mut context: Context, mut start: Start) -> Result<u8> {
    if matches!(start, Start::Pick) && !io::stdin().is_terminal() {
        start = Start::View("-".into());
    }
    check_input(&start)?;

    if !io::stdout().is_terminal()
        && let Start::View(file) = &start
    {
        if Store::is_in(file) {
            return compare::print_folder(file, &context.resources);
        }
        let file = Destination::named(file).path;
        return export::to_standard_output(&context, &file, Format::Markdown);
    }
    ensure!(
        io::stdout().is_terminal(),
        "this needs a terminal; `counsel ask` and `counsel export` work in a pipe"
    );

    let opening = prepare(start, &mut context)?;
    let settings = match &opening {
        Opening::Chat(chat) => chat.settings.clone(),
        _ => context.settings()?,
    };
    let (mut app, mut sources) = assemble(context, settings)?;
    sources.traffic = open(&mut app, opening)?;

    let ending = block_on(tui::run(&mut app, sources));
    save_and_report(&mut app);
    ending??;
    Ok(0)
}

fn check_input(start: &Start) -> Result<()> {
    let is_piped = !io::stdin().is_terminal();
    match start {
        Start::View(file) | Start::Replay(file) => ensure!(
            is_piped || !is_standard_input(file),
            "standard input is the terminal; pipe a transcript in, or name a file"
        ),
        Start::Chat(_) => ensure!(
            !is_piped,
            "chat needs a terminal. For piped text use `counsel ask`, and for a piped transcript `counsel -`"
        ),
        Start::Demo | Start::Pick | Start::Tap { .. } => {}
    }
    Ok(())
}

fn prepare(start: Start, context: &mut Context) -> Result<Opening> {
    Ok(match start {
        Start::Chat(conversation) => prepare_chat(conversation, context)?,
        Start::Demo => {
            context.connector.backend = Some(Backend::Demo);
            prepare_chat(Conversation::default(), context)?
        }
        Start::View(folder) if Store::is_in(&folder) => {
            Opening::Report(Box::new(Results::read(&folder, &context.resources)?))
        }
        Start::View(file) => Opening::View(OpenedFile::read(&file)?),
        Start::Replay(file) => Opening::Replay(OpenedFile::read(&file)?),
        Start::Pick => Opening::Home(FirstRows::read(&context.resources)),
        Start::Tap {
            url,
            answers,
            traffic,
        } => Opening::Tap {
            url,
            answers,
            traffic,
        },
    })
}

fn prepare_chat(conversation: Conversation, context: &mut Context) -> Result<Opening> {
    let backend = context.connect()?;
    let journaling = Journaling::for_backend(&backend);
    let ChatBasis { resumed, settings } =
        context.conversation(conversation.to_resume(), journaling)?;

    let model = context.resources.catalog.get(&settings.model);
    Prompt::with_files("", &conversation.attach, model)?;

    Ok(Opening::Chat(Box::new(FirstChat {
        resumed,
        settings,
        attach: conversation.attach,
        is_demo: backend.is_demo(),
    })))
}

fn assemble(context: Context, settings: Settings) -> Result<(App, Sources)> {
    let mut appearance = Appearance::detect(&settings.theme);
    let themes = context.resources.folders.themes();
    appearance.theme = appearance.read_theme(&settings.theme, &themes)?;

    let (threads, wakes) = Threads::new();
    let threads = Arc::new(threads);

    let app = App::new(AppSetup {
        resources: context.resources,
        settings,
        keymap: context.keymap,
        appearance,
        backend: context.connector.backend.clone(),
        jobs: Jobs::new(threads.clone()),
        host: Arc::new(ThisMachine),
        now: SystemTime::now().into(),
    });
    let sources = Sources {
        threads,
        wakes,
        connector: context.connector,
        traffic: None,
    };
    Ok((app, sources))
}

/// Puts the first screen up. Returns the tap's traffic, if that is what it shows.
fn open(app: &mut App, opening: Opening) -> Result<Option<UnboundedReceiver<Batch>>> {
    match opening {
        Opening::Chat(chat) => open_chat(app, *chat)?,
        Opening::View(file) => app.show_file(file),
        Opening::Report(results) => app.show_report(*results),
        Opening::Replay(file) => app.show_replay(file),
        Opening::Home(rows) => app.start_at_home(rows),
        Opening::Tap {
            url,
            answers,
            traffic,
        } => {
            app.show_tap(url, answers);
            return Ok(Some(traffic));
        }
    }
    Ok(None)
}

fn open_chat(app: &mut App, chat: FirstChat) -> Result<()> {
    let is_new = chat.resumed.transcript.conversation.turns().is_empty();
    app.resume_chat(chat.resumed, Some(chat.settings))?;

    let opened = app.with_chat(|screen, context| {
        if !chat.attach.is_empty() {
            screen.attach(&chat.attach, context);
        }
        if is_new && chat.is_demo {
            screen.ask(&demo::opening_prompt(), context)?;
        }
        Ok(())
    });
    opened.unwrap_or(Ok(()))
}

/// Saves what is left, and says where it is.
fn save_and_report(app: &mut App) {
    for error in app.finish(SystemTime::now().into()) {
        complain(format!("{error:#}"));
    }

    if let Err(error) = app.session.transcript.sync() {
        show_unsent(app);
        complain(format!(
            "the end of this conversation could not be saved: {error}"
        ));
        return;
    }

    match app.session.transcript.journal() {
        Some(journal) if journal.exists() => remark(format!(
            "{} · saved in {} · `counsel --resume` goes on with it",
            app.session.ledger.total().headline(),
            journal.path().display()
        )),
        Some(_) | None => show_unsent(app),
    }

    if app
        .chat()
        .is_some_and(|screen| screen.chat().backend().is_demo())
    {
        remark(GOING_LIVE);
    }
}

/// For a draft that is in no journal.
fn show_unsent(app: &App) {
    let Some(screen) = app.chat() else {
        return;
    };

    let unsent = screen.composer().unsent().text;
    if !unsent.is_empty() {
        let masked = app.session.transcript.secrets().mask(unsent.as_str());
        let _ = writeln!(io::stderr(), "Not sent:\n{}", inert(&masked));
    }
}
