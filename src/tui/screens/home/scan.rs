//! The jobs that go through all conversations: summing each up, and searching their texts.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use crate::catalog::Catalog;
use crate::config::Resources;
use crate::cost::{Amount, Ledger};
use crate::model::Conversation;
use crate::transcript::Transcript;
use crate::transcript::read::discover::{self, Found};
use crate::transcript::search::{self, Query};
use crate::tui::jobs::{Reporter, Urgency};

const MAX_BATCH_FILES: usize = 256;

/// What the list says of a conversation.
#[derive(Debug, Default)]
pub struct Summary {
    pub title: String,
    pub project: String,
    pub models: String,
    pub advisor_calls: i32,
    pub cost: String,
}

/// What a job found out about the file with this index.
pub struct ForFile<T> {
    pub index: usize,
    pub value: T,
}

/// A report of the job that lists the conversations.
pub enum ScanReport {
    /// Newest first. This comes before any summary.
    Files(Arc<[Found]>),
    Summaries(Vec<ForFile<Summary>>),
}

/// A report of the job that searches them.
pub enum Searching {
    Snippets(Vec<ForFile<String>>),
    Done,
}

pub fn list(resources: &Resources, reporter: &Reporter<ScanReport>) {
    let folders = resources.folders.with_conversations();
    let files: Arc<[Found]> = discover::conversations(&folders).into();
    reporter.send(ScanReport::Files(files.clone()), Urgency::Now);

    let summaries = in_batches(&files, |path| Some(summarise(&resources.catalog, path)));
    for batch in summaries {
        reporter.send(ScanReport::Summaries(batch), Urgency::Progress);
        if !reporter.is_wanted() {
            return;
        }
    }
}

pub fn search(files: &[Found], query: &Query, reporter: &Reporter<Searching>) {
    for batch in in_batches(files, |path| first_match(path, query, reporter)) {
        if !reporter.is_wanted() {
            return;
        }
        if !batch.is_empty() {
            reporter.send(Searching::Snippets(batch), Urgency::Now);
        }
    }
    reporter.send(Searching::Done, Urgency::Now);
}

/// Works through the files on all cores. The first batches are small, so that the top rows fill quickly.
fn in_batches<T: Send>(
    files: &[Found],
    work: impl Fn(&Path) -> Option<T> + Sync,
) -> impl Iterator<Item = Vec<ForFile<T>>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        if start == files.len() {
            return None;
        }

        let size = (start / 4)
            .min(MAX_BATCH_FILES)
            .max(rayon::current_num_threads());
        let batch = start..files.len().min(start + size);
        start = batch.end;

        let results = batch.into_par_iter().with_max_len(1).filter_map(|index| {
            let value = work(&files[index].path)?;
            Some(ForFile { index, value })
        });
        Some(results.collect())
    })
}

pub fn name_of(path: &Path) -> String {
    path.file_stem().unwrap_or_default().display().to_string()
}

fn summarise(catalog: &Catalog, path: &Path) -> Summary {
    let Ok(transcript) = Transcript::load_costs(path) else {
        return Summary {
            title: format!("(not a transcript) {}", name_of(path)),
            ..Summary::default()
        };
    };
    let conversation = &transcript.conversation;

    let ledger = Ledger::of(catalog, conversation);
    let total = ledger.total();
    let cost = if total.total() == Amount::default() {
        String::new()
    } else {
        total.headline()
    };

    let title = transcript.title();
    Summary {
        title: title.unwrap_or_else(|| format!("(no prompt) {}", name_of(path))),
        project: project_name(conversation).unwrap_or_default().to_owned(),
        models: latest_models(catalog, conversation).join("+"),
        advisor_calls: total.advisor_calls,
        cost,
    }
}

/// The last part of the project's folder, which may be a path of another system.
fn project_name(conversation: &Conversation) -> Option<&str> {
    let folder = conversation.facts.project.as_deref()?;
    folder.rsplit(['/', '\\']).find(|part| !part.is_empty())
}

/// The executor and the advisor of the last response.
fn latest_models<'a>(catalog: &'a Catalog, conversation: &'a Conversation) -> Vec<&'a str> {
    let mut exchanges = conversation.exchanges().iter();
    let Some(last) = exchanges.rfind(|exchange| exchange.model().is_some()) else {
        return Vec::new();
    };

    let models = last.model().into_iter().chain(&last.advisor);
    models.map(|model| catalog.short(model)).collect()
}

/// Reads a file only as far as its first match, and returns the words around that.
fn first_match(path: &Path, query: &Query, reporter: &Reporter<Searching>) -> Option<String> {
    let mut snippet = None;
    let searched = search::hits_in(path, query, |hits| {
        snippet = hits.into_iter().next().map(|hit| hit.snippet.text);
        if snippet.is_none() && reporter.is_wanted() {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    });
    searched.ok()?;
    snippet
}
