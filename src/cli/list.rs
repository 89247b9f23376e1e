//! `counsel list`: every conversation, newest first.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;

use super::Context;
use super::filter::Filter;
use super::output::Output;
use super::survey::{self, Plan};
use crate::analysis::conversations;
use crate::present::conversations as present;
use crate::session::Detail;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  counsel list                           all that counsel and Claude Code have saved
  counsel list --project . --since 7d
  counsel list --json | jq -r '.[0].path'")]
pub struct Arguments {
    /// Transcripts or folders of them, in place of the default folders
    paths: Vec<PathBuf>,
    #[command(flatten)]
    filter: Filter,
    /// Show only the newest so many
    #[arg(long, short = 'n', value_name = "COUNT")]
    limit: Option<NonZeroUsize>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(context: &Context, arguments: Arguments) -> Result<u8> {
    let period = arguments.filter.period()?;
    let mut survey = survey::run(
        context,
        &arguments.paths,
        Plan::of(Detail::Subtotals, &period),
    );
    let status = survey::report_failures(&survey);
    arguments.filter.keep_project(&mut survey);

    let mut summaries = conversations::of(&survey);
    summaries.retain(|summary| period.overlaps(summary.started, summary.ended));
    summaries.truncate(arguments.limit.map_or(usize::MAX, NonZeroUsize::get));

    let catalog = &context.resources.catalog;
    let mut out = Output::standard();
    if arguments.json {
        out.json(&present::to_json(catalog, &summaries))?;
    } else {
        let columns = if out.is_terminal {
            present::Columns::Fitting(out.width)
        } else {
            present::Columns::WithPaths
        };
        out.lines(present::table(&summaries, columns))?;
    }
    Ok(status)
}
