//! `counsel export`.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use strum::{VariantArray, VariantNames};

use super::Context;
use super::output::{Output, complain};
use crate::export::{Export, Format};
use crate::model::{Kind, Marks, Notice};
use crate::transcript::{self, Loader, Need, Transcript};

/// Write a transcript in another form
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  counsel export session.jsonl --format html -o session.html
  counsel export stream.sse --format responses | jq '.[0].usage'
  counsel export session.jsonl --format outline     safe to attach to a bug report")]
pub struct Arguments {
    /// A transcript in any format, or - for standard input
    file: PathBuf,
    /// What to write
    #[arg(long, short, default_value = "markdown", value_parser = formats())]
    format: Format,
    /// Write to this file, not to standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn formats() -> impl TypedValueParser<Value = Format> {
    let formats = <Format as VariantNames>::VARIANTS
        .iter()
        .zip(<Format as VariantArray>::VARIANTS);
    PossibleValuesParser::new(
        formats.map(|(name, format)| PossibleValue::new(name).help(format.description())),
    )
    .try_map(|name| name.parse::<Format>())
}

/// Reads a transcript, and says on standard error what in it could not be read.
pub fn load(file: &Path) -> Result<Transcript> {
    const REPORTED: usize = 10;
    let transcript = Transcript::load(file).with_context(|| file.display().to_string())?;
    let damaged = transcript.conversation.entries().iter().filter(|entry| {
        matches!(entry.kind(), Kind::Notice(Notice::Damage | Notice::Torn))
            && !entry.is(Marks::RETRACTED)
    });
    for notice in damaged
        .take(REPORTED)
        .filter_map(|entry| entry.text(&transcript.store).ok())
    {
        complain(format!(
            "{}: {}",
            file.display(),
            notice.unwrap_or_default()
        ));
    }
    Ok(transcript)
}

pub fn to_standard_output(context: &Context, file: &Path, format: Format) -> Result<u8> {
    let mut out = Output::standard();
    Export::new(&context.resources.catalog, &load(file)?, None).write(format, out.raw())?;
    out.raw().flush()?;
    Ok(0)
}

pub fn run(
    context: &Context,
    Arguments {
        file,
        format,
        output,
    }: Arguments,
) -> Result<u8> {
    let Some(output) = output.filter(|path| !transcript::is_standard_input(path)) else {
        return to_standard_output(context, &file, format);
    };
    let transcript = load(&file)?;
    let target = output.canonicalize().unwrap_or_else(|_| output.clone());
    ensure!(
        file.canonicalize().ok().as_ref() != Some(&target) && !is_a_record(&target),
        "{} is a transcript, and is never overwritten; choose another name",
        output.display()
    );
    let write = |out: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(1 << 16, out);
        Export::new(&context.resources.catalog, &transcript, None)
            .write(format, &mut out)
            .and_then(|()| out.flush())
    };
    let replace = || -> io::Result<()> {
        if target.exists() && !target.is_file() {
            return write(&mut std::fs::File::options().write(true).open(&target)?);
        }
        // The old file stays whole until the new one is.
        let mut draft = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(Path::new(".")))?;
        write(&mut draft)?;
        Ok(draft.persist(&target).map(drop)?)
    };
    replace().with_context(|| format!("cannot write {}", output.display()))?;
    Ok(0)
}

/// Whether a file is an original record of a conversation, rather than an earlier export.
fn is_a_record(path: &Path) -> bool {
    let format = || {
        let mut loader = Loader::open(path, Need::Costs).ok()?;
        loader.step().ok()?;
        loader.format()
    };
    path.is_file() && format().is_some_and(|format| format != transcript::Format::Bodies)
}
