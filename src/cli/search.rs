//! `counsel search`.

use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::Result;
use foldhash::HashSet;

use super::output::{Output, complain};
use super::{Context, FAILED, UNUSABLE};
use crate::present::hits;
use crate::text::{Line, ThemeColor};
use crate::transcript::ReadError;
use crate::transcript::read::discover::{self, Selection};
use crate::transcript::search::{self, Hit, Query};

/// A worker hands its hits over once it has this many.
const HITS_PER_BATCH: usize = 256;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  counsel search 'graceful shutdown'     in everything that counsel and Claude Code have saved
  counsel search --regex 'E0\\d{3}' ~/captures
  counsel session.jsonl:120              open a hit

Exits with 1 if nothing matches.")]
pub struct Arguments {
    /// The text to find. Case counts only if it has a capital letter
    text: String,
    /// Transcripts in any format, folders of them, or - for standard input
    paths: Vec<PathBuf>,
    /// Read TEXT as a regular expression
    #[arg(long)]
    regex: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// A file to search.
struct Target {
    path: PathBuf,
    /// Otherwise it only lay in a folder, and may be anything.
    is_expected_to_be_readable: bool,
}

/// What a worker has to say about a file.
enum Found<'a> {
    Hits(&'a Path, Vec<Hit>),
    Unreadable(&'a Path, ReadError),
}

pub fn run(context: &Context, arguments: Arguments) -> Result<u8> {
    let query = if arguments.regex {
        Query::regex(&arguments.text)?
    } else {
        Query::regex(&regex::escape(&arguments.text))?
    };
    let targets = if arguments.paths.is_empty() {
        let folders = context.resources.folders.with_conversations();
        in_folders(&folders, Selection::Logs)
    } else {
        named(&arguments.paths)
    };

    let mut printer = Printer::new(arguments.json);
    let mut has_unreadable = false;
    let mut written = Ok(());
    let targets: Vec<&Target> = targets.iter().collect();
    search::in_order(
        &targets,
        |target, send| search_one(target, &query, send),
        |found| {
            match found {
                Found::Hits(path, hits) => written = printer.print(path, &hits),
                Found::Unreadable(path, error) => {
                    has_unreadable = true;
                    complain(format!("{}: {error}", path.display()));
                }
            }
            match written {
                Ok(()) => ControlFlow::Continue(()),
                Err(_) => ControlFlow::Break(()),
            }
        },
    );
    written?;
    printer.finish()?;

    if has_unreadable {
        return Ok(UNUSABLE);
    }
    if printer.last_path.is_none() {
        return Ok(FAILED);
    }
    Ok(0)
}

/// The files in the order given, each with its sub-agents' logs, and each only once.
fn named(paths: &[PathBuf]) -> Vec<Target> {
    let mut targets = Vec::new();
    for path in paths {
        if path.is_dir() {
            targets.extend(in_folders(std::slice::from_ref(path), Selection::EveryFile));
            continue;
        }

        let files = [path.clone()].into_iter();
        for path in files.chain(search::sub_agent_logs(path)) {
            targets.push(Target {
                path,
                is_expected_to_be_readable: true,
            });
        }
    }

    if paths.len() > 1 {
        let mut seen = HashSet::default();
        targets.retain(|Target { path, .. }| seen.insert(discover::resolved(path)));
    }
    targets
}

/// The wanted files, the newest first.
fn in_folders(folders: &[PathBuf], selection: Selection) -> Vec<Target> {
    let listing = discover::list(folders, selection);
    let newest_first = listing.files.into_iter().rev();

    // Reading what could not be listed fails in turn, which says why.
    let paths = newest_first.map(|found| found.path).chain(listing.unlisted);
    let targets = paths.map(|path| Target {
        path,
        is_expected_to_be_readable: false,
    });
    targets.collect()
}

fn search_one<'a>(target: &'a Target, query: &Query, send: &dyn Fn(Found<'a>) -> ControlFlow<()>) {
    let path = &target.path;

    let mut batch = Vec::new();
    let searched = search::hits_in(path, query, |hits| {
        batch.extend(hits);
        if batch.len() < HITS_PER_BATCH {
            return ControlFlow::Continue(());
        }
        send(Found::Hits(path, std::mem::take(&mut batch)))
    });
    if !batch.is_empty() {
        let _ = send(Found::Hits(path, batch));
    }

    let Err(error) = searched else {
        return;
    };
    let hides_a_transcript = match error {
        ReadError::NotATranscript | ReadError::TooDeep => false,
        ReadError::BrokenJson { .. } | ReadError::TooLarge => discover::is_log(path),
        // Claude Code may have deleted it since it was listed.
        ReadError::Io(_) => path.exists(),
        ReadError::BrokenDocument(_) | ReadError::NewerJournal(_) => true,
    };
    if hides_a_transcript || target.is_expected_to_be_readable {
        let _ = send(Found::Unreadable(path, error));
    }
}

/// Writes hits as they come: as a JSON array, under their files' names, or one to a line for a pipe.
struct Printer<'a> {
    out: Output,
    is_json: bool,
    last_path: Option<&'a Path>,
}

impl<'a> Printer<'a> {
    fn new(is_json: bool) -> Self {
        Self {
            out: Output::standard(),
            is_json,
            last_path: None,
        }
    }

    fn print(&mut self, path: &'a Path, found: &[Hit]) -> io::Result<()> {
        let last_path = self.last_path.replace(path);

        if self.is_json {
            let opening = if last_path.is_none() { "[\n" } else { ",\n" };
            return write!(self.out.raw(), "{opening}{}", hits::to_json(path, found));
        }
        if !self.out.is_terminal {
            let text = hits::to_text(path, found);
            return self.out.raw().write_all(text.as_bytes());
        }

        let mut lines = Vec::new();
        if last_path != Some(path) {
            lines.extend(last_path.map(|_| Line::default()));
            lines.push(Line::new(path.to_string_lossy(), ThemeColor::Heading));
        }
        lines.extend(found.iter().map(|hit| hits::row(hit, self.out.width)));
        self.out.lines(lines)
    }

    fn finish(&mut self) -> io::Result<()> {
        match (self.is_json, self.last_path) {
            (true, None) => writeln!(self.out.raw(), "[]")?,
            (true, Some(_)) => writeln!(self.out.raw(), "\n]")?,
            (false, _) => {}
        }
        self.out.raw().flush()
    }
}
