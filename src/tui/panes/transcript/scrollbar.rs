//! The scrollbar: a track with a thumb, and a mark on it for each prompt, advisor call and error.

use std::ops::Range;

use super::row_facts::Significance;
use super::rows::TranscriptRows;
use crate::text::{Face, Line, ThemeColor};

const SHORT_THUMB: usize = 3;

/// Where each row lies in the whole.
#[derive(Default)]
pub struct ScrollMap {
    /// The line at which each row ends.
    ends: Vec<u32>,
    /// The indexes of the rows that are marked, in order.
    prompts: Vec<usize>,
    advice: Vec<usize>,
    errors: Vec<usize>,
    findings: Vec<usize>,
    /// How many rows need not be looked at again.
    settled: usize,
}

/// The most pressing row among those of one cell.
pub struct Mark {
    pub row: usize,
    glyph: &'static str,
    color: ThemeColor,
}

/// A place in the transcript.
#[derive(Clone, Copy)]
pub struct Point {
    /// The index of a row.
    pub row: usize,
    /// How far through it, from 0 to 1.
    pub within: f64,
}

impl ScrollMap {
    pub fn catch_up(&mut self, rows: &TranscriptRows) {
        self.ends.truncate(self.settled);
        for marks in [&mut self.prompts, &mut self.advice, &mut self.errors] {
            marks.truncate(marks.partition_point(|&row| row < self.settled));
        }

        for index in self.settled..rows.list().len() {
            let row = rows.facts(index);
            self.ends
                .push(self.total().saturating_add(row.height.into()));

            match row.significance {
                Significance::Prompt => self.prompts.push(index),
                Significance::Advice => self.advice.push(index),
                Significance::Error => self.errors.push(index),
                Significance::RoutineCall | Significance::Thinking | Significance::Other => {}
            }
        }
        self.settled = self.settled.max(rows.settled());
    }

    pub fn set_findings(&mut self, mut rows: Vec<usize>) {
        rows.sort_unstable();
        self.findings = rows;
    }

    fn total(&self) -> u32 {
        self.ends.last().copied().unwrap_or(0)
    }

    fn start_of(&self, row: usize) -> f64 {
        row.checked_sub(1)
            .map_or(0.0, |before| self.ends[before].into())
    }

    fn height_at(&self, row: usize) -> f64 {
        f64::from(self.ends[row]) - self.start_of(row)
    }

    /// How far down the whole a point lies, from 0 to 1.
    pub fn share_at(&self, point: Point) -> f64 {
        let line = self.start_of(point.row) + self.height_at(point.row) * point.within;
        line / f64::from(self.total())
    }

    /// `None` if there are no rows.
    pub fn point_at(&self, share: f64) -> Option<Point> {
        let line = share * f64::from(self.total());
        let last = self.ends.len().checked_sub(1)?;
        let row = self
            .ends
            .partition_point(|&end| f64::from(end) <= line)
            .min(last);

        let within = (line - self.start_of(row)) / self.height_at(row);
        Some(Point { row, within })
    }

    /// The first row that starts in this cell of the track, or after it.
    fn first_row_in(&self, cell: usize, height: usize) -> usize {
        if cell == 0 {
            return 0;
        }
        let line = (u64::from(self.total()) * cell as u64).div_ceil(height as u64);
        1 + self.ends.partition_point(|&end| u64::from(end) < line)
    }

    pub fn mark_in(&self, cell: usize, height: usize) -> Option<Mark> {
        let rows = self.first_row_in(cell, height)..self.first_row_in(cell + 1, height);
        let find = |marked: &[usize], glyph, color| {
            let row = *marked.get(marked.partition_point(|&row| row < rows.start))?;
            rows.contains(&row).then_some(Mark { row, glyph, color })
        };

        // Marks in nearly every cell would be a wall, so such prompts and advice are left out, and
        // such errors only dot the track.
        let is_crowded = |marked: &[usize]| marked.len() > 2 * height;
        let if_few = |marked: &[usize], glyph, color| {
            if is_crowded(marked) {
                None
            } else {
                find(marked, glyph, color)
            }
        };

        find(&self.findings, "✗", ThemeColor::Error)
            .or_else(|| if_few(&self.errors, "✗", ThemeColor::Error))
            .or_else(|| if_few(&self.advice, "◆", ThemeColor::Advisor))
            .or_else(|| if_few(&self.prompts, "•", ThemeColor::Accent))
            .or_else(|| find(&self.errors, "┊", ThemeColor::Error))
    }

    /// `in_view` are the shares of the whole at which the screen starts and ends.
    pub fn lines(&self, in_view: Range<f64>, height: usize) -> Vec<Line> {
        let thumb = thumb(in_view, height);
        // Marks could hide the whole of a short thumb.
        let face = match thumb.len() {
            ..=SHORT_THUMB => Face::REVERSED,
            _ => Face::BOLD,
        };

        let mut lines = Vec::new();
        for cell in 0..height {
            let is_thumb = thumb.contains(&cell);
            let track = if is_thumb {
                Line::new("┃", ThemeColor::Accent)
            } else {
                Line::new("│", ThemeColor::Faint)
            };

            lines.push(match self.mark_in(cell, height) {
                Some(mark) if is_thumb => Line::new(mark.glyph, mark.color.with(face)),
                Some(mark) => Line::new(mark.glyph, mark.color),
                None => track,
            });
        }
        lines
    }
}

fn thumb(in_view: Range<f64>, height: usize) -> Range<usize> {
    let cell_at = |share: f64| (share * height as f64).round() as usize;
    let length = cell_at(in_view.end - in_view.start).max(1);

    let last_start = height.saturating_sub(length);
    let start = if in_view.end >= 1.0 {
        last_start
    } else {
        cell_at(in_view.start).min(last_start)
    };
    start..start + length
}
