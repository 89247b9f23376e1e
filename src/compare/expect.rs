//! A task's `expect`: what the text of the final answer must be like.

use anyhow::{Result, anyhow, bail, ensure};
use regex::Regex;
use serde::Serialize;
use serde_json::Value;

const FORMS: &str =
    r#"write text that the answer must contain, {"equals": "..."} or {"regex": "..."}"#;

/// One rule for an answer. Case matters.
#[derive(Clone, Debug, Serialize)]
pub enum Expectation {
    Contains(String),
    /// Apart from white space at either end.
    Equals(String),
    /// It is kept as text, since a compiled one is large and a file may have thousands.
    Regex(String),
}

impl Expectation {
    /// A list gives several, all of which must hold.
    pub fn read_all(value: &Value) -> Result<Vec<Self>> {
        let Value::Array(items) = value else {
            return Ok(vec![Self::read(value)?]);
        };
        ensure!(!items.is_empty(), "the list is empty; {FORMS}");
        items.iter().map(Self::read).collect()
    }

    fn read(value: &Value) -> Result<Self> {
        let expectation = match value {
            Value::Object(fields) => match Vec::from_iter(fields)[..] {
                [(kind, text)] if kind == "contains" => Self::Contains(text_of(text)?),
                [(kind, text)] if kind == "equals" => Self::Equals(text_of(text)?),
                [(kind, text)] if kind == "regex" => Self::Regex(text_of(text)?),
                _ => bail!("this object is no rule; {FORMS}"),
            },
            text => Self::Contains(text_of(text)?),
        };

        if let Self::Regex(pattern) = &expectation {
            ensure!(
                !pattern.contains('\u{8}'),
                r"JSON reads the \b in the regex as a backspace; write \\b"
            );
            Regex::new(pattern).map_err(|error| {
                // The lines before its last draw the pattern, with a mark under the place.
                let error = error.to_string();
                let why = error.lines().last().unwrap_or_default();
                anyhow!(
                    "the regex is not valid: {}",
                    why.trim_start_matches("error: ")
                )
            })?;
        }
        Ok(expectation)
    }

    /// How the answer falls short, unless it does not.
    pub fn objection_to(&self, answer: &str) -> Option<String> {
        let answer = answer.trim();
        match self {
            Self::Contains(text) if !answer.contains(text) => {
                Some(format!("the answer does not contain “{text}”"))
            }
            Self::Equals(text) if answer != text.trim() => {
                Some(format!("the answer is not “{text}”"))
            }
            Self::Regex(pattern)
                if !Regex::new(pattern).is_ok_and(|regex| regex.is_match(answer)) =>
            {
                Some(format!("the answer does not match /{pattern}/"))
            }
            Self::Contains(_) | Self::Equals(_) | Self::Regex(_) => None,
        }
    }
}

fn text_of(value: &Value) -> Result<String> {
    match value {
        Value::String(text) if text.trim().is_empty() => bail!("the text is empty; {FORMS}"),
        Value::String(text) => Ok(text.clone()),
        Value::Number(number) if number.is_f64() => {
            bail!("put {number} in quotes, written as the answer must write it")
        }
        Value::Number(number) => Ok(number.to_string()),
        _ => bail!("{value} is not text; {FORMS}"),
    }
}
