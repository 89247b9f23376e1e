//! `counsel tap`: watch another program's API traffic.

mod headless;
mod request_line;

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use reqwest::Url;
use tokio::sync::mpsc;

use super::flags::{self, Flags};
use super::output::remark;
use super::screen::{self, Start};
use super::{Context, block_on};
use crate::api::endpoint::{self, BASE_VARIABLE, DEFAULT_ORIGIN};
use crate::chat::resume::TAP_PREFIX;
use crate::tap::replay::{Ignored, Recording, parse_pattern};
use crate::tap::{Answers, Listening};
use crate::transcript::{Journal, Transcript};

const ANY_PORT: u16 = 0;
const USUAL_PORT: u16 = 8484;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  counsel tap                                 then give your program the address that it shows
  counsel tap -- python agent.py              run it, print the bill, and pass on its exit status
  counsel tap --replay run.jsonl -- pytest    answer from a recording, for free
  counsel tap --headless --upstream http://127.0.0.1:8080 --out traffic.jsonl")]
pub struct Arguments {
    /// The port on 127.0.0.1, or 0 for any [default: 8484, or any with a COMMAND]
    #[arg(long)]
    port: Option<u16>,
    /// Where requests go on to [default: ANTHROPIC_BASE_URL, or the Claude API]
    #[arg(long, value_name = "URL")]
    upstream: Option<String>,
    /// Answer from this recording, with no upstream
    #[arg(long, value_name = "FILE", conflicts_with = "upstream")]
    replay: Option<PathBuf>,
    /// In a replay, leave text that matches out of the comparison, such as a date
    #[arg(long, value_name = "REGEX", requires = "replay", value_parser = parse_pattern)]
    ignore: Vec<regex::bytes::Regex>,
    /// The journal to write [default: a new one among your conversations; none for a replay]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Print one line for each request, with no TUI
    #[arg(long)]
    headless: bool,
    /// A command to run against the tap
    #[arg(last = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    flags: Flags<flags::Screen>,
}

impl Arguments {
    fn port(&self) -> u16 {
        // A command is told the port, so it need not be a known one.
        let default = if self.command.is_empty() {
            USUAL_PORT
        } else {
            ANY_PORT
        };
        self.port.unwrap_or(default)
    }

    fn upstream(&self) -> Result<Url> {
        if let Some(url) = &self.upstream {
            return Ok(endpoint::parse_base(url, "--upstream")?);
        }

        let url = endpoint::variable(BASE_VARIABLE).unwrap_or(DEFAULT_ORIGIN.into());
        Ok(endpoint::parse_base(&url, BASE_VARIABLE)?)
    }

    /// Takes the port, and says what will answer there.
    fn listen(&self) -> Result<(Listening, Answers)> {
        let Some(path) = &self.replay else {
            let upstream = self.upstream()?;
            let answers = Answers::Upstream(upstream.origin().ascii_serialization());
            return Ok((Listening::bind(self.port(), upstream)?, answers));
        };

        let name = path.display().to_string();
        let ignored = Ignored {
            patterns: self.ignore.clone(),
        };
        let transcript = Transcript::load(path).context(name.clone())?;
        let recording = Recording::new(transcript, ignored).context(name.clone())?;
        Ok((
            Listening::replaying(self.port(), recording)?,
            Answers::Recording(name),
        ))
    }

    fn journal(&self, context: &Context) -> Result<Option<Journal>> {
        let Some(path) = &self.out else {
            let folder = &context.resources.folders.conversations;
            return Ok(self
                .replay
                .is_none()
                .then(|| Journal::in_folder(folder, TAP_PREFIX)));
        };
        let journal = Journal::create(path.clone());
        Ok(Some(journal.with_context(|| {
            format!("cannot write {}", path.display())
        })?))
    }

    fn wants_screen(&self) -> bool {
        self.command.is_empty() && !self.headless && io::stdout().is_terminal()
    }
}

/// Records traffic through the proxy, with or without the screen, and returns the exit status.
pub fn run(context: Context, arguments: Arguments) -> Result<u8> {
    let (listening, answers) = arguments.listen()?;
    let url = format!("http://{}", listening.address);

    let journal = arguments.journal(&context)?;
    let path = journal.as_ref().map(|journal| journal.path().to_owned());
    let (sender, traffic) = mpsc::unbounded_channel();
    let tap = listening.start(journal, move |batch| {
        // The journal is finished even if nobody watches any more.
        let _ = sender.send(batch);
    })?;

    let status = if arguments.wants_screen() {
        let start = Start::Tap {
            url,
            answers,
            traffic,
        };
        let status = screen::run(context.with_flags(arguments.flags), start);
        drop(tap);
        status
    } else {
        block_on(headless::run(
            &context,
            tap,
            &url,
            traffic,
            &arguments.command,
        ))?
    };

    if let Some(path) = path.filter(|path| path.exists()) {
        remark(format!("Recorded in {}", path.display()));
    }
    status
}
