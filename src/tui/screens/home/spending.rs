//! The view of spending: a chart over time, and where the money of the period or of one column went.

use jiff::civil::Date;
use ratatui::layout::{Constraint, Layout, Position, Rect};

use super::choice::Choice;
use super::conversations::quoted;
use super::library::Library;
use super::period::{Recent, day_name, day_of, short_date};
use super::spending_tables::{self, Entry, TableAreas, Tables};
use super::worked_out::WorkedOut;
use crate::analysis::period::Period;
use crate::analysis::rankings::{self, Ranked};
use crate::analysis::spending::{Grouping, SpendingReport};
use crate::analysis::timeline::{Step, Timeline};
use crate::catalog::Catalog;
use crate::cost::Sums;
use crate::present::timeline::{MIXED_FILLS, Plot, TimelineChart};
use crate::present::{heading, muted, note, spending, strong, title};
use crate::session::{ProjectFilter, Survey};
use crate::text::{Line, figures};
use crate::tui::component::Context;
use crate::tui::motion::{Direction, Motion};
use crate::tui::widgets::canvas::{self, Canvas};

/// More than a tall screen shows.
const MAX_RANKED: usize = 60;

#[derive(Clone, Copy, PartialEq)]
struct Question {
    recent: Recent,
    today: Date,
    step: Option<Step>,
    selected_day: Option<Date>,
}

struct Figures {
    /// The whole period's total, and how many conversations spent in it.
    facts: [Line; 2],
    timeline: Timeline,
    /// The position of the selected bucket.
    selected: Option<usize>,
    /// The selected bucket's days, or else the whole period. All that follows is of these.
    days: Period,
    sums: Sums,
    projects: Vec<Ranked>,
    conversations: Vec<Ranked>,
}

/// What was spent by day, week or month.
#[derive(Default)]
pub struct SpendingView {
    /// With none, it suits the period.
    step: Option<Step>,
    /// A day of the selected column.
    selected_day: Option<Date>,
    figures: WorkedOut<Question, Figures>,
    tables: Tables,
    /// From the last frame.
    plot: Option<(Rect, Plot)>,
}

impl SpendingView {
    /// The survey has changed.
    pub fn outdate(&mut self) {
        self.figures.ask_again();
    }

    pub fn poll(&mut self) {
        self.figures.poll();
    }

    pub fn is_working(&self) -> bool {
        self.figures.is_working()
    }

    /// Starts to work out the figures, unless they are those of the present choices.
    pub fn catch_up(&mut self, library: &Library, recent: Recent, context: &Context) {
        let Some(survey) = library.survey.clone() else {
            return;
        };
        let question = Question {
            recent,
            today: day_of(context.now),
            step: self.step,
            selected_day: self.selected_day,
        };

        let resources = context.session.resources.clone();
        let work = move || Figures::of(&resources.catalog, &survey, question);
        self.figures.ask(question, context.jobs, work);
    }

    /// For the header: the period, what it cost, and how many conversations spent in it.
    pub fn facts(&self, recent: Recent) -> Vec<Line> {
        let mut facts = vec![muted(recent.to_string())];
        if let Some(figures) = self.figures.answer() {
            facts.extend(figures.facts.clone());
        }
        facts
    }

    pub fn next_step(&mut self) {
        let shown = self.figures.answer().map(|figures| figures.timeline.step);
        self.step = Some(match self.step.or(shown) {
            Some(Step::Day) => Step::Week,
            Some(Step::Week) => Step::Month,
            Some(Step::Month) | None => Step::Day,
        });
    }

    pub fn has_selected_column(&self) -> bool {
        self.selected_day.is_some()
    }

    pub fn select_period(&mut self) {
        self.selected_day = None;
    }

    /// The whole period comes after the last column.
    pub fn select_column(&mut self, direction: Direction) {
        let Some(Figures { timeline, .. }) = self.figures.answer() else {
            return;
        };

        let count = timeline.buckets.len();
        let current = self.selected_day.and_then(|day| timeline.position(day));
        let next = current
            .unwrap_or(count)
            .saturating_add_signed(direction.step());
        self.selected_day = timeline.buckets.get(next).map(|bucket| bucket.last);
    }

    pub fn move_cursor(&mut self, motion: Motion) {
        self.tables.move_cursor(motion);
    }

    /// Selects a column, or a row. Returns whether the cursor was on that row already.
    pub fn click(&mut self, at: Position) -> bool {
        if let Some((area, plot)) = &self.plot
            && area.contains(at)
            && let Some(figures) = self.figures.answer()
        {
            let column = plot.chart.column_at((at.x - area.x).into());
            let buckets = &figures.timeline.buckets;
            let bucket = column.and_then(|column| buckets.get(plot.first_bucket + column));
            self.selected_day = bucket.map(|bucket| bucket.last);
            return false;
        }
        self.tables.click(at)
    }

    pub fn choice(&self, library: &Library) -> Option<Choice> {
        let figures = self.figures.answer()?;
        match self.tables.selected() {
            Entry::Conversation(index) => Some(Choice::Conversation {
                row: library.row_of_id(&figures.conversations.get(index)?.key)?,
                block: None,
            }),
            Entry::Project(index) => {
                let folder = &figures.projects.get(index)?.key;
                Some(Choice::Search(filters_for(folder, &figures.days)))
            }
        }
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, library: &Library, context: &Context) {
        let Some(figures) = self.figures.answer() else {
            return;
        };
        let width = canvas::width(area);
        let today = day_of(context.now);

        let notes = note(notes(&figures.sums), width);
        let heights = [
            Constraint::Length(2),
            Constraint::Length((area.height / 5 * 2).max(5)),
            Constraint::Length(1),
            Constraint::Fill(1),
            Constraint::Length(notes.len() as u16),
        ];
        let [top, chart_area, below_chart, table_area, foot] =
            Layout::vertical(heights).areas(area);

        let step = muted(format!("by {}", figures.timeline.step));
        canvas.line(top, headline(figures, today).spread(&step, width));

        let chart = TimelineChart {
            timeline: &figures.timeline,
            fills: MIXED_FILLS,
            selected: figures.selected,
        };
        let plot = chart.plot(canvas::height(chart_area).saturating_sub(2), width);
        canvas.text(chart_area, plot.chart.lines());
        self.plot = Some((chart_area, plot));

        let mut areas = TableAreas::within(table_area, figures.projects.len());
        match areas.take_room_for_models(chart.legend_height()) {
            Some(models) => {
                canvas.line(models, heading("Models", canvas::width(models)));
                let legend = canvas::padded(canvas::rows_from(models, 1));
                canvas.text(legend, chart.legend(canvas::width(legend)));
            }
            None => canvas.text(below_chart, chart.short_legend(width)),
        }

        let projects = figures.projects.iter();
        let projects =
            projects.map(|ranked| spending_tables::project_row(ranked, &figures.projects));
        let conversations = figures.conversations.iter();
        let conversations =
            conversations.map(|ranked| spending_tables::conversation_row(ranked, library));
        self.tables
            .draw(canvas, areas, projects.collect(), conversations.collect());
        canvas.text(foot, notes);
    }
}

impl Figures {
    fn of(catalog: &Catalog, survey: &Survey, question: Question) -> Self {
        let calendar = question.recent.calendar(question.today, question.step);
        let timeline = Timeline::of_models(catalog, survey, &calendar);
        let selected = question.selected_day.and_then(|day| timeline.position(day));

        let sums_of =
            |days: &Period| SpendingReport::of(catalog, survey, Grouping::Model, days).sums;
        let active = rankings::conversations(survey, &calendar.period, usize::MAX).len();
        let facts = [
            strong(sums_of(&calendar.period).total.to_string()),
            muted(figures::count(active, "conversation")),
        ];

        let mut days = calendar.period;
        if let Some(position) = selected {
            days.since = Some(timeline.buckets[position].first);
            days.until = Some(timeline.buckets[position].last);
        }

        Self {
            facts,
            sums: sums_of(&days),
            projects: rankings::projects(survey, &days, MAX_RANKED),
            conversations: rankings::conversations(survey, &days, MAX_RANKED),
            timeline,
            selected,
            days,
        }
    }
}

/// What finds a project's conversations of these days in the list.
fn filters_for(folder: &str, days: &Period) -> String {
    let mut filters = String::new();
    if !folder.is_empty() {
        let project = quoted(ProjectFilter::text_for(folder));
        filters.push_str(&format!("project:{project} "));
    }
    if let Some(day) = days.since {
        filters.push_str(&format!("since:{day} "));
    }
    if let Some(day) = days.until {
        filters.push_str(&format!("until:{day} "));
    }
    filters
}

fn headline(figures: &Figures, today: Date) -> Line {
    let days = match (figures.days.since, figures.days.until) {
        (Some(first), Some(last)) if first == last => day_name(first, today),
        (Some(first), Some(last)) => {
            format!(
                "{} to {}",
                short_date(first, today),
                short_date(last, today)
            )
        }
        (Some(first), None) => format!("Since {}", short_date(first, today)),
        (None, _) => "All time".to_owned(),
    };

    title(format!("{days}: ")).then(&spending::headline(&figures.sums))
}

fn notes(sums: &Sums) -> String {
    let mut notes = vec!["Dollars are list prices.".to_owned()];
    if let Some(deleted) = sums.deleted {
        notes.push(format!("{deleted} is from deleted logs."));
    }
    if !sums.total.is_complete() {
        notes.push("Some usage is missing, and `counsel cost` says why.".to_owned());
    }
    notes.join(" ")
}
