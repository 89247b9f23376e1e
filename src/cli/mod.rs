//! The command line: arguments, and one file for each subcommand.

mod ask;
mod check;
mod compare;
mod cost;
mod export;
mod flags;
mod manual;
mod output;
mod screen;
mod tap;
mod turn;

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use clap::{Parser, Subcommand};

use crate::api::Backend;
use crate::chat::Connector;
use crate::chat::resume::{self, Resumed};
use crate::config::{Config, Folders, Resources, Setting, Settings};
use crate::present::models;
use crate::tui::keys::Keymap;
use flags::Flags;
use output::Output;
use screen::Start;

/// A failed turn, or findings.
const FAILED: u8 = 1;
/// Bad usage, or input that cannot be read.
const UNUSABLE: u8 = 2;

/// Chat with Claude and its advisor, and see what every block cost
#[derive(Parser)]
#[command(
    name = "counsel",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  counsel                                chat; with no key and no base URL, the demo
  counsel --model haiku-5-5 --advisor opus-4-8
  counsel --resume                       go on with the latest chat
  counsel session.jsonl                  inspect a transcript

The key comes from ANTHROPIC_API_KEY. ANTHROPIC_BASE_URL names another server.
Exits with 1 if a turn failed or `check` found something, and with 2 for wrong arguments or input."
)]
struct Arguments {
    /// A transcript to inspect, or - for standard input
    #[arg(conflicts_with = "resume")]
    file: Option<PathBuf>,
    #[command(flatten)]
    conversation: Conversation,
    #[command(flatten)]
    flags: Flags<true, true>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Args)]
struct Conversation {
    /// Go on with FILE, or with your most recent chat
    #[arg(long, value_name = "FILE")]
    resume: Option<Option<PathBuf>>,
    /// Attach a text file, an image or a PDF to the prompt
    #[arg(long, value_name = "FILE")]
    attach: Vec<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// Try counsel offline, against made-up replies
    #[command(after_help = "Example:\n  counsel demo --advisor opus-5-5")]
    Demo {
        #[command(flatten)]
        flags: Flags<true, true>,
    },
    Ask(ask::Arguments),
    /// Inspect a transcript, or with no FILE, pick a conversation
    #[command(
        after_help = "Examples:\n  counsel open\n  counsel open capture.har\n  claude -p 'Fix it' --output-format stream-json --verbose | counsel open -"
    )]
    Open {
        /// A transcript in any format, or - for standard input
        file: Option<PathBuf>,
        #[command(flatten)]
        flags: Flags<false, true>,
    },
    /// Play a transcript back in time
    #[command(after_help = "Example:\n  counsel replay stream.sse")]
    Replay {
        /// A transcript in any format, or - for standard input
        file: PathBuf,
        #[command(flatten)]
        flags: Flags<false, true>,
    },
    Export(export::Arguments),
    Cost(cost::Arguments),
    Check(check::Arguments),
    Compare(compare::Arguments),
    Tap(tap::Arguments),
    /// List prices and valid advisor pairs
    #[command(after_help = "Examples:\n  counsel models\n  counsel models --json")]
    Models {
        /// Include retired models, which are kept to price old logs
        #[arg(long)]
        all: bool,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print a config to start from, with its path
    #[command(
        after_help = "Example:\n  mkdir -p ~/.config/counsel && counsel config > ~/.config/counsel/config.toml"
    )]
    Config,
    /// Print completions for a shell
    #[command(after_help = "Example:\n  counsel completions zsh > ~/.zfunc/_counsel")]
    Completions {
        /// The shell to complete in
        shell: clap_complete::Shell,
    },
    /// Print the manual page
    #[command(after_help = "Example:\n  counsel man | man -l -")]
    Man,
    /// Print the licences of the bundled syntax definitions
    #[command(after_help = "Example:\n  counsel acknowledgements")]
    Acknowledgements,
    #[command(hide = true, name = crate::tui::clipboard::OWNER_COMMAND)]
    HoldClipboard,
}

/// What every subcommand starts from.
struct Context {
    resources: Arc<Resources>,
    configured: Settings,
    /// Settings given as flags, which outrank a resumed conversation's.
    flags: Vec<(Setting, String)>,
    keymap: Keymap,
    connector: Connector,
}

impl Context {
    fn new(folders: Folders, flags: Vec<(Setting, String)>) -> Result<Self> {
        let path = folders.config_file();
        let Config {
            settings,
            resources,
            key_command,
            keys,
        } = Config::load(folders)?;
        let keymap = Keymap::new(&keys)
            .map_err(anyhow::Error::msg)
            .with_context(|| format!("{}: in [keys]", path.display()))?;
        Ok(Self {
            resources: resources.into(),
            configured: settings,
            flags,
            keymap,
            connector: Connector {
                key_command,
                backend: None,
            },
        })
    }

    fn with_flags(mut self, flags: Vec<(Setting, String)>) -> Self {
        self.flags.extend(flags);
        self
    }

    fn settings(&self) -> Result<Settings> {
        flags::apply(&self.flags, self.configured.clone(), &self.resources)
    }

    /// For a command that has no demo.
    fn live_backend(&mut self) -> Result<Backend> {
        let backend = self.connector.connect(&self.resources)?;
        anyhow::ensure!(
            !backend.is_demo(),
            "there is no key: set ANTHROPIC_API_KEY, or ANTHROPIC_BASE_URL for a local server. `counsel demo` needs neither"
        );
        Ok(backend)
    }

    /// A new conversation or a resumed one, with the settings to go on under.
    fn conversation(
        &self,
        resume: Option<Option<PathBuf>>,
        saves: bool,
    ) -> Result<(Resumed, Settings)> {
        let Some(path) = resume else {
            return Ok((
                Resumed {
                    transcript: resume::new_transcript(&self.resources, saves),
                    note: None,
                },
                self.settings()?,
            ));
        };
        let path = path
            .or_else(|| resume::latest_chat(&self.resources))
            .context("there is no chat to resume yet; run `counsel` to start one")?;
        let resumed = resume::resume(&path, &self.resources, saves)
            .with_context(|| path.display().to_string())?;
        let settings = flags::apply(
            &self.flags,
            resume::settings_of(&resumed.transcript, &self.configured, &self.resources),
            &self.resources,
        )?;
        Ok((resumed, settings))
    }
}

/// Runs a future on this thread. Work that is still blocked when it ends is not waited for.
fn block_on<T>(future: impl Future<Output = T>) -> io::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let result = runtime.block_on(future);
    runtime.shutdown_background();
    Ok(result)
}

pub fn main() -> ExitCode {
    let is_closed_pipe = |error: &anyhow::Error| {
        error.chain().any(|cause| {
            cause
                .downcast_ref::<io::Error>()
                .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
        })
    };
    match run(Arguments::parse()) {
        Ok(status) => status.into(),
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            output::complain(format!("{error:#}"));
            UNUSABLE.into()
        }
    }
}

fn run(
    Arguments {
        file,
        conversation,
        flags,
        command,
    }: Arguments,
) -> Result<u8> {
    let is_for_chat =
        file.is_some() || conversation.resume.is_some() || !conversation.attach.is_empty();
    anyhow::ensure!(
        command.is_none() || !is_for_chat,
        "put FILE, --resume and --attach after the subcommand"
    );
    let context = || Context::new(Folders::find()?, flags.0);
    let done = |result: io::Result<()>| Ok(result.map(|()| 0)?);
    match (command, file) {
        (None, None) => screen::run(context()?, Start::Chat(conversation)),
        (None, Some(file)) => screen::run(context()?, Start::View(file)),
        (Some(Command::Demo { flags }), _) => {
            screen::run(context()?.with_flags(flags.0), Start::Demo)
        }
        (Some(Command::Open { file, flags }), _) => screen::run(
            context()?.with_flags(flags.0),
            file.map_or(Start::Pick, Start::View),
        ),
        (Some(Command::Replay { file, flags }), _) => {
            screen::run(context()?.with_flags(flags.0), Start::Replay(file))
        }
        (Some(Command::Ask(arguments)), _) => ask::run(context()?, arguments),
        (Some(Command::Export(arguments)), _) => export::run(&context()?, arguments),
        (Some(Command::Cost(arguments)), _) => cost::run(&context()?, arguments),
        (Some(Command::Check(arguments)), _) => check::run(&context()?, arguments),
        (Some(Command::Compare(arguments)), _) => compare::run(context()?, arguments),
        (Some(Command::Tap(arguments)), _) => tap::run(context()?, arguments),
        (Some(Command::Models { all, json }), _) => {
            let (context, mut out) = (context()?, Output::standard());
            let catalog = &context.resources.catalog;
            done(if json {
                out.json(&models::to_json(catalog))
            } else {
                out.lines(models::lines(catalog, all, out.width.min(100)))
            })
        }
        (Some(Command::Config), _) => done(manual::config(&Folders::find()?)),
        (Some(Command::Completions { shell }), _) => done(manual::completions(shell)),
        (Some(Command::Man), _) => done(manual::man()),
        (Some(Command::Acknowledgements), _) => done(manual::acknowledgements()),
        (Some(Command::HoldClipboard), _) => done(crate::tui::clipboard::hold()),
    }
}
