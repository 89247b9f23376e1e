//! The tap with no screen: a line for each request, and the bill at the end.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::process::ExitStatus;

use anyhow::{Context as _, Result};
use foldhash::HashSet;
use tokio::process::{Child, Command};
use tokio::sync::mpsc::UnboundedReceiver;

use super::request_line;
use crate::api::endpoint::BASE_VARIABLE;
use crate::cli::Context;
use crate::cli::output::{Output, complain};
use crate::model::{Change, Exchange, ExchangeId};
use crate::platform::{self, Interruption, Interruptions, Suspend};
use crate::session::Session;
use crate::tap::replay::is_unmatched;
use crate::tap::{Batch, Tap};
use crate::text::{Line, ThemeColor, figures};
use crate::transcript::Transcript;

/// Runs until the command ends or, with no command, until it is interrupted.
pub async fn run(
    context: &Context,
    tap: Tap,
    url: &str,
    mut traffic: UnboundedReceiver<Batch>,
    command: &[OsString],
) -> Result<u8> {
    let mut interruptions = Interruptions::listen(Suspend::LeaveToSystem)?;
    let mut child = spawn(command, url)?;
    let mut log = Log {
        session: Session::new(Transcript::new(None), context.resources.clone()),
        out: output_beside(child.as_ref()),
        listed: HashSet::default(),
    };
    if child.is_none() {
        let how_to_connect = format!("export {BASE_VARIABLE}={url}");
        log.print(Line::new(how_to_connect, ThemeColor::Accent));
    }

    let status = loop {
        tokio::select! {
            Some(batch) = traffic.recv() => log.on_batch(batch),
            Some(status) = exit_of(&mut child) => break platform::exit_code(status?),
            interruption = interruptions.next() => match &child {
                Some(child) => pass_on(interruption, child),
                None => break 0,
            },
        }
    };

    drop(tap);
    while let Ok(batch) = traffic.try_recv() {
        log.on_batch(batch);
    }
    let _ = Output::errors().lines([log.summary()]);
    Ok(status as u8)
}

fn spawn(command: &[OsString], url: &str) -> Result<Option<Child>> {
    let Some((program, arguments)) = command.split_first() else {
        return Ok(None);
    };

    // The command is the user's own program, and needs its key to get anywhere.
    let child = Command::new(program)
        .args(arguments)
        .env(BASE_VARIABLE, url)
        .spawn()
        .with_context(|| format!("cannot run {}", program.display()))?;
    Ok(Some(child))
}

/// Standard output is the command's. On a terminal the whole screen may be, so the lines are left out.
fn output_beside(child: Option<&Child>) -> Option<Output> {
    if child.is_none() {
        return Some(Output::standard());
    }

    let errors = Output::errors();
    let is_interactive = errors.is_terminal && io::stdin().is_terminal();
    (!is_interactive).then_some(errors)
}

async fn exit_of(child: &mut Option<Child>) -> Option<io::Result<ExitStatus>> {
    Some(child.as_mut()?.wait().await)
}

fn pass_on(interruption: Interruption, child: &Child) {
    // Ctrl+C has reached the command too, and it is the one to decide.
    if interruption != Interruption::Interrupt
        && let Some(id) = child.id()
    {
        platform::terminate(id);
    }
}

/// The traffic so far, and which of it has been printed.
struct Log {
    session: Session,
    out: Option<Output>,
    listed: HashSet<ExchangeId>,
}

impl Log {
    fn on_batch(&mut self, batch: Batch) {
        self.session.transcript.apply(&batch.events);
        self.session.catch_up();

        if let Some(trouble) = &batch.trouble {
            complain(trouble);
        }
        for other in &batch.others {
            self.print(request_line::of_other(other));
        }
        for event in &batch.events {
            if let Change::End { request, .. } = event.change
                && let Some(id) = self.session.conversation().exchange_of(request)
                && self.listed.insert(id)
            {
                self.print(request_line::of_exchange(&self.session, id));
            }
        }
    }

    /// Prints a line, and gives up printing once that fails.
    ///
    /// A reader that has gone away is no reason to stop passing traffic.
    fn print(&mut self, line: Line) {
        if let Some(out) = &mut self.out
            && out.lines([line]).is_err()
        {
            self.out = None;
        }
    }

    fn summary(&self) -> Line {
        let total = self.session.ledger.total();
        let requests = figures::count(self.listed.len(), "request");
        let headline = format!("counsel tap: {requests}, {}", total.headline());
        let mut line = Line::new(headline, ThemeColor::Text.bold());

        let exchanges = self.session.conversation().exchanges();
        if exchanges.iter().any(|exchange| exchange.is_replayed()) {
            line.push(&replay_summary(exchanges), ThemeColor::Muted);
        } else if total.advisor_calls > 0 {
            let shares = format!(
                " (executor {}, advisor {} in {})",
                total.executor(),
                total.advisor(),
                figures::count(total.advisor_calls, "call")
            );
            line.push(&shares, ThemeColor::Muted);
        }
        line
    }
}

fn replay_summary(exchanges: &[Exchange]) -> String {
    let unmatched = exchanges
        .iter()
        .filter(|exchange| is_unmatched(exchange))
        .count();
    let replayed = exchanges.len() - unmatched;
    format!(" ({replayed} replayed, {unmatched} not in the recording)")
}
