//! `counsel resend`: a captured request again, with changes, beside what it got the first time.

mod edit;
mod report;

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};

use super::flags::{self, Flags};
use super::output::{Output, complain, remark};
use super::{Context, FAILED, block_on, turn};
use crate::chat::resend::{CHANGEABLE, CapturedRequest, Extent, Reference, Source};
use crate::chat::resume::{RESEND_PREFIX, new_journal};
use crate::chat::{self, Chat, Consent, TurnOutcome, now};
use crate::config::Settings;
use crate::platform::{Interruptions, Suspend};
use crate::present;
use crate::present::resend::{self, Attempt};
use crate::session::Session;
use crate::transcript::Transcript;
use report::Report;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  counsel resend run.jsonl --advisor opus-4-8        the last request, with an advisor
  counsel resend capture.har --list                  number the requests
  counsel resend capture.har --request 3 --model haiku-5-5 --effort low
  counsel resend run.jsonl --edit

counsel changes only what a flag names, and whatever else the request then needs to stay valid.
The config's settings are not applied. No tool is run, and FILE is never written to.")]
pub struct Arguments {
    /// A journal, a capture, a request body or a Claude Code log, or - for standard input
    file: PathBuf,
    /// Which request, from 1 [default: the last]
    #[arg(long, value_name = "N")]
    request: Option<usize>,
    /// List the requests with their numbers, and send nothing
    #[arg(long, conflicts_with_all = ["request", "edit", "dry_run"])]
    list: bool,
    /// Change the request in $VISUAL or $EDITOR, after the flags
    #[arg(long)]
    edit: bool,
    /// Print the request and its likely cost, and send nothing
    #[arg(long)]
    dry_run: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: Flags<flags::Captured>,
}

impl Arguments {
    fn reference(&self) -> Result<Reference> {
        let mut reference = Reference::parse(&self.file, Path::new(""));
        ensure!(
            reference.number.is_none() || self.request.is_none(),
            "the request is named twice; give FILE#N or --request, not both"
        );
        reference.number = reference.number.or(self.request);
        Ok(reference)
    }
}

/// Returns the exit status, which is 1 if the new request got no answer.
pub fn run(context: Context, arguments: Arguments) -> Result<u8> {
    let mut context = context.with_flags(arguments.flags.clone());
    let reference = arguments.reference()?;
    if arguments.list {
        return list(&context, &reference.path, arguments.json);
    }

    let settings = context.unchecked_settings()?;
    // The key must be known before the request is read, to be masked there.
    let backend = if arguments.dry_run {
        None
    } else {
        Some(context.live_backend()?)
    };
    let source = Source::open(&reference, &context.resources)?;
    let request = prepare(&context, &source, &settings, arguments.edit)?;

    let catalog = &context.resources.catalog;
    let report = Report::new(&reference.path, &source, &request, catalog);
    report.announce(&request);
    let Some(backend) = backend else {
        report.print_request(&request, arguments.json)?;
        return Ok(0);
    };

    let setup = resend::setup_of(&request, catalog);
    let announced = request.notes.len();
    let journal = new_journal(&context.resources, RESEND_PREFIX);
    let mut session = Session::new(journal, context.resources.clone());
    let mut chat = Chat::new(settings, backend, Consent::Refused);
    let turn = chat.resend(&mut session, request, Extent::OneResponse, now())?;

    let outcome = block_on(async {
        let mut interruptions = Interruptions::listen(Suspend::LeaveToSystem)?;
        chat::finish(&mut chat, &mut session, interruptions.next(), |_, _| Ok(())).await
    })??;
    if let Err(error) = session.transcript.sync() {
        complain(format!("what was spent could not be saved: {error}"));
    }

    let notes = resend::notes(&session);
    for note in notes.iter().skip(announced) {
        remark(note);
    }
    let turn = session
        .conversation()
        .turn_of(turn)
        .context("the turn was not recorded")?;
    let resent = Attempt {
        error: present::failure(&session, turn, outcome),
        ..Attempt::resent(&session, &setup)
    };
    report.print(
        &resent,
        &notes,
        turn::journal_path(&session),
        arguments.json,
    )?;

    if let Some(error) = &resent.error {
        complain(error);
    }
    Ok(if outcome == TurnOutcome::Answered {
        0
    } else {
        FAILED
    })
}

fn prepare(
    context: &Context,
    source: &Source,
    settings: &Settings,
    wants_editor: bool,
) -> Result<CapturedRequest> {
    let mut asked = context.flagged_settings();
    asked.retain(|setting| CHANGEABLE.contains(setting));

    let catalog = &context.resources.catalog;
    if !wants_editor {
        return source.request.changed(settings, &asked, catalog);
    }
    let request = source
        .request
        .changed_for_editing(settings, &asked, catalog)?;
    edit::in_editor(&request, &context.resources)
}

fn list(context: &Context, path: &Path, as_json: bool) -> Result<u8> {
    let mut transcript = Transcript::load(path).with_context(|| path.display().to_string())?;
    transcript.store = transcript
        .store
        .concealing(chat::resume::known_secrets(&context.resources));
    let session = Session::new(transcript, context.resources.clone());

    report::print_list(&session, &mut Output::standard(), as_json)?;
    Ok(0)
}
