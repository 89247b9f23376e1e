//! A survey as a list of conversations.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;

use crate::cost::{FileNumber, Subtotal, Sums};
use crate::session::{FileContent, Label, LatestResponse, Survey};
use crate::timestamp::Timestamp;
use crate::transcript::Format;
use crate::transcript::read::discover;

/// One conversation, with its sub-agents and every copy of its log.
#[derive(Clone, Debug, Default)]
pub struct ConversationSummary {
    /// What [`Survey::conversation_of`] gives for each of its files.
    pub id: String,
    /// The file to open.
    pub path: PathBuf,
    /// `None` for a file that cannot be read.
    pub format: Option<Format>,
    /// The id that Claude Code resumes it by.
    pub session: Option<String>,
    pub title: Option<String>,
    pub project: Option<String>,
    /// The git branches that it was on, the latest last.
    pub branches: Vec<Arc<str>>,
    /// Every model that it spent on, as its logs spell them.
    pub models: Vec<Arc<str>>,
    pub latest: Option<LatestResponse>,
    pub started: Option<Timestamp>,
    pub ended: Option<Timestamp>,
    pub sums: Sums,
    pub sub_agents: usize,
    /// The size of its files.
    pub bytes: u64,
    /// Its log is gone, and only the history knows of it.
    pub is_deleted: bool,
}

/// Newest first. Their totals add up to the survey's.
pub fn of(survey: &Survey) -> Vec<ConversationSummary> {
    let mut files = HashMap::<&str, Vec<(&FileNumber, &Label)>>::default();
    for (file, label) in &survey.labels {
        files
            .entry(&label.conversation)
            .or_default()
            .push((file, label));
    }

    let mut summaries = HashMap::default();
    for (id, files) in files {
        // The conversation's own log that still exists, and of several the newest.
        let main = files
            .iter()
            .max_by_key(|(file, label)| (fitness_to_open(label), *file));
        let Some((_, main)) = main else {
            continue;
        };

        let mut summary = ConversationSummary::of_main_file(main);
        for (_, label) in &files {
            summary.add_file(label);
        }
        summaries.insert(id, summary);
    }

    for subtotal in &survey.subtotals {
        if let Some(summary) = summaries.get_mut(survey.conversation_of(subtotal.file)) {
            summary.add_subtotal(subtotal);
        }
    }

    let mut summaries: Vec<_> = summaries.into_values().collect();
    summaries.retain(ConversationSummary::has_anything);
    summaries.sort_by(|one, other| {
        let by_time = Reverse(one.ended).cmp(&Reverse(other.ended));
        by_time.then_with(|| one.path.cmp(&other.path))
    });
    summaries
}

/// A stream, such as Cowork's audit of a task, tells less than the log of the same work.
fn fitness_to_open(label: &Label) -> impl Ord + use<> {
    let is_whole = !discover::is_sub_agent_file(&label.path);
    let is_a_log = label.content == FileContent::Transcript(Some(Format::ClaudeCode));
    (is_whole, !label.is_deleted, is_a_log)
}

impl ConversationSummary {
    fn of_main_file(label: &Label) -> Self {
        let format = match label.content {
            FileContent::Transcript(format) => format,
            FileContent::Unreadable | FileContent::SomethingElse => None,
        };

        Self {
            id: label.conversation.clone(),
            path: label.path.clone(),
            format,
            session: label.session.clone(),
            title: label.title.clone(),
            project: label.project.clone(),
            latest: label.latest.clone(),
            is_deleted: label.is_deleted,
            ..Self::default()
        }
    }

    fn add_file(&mut self, label: &Label) {
        self.started = self.started.into_iter().chain(label.started).min();
        self.ended = self.ended.max(label.ended);

        if label.is_deleted == self.is_deleted {
            self.bytes += label.bytes;
            self.sub_agents += usize::from(discover::stem(&label.path).starts_with("agent-"));
        }
    }

    fn add_subtotal(&mut self, subtotal: &Subtotal) {
        self.sums += subtotal.sums;

        if let Some(branch) = &subtotal.branch {
            self.branches.retain(|known| known != branch);
            self.branches.push(Arc::clone(branch));
        }
        for (model, sums) in &subtotal.models {
            if sums.tokens.total() > 0 && !self.models.contains(model) {
                self.models.push(Arc::clone(model));
            }
        }
    }

    /// Claude Code leaves logs that hold nothing but bookkeeping. A journal that goes on from a
    /// request has a title, and no time or response of its own yet.
    fn has_anything(&self) -> bool {
        let is_begun_journal = self.format == Some(Format::Journal) && self.title.is_some();
        is_begun_journal
            || self.ended.is_some()
            || self.sums.responses > 0
            || self.sums.total != Default::default()
    }
}
