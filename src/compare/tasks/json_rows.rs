//! Tasks as lines of text and as JSON. Every prompt is paid for, so broken JSON is never taken for text.

use anyhow::{Result, bail};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::Row;
use crate::json;

const FORMS: &str = r#"write each prompt as a line of text, as a JSON string or as {"prompt": "..."}, or put them in a JSON array"#;

/// Among JSON, a line that starts like this is hardly meant as a prompt.
const REMARKS: [&str; 3] = ["```", "//", "# "];

/// Turns places in a text into line numbers. Each place must come after the one before.
struct Lines<'a> {
    text: &'a str,
    offset: usize,
    line: usize,
}

impl Lines<'_> {
    fn at(&mut self, offset: usize) -> usize {
        self.line += self.text[self.offset..offset].matches('\n').count();
        self.offset = offset;
        self.line
    }
}

/// Reads on from line to line. A JSON value may take several.
pub fn read(text: &str) -> Result<Vec<Row>> {
    let mut lines = Lines {
        text,
        offset: 0,
        line: 1,
    };
    let mut rows = Vec::new();
    let mut has_json = false;
    let mut first_remark = None;

    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let start = text.len() - rest.len();
        let line = rest
            .split(['\n', '\r'])
            .next()
            .unwrap_or_default()
            .trim_end();

        let len = if starts_like_json(line) {
            has_json = true;
            read_json(start, &mut lines, &mut rows)?
        } else {
            if starts_like_a_field(line) {
                let number = lines.at(start);
                bail!("line {number} looks like YAML, or like JSON that lacks its `{{`; {FORMS}");
            }
            if REMARKS.iter().any(|mark| line.starts_with(mark)) {
                first_remark.get_or_insert(lines.at(start));
            }
            let prompt = serde_json::from_str(line).unwrap_or_else(|_| line.to_owned());
            rows.push(Row {
                line: lines.at(start),
                fields: only_a_prompt(prompt),
            });
            line.len()
        };
        rest = rest[len..].trim_start();
    }

    if has_json && let Some(line) = first_remark {
        bail!(
            "line {line} looks like a comment or a code fence; remove it, or write it as a JSON string if it is a prompt"
        );
    }
    Ok(rows)
}

fn only_a_prompt(prompt: String) -> Map<String, Value> {
    Map::from_iter([("prompt".to_owned(), prompt.into())])
}

fn starts_like_a_field(line: &str) -> bool {
    const STARTS: [&str; 6] = [
        "\"prompt\":",
        "\"request\":",
        "\"id\":",
        "- prompt:",
        "- request:",
        "- id:",
    ];
    STARTS.iter().any(|start| line.starts_with(start))
}

/// Text such as `[urgent] why?` or `{name} is a placeholder` does not.
fn starts_like_json(line: &str) -> bool {
    if let Some(inside) = line.strip_prefix('{').map(str::trim_start) {
        let after_word = inside.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
        let has_bare_key = after_word.trim_start().starts_with(':');
        return inside.is_empty() || inside.starts_with(['"', '\'', '}']) || has_bare_key;
    }

    if let Some(inside) = line.strip_prefix('[').map(str::trim_start) {
        let is_whole = serde_json::from_str::<Value>(line).is_ok();
        return inside.is_empty() || inside.starts_with(['"', '\'', '{']) || is_whole;
    }

    // These are left of JSON whose first lines were lost.
    matches!(line, "}" | "}," | "]" | "],")
}

/// Adds the rows of the JSON value at `start`, and returns its length.
fn read_json(start: usize, lines: &mut Lines, rows: &mut Vec<Row>) -> Result<usize> {
    let text = &lines.text[start..];
    let first_line = lines.at(start);

    let mut values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    let value = match values.next().unwrap_or(Ok(RawValue::NULL)) {
        Ok(value) => value.get(),
        Err(error) => bail!(broken(first_line, &error)),
    };

    let len = values.byte_offset();
    let rest_of_line = text[len..].split(['\n', '\r']).next();
    if !rest_of_line.unwrap_or_default().trim().is_empty() {
        let line = lines.at(start + len);
        bail!("line {line} goes on after its JSON; {FORMS}");
    }

    let items = if value.starts_with('[') {
        json::items(value)
    } else {
        vec![value]
    };
    for item in items {
        let place = json::range_in(text, item).unwrap_or_default();
        let line = lines.at(start + place.start);
        let fields = match serde_json::from_str(item) {
            Ok(Value::String(prompt)) => only_a_prompt(prompt),
            Ok(Value::Object(fields)) if has_question(&fields) => fields,
            Ok(_) => bail!("line {line}: prompt {} is missing; {FORMS}", rows.len() + 1),
            Err(error) => bail!(broken(line, &error)),
        };
        rows.push(Row { line, fields });
    }
    Ok(len)
}

fn has_question(fields: &Map<String, Value>) -> bool {
    fields.contains_key("prompt") || fields.contains_key("request")
}

/// An object that is not closed shows only in the next line, so both are named.
fn broken(first_line: usize, error: &serde_json::Error) -> String {
    let line = first_line + error.line().saturating_sub(1);
    if line == first_line {
        return format!("its JSON is broken at line {line}; fix that, or {FORMS}");
    }
    format!(
        "the JSON that starts at line {first_line} is broken at line {line}; fix that, or {FORMS}"
    )
}
