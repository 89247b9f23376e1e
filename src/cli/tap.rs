//! `counsel tap`: watch another program's API traffic.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use foldhash::HashSet;
use tokio::sync::mpsc::{self, UnboundedReceiver};

use super::flags::Flags;
use super::output::{Output, complain, remark};
use super::screen::{self, Start};
use super::{Context, block_on};
use crate::api::endpoint::{self, DEFAULT_ORIGIN};
use crate::chat::resume::TAP_PREFIX;
use crate::check;
use crate::model::{Change, ExchangeId};
use crate::platform::{self, Interruption, Interruptions};
use crate::present;
use crate::present::view;
use crate::session::Session;
use crate::tap::{Batch, Listening, Tap};
use crate::text::{Line, ThemeColor, figures};
use crate::transcript::{Journal, Transcript};

const USUAL_PORT: u16 = 8484;

/// Watch another program's API traffic
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  counsel tap                            then run your program with the ANTHROPIC_BASE_URL that it shows
  counsel tap -- python agent.py         run it, print the bill, and pass on its exit status
  counsel tap --headless --upstream http://127.0.0.1:8080 --out run.jsonl")]
pub struct Arguments {
    /// The port on 127.0.0.1, or 0 for any [default: 8484, or any with a COMMAND]
    #[arg(long)]
    port: Option<u16>,
    /// Where requests go on to [default: ANTHROPIC_BASE_URL, or the Claude API]
    #[arg(long, value_name = "URL")]
    upstream: Option<String>,
    /// The journal to write [default: a new one among your conversations]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Print one line for each request, with no TUI
    #[arg(long)]
    headless: bool,
    /// A command to run against the tap
    #[arg(last = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    flags: Flags<false, true>,
}

pub fn run(context: Context, arguments: Arguments) -> Result<u8> {
    let upstream = match arguments.upstream {
        Some(url) => endpoint::parse_base(&url, "--upstream")?,
        None => endpoint::parse_base(
            &endpoint::variable("ANTHROPIC_BASE_URL").unwrap_or(DEFAULT_ORIGIN.into()),
            "ANTHROPIC_BASE_URL",
        )?,
    };
    let origin = upstream.origin().ascii_serialization();
    let listening = Listening::bind(
        arguments.port.unwrap_or(if arguments.command.is_empty() {
            USUAL_PORT
        } else {
            0
        }),
        upstream,
    )?;
    let journal = match arguments.out {
        Some(path) => Journal::create(path.clone())
            .with_context(|| format!("cannot write {}", path.display()))?,
        None => Journal::in_folder(&context.resources.folders.conversations, TAP_PREFIX),
    };
    let (url, path, (sender, traffic)) = (
        format!("http://{}", listening.address),
        journal.path().to_owned(),
        mpsc::unbounded_channel(),
    );
    let tap = listening.start(journal, move |batch| drop(sender.send(batch)))?;
    let status =
        if arguments.command.is_empty() && !arguments.headless && io::stdout().is_terminal() {
            let status = screen::run(
                context.with_flags(arguments.flags.0),
                Start::Tap {
                    url,
                    upstream: origin,
                    traffic,
                },
            );
            drop(tap);
            status
        } else {
            block_on(headless(&context, tap, &url, traffic, &arguments.command))?
        };
    if path.exists() {
        remark(format!("Recorded in {}", path.display()));
    }
    status
}

async fn headless(
    context: &Context,
    tap: Tap,
    url: &str,
    mut traffic: UnboundedReceiver<Batch>,
    command: &[OsString],
) -> Result<u8> {
    let mut interruptions = Interruptions::listen(false)?;
    // The command is the user's own program, and needs its key to get anywhere.
    let spawn = |(program, rest): (&OsString, &[OsString])| {
        tokio::process::Command::new(program)
            .args(rest)
            .env("ANTHROPIC_BASE_URL", url)
            .spawn()
            .with_context(|| format!("cannot run {}", program.display()))
    };
    let mut child = command.split_first().map(spawn).transpose()?;
    // Standard output is the command's. On a terminal the whole screen may be, so the lines are left out.
    let out = match child {
        None => Some(Output::standard()),
        Some(_) => Some(Output::errors())
            .filter(|errors| !(errors.is_terminal && io::stdin().is_terminal())),
    };
    let mut log = Log {
        session: Session::new(Transcript::new(None), context.resources.clone()),
        out,
        listed: HashSet::default(),
    };
    log.print(child.is_none().then(|| {
        Line::new(
            format!("export ANTHROPIC_BASE_URL={url}"),
            ThemeColor::Accent,
        )
    }));
    let status = loop {
        tokio::select! {
            Some(batch) = traffic.recv() => log.take(batch),
            Some(status) = async { Some(child.as_mut()?.wait().await) } => break platform::exit_code(status?),
            interruption = interruptions.next() => match child.as_ref().map(tokio::process::Child::id) {
                None => break 0,
                // Ctrl+C has reached the command too, and it is the one to decide.
                Some(_) if interruption == Interruption::Interrupt => {}
                Some(id) => id.into_iter().for_each(platform::terminate),
            },
        }
    };
    drop(tap);
    std::iter::from_fn(|| traffic.try_recv().ok()).for_each(|batch| log.take(batch));
    let (total, requests) = (
        log.session.ledger.total(),
        figures::count(log.listed.len(), "request"),
    );
    let shares = format!(
        " (executor {}, advisor {} in {})",
        total.executor(),
        total.advisor(),
        figures::count(total.advisor_calls, "call")
    );
    let _ = Output::errors().lines([Line::new(
        format!("counsel tap: {requests}, {}", total.headline()),
        ThemeColor::Text.bold(),
    )
    .and(
        if total.advisor_calls > 0 { &shares } else { "" },
        ThemeColor::Muted,
    )]);
    Ok(status as u8)
}

struct Log {
    session: Session,
    out: Option<Output>,
    listed: HashSet<ExchangeId>,
}

impl Log {
    /// A reader that has gone away is no reason to stop passing traffic.
    fn print(&mut self, lines: impl IntoIterator<Item = Line>) {
        self.out.take_if(|out| out.lines(lines).is_err());
    }

    fn take(&mut self, batch: Batch) {
        self.session.transcript.apply(&batch.events);
        self.session.catch_up();
        batch.trouble.iter().for_each(complain);
        self.print(batch.others.iter().map(
            |crate::tap::OtherRequest {
                 at,
                 description: text,
             }| {
                Line::new(
                    format!("{}  {text}", figures::local_time(*at, "%H:%M:%S")),
                    ThemeColor::Muted,
                )
            },
        ));
        for event in &batch.events {
            if let Change::End { request, .. } = event.change
                && let Some(id) = self
                    .session
                    .conversation()
                    .exchange_of(request)
                    .filter(|id| self.listed.insert(*id))
            {
                self.print(self.describe(id));
            }
        }
    }

    fn describe(&self, id: ExchangeId) -> Vec<Line> {
        let (conversation, catalog, bill) = (
            self.session.conversation(),
            self.session.catalog(),
            self.session.bill(id),
        );
        let (exchange, calls, tokens) = (
            &conversation[id],
            conversation.advisor_calls(id),
            bill.tokens(),
        );
        let status = exchange
            .traffic
            .as_ref()
            .and_then(|traffic| traffic.status)
            .map_or("---".into(), |status| status.to_string());
        let (time, thread) = (
            exchange
                .started
                .map(|at| figures::local_time(at, "%H:%M:%S"))
                .unwrap_or_default(),
            conversation[exchange.turn].thread.0 + 1,
        );
        let mut line = Line::new(format!("{time}  #{thread}  {status}  "), ThemeColor::Muted).and(
            exchange.model().map_or("?", |model| catalog.short(model)),
            ThemeColor::Executor,
        );
        if exchange.is_response() {
            let lasted = exchange
                .last_heard
                .zip(exchange.started)
                .map(|(ended, began)| figures::duration(ended.since(began)))
                .unwrap_or_default();
            let is_unpriced = bill.total().is_unknown()
                && bill.charges.iter().any(|charge| charge.rates.is_none());
            line.push(
                &format!(
                    "  {} in  {} out  {lasted}  ",
                    figures::tokens(tokens.prompt()),
                    figures::tokens(tokens.output)
                ),
                ThemeColor::Muted,
            );
            line.push(
                &if is_unpriced {
                    "unpriced".into()
                } else {
                    bill.total().to_string()
                },
                ThemeColor::Text.bold(),
            );
        }
        if calls > 0 {
            line.push(
                &format!(
                    "  ◆ {} {}",
                    figures::count(calls, "advisor call"),
                    bill.advisor()
                ),
                ThemeColor::Advisor,
            );
        }
        if let Some((ink, text)) = view::outcome(exchange, &self.session.transcript.store) {
            line.push(&format!("  {text}"), ink);
        }
        let findings = exchange
            .failure()
            .filter(|failure| failure.status == Some(400))
            .map(|_| check::of_request(catalog, &self.session.transcript, id));
        let findings = findings
            .unwrap_or_default()
            .into_iter()
            .filter(|finding| finding.problem != check::Problem::Rejected);
        vec![findings.fold(line, |line, finding| {
            line.then(&present::plain(format!(
                "  [{}: {}]",
                finding.cause, finding.remedy
            )))
        })]
    }
}
