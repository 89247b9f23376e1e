//! A view of a report, beside the list of the blocks that are behind its figures.

use std::sync::Arc;

use jiff::civil::Date;
use ratatui::layout::{Constraint, Layout, Position, Rect};

use super::choice::Choice;
use super::library::Library;
use super::period::{Recent, day_of, short_date};
use super::progress::Progress;
use super::report_pages::{Item, Page, PageSize, Reader, Report};
use super::worked_out::WorkedOut;
use crate::present::{MAX_REPORT_WIDTH, heading, muted};
use crate::text::{Line, ThemeColor};
use crate::tui::component::Context;
use crate::tui::jobs::{JobHandle, Jobs, take_result};
use crate::tui::motion::{Direction, Motion, page_lines};
use crate::tui::widgets::canvas::{self, Canvas};
use crate::tui::widgets::list::ListCursor;

/// A narrower screen shows either the report or the list.
const MIN_WIDTH_BESIDE: u16 = 112;
const MIN_LIST_WIDTH: u16 = 36;
const COST_WIDTH: usize = 10;
const MAX_DETAIL_HEIGHT: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Pane {
    Report,
    List,
}

#[derive(PartialEq)]
struct Question {
    recent: Recent,
    today: Date,
    size: PageSize,
}

/// The Advisor view or the Cache view. It reads the logs when it is first shown.
pub struct ReportView {
    read: Reader,
    /// The longest period that has been asked for.
    covers: Recent,
    reading: Option<JobHandle<Arc<dyn Report>>>,
    progress: Arc<Progress>,
    report: Option<Arc<dyn Report>>,
    /// The logs have changed since the reading began.
    is_outdated: bool,
    page: WorkedOut<Question, Page>,
    /// Until the user chooses, it is the list if both panes show.
    focus: Option<Pane>,
    /// The first line of the report that is in view.
    top: usize,
    cursor: ListCursor,
    /// From the last frame. One is empty on a narrow screen.
    report_area: Rect,
    list_area: Rect,
}

impl ReportView {
    pub fn new(read: Reader) -> Self {
        Self {
            read,
            covers: Recent::Week,
            reading: None,
            progress: Arc::default(),
            report: None,
            is_outdated: true,
            page: WorkedOut::default(),
            focus: None,
            top: 0,
            cursor: ListCursor::default(),
            report_area: Rect::default(),
            list_area: Rect::default(),
        }
    }

    /// The logs have changed.
    pub fn forget(&mut self, jobs: &Jobs) {
        let old = std::mem::replace(self, Self::new(self.read));
        jobs.discard(old.report);
    }

    /// The logs have grown. What is there stays on screen until they have been read again.
    pub fn outdate(&mut self) {
        self.is_outdated = true;
    }

    pub fn poll(&mut self, jobs: &Jobs) {
        if let Some(report) = take_result(&mut self.reading) {
            jobs.discard(self.report.replace(report));
            self.page.ask_again();
        }
        self.page.poll();
    }

    pub fn is_reading(&self) -> bool {
        self.reading.is_some()
    }

    pub fn is_working(&self) -> bool {
        self.page.is_working()
    }

    fn items(&self) -> &[Item] {
        self.page.answer().map_or(&[], |page| &page.items)
    }

    fn focused(&self) -> Pane {
        let shows_both = !self.report_area.is_empty() && !self.list_area.is_empty();
        if self.items().is_empty() {
            return Pane::Report;
        }
        match self.focus {
            Some(pane) => pane,
            None if shows_both => Pane::List,
            None => Pane::Report,
        }
    }

    pub fn focus(&mut self, direction: Direction) {
        self.focus = Some(match direction {
            Direction::Back => Pane::Report,
            Direction::Forward => Pane::List,
        });
    }

    /// `pointer` is where the wheel was turned.
    pub fn move_cursor(&mut self, motion: Motion, pointer: Option<Position>) {
        let pane = match pointer {
            Some(at) if self.list_area.contains(at) => Pane::List,
            Some(_) => Pane::Report,
            None => self.focused(),
        };
        if pane == Pane::List {
            self.cursor.apply(motion, self.items().len());
            return;
        }

        let page = page_lines(canvas::height(self.report_area));
        self.top = match motion {
            Motion::Lines(count) => self.top.saturating_add_signed(count),
            Motion::Pages(count) => self.top.saturating_add_signed(count * page),
            Motion::Start => 0,
            Motion::End => usize::MAX,
        };
    }

    /// Moves the focus and the cursor to a click. Returns whether they were there already.
    pub fn click(&mut self, at: Position) -> bool {
        if !self.list_area.contains(at) {
            self.focus = Some(Pane::Report);
            return false;
        }

        let was_at = (self.focused() == Pane::List).then(|| self.cursor.index());
        self.focus = Some(Pane::List);
        self.cursor.click(at, self.items().len()) && was_at == Some(self.cursor.index())
    }

    pub fn choice(&self, library: &Library) -> Option<Choice> {
        if self.focused() == Pane::Report {
            return None;
        }
        let item = self.items().get(self.cursor.index())?;
        Some(Choice::Conversation {
            row: library.row_of_id(&item.conversation)?,
            block: Some(item.block.clone()),
        })
    }

    /// Starts whatever job is needed next.
    fn catch_up(&mut self, recent: Recent, size: PageSize, context: &Context) {
        if recent > self.covers {
            self.forget(context.jobs);
            self.covers = recent;
        }

        let today = day_of(context.now);
        let resources = context.session.resources.clone();
        if self.is_outdated && self.reading.is_none() {
            self.is_outdated = false;
            self.progress = Arc::default();
            let read = self.read;
            let progress = self.progress.clone();
            let resources = resources.clone();
            let period = self.covers.calendar(today, None).period;
            self.reading = Some(
                context
                    .jobs
                    .start(move || read(&resources, &period, &progress)),
            );
        }
        let Some(report) = self.report.clone() else {
            return;
        };

        let question = Question {
            recent,
            today,
            size,
        };
        let work = move || report.page(&resources.catalog, &recent.calendar(today, None), size);
        self.page.ask(question, context.jobs, work);
    }

    pub fn draw(
        &mut self,
        canvas: &mut Canvas,
        area: Rect,
        library: &Library,
        recent: Recent,
        context: &Context,
    ) {
        let [report_area, rule, list_area] = divide(area);
        let size = PageSize {
            report: canvas::width(report_area),
            list: canvas::width(list_area),
            chart_height: canvas::height(area) / 5,
        };
        self.catch_up(recent, size, context);
        if self.page.answer().is_none() {
            canvas.line(canvas::row(area, 1), self.progress.line());
            return;
        }

        self.report_area = report_area;
        self.list_area = list_area;
        if self.items().is_empty() {
            self.list_area = Rect::default();
        } else if !rule.is_empty() {
            canvas.rule(rule);
        } else if self.focus == Some(Pane::List) {
            self.report_area = Rect::default();
        } else {
            self.list_area = Rect::default();
        }

        self.draw_report(canvas);
        if !self.list_area.is_empty() {
            self.draw_list(canvas, library, day_of(context.now));
        }
    }

    fn draw_report(&mut self, canvas: &mut Canvas) {
        let area = self.report_area;
        if area.is_empty() {
            return;
        }
        let Some(page) = self.page.answer() else {
            return;
        };

        let height = canvas::height(area);
        self.top = self.top.min(page.lines.len().saturating_sub(height));
        let mut lines: Vec<Line> = page
            .lines
            .iter()
            .skip(self.top)
            .take(height)
            .cloned()
            .collect();

        let below = page.lines.len() - self.top - lines.len();
        if below > 0
            && let Some(last) = lines.last_mut()
        {
            *last = Line::new(format!("↓ {} more lines", below + 1), ThemeColor::Accent);
        }
        canvas.text(area, lines);
    }

    fn draw_list(&mut self, canvas: &mut Canvas, library: &Library, today: Date) {
        let has_focus = self.focused() == Pane::List;
        let Some(page) = self.page.answer() else {
            return;
        };
        let area = self.list_area;
        let width = canvas::width(area);

        let tallest = page.items.iter().map(|item| item.detail.len()).max();
        let detail_height = tallest.unwrap_or(0).min(MAX_DETAIL_HEIGHT) as u16;
        let heights = [
            Constraint::Length(1),
            Constraint::Fill(1),
            Constraint::Length(1),
            Constraint::Length(detail_height.min(area.height / 3)),
        ];
        let [title, rows, rule, detail] = Layout::vertical(heights).areas(area);

        canvas.line(title, heading(&page.list_title, width));
        let lines_of = |index: usize| item_lines(&page.items[index], library, today, width);
        if has_focus {
            self.cursor
                .draw_tall(canvas, rows, page.items.len(), 2, lines_of);
        } else {
            self.cursor
                .draw_rows(canvas, rows, page.items.len(), 2, lines_of);
        }

        canvas.line(rule, Line::rule(width));
        canvas.text(detail, page.items[self.cursor.index()].detail.clone());
    }
}

/// The areas of the report, the rule and the list. With no room for both, each has all of it.
fn divide(area: Rect) -> [Rect; 3] {
    if area.width < MIN_WIDTH_BESIDE {
        return [area, Rect::default(), area];
    }

    let report_width = (area.width - MIN_LIST_WIDTH - 4).min(MAX_REPORT_WIDTH as u16);
    let widths = [
        Constraint::Length(report_width),
        Constraint::Length(2),
        Constraint::Fill(1),
    ];
    Layout::horizontal(widths).spacing(1).areas(area)
}

/// The dollars and the conversation, and below that the cause and the day.
fn item_lines(item: &Item, library: &Library, today: Date, width: usize) -> Vec<Line> {
    let row = library.row_of_id(&item.conversation);
    let title = row.map(|row| library.rows[row].title());
    let first = item
        .cost
        .clone()
        .padded(COST_WIDTH)
        .then(&title.unwrap_or_default());

    let day = item.at.map(|at| short_date(day_of(at), today));
    let second = Line::spaces(COST_WIDTH).then(&item.label);
    vec![
        first.clipped(width),
        second.spread(&muted(day.unwrap_or_default()), width),
    ]
}
