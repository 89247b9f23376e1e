//! `counsel check`: why the API would reject a conversation, and a mended copy.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};

use super::output::{Output, complain};
use super::{Context, FAILED, UNUSABLE, export};
use crate::check::{self, Finding};
use crate::model::json;
use crate::present::{self, plain};
use crate::text::{Line, ThemeColor, figures};
use crate::transcript::{decoded, is_standard_input};

const VALID: &str = "structurally valid";

/// Say why the API would reject a conversation, and mend it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  counsel check session.jsonl request.json
  counsel check session.jsonl --repair mended.jsonl

Close the session in Claude Code before you put a mended copy in its place.
Exit status: 0 no findings, or all mended; 1 findings; 2 unreadable input.")]
pub struct Arguments {
    /// Transcripts in any format, or - for standard input
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Mend a request body or a Claude Code log, into the new file OUT
    #[arg(long, value_name = "OUT")]
    repair: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn finding_lines(file: &Path, findings: &[Finding], width: usize) -> Vec<Line> {
    let lines = |finding: &Finding| {
        present::findings::lines(
            finding,
            Line::new(
                format!("{}:{}: ", file.display(), finding.line),
                ThemeColor::Text.bold(),
            ),
            width,
        )
    };
    findings.iter().flat_map(lines).collect()
}

fn finding_json(file: &Path, finding: &Finding) -> String {
    json::with_field(
        &json::encode(finding),
        "file",
        &json::quote(&file.to_string_lossy()),
    )
}

pub fn run(context: &Context, arguments: Arguments) -> Result<u8> {
    let mut out = Output::standard();
    // In a pipe each text stays on one line, for grep.
    let width = if out.is_terminal { out.width } else { 1 << 20 };
    if let Some(copy) = &arguments.repair {
        ensure!(
            arguments.files.len() == 1,
            "--repair takes one file at a time"
        );
        return repair(
            context,
            &arguments.files[0],
            copy,
            (!arguments.json).then_some(width),
            &mut out,
        );
    }
    let (mut status, mut all) = (0, Vec::new());
    for file in &arguments.files {
        let Ok(transcript) = export::load(file).map_err(|error| complain(format!("{error:#}")))
        else {
            status = UNUSABLE;
            continue;
        };
        let findings = check::findings(&context.resources.catalog, &transcript);
        status = status.max(if findings.is_empty() { 0 } else { FAILED });
        let verdict = if findings.is_empty() {
            Line::new(VALID, ThemeColor::Good)
        } else {
            Line::new(figures::count(findings.len(), "finding"), ThemeColor::Error)
        };
        match arguments.json {
            true => all.extend(findings.iter().map(|finding| finding_json(file, finding))),
            false => out.lines(
                finding_lines(file, &findings, width)
                    .into_iter()
                    .chain([plain(format!("{}: ", file.display())).then(&verdict)]),
            )?,
        }
    }
    if arguments.json {
        out.json(&json::array(all))?;
    }
    Ok(status)
}

/// With no width, prints JSON.
fn repair(
    context: &Context,
    file: &Path,
    copy: &Path,
    width: Option<usize>,
    out: &mut Output,
) -> Result<u8> {
    ensure!(
        copy.symlink_metadata().is_err(),
        "{} exists, and is never overwritten; choose another name",
        copy.display()
    );
    let read = || {
        io::read_to_string(decoded(if is_standard_input(file) {
            Box::new(io::stdin()) as Box<dyn Read>
        } else {
            Box::new(std::fs::File::open(file)?)
        }))
    };
    let repaired = read()
        .map_err(Into::into)
        .and_then(|text| anyhow::Ok(check::repair(&context.resources.catalog, &text)?));
    let repaired = repaired.with_context(|| file.display().to_string())?;
    let written = crate::platform::write_new(copy, |out| out.write_all(repaired.text.as_bytes()));
    written.with_context(|| format!("cannot write {}", copy.display()))?;
    let status = if repaired.remaining.is_empty() {
        0
    } else {
        FAILED
    };
    let Some(width) = width else {
        let remaining = json::array(
            repaired
                .remaining
                .iter()
                .map(|finding| finding_json(copy, finding)),
        );
        out.json(&json::object([
            ("changes", json::encode(&repaired.changes)),
            ("remaining", remaining),
        ]))?;
        return Ok(status);
    };
    out.lines(repaired.changes.iter().map(plain).chain(finding_lines(
        copy,
        &repaired.remaining,
        width,
    )))?;
    let verdict = if status == 0 {
        VALID.to_owned()
    } else {
        format!(
            "{} that no edit can mend",
            figures::count(repaired.remaining.len(), "finding")
        )
    };
    out.lines([plain(format!(
        "{}: {}, {verdict}",
        copy.display(),
        figures::count(repaired.changes.len(), "change")
    ))])?;
    if !repaired.changes.is_empty() {
        let caveat = "Only the API can confirm more. On models that bind thinking to what came before it, an edit makes later thinking stale, and the client must let the API drop it.";
        out.lines(present::note(caveat, width))?;
    }
    Ok(status)
}
