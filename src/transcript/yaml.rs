//! YAML as a JSON value, for cassettes.
//!
//! The library's own loader forgets which strings are `!binary` and where a mapping stood, and
//! expands aliases without bound. This builds on its parser instead.

use foldhash::HashMap;
use serde_json::{Map, Value, json};
use yaml_rust2::Yaml;
use yaml_rust2::parser::{Event, Parser, Tag};
use yaml_rust2::scanner::TScalarStyle;

/// A `!binary` scalar becomes an object with its base64 under this key.
pub const BINARY: &str = "!binary";
/// Each mapping has its line under this key.
pub const LINE: &str = "!line";

/// Values are dropped and written by recursion.
const MAX_DEPTH: usize = 120;
/// All that aliases may repeat, in bytes.
const MAX_ALIASED: usize = 128 << 20;
/// About what a value takes in memory beside its text.
const VALUE_SIZE: usize = 100;

/// Why a text cannot be read.
pub struct YamlError {
    pub problem: Problem,
    pub line: usize,
}

/// What is wrong with a text, in words that follow "the YAML".
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Problem {
    #[error("is not valid")]
    Invalid,
    #[error("nests too deeply")]
    TooDeep,
    #[error("repeats more than 128 MB through aliases")]
    TooManyRepeats,
}

/// A value with about its size in memory, and its depth.
#[derive(Clone)]
struct Node {
    value: Value,
    size: usize,
    depth: usize,
}

/// A sequence or a mapping that has not ended.
struct Open {
    node: Node,
    anchor: usize,
    key: Option<String>,
}

#[derive(Default)]
struct Builder {
    open: Vec<Open>,
    anchors: HashMap<usize, Node>,
    repeated: usize,
}

/// The first document of `text`.
pub fn parse(text: &str) -> Result<Value, YamlError> {
    let mut parser = Parser::new_from_str(text);
    let mut builder = Builder::default();

    loop {
        let (event, marker) = parser.next_token().map_err(|error| YamlError {
            problem: Problem::Invalid,
            line: error.marker().line(),
        })?;

        let line = marker.line();
        if let Some(document) = builder
            .on_event(event, line)
            .map_err(|problem| YamlError { problem, line })?
        {
            return Ok(document);
        }
    }
}

/// A value as its author wrote it.
pub fn without_lines(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(without_lines).collect(),
        Value::Object(fields) => {
            let own = fields.iter().filter(|(name, _)| *name != LINE);
            let fields: Map<_, _> = own
                .map(|(name, value)| (name.clone(), without_lines(value)))
                .collect();
            fields.into()
        }
        scalar => scalar.clone(),
    }
}

impl Builder {
    /// Returns the document once it is whole.
    fn on_event(&mut self, event: Event, line: usize) -> Result<Option<Value>, Problem> {
        match event {
            Event::SequenceStart(anchor, _) => self.start(json!([]), anchor),
            Event::MappingStart(anchor, _) => self.start(json!({ LINE: line }), anchor),
            Event::SequenceEnd | Event::MappingEnd => {
                let Open { node, anchor, .. } = self.open.pop().ok_or(Problem::Invalid)?;
                self.finish(node, anchor)
            }
            Event::Scalar(text, style, anchor, tag) => {
                let size = VALUE_SIZE + text.len();
                self.finish(
                    Node {
                        value: scalar(text, style, tag),
                        size,
                        depth: 0,
                    },
                    anchor,
                )
            }
            Event::Alias(anchor) => {
                let node = self.anchors.get(&anchor).ok_or(Problem::Invalid)?.clone();
                self.count_repeat(&node)?;
                self.finish(node, 0)
            }
            Event::StreamEnd => Ok(Some(Value::Null)),
            _ => Ok(None),
        }
    }

    fn start(&mut self, value: Value, anchor: usize) -> Result<Option<Value>, Problem> {
        if self.open.len() >= MAX_DEPTH {
            return Err(Problem::TooDeep);
        }
        self.open.push(Open {
            node: Node {
                value,
                size: VALUE_SIZE,
                depth: 1,
            },
            anchor,
            key: None,
        });
        Ok(None)
    }

    fn count_repeat(&mut self, node: &Node) -> Result<(), Problem> {
        self.repeated += node.size;
        if self.repeated > MAX_ALIASED {
            return Err(Problem::TooManyRepeats);
        }
        Ok(())
    }

    fn finish(&mut self, node: Node, anchor: usize) -> Result<Option<Value>, Problem> {
        if node.depth > MAX_DEPTH {
            return Err(Problem::TooDeep);
        }
        if anchor > 0 {
            self.count_repeat(&node)?;
            self.anchors.insert(anchor, node.clone());
        }
        let Some(parent) = self.open.last_mut() else {
            return Ok(Some(node.value));
        };

        parent.node.size += node.size;
        parent.node.depth = parent.node.depth.max(node.depth + 1);
        match (&mut parent.node.value, parent.key.take()) {
            (Value::Array(items), _) => items.push(node.value),
            (Value::Object(fields), Some(key)) => {
                fields.insert(key, node.value);
            }
            _ => {
                parent.key = Some(
                    node.value
                        .as_str()
                        .map_or_else(|| node.value.to_string(), String::from),
                )
            }
        }
        Ok(None)
    }
}

fn scalar(text: String, style: TScalarStyle, tag: Option<Tag>) -> Value {
    if tag.as_ref().is_some_and(|tag| tag.suffix == "binary") {
        return json!({ BINARY: text });
    }
    if style != TScalarStyle::Plain || tag.is_some() {
        return text.into();
    }

    match Yaml::from_str(&text) {
        Yaml::Null => Value::Null,
        Yaml::Boolean(value) => value.into(),
        Yaml::Integer(value) => value.into(),
        real @ Yaml::Real(_) => real.as_f64().into(),
        _ => text.into(),
    }
}
