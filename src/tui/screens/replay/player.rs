//! The play head of a replay: its clock, its speed, and the controls that move it.

use std::time::Duration;

use super::schedule::Schedule;
use crate::model::Event;
use crate::timestamp::Timestamp;
use crate::tui::actions::{ReplayAction, Stride};
use crate::tui::motion::Direction;

const SPEEDS: [f64; 9] = [0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 64.0, 256.0];
const NORMAL_SPEED: usize = 2;
/// One press of a seek key, as a share of the whole replay.
const SEEK: f64 = 0.05;
/// The clock on screen moves at least this often.
const MAX_WAIT: Duration = Duration::from_secs(1);
/// How far back to look for an event that has a time.
const RECENT_EVENTS: usize = 64;

/// A position in a schedule. It only counts events, and folds none.
pub struct Player {
    schedule: Schedule,
    /// How many events are before the play head.
    played: usize,
    clock: Duration,
    /// An index into [`SPEEDS`].
    speed: usize,
    is_playing: bool,
}

impl Default for Player {
    fn default() -> Self {
        Self {
            schedule: Schedule::default(),
            played: 0,
            clock: Duration::ZERO,
            speed: NORMAL_SPEED,
            is_playing: true,
        }
    }
}

impl Player {
    pub fn schedule(&self) -> &Schedule {
        &self.schedule
    }

    pub fn played(&self) -> usize {
        self.played
    }

    pub fn clock(&self) -> Duration {
        self.clock
    }

    pub fn speed(&self) -> f64 {
        SPEEDS[self.speed]
    }

    pub fn is_playing(&self) -> bool {
        self.is_playing
    }

    pub fn is_at_end(&self) -> bool {
        self.played == self.schedule.len()
    }

    pub fn extend(&mut self, events: Vec<Event>, file: usize) {
        self.schedule.extend(events, file);
    }

    /// As [`Schedule::interleave`]. The clock stays where it is.
    pub fn interleave(&mut self) -> Option<usize> {
        let first_moved = self.schedule.interleave()?;
        let unmoved = self.played.min(first_moved);
        self.played = self.schedule.count_at(self.clock).max(unmoved);
        Some(first_moved)
    }

    pub fn advance(&mut self, elapsed: Duration) {
        if !self.is_playing {
            return;
        }

        let clock = self.clock.saturating_add(elapsed.mul_f64(self.speed()));
        self.clock = clock.min(self.schedule.length());
        self.played = self.schedule.count_at(self.clock).max(self.played);
    }

    /// How long until something is due.
    pub fn wait(&self) -> Option<Duration> {
        if !self.is_playing {
            return None;
        }

        let gap = self.schedule.due(self.played)?.saturating_sub(self.clock);
        Some(gap.div_f64(self.speed()).min(MAX_WAIT))
    }

    /// The recorded time that is being shown. At the end there is none, so that timers stop.
    pub fn recorded_time(&self) -> Option<Timestamp> {
        if self.is_at_end() {
            return None;
        }

        let recent = self.schedule.events()[..self.played].iter().rev();
        let Some(at) = recent.take(RECENT_EVENTS).find_map(|event| event.at) else {
            return Some(Timestamp::default());
        };
        Some(
            at + self
                .clock
                .saturating_sub(self.schedule.clock_after(self.played)),
        )
    }

    pub fn update(&mut self, action: ReplayAction) {
        match action {
            ReplayAction::Pause if self.is_at_end() => {
                self.is_playing = true;
                self.seek_to(0.0);
            }
            ReplayAction::Pause => self.is_playing = !self.is_playing,
            ReplayAction::Speed(direction) => {
                let speed = self.speed.saturating_add_signed(direction.step());
                self.speed = speed.min(SPEEDS.len() - 1);
            }
            ReplayAction::Seek(direction) => {
                self.seek_to(self.fraction(self.clock) + SEEK * direction.step() as f64);
            }
            ReplayAction::Step(stride, direction) => self.step(stride, direction),
            ReplayAction::SkipIdle => {
                self.schedule.toggle_idle_gaps();
                self.clock = self.schedule.clock_after(self.played);
            }
        }
    }

    /// Goes to a fraction of the whole.
    pub fn seek_to(&mut self, fraction: f64) {
        self.clock = self.schedule.length().mul_f64(fraction.clamp(0.0, 1.0));

        let is_at_start = self.clock.is_zero() && fraction < 1.0;
        self.played = if is_at_start {
            0
        } else {
            self.schedule.count_at(self.clock)
        };
    }

    /// Pauses at the end of the next or the previous event, block or turn.
    fn step(&mut self, stride: Stride, direction: Direction) {
        let len = self.schedule.len();
        let is_boundary = |&index: &usize| self.schedule.begins(index, stride);

        self.played = match direction {
            Direction::Forward => (self.played + 1..len).find(is_boundary).unwrap_or(len),
            Direction::Back => (0..self.played).rfind(is_boundary).unwrap_or(0),
        };
        self.clock = self.schedule.clock_after(self.played);
        self.is_playing = false;
    }

    /// How much of the whole has played by `clock`.
    pub fn fraction(&self, clock: Duration) -> f64 {
        let length = self.schedule.length();
        if length.is_zero() {
            return f64::from(self.is_at_end());
        }
        clock.div_duration_f64(length)
    }
}
