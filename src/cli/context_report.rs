//! `counsel context`: which parts of the context the money went to.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use rayon::prelude::*;
use strum::VariantNames;

use super::filter::Filter;
use super::output::{Output, Progress};
use super::survey::{self, Plan};
use super::{Context, UNUSABLE, export};
use crate::analysis::context::{ContextReport, Grouping, PartTotals, Subjects};
use crate::catalog::Catalog;
use crate::present::context::{self, TableRows};
use crate::present::{LIST_PRICES, note};
use crate::session::{Detail, Survey};
use crate::text::Line;
use crate::transcript::{Loader, Need, Transcript, is_standard_input};

const CHART_HEIGHT: usize = 8;
/// A wider table puts a name too far from its figures.
const MAX_WIDTH: usize = 120;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  counsel context session.jsonl          the costliest blocks of one conversation
  counsel context session.jsonl --by file
  counsel context                        the costliest tools and files of all conversations
  counsel context --since 7d             only of the logs that were in use this week")]
pub struct Arguments {
    /// A transcript in any format, - for standard input, or folders and several files
    paths: Vec<PathBuf>,
    /// What to rank [default: part for one transcript, else tool and file]
    #[arg(long, value_parser = groupings())]
    by: Option<Grouping>,
    #[command(flatten)]
    filter: Filter,
    /// How many rows to show
    #[arg(long, value_name = "COUNT", default_value_t = 15)]
    top: usize,
    /// Print JSON, with every part
    #[arg(long)]
    json: bool,
}

fn groupings() -> impl TypedValueParser<Value = Grouping> {
    PossibleValuesParser::new(Grouping::VARIANTS).try_map(|name| name.parse::<Grouping>())
}

pub fn run(context: &Context, arguments: Arguments) -> Result<u8> {
    match arguments.paths.as_slice() {
        [file] if !file.is_dir() => of_one(&context.resources.catalog, file, &arguments),
        _ => of_many(context, &arguments),
    }
}

fn of_one(catalog: &Catalog, file: &Path, arguments: &Arguments) -> Result<u8> {
    ensure!(
        !arguments.filter.is_given(),
        "--since, --until and --project choose among several logs; leave them out for one file"
    );

    let transcript = export::load(file)?;
    let conversation = &transcript.conversation;
    let grouping = arguments.by.unwrap_or_default();
    let needs_every_subject = arguments.json || matches!(grouping, Grouping::Tool | Grouping::File);
    let subjects = if needs_every_subject {
        Subjects::OfAll
    } else {
        Subjects::OfCostliest(arguments.top)
    };
    let report = ContextReport::of_transcript(catalog, &transcript, conversation.head(), subjects);

    let mut out = Output::standard();
    if arguments.json {
        context::write_json(&report, Some(conversation), out.raw())?;
        out.raw().flush()?;
        return Ok(0);
    }

    let rows = TableRows {
        grouping,
        project: conversation.facts.project.as_deref(),
    };
    let width = out.width.min(MAX_WIDTH);

    let mut lines = context::overview(&report, CHART_HEIGHT, width);
    lines.push(Line::default());
    lines.extend(context::ranked(&report, rows, arguments.top, width));
    lines.extend(closing_notes(&report, width));
    out.lines(lines)?;
    Ok(0)
}

fn of_many(context: &Context, arguments: &Arguments) -> Result<u8> {
    ensure!(
        !arguments.paths.iter().any(|path| is_standard_input(path)),
        "standard input cannot be read beside other paths; save it to a file first"
    );

    let period = arguments.filter.period()?;
    let mut survey = survey::run(context, &arguments.paths, Plan::of(Detail::Books, &period));
    // What a deleted log's context held is not known.
    survey.keep_files(|label| !label.is_deleted);
    arguments.filter.keep_project(&mut survey);
    // A part is paid for by every request after it, so a log counts whole. One with no times may be of any day.
    survey
        .keep_files(|label| label.started.is_none() || period.overlaps(label.started, label.ended));

    let status = survey::report_failures(&survey);
    if status == UNUSABLE && survey.transcripts == 0 {
        return Ok(status);
    }
    let report = rank(&context.resources.catalog, &survey);

    let mut out = Output::standard();
    let width = out.width.min(MAX_WIDTH);
    if arguments.json {
        context::write_json(&report, None, out.raw())?;
        out.raw().flush()?;
    } else if survey.labels.is_empty() {
        out.lines(note(
            "No conversations were found. Give a transcript or a folder of them.",
            width,
        ))?;
    } else {
        out.lines(ranking_lines(&report, arguments, width))?;
    }
    Ok(status)
}

/// Reads each file again, now that the books say which of its responses are its own.
fn rank(catalog: &Catalog, survey: &Survey) -> ContextReport {
    let progress = Progress::new(survey.labels.len() as u64, "{wide_bar} {pos}/{len} files");

    let rankings = survey.labels.par_iter().filter_map(|(&file, label)| {
        progress.advance(1);

        // If the file cannot be read after all, its spending shows as unexplained.
        let mut loader = Loader::open(&label.path, Need::Everything).ok()?;
        let transcript = Transcript::read_all(&mut loader).ok()?;
        Some(PartTotals::of_file(
            catalog,
            &transcript,
            &survey.books,
            file,
        ))
    });
    rankings
        .reduce(PartTotals::default, PartTotals::merged)
        .into_report(&survey.books)
}

fn ranking_lines(report: &ContextReport, arguments: &Arguments, width: usize) -> Vec<Line> {
    let groupings = match arguments.by {
        Some(grouping) => vec![grouping],
        None => vec![Grouping::Tool, Grouping::File],
    };

    let mut lines = context::overview(report, 0, width);
    for grouping in groupings {
        let rows = TableRows {
            grouping,
            project: None,
        };
        lines.push(Line::default());
        lines.extend(context::ranked(report, rows, arguments.top, width));
    }
    lines.extend(closing_notes(report, width));
    lines
}

fn closing_notes(report: &ContextReport, width: usize) -> Vec<Line> {
    let mut lines = vec![Line::default()];
    if report.has_usage() {
        lines.extend(context::notes(report, width));
        lines.extend(note(LIST_PRICES, width));
    }
    lines
}
