//! The context view: the context over time, and the parts that the money went to.

use ratatui::layout::Rect;
use strum::VariantArray;

use super::listing::OverlayListing;
use crate::analysis::context::{ContextReport, Grouping, Groups, Subjects};
use crate::model::{Conversation, EntryId, TurnId};
use crate::present::context::{self, PartTable, TableRows};
use crate::present::{note, rows};
use crate::text::{Face, Line, ThemeColor};
use crate::tui::actions::{Action, AppAction, ViewerAction};
use crate::tui::component::{Context, Overlay, Place, Reply, Request};
use crate::tui::input::Input;
use crate::tui::jobs::{JobHandle, Jobs, take_result};
use crate::tui::keys::Keymap;
use crate::tui::motion::Motion;
use crate::tui::widgets::canvas::{self, Border, Canvas};
use crate::tui::widgets::list::ListCursor;

pub const LISTING: OverlayListing = OverlayListing {
    name: "context",
    has_slash_command: true,
    keys: "%",
    help: "Which blocks, tools and files the money went to",
    open,
};

const WIDTH: u16 = 164;
/// A tall screen gives the chart more.
const CHART_HEIGHT: usize = 8;
const LOW_CHART_HEIGHT: usize = 5;
/// The chart gives way until the list has this many rows.
const MIN_ROWS: usize = 7;
const MAX_ROWS: usize = 1000;

enum ContextAction {
    Move(Motion),
    NextGrouping,
    GoToBlock,
    Close,
}

/// A report, ranked in every way that the view offers.
struct Findings {
    report: ContextReport,
    /// In the order of [`Grouping`].
    rankings: Vec<Groups>,
}

/// How far a conversation has come, as far as its bill goes.
#[derive(Clone, Copy, PartialEq)]
struct Revision {
    exchanges: usize,
    others: u32,
}

struct ContextView {
    findings: Option<Findings>,
    job: Option<JobHandle<Findings>>,
    /// What the latest job was started on.
    revision: Revision,
    leaf: Option<TurnId>,
    grouping: Grouping,
    cursor: ListCursor,
    /// What stands above the list, and the size that it was laid out for.
    overview: Option<(Rect, Vec<Line>)>,
    jobs: Jobs,
}

fn open(context: &Context, place: &Place) -> anyhow::Result<Box<dyn Overlay>> {
    Ok(Box::new(ContextView {
        findings: None,
        job: Some(start_job(context, place.leaf)),
        revision: Revision::of(context.session.conversation()),
        leaf: place.leaf,
        grouping: Grouping::default(),
        cursor: ListCursor::default(),
        overview: None,
        jobs: context.jobs.clone(),
    }))
}

fn start_job(context: &Context, leaf: Option<TurnId>) -> JobHandle<Findings> {
    let resources = context.session.resources.clone();
    let transcript = context.session.transcript.snapshot();

    context.jobs.start(move || {
        let report =
            ContextReport::of_transcript(&resources.catalog, &transcript, leaf, Subjects::OfAll);
        let groupings = Grouping::VARIANTS.iter();
        Findings {
            rankings: groupings
                .map(|&grouping| Groups::of(&report.parts, grouping, MAX_ROWS))
                .collect(),
            report,
        }
    })
}

impl Revision {
    fn of(conversation: &Conversation) -> Self {
        Self {
            exchanges: conversation.revised().len(),
            others: conversation.other_revisions(),
        }
    }
}

impl ContextAction {
    fn of_input(input: &Input, keymap: &Keymap) -> Option<Self> {
        if let Input::Wheel(_, motion) = input {
            return Some(Self::Move(*motion));
        }

        match keymap.reading_action(input.key()?)? {
            Action::Viewer(ViewerAction::Move(motion)) => Some(Self::Move(motion)),
            Action::Viewer(ViewerAction::Enter) => Some(Self::GoToBlock),
            Action::App(AppAction::NextPane) => Some(Self::NextGrouping),
            Action::App(AppAction::Quit) | Action::Show(_) => Some(Self::Close),
            _ => None,
        }
    }
}

impl ContextView {
    fn groups(&self) -> Option<&Groups> {
        self.findings.as_ref()?.rankings.get(self.grouping as usize)
    }

    fn row_count(&self) -> usize {
        self.groups().map_or(0, |groups| groups.list.len())
    }

    /// The block of the row at the cursor. For a group, that is its costliest.
    fn chosen_block(&self) -> Option<EntryId> {
        let group = self.groups()?.list.get(self.cursor.index())?;
        group.costliest.entry
    }

    fn go_to_block(&self, conversation: &Conversation) -> Reply {
        match self.chosen_block() {
            Some(block) if block.index() < conversation.entries().len() => {
                Reply::Finish(Request::GoToRow(rows::row_of(conversation, block)))
            }
            Some(_) | None => Reply::Stay,
        }
    }

    fn next_grouping(&mut self) {
        let next = (self.grouping as usize + 1) % Grouping::VARIANTS.len();
        self.grouping = Grouping::VARIANTS[next];
        self.cursor.select(0);
    }

    fn tabs(&self) -> Line {
        let mut line = Line::new("by", ThemeColor::Muted);
        for &grouping in Grouping::VARIANTS {
            let style = if grouping == self.grouping {
                ThemeColor::Accent.with(Face::BOLD | Face::UNDERLINE)
            } else {
                ThemeColor::Muted.into()
            };
            line.push("  ", ThemeColor::Muted);
            line.push(&grouping.to_string(), style);
        }
        line
    }
}

impl Overlay for ContextView {
    fn on_input(&mut self, input: &Input, context: &mut Context) -> Reply {
        let conversation = context.session.conversation();
        if let Input::Click(at) = input
            && self.cursor.click(*at, self.row_count())
        {
            return self.go_to_block(conversation);
        }

        match ContextAction::of_input(input, context.keymap) {
            Some(ContextAction::Move(motion)) => self.cursor.apply(motion, self.row_count()),
            Some(ContextAction::NextGrouping) => self.next_grouping(),
            Some(ContextAction::GoToBlock) => return self.go_to_block(conversation),
            Some(ContextAction::Close) => return Reply::Close,
            None => {}
        }
        Reply::Stay
    }

    /// Works the report out again when more has been spent, one job at a time.
    fn poll(&mut self, context: &Context) {
        if let Some(findings) = take_result(&mut self.job) {
            self.jobs.discard(self.findings.replace(findings));
            self.overview = None;
        }

        let conversation = context.session.conversation();
        let revision = Revision::of(conversation);
        if self.job.is_some() || revision == self.revision {
            return;
        }

        // A file that was replaced may have fewer turns.
        self.leaf = match self.leaf {
            Some(leaf) if leaf.index() < conversation.turns().len() => {
                Some(conversation.newest_leaf(leaf))
            }
            Some(_) | None => conversation.head(),
        };
        self.revision = revision;
        self.job = Some(start_job(context, self.leaf));
    }

    fn is_loading(&self) -> bool {
        self.findings.is_none()
    }

    fn draw(&mut self, canvas: &mut Canvas, screen: Rect, context: &Context) {
        let area = canvas::centred(screen, WIDTH, screen.height);
        let inside = canvas::inside(area);
        let width = canvas::width(inside);
        canvas.border(
            area,
            Border::titled("Context", "enter go to block · tab group · esc close"),
        );

        let tabs = self.tabs();
        let Some(Findings { report, rankings }) = &self.findings else {
            canvas.text(inside, note("Adding up…", width));
            return;
        };
        if report.parts.is_empty() {
            canvas.text(inside, note("Nothing has been sent yet.", width));
            return;
        }

        self.overview
            .take_if(|(laid_out_for, _)| *laid_out_for != inside);
        let (_, overview) = self
            .overview
            .get_or_insert_with(|| (inside, overview(report, inside)));

        let rows = TableRows {
            grouping: self.grouping,
            project: context.session.conversation().facts.project.as_deref(),
        };
        let groups = &rankings[self.grouping as usize];
        let table = PartTable::new(report, groups, rows, width);

        let mut lines = overview.clone();
        lines.extend([Line::default(), table.headings(tabs)]);
        let list = canvas::rows_from(inside, lines.len());
        canvas.text(inside, lines);
        self.cursor.draw(canvas, list, groups.list.len(), |index| {
            table.row(&groups.list[index])
        });
    }
}

fn overview(report: &ContextReport, inside: Rect) -> Vec<Line> {
    let width = canvas::width(inside);

    let tall = CHART_HEIGHT.max(canvas::height(inside) / 4);
    for chart_height in [tall, LOW_CHART_HEIGHT] {
        let lines = context::overview(report, chart_height, width);
        if lines.len() + 2 + MIN_ROWS <= canvas::height(inside) {
            return lines;
        }
    }
    context::title(report, width)
}

impl Drop for ContextView {
    fn drop(&mut self) {
        // A huge log has a million parts.
        self.jobs.discard(self.findings.take());
    }
}
