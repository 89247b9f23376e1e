//! From the top: the verdicts, the table beside the plot, the grid, and the selected run.

use ratatui::layout::{Constraint, Layout, Rect};

use super::results::Results;
use crate::analysis::comparison::RunId;
use crate::present::comparison::grid::{self, Mark};
use crate::present::comparison::plot::Plot;
use crate::present::comparison::{Report, table, verdict};
use crate::present::{muted, note, plain};
use crate::text::{Line, ThemeColor};
use crate::tui::widgets::canvas::{self, Canvas};

/// The plot takes a third of the width, and all that the table has no use for.
const MIN_PLOT_WIDTH: u16 = 32;
const MIN_TABLE_WIDTH: u16 = 40;
const MAX_TABLE_WIDTH: u16 = 96;
const MIN_PLOT_HEIGHT: usize = 6;
const MAX_PLOT_HEIGHT: usize = 24;
const MIN_TITLE_WIDTH: usize = 14;
const MAX_VERDICTS: usize = 3;
/// A rule, the run's figures, and its answer.
const SELECTION_HEIGHT: u16 = 3;

/// Draws all but the grid, and returns the room that is left for that.
pub fn around_grid(canvas: &mut Canvas, area: Rect, results: &Results, selected: RunId) -> Rect {
    let report = results.report();
    let area = canvas::padded(area);
    let width = canvas::width(area);

    let mut top = vec![header(results, width)];
    for verdict in report.findings.verdicts.iter().take(MAX_VERDICTS) {
        let style = verdict::color(verdict.ruling).bold();
        top.push(Line::new(verdict::headline(report, verdict), style).clipped(width));
    }

    let mut plot = None;
    if area.width >= MIN_PLOT_WIDTH + MIN_TABLE_WIDTH {
        plot = Plot::of(report);
    }
    let room = canvas::height(area).saturating_sub(top.len() + usize::from(SELECTION_HEIGHT) + 2);
    let [top_area, _, overview, _, tasks, selection_area] = Layout::vertical([
        Constraint::Length(top.len() as u16),
        Constraint::Length(1),
        Constraint::Length(overview_height(report, plot.as_ref(), room) as u16),
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(SELECTION_HEIGHT),
    ])
    .areas(area);

    canvas.text(top_area, top);
    draw_overview(canvas, overview, report, plot.as_ref());
    canvas.text(selection_area, selection(results, selected, width));
    tasks
}

fn header(results: &Results, width: usize) -> Line {
    let folder = results.folder.display().to_string();
    let title =
        Line::new("counsel  ", ThemeColor::Accent.bold()).and(folder, ThemeColor::Text.bold());

    let report = results.report();
    let mut facts = report.facts();
    if report.comparison.design.judge.is_some() {
        facts.insert_str(0, "model-graded · ");
    }
    if facts.chars().count() + MIN_TITLE_WIDTH > width {
        return title.clipped(width);
    }
    title.spread(&muted(facts), width)
}

fn selection(results: &Results, run: RunId, width: usize) -> Vec<Line> {
    let report = results.report();
    let mark = Mark::of_run(report.comparison.get(run));
    let note = results.note(run);

    let key = Line::spaces(1).then(&grid::key(&results.marks));
    let rule = Line::rule(width.saturating_sub(key.width()));
    let status = Line::new(format!("{} {}  ", mark.glyph, mark.word), mark.color.bold());

    let mut words = Line::new(&note.explanation, mark.color);
    if !words.is_empty() && !note.answer.is_empty() {
        words.push("  ", ThemeColor::Muted);
    }
    words.push(&note.answer, ThemeColor::Muted);

    let lines = [
        rule.then(&key),
        status.then(&plain(grid::run_facts(report, run))),
        words,
    ];
    lines.map(|line| line.clipped(width)).to_vec()
}

/// The overview and the grid share `room`. A short grid leaves the plot more of it.
fn overview_height(report: Report, plot: Option<&Plot>, room: usize) -> usize {
    let design = &report.comparison.design;
    let table = design.setups.len() + 1;
    let most = room * 2 / 3;
    if plot.is_none() {
        return (table + report.caveats().len()).min(most);
    }

    let left_by_grid = room.saturating_sub(design.tasks.len() + 1);
    let for_plot = left_by_grid
        .max(room / 2)
        .clamp(MIN_PLOT_HEIGHT, MAX_PLOT_HEIGHT);
    for_plot.max(table).min(most)
}

fn plot_width(area: Rect) -> u16 {
    let beside_a_whole_table = area.width.saturating_sub(MAX_TABLE_WIDTH);
    (area.width / 3)
        .max(beside_a_whole_table)
        .max(MIN_PLOT_WIDTH)
}

fn draw_overview(canvas: &mut Canvas, area: Rect, report: Report, plot: Option<&Plot>) {
    let has_room = canvas::height(area) >= MIN_PLOT_HEIGHT;
    let plot = if has_room { plot } else { None };
    let plot_width = match plot {
        Some(_) => plot_width(area),
        None => 0,
    };
    let [text_area, plot_area] =
        Layout::horizontal([Constraint::Fill(1), Constraint::Length(plot_width)])
            .spacing(1)
            .areas(area);

    if let Some(plot) = plot {
        canvas.text(
            plot_area,
            plot.lines(canvas::width(plot_area), canvas::height(plot_area)),
        );
    }

    let width = canvas::width(text_area);
    let mut lines = table::lines(report, width);
    let mut caveats = Vec::new();
    if plot.is_some() {
        caveats.push(table::KEY.to_owned());
    }
    caveats.extend(report.caveats());
    let mut paragraphs: Vec<_> = caveats.iter().map(|caveat| note(caveat, width)).collect();
    for verdict in &report.findings.verdicts {
        // The top of the screen has the ruling, so it is repeated only to tell several apart.
        let grounds = match report.findings.verdicts.len() {
            1 => verdict::grounds(report, verdict, width),
            _ => verdict::lines(report, verdict, width),
        };
        paragraphs.push([vec![Line::default()], grounds].concat());
    }

    // The findings have whatever does not fit.
    for paragraph in paragraphs {
        if lines.len() + paragraph.len() <= canvas::height(area) {
            lines.extend(paragraph);
        }
    }
    canvas.text(text_area, lines);
}
