//! A replay's events, and when each is due.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;

use crate::model::{Change, Event, Kind, Notice, Skeleton, StreamEventKind, Tool};
use crate::timestamp::Timestamp;
use crate::tui::actions::Stride;

/// With idle gaps skipped, a longer silence than this plays as `SKIPPED_GAP`.
const LONG_GAP: Duration = Duration::from_secs(5);
const SKIPPED_GAP: Duration = Duration::from_millis(1500);

/// The pace of events that have no time.
const UNTIMED_ADVICE: Duration = Duration::from_millis(1200);
const UNTIMED_BLOCK: Duration = Duration::from_millis(400);
const UNTIMED_DELTA: Duration = Duration::from_millis(25);
/// The first few events show at once, so that a replay does not open on nothing.
const OPENING_EVENTS: usize = 4;

/// Consecutive events from one file.
struct FileEvents {
    start: usize,
    /// The main file is 0, and the others are its sub-agents'.
    file: usize,
}

/// What has been worked out about the events so far.
#[derive(Default)]
struct Timing {
    /// The silence before each event.
    gaps: Vec<Duration>,
    /// When each event is due, on the replay's own clock.
    due: Vec<Duration>,
    /// The indexes of the events that begin an advisor call.
    advisor_calls: Vec<usize>,
    latest_time: Option<Timestamp>,
    has_timed_blocks: bool,
    has_untimed_blocks: bool,
}

/// The events in the order in which they play.
#[derive(Default)]
pub struct Schedule {
    events: Arc<Vec<Event>>,
    /// Those that have not been interleaved yet.
    runs: Vec<FileEvents>,
    timing: Timing,
    plays_idle_gaps: bool,
}

impl Schedule {
    pub fn events(&self) -> &Arc<Vec<Event>> {
        &self.events
    }

    pub fn len(&self) -> usize {
        self.events.len()
    }

    pub fn extend(&mut self, events: Vec<Event>, file: usize) {
        let start = self.len();
        self.runs.push(FileEvents { start, file });
        Arc::make_mut(&mut self.events).extend(events);
        self.time_new_events();
    }

    fn time_new_events(&mut self) {
        let timing = &mut self.timing;
        for index in timing.gaps.len()..self.events.len() {
            timing.add(index, &self.events[index]);
        }

        let mut due = timing.due.last().copied().unwrap_or_default();
        for &gap in &timing.gaps[timing.due.len()..] {
            let is_skipped = gap > LONG_GAP && !self.plays_idle_gaps;
            due = due.saturating_add(if is_skipped { SKIPPED_GAP } else { gap });
            timing.due.push(due);
        }
    }

    pub fn toggle_idle_gaps(&mut self) {
        self.plays_idle_gaps = !self.plays_idle_gaps;
        self.timing.due.clear();
        self.time_new_events();
    }

    /// Sub-agents' files are read after the main one, and this moves their events to when they
    /// happened. Returns the index from which events may have moved, if any did.
    pub fn interleave(&mut self) -> Option<usize> {
        let runs = std::mem::take(&mut self.runs);
        if runs.iter().all(|run| run.file == 0) {
            return None;
        }
        let first = runs.first()?.start;

        let events = Arc::make_mut(&mut self.events);
        let opening_time = events[first..].iter().find_map(|event| event.at);

        // Times step backwards within a file, whose own order must stand.
        let mut latest_in_file = HashMap::default();
        let mut placed = Vec::new();
        for (index, event) in (first..).zip(events.drain(first..)) {
            let run = &runs[runs.partition_point(|run| run.start <= index) - 1];
            let latest = latest_in_file.entry(run.file).or_insert(opening_time);
            *latest = event.at.max(*latest);
            placed.push((*latest, event));
        }
        placed.sort_by_key(|(time, _)| *time);
        events.extend(placed.into_iter().map(|(_, event)| event));

        self.timing = Timing::default();
        self.time_new_events();
        Some(first)
    }

    /// How many events are due by `clock`.
    pub fn count_at(&self, clock: Duration) -> usize {
        self.timing.due.partition_point(|&due| due <= clock)
    }

    pub fn due(&self, index: usize) -> Option<Duration> {
        self.timing.due.get(index).copied()
    }

    /// The clock once the first `count` events have played.
    pub fn clock_after(&self, count: usize) -> Duration {
        let last = count.checked_sub(1);
        last.and_then(|last| self.due(last)).unwrap_or_default()
    }

    pub fn length(&self) -> Duration {
        self.clock_after(self.len())
    }

    pub fn advisor_calls(&self) -> impl Iterator<Item = Duration> {
        self.timing
            .advisor_calls
            .iter()
            .map(|&index| self.timing.due[index])
    }

    /// Whether the event with this index begins an event, a block or a turn that shows.
    pub fn begins(&self, index: usize, stride: Stride) -> bool {
        let event = &self.events[index];
        match stride {
            Stride::Event => {
                let is_delta = matches!(event.change, Change::Wire { .. } | Change::Output { .. });
                is_delta || block_begun(event).is_some()
            }
            Stride::Block => block_begun(event).is_some(),
            Stride::Turn => matches!(event.change, Change::Turn { .. }),
        }
    }

    /// Where the pace comes from, in words.
    pub fn pace(&self) -> &'static str {
        if !self.timing.has_timed_blocks {
            "steady pace: the file has no timing"
        } else if self.timing.has_untimed_blocks {
            "steady pace where the file has no timing"
        } else if self.plays_idle_gaps {
            "recorded timing"
        } else {
            "recorded timing, idle gaps skipped"
        }
    }
}

impl Timing {
    fn add(&mut self, index: usize, event: &Event) {
        let block = block_begun(event);
        if block == Some(Kind::Call(Tool::Advisor)) {
            self.advisor_calls.push(index);
        }

        // Our own notices say nothing about the file's timing.
        if block.is_some_and(|kind| !matches!(kind, Kind::Notice(_))) {
            self.has_timed_blocks |= event.at.is_some();
            self.has_untimed_blocks |= event.at.is_none();
        }

        let gap = match event.at {
            Some(at) => at.since(self.latest_time.unwrap_or(at)),
            None => untimed_gap(index, event, block),
        };
        self.gaps.push(gap);
        self.latest_time = self.latest_time.max(event.at);
    }
}

fn untimed_gap(index: usize, event: &Event, block: Option<Kind>) -> Duration {
    if block == Some(Kind::Result(Tool::Advisor)) {
        return UNTIMED_ADVICE;
    }
    match event.change {
        Change::Entry { .. } if block.is_some() && index >= OPENING_EVENTS => UNTIMED_BLOCK,
        Change::Wire { .. } => UNTIMED_DELTA,
        _ => Duration::ZERO,
    }
}

/// The kind of the block that an event begins. Bookkeeping does not count.
fn block_begun(event: &Event) -> Option<Kind> {
    if let Change::Entry { block, .. } = &event.change {
        let kind = block.skeleton.kind;
        return (kind != Kind::Notice(Notice::Bookkeeping)).then_some(kind);
    }
    if let Change::Wire { event, .. } = &event.change
        && let StreamEventKind::BlockStart { block, .. } = &event.kind
    {
        return Some(Skeleton::scan(block).kind);
    }
    None
}
