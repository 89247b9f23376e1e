//! Home itself: its views, the library that they share, and the jobs that read that.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use ratatui::layout::Rect;

use super::changes::{Changed, Changes};
use super::conversations::ConversationsView;
use super::first_rows::FirstRows;
use super::header::View;
use super::library::Library;
use super::period::{Recent, day_of};
use super::progress::Progress;
use super::report::ReportView;
use super::report_pages;
use super::resume::Handover;
use super::spending::SpendingView;
use super::watch;
use crate::tui::component::{Context, Outcome, Request};
use crate::tui::jobs::{JobHandle, take_result};

/// How often a bar that shows progress is drawn.
const PROGRESS_TICK: Duration = Duration::from_millis(100);

/// Where the user was before a row led down to the list of conversations.
pub(super) struct Above {
    pub view: View,
    pub typed: String,
}

/// The screen of all conversations. It lies over the open one, which goes on beneath it.
///
/// `input.rs` turns input into actions, `update.rs` carries them out, and `draw.rs` draws it.
pub struct HomeScreen {
    pub(super) library: Library,
    pub(super) listing: Option<JobHandle<FirstRows>>,
    pub(super) surveying: Option<JobHandle<Library>>,
    pub(super) progress: Arc<Progress>,
    watching: Option<JobHandle<()>>,
    /// The logs are no longer those of the library.
    logs_have_changed: bool,
    /// A survey that nobody asked for, and so nobody waits for.
    refreshing: Option<JobHandle<Library>>,
    /// Keys wait for the survey, since the rows on screen are known to be out of date.
    pub(super) is_outdated: bool,
    /// The program began with it, and so ends when it is left.
    pub(super) is_first_screen: bool,

    pub(super) view: View,
    pub(super) above: Option<Above>,
    /// `None` until the user has chosen one.
    pub(super) period: Option<Recent>,
    pub(super) conversations: ConversationsView,
    pub(super) spending: SpendingView,
    pub(super) advisor: ReportView,
    pub(super) cache: ReportView,

    pub(super) changes: Changes,
    pub(super) resuming: Option<JobHandle<Result<Handover>>>,
    pub(super) header_area: Rect,
}

impl HomeScreen {
    /// Home over another screen.
    pub fn new(context: &Context) -> Self {
        let resources = context.session.resources.clone();
        let listing = context.jobs.start(move || FirstRows::read(&resources));

        let mut home = Self::empty();
        home.listing = Some(listing);
        home
    }

    /// Home as the program's first screen.
    pub fn starting_with(FirstRows(library): FirstRows, context: &Context) -> Self {
        let mut home = Self::empty();
        home.is_first_screen = true;
        home.show(library, context);
        home
    }

    fn empty() -> Self {
        Self {
            library: Library::default(),
            listing: None,
            surveying: None,
            progress: Arc::default(),
            watching: None,
            logs_have_changed: false,
            refreshing: None,
            is_outdated: false,
            is_first_screen: false,
            view: View::Conversations,
            above: None,
            period: None,
            conversations: ConversationsView::default(),
            spending: SpendingView::default(),
            advisor: ReportView::new(report_pages::read_advisor),
            cache: ReportView::new(report_pages::read_cache),
            changes: Changes::default(),
            resuming: None,
            header_area: Rect::default(),
        }
    }

    /// Reads the logs again, after they have changed.
    pub fn reload(&mut self, context: &Context) {
        self.is_outdated = true;
        self.advisor.forget(context.jobs);
        self.cache.forget(context.jobs);
        self.refreshing = None;
        self.surveying = Some(self.start_survey(context));
    }

    /// Reads the logs that other programs have changed. Only a frame of Home calls it, so nothing
    /// is read while Home is out of sight.
    pub(super) fn follow_logs(&mut self, context: &Context) {
        // A search would start again, and a report is too much to read every few seconds.
        let is_calm = !self.conversations.is_searching() && self.report().is_none();
        let is_reading = self.surveying.is_some() || self.refreshing.is_some();
        if self.logs_have_changed && is_calm && !is_reading {
            self.refreshing = Some(self.start_survey(context));
        }
    }

    fn start_survey(&mut self, context: &Context) -> JobHandle<Library> {
        self.logs_have_changed = false;
        self.watching = Some(watch::start(context));

        self.progress = Arc::default();
        let progress = self.progress.clone();
        let resources = context.session.resources.clone();
        context
            .jobs
            .start(move || Library::read(&resources, &progress))
    }

    fn show(&mut self, library: Library, context: &Context) {
        let old = std::mem::replace(&mut self.library, library);
        self.conversations
            .on_new_library(&old, &self.library, context);
        self.spending.outdate();
        context.jobs.discard(old);
    }

    pub fn poll(&mut self, context: &Context) -> Outcome {
        if let Some(FirstRows(library)) = take_result(&mut self.listing) {
            self.show(library, context);
        }
        // It starts with a poll, so that it does not compete with the first frame.
        if self.listing.is_none() && self.surveying.is_none() && self.library.survey.is_none() {
            self.surveying = Some(self.start_survey(context));
        }

        self.logs_have_changed |= take_result(&mut self.watching).is_some();
        if let Some(library) = take_result(&mut self.refreshing) {
            self.conversations.hold_selection();
            self.show(library, context);
            self.advisor.outdate();
            self.cache.outdate();
        }

        self.conversations.poll(&self.library, context);
        self.spending.poll();
        self.advisor.poll(context.jobs);
        self.cache.poll(context.jobs);

        if let Some(library) = take_result(&mut self.surveying) {
            self.is_outdated = false;
            self.show(library, context);
            let survey = self.library.survey.as_deref();
            if let Some(warning) = survey.and_then(|survey| survey.warning.clone()) {
                anyhow::bail!(warning);
            }
        }

        match self.changes.poll()? {
            Some(Changed::Renamed { path, title }) => {
                self.library.set_title(&path, title);
                self.conversations.on_renamed();
            }
            Some(Changed::Deleted) => self.reload(context),
            None => {}
        }

        let handover = take_result(&mut self.resuming).transpose()?;
        Ok(handover.map(Request::from))
    }

    pub fn next_tick(&self) -> Option<Duration> {
        let is_reading =
            self.surveying.is_some() || self.report().is_some_and(ReportView::is_reading);
        is_reading.then_some(PROGRESS_TICK)
    }

    pub(super) fn report(&self) -> Option<&ReportView> {
        match self.view {
            View::Conversations | View::Spending => None,
            View::Advisor => Some(&self.advisor),
            View::Cache => Some(&self.cache),
        }
    }

    /// The last 30 days, unless nothing happened in them.
    pub(super) fn period(&self, context: &Context) -> Recent {
        if let Some(chosen) = self.period {
            return chosen;
        }

        let month = Recent::Month.calendar(day_of(context.now), None).period;
        match self.library.rows.first() {
            Some(newest) if !month.holds(newest.summary.ended) => Recent::AllTime,
            _ => Recent::Month,
        }
    }

    /// The header of every report has figures from the view of spending.
    pub(super) fn catch_up(&mut self, context: &Context) {
        if self.view != View::Conversations {
            let period = self.period(context);
            self.spending.catch_up(&self.library, period, context);
        }
    }
}
