//! Printing a turn as it comes: the answer on standard output, and what else happens on standard error.

use std::borrow::Cow;
use std::io;
use std::time::Duration;

use crate::chat::{Chat, Phase};
use crate::cli::output::{Output, remark};
use crate::cli::turn::now;
use crate::model::{Conversation, Entry, EntryId, Kind, Notice, Role, Tool, TurnId};
use crate::present::view::View;
use crate::present::{rows, view};
use crate::session::Session;
use crate::text::sanitise::inert;
use crate::text::{Document, Line, ThemeColor, figures};
use crate::timestamp::Timestamp;

/// Advice that goes to a file is not wrapped.
const UNWRAPPED: usize = 4096;
const ADVICE_MARGIN: &str = "┃ ";
/// A script's log has no use for a quick second try at connecting.
const SHORT_WAIT: Duration = Duration::from_secs(2);

/// Follows one turn, and prints each entry once.
pub struct Narrator {
    answer: AnswerWriter,
    errors: Output,
    turn: TurnId,
    /// How many of the turn's entries are done with.
    told_entries: usize,
    /// How much of the next entry's text has been printed.
    told_bytes: usize,
    /// When the retry is due that has been announced.
    announced_retry: Option<Timestamp>,
}

impl Narrator {
    /// The conversation's first `earlier_entries` are from before this run, and are not told.
    pub fn new(session: &Session, turn: TurnId, earlier_entries: usize) -> Self {
        let entries = &session.conversation()[turn].entries;
        Self {
            answer: AnswerWriter::new(),
            errors: Output::errors(),
            turn,
            told_entries: entries.partition_point(|entry| entry.index() < earlier_entries),
            told_bytes: 0,
            announced_retry: None,
        }
    }

    /// Leaves standard output for something else.
    pub fn hide_answer(&mut self) {
        self.answer.is_hidden = true;
    }

    /// Prints what is new.
    pub fn tell(&mut self, chat: &Chat, session: &Session) -> io::Result<()> {
        let conversation = session.conversation();
        while let Some(&id) = conversation[self.turn].entries.get(self.told_entries) {
            let entry = &conversation[id];
            let is_growing = chat.is_busy() && is_growing(conversation, entry);

            if entry.kind() == Kind::Text && entry.role == Role::Assistant {
                self.print_text(session, entry)?;
            } else if !is_growing {
                self.narrate(session, id)?;
            }

            if is_growing {
                break;
            }
            self.told_entries += 1;
            self.told_bytes = 0;
        }

        self.announce_retry(chat);
        self.answer.out.raw().flush()
    }

    /// Prints the rest, once the turn is over.
    pub fn finish(mut self, chat: &Chat, session: &Session) -> io::Result<()> {
        self.tell(chat, session)?;
        self.answer.end_line()
    }

    fn print_text(&mut self, session: &Session, entry: &Entry) -> io::Result<()> {
        let text: Cow<str> = match entry.partial() {
            Some(partial) => partial.text().into(),
            None => entry
                .text(&session.transcript.store)?
                .unwrap_or_default()
                .into(),
        };

        self.answer
            .write(text.get(self.told_bytes..).unwrap_or_default())?;
        self.told_bytes = text.len();
        Ok(())
    }

    /// Says on standard error what the answer itself does not show.
    fn narrate(&mut self, session: &Session, id: EntryId) -> io::Result<()> {
        self.answer.wants_gap = true;
        let lines = self.commentary(session, id);
        if lines.is_empty() {
            return Ok(());
        }
        self.answer.end_line()?;

        // The answer matters more than the commentary, so a closed standard error does not end the turn.
        let _ = self.errors.lines(lines);
        Ok(())
    }

    fn commentary(&self, session: &Session, id: EntryId) -> Vec<Line> {
        match session.conversation()[id].kind() {
            Kind::Call(Tool::Advisor) if self.errors.is_terminal => {
                vec![Line::new("◆ consulting the advisor…", ThemeColor::Advisor)]
            }
            Kind::Result(Tool::Advisor) => self.advice(view_of(session, id)),
            Kind::Call(Tool::Client | Tool::Server) => vec![call(view_of(session, id))],
            Kind::Result(_) => Vec::from_iter(failed_result(&view_of(session, id))),
            Kind::Fallback => vec![warning(&view_of(session, id))],
            Kind::Notice(notice) if is_news(notice) => vec![warning(&view_of(session, id))],
            _ => Vec::new(),
        }
    }

    fn advice(&self, view: View) -> Vec<Line> {
        let margin = Line::new(ADVICE_MARGIN, ThemeColor::Advisor);
        let width = if self.errors.is_terminal {
            self.errors.width.saturating_sub(margin.width())
        } else {
            UNWRAPPED
        };

        let lines = Document::new(view.sections).all_lines(width);
        lines.iter().map(|line| margin.clone().then(line)).collect()
    }

    fn announce_retry(&mut self, chat: &Chat) {
        let phase = chat.runs().first().map(|run| &run.phase);
        let Some(Phase::Backoff { until, failure, .. }) = phase else {
            return;
        };
        if self.announced_retry == Some(*until) {
            return;
        }
        self.announced_retry = Some(*until);

        let wait = until.since(now());
        let why = match failure.status {
            Some(status) => format!("HTTP {status}"),
            None if wait > SHORT_WAIT || self.errors.is_terminal => "no connection".to_owned(),
            None => return,
        };
        remark(format!("{why}; retrying in {}", figures::duration(wait)));
    }
}

fn is_growing(conversation: &Conversation, entry: &Entry) -> bool {
    let has_ended = entry.exchange.is_some_and(|id| !conversation[id].is_open());
    entry.partial().is_some() && !has_ended
}

/// A notice that ends the turn is not told here, but as the reason for the exit status.
fn is_news(notice: Notice) -> bool {
    notice.is_history_fix() || matches!(notice, Notice::Setting | Notice::Damage)
}

fn view_of(session: &Session, id: EntryId) -> View {
    let conversation = session.conversation();
    view::describe(
        conversation,
        &session.transcript.store,
        rows::row_of(conversation, id),
    )
}

fn call(view: View) -> Line {
    Line::new(format!("▸ {}  ", view.title), ThemeColor::Tool).and(view.subject, ThemeColor::Text)
}

fn failed_result(view: &View) -> Option<Line> {
    if !view.failed {
        return None;
    }

    let last_line = view.source_text().and_then(|text| text.lines().next_back());
    let text = format!("✗ {}  {}", view.title, last_line.unwrap_or(&view.outcome));
    Some(Line::new(text, ThemeColor::Warning))
}

fn warning(view: &View) -> Line {
    Line::new(view.source_text().unwrap_or_default(), ThemeColor::Warning)
}

/// Writes the answer's text, with a blank line wherever something came between its parts.
struct AnswerWriter {
    out: Output,
    is_hidden: bool,
    has_written: bool,
    is_mid_line: bool,
    wants_gap: bool,
}

impl AnswerWriter {
    fn new() -> Self {
        Self {
            out: Output::standard(),
            is_hidden: false,
            has_written: false,
            is_mid_line: false,
            wants_gap: false,
        }
    }

    fn write(&mut self, text: &str) -> io::Result<()> {
        if self.is_hidden || text.is_empty() {
            return Ok(());
        }

        if self.wants_gap && self.has_written {
            self.end_line()?;
            writeln!(self.out.raw())?;
        }
        self.wants_gap = false;
        self.has_written = true;
        self.is_mid_line = !text.ends_with('\n');
        self.out.raw().write_all(inert(text).as_bytes())
    }

    fn end_line(&mut self) -> io::Result<()> {
        if self.is_mid_line {
            self.is_mid_line = false;
            writeln!(self.out.raw())?;
        }
        self.out.raw().flush()
    }
}
