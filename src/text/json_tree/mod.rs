//! JSON as foldable rows. A value is only taken apart when its row is opened.

mod string_rows;

use std::ops::Range;
use std::sync::Arc;

use self::string_rows::StringRows;
use super::{Line, ThemeColor, figures};
use crate::json;

/// A new tree opens values, level by level, until it has this many rows.
const INITIAL_ROWS: usize = 200;
const INITIAL_DEPTH: usize = 6;
/// Objects and arrays on the first levels start open whatever their size.
const ALWAYS_OPEN_DEPTH: usize = 2;
/// Any other value starts open only if it is smaller than this.
const SMALL_VALUE_BYTES: usize = 4000;

const INDENT: usize = 2;
const MARKER_WIDTH: usize = 2;
const MIN_TEXT_WIDTH: usize = 10;

/// A JSON document as rows of a fixed width, each of which may open to show more.
#[derive(Clone)]
pub struct JsonTree {
    source: Arc<String>,
    /// The values that show, in order. The first is the root.
    nodes: Vec<Node>,
    width: usize,
}

/// A value that has a row. If it is an open string, the rows of its text follow that row.
#[derive(Clone)]
struct Node {
    row: usize,
    depth: usize,
    key: Option<String>,
    /// Where the value lies in the source.
    range: Range<usize>,
    fold: Fold,
}

#[derive(Clone)]
enum Fold {
    Closed,
    /// An open object or array, with this many children.
    Children(usize),
    /// An open string.
    Text(Arc<StringRows>),
}

impl Node {
    fn row_count(&self) -> usize {
        match &self.fold {
            Fold::Text(rows) => 1 + rows.count(),
            Fold::Closed | Fold::Children(_) => 1,
        }
    }

    /// The cells that its key takes, with the colon and the space.
    fn key_width(&self) -> usize {
        self.key.as_ref().map_or(0, |key| key.len() + 2)
    }

    /// Whether its key says that it holds nothing for people to read.
    fn is_opaque(&self) -> bool {
        let key = self.key.as_deref().unwrap_or_default();
        key == "signature" || key == "data" || key.starts_with("encrypted")
    }
}

impl JsonTree {
    pub fn new(source: String, width: usize) -> Self {
        let root = Node {
            row: 0,
            depth: 0,
            key: None,
            range: 0..source.len(),
            fold: Fold::Closed,
        };
        let mut tree = Self {
            source: source.into(),
            nodes: vec![root],
            width,
        };

        for depth in 0..INITIAL_DEPTH {
            tree.open_level(depth);
        }
        tree
    }

    pub fn row_count(&self) -> usize {
        let last = self.nodes.last();
        last.map_or(0, |node| node.row + node.row_count())
    }

    /// The source of the value at a row.
    pub fn value(&self, row: usize) -> &str {
        self.source_of(&self.nodes[self.node_at(row)])
    }

    /// Opens or closes the value at a row, and returns that value's row.
    pub fn toggle(&mut self, row: usize) -> usize {
        let index = self.node_at(row);
        match self.nodes[index].fold {
            Fold::Closed => self.open(index),
            Fold::Children(_) | Fold::Text(_) => self.close(index),
        }
        self.nodes[index].row
    }

    /// What a row shows. The row of a closed value may be wider than the tree.
    pub fn line(&self, row: usize) -> Line {
        let node = &self.nodes[self.node_at(row)];
        match &node.fold {
            Fold::Text(rows) if row > node.row => {
                let text = rows.line(self.source_of(node), row - node.row - 1);
                Line::spaces(self.indent(node.depth + 1) + MARKER_WIDTH).then(&text)
            }
            _ => self.node_line(node),
        }
    }

    /// The index of the node that a row belongs to.
    fn node_at(&self, row: usize) -> usize {
        self.nodes.partition_point(|node| node.row <= row) - 1
    }

    fn source_of(&self, node: &Node) -> &str {
        &self.source[node.range.clone()]
    }

    /// The last values come first: in a request, they are the newest messages.
    fn open_level(&mut self, depth: usize) {
        for index in (0..self.nodes.len()).rev() {
            if self.row_count() >= INITIAL_ROWS {
                return;
            }
            let node = &self.nodes[index];
            if node.depth == depth && self.starts_open(node) {
                self.open(index);
            }
        }
    }

    fn starts_open(&self, node: &Node) -> bool {
        let value = self.source_of(node);
        let is_outline = node.depth < ALWAYS_OPEN_DEPTH && !value.starts_with('"');
        !node.is_opaque() && (is_outline || value.len() < SMALL_VALUE_BYTES)
    }

    /// Whether opening `value` would show more than its row does after `lead` cells.
    fn has_more_to_show(&self, value: &str, lead: usize) -> bool {
        if value.starts_with('"') {
            return lead + value.len() > self.width || value.contains("\\n");
        }
        value.starts_with(['{', '[']) && value.len() > "{}".len()
    }

    fn open(&mut self, index: usize) {
        let node = &self.nodes[index];
        let value = self.source_of(node);
        let inner_indent = (node.depth + 1) * INDENT;
        if !self.has_more_to_show(value, inner_indent + node.key_width()) {
            return;
        }

        if value.starts_with('"') {
            let room = self.width.saturating_sub(inner_indent + MARKER_WIDTH);
            let rows = StringRows::new(value, room.max(MIN_TEXT_WIDTH));
            self.nodes[index].fold = Fold::Text(Arc::new(rows));
        } else {
            let children = self.children_of(node);
            self.nodes[index].fold = Fold::Children(children.len());
            self.nodes.splice(index + 1..index + 1, children);
        }
        self.number_rows_from(index);
    }

    fn close(&mut self, index: usize) {
        let depth = self.nodes[index].depth;
        let later = self.nodes[index + 1..].iter();
        let descendants = later.take_while(|node| node.depth > depth).count();

        self.nodes.drain(index + 1..index + 1 + descendants);
        self.nodes[index].fold = Fold::Closed;
        self.number_rows_from(index);
    }

    fn number_rows_from(&mut self, index: usize) {
        let mut row = self.nodes[index].row;
        for node in &mut self.nodes[index..] {
            node.row = row;
            row += node.row_count();
        }
    }

    /// The fields of an object or the items of an array, closed and not yet numbered.
    fn children_of(&self, parent: &Node) -> Vec<Node> {
        let child = |key, value| Node {
            row: 0,
            depth: parent.depth + 1,
            key,
            range: json::range_in(&self.source, value).unwrap_or_default(),
            fold: Fold::Closed,
        };

        let container = self.source_of(parent);
        let mut children = Vec::new();
        for (key, value) in json::fields(container) {
            children.push(child(Some(key.into_owned()), value));
        }
        for item in json::items(container) {
            children.push(child(None, item));
        }
        children
    }

    /// Nesting stops indenting once it has taken half the width.
    fn indent(&self, depth: usize) -> usize {
        (depth * INDENT).min(self.width / 2)
    }

    fn node_line(&self, node: &Node) -> Line {
        // A cell holds a character of at most four bytes, so no more than this can show.
        let value = self.source_of(node);
        let start = &value[..value.floor_char_boundary(self.width * 4)];

        let indent = self.indent(node.depth);
        let lead = indent + MARKER_WIDTH + node.key_width();
        let marker = match node.fold {
            Fold::Children(_) | Fold::Text(_) => "▾ ",
            Fold::Closed if self.has_more_to_show(start, lead) => "▸ ",
            Fold::Closed => "  ",
        };

        let mut line = Line::spaces(indent).and(marker, ThemeColor::Muted);
        if let Some(key) = &node.key {
            line.push(key, ThemeColor::Function);
            line.push(": ", ThemeColor::Muted);
        }

        match node.fold {
            Fold::Closed => line.then(&preview(start)),
            Fold::Children(count) => line.and(size_label(value, count), ThemeColor::Comment),
            Fold::Text(_) => line,
        }
    }
}

/// The start of a closed value.
fn preview(start: &str) -> Line {
    match start.as_bytes().first() {
        Some(b'{' | b'[') => Line::new(json::one_line(start), ThemeColor::Muted),
        Some(b'"') => Line::new(start, ThemeColor::String),
        _ => Line::new(start, ThemeColor::Number),
    }
}

/// `{3 fields}` or `[2 items]`.
fn size_label(container: &str, count: usize) -> String {
    if container.starts_with('{') {
        format!("{{{}}}", figures::count(count, "field"))
    } else {
        format!("[{}]", figures::count(count, "item"))
    }
}
