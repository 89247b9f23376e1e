//! `counsel compare`: prompts under several setups, a few at a time.

mod prompts;
mod report;
mod workload;

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::flags::{self, Flags};
use super::output::{Output, complain, remark};
use super::turn::ConsentFlag;
use super::{Context, FAILED, block_on, input};
use crate::chat::resume::known_secrets;
use crate::chat::{Prompt, Setup};
use crate::config::{Resources, Settings};
use crate::present;
use crate::text::figures;
use workload::{Trial, Workload};

/// Run a prompt, or a file of them, under several setups
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  counsel compare 'Design a rate limiter' --setup sonnet-5 --setup sonnet-5+opus-4-8 --setup opus-4-8
  counsel compare --prompts tasks.txt --setup sonnet-5 --setup sonnet-5+opus-4-8@medium --budget 5

With no --setup: the executor alone, the pair, and the advisor's model alone.")]
pub struct Arguments {
    /// The prompt, in which @FILE attaches a file. Piped input is added after it, and attaches none
    #[arg(conflicts_with = "prompts")]
    prompt: Vec<String>,
    /// EXECUTOR[+ADVISOR][@EFFORT], or a profile in place of EXECUTOR; give it once for each setup. @low,medium,high is one setup for each effort
    #[arg(long)]
    setup: Vec<String>,
    /// A file with a prompt on each line, or JSON: strings or {"prompt": ...}, in an array or one by one
    #[arg(long, value_name = "FILE")]
    prompts: Option<PathBuf>,
    /// How many runs go at once, as far as the budget allows
    #[arg(long, alias = "concurrency", default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..=64))]
    jobs: u16,
    /// Attach a text file, an image or a PDF to every prompt
    #[arg(long, value_name = "FILE")]
    attach: Vec<PathBuf>,
    /// Print a JSON array with one object for each run
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    consent: ConsentFlag,
    #[command(flatten)]
    flags: Flags<flags::Requests>,
}

/// Runs every prompt under every setup, prints the comparison, and returns the exit status.
pub fn run(context: Context, arguments: Arguments) -> Result<u8> {
    let mut context = context.with_flags(arguments.flags.clone());
    let setups = read_setups(&arguments.setup, &context.settings()?, &context.resources)?;
    let backend = context.live_backend()?;
    let resources = &context.resources;
    let prompts = read_prompts(&arguments, &setups, resources)?;

    for setup in &setups {
        for note in setup.settings.notes(&resources.catalog) {
            remark(note);
        }
    }

    let workload = Workload::new(
        &prompts,
        &setups,
        resources,
        backend,
        arguments.consent.into(),
    );
    let runs = block_on(workload.run_all(arguments.jobs.into()))??;
    complain_of_skipped(&runs);

    let mut out = Output::standard();
    if arguments.json {
        out.json(&known_secrets(resources).mask_json(&report::to_json(&runs)))?;
    } else {
        if prompts.len() == 1 {
            out.lines(report::answers(&runs, out.prose_width()))?;
        }
        out.lines(report::table(&runs, &setups, out.width))?;

        let folder = resources.folders.conversations.display();
        let note = format!("Each run is a journal in {folder}.");
        out.lines(present::note(note, out.width))?;
    }

    let has_failures = runs.iter().any(|run| run.error.is_some());
    Ok(if has_failures { FAILED } else { 0 })
}

fn read_setups(names: &[String], base: &Settings, resources: &Resources) -> Result<Vec<Setup>> {
    let names = match names {
        [] => &Setup::usual_names(base, &resources.catalog),
        given => given,
    };

    let mut setups = Vec::new();
    for name in names {
        setups.extend(Setup::parse_each(name, base, resources)?);
    }
    Ok(setups)
}

fn read_prompts(
    arguments: &Arguments,
    setups: &[Setup],
    resources: &Resources,
) -> Result<Vec<Prompt>> {
    // Attachments must fit every setup.
    let smallest_model = setups
        .iter()
        .filter_map(|setup| resources.catalog.get(&setup.settings.model))
        .min_by_key(|model| model.context);

    let mut prompts = Vec::new();
    match &arguments.prompts {
        Some(path) => {
            let texts = prompts::read(path)?;
            let files = input::with_files("", &arguments.attach, smallest_model)?;
            for text in texts {
                prompts.push(Prompt {
                    text,
                    ..files.clone()
                });
            }
        }
        None => prompts.push(input::read_prompt(
            &arguments.prompt,
            &arguments.attach,
            smallest_model,
        )?),
    }

    ensure!(
        prompts.iter().any(|prompt| !prompt.text.is_empty()),
        "there is no prompt; give one, or a file of them with --prompts"
    );
    Ok(prompts)
}

fn complain_of_skipped(runs: &[Trial]) {
    let skipped = runs.iter().filter(|run| run.result.is_none());
    let reasons: Vec<_> = skipped.filter_map(|run| run.error.as_ref()).collect();
    if let Some(why) = reasons.last() {
        let count = figures::count(reasons.len(), "run");
        complain(format!("{count} not started: {why}"));
    }
}
