//! The rule that marks a pause or a new day between two rows.

use std::time::Duration;

use super::render_context::RenderContext;
use crate::model::{Conversation, EntryId};
use crate::text::{Line, ThemeColor, figures};
use crate::timestamp::Timestamp;

/// A shorter wait for the next prompt is part of any conversation.
const MIN_PAUSE: Duration = Duration::from_mins(10);
/// Every zone's midnight falls on a quarter of an hour.
const QUARTER_HOUR_MILLIS: i64 = 15 * 60 * 1000;
/// How many rows with no time are passed over to find the time before a row.
const MAX_UNTIMED_ROWS: usize = 8;

/// What lies between a row and those above it.
#[derive(Default)]
pub struct Break {
    new_day: Option<String>,
    pause: Option<Duration>,
}

impl Break {
    /// `above` are the rows whose heads show above `row`, nearest first.
    pub fn new_day(
        row: EntryId,
        above: impl Iterator<Item = EntryId>,
        context: RenderContext,
    ) -> Self {
        let conversation = context.conversation();
        let mut above = above.take(MAX_UNTIMED_ROWS);
        let earlier = above.find_map(|above| conversation[above].at());

        let times = earlier.zip(conversation[row].at());
        Self {
            new_day: times.and_then(|(earlier, at)| day_after(earlier, at, context)),
            pause: None,
        }
    }

    /// Adds the wait before a turn. `before` are all the rows before `row`.
    pub fn with_pause(
        mut self,
        row: EntryId,
        before: &[EntryId],
        conversation: &Conversation,
    ) -> Self {
        let entry = &conversation[row];
        let opens_turn = before
            .last()
            .is_some_and(|&last| conversation[last].turn != entry.turn);
        if !opens_turn {
            return self;
        }

        let nearest = before.iter().rev().take(MAX_UNTIMED_ROWS);
        let last_activity = nearest.filter_map(|&row| end_of(conversation, row)).max();
        let wait = entry
            .at()
            .zip(last_activity)
            .map(|(at, last)| at.since(last));
        self.pause = wait.filter(|&wait| wait >= MIN_PAUSE);
        self
    }

    /// `None` if there is nothing to mark.
    pub fn line(&self, width: usize) -> Option<Line> {
        let mut label = Line::default();
        if let Some(day) = &self.new_day {
            label.push(&format!(" {day} "), ThemeColor::Text.bold());
        }
        if let Some(pause) = self.pause {
            let lead = if label.is_empty() { "" } else { "·" };
            label.push(
                &format!("{lead} {} later ", rough(pause)),
                ThemeColor::Muted,
            );
        }
        if label.is_empty() {
            return None;
        }

        let room = width.saturating_sub(label.width());
        let line = Line::rule(room / 2).then(&label).ruled_to(width);
        Some(line.clipped(width))
    }
}

/// The name of the day of `at`, if that is a later one than that of `earlier`.
fn day_after(earlier: Timestamp, at: Timestamp, context: RenderContext) -> Option<String> {
    let quarter_of = |Timestamp(millis)| millis.div_euclid(QUARTER_HOUR_MILLIS);
    if quarter_of(at) <= quarter_of(earlier) {
        return None;
    }

    let day = context.appearance.local(at).date();
    let is_new = day > context.appearance.local(earlier).date();
    is_new.then(|| day.strftime("%A %-d %B %Y").to_string())
}

/// A call goes on until its result, and a block until the end of its response.
fn end_of(conversation: &Conversation, row: EntryId) -> Option<Timestamp> {
    let entry = &conversation[row];
    let answered = entry.partner.and_then(|result| conversation[result].at());
    let last_heard = entry.exchange.and_then(|id| conversation[id].last_heard());
    entry.at().max(answered).max(last_heard)
}

fn rough(pause: Duration) -> String {
    let hours = pause.as_secs() / 3600;
    match hours {
        0 => format!("{} min", pause.as_secs() / 60),
        1..48 => figures::duration(pause),
        _ => figures::count(hours / 24, "day"),
    }
}
