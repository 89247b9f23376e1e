//! Reading the file of `--prompts`. Every prompt is paid for, so broken JSON is never taken for text.

use std::path::Path;

use anyhow::{Context as _, Result, bail};
use serde_json::Value;

use crate::cli::input::read_standard_input;
use crate::config;
use crate::transcript::is_standard_input;

const FORMS: &str = r#"write each prompt as a line of text, as a JSON string or as {"prompt": "..."}, or put them in a JSON array"#;

pub fn read(path: &Path) -> Result<Vec<String>> {
    let text = if is_standard_input(path) {
        read_standard_input()
    } else {
        config::read_text(path)
    };
    let text = text.with_context(|| format!("cannot read {}", path.display()))?;
    parse(&text).with_context(|| path.display().to_string())
}

/// Reads on from line to line. A JSON value may take several.
fn parse(text: &str) -> Result<Vec<String>> {
    let mut prompts = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let line = rest.split(['\n', '\r']).next().unwrap_or_default();
        let len = if starts_like_json(line.trim_end()) {
            let start = text.len() - rest.len();
            read_json(text, start, &mut prompts)?
        } else {
            let line = line.trim_end();
            prompts.push(serde_json::from_str(line).unwrap_or_else(|_| line.to_owned()));
            line.len()
        };
        rest = rest[len..].trim_start();
    }
    Ok(prompts)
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

/// Adds the prompts of the JSON value at `start`, and returns its length.
fn read_json(text: &str, start: usize, prompts: &mut Vec<String>) -> Result<usize> {
    let line_at = |offset: usize| text[..offset].split('\n').count();
    let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>();
    let value = match values.next().unwrap_or(Ok(Value::Null)) {
        Ok(value) => value,
        Err(error) => {
            let line = line_at(start) + error.line() - 1;
            bail!("its JSON is broken at line {line}; fix that, or {FORMS}");
        }
    };

    let len = values.byte_offset();
    let rest_of_line = text[start + len..].split(['\n', '\r']).next();
    if !rest_of_line.unwrap_or_default().trim().is_empty() {
        let line = line_at(start + len);
        bail!("line {line} goes on after its JSON; {FORMS}");
    }

    let items = match value {
        Value::Array(items) => items,
        single => vec![single],
    };
    for item in &items {
        match item.as_str().or(item["prompt"].as_str()) {
            Some(prompt) if !prompt.trim().is_empty() => prompts.push(prompt.to_owned()),
            _ => bail!(
                "prompt {} is missing from the JSON that starts at line {}; {FORMS}",
                prompts.len() + 1,
                line_at(start)
            ),
        }
    }
    Ok(len)
}
