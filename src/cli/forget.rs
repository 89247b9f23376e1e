//! `counsel forget`: removing a project, a period or everything from the history.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::Context;
use super::filter::Filter;
use super::output::Output;
use crate::history::{self, Forgetting, Forgotten};
use crate::present::plain;
use crate::text::figures;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  counsel forget --project old-client --dry-run
  counsel forget --until 2026-06-30
  counsel forget --all

A log that still exists is read again by the next report. `history = \"off\"` in the config keeps nothing.")]
pub struct Arguments {
    /// Logs, or folders that they lay in
    paths: Vec<PathBuf>,
    #[command(flatten)]
    filter: Filter,
    /// Everything
    #[arg(long, conflicts_with_all = ["paths", "since", "until", "project"])]
    all: bool,
    /// Say what would be forgotten, and forget nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(context: &Context, arguments: Arguments) -> Result<u8> {
    let period = arguments.filter.period()?;
    let what = Forgetting {
        paths: arguments.paths,
        project: arguments.filter.project,
        period: period.is_bounded().then(|| period.times()),
        is_dry_run: arguments.dry_run,
    };
    ensure!(
        arguments.all || !what.is_everything(),
        "say what to forget: --project, --since, --until, a path, or --all"
    );

    let forgotten = history::forget(&context.resources, &what)?;
    let sentences = describe(&forgotten, &what);
    Output::standard().lines(sentences.into_iter().map(plain))?;
    Ok(0)
}

fn describe(forgotten: &Forgotten, what: &Forgetting) -> Vec<String> {
    let verb = if what.is_dry_run {
        "Would forget"
    } else {
        "Forgot"
    };
    let mut sentences = Vec::new();

    if forgotten.whole > 0 {
        let count = figures::count(forgotten.whole, "deleted conversation");
        sentences.push(format!("{verb} {count}."));
    }
    if forgotten.in_part > 0 {
        let count = figures::count(forgotten.in_part, "deleted conversation");
        sentences.push(format!("{verb} those days of {count} with other days too."));
    }
    if forgotten.parts > 0 {
        let count = figures::count(forgotten.parts, "deleted or rewritten log");
        sentences.push(format!("{verb} {count} of conversations that still exist."));
    }
    if forgotten.still_on_disk > 0 {
        let count = figures::count(forgotten.still_on_disk, "conversation");
        sentences.push(format!(
            "Reports go on counting {count} still on disk. To be rid of one, delete its log first."
        ));
    }

    if sentences.is_empty() {
        sentences.push("Nothing in the history matches. `counsel list` shows what it has.".into());
    }
    sentences
}
