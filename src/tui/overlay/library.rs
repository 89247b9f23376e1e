//! The list of saved conversations. Rows show as soon as the files are found, and get their figures later.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use ratatui::layout::Rect;

use super::picker::{Cursor, draw_input, fuzzy};
use crate::catalog::Catalog;
use crate::cost::{Amount, Ledger};
use crate::present::muted;
use crate::text::{Face, Line, ThemeColor, figures};
use crate::transcript::Transcript;
use crate::transcript::read::discover::Found;
use crate::transcript::search::Query;
use crate::tui::canvas::{self, Canvas, Labels};
use crate::tui::editor::Editor;
use crate::tui::tasks::{Lease, Report, Task};

#[derive(Debug, Default)]
pub struct Summary {
    pub title: String,
    project: String,
    models: String,
    advisor_calls: i32,
    cost: String,
}

impl Summary {
    pub fn of(catalog: &Catalog, path: &Path) -> Self {
        let Ok(transcript) = Transcript::load_costs(path) else {
            return Self {
                title: format!("(not a transcript) {}", name_of(path)),
                ..Self::default()
            };
        };
        let (conversation, total) = (
            &transcript.conversation,
            *Ledger::of(catalog, &transcript.conversation).total(),
        );
        let last = conversation
            .exchanges()
            .iter()
            .rfind(|exchange| exchange.model().is_some());
        let models = last
            .into_iter()
            .flat_map(|last| last.model().into_iter().chain(&last.advisor))
            .map(|model| catalog.short(model));
        Self {
            title: transcript
                .title()
                .unwrap_or_else(|| format!("(no prompt) {}", name_of(path))),
            project: conversation
                .facts
                .project
                .as_deref()
                .and_then(|folder| folder.rsplit(['/', '\\']).find(|part| !part.is_empty()))
                .unwrap_or_default()
                .to_owned(),
            models: models.collect::<Vec<_>>().join("+"),
            advisor_calls: total.advisor_calls,
            cost: if total.total() == Amount::default() {
                String::new()
            } else {
                total.headline()
            },
        }
    }
}

fn name_of(path: &Path) -> String {
    path.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

#[derive(Default)]
pub struct Library {
    pub lease: Lease,
    pub input: Editor,
    pub cursor: Cursor,
    files: Option<Arc<[Found]>>,
    summaries: HashMap<usize, Summary>,
    deleted: HashSet<usize>,
    /// The text search, which is running while it has a lease.
    search: Option<(Query, Option<Lease>)>,
    snippets: HashMap<usize, String>,
    shown: Vec<usize>,
    is_stale: bool,
}

impl Library {
    pub fn len(&mut self) -> usize {
        self.refresh();
        self.shown.len()
    }

    /// Starts again for what has been typed, and returns the text search to run.
    pub fn narrow(&mut self) -> Option<(&Lease, Task)> {
        let text = self.input.text().trim();
        self.search = Query::new(text)
            .filter(|_| text.chars().count() >= 2)
            .map(|query| (query, Some(Lease::default())));
        (self.snippets, self.cursor.index, self.shown, self.is_stale) =
            (HashMap::default(), 0, Vec::new(), true);
        let ((query, lease), files) = self.search.as_ref().zip(self.files.clone())?;
        Some((
            lease.as_ref()?,
            Task::SearchFiles {
                query: query.clone(),
                files,
            },
        ))
    }

    pub fn hear(&mut self, report: Report) {
        match report {
            Report::Listed(files) => self.files = Some(files),
            Report::Summaries(summaries) => self.summaries.extend(summaries),
            Report::Snippets(snippets) if snippets.is_empty() => {
                self.search.iter_mut().for_each(|search| search.1 = None)
            }
            Report::Snippets(snippets) => self.snippets.extend(snippets),
            _ => {}
        }
        self.is_stale |= self.shown.is_empty() || !self.input.text().is_empty();
    }

    /// Titles that match come first, then texts, newest first. The cursor stays on its conversation.
    fn refresh(&mut self) {
        let Some(files) = self
            .files
            .as_ref()
            .filter(|_| std::mem::take(&mut self.is_stale))
        else {
            return;
        };
        let current = self
            .shown
            .get(self.cursor.index)
            .copied()
            .filter(|_| self.cursor.index > 0);
        let titles = (0..files.len()).map(|index| {
            self.summaries
                .get(&index)
                .map_or("", |summary| summary.title.as_str())
        });
        self.shown = if self.input.text().trim().is_empty() {
            (0..files.len()).collect()
        } else {
            fuzzy(self.input.text().trim(), titles)
        };
        let by_title: HashSet<_> = self.shown.iter().copied().collect();
        self.shown.extend(
            (0..files.len())
                .filter(|index| self.snippets.contains_key(index) && !by_title.contains(index)),
        );
        self.shown.retain(|index| !self.deleted.contains(index));
        self.cursor.index = self
            .shown
            .iter()
            .position(|&index| Some(index) == current)
            .unwrap_or(self.cursor.index);
    }

    /// The conversation at the cursor: its file and its title.
    pub fn chosen(&mut self) -> Option<(&Path, &str)> {
        self.refresh();
        let index = *self.shown.get(self.cursor.index)?;
        Some((
            &self.files.as_ref()?[index].path,
            self.summaries
                .get(&index)
                .map_or("", |summary| &summary.title),
        ))
    }

    /// Shows a new title, or with none, that the file is gone.
    pub fn changed(&mut self, path: &Path, title: Option<&str>) {
        let Some(index) = self
            .files
            .iter()
            .flat_map(|files| files.iter())
            .position(|file| file.path == path)
        else {
            return;
        };
        match title {
            Some(title) => self.summaries.entry(index).or_default().title = title.to_owned(),
            None => drop(self.deleted.insert(index)),
        }
        self.is_stale = true;
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect) {
        self.refresh();
        let (inside, files) = (
            canvas::inside(area),
            self.files.clone().unwrap_or_else(|| Arc::new([])),
        );
        let is_searching = self
            .search
            .as_ref()
            .is_some_and(|search| search.1.is_some());
        let progress = match self.summaries.len() {
            _ if is_searching => "searching… ".to_owned(),
            read if read < files.len() => format!(
                "reading {} ",
                figures::percent(read as f64 / files.len() as f64)
            ),
            _ => String::new(),
        };
        let corner = muted(format!(
            "{progress}{} of {}",
            self.shown.len(),
            files.len() - self.deleted.len()
        ));
        let foot = muted("enter open · ctrl+r resume · F2 rename · ctrl+x delete · esc close");
        canvas.frame(
            area,
            ThemeColor::Accent,
            Labels {
                title: Line::new("Conversations", ThemeColor::Text.bold()),
                corner,
                foot,
            },
        );
        draw_input(
            canvas,
            canvas::row(inside, 0),
            "› ",
            &mut self.input,
            "type to search titles and text",
        );
        let width = canvas::size(inside).0;
        canvas.text(
            canvas::row(inside, 2),
            vec![columns(
                ["title", "project", "date", "models", "calls", "cost"].map(muted),
                width,
            )],
        );
        let list = Rect {
            y: inside.y + 3,
            height: inside.height.saturating_sub(3),
            ..inside
        };
        let snippet = |index: &usize| {
            let (snippet, (query, _)) = self.snippets.get(index).zip(self.search.as_ref())?;
            let line = muted(format!("  {snippet}")).clipped(width);
            Some(line.marked(
                query.matches(line.text()),
                ThemeColor::Warning.with(Face::REVERSED),
            ))
        };
        let row_height = if self.search.is_some() { 2 } else { 1 };
        self.cursor
            .draw_tall(canvas, list, self.shown.len(), row_height, |row| {
                let index = self.shown[row];
                std::iter::once(describe(&files[index], self.summaries.get(&index), width))
                    .chain(snippet(&index))
                    .collect()
            });
        if self.shown.is_empty() && self.files.is_some() && !is_searching {
            let advice = match files.is_empty() {
                true => {
                    "No conversations yet. Run `counsel` to start one, or `counsel FILE` to open a transcript."
                }
                false => "Nothing matches. Backspace widens the search.",
            };
            canvas.text(list, muted(advice).wrapped(width));
        }
    }
}

/// The project and the models give way on a narrow screen.
fn columns([title, project, date, models, calls, cost]: [Line; 6], width: usize) -> Line {
    let column = |line: Line, size: usize, from_width| {
        if width >= from_width {
            line.padded(size).and("  ", ThemeColor::Text)
        } else {
            Line::default()
        }
    };
    let rest = muted(" ")
        .then(&column(project, 14, 70))
        .then(&column(date, 12, 0))
        .then(&column(models, 20, 100));
    title.spread(
        &rest
            .then(&calls.padded(5))
            .then(&Line::default().spread(&cost, 9)),
        width,
    )
}

fn describe(file: &Found, summary: Option<&Summary>, width: usize) -> Line {
    const HALF_A_YEAR: Duration = Duration::from_secs(182 * 24 * 3600);
    let is_recent = file.modified.elapsed().unwrap_or_default() < HALF_A_YEAR;
    let date = muted(figures::local_time(
        file.modified.into(),
        if is_recent { "%b %d %H:%M" } else { "%Y-%m-%d" },
    ));
    let Some(Summary {
        title,
        project,
        models,
        advisor_calls,
        cost,
    }) = summary
    else {
        return columns(
            [
                muted(name_of(&file.path)),
                muted(""),
                date,
                muted(""),
                muted(""),
                muted("…"),
            ],
            width,
        );
    };
    let calls = Line::new(
        if *advisor_calls > 0 {
            format!("◆ {advisor_calls}")
        } else {
            String::new()
        },
        ThemeColor::Advisor,
    );
    columns(
        [
            Line::new(title, ThemeColor::Text),
            muted(project),
            date,
            muted(models),
            calls,
            Line::new(cost, ThemeColor::Text),
        ],
        width,
    )
}
