//! The traffic that passes through the recording proxy.

use std::time::Duration;

use ratatui::layout::Rect;

use super::screen::{Screen, TIMER_TICK};
use super::viewer::{Regions, Surroundings, Viewer, at_rows};
use crate::check::{self, Finding};
use crate::model::{Change, Exchange, RequestKey};
use crate::present::requests::RequestTable;
use crate::present::{muted, plain};
use crate::session::Session;
use crate::tap::replay::is_unmatched;
use crate::tap::{Answers, Batch};
use crate::text::{Line, ThemeColor, figures};
use crate::tui::component::{Context, Outcome};
use crate::tui::jobs::JobHandle;
use crate::tui::overlays::{requests, resend};
use crate::tui::panes::header::Heading;
use crate::tui::panes::transcript::Anchor;
use crate::tui::widgets::canvas::{self, Canvas};
use crate::tui::widgets::hints::{Hint, HintBar};

/// How many of the latest exchanges are looked at for one that is still open.
const RECENT_EXCHANGES: usize = 256;
/// The rule and the headings above the latest requests.
const DOCK_FRAME: u16 = 2;

/// The screen for watching a tap.
pub struct TapScreen {
    viewer: Viewer,
    url: String,
    answers: Answers,
    /// Requests to other endpoints, which are passed on and not recorded.
    other_requests: usize,
    /// Why recording fails, if it does.
    trouble: Option<String>,
    /// One for each failed request that is being checked.
    checks: Vec<JobHandle<Vec<Finding>>>,
}

impl TapScreen {
    pub fn new(url: String, answers: Answers, mut viewer: Viewer) -> Self {
        viewer.reset(Anchor::End);
        viewer.open_threads_at(Anchor::End);
        Self {
            viewer,
            url,
            answers,
            other_requests: 0,
            trouble: None,
            checks: Vec::new(),
        }
    }

    pub fn on_traffic(&mut self, batch: Batch, context: &mut Context) {
        context.session.transcript.apply(&batch.events);
        self.other_requests += batch.others.len();
        if batch.trouble.is_some() {
            self.trouble = batch.trouble;
        }

        for event in &batch.events {
            if let Change::End {
                request,
                failure: Some(_),
            } = event.change
            {
                self.check(request, context);
            }
        }

        let conversation = context.session.conversation();
        if let Some(thread) = conversation.latest_thread() {
            self.viewer.drift_to(thread, conversation);
        }
    }

    fn check(&mut self, request: RequestKey, context: &Context) {
        let Some(exchange) = context.session.conversation().exchange_of(request) else {
            return;
        };

        // A replay's own error says all that there is to say.
        if is_unmatched(&context.session.conversation()[exchange]) {
            return;
        }

        let resources = context.session.resources.clone();
        let transcript = context.session.transcript.snapshot();
        self.checks.push(context.jobs.start(move || {
            let findings = check::of_request(&resources.catalog, &transcript, exchange);
            at_rows(&transcript.conversation, findings)
        }));
    }

    fn empty_state(&self) -> Vec<Line> {
        let export = format!("export ANTHROPIC_BASE_URL={}", self.url);
        let mut lines = vec![
            plain("Waiting for traffic. In your program's shell:"),
            Line::default(),
            Line::new(export, ThemeColor::Accent.bold()),
            Line::default(),
            muted(match &self.answers {
                Answers::Upstream(origin) => format!("Requests go on to {origin}, unchanged."),
                Answers::Recording(name) => format!("Requests are answered from {name}, for free."),
            }),
        ];

        if self.other_requests > 0 {
            let requests = figures::count(self.other_requests, "request");
            lines.push(muted(format!("{requests} went to other endpoints.")));
        }
        lines
    }
}

fn is_live(session: &Session) -> bool {
    let latest_first = session.conversation().exchanges().iter().rev();
    latest_first.take(RECENT_EXCHANGES).any(Exchange::is_open)
}

impl Screen for TapScreen {
    fn viewer(&self) -> &Viewer {
        &self.viewer
    }

    fn viewer_mut(&mut self) -> &mut Viewer {
        &mut self.viewer
    }

    fn go_back(&mut self, _: &mut Context) -> anyhow::Result<()> {
        if !self.viewer.go_back() {
            self.viewer.follow_traffic();
        }
        Ok(())
    }

    fn poll(&mut self, _: &mut Context) -> Outcome {
        for mut check in std::mem::take(&mut self.checks) {
            match check.take() {
                Some(findings) => self.viewer.add_findings(findings),
                None => self.checks.push(check),
            }
        }
        Ok(None)
    }

    fn next_tick(&self, context: &Context) -> Option<Duration> {
        is_live(context.session).then_some(TIMER_TICK)
    }

    fn draw(
        &mut self,
        canvas: &mut Canvas,
        regions: Regions,
        context: &Context,
    ) -> Option<HintBar> {
        let is_live = is_live(context.session);
        let address = format!("ANTHROPIC_BASE_URL={}", self.url);
        let heading = Heading {
            badge: Line::new(address, ThemeColor::Accent),
            omits_threads: true,
            ..Heading::default()
        };

        let surroundings = Surroundings {
            heading,
            empty_state: self.empty_state(),
            trouble: self.trouble.as_deref(),
            clock: is_live.then_some(context.now),
            is_live,
            dock_height: dock_height(context.session, regions.body),
            ..Surroundings::default()
        };
        self.viewer.draw(canvas, regions, &surroundings, context);
        draw_latest_requests(canvas, self.viewer.dock(), context.session);

        let mut hints = vec![
            Hint::new(requests::LISTING.action(), "requests"),
            Hint::new(resend::LISTING.action(), "resend"),
        ];
        hints.extend(self.viewer.reading_hints());
        self.viewer.foot(canvas, regions, hints)
    }
}

/// The list takes a sixth of the screen at most, and its headings.
fn dock_height(session: &Session, body: Rect) -> u16 {
    let count = session.conversation().exchanges().len();
    match count.min(canvas::height(body) / 6) {
        0 => 0,
        rows => rows as u16 + DOCK_FRAME,
    }
}

fn draw_latest_requests(canvas: &mut Canvas, dock: Rect, session: &Session) {
    let area = canvas::padded(dock);
    let width = canvas::width(area);
    let rows = area.height.saturating_sub(DOCK_FRAME).into();
    if rows == 0 {
        return;
    }

    let table = RequestTable::new(session, width);
    let latest_first = session.conversation().exchange_ids().rev();
    let mut lines: Vec<_> = latest_first.take(rows).map(|id| table.row(id)).collect();
    lines.extend([table.headings(), Line::rule(width)]);
    lines.reverse();
    canvas.text(area, lines);
}
