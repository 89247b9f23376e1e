//! Tasks from a spreadsheet, whose first row names the fields.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use csv::{ReaderBuilder, StringRecord};
use serde_json::{Map, Value};

use super::Row;

/// A spreadsheet uses semicolons wherever the comma is the decimal mark.
const DELIMITERS: [u8; 3] = [b',', b';', b'\t'];

/// Starts a line above the table, which tells Excel the delimiter.
const DELIMITER_HINT: &str = "sep=";

/// What separates the columns, if the text is a table.
///
/// It is one if its name says so, or if its first line names a column of prompts among others.
pub fn delimiter_of(text: &str, path: &Path) -> Option<u8> {
    let mut lines = text.trim_start().lines();
    let first_line = lines
        .find(|line| !line.starts_with(DELIMITER_HINT))
        .unwrap_or_default();
    for delimiter in DELIMITERS {
        let cells = first_line.split(char::from(delimiter));
        let names: Vec<_> = cells
            .map(|cell| heading(cell.trim().trim_matches('"')))
            .collect();

        let known = names
            .iter()
            .filter(|name| super::fields::FIELDS.contains(&name.as_str()));
        let is_enough = if is_named_like_a_table(path) { 1 } else { 2 };
        if names.len() > 1 && known.count() >= is_enough && names.iter().any(is_question) {
            return Some(delimiter);
        }
    }
    is_named_like_a_table(path).then_some(b',')
}

fn is_named_like_a_table(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("csv") || extension.eq_ignore_ascii_case("tsv")
}

fn heading(cell: &str) -> String {
    cell.trim().to_lowercase()
}

fn is_question(name: &String) -> bool {
    name == "prompt" || name == "request"
}

pub fn read(text: &str, delimiter: u8) -> Result<Vec<Row>> {
    let mut reader = ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());

    let mut names = None;
    let mut rows = Vec::new();
    let mut record = StringRecord::new();
    let mut line = 1;
    let mut start = 0;
    while reader.read_record(&mut record)? {
        // The reader's own line numbers are those of the blank lines before a row.
        let end = reader.position().byte() as usize;
        let source = &text[start..end];
        let written = source.trim_start_matches(['\n', '\r']);
        let first_line = line + source[..source.len() - written.len()].matches('\n').count();
        line += source.matches('\n').count();
        start = end;

        let is_hint = names.is_none() && written.starts_with(DELIMITER_HINT);
        if is_hint || record.iter().all(|cell| cell.trim().is_empty()) {
            continue;
        }
        let in_line = || format!("line {first_line}");
        check_quotes(written, delimiter).with_context(in_line)?;
        match &names {
            None => names = Some(read_names(&record).with_context(in_line)?),
            Some(names) => rows.push(Row {
                line: first_line,
                fields: read_fields(names, &record).with_context(in_line)?,
            }),
        }
    }
    Ok(rows)
}

/// The reader lets a quote that is not closed swallow the rows after it, and drops misplaced ones.
fn check_quotes(row: &str, delimiter: u8) -> Result<()> {
    let delimiter = char::from(delimiter);
    let mut rest = row.trim_end();

    loop {
        if let Some(quoted) = rest.strip_prefix('"') {
            rest = after_closing_quote(quoted).context("a quote is not closed")?;
            ensure!(
                rest.is_empty() || rest.starts_with(delimiter),
                "a cell goes on after its closing quote; write a quote inside a cell twice"
            );
        }
        match rest.split_once(delimiter) {
            Some((_, next)) => rest = next,
            None => return Ok(()),
        }
    }
}

fn after_closing_quote(mut quoted: &str) -> Option<&str> {
    loop {
        let (_, rest) = quoted.split_once('"')?;
        match rest.strip_prefix('"') {
            Some(inside) => quoted = inside,
            None => return Some(rest),
        }
    }
}

fn read_names(record: &StringRecord) -> Result<Vec<String>> {
    let names: Vec<_> = record.iter().map(heading).collect();
    ensure!(
        names.iter().any(is_question),
        "the first row must name the columns, and one of them must be `prompt` or `request`"
    );

    for field in super::fields::FIELDS {
        let count = names.iter().filter(|name| *name == field).count();
        ensure!(count <= 1, "there are {count} columns named `{field}`");
    }
    Ok(names)
}

/// An empty cell is a field that was not given.
fn read_fields(names: &[String], record: &StringRecord) -> Result<Map<String, Value>> {
    let mut fields = Map::new();
    for (index, cell) in record.iter().enumerate() {
        let cell = cell.trim();
        if cell.is_empty() {
            continue;
        }
        let Some(name) = names.get(index).filter(|name| !name.is_empty()) else {
            bail!(
                "a cell is in no named column; put quotes around a cell that holds the separator"
            );
        };
        fields.insert(name.clone(), value_of(name, cell)?);
    }
    Ok(fields)
}

/// In `expect`, the JSON of a rule is that rule. Any other JSON is text to look for.
fn value_of(name: &str, cell: &str) -> Result<Value> {
    let inside = cell.trim_start_matches(['[', ' ']).strip_prefix('{');
    let first_key = inside
        .unwrap_or_default()
        .trim_start_matches([' ', '"', '\'']);
    let is_rule = ["equals", "regex", "contains"]
        .iter()
        .any(|kind| first_key.starts_with(kind));

    if name == "expect" && is_rule {
        return serde_json::from_str(cell)
            .context("`expect` starts like a rule, but its JSON is broken");
    }
    Ok(cell.into())
}
