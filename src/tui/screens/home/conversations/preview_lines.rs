//! The preview of the selected conversation, as lines.

use std::path::Path;

use ratatui::layout::Rect;

use super::preview::{Glimpse, Preview};
use super::text_search::Located;
use crate::analysis::conversations::ConversationSummary;
use crate::cost::Amount;
use crate::present::{context, heading, hits, muted, note, plain, strong, title};
use crate::text::chart::{self, Bar};
use crate::text::highlight::Coloring;
use crate::text::{Line, ThemeColor, figures, markdown};
use crate::timestamp::Timestamp;
use crate::tui::component::Context;
use crate::tui::screens::home::library::Row;
use crate::tui::screens::home::period::{day_of, short_date};
use crate::tui::widgets::canvas;

const LABEL_WIDTH: usize = 10;
/// A lower preview has no blank lines, and a higher one has a chart for a sparkline.
const MIN_HEIGHT_FOR_GAPS: usize = 14;
const MIN_HEIGHT_FOR_A_CHART: usize = 26;
const MIN_SAMPLES_FOR_A_CHART: usize = 8;
const PROMPT_LINES: usize = 2;
const ANSWER_LINES: usize = 4;

/// All that is known of the selected conversation so far.
pub struct Previewed<'a> {
    pub row: &'a Row,
    pub has_figures: bool,
    pub preview: Option<&'a Preview>,
    pub hit: Option<&'a Located>,
    /// The other record of the same session.
    pub twin: Option<&'a Row>,
}

pub fn lines(previewed: &Previewed, area: Rect, context: &Context) -> Vec<Line> {
    let width = canvas::width(area);
    let height = canvas::height(area);
    if area.is_empty() {
        return Vec::new();
    }
    let is_roomy = height >= MIN_HEIGHT_FOR_GAPS;
    let summary = &previewed.row.summary;

    let mut sections = vec![title_and_facts(previewed, is_roomy, width, context)];
    if previewed.has_figures {
        sections.push(Vec::from_iter(cost(summary, width)));
    }
    if let Some(twin) = previewed.twin {
        sections.push(recorded_twice(previewed.row, twin, width));
    }
    if summary.is_deleted {
        let text =
            "Its log has been deleted. The history keeps what it cost, and none of its text.";
        sections.push(note(text, width));
    }
    if let Some(preview) = previewed.preview {
        sections.push(context_use(preview, height, width));
        if height >= MIN_HEIGHT_FOR_A_CHART {
            sections.push(categories(preview, width));
        }
        sections.push(problems(preview, if is_roomy { 3 } else { 1 }, width));
    }
    if is_roomy && let Some(located) = previewed.hit {
        sections.push(hit(located, summary, width));
    }

    sections.retain(|section| !section.is_empty());
    let gap = vec![Line::default(); is_roomy.into()];
    let mut lines = sections.join(&gap[..]);

    if let Some(preview) = previewed.preview {
        if is_roomy && !preview.latest.is_empty() {
            lines.extend([Line::default(), heading("Latest", width)]);
        }
        let room = height.saturating_sub(lines.len());
        lines.extend(latest_turns(preview, room, width));
    }
    lines
}

/// The title, then where and with what, then when and how much.
fn title_and_facts(
    previewed: &Previewed,
    is_roomy: bool,
    width: usize,
    context: &Context,
) -> Vec<Line> {
    let row = previewed.row;
    let summary = &row.summary;

    let mut setting = Vec::from_iter(summary.project.as_deref().map(with_tilde));
    setting.extend(summary.branches.last().map(ToString::to_string));
    setting.push(row.models(&context.session.resources));

    let mut extent = Vec::from_iter(times(summary, context.now));
    if let Some(Preview {
        turns: turns @ 1.., ..
    }) = previewed.preview
    {
        extent.push(figures::count(*turns, "turn"));
    }
    if summary.sub_agents > 0 {
        extent.push(figures::count(summary.sub_agents, "sub-agent"));
    }
    extent.push(figures::bytes(summary.bytes as usize));

    // A low preview lies right under the row, which has the title.
    let mut lines = Vec::new();
    let most = if is_roomy { 2 } else { 1 };
    if is_roomy {
        let title = strong(row.title().text());
        lines.extend(at_most(most, title.wrapped(width), width));
    }
    for facts in [setting, extent] {
        lines.extend(at_most(most, fact_lines(facts, width), width));
    }
    lines
}

/// Facts between dots, none of them split over two lines.
fn fact_lines(facts: Vec<String>, width: usize) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    for fact in facts.iter().filter(|fact| !fact.is_empty()) {
        let fact = muted(fact).clipped(width);
        match lines.last_mut() {
            Some(line) if line.width() + 3 + fact.width() <= width => {
                line.append(&muted(" · ").then(&fact));
            }
            _ => lines.push(fact),
        }
    }
    lines
}

fn with_tilde(folder: &str) -> String {
    let home = std::env::home_dir().filter(|home| home.parent().is_some());
    match home.and_then(|home| Path::new(folder).strip_prefix(home).ok()) {
        Some(inside) => Path::new("~").join(inside).display().to_string(),
        None => folder.to_owned(),
    }
}

/// `Dec 7 14:02 to 15:40`, with the second day too if it is another.
fn times(summary: &ConversationSummary, now: Timestamp) -> Option<String> {
    let time = |at| figures::local_time(at, "%H:%M");
    let day_and_time = |at| format!("{} {}", short_date(day_of(at), day_of(now)), time(at));

    let ended = summary.ended?;
    let started = summary.started.unwrap_or(ended);
    if day_of(started) != day_of(ended) {
        return Some(format!(
            "{} to {}",
            day_and_time(started),
            day_and_time(ended)
        ));
    }
    if time(started) == time(ended) {
        return Some(day_and_time(ended));
    }
    Some(format!("{} to {}", day_and_time(started), time(ended)))
}

fn cost(summary: &ConversationSummary, width: usize) -> Option<Line> {
    let sums = &summary.sums;
    if sums.total == Amount::default() {
        return None;
    }

    let total = strong(format!("{} ", sums.total));
    let label = total.clone().padded(LABEL_WIDTH.max(total.width()));
    let responses = muted(figures::count(sums.responses, "response"));
    if sums.advisor_calls == 0 || sums.total.usd.is_zero() {
        return Some(label.then(&responses));
    }

    let share = sums.advisor.share_of(sums.total);
    let advisor = format!("  advisor {}", figures::percent(share));
    let bar_width = width.saturating_sub(label.width() + advisor.len());
    let bar = Bar::split(1.0 - share, share).line(bar_width);
    Some(label.then(&bar).and(advisor, ThemeColor::Advisor))
}

fn recorded_twice(row: &Row, twin: &Row, width: usize) -> Vec<Line> {
    let together = row.summary.sums.total + twin.summary.sums.total;
    let text = format!(
        " with “{}”. The tap and Claude Code both recorded this session, and each response counts in one of the two rows.",
        twin.title().clipped(width / 2).text()
    );
    strong(format!("{together} together"))
        .then(&muted(text))
        .wrapped(width)
}

/// The chart's legend, with what each category cost.
fn categories(preview: &Preview, width: usize) -> Vec<Line> {
    if preview.categories.is_empty() {
        return Vec::new();
    }

    let mut lines = vec![heading("Where the money went", width)];
    lines.extend(context::legend_with_bars(&preview.categories, width));
    lines
}

fn context_use(preview: &Preview, height: usize, width: usize) -> Vec<Line> {
    let peak = preview.samples.iter().map(|sample| sample.tokens()).max();
    let Some(peak @ 1..) = peak else {
        return Vec::new();
    };

    let mut facts = format!("peak {}", figures::tokens(peak));
    match preview.compactions {
        0 => {}
        1 => facts.push_str(", compacted once"),
        count => facts.push_str(&format!(", compacted {count} times")),
    }

    if height >= MIN_HEIGHT_FOR_A_CHART && preview.samples.len() >= MIN_SAMPLES_FOR_A_CHART {
        let mut lines = vec![title("Context").ruled(&muted(facts), width)];
        lines.extend(context::plot(&preview.samples, height / 6, width));
        return lines;
    }

    let label = plain("Context").padded(LABEL_WIDTH);
    if preview.samples.len() < 2 {
        return vec![label.then(&muted(facts))];
    }

    let room = width.saturating_sub(LABEL_WIDTH + facts.len() + 2);
    let columns = context::columns(&preview.samples, room);
    let sizes = Vec::from_iter(columns.iter().map(|column| column.tokens() as f64));
    let sparkline = label.and(chart::sparkline(&sizes), ThemeColor::Executor);
    vec![sparkline.then(&muted(format!("  {facts}")))]
}

fn problems(preview: &Preview, most: usize, width: usize) -> Vec<Line> {
    let line = match (&preview.error, &preview.first_finding) {
        (Some(error), _) => Line::new(format!("✗ {error}"), ThemeColor::Error),
        (None, Some(cause)) => {
            let count = format!("! {}: ", figures::count(preview.findings, "finding"));
            Line::new(count, ThemeColor::Warning.bold()).and(cause, ThemeColor::Warning)
        }
        (None, None) => return Vec::new(),
    };
    at_most(most, line.wrapped(width), width)
}

fn hit(located: &Located, summary: &ConversationSummary, width: usize) -> Vec<Line> {
    let whose = if located.path == summary.path {
        ""
    } else {
        " of a sub-agent's log"
    };
    let mut lines = vec![muted(format!("Found on line {}{whose}", located.hit.line))];

    let words = hits::snippet_line(&located.hit.snippet, ThemeColor::Text, usize::MAX);
    lines.extend(at_most(ANSWER_LINES, words.wrapped(width), width));
    lines
}

/// As many of the latest turns as fit in `room` lines, and at least the start of the last.
fn latest_turns(preview: &Preview, room: usize, width: usize) -> Vec<Line> {
    // A few turns share the room.
    let share = room / preview.latest.len().max(1);
    let answer_lines = share.saturating_sub(PROMPT_LINES + 1).max(ANSWER_LINES);

    let mut lines = Vec::new();
    for glimpse in preview.latest.iter().rev() {
        let mut turn = turn_lines(glimpse, answer_lines, width);
        if !lines.is_empty() {
            turn.push(Line::default());
            if turn.len() + lines.len() > room {
                break;
            }
        }
        lines.splice(0..0, turn);
    }
    lines
}

fn turn_lines(glimpse: &Glimpse, answer_lines: usize, width: usize) -> Vec<Line> {
    let width = width.saturating_sub(2).max(1);

    let prompt = Line::new(&glimpse.prompt, ThemeColor::Prompt).wrapped(width);
    let mut answer = markdown::render(
        &glimpse.answer,
        width,
        ThemeColor::Muted.into(),
        Coloring::Plain,
    );
    answer.retain(|line| !line.trimmed().is_empty());

    let rows = at_most(PROMPT_LINES, prompt, width).into_iter();
    let mut lines = Vec::new();
    for row in rows.chain(at_most(answer_lines, answer, width)) {
        let margin = if lines.is_empty() { "❯ " } else { "  " };
        lines.push(Line::new(margin, ThemeColor::Prompt.bold()).then(&row));
    }
    lines
}

/// The first lines, with an ellipsis if there were more.
fn at_most(count: usize, mut lines: Vec<Line>, width: usize) -> Vec<Line> {
    if lines.len() > count {
        lines.truncate(count);
        if let Some(last) = lines.last_mut() {
            *last = last.trimmed().and("…", ThemeColor::Muted).clipped(width);
        }
    }
    lines
}
