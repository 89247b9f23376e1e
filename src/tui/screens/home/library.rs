//! All the conversations that Home knows of, which its views share.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use jiff::civil::Date;

use super::progress::Progress;
use crate::analysis::conversations::{self, ConversationSummary};
use crate::analysis::period::Period;
use crate::chat::resume::TAP_PREFIX;
use crate::config::Resources;
use crate::history;
use crate::model::Digest;
use crate::session::{Detail, Survey, project_name};
use crate::text::{Face, Line, ThemeColor, width_of};
use crate::transcript::read::discover;

/// So much of a file's name tells conversations with no title apart.
const ID_CHARACTERS: usize = 8;

/// A conversation, with what is worked out once so that keys stay quick.
pub struct Row {
    pub summary: ConversationSummary,
    pub lowercase_title: String,
    pub first_day: Option<Date>,
    pub last_day: Option<Date>,
}

impl Row {
    /// Its title, or else what is known of it, in another style.
    pub fn title(&self) -> Line {
        let summary = &self.summary;
        let id: String = discover::stem(&summary.path)
            .chars()
            .take(ID_CHARACTERS)
            .collect();

        if summary.is_deleted {
            let style = ThemeColor::Muted.with(Face::ITALIC);
            return Line::new(format!("deleted log {id}"), style);
        }

        let kind = Line::new(if self.is_tap() { "tap · " } else { "" }, ThemeColor::Tool);
        match &summary.title {
            Some(title) => kind.and(title, ThemeColor::Text),
            None => kind.and(format!("untitled {id}"), ThemeColor::Muted),
        }
    }

    /// Whether the tap recorded it, from another program's traffic.
    pub fn is_tap(&self) -> bool {
        let name = self.summary.path.file_name().unwrap_or_default();
        name.as_encoded_bytes().starts_with(TAP_PREFIX.as_bytes())
    }

    pub fn project_name(&self) -> &str {
        project_name(self.summary.project.as_deref().unwrap_or_default())
    }

    /// Its latest executor and advisor, such as `sonnet-5 + opus-4-8`.
    pub fn models(&self, resources: &Resources) -> String {
        let Some(latest) = &self.summary.latest else {
            return String::new();
        };
        let models = latest.model.iter().chain(&latest.advisor);
        let names: Vec<_> = models.map(|model| resources.catalog.short(model)).collect();
        names.join(" + ")
    }
}

/// Every conversation, the newest first.
#[derive(Default)]
pub struct Library {
    pub rows: Vec<Row>,
    /// `None` while the rows are only those of the first frame, which have no figures.
    pub survey: Option<Arc<Survey>>,
    /// That of the longest name of a project.
    pub project_width: usize,
    by_id: HashMap<String, usize>,
    by_path: HashMap<PathBuf, usize>,
    by_session: HashMap<Digest, usize>,
}

impl Library {
    /// Reads whatever the history does not have yet.
    pub fn read(resources: &Resources, progress: &Progress) -> Self {
        let survey = history::survey(resources, Detail::Subtotals, progress);
        Self::of(conversations::of(&survey), Some(survey.into()), resources)
    }

    pub fn of(
        mut summaries: Vec<ConversationSummary>,
        survey: Option<Arc<Survey>>,
        resources: &Resources,
    ) -> Self {
        summaries.sort_by_key(|summary| std::cmp::Reverse(summary.ended));
        for folder in resources.folders.with_conversations() {
            name_through_links(&mut summaries, &folder);
        }

        let days = Period::all_time();
        let mut library = Self {
            survey,
            ..Self::default()
        };
        for (position, summary) in summaries.into_iter().enumerate() {
            library.by_id.insert(summary.id.clone(), position);
            library.by_path.insert(summary.path.clone(), position);
            if let Some(session) = summary.session.as_deref() {
                library.by_session.insert(Digest::of(session), position);
            }
            library.rows.push(Row {
                lowercase_title: summary.title.as_deref().unwrap_or_default().to_lowercase(),
                first_day: summary.started.map(|at| days.date(at)),
                last_day: summary.ended.map(|at| days.date(at)),
                summary,
            });
        }

        let widths = library.rows.iter().map(|row| width_of(row.project_name()));
        library.project_width = widths.max().unwrap_or(0);
        library
    }

    pub fn row_of_id(&self, id: &str) -> Option<usize> {
        self.by_id.get(id).copied()
    }

    pub fn row_of_path(&self, path: &Path) -> Option<usize> {
        self.by_path.get(path).copied()
    }

    /// Claude Code's own log of a session.
    pub fn row_of_session(&self, session: Digest) -> Option<usize> {
        self.by_session.get(&session).copied()
    }

    pub fn set_title(&mut self, path: &Path, title: String) {
        if let Some(position) = self.row_of_path(path) {
            let row = &mut self.rows[position];
            row.lowercase_title = title.to_lowercase();
            row.summary.title = Some(title);
        }
    }
}

/// A survey resolves links, and the rest of the program knows a journal by the folder that it was given.
fn name_through_links(summaries: &mut [ConversationSummary], folder: &Path) {
    let resolved = discover::resolved(folder);
    if resolved == folder {
        return;
    }

    for summary in summaries {
        if let Ok(inside) = summary.path.strip_prefix(&resolved) {
            summary.path = folder.join(inside);
        }
    }
}
