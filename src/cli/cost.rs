//! `counsel cost`: what files and folders cost, each response once.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use foldhash::HashSet;
use jiff::civil::Date;
use rayon::prelude::*;
use strum::VariantNames;

use super::output::{Output, Progress, complain};
use super::{Context, UNUSABLE};
use crate::analysis::advisor::AdvisorReport;
use crate::analysis::cache;
use crate::analysis::spending::{Account, Grouping, Label, Period, Statement};
use crate::catalog::Catalog;
use crate::cost::Amount;
use crate::model::json;
use crate::present::{self, advisor, arithmetic, spending};
use crate::text::{Line, ThemeColor, figures};
use crate::transcript::read::discover;
use crate::transcript::{Format, Loader, Need, ReadError, Transcript};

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
    #[arg(long, value_parser = PossibleValuesParser::new(Grouping::VARIANTS).try_map(|name| name.parse::<Grouping>()))]
    by: Option<Grouping>,
    /// The first day to count, as YYYY-MM-DD in the local time zone
    #[arg(long, value_name = "DATE")]
    since: Option<Date>,
    /// The last day to count
    #[arg(long, value_name = "DATE")]
    until: Option<Date>,
    /// List the advisor's calls, and reprice the same tokens under other setups
    #[arg(long, conflicts_with_all = ["csv", "cache"])]
    advisor: bool,
    /// Explain each cache miss, with what it cost
    #[arg(long, conflicts_with_all = ["csv", "json"])]
    cache: bool,
    /// Print JSON
    #[arg(long, conflicts_with = "csv")]
    json: bool,
    /// Print CSV
    #[arg(long)]
    csv: bool,
}

struct Input {
    path: PathBuf,
    size: u64,
    /// The user named this very file, so it must be readable, and its sub-agents come with it.
    is_named: bool,
}

#[derive(Default)]
struct Findings {
    statement: Statement,
    /// By the number of their file.
    misses: Vec<(u32, Vec<Line>, Amount)>,
    sub_agents: Vec<PathBuf>,
    skipped: usize,
    unreadable: usize,
}

struct Survey<'a> {
    catalog: &'a Catalog,
    period: &'a Period,
    /// The width at which to explain cache misses, if they are wanted.
    explains: Option<usize>,
    needs_titles: bool,
    findings: Mutex<Findings>,
    files_seen: AtomicU32,
}

/// Oldest first, so that a response is credited to its original and not to a later fork.
fn gather(context: &Context, paths: &[PathBuf], unreadable: &mut usize) -> Vec<Input> {
    let roots = if paths.is_empty() {
        context.resources.folders.with_conversations()
    } else {
        paths.to_vec()
    };
    let (folders, files): (Vec<_>, Vec<_>) = roots.into_iter().partition(|path| path.is_dir());
    let listed = folders
        .iter()
        .flat_map(|folder| discover::walk(&folder.canonicalize().unwrap_or(folder.clone())));
    let listed = listed.filter_map(|found| {
        let is_dangling = |error: &walkdir::Error| {
            error
                .io_error()
                .is_none_or(|error| error.kind() == std::io::ErrorKind::NotFound)
        };
        found
            .map_err(|error| (!is_dangling(&error)).then(|| (complain(error), *unreadable += 1)))
            .ok()
    });
    let found = discover::by_age(
        listed
            .filter(|path| !paths.is_empty() || discover::is_json_lines(path))
            .collect(),
    );
    let named = files.into_iter().map(|path| Input {
        size: path.metadata().map_or(0, |metadata| metadata.len()),
        path,
        is_named: true,
    });
    named
        .chain(found.into_iter().map(|found| Input {
            path: found.path,
            size: found.size,
            is_named: false,
        }))
        .collect()
}

pub fn run(context: &Context, arguments: Arguments) -> Result<u8> {
    let Arguments {
        paths,
        by,
        since,
        until,
        ..
    } = &arguments;
    ensure!(
        since
            .zip(*until)
            .is_none_or(|(since, until)| since <= until),
        "--since is after --until"
    );
    let (catalog, mut out, mut unreadable) = (&context.resources.catalog, Output::standard(), 0);
    let period = Period {
        since: *since,
        until: *until,
        ..Period::all_time()
    };
    let survey = Survey {
        catalog,
        period: &period,
        explains: arguments.cache.then_some(out.width),
        needs_titles: *by == Some(Grouping::Conversation),
        findings: Mutex::default(),
        files_seen: 0.into(),
    };
    let (mut inputs, mut seen) = (gather(context, paths, &mut unreadable), HashSet::default());
    while !inputs.is_empty() {
        inputs.retain(|input| {
            seen.insert(if input.is_named {
                input.path.canonicalize().unwrap_or(input.path.clone())
            } else {
                input.path.clone()
            })
        });
        survey.read_all(&inputs);
        let sub_agents = std::mem::take(
            &mut survey
                .findings
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .sub_agents,
        );
        inputs = sub_agents
            .into_iter()
            .map(|path| Input {
                path: path.canonicalize().unwrap_or(path),
                size: 0,
                is_named: false,
            })
            .collect();
    }
    let mut findings = survey
        .findings
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner);
    unreadable += findings.unreadable;
    if unreadable > 0 && findings.unreadable == seen.len() {
        return Ok(UNUSABLE);
    }
    let grouping = by.unwrap_or(
        if paths.is_empty() || paths.iter().any(|path| path.is_dir()) {
            Grouping::Day
        } else {
            Grouping::Model
        },
    );
    let mut report = findings.statement.report(catalog, grouping, &period);
    if unreadable > 0 {
        report.sums.total += Amount::UNKNOWN;
    }
    let study = arguments
        .advisor
        .then(|| AdvisorReport::of(catalog, &findings.statement, &period));
    if arguments.json {
        let json = spending::to_json(catalog, &report, grouping);
        out.json(&study.iter().fold(json, |json, study| {
            json::with_field(&json, "study", &advisor::to_json(catalog, study))
        }))?;
    } else if arguments.csv {
        spending::write_csv(&report, grouping, out.raw())?;
        out.raw().flush()?;
    } else {
        let width = out.width;
        findings.misses.sort_by_key(|(file, ..)| *file);
        let lost: Amount = findings.misses.iter().map(|(.., lost)| *lost).sum();
        let mut lines = match study {
            _ if report.groups.is_empty() => present::note(
                "No responses were found. Give a transcript or a folder of them, or widen --since and --until.",
                width,
            ),
            _ if arguments.cache => findings
                .misses
                .into_iter()
                .flat_map(|(_, lines, _)| lines)
                .chain([present::heading(&format!("Lost to cache misses: {lost}"))])
                .collect(),
            Some(study) if study.calls.is_empty() => present::note(
                "The advisor was not consulted in these conversations.",
                width,
            ),
            Some(study) => [
                advisor::calls(catalog, &study, usize::MAX, width),
                advisor::repriced(&study, width),
            ]
            .join(&Line::default()),
            None => spending::table(&report, grouping, width),
        };
        lines.push(Line::default());
        lines.extend((findings.skipped > 0 && !paths.is_empty()).then(|| {
            Line::new(
                format!(
                    "Skipped, as no transcripts: {}.",
                    figures::count(findings.skipped, "file")
                ),
                ThemeColor::Muted,
            )
        }));
        out.lines(
            lines
                .into_iter()
                .chain(spending::notes(catalog, &report, &period, width)),
        )?;
    }
    Ok(if unreadable > 0 { UNUSABLE } else { 0 })
}

impl Survey<'_> {
    fn read_all(&self, inputs: &[Input]) {
        let progress = Progress::new(
            inputs.iter().map(|input| input.size).sum(),
            "{wide_bar} {bytes}/{total_bytes}",
        );
        let first = self
            .files_seen
            .fetch_add(inputs.len() as u32, Ordering::Relaxed);
        inputs
            .par_iter()
            .with_max_len(8)
            .enumerate()
            .for_each(|(index, input)| {
                let mut reported = 0;
                let read = Loader::open(
                    &input.path,
                    if self.explains.is_some() {
                        Need::Everything
                    } else {
                        Need::Costs
                    },
                )
                .and_then(|mut loader| {
                    Transcript::read(&mut loader, |_, bytes_read| {
                        progress.advance(
                            bytes_read.saturating_sub(std::mem::replace(&mut reported, bytes_read)),
                        );
                        ControlFlow::Continue(())
                    })
                });
                let findings = || self.findings.lock().unwrap_or_else(PoisonError::into_inner);
                match read {
                    Ok(transcript) => self.add(first + index as u32, input, &transcript),
                    Err(
                        ReadError::NotATranscript
                        | ReadError::BrokenJson { .. }
                        | ReadError::TooDeep,
                    ) if !input.is_named => findings().skipped += 1,
                    Err(error) => {
                        progress.aside(|| complain(format!("{}: {error}", input.path.display())));
                        findings().unreadable += 1;
                    }
                }
            });
    }

    fn add(&self, file: u32, input: &Input, transcript: &Transcript) {
        let (conversation, facts) = (&transcript.conversation, &transcript.conversation.facts);
        let label = Label {
            conversation: facts
                .session
                .as_deref()
                .map_or_else(|| input.path.display().to_string(), String::from),
            title: (self.needs_titles && !discover::is_sub_agent_file(&input.path))
                .then(|| transcript.title())
                .flatten(),
            project: facts.project.as_deref().map(String::from),
            damaged_lines: conversation.damaged_lines() as usize,
        };
        let account = Account::of(
            self.catalog,
            conversation,
            conversation.exchange_ids(),
            file,
            label,
        );
        let is_named_log = input.is_named && transcript.format == Some(Format::ClaudeCode);
        let sub_agents = if is_named_log {
            discover::sub_agent_files(&input.path, facts.session.as_deref())
        } else {
            Vec::new()
        };
        let misses = self
            .explains
            .map(|width| self.explain(&input.path, transcript, width));
        let mut findings = self.findings.lock().unwrap_or_else(PoisonError::into_inner);
        findings.statement.add(account);
        findings.sub_agents.extend(sub_agents);
        findings
            .misses
            .extend(misses.map(|(lines, lost)| (file, lines, lost)));
    }

    fn explain(&self, path: &Path, transcript: &Transcript, width: usize) -> (Vec<Line>, Amount) {
        let (conversation, mut lines, mut lost) =
            (&transcript.conversation, Vec::new(), Amount::default());
        for id in conversation
            .exchange_ids()
            .filter(|&id| self.period.holds(conversation[id].started))
        {
            let misses = cache::misses(self.catalog, conversation, &transcript.store, id);
            lost += misses.iter().map(|miss| miss.lost).sum();
            lines.extend((!misses.is_empty()).then(|| {
                Line::new(
                    format!("{}:{}", path.display(), conversation[id].line),
                    ThemeColor::Muted,
                )
            }));
            lines.extend(
                misses
                    .iter()
                    .flat_map(|miss| arithmetic::miss_lines(miss, width.saturating_sub(2)))
                    .map(|line| present::plain("  ").then(&line)),
            );
        }
        (lines, lost)
    }
}
