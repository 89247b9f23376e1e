//! The list of conversations. Rows show as soon as the files are found, and get their figures later.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use ratatui::layout::Rect;

use super::rows;
use super::scan::{self, ForFile, ScanReport, Searching, Summary};
use crate::present::{muted, note};
use crate::text::{Face, Line, ThemeColor, figures};
use crate::transcript::read::discover::Found;
use crate::transcript::search::Query;
use crate::tui::component::Context;
use crate::tui::input::Input;
use crate::tui::jobs::{JobHandle, Jobs};
use crate::tui::widgets::canvas::{self, Canvas};
use crate::tui::widgets::field::{self, Field};
use crate::tui::widgets::list::{ListAction, ListCursor, fuzzy};

/// A shorter text narrows by titles alone.
const MIN_SEARCH_CHARACTERS: usize = 2;

/// The conversation at the cursor.
pub struct Chosen {
    pub path: PathBuf,
    pub title: String,
}

/// A search of the conversations' texts.
struct TextSearch {
    query: Query,
    /// `None` once it has ended.
    job: Option<JobHandle<Searching>>,
    snippets: HashMap<usize, String>,
}

/// Every conversation that was found, narrowed by what is typed. Files are named by their index.
pub struct ConversationList {
    listing: JobHandle<ScanReport>,
    files: Option<Arc<[Found]>>,
    summaries: HashMap<usize, Summary>,
    deleted: HashSet<usize>,
    field: Field,
    search: Option<TextSearch>,
    shown: Vec<usize>,
    /// Whether `shown` has to be worked out again.
    is_stale: bool,
    cursor: ListCursor,
}

impl ConversationList {
    pub fn new(context: &Context) -> Self {
        let resources = context.session.resources.clone();
        let list = move |reporter: &_| scan::list(&resources, reporter);

        Self {
            listing: context.jobs.start_reporting(list),
            files: None,
            summaries: HashMap::default(),
            deleted: HashSet::default(),
            field: Field::default(),
            search: None,
            shown: Vec::new(),
            is_stale: false,
            cursor: ListCursor::default(),
        }
    }

    pub fn has_files(&self) -> bool {
        self.files.is_some()
    }

    fn files(&self) -> &[Found] {
        self.files.as_deref().unwrap_or_default()
    }

    fn typed(&self) -> &str {
        self.field.text().trim()
    }

    fn title(&self, index: usize) -> &str {
        let summary = self.summaries.get(&index);
        summary.map_or("", |summary| &summary.title)
    }

    fn is_searching(&self) -> bool {
        let search = self.search.as_ref();
        search.is_some_and(|search| search.job.is_some())
    }

    /// Takes in what the listing and the search have found since the last call.
    pub fn poll(&mut self, jobs: &Jobs) {
        match self.listing.take() {
            Some(ScanReport::Files(files)) => {
                self.files = Some(files);
                self.narrow(jobs);
            }
            Some(ScanReport::Summaries(summaries)) => {
                for ForFile { index, value } in summaries {
                    self.summaries.insert(index, value);
                }
                self.is_stale |= !self.typed().is_empty();
            }
            None => {}
        }

        let Some(search) = &mut self.search else {
            return;
        };
        match search.job.as_mut().and_then(JobHandle::take) {
            Some(Searching::Snippets(snippets)) => {
                for ForFile { index, value } in snippets {
                    search.snippets.insert(index, value);
                }
                self.is_stale = true;
            }
            Some(Searching::Done) => search.job = None,
            None => {}
        }
    }

    /// Returns true if the user chose the conversation that is now at the cursor.
    pub fn on_input(&mut self, input: &Input, jobs: &Jobs) -> bool {
        self.refresh();
        match ListAction::of_input(input) {
            ListAction::Choose => return true,
            ListAction::Click(at) => return self.cursor.click(at, self.shown.len()),
            ListAction::Move(motion) => self.cursor.apply(motion, self.shown.len()),
            ListAction::Narrow => {
                if self.field.edit(input) {
                    self.narrow(jobs);
                }
            }
        }
        false
    }

    /// Starts again for what has been typed.
    fn narrow(&mut self, jobs: &Jobs) {
        self.search = self.start_search(jobs);
        self.cursor.select(0);
        self.is_stale = true;
    }

    fn start_search(&self, jobs: &Jobs) -> Option<TextSearch> {
        if self.typed().chars().count() < MIN_SEARCH_CHARACTERS {
            return None;
        }
        let query = Query::new(self.typed())?;
        let files = self.files.clone()?;

        let sought = query.clone();
        let job = jobs.start_reporting(move |reporter| scan::search(&files, &sought, reporter));
        Some(TextSearch {
            query,
            job: Some(job),
            snippets: HashMap::default(),
        })
    }

    /// Rebuilds the list, if it is stale.
    ///
    /// A cursor that the user has moved stays on its conversation.
    fn refresh(&mut self) {
        if !std::mem::take(&mut self.is_stale) {
            return;
        }

        let row = self.cursor.index();
        let file = self.shown.get(row).copied();
        self.shown = self.matches();

        if row > 0
            && let Some(row) = self.shown.iter().position(|&other| Some(other) == file)
        {
            self.cursor.select(row);
        }
    }

    /// The files whose titles match, and then those whose texts do, newest first.
    fn matches(&self) -> Vec<usize> {
        let all = 0..self.files().len();
        let mut matches: Vec<usize> = if self.typed().is_empty() {
            all.clone().collect()
        } else {
            fuzzy(self.typed(), all.clone().map(|index| self.title(index)))
        };

        if let Some(search) = &self.search {
            let by_title: HashSet<usize> = matches.iter().copied().collect();
            let by_text = all.filter(|index| search.snippets.contains_key(index));
            matches.extend(by_text.filter(|index| !by_title.contains(index)));
        }

        matches.retain(|index| !self.deleted.contains(index));
        matches
    }

    pub fn chosen(&mut self) -> Option<Chosen> {
        self.refresh();
        let index = *self.shown.get(self.cursor.index())?;
        Some(Chosen {
            path: self.files()[index].path.clone(),
            title: self.title(index).to_owned(),
        })
    }

    fn index_of(&self, path: &Path) -> Option<usize> {
        self.files().iter().position(|file| file.path == path)
    }

    pub fn set_title(&mut self, path: &Path, title: String) {
        if let Some(index) = self.index_of(path) {
            self.summaries.entry(index).or_default().title = title;
            self.is_stale = true;
        }
    }

    pub fn remove(&mut self, path: &Path) {
        if let Some(index) = self.index_of(path) {
            self.deleted.insert(index);
            self.is_stale = true;
        }
    }

    /// Such as "reading 40% 12 of 30".
    pub fn status(&mut self) -> String {
        self.refresh();
        let found = self.files().len();
        let count = format!("{} of {}", self.shown.len(), found - self.deleted.len());

        if self.is_searching() {
            format!("searching… {count}")
        } else if self.summaries.len() < found {
            let percent = figures::percent(self.summaries.len() as f64 / found as f64);
            format!("reading {percent} {count}")
        } else {
            count
        }
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, context: &Context) {
        self.refresh();
        let width = canvas::width(area);

        let placeholder = "type to search titles and text";
        self.field
            .draw(canvas, canvas::row(area, 0), field::MARKER, placeholder);
        canvas.line(canvas::row(area, 2), rows::headings(width));

        let list = canvas::rows_from(area, 3);
        let files = self.files.as_deref().unwrap_or_default();
        let row_height = if self.search.is_some() { 2 } else { 1 };
        let lines_of = |row: usize| {
            let index = self.shown[row];
            let summary = self.summaries.get(&index);
            let mut lines = vec![rows::row(&files[index], summary, context.now, width)];
            if let Some(search) = &self.search {
                lines.extend(search.snippet_line(index, width));
            }
            lines
        };
        self.cursor
            .draw_tall(canvas, list, self.shown.len(), row_height, lines_of);

        if self.shown.is_empty() && self.has_files() && !self.is_searching() {
            canvas.text(list, note(self.advice(), width));
        }
    }

    fn advice(&self) -> &'static str {
        if self.files().is_empty() {
            "No conversations yet. Run `counsel` to start one, or `counsel FILE` to open a transcript."
        } else {
            "Nothing matches. Backspace widens the search."
        }
    }
}

impl TextSearch {
    fn snippet_line(&self, index: usize, width: usize) -> Option<Line> {
        let snippet = self.snippets.get(&index)?;
        let line = muted(format!("  {snippet}")).clipped(width);

        let style = ThemeColor::Warning.with(Face::REVERSED);
        Some(line.marked(self.query.matches(line.text()), style))
    }
}
