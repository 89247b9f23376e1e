//! The lines in which the composer lists its files.

use crate::present::muted;
use crate::text::{Line, ThemeColor, figures};

/// An attachment as the composer lists it.
pub struct Listed {
    label: String,
    size: usize,
}

impl Listed {
    pub fn new(label: &str, size: usize) -> Self {
        Self {
            label: label.to_owned(),
            size,
        }
    }

    /// A long path loses its start, so that the file's name and size always show.
    fn line(&self, width: usize) -> Line {
        let size = muted(format!("  {}", figures::bytes(self.size)));
        let room = width.saturating_sub(size.width() + "+ ".len());

        let excess = self.label.chars().count().saturating_sub(room);
        let label = match self.label.char_indices().nth(excess + 1) {
            Some((start, _)) if excess > 0 => format!("+ …{}", &self.label[start..]),
            Some(_) | None => format!("+ {}", self.label),
        };

        Line::new(label, ThemeColor::Accent)
            .clipped(room + "+ ".len())
            .then(&size)
    }
}

/// A line for each. If there are more than fit, the last line sums up the rest.
pub fn list(listed: &[Listed], width: usize, most_lines: usize) -> Vec<Line> {
    if listed.len() <= most_lines {
        return listed.iter().map(|file| file.line(width)).collect();
    }

    let (first, rest) = listed.split_at(most_lines.saturating_sub(1));
    let size = rest.iter().map(|file| file.size).sum();
    let others = Listed::new(&figures::count(rest.len(), "more file"), size);

    let files = first.iter().chain([&others]);
    files.map(|file| file.line(width)).collect()
}
