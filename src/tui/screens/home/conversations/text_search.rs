//! Searching the text of every conversation, in the order of the list, while the user types.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use crate::transcript::search::{self, Hit, Query};
use crate::tui::jobs::{JobHandle, Jobs, Reporter, Urgency};

/// A shorter text narrows by titles alone.
const MIN_CHARACTERS: usize = 2;
/// So many hits fill a screen. Each is reported at once, and later ones in batches.
const FIRST_HITS: usize = 30;
const ROWS_PER_BATCH: usize = 64;

/// A conversation's first hit.
pub struct Located {
    /// The log itself, or one of its sub-agents'.
    pub path: PathBuf,
    pub hit: Hit,
}

/// What is known of the text of one conversation.
#[derive(Default)]
enum Verdict {
    #[default]
    Unsearched,
    NoHit,
    Hit(Box<Located>),
}

/// A conversation to search.
pub struct Candidate {
    pub row: usize,
    pub path: PathBuf,
}

struct Searched {
    row: usize,
    verdict: Verdict,
}

enum Report {
    Batch(Vec<Searched>),
    Done,
}

/// The search for one text.
#[derive(Default)]
pub struct TextSearch {
    text: String,
    /// By the position in the library.
    verdicts: Vec<Verdict>,
    job: Option<JobHandle<Report>>,
}

impl TextSearch {
    /// Searches those candidates that an earlier search has not settled.
    pub fn start(&mut self, text: &str, rows: usize, mut candidates: Vec<Candidate>, jobs: &Jobs) {
        self.keep_what_holds_for(text);
        self.verdicts.resize_with(rows, Verdict::default);
        self.job = None;

        if text.chars().count() < MIN_CHARACTERS {
            return;
        }
        candidates.retain(|candidate| self.is_unsearched(candidate.row));

        let text = text.to_owned();
        let search = move |reporter: &Reporter<Report>| {
            if let Some(query) = Query::new(&text) {
                search_all(&candidates, &query, reporter);
            }
            reporter.send(Report::Done, Urgency::Now);
        };
        self.job = Some(jobs.start_reporting(search));
    }

    /// What lacks a text also lacks any longer one, so each key has less to search than the last.
    fn keep_what_holds_for(&mut self, text: &str) {
        if text == self.text {
            return;
        }

        let is_longer = text.contains(&self.text);
        for verdict in &mut self.verdicts {
            if !(is_longer && matches!(verdict, Verdict::NoHit)) {
                *verdict = Verdict::Unsearched;
            }
        }
        self.text = text.to_owned();
    }

    /// Returns whether there are new hits.
    pub fn poll(&mut self) -> bool {
        let batch = match self.job.as_mut().and_then(JobHandle::take) {
            Some(Report::Batch(batch)) => batch,
            Some(Report::Done) => {
                self.job = None;
                return false;
            }
            None => return false,
        };

        let mut has_hits = false;
        for Searched { row, verdict } in batch {
            has_hits |= matches!(verdict, Verdict::Hit(_));
            self.verdicts[row] = verdict;
        }
        has_hits
    }

    pub fn is_running(&self) -> bool {
        self.job.is_some()
    }

    pub fn is_unsearched(&self, row: usize) -> bool {
        matches!(self.verdicts.get(row), None | Some(Verdict::Unsearched))
    }

    pub fn hit(&self, row: usize) -> Option<&Located> {
        match self.verdicts.get(row)? {
            Verdict::Hit(located) => Some(located),
            Verdict::Unsearched | Verdict::NoHit => None,
        }
    }
}

fn search_all(candidates: &[Candidate], query: &Query, reporter: &Reporter<Report>) {
    let search_one = |candidate: &Candidate, send: &dyn Fn(Searched) -> ControlFlow<()>| {
        let verdict = match in_conversation(&candidate.path, query, reporter) {
            Some(located) => Verdict::Hit(Box::new(located)),
            None => Verdict::NoHit,
        };
        let row = candidate.row;
        let _ = send(Searched { row, verdict });
    };

    let mut batch = Vec::new();
    let mut hits = 0;
    search::in_order(candidates, search_one, |searched| {
        let is_hit = matches!(searched.verdict, Verdict::Hit(_));
        hits += usize::from(is_hit);
        batch.push(searched);

        if is_hit && hits <= FIRST_HITS {
            reporter.send(Report::Batch(std::mem::take(&mut batch)), Urgency::Now);
        } else if batch.len() == ROWS_PER_BATCH {
            reporter.send(Report::Batch(std::mem::take(&mut batch)), Urgency::Progress);
        }
        reporter.go_on()
    });
    reporter.send(Report::Batch(batch), Urgency::Progress);
}

fn in_conversation(log: &Path, query: &Query, reporter: &Reporter<Report>) -> Option<Located> {
    let in_file = |path: &Path| {
        let mut first = None;
        // A file that cannot be read has no hit, and says why when it is opened.
        let _ = search::hits_in(path, query, |hits| {
            first = hits.into_iter().next();
            match first {
                Some(_) => ControlFlow::Break(()),
                None => reporter.go_on(),
            }
        });

        let path = path.to_owned();
        first.map(|hit| Located { path, hit })
    };

    in_file(log).or_else(|| {
        let sub_agents = search::sub_agent_logs(log);
        sub_agents.iter().find_map(|path| in_file(path))
    })
}
