//! `counsel compare`: prompts under several setups, a few at a time.

use std::cell::RefCell;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context as _, Result, ensure};
use futures_util::{FutureExt, StreamExt, stream};

use super::flags::Flags;
use super::output::{Output, Progress, complain, remark};
use super::{Context, FAILED, ask, block_on, turn};
use crate::api::Backend;
use crate::chat::resume::COMPARE_PREFIX;
use crate::chat::{Chat, Consent, Outcome, Prompt, Setup};
use crate::config;
use crate::cost::{Amount, Certainty, Tally};
use crate::model::{Kind, Role, Tokens, json};
use crate::platform::Interruptions;
use crate::present::rows;
use crate::present::view;
use crate::present::{self, plain};
use crate::session::Session;
use crate::text::{Document, Form, Line, Section, Table, ThemeColor, figures};
use crate::transcript::{Journal, Transcript};

/// Run a prompt, or a file of them, under several setups
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  counsel compare 'Design a rate limiter' --setup sonnet-5 --setup sonnet-5+opus-4-8 --setup opus-4-8
  counsel compare --prompts tasks.txt --setup sonnet-5 --setup sonnet-5+opus-4-8@medium --budget 5

With no --setup: the executor alone, the pair, and the advisor's model alone.")]
pub struct Arguments {
    /// The prompt. Piped input is added after it
    #[arg(conflicts_with = "prompts")]
    prompt: Vec<String>,
    /// EXECUTOR[+ADVISOR][@EFFORT]; give it once for each setup
    #[arg(long)]
    setup: Vec<String>,
    /// A file with a prompt on each line, as text or as JSON {"prompt": ...}
    #[arg(long, value_name = "FILE")]
    prompts: Option<PathBuf>,
    /// How many runs go at once
    #[arg(long, alias = "concurrency", default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..=64))]
    jobs: u16,
    /// Attach a text file, an image or a PDF to every prompt
    #[arg(long, value_name = "FILE")]
    attach: Vec<PathBuf>,
    /// Print a JSON array with one object for each run
    #[arg(long)]
    json: bool,
    /// Let local tools run without asking
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    flags: Flags<true, false>,
}

#[derive(Default)]
struct Run {
    prompt: usize,
    setup: usize,
    tally: Tally,
    tokens: Tokens,
    time: Duration,
    answer: String,
    error: Option<String>,
    /// The journal's path, as JSON. A run that never started has none.
    journal: Option<String>,
}

struct Workload<'a> {
    context: &'a Context,
    backend: Backend,
    consent: Consent,
    /// What each run has spent so far. The budget is for all of them together.
    spent: RefCell<Vec<Amount>>,
}

fn read_prompts(path: &Path) -> Result<Vec<String>> {
    let text = if crate::transcript::is_standard_input(path) {
        config::read_bounded(io::stdin()).and_then(|bytes| config::decode_text(&bytes))
    } else {
        config::read_text(path)
    };
    let text = text.with_context(|| format!("cannot read {}", path.display()))?;
    let prompt = |line: &str| {
        json::text_field(line, "prompt")
            .or_else(|| json::string(line))
            .unwrap_or(line.into())
            .into_owned()
    };
    Ok(text
        .split(['\n', '\r'])
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .map(prompt)
        .collect())
}

pub fn run(context: Context, arguments: Arguments) -> Result<u8> {
    let mut context = context.with_flags(arguments.flags.0);
    let (base, backend) = (context.settings()?, context.live_backend()?);
    let (resources, catalog) = (&context.resources, &context.resources.catalog);
    let names = if arguments.setup.is_empty() {
        Setup::usual_names(&base, catalog)
    } else {
        arguments.setup
    };
    let setups = names
        .iter()
        .map(|name| Setup::parse(name, &base, resources))
        .collect::<Result<Vec<_>, _>>()?;
    let prompts = arguments.prompts.as_deref().map_or_else(
        || Ok(vec![ask::with_piped_input(&arguments.prompt)?]),
        read_prompts,
    )?;
    ensure!(
        prompts.iter().any(|prompt| !prompt.is_empty()),
        "there is no prompt; give one, or a file of them with --prompts"
    );
    let smallest = setups
        .iter()
        .filter_map(|setup| catalog.get(&setup.settings.model))
        .min_by_key(|model| model.context);
    let files = Prompt::with_files("", &arguments.attach, smallest)?;
    setups
        .iter()
        .flat_map(|setup| setup.settings.notes(catalog))
        .for_each(remark);

    let count = prompts.len() * setups.len();
    let workload = Workload {
        context: &context,
        backend,
        consent: if arguments.yes {
            Consent::Granted
        } else {
            Consent::Refused
        },
        spent: vec![Amount::default(); count].into(),
    };
    let progress = Progress::new(count as u64, "{wide_bar} {pos}/{len} runs");
    let mut runs: Vec<Run> = block_on(async {
        let mut interruptions = Interruptions::listen(false)?;
        let interrupted = async move { interruptions.next().await }
            .boxed_local()
            .shared();
        let start = |number: usize| {
            let (prompt, setup) = (number / setups.len(), number % setups.len());
            let text = Prompt {
                text: prompts[prompt].clone(),
                ..files.clone()
            };
            workload
                .run(number, text, &setups[setup], interrupted.clone())
                .map(move |run| Run {
                    prompt,
                    setup,
                    ..run
                })
        };
        let finished = stream::iter(0..count)
            .map(start)
            .buffer_unordered(arguments.jobs.into())
            .inspect(|run| {
                progress.advance(1);
                run.error
                    .iter()
                    .filter(|_| run.journal.is_some())
                    .for_each(|error| {
                        progress.aside(|| {
                            complain(format!(
                                "{}, prompt {}: {error}",
                                setups[run.setup].name,
                                run.prompt + 1
                            ))
                        })
                    });
            });
        io::Result::Ok(finished.collect().await)
    })??;
    drop(progress);
    runs.sort_by_key(|run| (run.prompt, run.setup));
    let skipped: Vec<_> = runs
        .iter()
        .filter(|run| run.journal.is_none())
        .filter_map(|run| run.error.as_ref())
        .collect();
    skipped.last().iter().for_each(|why| {
        complain(format!(
            "{} not started: {why}",
            figures::count(skipped.len(), "run")
        ))
    });
    let mut out = Output::standard();
    if arguments.json {
        out.json(&json::array(runs.iter().map(|run| {
            to_json(run, &setups[run.setup].name, &prompts[run.prompt])
        })))?;
    } else {
        out.lines(if prompts.len() == 1 {
            answers(&runs, &setups, out.width.min(100))
        } else {
            Vec::new()
        })?;
        out.lines(table(&runs, &setups, out.width))?;
        out.lines(present::note(
            format!(
                "Each run is a journal in {}.",
                resources.folders.conversations.display()
            ),
            out.width,
        ))?;
    }
    Ok(if runs.iter().any(|run| run.error.is_some()) {
        FAILED
    } else {
        0
    })
}

impl Workload<'_> {
    async fn run(
        &self,
        number: usize,
        prompt: Prompt,
        setup: &Setup,
        interrupted: impl Future + Clone,
    ) -> Run {
        let not_started = |why: String| Run {
            error: Some(why),
            ..Run::default()
        };
        if interrupted.clone().now_or_never().is_some() {
            return not_started("interrupted".into());
        }
        let journal = Journal::in_folder(
            &self.context.resources.folders.conversations,
            COMPARE_PREFIX,
        );
        let mut session = Session::new(
            Transcript::new(Some(journal)),
            self.context.resources.clone(),
        );
        let (mut chat, began) = (
            Chat::new(setup.settings.clone(), self.backend.clone(), self.consent),
            Instant::now(),
        );
        let share_budget = |chat: &mut Chat, session: &mut Session| {
            if chat.settings.budget.is_some() {
                session.catch_up();
                let mut spent = self.spent.borrow_mut();
                spent[number] = Amount::default();
                chat.share_budget(spent.iter().copied().sum());
                spent[number] = session.ledger.total().total();
            }
            true
        };
        share_budget(&mut chat, &mut session);
        if let Err(refused) = chat.ask(&mut session, &prompt, None, SystemTime::now().into()) {
            return not_started(refused.to_string());
        }
        let outcome = turn::finish(&mut chat, &mut session, interrupted, share_budget).await;
        let (time, unsaved) = (
            began.elapsed(),
            session
                .transcript
                .flush()
                .err()
                .map(|error| format!("the run was not saved: {error}")),
        );
        let conversation = session.conversation();
        let said = conversation
            .branch_entries(conversation.head())
            .filter(|&id| {
                conversation[id].role == Role::Assistant
                    && conversation[id].kind() == Kind::Text
                    && rows::row_of(conversation, id) == id
            });
        let answer: Vec<_> = said
            .filter_map(|row| {
                view::describe(conversation, &session.transcript.store, row)
                    .source_text()
                    .map(String::from)
            })
            .collect();
        let failure = conversation
            .head()
            .filter(|_| outcome != Outcome::Answered)
            .and_then(|turn| turn::failure(&session, turn));
        Run {
            tally: *session.ledger.total(),
            tokens: conversation
                .exchange_ids()
                .map(|id| session.bill(id).tokens())
                .sum(),
            time,
            answer: answer.join("\n\n"),
            error: failure.or(unsaved),
            journal: Some(turn::journal_json(&session)),
            ..Run::default()
        }
    }
}

fn to_json(run: &Run, setup: &str, prompt: &str) -> String {
    let total = run.tally.total();
    json::object([
        ("setup", json::quote(setup)),
        ("prompt", json::quote(prompt)),
        ("usd", total.unrounded()),
        (
            "complete",
            (total.certainty == Certainty::Exact).to_string(),
        ),
        ("seconds", format!("{:.3}", run.time.as_secs_f64())),
        ("advisor_calls", run.tally.advisor_calls.to_string()),
        ("advisor_usd", run.tally.advisor().unrounded()),
        ("tokens", json::encode(&run.tokens)),
        ("answer", json::quote(&run.answer)),
        ("error", json::encode(&run.error)),
        ("journal", run.journal.clone().unwrap_or("null".into())),
    ])
}

fn answers(runs: &[Run], setups: &[Setup], width: usize) -> Vec<Line> {
    let answer = |run: &Run| {
        let heading = present::heading(&format!("{} ", setups[run.setup].name));
        let rule = heading.clone().and(
            "━".repeat(width.saturating_sub(heading.width())),
            ThemeColor::Faint,
        );
        [
            vec![rule],
            Document::new(vec![Section::new(Form::Markdown, &*run.answer)]).all_lines(width),
            vec![Line::default()],
        ]
        .concat()
    };
    runs.iter()
        .filter(|run| !run.answer.is_empty())
        .flat_map(answer)
        .collect()
}

fn table(runs: &[Run], setups: &[Setup], width: usize) -> Vec<Line> {
    let of_setup = |index: usize| {
        runs.iter()
            .filter(move |run| run.setup == index && run.journal.is_some())
    };
    let tallies: Vec<Tally> = (0..setups.len())
        .map(|index| of_setup(index).map(|run| &run.tally).sum())
        .collect();
    let most = tallies
        .iter()
        .map(Tally::total)
        .max_by_key(|total| total.usd)
        .unwrap_or_default();
    let mut table = Table::new(&[
        "setup",
        ">runs",
        ">failed",
        ">mean time",
        ">calls",
        ">in",
        ">out",
        ">cost",
        "",
    ]);
    for (index, (setup, tally)) in setups.iter().zip(&tallies).enumerate() {
        let (count, failed) = (
            of_setup(index).count(),
            of_setup(index).filter(|run| run.error.is_some()).count(),
        );
        let tokens: Tokens = of_setup(index).map(|run| run.tokens).sum();
        table.row([
            plain(&setup.name),
            plain(count.to_string()),
            Line::new(
                failed.to_string(),
                if failed > 0 {
                    ThemeColor::Error
                } else {
                    ThemeColor::Muted
                },
            ),
            plain(figures::duration(
                of_setup(index).map(|run| run.time).sum::<Duration>() / count.max(1) as u32,
            )),
            Line::new(tally.advisor_calls.to_string(), ThemeColor::Advisor),
            plain(figures::tokens(tokens.prompt())),
            plain(figures::tokens(tokens.output)),
            Line::new(tally.headline(), ThemeColor::Text.bold()),
            figures::bar(
                tally.executor().share_of(most),
                tally.advisor().share_of(most),
                width.saturating_sub(76).clamp(6, 24),
            ),
        ]);
    }
    table.lines(width)
}
