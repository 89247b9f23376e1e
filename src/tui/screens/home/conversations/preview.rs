//! What takes a whole log to find out, read for the selected conversation and then for those in view.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::analysis::context::{ContextReport, Sample, Subjects};
use crate::api::endpoint::environment_secrets;
use crate::catalog::Catalog;
use crate::check;
use crate::json;
use crate::model::{Conversation, Digest, EntryId, Kind, Role, TurnId};
use crate::present::context::{self, LegendItem};
use crate::transcript::{Loader, ReadError, Transcript};
use crate::tui::component::Context;
use crate::tui::jobs::{JobHandle, Reporter, Urgency};
use crate::tui::screens::home::library::{Library, Row};

/// As many as a wide preview has columns, or a tall one room for.
const MAX_SAMPLES: usize = 70;
const MAX_TURNS: usize = 12;
const ANSWER_BYTES: usize = 2000;
/// Beyond this many, the previews that are kept are dropped, and read again when they are wanted.
const MAX_KEPT: usize = 1000;
/// A larger log is not read whole again for each line that it gains.
const LARGE_LOG_BYTES: u64 = 10_000_000;

/// A prompt, and the last words of its answer.
pub struct Glimpse {
    pub prompt: String,
    /// Markdown, cut short.
    pub answer: String,
}

/// A conversation in brief.
#[derive(Default)]
pub struct Preview {
    pub turns: usize,
    /// The latest turns, oldest first.
    pub latest: Vec<Glimpse>,
    pub samples: Vec<Sample>,
    /// What each category of the context cost.
    pub categories: Vec<LegendItem>,
    /// The session of Claude Code's that its requests name.
    pub session: Option<Digest>,
    pub compactions: usize,
    pub findings: usize,
    pub first_finding: Option<String>,
    /// Why the log could not be read.
    pub error: Option<String>,
}

struct Kept {
    /// The size of the conversation's files when they were read, if that was known.
    bytes: Option<u64>,
    /// It shows until the log has been read again.
    is_outdated: bool,
    preview: Preview,
}

struct Reading {
    path: PathBuf,
    job: JobHandle<Preview>,
}

/// The previews that have been read, and the jobs that read more.
#[derive(Default)]
pub struct Previews {
    kept: HashMap<PathBuf, Kept>,
    /// The selected conversation first.
    wanted: Vec<PathBuf>,
    /// At most two: one for the selected conversation, and one for another.
    readings: Vec<Reading>,
}

impl Previews {
    pub fn get(&self, path: &Path) -> Option<&Preview> {
        self.kept.get(path).map(|kept| &kept.preview)
    }

    pub fn has_findings(&self, path: &Path) -> bool {
        self.get(path).is_some_and(|preview| preview.findings > 0)
    }

    /// The other row of a session that both the tap and Claude Code recorded, once the tap's
    /// journal has been read.
    pub fn twin_of<'a>(&self, row: &Row, library: &'a Library) -> Option<&'a Row> {
        let session_of = |row: &Row| self.get(&row.summary.path)?.session;
        if row.is_tap() {
            return Some(&library.rows[library.row_of_session(session_of(row)?)?]);
        }

        let session = Digest::of(row.summary.session.as_deref()?);
        let of_session = self
            .kept
            .iter()
            .filter(|(_, kept)| kept.preview.session == Some(session));
        let positions = of_session.filter_map(|(path, _)| library.row_of_path(path));
        let taps = positions.filter(|&position| library.rows[position].is_tap());
        Some(&library.rows[taps.min()?])
    }

    /// Drops the previews of the logs that have gone, and outdates those of the ones that have changed.
    pub fn forget_changed(&mut self, library: &Library) {
        self.kept.retain(|path, kept| {
            let Some(row) = library.row_of_path(path) else {
                return false;
            };
            let summary = &library.rows[row].summary;

            let change = kept
                .bytes
                .get_or_insert(summary.bytes)
                .abs_diff(summary.bytes);
            let is_large = summary.bytes > LARGE_LOG_BYTES;
            let overlooked = if is_large { summary.bytes / 20 } else { 0 };
            kept.is_outdated |= change > overlooked;
            !summary.is_deleted
        });
    }

    /// `rows` are positions in the library, the selected one first.
    pub fn want(&mut self, rows: Vec<usize>, library: &Library, context: &Context) {
        let summaries = rows.into_iter().map(|row| &library.rows[row].summary);
        let existing = summaries.filter(|summary| !summary.is_deleted);
        self.wanted = existing.map(|summary| summary.path.clone()).collect();
        self.start_readings(library, context);
    }

    pub fn poll(&mut self, library: &Library, context: &Context) {
        for mut reading in std::mem::take(&mut self.readings) {
            match reading.job.take() {
                Some(preview) => self.keep(reading.path, preview, library, context),
                None => self.readings.push(reading),
            }
        }
        self.start_readings(library, context);
    }

    fn keep(&mut self, path: PathBuf, preview: Preview, library: &Library, context: &Context) {
        if self.kept.len() >= MAX_KEPT {
            let unwanted = self.kept.extract_if(|path, _| !self.wanted.contains(path));
            context.jobs.discard(Vec::from_iter(unwanted));
        }

        let row = library.survey.as_ref().and(library.row_of_path(&path));
        let bytes = row.map(|row| library.rows[row].summary.bytes);
        self.kept.insert(
            path,
            Kept {
                bytes,
                is_outdated: false,
                preview,
            },
        );
    }

    fn start_readings(&mut self, library: &Library, context: &Context) {
        let Some((selected, others)) = self.wanted.split_first() else {
            self.readings.clear();
            return;
        };

        // The figures of all the rows come before the findings of any.
        let is_unread = |path: &&PathBuf| self.kept.get(*path).is_none_or(|kept| kept.is_outdated);
        let mut others = others.iter().filter(|path| *path != selected);
        let mut other = None;
        if library.survey.is_some() {
            other = others.find(is_unread);
        }
        let due = [
            (Some(selected).filter(is_unread), Urgency::Now),
            (other, Urgency::Progress),
        ];

        let is_due = |reading: &Reading| due.iter().any(|(path, _)| *path == Some(&reading.path));
        self.readings.retain(is_due);
        for (path, urgency) in due {
            if let Some(path) = path
                && !self.readings.iter().any(|reading| reading.path == *path)
            {
                self.readings.push(Reading::start(path, urgency, context));
            }
        }
    }
}

impl Reading {
    fn start(path: &Path, urgency: Urgency, context: &Context) -> Self {
        let resources = context.session.resources.clone();
        let log = path.to_owned();

        let job = context.jobs.start_reporting(move |reporter| {
            let preview = match load(&log, reporter) {
                Ok(_) if !reporter.is_wanted() => return,
                Ok(transcript) => Preview::of(&resources.catalog, &transcript),
                Err(error) => Preview {
                    error: Some(error.to_string()),
                    ..Preview::default()
                },
            };
            reporter.send(preview, urgency);
        });
        Self {
            path: path.to_owned(),
            job,
        }
    }
}

fn load(path: &Path, reporter: &Reporter<Preview>) -> Result<Transcript, ReadError> {
    let mut transcript = Transcript::read(&mut Loader::open_whole(path)?, |_, _| reporter.go_on())?;
    transcript.store = transcript.store.concealing(environment_secrets().clone());
    Ok(transcript)
}

impl Preview {
    fn of(catalog: &Catalog, transcript: &Transcript) -> Self {
        let conversation = &transcript.conversation;
        let head = conversation.head();

        let findings = check::findings(catalog, transcript);
        let report =
            ContextReport::of_transcript(catalog, transcript, head, Subjects::OfCostliest(0));
        let compactions = report
            .samples
            .iter()
            .filter(|sample| sample.follows_compaction);

        let lineage = conversation.lineage(head);
        let prompted = lineage.filter(|&turn| conversation.prompt_of(turn).is_some());
        let turns: Vec<TurnId> = prompted.collect();
        let latest = turns.iter().take(MAX_TURNS).rev();

        Self {
            turns: turns.len(),
            latest: latest
                .filter_map(|&turn| glimpse(transcript, turn))
                .collect(),
            samples: context::columns(&report.samples, MAX_SAMPLES),
            categories: context::legend(&report),
            session: conversation
                .exchanges()
                .iter()
                .find_map(|exchange| exchange.owner().session),
            compactions: compactions.count(),
            findings: findings.len(),
            first_finding: findings.into_iter().next().map(|finding| finding.cause),
            error: None,
        }
    }
}

fn glimpse(transcript: &Transcript, turn: TurnId) -> Option<Glimpse> {
    let conversation = &transcript.conversation;
    let prompt = conversation.gist(conversation.prompt_of(turn)?, &transcript.store)?;

    let answer = last_answer(conversation, turn).and_then(|entry| {
        let block = conversation[entry].start_of_json(ANSWER_BYTES, &transcript.store);
        let text = json::text_field(&block.ok()?, "text")?.into_owned();
        // Code would cost the frame its highlighting, and says little in three lines.
        text.split("```").next().map(str::to_owned)
    });
    Some(Glimpse {
        prompt,
        answer: answer.unwrap_or_default(),
    })
}

fn last_answer(conversation: &Conversation, turn: TurnId) -> Option<EntryId> {
    let mut entries = conversation[turn].entries.iter().copied();
    entries.rfind(|&id| {
        conversation[id].role == Role::Assistant && conversation[id].kind() == Kind::Text
    })
}
