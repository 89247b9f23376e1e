//! `counsel compare`: tasks under several setups, graded.

mod dry_run;
mod experiment;
mod report;
mod watcher;

use std::path::PathBuf;

use anyhow::{Context as _, Result};

pub use report::print_folder;

use super::flags::{self, Flags};
use super::output::remark;
use super::turn::ConsentFlag;
use super::{Context, FAILED, block_on};
use crate::analysis::comparison::Design;
use crate::chat::resume::known_secrets;
use crate::compare::{Store, Workload};
use crate::config::Resources;
use crate::platform;
use crate::text::figures;
use report::Results;
use watcher::Watcher;

#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  counsel compare 'Design a rate limiter' --setup sonnet-5 --setup sonnet-5+opus-4-8
  counsel compare --prompts tasks.jsonl --repeat 3 --budget 20 --out run1 \
    --setup sonnet-5@low,medium,high --setup sonnet-5+opus-4-8@medium --setup opus-4-8@low

With no --setup: the executor alone, the pair, and the advisor's model alone.

A task is a line of text, a row of a CSV, or JSON such as {"prompt": "6 x 7?", "expect": "42"}:
  expect   text that the final answer must contain, {"equals": ...} or {"regex": ...}
  check    a command that gets the answer on standard input, and passes by exiting 0; needs --yes
  judge    a rubric for the model of --judge
  folder   a folder that is copied afresh for each run, for tools and the check to work in
  request  a captured request to start from, as FILE or FILE#N
  id       the task's name in reports

Exits with 1 if a run had an error or was not made. A wrong answer is no error."#)]
pub struct Arguments {
    /// The prompt, in which @FILE attaches a file. Piped input is added after it, and attaches none
    #[arg(conflicts_with = "prompts")]
    prompt: Vec<String>,
    /// EXECUTOR[+ADVISOR][@EFFORT], or a profile in place of EXECUTOR; give it once for each setup. @low,medium,high is one setup for each effort
    #[arg(long)]
    setup: Vec<String>,
    /// A file of tasks: lines of text, JSON or CSV. Use - for standard input
    #[arg(long, alias = "tasks", value_name = "FILE")]
    prompts: Option<PathBuf>,
    /// How many times each task runs under each setup
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1000))]
    repeat: u16,
    /// The model that grades tasks which have a `judge` rubric
    #[arg(long, value_name = "MODEL")]
    judge: Option<String>,
    /// Keep the journals and the reports here. The same command then makes only the missing runs
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Check the tasks, count the runs and estimate their cost, and send nothing
    #[arg(long)]
    dry_run: bool,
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

/// Makes the runs that are missing, prints the comparison, and returns the exit status.
pub fn run(context: Context, arguments: Arguments) -> Result<u8> {
    let mut context = context.with_flags(arguments.flags.clone());
    let experiment = experiment::read(&arguments, &context)?;
    let design = experiment.design(&context.resources.catalog)?;
    if arguments.dry_run {
        dry_run::print(&arguments, &experiment, design, &context.resources)?;
        return Ok(0);
    }

    let backend = context.live_backend()?;
    let resources = &context.resources;
    let mut store = open_store(&arguments, design, resources)?;

    let workload = Workload {
        experiment: &experiment,
        resources,
        backend,
        jobs: arguments.jobs.into(),
    };
    let mut watcher = Watcher::new(&store.comparison, experiment.base.budget);
    block_on(workload.run(&mut store, |step, comparison| {
        watcher.on_step(step, comparison)
    }))??;
    let why_not_started = watcher.finish();

    let results = Results::new(&store, why_not_started, resources);
    let saved = arguments.out.as_ref().map(|folder| results.save(folder));
    results.print(&arguments, &experiment)?;
    saved.transpose()?;

    Ok(if store.comparison.runs_left() > 0 {
        FAILED
    } else {
        0
    })
}

fn open_store(arguments: &Arguments, design: Design, resources: &Resources) -> Result<Store> {
    let secrets = known_secrets(resources);
    let Some(folder) = &arguments.out else {
        return Store::temporary(design, &resources.folders, secrets);
    };
    let store = Store::open(folder, design, resources, secrets)
        .with_context(|| folder.display().to_string())?;

    let own = &resources.folders.conversations;
    let copy = platform::create_private_folder(own).and_then(|()| tempfile::tempfile_in(own));
    if let Err(error) = copy {
        let own = own.display();
        remark(format!(
            "cannot write to {own}: {error}. `counsel cost` will count these runs only if you give it their folder"
        ));
    }

    let comparison = &store.comparison;
    let all = comparison.design.run_count();
    let done = all - comparison.runs_left();
    if done > 0 || !comparison.spent().usd.is_zero() {
        remark(format!(
            "{} has {} of {} already, and {} has been spent there",
            folder.display(),
            figures::grouped(done as u64),
            figures::count(all, "run"),
            comparison.spent()
        ));
    }
    Ok(store)
}
