//! `counsel ask`: one turn, with the answer on standard output and everything else on standard error.

mod narrator;
mod report;

use anyhow::{Context as _, Result, ensure};

use super::context::ChatBasis;
use super::flags::{self, Flags};
use super::output::{Output, complain, remark};
use super::turn::{self, ConsentFlag, now};
use super::{Context, Conversation, FAILED, block_on, input};
use crate::chat::resume::Journaling;
use crate::chat::{BudgetError, Chat, TurnOutcome};
use crate::model::TurnId;
use crate::platform::{Interruptions, Suspend};
use crate::session::Session;
use crate::text::figures;
use narrator::Narrator;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  counsel ask 'Why does @src/pool.rs hang on shutdown?'
  git diff | counsel ask 'Review this' --guidance brief > review.md
  counsel ask -c -m opus 'And with a bounded queue?'
  counsel ask --json 'Name a prime' | jq .cost.usd
  counsel ask --resume agent.har --result '18 C and sunny'

The answer goes to standard output. Advice, tool calls and the cost go to standard error.")]
pub struct Arguments {
    /// The prompt, in which @FILE attaches a file. Piped input is added after it, and attaches none
    prompt: Vec<String>,
    /// Print the responses and the cost as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    consent: ConsentFlag,
    /// Make the executor consult the advisor
    #[arg(long)]
    consult: bool,
    /// In place of a prompt, the result of a call that counsel cannot run; give it once for each
    #[arg(
        long,
        value_name = "TEXT",
        allow_hyphen_values = true,
        requires = "resuming",
        conflicts_with_all = ["prompt", "attach", "consult"]
    )]
    result: Vec<String>,
    #[command(flatten)]
    conversation: Conversation,
    #[command(flatten)]
    flags: Flags<flags::Requests>,
}

/// Runs one turn, prints its answer and its bill, and returns the exit status.
pub fn run(context: Context, arguments: Arguments) -> Result<u8> {
    let mut context = context.with_flags(arguments.flags.clone());
    // The key must be known before a resume copies anything, to be masked there.
    context.connect()?;
    let resume = arguments.conversation.to_resume();
    let ChatBasis { resumed, settings } = context.conversation(resume, Journaling::On)?;
    let backend = context.live_backend()?;

    let notes = settings.notes(&context.resources.catalog);
    for note in resumed.note.iter().chain(&notes) {
        remark(note);
    }

    let mut session = Session::new(resumed.transcript, context.resources.clone());
    let mut chat = Chat::new(settings, backend, arguments.consent.into());
    let earlier_entries = session.conversation().entries().len();
    let turn = match start(&mut chat, &mut session, &arguments) {
        Ok(turn) => turn,
        Err(error) if error.is::<BudgetError>() => {
            complain(error);
            return Ok(FAILED);
        }
        Err(error) => return Err(error),
    };

    let mut narrator = Narrator::new(&session, turn, earlier_entries);
    if arguments.json {
        narrator.hide_answer();
    }
    let outcome = block_on(async {
        let mut interruptions = Interruptions::listen(Suspend::LeaveToSystem)?;
        let watch = |chat: &Chat, session: &Session| narrator.tell(chat, session);
        turn::finish(&mut chat, &mut session, interruptions.next(), watch).await
    })??;
    narrator.finish(&chat, &session)?;

    if let Err(error) = session.transcript.sync() {
        complain(format!("the conversation was not saved: {error}"));
    }
    let failure = turn::failure(&session, turn, outcome);
    if arguments.json {
        Output::standard().json(&report::to_json(&chat, &session, turn, failure.as_deref())?)?;
    }

    // The answer matters more than the commentary, so a closed standard error is no failure.
    let _ = Output::errors().lines(report::bill(&session, turn));
    if let Some(failure) = failure {
        complain(failure);
    }
    say_how_to_go_on(&chat, &session, outcome)?;

    Ok(if outcome == TurnOutcome::Answered {
        0
    } else {
        FAILED
    })
}

/// Returns the turn that is now running.
fn start(chat: &mut Chat, session: &mut Session, arguments: &Arguments) -> Result<TurnId> {
    if arguments.result.is_empty() {
        start_with_prompt(chat, session, arguments)?;
    } else {
        start_with_results(chat, session, &arguments.result)?;
    }
    let head = session.conversation().head();
    head.context("the turn was not recorded")
}

fn start_with_prompt(chat: &mut Chat, session: &mut Session, arguments: &Arguments) -> Result<()> {
    let model = session.catalog().get(&chat.settings.model);
    let prompt = input::read_prompt(&arguments.prompt, &arguments.conversation.attach, model)?;

    for call in chat.open_calls(session)? {
        let tool = call.tool;
        remark(format!(
            "the call to {tool} has no result; --result gives one in place of a prompt"
        ));
    }
    ensure!(
        !prompt.is_empty(),
        "there is no prompt; give one as an argument, or pipe one in"
    );

    chat.must_consult = arguments.consult;
    let head = session.conversation().head();
    chat.ask(session, &prompt, head, now())?;
    Ok(())
}

fn start_with_results(chat: &mut Chat, session: &mut Session, results: &[String]) -> Result<()> {
    let open = chat.open_calls(session)?.len();
    ensure!(
        results.len() <= open,
        "{} given, but the conversation ends in {} for one; give a prompt to go on",
        figures::count(results.len(), "result"),
        figures::count(open, "call") + " waiting",
    );

    chat.ask_for_open_calls(session, now())?;
    for result in results {
        chat.give_result(session, result, now());
    }
    Ok(())
}

fn say_how_to_go_on(chat: &Chat, session: &Session, outcome: TurnOutcome) -> Result<()> {
    let Some(journal) = turn::journal_path(session) else {
        return Ok(());
    };

    if outcome == TurnOutcome::Withdrawn {
        remark(format!("The prompt is kept in {journal}"));
    } else if !chat.open_calls(session)?.is_empty() {
        let journal = shlex::try_quote(&journal)?;
        remark(format!(
            "Go on with: counsel ask --resume {journal} --result TEXT"
        ));
    }
    Ok(())
}
