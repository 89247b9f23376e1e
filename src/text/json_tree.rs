//! JSON as foldable rows. A value is only taken apart when its row is opened.

use std::ops::Range;

use super::{Line, ThemeColor, figures};
use crate::model::json;

/// How many rows are opened at first.
const OPENING_ROWS: usize = 200;
const OPENING_STRING: usize = 4000;

enum Row {
    Value {
        depth: usize,
        key: Option<String>,
        range: Range<usize>,
        /// How many children it has, while it is open.
        open: Option<usize>,
    },
    /// One row of an opened string.
    Text { depth: usize, line: Line },
}

impl Row {
    fn depth(&self) -> usize {
        let (Self::Value { depth, .. } | Self::Text { depth, .. }) = self;
        *depth
    }
}

pub struct JsonTree {
    source: String,
    rows: Vec<Row>,
    width: usize,
}

impl JsonTree {
    pub fn new(source: String, width: usize) -> Self {
        let root = Row::Value {
            depth: 0,
            key: None,
            range: 0..source.len(),
            open: None,
        };
        let mut tree = Self {
            source,
            rows: vec![root],
            width,
        };
        for depth in 0..6 {
            for index in (0..tree.rows.len()).rev() {
                let Row::Value {
                    depth: own_depth,
                    key,
                    range,
                    ..
                } = &tree.rows[index]
                else {
                    continue;
                };
                let value = &tree.source[range.clone()];
                let is_wanted =
                    depth < 2 && !value.starts_with('"') || value.len() < OPENING_STRING;
                let is_opaque = key.as_deref().is_some_and(|key| {
                    matches!(key, "signature" | "data") || key.starts_with("encrypted")
                });
                if *own_depth == depth && tree.rows.len() < OPENING_ROWS && is_wanted && !is_opaque
                {
                    tree.toggle(index);
                }
            }
        }
        tree
    }

    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    /// The row of the value that a row belongs to.
    fn owner(&self, index: usize) -> usize {
        self.rows[..=index.min(self.rows.len() - 1)]
            .iter()
            .rposition(|row| matches!(row, Row::Value { .. }))
            .unwrap_or(0)
    }

    /// The source of the value at a row.
    pub fn value(&self, index: usize) -> &str {
        match &self.rows[self.owner(index)] {
            Row::Value { range, .. } => &self.source[range.clone()],
            Row::Text { .. } => "",
        }
    }

    fn can_open(&self, value: &str, indent: usize) -> bool {
        if value.starts_with('"') {
            value.len() + indent > self.width || value.contains("\\n")
        } else {
            value.starts_with(['{', '[']) && value.len() > 2
        }
    }

    /// Opens or closes the value at a row, and returns that value's row.
    pub fn toggle(&mut self, index: usize) -> usize {
        let index = self.owner(index);
        let Row::Value {
            depth,
            key,
            range,
            open,
        } = &self.rows[index]
        else {
            return index;
        };
        let (value, depth, was_open) = (&self.source[range.clone()], depth + 1, open.is_some());
        if !self.can_open(
            value,
            depth * 2 + key.as_ref().map_or(0, |key| key.len() + 2),
        ) {
            return index;
        }
        let child = |key, value| {
            Some(Row::Value {
                depth,
                key,
                range: json::range_in(&self.source, value)?,
                open: None,
            })
        };
        let children: Vec<_> = match value.as_bytes()[0] {
            _ if was_open => Vec::new(),
            b'{' => json::fields(value)
                .into_iter()
                .filter_map(|(key, value)| child(Some(key.into_owned()), value))
                .collect(),
            b'[' => json::items(value)
                .into_iter()
                .filter_map(|value| child(None, value))
                .collect(),
            _ => {
                let room = self.width.saturating_sub(depth * 2 + 2).max(10);
                let text = json::string(value).unwrap_or_default();
                text.lines()
                    .flat_map(|line| Line::new(line, ThemeColor::String).wrapped(room))
                    .map(|line| Row::Text { depth, line })
                    .collect()
            }
        };
        let old = self.rows[index + 1..]
            .iter()
            .take_while(|row| row.depth() >= depth)
            .count();
        if let Row::Value { open, .. } = &mut self.rows[index] {
            *open = (!was_open).then_some(children.len());
        }
        self.rows.splice(index + 1..index + 1 + old, children);
        index
    }

    pub fn line(&self, index: usize) -> Line {
        let indent = Line::new(
            " ".repeat((self.rows[index].depth() * 2).min(self.width / 2)),
            ThemeColor::Text,
        );
        let (key, value, open) = match &self.rows[index] {
            Row::Text { line, .. } => return indent.and("  ", ThemeColor::Text).then(line),
            Row::Value {
                key, range, open, ..
            } => (key, &self.source[range.clone()], *open),
        };
        let start = &value[..value.floor_char_boundary(self.width * 4)];
        let lead = indent.width() + 2 + key.as_ref().map_or(0, |key| key.len() + 2);
        let marker = if open.is_some() {
            "▾ "
        } else if self.can_open(start, lead) {
            "▸ "
        } else {
            "  "
        };
        let line = key
            .iter()
            .fold(indent.and(marker, ThemeColor::Muted), |line, key| {
                line.and(key, ThemeColor::Function)
                    .and(": ", ThemeColor::Muted)
            });
        match (value.as_bytes().first(), open) {
            (Some(b'{'), Some(count)) => line.and(
                format!("{{{}}}", figures::count(count, "field")),
                ThemeColor::Comment,
            ),
            (Some(b'['), Some(count)) => line.and(
                format!("[{}]", figures::count(count, "item")),
                ThemeColor::Comment,
            ),
            (_, Some(_)) => line,
            (Some(b'{' | b'['), _) => line.and(json::one_line(start), ThemeColor::Muted),
            (Some(b'"'), _) => line.and(start, ThemeColor::String),
            _ => line.and(start, ThemeColor::Number),
        }
    }
}
