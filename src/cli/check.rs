//! `counsel check`: why the API would reject a conversation, and a repaired copy.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};

use super::output::{Output, complain};
use super::{Context, FAILED, UNUSABLE, export};
use crate::catalog::Catalog;
use crate::check::{self, Finding, Repaired};
use crate::present::{self, plain};
use crate::text::{Line, ThemeColor, figures};
use crate::transcript::read::sub_agent_files::{self, Layouts};
use crate::transcript::{Loader, Need, Transcript, decoded, is_standard_input};
use crate::{json, platform};

const VALID: &str = "structurally valid";

const CAVEAT: &str = "Only the API can confirm more. On models that bind thinking to what came \
before it, an edit makes later thinking stale, and the client must let the API drop it.";

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  counsel check session.jsonl request.json
  counsel check stuck.jsonl --repair repaired.jsonl

Close the session in Claude Code before you put a repaired copy in its place.
Exit status: 0 no findings, or all fixed; 1 findings; 2 unreadable input.")]
pub struct Arguments {
    /// Transcripts in any format, or - for standard input
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Repair a request body or a Claude Code log, into the new file OUT
    #[arg(long, value_name = "OUT")]
    repair: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// A finding, and the file whose lines it counts.
struct FileFinding {
    file: PathBuf,
    finding: Finding,
}

impl FileFinding {
    fn all_in(file: &Path, findings: Vec<Finding>) -> Vec<Self> {
        let in_file = |finding| Self {
            file: file.to_owned(),
            finding,
        };
        findings.into_iter().map(in_file).collect()
    }

    fn lines(&self, width: usize) -> Vec<Line> {
        let place = format!("{}:{}: ", self.file.display(), self.finding.line);
        let lead = Line::new(place, ThemeColor::Text.bold());
        present::findings::lines(&self.finding, lead, width)
    }

    fn json(&self) -> String {
        let file = json::quote(&self.file.to_string_lossy());
        json::with_field(&json::encode(&self.finding), "file", &file)
    }
}

pub fn run(context: &Context, arguments: Arguments) -> Result<u8> {
    let catalog = &context.resources.catalog;
    match &arguments.repair {
        Some(copy) => repair(catalog, &arguments, copy),
        None => check_files(catalog, &arguments),
    }
}

fn check_files(catalog: &Catalog, arguments: &Arguments) -> Result<u8> {
    let mut out = Output::standard();
    let mut status = 0;
    let mut as_json = Vec::new();
    let mut follows_findings = false;

    for file in &arguments.files {
        let findings = match findings_of(catalog, file) {
            Ok(findings) => findings,
            Err(error) => {
                complain(format!("{error:#}"));
                status = UNUSABLE;
                continue;
            }
        };

        status = status.max(status_for(&findings));
        if arguments.json {
            as_json.extend(findings.iter().map(FileFinding::json));
        } else {
            if follows_findings && out.is_terminal {
                out.lines([Line::default()])?;
            }
            print_findings(&findings, &mut out)?;
            out.lines([verdict(file, &findings)])?;
            follows_findings = !findings.is_empty();
        }
    }

    if arguments.json {
        out.json(&json::array(as_json))?;
    }
    Ok(status)
}

/// The findings in a file and in those of its sub-agents.
fn findings_of(catalog: &Catalog, file: &Path) -> Result<Vec<FileFinding>> {
    let transcript = export::load(file)?;
    let findings = check::findings(catalog, &transcript);
    if findings.is_empty() || transcript.conversation.agent_logs().is_empty() {
        return Ok(FileFinding::all_in(file, findings));
    }

    // A line is no use without its file, and each file is repaired on its own.
    let session = transcript.conversation.facts.session.as_deref();
    let mut findings = findings_in_file_alone(catalog, file)?;
    for sub_agent in sub_agent_files::of_log(file, session, Layouts::All) {
        // One that cannot be read was reported when the whole was loaded.
        findings.extend(findings_in_file_alone(catalog, &sub_agent).unwrap_or_default());
    }
    Ok(findings)
}

fn findings_in_file_alone(catalog: &Catalog, file: &Path) -> Result<Vec<FileFinding>> {
    ensure!(file.is_file(), "{} is not a file", file.display());
    let transcript = Transcript::read_all(&mut Loader::open(file, Need::Everything)?)?;
    let findings = check::findings(catalog, &transcript);
    Ok(FileFinding::all_in(file, findings))
}

fn status_for(findings: &[FileFinding]) -> u8 {
    if findings.is_empty() { 0 } else { FAILED }
}

fn verdict(file: &Path, findings: &[FileFinding]) -> Line {
    let verdict = if findings.is_empty() {
        Line::new(VALID, ThemeColor::Good)
    } else {
        Line::new(figures::count(findings.len(), "finding"), ThemeColor::Error)
    };
    plain(format!("{}: ", file.display())).then(&verdict)
}

/// In a pipe each text stays on one line, for grep.
fn width_of(out: &Output) -> usize {
    if out.is_terminal { out.width } else { 1 << 20 }
}

fn print_findings(findings: &[FileFinding], out: &mut Output) -> io::Result<()> {
    let width = width_of(out);
    out.lines(findings.iter().flat_map(|finding| finding.lines(width)))
}

fn repair(catalog: &Catalog, arguments: &Arguments, copy: &Path) -> Result<u8> {
    ensure!(
        arguments.files.len() == 1,
        "--repair takes one file at a time"
    );
    ensure!(
        copy.symlink_metadata().is_err(),
        "{} exists, and is never overwritten; choose another name",
        copy.display()
    );

    let file = &arguments.files[0];
    let repaired = repaired_text(catalog, file).with_context(|| file.display().to_string())?;
    platform::write_new(copy, |out| out.write_all(repaired.text.as_bytes()))
        .with_context(|| format!("cannot write {}", copy.display()))?;

    let remaining = FileFinding::all_in(copy, repaired.remaining);
    let mut out = Output::standard();
    if arguments.json {
        out.json(&json::object([
            ("changes", json::encode(&repaired.changes)),
            (
                "remaining",
                json::array(remaining.iter().map(FileFinding::json)),
            ),
        ]))?;
    } else {
        print_repair(copy, &repaired.changes, &remaining, &mut out)?;
    }
    Ok(status_for(&remaining))
}

fn repaired_text(catalog: &Catalog, file: &Path) -> Result<Repaired> {
    let text = if is_standard_input(file) {
        io::read_to_string(decoded(io::stdin()))?
    } else {
        io::read_to_string(decoded(File::open(file)?))?
    };
    Ok(check::repair(catalog, &text)?)
}

fn print_repair(
    copy: &Path,
    changes: &[String],
    remaining: &[FileFinding],
    out: &mut Output,
) -> io::Result<()> {
    out.lines(changes.iter().map(plain))?;
    print_findings(remaining, out)?;

    let changed = figures::count(changes.len(), "change");
    let verdict = match remaining.len() {
        0 => VALID.to_owned(),
        count => format!("{} that no edit can fix", figures::count(count, "finding")),
    };
    out.lines([plain(format!("{}: {changed}, {verdict}", copy.display()))])?;

    if !changes.is_empty() {
        out.lines(present::note(CAVEAT, width_of(out)))?;
    }
    Ok(())
}
