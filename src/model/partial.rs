//! A block that is still arriving.

use super::wire::Delta;
use crate::json;

/// The field of the block that its deltas add to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Growing {
    Text,
    Thinking,
    Input,
    /// The output of a command that is running here.
    Output,
}

/// The start of a block, and what its deltas have added so far.
#[derive(Clone, Debug)]
pub struct Partial {
    opening: String,
    growing: Option<Growing>,
    text: String,
    citations: Vec<Box<str>>,
}

impl Growing {
    fn field(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Thinking => "thinking",
            Self::Input => "input",
            Self::Output => "content",
        }
    }
}

impl Partial {
    pub fn new(opening: &str) -> Self {
        Self {
            opening: opening.to_owned(),
            growing: None,
            text: String::new(),
            citations: Vec::new(),
        }
    }

    /// The block as its start event gave it.
    pub fn opening(&self) -> &str {
        &self.opening
    }

    /// The text, thinking, tool input or output so far. It only ever grows.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn apply(&mut self, delta: &Delta) {
        match delta {
            Delta::Text(text) => self.grow(Growing::Text, text),
            Delta::Thinking(text) => self.grow(Growing::Thinking, text),
            Delta::Input(text) => self.grow(Growing::Input, text),
            Delta::Citation(citation) => self.citations.push(citation.clone()),
            Delta::Replace(fields) => self.replace_fields(fields),
        }
    }

    fn replace_fields(&mut self, delta: &str) {
        for (name, value) in json::fields(delta) {
            if name != "type" {
                self.opening = json::with_field(&self.opening, &name, value);
            }
        }
    }

    pub fn add_output(&mut self, output: &str) {
        self.grow(Growing::Output, output);
    }

    fn grow(&mut self, growing: Growing, more: &str) {
        if self.growing.is_none() {
            self.growing = Some(growing);
            if growing != Growing::Input {
                self.text = json::text_field(&self.opening, growing.field())
                    .unwrap_or_default()
                    .into_owned();
            }
        }
        self.text.push_str(more);
    }

    /// Whether a tool's input stops in the middle of its JSON.
    pub fn input_is_cut_off(&self) -> bool {
        self.growing == Some(Growing::Input)
            && !self.text.trim().is_empty()
            && !json::is_object(&self.text)
    }

    /// The block as it stands. Fields that no delta touched stay exactly as they came.
    pub fn to_json(&self) -> String {
        let mut block = self.opening.clone();

        if !self.citations.is_empty() {
            block = json::with_field(&block, "citations", &self.all_citations());
        }
        if let Some(growing) = self.growing
            && let Some(value) = self.grown_value(growing)
        {
            block = json::with_field(&block, growing.field(), &value);
        }
        block
    }

    fn all_citations(&self) -> String {
        let at_start = json::field(&self.opening, "citations").unwrap_or_default();
        let mut citations = json::items(at_start);
        citations.extend(self.citations.iter().map(AsRef::as_ref));
        json::array(citations)
    }

    /// The JSON of the field that grew. `None` for an input of which nothing is whole yet.
    fn grown_value(&self, growing: Growing) -> Option<String> {
        if growing != Growing::Input {
            return Some(json::quote(&self.text));
        }

        let input = if json::is_object(&self.text) {
            self.text.clone()
        } else {
            json::close_cut_off(&self.text)?
        };
        Some(json::fix_surrogates(&json::one_line(input.trim())).into_owned())
    }
}
