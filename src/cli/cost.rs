//! `counsel cost`: what files and folders cost, each response once.

use std::io;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgGroup, ArgMatches, Command};
use rust_decimal::Decimal;
use strum::VariantNames;

use super::filter::Filter;
use super::output::{Output, complain};
use super::survey::{self, Plan};
use super::{Context, FAILED, UNUSABLE};
use crate::analysis::spending::{Grouping, SpendingReport};
use crate::json;
use crate::present::analyses::{ANALYSES, Analysis, AnalysisListing, Limit, Scope};
use crate::present::responses::Responses;
use crate::present::{muted, note, spending};
use crate::session::{Detail, Survey};
use crate::text::{Line, figures};

const NOTHING_FOUND: &str = "No responses were found. Give a transcript or a folder of them, or widen --since, --until and --project.";

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  counsel cost                           everything that counsel and Claude Code have saved
  counsel cost --by project --since 30d
  counsel cost --by response --csv       rows for DuckDB or a spreadsheet
  counsel cost session.jsonl --advisor   what should change about the advisor?
  counsel cost capture.har --cache       why did the cache miss?")]
pub struct Arguments {
    /// Transcripts in any format, folders of them, or - for standard input
    paths: Vec<PathBuf>,
    /// What to group by [default: day for folders, model for files]
    #[arg(long, value_parser = groupings())]
    by: Option<Grouping>,
    #[command(flatten)]
    filter: Filter,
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

/// One flag for each analysis, of which at most one may be given, and one for its limit.
#[derive(Default)]
struct ChosenAnalysis {
    listing: Option<&'static AnalysisListing>,
    most_usd: Option<Decimal>,
}

impl clap::Args for ChosenAnalysis {
    fn augment_args(mut command: Command) -> Command {
        let flags = ANALYSES.iter().map(|listing| listing.flag);
        command = command.group(
            ArgGroup::new("analysis")
                .args(flags.clone())
                .conflicts_with("csv"),
        );

        for AnalysisListing {
            flag, help, limit, ..
        } in ANALYSES
        {
            command = command.arg(
                Arg::new(flag)
                    .long(flag)
                    .help(help)
                    .action(ArgAction::SetTrue),
            );

            if let Some(limit) = limit {
                let other_analyses = flags.clone().filter(|other| other != flag);
                let argument = Arg::new(limit.flag)
                    .long(limit.flag)
                    .help(limit.help)
                    .value_name("DOLLARS")
                    .value_parser(dollars)
                    .conflicts_with_all(other_analyses.chain(["csv"]));
                command = command.arg(argument);
            }
        }
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

fn dollars(text: &str) -> Result<Decimal> {
    match text.trim_start_matches('$').parse::<Decimal>() {
        Ok(usd) if usd >= Decimal::ZERO => Ok(usd),
        _ => bail!("give dollars, such as 0.50"),
    }
}

impl clap::FromArgMatches for ChosenAnalysis {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        for listing in ANALYSES {
            let limit = listing.limit.as_ref();
            let most_usd = limit.and_then(|limit| matches.get_one(limit.flag)).copied();

            if matches.get_flag(listing.flag) || most_usd.is_some() {
                return Ok(Self {
                    listing: Some(listing),
                    most_usd,
                });
            }
        }
        Ok(Self::default())
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

/// All that was read and worked out, ready to print.
struct Findings<'a> {
    arguments: &'a Arguments,
    scope: Scope<'a>,
    survey: &'a Survey,
    report: SpendingReport,
    analysis: Option<&'a dyn Analysis>,
}

/// Prints what the transcripts cost, with any analysis that was asked for, and returns the exit status.
pub fn run(context: &Context, arguments: Arguments) -> Result<u8> {
    let period = arguments.filter.period()?;
    let scope = Scope {
        catalog: &context.resources.catalog,
        period: &period,
    };
    let analysis = arguments.analysis.listing.map(|listing| (listing.start)());

    let plan = Plan {
        detail: arguments.detail(analysis.as_deref()),
        period: &period,
        analysis: analysis.as_deref().map(|analysis| (analysis, scope)),
    };
    let mut survey = survey::run(context, &arguments.paths, plan);
    let status = survey::report_failures(&survey);
    if status == UNUSABLE && survey.transcripts == 0 {
        return Ok(status);
    }
    arguments.filter.keep_project(&mut survey);

    let findings = Findings {
        arguments: &arguments,
        scope,
        survey: &survey,
        report: SpendingReport::of(scope.catalog, &survey, arguments.grouping(), &period),
        analysis: analysis.as_deref(),
    };
    findings.print(Output::standard())?;

    if let Some(excess) = findings.excess() {
        complain(excess);
        return Ok(status.max(FAILED));
    }
    Ok(status)
}

impl Findings<'_> {
    fn print(&self, mut out: Output) -> io::Result<()> {
        if self.arguments.json {
            return out.json(&self.json());
        }
        if self.arguments.csv {
            match self.responses() {
                Some(responses) => responses.write_csv(out.raw())?,
                None => spending::write_csv(&self.report, self.arguments.grouping(), out.raw())?,
            }
            return out.raw().flush();
        }
        out.lines(self.lines(out.width))
    }

    fn responses(&self) -> Option<Responses<'_>> {
        let Scope { catalog, period } = self.scope;
        let is_wanted = self.arguments.grouping() == Grouping::Response;
        is_wanted.then(|| Responses::of(catalog, self.survey, period))
    }

    fn json(&self) -> String {
        let mut object =
            spending::to_json(self.scope.catalog, &self.report, self.arguments.grouping());
        if let Some(responses) = self.responses() {
            object = json::with_field(&object, "groups", &responses.to_json());
        }

        let (Some(listing), Some(analysis)) = (self.arguments.analysis.listing, self.analysis)
        else {
            return object;
        };
        json::with_field(
            &object,
            listing.json_field,
            &analysis.json(self.scope, self.survey),
        )
    }

    fn body(&self, width: usize) -> Vec<Line> {
        if self.report.models.is_empty() && self.report.groups.is_empty() {
            return note(NOTHING_FOUND, width);
        }
        if let Some(analysis) = self.analysis {
            return analysis.lines(self.scope, self.survey, width);
        }

        let mut lines = spending::headline(&self.report.sums).wrapped(width);
        lines.push(Line::default());
        lines.extend(match self.responses() {
            Some(responses) => responses.table(width),
            None => spending::table(&self.report, self.arguments.grouping(), width),
        });
        lines
    }

    fn lines(&self, width: usize) -> Vec<Line> {
        let mut lines = self.body(width);
        lines.push(Line::default());

        if self.survey.skipped > 0 && !self.arguments.paths.is_empty() {
            let files = figures::count(self.survey.skipped, "file");
            lines.push(muted(format!("Skipped, as no transcripts: {files}.")));
        }
        lines.extend(spending::notes(
            self.scope.catalog,
            &self.report,
            self.scope.period,
            width,
        ));
        lines
    }

    /// What to say if the analysis found more than its limit allows.
    fn excess(&self) -> Option<String> {
        let chosen = &self.arguments.analysis;
        let Limit { flag, figure, .. } = chosen.listing?.limit.as_ref()?;
        let most_usd = chosen.most_usd?;

        let found = self.analysis?.limited_figure(self.scope, self.survey);
        (found.usd > most_usd).then(|| format!("{found} {figure} is more than --{flag} {most_usd}"))
    }
}

impl Arguments {
    fn detail(&self, analysis: Option<&dyn Analysis>) -> Detail {
        match analysis {
            Some(analysis) if analysis.reads_transcripts() => Detail::Transcripts,
            Some(_) => Detail::Books,
            None if self.grouping() == Grouping::Response => Detail::Books,
            None => Detail::Subtotals,
        }
    }

    fn grouping(&self) -> Grouping {
        let has_folders = self.paths.is_empty() || self.paths.iter().any(|path| path.is_dir());
        self.by.unwrap_or(if has_folders {
            Grouping::Day
        } else {
            Grouping::Model
        })
    }
}
