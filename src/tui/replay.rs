//! Playing a transcript's events in time, through the same fold as a live chat.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;

use super::later::{self, Later};
use crate::catalog::Catalog;
use crate::cost::Ledger;
use crate::model::{Change, Conversation, Event, Kind, Notice, Step, Timestamp, Tool};
use crate::session::Session;
use crate::text::{Line, ThemeColor, figures};

/// With idle gaps skipped, a longer silence than this plays as `SKIPPED_GAP`.
const LONG_GAP: Duration = Duration::from_secs(5);
const SKIPPED_GAP: Duration = Duration::from_millis(1500);
const SPEEDS: [f64; 9] = [0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 64.0, 256.0];
/// Seeking back folds again from a copy made this many events earlier, so that the next step back is quick too.
const CHECKPOINT_LEAD: usize = 20_000;
/// More events than this are folded on another thread.
const NEAR: usize = 4000;

/// The conversation and its bill after a number of events.
#[derive(Clone, Default)]
struct Folded {
    count: usize,
    conversation: Arc<Conversation>,
    ledger: Ledger,
}

impl Folded {
    fn on_to(mut self, count: usize, events: &[Event], catalog: &Catalog) -> Self {
        let conversation = Arc::make_mut(&mut self.conversation);
        events[self.count..count]
            .iter()
            .for_each(|event| conversation.apply(event));
        self.ledger.catch_up(catalog, conversation);
        Self { count, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Stride {
    Event,
    Block,
    Turn,
}

pub struct Replay {
    events: Arc<Vec<Event>>,
    /// Where each run of events from one file starts, and which file that is, until they are interleaved.
    runs: Vec<(usize, usize)>,
    /// The silence before each event.
    gaps: Vec<Duration>,
    /// When each event is due, on the replay's own clock.
    due: Vec<Duration>,
    advisor_calls: Vec<usize>,
    latest_time: Option<Timestamp>,
    timed_blocks: usize,
    untimed_blocks: usize,
    /// How many events are before the play head.
    played: usize,
    /// How many of them the session shows, which differs while a seek is under way.
    folded: usize,
    /// The result of a seek, and the checkpoint that it leaves.
    seeking: Option<Later<(Folded, Option<Arc<Folded>>)>>,
    clock: Duration,
    speed: usize,
    pub is_playing: bool,
    pub skips_idle: bool,
    checkpoint: Option<Arc<Folded>>,
}

impl Default for Replay {
    fn default() -> Self {
        let (events, runs, gaps, due, advisor_calls) = Default::default();
        Self {
            events,
            runs,
            gaps,
            due,
            advisor_calls,
            latest_time: None,
            timed_blocks: 0,
            untimed_blocks: 0,
            played: 0,
            folded: 0,
            seeking: None,
            clock: Duration::ZERO,
            speed: 2,
            is_playing: true,
            skips_idle: true,
            checkpoint: None,
        }
    }
}

/// The kind of the block that an event begins.
fn block_begun(event: &Event) -> Option<Kind> {
    match &event.change {
        Change::Entry { block, .. } => {
            Some(block.skeleton.kind).filter(|kind| *kind != Kind::Notice(Notice::Bookkeeping))
        }
        Change::Wire { event, .. } if let Step::BlockStart { block, .. } = &event.step => {
            Some(crate::model::Skeleton::scan(block).kind)
        }
        _ => None,
    }
}

fn begins(event: &Event, stride: Stride) -> bool {
    match stride {
        Stride::Event => {
            block_begun(event).is_some()
                || matches!(event.change, Change::Wire { .. } | Change::Output { .. })
        }
        Stride::Block => block_begun(event).is_some(),
        Stride::Turn => matches!(event.change, Change::Turn { .. }),
    }
}

impl Replay {
    pub fn extend(&mut self, events: Vec<Event>, file: usize) {
        self.runs.push((self.events.len(), file));
        Arc::make_mut(&mut self.events).extend(events);
        self.schedule();
    }

    /// Sub-agents' files are read after the main one, and this moves their events to when they happened.
    /// Returns whether it had to fold again.
    pub fn interleave(&mut self, session: &mut Session) -> bool {
        let runs = std::mem::take(&mut self.runs);
        let Some(&(first, _)) = runs
            .first()
            .filter(|_| runs.iter().any(|&(_, file)| file > 0))
        else {
            return false;
        };
        let (clock, refolds) = (self.clock, self.folded > first);
        (self.played, self.seeking) = (self.played.min(first), None);
        if refolds {
            later::discard(self.swap(Folded::default(), session));
        }
        // Times step backwards within a file, whose own order must stand.
        let (mut latest, opening) = (
            HashMap::default(),
            self.events[first..].iter().find_map(|event| event.at),
        );
        let place = |(index, event): (usize, Event)| {
            let time = latest
                .entry(runs[runs.partition_point(|run| run.0 <= index) - 1].1)
                .or_insert(opening);
            *time = event.at.max(*time);
            (*time, event)
        };
        let events = Arc::make_mut(&mut self.events);
        let mut placed: Vec<_> = (first..).zip(events.drain(first..)).map(place).collect();
        placed.sort_by_key(|(time, _)| *time);
        events.extend(placed.into_iter().map(|(_, event)| event));
        self.reschedule();
        self.go_to(
            self.due
                .partition_point(|due| *due <= clock)
                .max(self.played),
            session,
        );
        self.clock = clock;
        refolds
    }

    fn schedule(&mut self) {
        for (index, event) in self.events.iter().enumerate().skip(self.gaps.len()) {
            let kind = block_begun(event);
            self.advisor_calls
                .extend((kind == Some(Kind::Call(Tool::Advisor))).then_some(index));
            let is_own_notice = matches!(kind, Some(Kind::Notice(_)));
            *(if event.at.is_some() {
                &mut self.timed_blocks
            } else {
                &mut self.untimed_blocks
            }) += usize::from(kind.is_some() && !is_own_notice);
            let gap = match (event.at, kind, &event.change) {
                (Some(at), ..) => self
                    .latest_time
                    .map_or(Duration::ZERO, |latest| at.since(latest)),
                (None, Some(Kind::Result(Tool::Advisor)), _) => Duration::from_millis(1200),
                (None, Some(_), Change::Entry { .. }) if index > 3 => Duration::from_millis(400),
                (None, _, Change::Wire { .. }) => Duration::from_millis(25),
                _ => Duration::ZERO,
            };
            self.latest_time = self.latest_time.max(event.at);
            self.gaps.push(gap);
        }
        for &gap in &self.gaps[self.due.len()..] {
            let gap = if self.skips_idle && gap > LONG_GAP {
                SKIPPED_GAP
            } else {
                gap
            };
            self.due.push(
                self.due
                    .last()
                    .copied()
                    .unwrap_or_default()
                    .saturating_add(gap),
            );
        }
    }

    pub fn toggle_idle_gaps(&mut self) {
        self.skips_idle = !self.skips_idle;
        self.due.clear();
        self.schedule();
        self.clock = self.due_of(self.played);
    }

    fn reschedule(&mut self) {
        (
            self.due,
            self.advisor_calls,
            self.latest_time,
            self.timed_blocks,
            self.untimed_blocks,
        ) = Default::default();
        (self.gaps, self.checkpoint) = Default::default();
        self.schedule();
    }

    /// The time of the last of the first `count` events.
    fn due_of(&self, count: usize) -> Duration {
        count
            .checked_sub(1)
            .map_or(Duration::ZERO, |last| self.due[last])
    }

    fn length(&self) -> Duration {
        self.due_of(self.due.len())
    }

    pub fn is_at_end(&self) -> bool {
        self.played == self.events.len()
    }

    pub fn change_speed(&mut self, faster: bool) {
        self.speed = self
            .speed
            .saturating_add_signed(if faster { 1 } else { -1 })
            .min(SPEEDS.len() - 1);
    }

    /// The recorded time that is being shown.
    pub fn now(&self) -> Option<Timestamp> {
        let recorded = self.events[..self.played]
            .iter()
            .rev()
            .take(64)
            .find_map(|event| event.at);
        recorded
            .filter(|_| !self.is_at_end())
            .map(|at| at + self.clock.saturating_sub(self.due_of(self.played)))
    }

    /// How long until something is due.
    pub fn wait(&self) -> Option<Duration> {
        let next = self.due.get(self.played).filter(|_| self.is_playing)?;
        Some(
            next.saturating_sub(self.clock)
                .div_f64(SPEEDS[self.speed])
                .min(Duration::from_secs(1)),
        )
    }

    pub fn advance(&mut self, elapsed: Duration, session: &mut Session) -> bool {
        if self.is_playing {
            self.clock = self
                .clock
                .saturating_add(elapsed.mul_f64(SPEEDS[self.speed]))
                .min(self.length());
            self.played = self
                .due
                .partition_point(|due| *due <= self.clock)
                .max(self.played);
        }
        self.fold(session)
    }

    fn go_to(&mut self, count: usize, session: &mut Session) -> bool {
        (self.played, self.clock) = (count, self.due_of(count));
        self.fold(session)
    }

    /// Brings the session to the play head, or sets that going. Returns whether it went back, which makes everything on
    /// screen stale.
    fn fold(&mut self, session: &mut Session) -> bool {
        let mut went_back = false;
        loop {
            if let Some((sought, checkpoint)) = Later::take(&mut self.seeking) {
                went_back |= sought.count < self.folded;
                later::discard((
                    self.swap(sought, session),
                    std::mem::replace(&mut self.checkpoint, checkpoint),
                ));
            }
            if self.seeking.is_some() || self.folded == self.played {
                return went_back;
            }
            if (self.folded..self.folded + NEAR).contains(&self.played) {
                let folded = self.swap(Folded::default(), session).on_to(
                    self.played,
                    &self.events,
                    session.catalog(),
                );
                self.swap(folded, session);
            } else {
                self.seeking = Some(self.seek(session));
            }
        }
    }

    fn seek(&self, session: &Session) -> Later<(Folded, Option<Arc<Folded>>)> {
        let (target, events, resources) =
            (self.played, self.events.clone(), session.resources.clone());
        let mut checkpoint = self
            .checkpoint
            .clone()
            .filter(|checkpoint| checkpoint.count <= target);
        let shown = (self.folded < target).then(|| Folded {
            count: self.folded,
            conversation: session.transcript.conversation.clone(),
            ledger: session.ledger.clone(),
        });
        Later::start(move || {
            let mut start = shown
                .or_else(|| checkpoint.as_deref().cloned())
                .unwrap_or_default();
            if target > start.count + 2 * CHECKPOINT_LEAD {
                start = start.on_to(target - CHECKPOINT_LEAD, &events, &resources.catalog);
                checkpoint = Some(start.clone().into());
            }
            (start.on_to(target, &events, &resources.catalog), checkpoint)
        })
    }

    /// Puts a state into the session, and returns the one that was there.
    fn swap(&mut self, new: Folded, session: &mut Session) -> Folded {
        Folded {
            count: std::mem::replace(&mut self.folded, new.count),
            conversation: std::mem::replace(&mut session.transcript.conversation, new.conversation),
            ledger: std::mem::replace(&mut session.ledger, new.ledger),
        }
    }

    /// To a fraction of the whole.
    pub fn seek_to(&mut self, fraction: f64, session: &mut Session) -> bool {
        let clock = self.length().mul_f64(fraction.clamp(0.0, 1.0));
        let went_back = self.go_to(
            if clock.is_zero() && fraction < 1.0 {
                0
            } else {
                self.due.partition_point(|due| *due <= clock)
            },
            session,
        );
        self.clock = clock;
        went_back
    }

    pub fn seek_by(&mut self, fraction: f64, session: &mut Session) -> bool {
        self.seek_to(self.fraction(self.clock) + fraction, session)
    }

    /// Pauses at the end of the next or the previous event, block or turn.
    pub fn step(&mut self, stride: Stride, forward: bool, session: &mut Session) -> bool {
        self.is_playing = false;
        let is_boundary = |&index: &usize| begins(&self.events[index], stride);
        let target = match forward {
            true => (self.played + 1..self.events.len())
                .find(is_boundary)
                .unwrap_or(self.events.len()),
            false => (0..self.played).rfind(is_boundary).unwrap_or(0),
        };
        self.go_to(target, session)
    }

    fn fraction(&self, clock: Duration) -> f64 {
        if self.length().is_zero() {
            f64::from(self.is_at_end())
        } else {
            clock.div_duration_f64(self.length())
        }
    }

    /// The timeline, and a line about the state of play.
    pub fn lines(&self, width: usize) -> [Line; 2] {
        let cell =
            |clock| ((self.fraction(clock) * width as f64) as usize).min(width.saturating_sub(1));
        let (head, mut calls) = (cell(self.clock), vec![false; width]);
        self.advisor_calls
            .iter()
            .filter(|_| width > 0)
            .map(|&index| cell(self.due[index]))
            .for_each(|cell| calls[cell] = true);
        let timeline = (0..width).fold(Line::default(), |line, cell| match () {
            () if cell == head => line.and("●", ThemeColor::Text.bold()),
            () if calls[cell] => line.and("◆", ThemeColor::Advisor),
            () if cell < head => line.and("━", ThemeColor::Accent),
            () => line.and("─", ThemeColor::Faint),
        });
        let state = match (self.is_at_end(), self.is_playing) {
            (true, _) => "■ end",
            (_, true) => "▶ playing",
            (_, false) => "‖ paused",
        };
        let pace = match (self.timed_blocks, self.untimed_blocks, self.skips_idle) {
            (0, ..) => "steady pace: the file has no timing",
            (_, 1.., _) => "steady pace where the file has no timing",
            (_, _, true) => "recorded timing, idle gaps skipped",
            (_, _, false) => "recorded timing",
        };
        let status = Line::new(state, ThemeColor::Text.bold())
            .and(format!("  {}×  ", SPEEDS[self.speed]), ThemeColor::Text)
            .and(pace, ThemeColor::Muted);
        [
            timeline,
            status.spread(
                &Line::new(
                    format!(
                        "{} of {}",
                        figures::clock(self.clock),
                        figures::clock(self.length())
                    ),
                    ThemeColor::Muted,
                ),
                width,
            ),
        ]
    }
}
