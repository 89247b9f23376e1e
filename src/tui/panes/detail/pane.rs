//! The pane itself: its tab bar, and keeping its content in step with the selection.

use std::io;
use std::sync::Arc;

use ratatui::layout::{Position, Rect};

use super::content::Content;
use super::kept_lifetimes::KeptLifetimes;
use super::tab::{Selection, Tab, TabContent};
use super::tabs::TABS;
use crate::model::{Conversation, Digest, EntryId};
use crate::present::rows::exchange_of;
use crate::present::{muted, note, rows};
use crate::text::{Face, Line, ThemeColor};
use crate::tui::component::Context;
use crate::tui::jobs::{JobHandle, Lane, take_result};
use crate::tui::motion::{Direction, Motion};
use crate::tui::widgets::canvas::{self, Border, Canvas};

/// A block that streams is shown anew each time that it has grown by this factor.
const GROWTH_STEP: f64 = 1.1;

/// What can be done in the detail pane.
pub enum DetailAction {
    Move(Motion),
    Fold,
    Tab(Direction),
    Click(Position),
}

/// What the content was made for.
#[derive(Clone, Copy, PartialEq)]
struct Version {
    row: EntryId,
    tab: usize,
    /// Changes with the width, and as the block grows.
    state: Digest,
}

/// The tabs for one block. Their content is made in a job.
#[derive(Default)]
pub struct DetailPane {
    /// An index into [`TABS`].
    tab: usize,
    content: Content,
    version: Option<Version>,
    making: Option<JobHandle<io::Result<Option<TabContent>>>>,
    /// Whether the content is only a placeholder.
    is_loading: bool,
    lifetimes: Arc<KeptLifetimes>,
    area: Rect,
}

impl DetailPane {
    pub fn update(&mut self, action: DetailAction) {
        match action {
            DetailAction::Move(motion) => self.content.scroll(motion),
            DetailAction::Fold => self.content.fold(),
            DetailAction::Tab(direction) => self.tab = direction.cycle(self.tab, TABS.len()),
            DetailAction::Click(at) if at.y == self.area.y => self.click_tab_bar(at.x),
            DetailAction::Click(at) => self.content.click(at),
        }
    }

    fn click_tab_bar(&mut self, x: u16) {
        let mut end = usize::from(canvas::inside(self.area).x);
        for (index, tab) in TABS.iter().enumerate() {
            end += tab_label(tab).len();
            if usize::from(x) < end {
                self.tab = index;
                return;
            }
        }
    }

    pub fn contains(&self, at: Position) -> bool {
        self.area.contains(at)
    }

    /// What copying gives here in place of the block's text.
    pub fn text_to_copy(&self) -> Option<String> {
        self.content.text_to_copy()
    }

    /// Whether a key would now act on a placeholder. Before the first frame the width is unknown,
    /// so nothing can be made.
    pub fn is_loading(&mut self, row: EntryId, context: &Context) -> bool {
        if self.version.is_none() {
            return true;
        }
        self.catch_up(row, context);
        self.is_loading || self.content.is_folding()
    }

    fn width(&self) -> usize {
        canvas::width(canvas::inside(self.area))
    }

    fn catch_up(&mut self, row: EntryId, context: &Context) {
        let version = self.version_for(context.session.conversation(), row);
        let earlier = self.version.replace(version);

        if earlier.is_none_or(|earlier| earlier.row != row || earlier.tab != self.tab) {
            self.say("Reading…");
            self.is_loading = true;
        }
        if earlier != Some(version) {
            self.start_making(row, context);
        }

        self.content.catch_up(context.jobs);
        let Some(made) = take_result(&mut self.making) else {
            return;
        };
        self.is_loading = false;
        match made {
            Ok(Some(content)) => self.content.set(content, context.jobs),
            Ok(None) => self.say("This transcript does not record that for this block."),
            Err(error) => self.say(&format!("Cannot read it: {error}")),
        }
    }

    fn version_for(&self, conversation: &Conversation, row: EntryId) -> Version {
        let exchange = exchange_of(conversation, row);

        let mut growth = None;
        if TABS[self.tab].follows_growth {
            let size_step = (rows::size(conversation, row) as f64).log(GROWTH_STEP) as u32;
            let response = exchange.map(|id| &conversation[id]);
            let progress = response.map(|response| (response.is_open(), response.blocks.len()));
            growth = Some((size_step, progress));
        }

        Version {
            row,
            tab: self.tab,
            state: Digest::of((growth, exchange, self.width())),
        }
    }

    fn start_making(&mut self, row: EntryId, context: &Context) {
        let resources = context.session.resources.clone();
        let transcript = context.session.transcript.snapshot();
        let lifetimes = Arc::clone(&self.lifetimes);
        let make = TABS[self.tab].make;
        let width = self.width();

        self.making = Some(context.jobs.start_in(Lane::Details, move || {
            make(&Selection {
                catalog: &resources.catalog,
                transcript: &transcript,
                lifetimes: &lifetimes,
                row,
                width,
            })
        }));
    }

    fn say(&mut self, message: &str) {
        self.content.set_message(note(message, self.width()));
    }

    pub fn draw(
        &mut self,
        canvas: &mut Canvas,
        area: Rect,
        row: Option<EntryId>,
        color: ThemeColor,
        context: &Context,
    ) {
        self.area = area;
        match row {
            Some(row) => self.catch_up(row, context),
            None => {
                self.version = None;
                self.say("Select a block to see its details.");
            }
        }

        let border = Border {
            color,
            title: self.tab_bar(),
            ..Border::default()
        };
        canvas.border(area, border);

        if self.content.draw(canvas, canvas::inside(area)) {
            canvas.foot(area, muted("↓ more"));
        }
    }

    fn tab_bar(&self) -> Line {
        let mut line = Line::default();
        for (index, tab) in TABS.iter().enumerate() {
            let style = if index == self.tab {
                ThemeColor::Accent.with(Face::BOLD | Face::REVERSED)
            } else {
                ThemeColor::Muted.into()
            };
            line.push(&tab_label(tab), style);
        }
        line
    }
}

fn tab_label(tab: &Tab) -> String {
    format!(" {} ", tab.name)
}
