//! A bar that lies along a row.

use super::{Fill, Part, Texture};
use crate::text::{Line, ThemeColor};

/// For a bar that is not zero, and too short for a cell.
const STUB: &str = "▖";

/// Some shares of a whole, side by side, for any width.
#[derive(Clone, Debug, Default)]
pub struct Bar {
    /// None of them is zero.
    parts: Vec<Part>,
}

impl Bar {
    pub fn new(parts: impl IntoIterator<Item = Part>) -> Self {
        let parts = parts.into_iter().filter(|part| part.size > 0.0);
        Self {
            parts: parts.collect(),
        }
    }

    /// A bar of one part.
    pub fn solid(share: f64, color: ThemeColor) -> Self {
        let fill = Fill::new(color, Texture::Solid);
        Self::new([Part { size: share, fill }])
    }

    /// A bar of the executor's share and the advisor's.
    pub fn split(executor: f64, advisor: f64) -> Self {
        let executor = Part {
            size: executor,
            fill: Fill::EXECUTOR,
        };
        let advisor = Part {
            size: advisor,
            fill: Fill::ADVISOR,
        };
        Self::new([executor, advisor])
    }

    /// Exactly `width` cells, with spaces after the bar.
    pub fn line(&self, width: usize) -> Line {
        self.cells(width).padded(width)
    }

    /// On a faint track of `width` cells, which shows how much is left.
    pub fn on_track(&self, width: usize) -> Line {
        let bar = self.cells(width);
        let left = width.saturating_sub(bar.width());
        bar.and("▁".repeat(left), ThemeColor::Faint)
    }

    /// Each part shows, as far as the bar has cells.
    fn cells(&self, width: usize) -> Line {
        let share: f64 = self.parts.iter().map(|part| part.size).sum();
        let cells = (share.min(1.0) * width as f64).round() as usize;

        if cells <= 1
            && let Some(largest) = self.largest_part()
        {
            return match cells {
                0 => Line::new(STUB, largest.fill.color).clipped(width),
                _ => largest.fill.bar_cells(1),
            };
        }

        let mut line = Line::default();
        let mut drawn = 0;
        let mut reached = 0.0;
        for (index, part) in self.parts.iter().enumerate() {
            reached += part.size;
            let parts_to_come = self.parts.len() - index - 1;
            let latest_end = cells.saturating_sub(parts_to_come);

            let mut end = (reached * width as f64).round() as usize;
            end = end.min(latest_end).max(drawn + 1).min(cells);
            line.append(&part.fill.bar_cells(end - drawn));
            drawn = end;
        }
        line
    }

    fn largest_part(&self) -> Option<&Part> {
        self.parts.iter().max_by(|a, b| a.size.total_cmp(&b.size))
    }
}
