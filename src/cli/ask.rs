//! `counsel ask`: one turn, with the answer on standard output and everything else on standard error.

use std::borrow::Cow;
use std::io::{self, IsTerminal};
use std::time::{Duration, SystemTime};

use anyhow::{Context as _, Result};

use super::flags::Flags;
use super::output::{Output, complain, remark};
use super::{Context, Conversation, FAILED, block_on, turn};
use crate::analysis::spending::{Grouping, Period, Statement};
use crate::chat::{Chat, Consent, Outcome, Phase, Prompt};
use crate::config;
use crate::model::{EntryId, Kind, Role, Tool, TurnId, json};
use crate::platform::Interruptions;
use crate::present::rows;
use crate::present::view;
use crate::present::view::View;
use crate::present::{captions, spending};
use crate::session::Session;
use crate::text::sanitise::inert;
use crate::text::{Document, Line, ThemeColor, figures};

/// Ask one question without the TUI
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  counsel ask 'Why does this pool hang on shutdown?' --attach src/pool.rs
  git diff | counsel ask 'Review this' --guidance brief > review.md
  counsel ask --json 'Name a prime' | jq .cost.usd

The answer goes to standard output. Advice, tool calls and the cost go to standard error.")]
pub struct Arguments {
    /// The prompt. Piped input is added after it
    prompt: Vec<String>,
    /// Print the responses and the cost as JSON
    #[arg(long)]
    json: bool,
    /// Let local tools run without asking
    #[arg(long)]
    yes: bool,
    /// Make the executor consult the advisor
    #[arg(long)]
    consult: bool,
    #[command(flatten)]
    conversation: Conversation,
    #[command(flatten)]
    flags: Flags<true, false>,
}

pub fn with_piped_input(words: &[String]) -> Result<String> {
    let piped = (!io::stdin().is_terminal())
        .then(|| config::decode_text(&config::read_bounded(io::stdin())?))
        .transpose();
    let typed = if words == ["-"] {
        String::new()
    } else {
        words.join(" ")
    };
    let parts = [
        typed,
        piped
            .context("cannot read standard input")?
            .unwrap_or_default(),
    ];
    Ok(parts
        .into_iter()
        .filter(|part| !part.trim().is_empty())
        .collect::<Vec<_>>()
        .join("\n\n"))
}

pub fn run(context: Context, arguments: Arguments) -> Result<u8> {
    let mut context = context.with_flags(arguments.flags.0);
    let (resumed, settings) = context.conversation(arguments.conversation.resume, true)?;
    let (backend, catalog) = (context.live_backend()?, &context.resources.catalog);
    let prompt = Prompt::with_files(
        &with_piped_input(&arguments.prompt)?,
        &arguments.conversation.attach,
        catalog.get(&settings.model),
    )?;
    anyhow::ensure!(
        prompt != Prompt::default(),
        "there is no prompt; give one as an argument, or pipe one in"
    );
    resumed
        .note
        .into_iter()
        .chain(settings.notes(catalog))
        .for_each(remark);
    let mut session = Session::new(resumed.transcript, context.resources.clone());
    let mut chat = Chat::new(
        settings,
        backend,
        if arguments.yes {
            Consent::Granted
        } else {
            Consent::Refused
        },
    );
    chat.must_consult = arguments.consult;
    let head = session.conversation().head();
    let turn = match chat.ask(&mut session, &prompt, head, SystemTime::now().into()) {
        Ok(turn) => session
            .conversation()
            .turn_of(turn)
            .context("the turn was not recorded")?,
        Err(refused) => {
            complain(refused);
            return Ok(FAILED);
        }
    };
    let mut narrator = Narrator::new(turn, !arguments.json);
    let mut trouble = Ok(());
    let outcome = block_on(async {
        let mut interruptions = Interruptions::listen(false)?;
        let watch = |chat: &mut Chat, session: &mut Session| {
            trouble = narrator.tell(chat, session);
            trouble.is_ok()
        };
        io::Result::Ok(turn::finish(&mut chat, &mut session, interruptions.next(), watch).await)
    })??;
    trouble?;
    narrator.tell(&chat, &session)?;
    narrator.end_line()?;
    let failure = turn::failure(&session, turn).filter(|_| outcome != Outcome::Answered);
    if let Err(error) = session.transcript.flush() {
        complain(format!("the conversation was not saved: {error}"));
    }
    if arguments.json {
        narrator
            .out
            .json(&to_json(&session, turn, failure.as_deref())?)?;
    }
    let _ = narrator.errors.lines(bill(&session, turn));
    failure.iter().for_each(complain);
    if let Some(journal) = session
        .transcript
        .journal()
        .filter(|journal| outcome == Outcome::Withdrawn && journal.exists())
    {
        remark(format!(
            "The prompt is kept in {}",
            journal.path().display()
        ));
    }
    Ok(if outcome == Outcome::Answered {
        0
    } else {
        FAILED
    })
}

fn bill(session: &Session, turn: TurnId) -> Vec<Line> {
    let (conversation, catalog) = (session.conversation(), session.catalog());
    let calls = conversation[turn]
        .entries
        .iter()
        .filter(|&&entry| conversation[entry].kind() == Kind::Call(Tool::Advisor));
    let mut lines: Vec<_> = calls
        .map(|&call| {
            Line::new(
                format!(
                    "◆ advisor  {}",
                    captions::consultation(catalog, conversation, call, None).join(" · ")
                ),
                ThemeColor::Advisor,
            )
        })
        .collect();
    let (tally, facts) = (
        session.ledger.turn(conversation, turn),
        captions::turn(catalog, &session.transcript, &session.ledger, turn),
    );
    let shares = if tally.advisor_calls > 0 {
        format!(
            " (executor {}, advisor {})",
            tally.executor(),
            tally.advisor()
        )
    } else {
        String::new()
    };
    lines.extend(
        (!facts.is_empty()).then(|| Line::new(facts.join(" · ") + &shares, ThemeColor::Muted)),
    );
    lines
}

fn to_json(session: &Session, turn: TurnId, failure: Option<&str>) -> io::Result<String> {
    let (conversation, catalog) = (session.conversation(), session.catalog());
    let exchanges = conversation[turn].exchanges.iter().copied();
    let responses = exchanges
        .clone()
        .filter(|&id| conversation[id].is_response())
        .map(|id| conversation.response_json(id, &session.transcript.store));
    let report = Statement::of(catalog, conversation, exchanges).report(
        catalog,
        Grouping::Model,
        &Period::all_time(),
    );
    Ok(json::object([
        (
            "responses",
            json::array(responses.collect::<io::Result<Vec<_>>>()?),
        ),
        (
            "cost",
            json::without_field(
                &spending::to_json(catalog, &report, Grouping::Model),
                "groups",
            ),
        ),
        ("error", json::encode(&failure)),
        ("journal", turn::journal_json(session)),
    ]))
}

/// Prints a turn's entries as they come.
struct Narrator {
    out: Output,
    errors: Output,
    turn: TurnId,
    prints_answer: bool,
    /// How many entries are done with, and how much of the next one's text has been printed.
    told: (usize, usize),
    ends_line: bool,
    wants_gap: bool,
    has_printed: bool,
    retry_announced: Option<crate::model::Timestamp>,
}

impl Narrator {
    fn new(turn: TurnId, prints_answer: bool) -> Self {
        Self {
            out: Output::standard(),
            errors: Output::errors(),
            turn,
            prints_answer,
            told: (0, 0),
            ends_line: true,
            wants_gap: false,
            has_printed: false,
            retry_announced: None,
        }
    }

    fn tell(&mut self, chat: &Chat, session: &Session) -> io::Result<()> {
        let conversation = session.conversation();
        while let Some(&id) = conversation[self.turn].entries.get(self.told.0) {
            let entry = &conversation[id];
            let is_growing = entry.partial().is_some()
                && chat.is_busy()
                && entry
                    .exchange
                    .is_none_or(|exchange| conversation[exchange].is_open());
            if entry.kind() == Kind::Text && entry.role == Role::Assistant {
                let text: Cow<str> = match entry.partial() {
                    Some(partial) => partial.text().into(),
                    None => entry
                        .text(&session.transcript.store)?
                        .unwrap_or_default()
                        .into(),
                };
                self.print(text.get(self.told.1..).unwrap_or_default())?;
                self.told.1 = text.len();
            } else if !is_growing {
                self.wants_gap = true;
                self.narrate(session, id)?;
            }
            if is_growing {
                break;
            }
            self.told = (self.told.0 + 1, 0);
        }
        if let Some(Phase::Backoff { until, failure, .. }) =
            chat.runs().first().map(|run| &run.phase)
        {
            let wait = until.since(SystemTime::now().into());
            if self.retry_announced.replace(*until) != Some(*until)
                && (failure.status.is_some()
                    || wait > Duration::from_secs(2)
                    || self.errors.is_terminal)
            {
                remark(format!(
                    "{}; retrying in {}",
                    failure
                        .status
                        .map_or("no connection".into(), |status| format!("HTTP {status}")),
                    figures::duration(wait)
                ));
            }
        }
        self.out.raw().flush()
    }

    fn print(&mut self, text: &str) -> io::Result<()> {
        if self.prints_answer && !text.is_empty() {
            if std::mem::take(&mut self.wants_gap) && self.has_printed {
                self.out
                    .raw()
                    .write_all(if self.ends_line { b"\n" } else { b"\n\n" })?;
            }
            (self.ends_line, self.has_printed) = (text.ends_with('\n'), true);
            self.out.raw().write_all(inert(text).as_bytes())?;
        }
        Ok(())
    }

    fn end_line(&mut self) -> io::Result<()> {
        if !std::mem::replace(&mut self.ends_line, true) {
            writeln!(self.out.raw())?;
        }
        self.out.raw().flush()
    }

    /// Says on standard error what the answer itself does not show.
    fn narrate(&mut self, session: &Session, id: EntryId) -> io::Result<()> {
        let conversation = session.conversation();
        let view = || {
            view::describe(
                conversation,
                &session.transcript.store,
                rows::row_of(conversation, id),
            )
        };
        let lines = match conversation[id].kind() {
            Kind::Call(Tool::Advisor) if self.errors.is_terminal => {
                vec![Line::new("◆ consulting the advisor…", ThemeColor::Advisor)]
            }
            Kind::Result(Tool::Advisor) => {
                let advice = Document::new(view().sections).all_lines(if self.errors.is_terminal {
                    self.errors.width.saturating_sub(2)
                } else {
                    4096
                });
                advice
                    .iter()
                    .map(|line| Line::new("┃ ", ThemeColor::Advisor).then(line))
                    .collect()
            }
            Kind::Call(Tool::Client | Tool::Server) => {
                let view = view();
                vec![
                    Line::new(format!("▸ {}  ", view.title), ThemeColor::Tool)
                        .and(view.subject, ThemeColor::Text),
                ]
            }
            Kind::Result(_) if let view @ View { failed: true, .. } = view() => {
                vec![Line::new(
                    format!(
                        "✗ {}  {}",
                        view.title,
                        view.source_text()
                            .and_then(|text| text.lines().next_back())
                            .unwrap_or(&view.outcome)
                    ),
                    ThemeColor::Warning,
                )]
            }
            kind if kind == Kind::Fallback
                || matches!(kind, Kind::Notice(notice) if notice.is_history_fix()) =>
            {
                vec![Line::new(
                    view().source_text().unwrap_or_default(),
                    ThemeColor::Warning,
                )]
            }
            _ => return Ok(()),
        };
        self.end_line()?;
        // The answer matters more than the commentary, so a closed standard error does not end the turn.
        self.errors.lines(lines).or(Ok(()))
    }
}
