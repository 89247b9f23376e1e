//! Drawing the viewer's panes, and its part of the foot of the screen.

use ratatui::layout::{Margin, Rect};

use super::hints;
use super::layout::{Areas, Needs, Regions, Surroundings};
use super::state::{Focus, Viewer};
use crate::model::EntryId;
use crate::present::{muted, turns};
use crate::text::{Line, ThemeColor, figures};
use crate::tui::actions::{Action, AppAction};
use crate::tui::component::Context;
use crate::tui::panes::header::Header;
use crate::tui::panes::sidebar;
use crate::tui::panes::transcript::Marker;
use crate::tui::widgets::canvas::{self, Canvas};
use crate::tui::widgets::hints::{Hint, HintBar};

/// A longer query is cut short in the foot.
const MAX_QUERY_WIDTH: usize = 24;

impl Viewer {
    pub fn draw(
        &mut self,
        canvas: &mut Canvas,
        regions: Regions,
        surroundings: &Surroundings,
        context: &Context,
    ) {
        let text_width = canvas::width(canvas::padded(regions.whole));
        let trouble = match surroundings.trouble {
            Some(trouble) => Line::new(trouble, ThemeColor::Error).wrapped(text_width),
            None => Vec::new(),
        };

        let needs = Needs {
            has_detail: self.has_detail(),
            is_plain: self.is_plain,
            trouble_height: trouble.len() as u16,
            dock_height: surroundings.dock_height,
        };
        self.areas = Areas::new(regions, &needs);
        self.annotations.clock = surroundings.clock;
        self.annotations.is_loading = surroundings.is_loading;

        self.range_status = self.describe_range(context);

        self.draw_header(canvas, surroundings, context);
        canvas.text(canvas::padded(self.areas.trouble), trouble);
        self.draw_transcript(canvas, surroundings, context);
        self.draw_sidebar(canvas, surroundings, context);
        canvas.text(self.areas.scrollbar, self.transcript.scrollbar());

        if let Some(detail) = &mut self.detail {
            let color = canvas::focus_color(self.focus == Focus::Details);
            let row = self.transcript.selected();
            detail.draw(canvas, self.areas.detail, row, color, context);
        }
    }

    fn draw_header(&self, canvas: &mut Canvas, surroundings: &Surroundings, context: &Context) {
        let header = Header {
            heading: &surroundings.heading,
            leaf: self.transcript.leaf(),
            selected: self.transcript.selected(),
            turns: &self.transcript.branch().turns,
            findings: self.annotations.findings.len(),
            filter: self.transcript.filter(),
        };
        let area = canvas::padded(self.areas.header);
        canvas.line(area, header.line(context, canvas::width(area)));
    }

    fn draw_transcript(
        &mut self,
        canvas: &mut Canvas,
        surroundings: &Surroundings,
        context: &Context,
    ) {
        let area = self.areas.transcript;
        let marker = self.marker();
        let viewport = self.transcript.view(
            canvas::width(area),
            canvas::height(area),
            marker,
            self.annotations.over(context),
        );
        self.has_unseen_traffic = viewport.has_more_below && surroundings.is_live;

        if !viewport.lines.is_empty() {
            canvas.text(area, viewport.lines);
        } else if self.transcript.filter().is_some() {
            let key = context.keymap.mention(Action::App(AppAction::Back));
            let advice = format!("No blocks of this kind. {key} shows everything again.");
            draw_empty_state(canvas, area, &[muted(advice)]);
        } else {
            draw_empty_state(canvas, area, &surroundings.empty_state);
        }
    }

    fn marker(&self) -> Marker {
        if self.is_plain {
            return Marker::Bare;
        }
        match self.focus {
            Focus::Composer => Marker::Hidden,
            Focus::Transcript => Marker::Shown(ThemeColor::Accent),
            Focus::Details => Marker::Shown(ThemeColor::Muted),
        }
    }

    fn draw_sidebar(
        &mut self,
        canvas: &mut Canvas,
        surroundings: &Surroundings,
        context: &Context,
    ) {
        // While a prompt is being written at the end, the selection is neither shown nor meant.
        let is_writing = self.focus == Focus::Composer;
        let is_at_end = is_writing && self.transcript.follows();
        let source = sidebar::SidebarSource {
            context: self.annotations.over(context),
            keymap: context.keymap,
            chat: surroundings.chat,
            is_writing,
            leaf: self.transcript.leaf(),
            branch: self.transcript.branch(),
            selected: self.transcript.chosen().filter(|_| !is_at_end),
        };

        if self.areas.sidebar.is_empty() {
            sidebar::draw_summary(canvas, canvas::padded(self.areas.summary), &source);
        } else {
            self.sidebar.draw(canvas, self.areas.sidebar, &source);
        }
    }

    /// Such as `7 blocks in turns 2 to 3`.
    fn describe_range(&self, context: &Context) -> Option<Line> {
        let rows = self.transcript.range()?;
        let numbers = &self.transcript.branch().turns;
        let number_of =
            |row: &EntryId| numbers.number_of(context.session.conversation()[*row].turn);

        let blocks = figures::count(rows.len(), "block");
        let turns = turns::span(number_of(rows.first()?), number_of(rows.last()?));
        Some(Line::new(
            format!("{blocks} in {turns}"),
            ThemeColor::Warning.bold(),
        ))
    }

    /// `None` if there is no search to end and no sub-agent to leave.
    pub fn back_hint(&self) -> Option<Hint> {
        let can_go_back = self.transcript.search_text().is_some() || self.path.is_in_sub_agent();
        can_go_back.then(|| Hint::new(Action::App(AppAction::Back), "back"))
    }

    pub fn matches_hint(&self) -> Option<Hint> {
        self.transcript.search_text().map(|_| hints::matches_hint())
    }

    /// The hints for a conversation that is only read.
    pub fn reading_hints(&self) -> Vec<Hint> {
        let mut all = Vec::from_iter(self.back_hint());
        all.extend(self.matches_hint());
        all.extend(hints::transcript_hints());
        all.push(Hint::new(Action::App(AppAction::Continue), "continue"));
        all.push(hints::help_hint());
        all
    }

    /// Draws the search that is being typed, or else returns what the foot is to show. `hints` are
    /// the screen's, and give way to those of the details.
    pub fn foot(
        &mut self,
        canvas: &mut Canvas,
        regions: Regions,
        hints: Vec<Hint>,
    ) -> Option<HintBar> {
        let matches = self.transcript.search_status().unwrap_or_default();
        let matches = Line::new(matches, ThemeColor::Warning);
        if let Some(field) = &mut self.search_field {
            field.draw(canvas, canvas::padded(regions.foot), &matches);
            return None;
        }

        let status = if let Some(range) = &self.range_status {
            range.clone()
        } else if let Some(query) = self.transcript.search_text() {
            let query = muted(format!("/{query}  ")).clipped(MAX_QUERY_WIDTH);
            query.then(&matches)
        } else if self.has_unseen_traffic {
            Line::new("↓ more below", ThemeColor::Accent)
        } else {
            Line::default()
        };

        let hints = match self.focus {
            Focus::Details => hints::detail_hints(),
            Focus::Transcript if self.transcript.has_range() => hints::range_hints(),
            Focus::Transcript | Focus::Composer => hints,
        };
        Some(HintBar {
            hints,
            status,
            is_typing: self.focus == Focus::Composer,
        })
    }
}

fn draw_empty_state(canvas: &mut Canvas, area: Rect, lines: &[Line]) {
    let area = area.inner(Margin::new(3, u16::from(area.height > 12)));
    let wrapped = lines
        .iter()
        .cloned()
        .flat_map(|line| line.wrapped(canvas::width(area)));
    canvas.text(area, wrapped.collect());
}
