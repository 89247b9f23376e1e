//! The costliest projects and conversations, with one cursor that runs through both.

use ratatui::layout::{Constraint, Layout, Position, Rect};

use super::library::Library;
use crate::analysis::rankings::Ranked;
use crate::cost::{Amount, Sums};
use crate::present::{cost_bar, heading, muted, plain};
use crate::session::project_name;
use crate::text::{Line, figures};
use crate::tui::motion::Motion;
use crate::tui::widgets::canvas::{self, Canvas};

/// On a narrower screen the conversations go below the projects.
const MIN_WIDTH_BESIDE: u16 = 96;
const COST_WIDTH: usize = 10;
const MAX_BAR_WIDTH: usize = 28;
const MIN_PROJECTS_HEIGHT: usize = 4;

/// A row of either table.
pub struct TableRow {
    name: Line,
    /// Shown beside the name, where there is room.
    remark: Line,
    sums: Sums,
}

/// Projects of the same name are told apart by the folders above them.
pub fn project_row(ranked: &Ranked, all: &[Ranked]) -> TableRow {
    let folder = ranked.key.as_str();
    let own_name = project_name(folder);
    let namesakes = all
        .iter()
        .filter(|other| project_name(&other.key) == own_name);

    let name = if folder.is_empty() {
        muted("no project")
    } else if namesakes.count() > 1 {
        let above = folder.rsplit_once(own_name).map_or("", |(above, _)| above);
        plain(own_name).then(&muted(format!(" in {}", project_name(above))))
    } else {
        plain(own_name)
    };
    TableRow {
        name,
        remark: Line::default(),
        sums: ranked.sums,
    }
}

pub fn conversation_row(ranked: &Ranked, library: &Library) -> TableRow {
    let row = library.row_of_id(&ranked.key).map(|row| &library.rows[row]);
    TableRow {
        name: row.map_or_else(|| muted(&ranked.key), |row| row.title()),
        remark: muted(row.map_or("", |row| row.project_name())),
        sums: ranked.sums,
    }
}

/// Where the two tables go.
pub struct TableAreas {
    projects: Rect,
    conversations: Rect,
}

impl TableAreas {
    pub fn within(area: Rect, project_count: usize) -> Self {
        let [projects, conversations] = if area.width >= MIN_WIDTH_BESIDE {
            let widths = [Constraint::Fill(1), Constraint::Fill(2)];
            Layout::horizontal(widths).spacing(4).areas(area)
        } else {
            let project_height = (project_count as u16 + 1).min(area.height / 2);
            Layout::vertical([Constraint::Length(project_height), Constraint::Fill(1)]).areas(area)
        };
        Self {
            projects,
            conversations,
        }
    }

    /// Room for a heading and so many models above the projects, if that leaves enough for those.
    pub fn take_room_for_models(&mut self, count: usize) -> Option<Rect> {
        let needed = count + 2;
        let is_beside = self.projects.y == self.conversations.y;
        if count == 0 || !is_beside || canvas::height(self.projects) < needed + MIN_PROJECTS_HEIGHT
        {
            return None;
        }

        let models = self.projects;
        self.projects = canvas::rows_from(models, needed);
        Some(models)
    }
}

/// A row by its table, and its position in that.
#[derive(Clone, Copy, PartialEq)]
pub enum Entry {
    Project(usize),
    Conversation(usize),
}

/// The cursor, and where the rows of the two tables were in the last frame.
pub struct Tables {
    cursor: Entry,
    /// The projects first.
    shown: Vec<(Entry, Rect)>,
}

impl Default for Tables {
    fn default() -> Self {
        Self {
            cursor: Entry::Project(0),
            shown: Vec::new(),
        }
    }
}

impl Tables {
    pub fn selected(&self) -> Entry {
        self.cursor
    }

    /// The cursor's place among the rows that are shown, or else the last row of its table.
    fn position(&self) -> Option<usize> {
        self.shown
            .iter()
            .rposition(|&(entry, _)| match (entry, self.cursor) {
                (Entry::Project(row), Entry::Project(cursor))
                | (Entry::Conversation(row), Entry::Conversation(cursor)) => row <= cursor,
                _ => false,
            })
    }

    pub fn move_cursor(&mut self, motion: Motion) {
        // A page leads from one table to the other.
        self.cursor = match (motion, self.position()) {
            (Motion::Pages(1..), _) => Entry::Conversation(0),
            (Motion::Pages(_), _) | (_, None) => Entry::Project(0),
            (_, Some(position)) => self.shown[motion.applied_to(position, self.shown.len(), 1)].0,
        };
    }

    /// Moves the cursor to a click. Returns whether it was there already.
    pub fn click(&mut self, at: Position) -> bool {
        let clicked = self.shown.iter().find(|(_, area)| area.contains(at));
        clicked.is_some_and(|&(entry, _)| std::mem::replace(&mut self.cursor, entry) == entry)
    }

    pub fn draw(
        &mut self,
        canvas: &mut Canvas,
        areas: TableAreas,
        projects: Vec<TableRow>,
        conversations: Vec<TableRow>,
    ) {
        let projects = draw_table(canvas, areas.projects, "Projects", &projects);
        let conversations =
            draw_table(canvas, areas.conversations, "Conversations", &conversations);
        self.shown = (0..).map(Entry::Project).zip(projects).collect();
        self.shown
            .extend((0..).map(Entry::Conversation).zip(conversations));

        if let Some(position) = self.position() {
            let (entry, row) = self.shown[position];
            self.cursor = entry;
            canvas.highlight(row, 0);
        }
    }
}

/// Returns where each row went, of those that fit.
fn draw_table(canvas: &mut Canvas, area: Rect, title: &str, rows: &[TableRow]) -> Vec<Rect> {
    let Some(costliest) = rows.first() else {
        return Vec::new();
    };
    let width = canvas::width(area);
    canvas.line(area, heading(title, width));

    let remarks = rows.iter().map(|row| row.remark.width());
    let remark_width = remarks.max().unwrap_or(0).min(width / 6);

    let mut areas = Vec::new();
    for (row, row_area) in rows.iter().zip(canvas::rows_from(area, 1).rows()) {
        canvas.line(
            row_area,
            row.line(costliest.sums.total, remark_width, width),
        );
        areas.push(row_area);
    }
    areas
}

impl TableRow {
    fn line(&self, costliest: Amount, remark_width: usize, width: usize) -> Line {
        let bar_width = (width / 5).min(MAX_BAR_WIDTH);
        let bar = cost_bar(self.sums.total, self.sums.advisor, costliest).line(bar_width);

        let remark = Line::spaces(1).then(&self.remark.clone().padded(remark_width));
        let cost = figures::point_aligned(self.sums.total);
        let cost = plain(format!(" {cost:>COST_WIDTH$} "));
        let name = Line::spaces(1).then(&self.name);
        name.spread(&remark.then(&cost).then(&bar), width)
    }
}
