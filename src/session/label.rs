//! What reports say of a file, apart from its money.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::api::endpoint::environment_secrets;
use crate::catalog::Caching;
use crate::model::secrets::MASK;
use crate::model::{Conversation, Exchange, Fact};
use crate::timestamp::Timestamp;
use crate::transcript::read::discover;
use crate::transcript::{Format, Transcript};

const MAX_TITLE_CHARACTERS: usize = 200;

/// What to call a file in a report. Its title is stored apart, since it does not outlive the file.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Label {
    #[serde(skip)]
    pub path: PathBuf,
    /// The same for a log and for its sub-agents' logs.
    pub conversation: String,
    /// The id that Claude Code resumes it by.
    pub session: Option<String>,
    #[serde(skip)]
    pub title: Option<String>,
    pub title_was_chosen: bool,
    pub project: Option<String>,
    pub content: FileContent,
    pub bytes: u64,
    pub started: Option<Timestamp>,
    pub ended: Option<Timestamp>,
    pub latest: Option<LatestResponse>,
    /// Only the history still knows of it.
    #[serde(skip)]
    pub is_deleted: bool,
}

/// What a file turned out to hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Hash, Deserialize, Serialize)]
pub enum FileContent {
    /// An empty file has no format.
    Transcript(Option<Format>),
    /// It may have held usage.
    #[default]
    Unreadable,
    SomethingElse,
}

/// Where a conversation stood at its latest response.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct LatestResponse {
    pub at: Option<Timestamp>,
    pub model: Option<Arc<str>>,
    pub advisor: Option<Arc<str>>,
    /// The prompt of its last iteration.
    pub context_tokens: u64,
    /// That of the latest write to the cache.
    pub cache_lifetime: Option<Duration>,
}

impl Label {
    /// The label of a file whose content is not known.
    pub fn of_path(path: &Path) -> Self {
        // A sub-agent's file lies in a folder that is named after its session.
        let own_folder = path
            .ancestors()
            .find(|folder| folder.ends_with("subagents"));
        let session = own_folder.and_then(|folder| folder.parent()?.file_name());

        Self {
            path: path.to_owned(),
            conversation: session
                .unwrap_or(path.as_os_str())
                .to_string_lossy()
                .into_owned(),
            ..Self::default()
        }
    }

    pub fn of(path: &Path, transcript: &Transcript) -> Self {
        let conversation = &transcript.conversation;
        let facts = &conversation.facts;

        let mut label = Self::of_path(path);
        label.content = FileContent::Transcript(transcript.format);
        label.project = facts.project.as_deref().map(String::from);
        label.latest = LatestResponse::of(conversation);

        if let Some(session) = facts.session.as_deref() {
            label.conversation = session.to_owned();
            label.session = Some(session.to_owned());
        }
        if !discover::is_sub_agent_file(path) {
            label.title = transcript.title().as_deref().map(fit_to_keep);
            label.title_was_chosen = facts.title_was_chosen;
        }

        // Which other records are parsed depends on the job, so their times do not count.
        for entry in conversation.entries() {
            if entry.skeleton.opens_turn() {
                label.note_time(entry.at());
            }
        }
        for exchange in conversation.exchanges() {
            label.note_time(exchange.started());
        }
        label
    }

    fn note_time(&mut self, at: Option<Timestamp>) {
        self.started = self.started.into_iter().chain(at).min();
        self.ended = self.ended.max(at);
    }

    /// What a reading from a bookmark must be told of the lines before it.
    pub fn facts(&self) -> Vec<Fact> {
        let mut facts = Vec::new();
        if let Some(title) = self.title.as_deref() {
            facts.push(Fact::Title {
                text: title.into(),
                chosen: self.title_was_chosen,
            });
        }
        if let Some(project) = self.project.as_deref() {
            facts.push(Fact::Project(project.into()));
        }
        if let Some(session) = self.session.as_deref() {
            facts.push(Fact::Session(session.into()));
        }
        facts
    }

    /// Completes the label of a reading from a bookmark.
    pub fn continuing(mut self, earlier: Self) -> Self {
        self.note_time(earlier.started);
        self.note_time(earlier.ended);

        match (&mut self.latest, earlier.latest) {
            (Some(latest), Some(earlier)) => {
                latest.cache_lifetime = latest.cache_lifetime.or(earlier.cache_lifetime);
            }
            (None, earlier) => self.latest = earlier,
            (Some(_), None) => {}
        }
        self
    }
}

impl LatestResponse {
    fn of(conversation: &Conversation) -> Option<Self> {
        let is_main = |exchange: &&Exchange| {
            let thread = &conversation[conversation[exchange.turn].thread];
            !thread.is_sub_agent && !thread.is_side_request() && exchange.has_usage()
        };
        let responses = conversation.exchanges().iter().rev().filter(is_main);

        let mut iterations = responses
            .clone()
            .flat_map(|exchange| exchange.iterations().to_vec().into_iter().rev())
            .filter(|iteration| iteration.is_executor());
        let context_tokens = iterations.clone().next()?.tokens.prompt();
        let write = iterations.find(|iteration| iteration.tokens.written() > 0);
        let caching = write.map(|write| match write.tokens.write_1h {
            0 => Caching::FiveMinutes,
            _ => Caching::OneHour,
        });

        let latest = responses.into_iter().next()?;
        Some(Self {
            at: latest.started(),
            model: latest.model().cloned(),
            advisor: latest.advisor().cloned(),
            context_tokens,
            cache_lifetime: caching.map(Caching::lifetime),
        })
    }
}

/// A title is often the start of a prompt, where people paste keys.
fn fit_to_keep(title: &str) -> String {
    static API_KEY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("sk-ant-[A-Za-z0-9_-]+").expect("a valid pattern"));

    let short: String = title.chars().take(MAX_TITLE_CHARACTERS).collect();
    let masked = environment_secrets().mask_fragments(&short);
    if !masked.contains("sk-ant-") {
        return masked;
    }
    API_KEY.replace_all(&masked, MASK).into_owned()
}
