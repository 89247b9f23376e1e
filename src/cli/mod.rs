//! The command line: arguments, and one file for each subcommand.

mod ask;
mod check;
mod compare;
mod context;
mod context_report;
mod cost;
mod export;
mod filter;
mod flags;
mod forget;
mod input;
mod list;
mod manual;
mod output;
mod resend;
mod screen;
mod search;
mod status;
mod survey;
mod tap;
mod tools;
mod turn;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{Parser, Subcommand};

use crate::config::Folders;
use crate::platform;
use crate::present::models;
use crate::tools::mcp;
use crate::transcript::is_standard_input;
use context::Context;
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
  counsel -m haiku --advisor opus        the newest of each family that suit each other
  counsel --profile deep                 the settings of [profiles.deep] in the config
  counsel -c                             go on with the latest chat
  counsel session.jsonl                  inspect a transcript

The key comes from ANTHROPIC_API_KEY, or from key-command or token-command in the config. ANTHROPIC_BASE_URL, or base-url beside the command, names another server.
Exits with 1 if a turn failed, `check` found something, `search` found nothing or --max-lost was passed, and with 2 for wrong arguments or input."
)]
struct Arguments {
    /// A transcript to inspect, FILE:LINE for one of its blocks, the folder of a comparison, or - for standard input
    #[arg(conflicts_with = "resuming")]
    file: Option<PathBuf>,
    #[command(flatten)]
    conversation: Conversation,
    #[command(flatten)]
    flags: Flags<flags::All>,
    #[command(subcommand)]
    command: Option<Command>,
}

// The arguments that say how a chat begins. A doc comment here would replace the command's own.
#[derive(clap::Args, Default)]
struct Conversation {
    /// Go on with FILE, or with your most recent chat
    #[arg(long, value_name = "FILE", group = "resuming")]
    resume: Option<Option<PathBuf>>,
    /// Go on with your most recent chat
    #[arg(short = 'c', long = "continue", group = "resuming")]
    continue_latest: bool,
    /// Attach a text file, an image or a PDF to the prompt
    #[arg(long, value_name = "FILE")]
    attach: Vec<PathBuf>,
}

impl Conversation {
    /// `None` for a new conversation, and `Some(None)` for the most recent one.
    fn to_resume(&self) -> Option<Option<PathBuf>> {
        if self.continue_latest {
            return Some(None);
        }
        self.resume.clone()
    }
}

// Only the one that is used has its flags set up. A doc comment on its `Arguments` would replace the one here.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Try counsel offline, against made-up replies
    #[command(after_help = "Example:\n  counsel demo --advisor opus-5-5")]
    Demo {
        #[command(flatten)]
        flags: Flags<flags::All>,
    },
    /// Ask one question without the TUI
    Ask(ask::Arguments),
    /// Inspect a transcript, or with no FILE, see every conversation and what they cost
    #[command(
        after_help = "Examples:\n  counsel open\n  counsel open capture.har\n  claude -p 'Fix it' --output-format stream-json --verbose | counsel open -"
    )]
    Open {
        /// A transcript in any format, FILE:LINE for one of its blocks, or - for standard input
        file: Option<PathBuf>,
        #[command(flatten)]
        flags: Flags<flags::Screen>,
    },
    /// Play a transcript back in time
    #[command(after_help = "Example:\n  counsel replay stream.sse")]
    Replay {
        /// A transcript in any format, or - for standard input
        file: PathBuf,
        #[command(flatten)]
        flags: Flags<flags::Screen>,
    },
    /// Write a transcript in another form
    Export(export::Arguments),
    /// Find what was said or done in any conversation
    Search(search::Arguments),
    /// List conversations, newest first
    List(list::Arguments),
    /// Say what files or folders cost
    Cost(cost::Arguments),
    /// Print a status line for Claude Code, from the JSON that it puts on standard input
    Status(status::Arguments),
    /// Remove deleted logs from the history. No log is touched
    Forget(forget::Arguments),
    /// Say which parts of the context the money went to
    Context(context_report::Arguments),
    /// Say why the API would reject a conversation, and repair it
    Check(check::Arguments),
    /// Run tasks under several setups, grade the answers, and say whether an advisor pays
    Compare(compare::Arguments),
    /// Send a captured request again, with changes
    Resend(resend::Arguments),
    /// Watch another program's API traffic
    Tap(tap::Arguments),
    /// List the tools, and try MCP servers without a chat
    Tools(tools::Arguments),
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
    #[command(
        after_help = "Example:\n  mkdir -p ~/.zfunc && counsel completions zsh > ~/.zfunc/_counsel"
    )]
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
    #[command(hide = true, name = mcp::guard::COMMAND)]
    GuardServer { command: Vec<OsString> },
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

/// The whole program.
pub fn main() -> ExitCode {
    platform::survive_file_size_limit();

    let ending = run(Arguments::parse());
    mcp::wait_for_servers_to_end();

    match ending {
        Ok(status) => status.into(),
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            output::complain(format!("{error:#}"));
            UNUSABLE.into()
        }
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let mut causes = error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>());
    causes.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

/// Returns the exit status.
fn run(arguments: Arguments) -> Result<u8> {
    let Arguments {
        file,
        conversation,
        flags,
        command,
    } = arguments;

    let Some(command) = command else {
        if let Some(file) = &file {
            check_is_meant_as_a_file(file)?;
        }
        let start = file.map_or(Start::Chat(conversation), Start::View);
        return screen::run(Context::load(flags)?, start);
    };

    ensure!(
        file.is_none() && conversation.to_resume().is_none() && conversation.attach.is_empty(),
        "put FILE, --resume, -c and --attach after the subcommand"
    );
    run_command(command, flags)
}

/// Plain words that name no file are a misspelt command, or a question.
fn check_is_meant_as_a_file(file: &Path) -> Result<()> {
    let words = file.to_string_lossy();
    let looks_like_a_path = words.contains(['.', '/', '\\', ':']) || is_standard_input(file);
    ensure!(
        looks_like_a_path || file.exists(),
        "`{words}` is neither a command nor a file. `counsel` alone starts a chat, `counsel ask PROMPT` asks one question, and `counsel --help` lists the commands"
    );
    Ok(())
}

/// `flags` are those that came before the subcommand.
fn run_command(command: Command, flags: Flags<flags::All>) -> Result<u8> {
    // Some commands must work while the config is broken.
    let context = || Context::load(flags);

    match command {
        Command::Demo { flags } => screen::run(context()?.with_flags(flags), Start::Demo),
        Command::Open { file, flags } => {
            let start = file.map_or(Start::Pick, Start::View);
            screen::run(context()?.with_flags(flags), start)
        }
        Command::Replay { file, flags } => {
            screen::run(context()?.with_flags(flags), Start::Replay(file))
        }
        Command::Ask(arguments) => ask::run(context()?, arguments),
        Command::Export(arguments) => export::run(&context()?, arguments),
        Command::Search(arguments) => search::run(&context()?, arguments),
        Command::List(arguments) => list::run(&context()?, arguments),
        Command::Status(arguments) => status::run(context(), arguments),
        Command::Forget(arguments) => forget::run(&context()?, arguments),
        Command::Cost(arguments) => cost::run(&context()?, arguments),
        Command::Context(arguments) => context_report::run(&context()?, arguments),
        Command::Check(arguments) => check::run(&context()?, arguments),
        Command::Compare(arguments) => compare::run(context()?, arguments),
        Command::Resend(arguments) => resend::run(context()?, arguments),
        Command::Tap(arguments) => tap::run(context()?, arguments),
        Command::Tools(arguments) => tools::run(context()?, arguments),
        Command::Models { all, json } => {
            let catalog = &context()?.resources.catalog;
            let mut out = Output::standard();
            if json {
                succeeded(out.json(&models::to_json(catalog)))
            } else {
                let listed = if all {
                    models::Listed::WithRetired
                } else {
                    models::Listed::Current
                };
                succeeded(out.lines(models::lines(catalog, listed, out.prose_width())))
            }
        }
        Command::Config => succeeded(manual::config(&Folders::find()?)),
        Command::Completions { shell } => succeeded(manual::completions(shell)),
        Command::Man => succeeded(manual::man()),
        Command::Acknowledgements => succeeded(manual::acknowledgements()),
        Command::HoldClipboard => succeeded(crate::tui::clipboard::hold()),
        Command::GuardServer { command } => block_on(mcp::guard::run(&command))?,
    }
}

fn succeeded(result: io::Result<()>) -> Result<u8> {
    result?;
    Ok(0)
}
