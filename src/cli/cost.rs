//! `counsel cost`: what files and folders cost, each response once.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgGroup, ArgMatches, Command};
use jiff::civil::Date;
use strum::VariantNames;

use super::output::{Output, Progress, complain};
use super::{Context, UNUSABLE};
use crate::analysis::period::Period;
use crate::analysis::spending::{Grouping, Report};
use crate::cost::FileNumber;
use crate::json;
use crate::present::analyses::{ANALYSES, Analysis, Listing, Scope};
use crate::present::{muted, note, spending};
use crate::session::{Selection, Survey, Watcher};
use crate::text::{Line, figures};
use crate::transcript::{Need, Transcript};

/// Say what files or folders cost
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  counsel cost                           everything that counsel and Claude Code have saved
  counsel cost --by project --since 2026-12-01
  counsel cost session.jsonl --advisor   was the advisor worth it?
  counsel cost capture.har --cache       why did the cache miss?")]
pub struct Arguments {
    /// Transcripts in any format, folders of them, or - for standard input
    paths: Vec<PathBuf>,
    /// What to group by [default: day for folders, model for files]
    #[arg(long, value_parser = groupings())]
    by: Option<Grouping>,
    /// The first day to count, as YYYY-MM-DD in the local time zone
    #[arg(long, value_name = "DATE")]
    since: Option<Date>,
    /// The last day to count
    #[arg(long, value_name = "DATE")]
    until: Option<Date>,
    #[command(flatten)]
    analysis: ChosenAnalysis,
    /// Print JSON
    #[arg(long, conflicts_with = "csv")]
    json: bool,
    /// Print CSV
    #[arg(long)]
    csv: bool,
}

fn groupings() -> impl TypedValueParser<Value = Grouping> {
    PossibleValuesParser::new(Grouping::VARIANTS).try_map(|name| name.parse::<Grouping>())
}

/// One flag for each analysis, of which at most one may be given.
struct ChosenAnalysis(Option<&'static Listing>);

impl clap::Args for ChosenAnalysis {
    fn augment_args(mut command: Command) -> Command {
        let flags = ANALYSES.iter().map(|listing| listing.flag);
        command = command.group(ArgGroup::new("analysis").args(flags).conflicts_with("csv"));

        for Listing { flag, help, .. } in ANALYSES {
            command = command.arg(
                Arg::new(flag)
                    .long(flag)
                    .help(help)
                    .action(ArgAction::SetTrue),
            );
        }
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for ChosenAnalysis {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(
            ANALYSES
                .iter()
                .find(|listing| matches.get_flag(listing.flag)),
        ))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

/// Shows the survey's progress, and its transcripts to the analysis.
struct CostWatcher<'a> {
    scope: Scope<'a>,
    grouping: Grouping,
    analysis: Option<&'a dyn Analysis>,
    progress: OnceLock<Progress>,
}

impl Watcher for CostWatcher<'_> {
    fn need(&self) -> Need {
        self.analysis.map_or(Need::Costs, Analysis::need)
    }

    fn wants_titles(&self) -> bool {
        self.grouping == Grouping::Conversation
    }

    fn expect(&self, bytes: u64) {
        self.progress
            .get_or_init(|| Progress::new(bytes, "{wide_bar} {bytes}/{total_bytes}"));
    }

    fn advance(&self, bytes: u64) {
        if let Some(progress) = self.progress.get() {
            progress.advance(bytes);
        }
    }

    fn visit(&self, file: FileNumber, path: &Path, transcript: &Transcript) {
        if let Some(analysis) = self.analysis {
            analysis.visit(self.scope, file, path, transcript);
        }
    }
}

pub fn run(context: &Context, arguments: Arguments) -> Result<u8> {
    let Arguments { since, until, .. } = arguments;
    ensure!(
        since.zip(until).is_none_or(|(since, until)| since <= until),
        "--since is after --until"
    );

    let period = Period {
        since,
        until,
        ..Period::all_time()
    };
    let scope = Scope {
        catalog: &context.resources.catalog,
        period: &period,
    };
    let grouping = arguments.grouping();
    let analysis = arguments.analysis.0.map(|listing| (listing.start)());

    let watcher = CostWatcher {
        scope,
        grouping,
        analysis: analysis.as_deref(),
        progress: OnceLock::new(),
    };
    let survey = if arguments.paths.is_empty() {
        let folders = context.resources.folders.with_conversations();
        Survey::of_paths(scope.catalog, &folders, Selection::Logs, &watcher)
    } else {
        Survey::of_paths(
            scope.catalog,
            &arguments.paths,
            Selection::EveryFile,
            &watcher,
        )
    };
    drop(watcher);

    for failure in &survey.failures {
        complain(format!("{}: {}", failure.path.display(), failure.error));
    }
    let status = if survey.failures.is_empty() {
        0
    } else {
        UNUSABLE
    };
    if status == UNUSABLE && survey.transcripts == 0 {
        return Ok(status);
    }

    let report = Report::of(scope.catalog, &survey, grouping, &period);
    let mut out = Output::standard();
    if arguments.json {
        let mut object = spending::to_json(scope.catalog, &report, grouping);
        if let Some((listing, analysis)) = arguments.analysis.0.zip(analysis) {
            object = json::with_field(&object, listing.json_field, &analysis.json(scope, &survey));
        }
        out.json(&object)?;
    } else if arguments.csv {
        spending::write_csv(&report, grouping, out.raw())?;
        out.raw().flush()?;
    } else {
        let mut lines = match analysis {
            Some(analysis) if !report.groups.is_empty() => {
                analysis.lines(scope, &survey, out.width)
            }
            _ => table(&report, grouping, out.width),
        };
        lines.push(Line::default());
        if survey.skipped > 0 && !arguments.paths.is_empty() {
            lines.push(muted(format!(
                "Skipped, as no transcripts: {}.",
                figures::count(survey.skipped, "file")
            )));
        }
        lines.extend(spending::notes(scope.catalog, &report, &period, out.width));
        out.lines(lines)?;
    }
    Ok(status)
}

impl Arguments {
    fn grouping(&self) -> Grouping {
        let has_folders = self.paths.is_empty() || self.paths.iter().any(|path| path.is_dir());
        self.by.unwrap_or(if has_folders {
            Grouping::Day
        } else {
            Grouping::Model
        })
    }
}

fn table(report: &Report, grouping: Grouping, width: usize) -> Vec<Line> {
    if report.groups.is_empty() {
        return note(
            "No responses were found. Give a transcript or a folder of them, or widen --since and --until.",
            width,
        );
    }
    spending::table(report, grouping, width)
}
