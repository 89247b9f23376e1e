//! The viewer itself: which pane has the focus, and routing actions to the panes.

use anyhow::{Context as _, Result};
use ratatui::layout::Rect;

use super::annotations::Annotations;
use super::branches;
use super::copy::Extracted;
use super::layout::Areas;
use super::search_field::SearchField;
use super::thread_path::ThreadPath;
use crate::check::Finding;
use crate::model::{Conversation, EntryId, ExchangeId, ThreadId, TurnId};
use crate::present::rows;
use crate::session::Session;
use crate::text::Line;
use crate::tui::actions::{Scope, ViewerAction};
use crate::tui::component::{Context, Outcome, Place, Request};
use crate::tui::jobs::{JobHandle, take_result};
use crate::tui::motion::{Direction, Motion};
use crate::tui::panes::detail::{DetailAction, DetailPane};
use crate::tui::panes::sidebar::Sidebar;
use crate::tui::panes::transcript::{Anchor, PaneSubject, TranscriptPane};

/// The pane that gets the keys.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Focus {
    /// None of the viewer's own.
    Composer,
    Transcript,
    Details,
}

/// The panes that show a conversation. `input.rs` hands them input, and `draw.rs` draws them.
pub struct Viewer {
    pub(super) transcript: TranscriptPane,
    pub(super) path: ThreadPath,
    pub(super) detail: Option<DetailPane>,
    pub(super) sidebar: Sidebar,
    pub(super) search_field: Option<SearchField>,
    pub(super) focus: Focus,
    pub(super) annotations: Annotations,
    /// A block on its way to the clipboard or a file.
    pub(super) extracting: Option<JobHandle<Result<Extracted>>>,
    pub(super) is_plain: bool,
    /// From the last frame.
    pub(super) areas: Areas,
    /// Whether rows were arriving below the last frame.
    pub(super) has_unseen_traffic: bool,
    /// What the foot says of the range that is being selected.
    pub(super) range_status: Option<Line>,
    /// The last click was on the scrollbar, so a drag moves its thumb.
    pub(super) holds_scrollbar: bool,
}

impl Viewer {
    /// A view of the top of a conversation. The filter and plain mode carry over from `previous`.
    pub fn after(previous: Option<&Self>) -> Self {
        let transcript = match previous {
            Some(previous) => previous
                .transcript
                .with_subject(PaneSubject::Main, Anchor::Top),
            None => TranscriptPane::new(PaneSubject::Main, Anchor::Top),
        };

        Self {
            transcript,
            path: ThreadPath::default(),
            detail: None,
            sidebar: Sidebar::default(),
            search_field: None,
            focus: Focus::Transcript,
            annotations: Annotations::default(),
            extracting: None,
            is_plain: previous.is_some_and(Self::is_plain),
            areas: Areas::default(),
            has_unseen_traffic: false,
            range_status: None,
            holds_scrollbar: false,
        }
    }

    /// Starts again, for when entry ids no longer mean what they did.
    pub fn reset(&mut self, anchor: Anchor) {
        self.transcript = self.transcript.with_subject(PaneSubject::Main, anchor);
        self.path.clear();
        self.sidebar = Sidebar::default();
        self.search_field = None;
        self.annotations.findings.clear();
        self.close_detail();
    }

    pub fn transcript(&self) -> &TranscriptPane {
        &self.transcript
    }

    pub fn follows(&self) -> bool {
        self.transcript.follows()
    }

    /// Goes to the end, and stays there as the conversation grows.
    pub fn follow(&mut self) {
        self.transcript.follow();
    }

    pub fn focus(&self) -> Focus {
        self.focus
    }

    pub fn focus_composer(&mut self) {
        self.transcript.end_range();
        self.focus = Focus::Composer;
    }

    pub fn has_detail(&self) -> bool {
        self.detail.is_some()
    }

    pub fn is_typing_search(&self) -> bool {
        self.search_field.is_some()
    }

    pub fn is_plain(&self) -> bool {
        self.is_plain
    }

    /// The rows that were left for the screen's own use in the last frame.
    pub fn dock(&self) -> Rect {
        self.areas.dock
    }

    pub fn above_dock(&self) -> Rect {
        self.areas.above_dock
    }

    pub fn set_findings(&mut self, findings: Vec<Finding>) {
        self.annotations.findings = findings;
    }

    pub fn add_findings(&mut self, findings: Vec<Finding>) {
        self.annotations.findings.extend(findings);
    }

    /// The turn of the selected row.
    pub fn selected_turn(&self, conversation: &Conversation) -> Option<TurnId> {
        Some(conversation[self.transcript.selected()?].turn)
    }

    /// `scopes` are those that the screen adds to the viewer's own.
    pub fn place(&self, scopes: &[Scope]) -> Place<'_> {
        let mut scopes = [scopes, &[Scope::Transcript, Scope::Anywhere]].concat();
        if self.has_detail() {
            scopes.push(Scope::Details);
        }

        Place {
            leaf: self.transcript.leaf(),
            selected: self.transcript.selected(),
            range: self.transcript.range(),
            filter: self.transcript.filter(),
            scopes,
            chat_settings: None,
            servers: None,
        }
    }

    /// Brings the ledger and the rows up to date.
    pub fn catch_up(&mut self, session: &mut Session) {
        session.catch_up();
        self.transcript.catch_up(session.conversation());
    }

    pub fn poll(&mut self, context: &Context) -> Outcome {
        self.transcript.poll(self.annotations.over(context));

        let Some(extracted) = take_result(&mut self.extracting) else {
            return Ok(None);
        };
        let extracted = extracted?;
        self.transcript.end_range();
        if let Extracted::SeveralPieces(_) = extracted {
            // The choice is about this block, whatever arrives meanwhile.
            self.transcript.hold_selection();
        }
        extracted.into_request(context.keymap).map(Some)
    }

    pub(super) fn focused_detail(&mut self) -> Option<&mut DetailPane> {
        if self.focus != Focus::Details {
            return None;
        }
        self.detail.as_mut()
    }

    pub fn update(&mut self, action: ViewerAction, argument: &str, context: &Context) -> Outcome {
        let render_context = self.annotations.over(context);
        let detail = match self.focus {
            Focus::Details => self.detail.as_mut(),
            Focus::Transcript | Focus::Composer => None,
        };

        match action {
            ViewerAction::Move(motion) => match detail {
                Some(detail) => detail.update(DetailAction::Move(motion)),
                None => self.transcript.move_selection(motion, render_context),
            },
            ViewerAction::Fold => match detail {
                Some(detail) => detail.update(DetailAction::Fold),
                None => self.transcript.fold(render_context),
            },
            ViewerAction::Tab(direction) => {
                if let Some(detail) = &mut self.detail {
                    detail.update(DetailAction::Tab(direction));
                }
            }
            ViewerAction::Transcript(action) => {
                let transcript = &mut self.transcript;
                return transcript.update(action, argument, render_context, context.keymap);
            }
            ViewerAction::Enter => self.enter(context),
            ViewerAction::Details => self.toggle_detail(context),
            ViewerAction::Search => self.search(argument),
            ViewerAction::Plain => self.is_plain = !self.is_plain,
            ViewerAction::Copy(action) => self.start_copy(action, argument, context)?,
        }
        Ok(None)
    }

    fn enter(&mut self, context: &Context) {
        if self.transcript.is_on_run() && self.focus != Focus::Details {
            self.transcript.fold(self.annotations.over(context));
            return;
        }

        let conversation = context.session.conversation();
        let selected = self.transcript.selected();
        match selected.and_then(|row| conversation.sub_agent_of(row)) {
            Some(thread) if self.focus != Focus::Details => self.go_to_thread(thread, conversation),
            Some(_) | None => self.toggle_detail(context),
        }
    }

    fn toggle_detail(&mut self, context: &Context) {
        if self.focus == Focus::Details {
            self.close_detail();
            return;
        }

        self.transcript.enter_run(self.annotations.over(context));
        self.transcript.hold_selection();
        self.detail.get_or_insert_default();
        self.focus = Focus::Details;
    }

    fn close_detail(&mut self) {
        self.detail = None;
        if self.focus == Focus::Details {
            self.focus = Focus::Transcript;
        }
    }

    /// With no text, opens the field to type one.
    fn search(&mut self, text: &str) {
        let origin = self.transcript.search_origin();
        self.transcript.search_for(text, origin);
        self.search_field = text.is_empty().then(|| SearchField::new(origin));
        self.focus = Focus::Transcript;
    }

    pub fn go_to_row(&mut self, row: EntryId, context: &Context) {
        self.transcript.jump_to(row, self.annotations.over(context));
        self.focus = Focus::Transcript;
    }

    /// Goes to the start of a request's response. `may_switch` is why the branch must stay, if it must.
    pub fn go_to_request(
        &mut self,
        id: ExchangeId,
        may_switch: Result<()>,
        context: &mut Context,
    ) -> Result<()> {
        let conversation = context.session.conversation();
        let exchange = &conversation[id];
        let turn = &conversation[exchange.turn];
        let thread = turn.thread;
        let start = exchange
            .blocks
            .first()
            .copied()
            .or(exchange.outcome())
            .or(turn.entries.last().copied());
        let row = rows::nearest_row(
            conversation,
            start.context("this request has nothing to show yet")?,
        );

        let is_on_branch = conversation
            .lineage(conversation[thread].head)
            .any(|turn| turn == exchange.turn);
        if !is_on_branch {
            may_switch?;
            branches::select_turn(conversation.newest_leaf(exchange.turn), context);
        }

        let conversation = context.session.conversation();
        if self.transcript.leaf().map(|leaf| conversation[leaf].thread) != Some(thread) {
            self.go_to_thread(thread, conversation);
        }
        self.catch_up(context.session);
        self.go_to_row(row, context);
        Ok(())
    }

    pub fn open_threads_at(&mut self, anchor: Anchor) {
        self.path.open_at(anchor);
    }

    pub fn go_to_thread(&mut self, thread: ThreadId, conversation: &Conversation) {
        self.path.enter(thread, &mut self.transcript, conversation);
    }

    /// Moves to the thread that has traffic, unless the user is reading.
    pub fn drift_to(&mut self, thread: ThreadId, conversation: &Conversation) {
        if !self.has_detail() {
            self.path
                .drift_to(thread, &mut self.transcript, conversation);
        }
    }

    /// Goes to the end, and lets the view drift again.
    pub fn follow_traffic(&mut self) {
        self.path.unpin();
        self.follow();
    }

    /// Switches at the nearest fork at or above the selection, or else at the last one on the branch.
    pub fn switch_branch(&mut self, direction: Direction, context: &mut Context) -> Outcome {
        let conversation = context.session.conversation();
        let branch = branches::beside(conversation, self.selected_turn(conversation), direction)
            .or_else(|| branches::beside(conversation, self.transcript.leaf(), direction))
            .context("this conversation has only one branch")?;

        branches::select_turn(conversation.newest_leaf(branch.turn), context);
        self.catch_up(context.session);

        let conversation = context.session.conversation();
        let mut rows = self.transcript.rows().iter().copied();
        if self.focus != Focus::Composer
            && let Some(first) = rows.find(|&row| conversation[row].turn == branch.turn)
        {
            self.transcript
                .jump_to(first, self.annotations.over(context));
        }

        let position = format!("Branch {} of {}", branch.number, branch.count);
        Ok(Some(Request::Say(position)))
    }

    /// Closes or undoes the innermost thing. Returns false if there was none.
    pub fn go_back(&mut self) -> bool {
        if self.has_detail() {
            self.close_detail();
        } else if self.transcript.has_range() {
            self.transcript.end_range();
        } else if self.transcript.search_text().is_some() {
            self.transcript.end_search();
        } else if self.transcript.filter().is_some() {
            self.transcript.clear_filter();
        } else if self.is_plain {
            self.is_plain = false;
        } else if let Some(outer) = self.path.step_out() {
            self.transcript = outer;
        } else {
            return false;
        }
        true
    }

    /// Whether the next pane after the one with the focus is none of the viewer's own.
    pub fn is_on_last_pane(&self) -> bool {
        match self.focus {
            Focus::Composer => false,
            Focus::Transcript => !self.has_detail(),
            Focus::Details => true,
        }
    }

    pub fn next_pane(&mut self, context: &Context) {
        if self.focus == Focus::Transcript && self.has_detail() {
            self.focus = Focus::Details;
            return;
        }

        // Scrolling by nothing brings the selection into view.
        self.focus = Focus::Transcript;
        self.transcript
            .scroll(Motion::Lines(0), self.annotations.over(context));
    }
}
