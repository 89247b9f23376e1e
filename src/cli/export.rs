//! `counsel export`.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use strum::VariantArray;

use super::Context;
use super::output::{Output, complain};
use crate::api::endpoint::environment_secrets;
use crate::export::{Destination, Export, Format, Overwrite, TurnRange, WriteError};
use crate::model::{Entry, Kind, Marks, Notice};
use crate::transcript::{self, Transcript};

/// How many damaged lines are named on standard error.
const REPORTED_DAMAGE: usize = 10;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  counsel export session.jsonl --format html -o session.html
  counsel export session.jsonl --turns 3..5
  counsel export stream.sse --format responses | jq '.[0].usage'
  counsel export session.jsonl --format outline     safe to attach to a bug report")]
pub struct Arguments {
    /// A transcript in any format, or - for standard input
    file: PathBuf,
    /// What to write
    #[arg(long, short, default_value = "markdown", value_parser = format_parser())]
    format: Format,
    /// Only these turns, numbered as on screen: 3, 3..5, 3.., ..5, or -2.. for the last two
    #[arg(long, value_name = "A..B", allow_hyphen_values = true)]
    turns: Option<TurnRange>,
    /// Write to this file, not to standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace the file even if it is neither empty nor an unchanged earlier export
    #[arg(long)]
    force: bool,
}

fn format_parser() -> impl TypedValueParser<Value = Format> {
    let values = Format::VARIANTS
        .iter()
        .map(|format| PossibleValue::new(format.name()).help(format.description()));
    PossibleValuesParser::new(values).try_map(|name| name.parse::<Format>())
}

pub fn run(context: &Context, arguments: Arguments) -> Result<u8> {
    let transcript = load(&arguments.file)?;
    let mut export = Export::new(&context.resources.catalog, &transcript, None);
    if let Some(turns) = arguments.turns {
        export = export.of_turns(turns).context("--turns")?;
    }

    match &arguments.output {
        Some(output) if !transcript::is_standard_input(output) => {
            to_file(context, &arguments, &transcript, &export, output)
        }
        _ => print(&export, arguments.format),
    }
}

pub fn to_standard_output(context: &Context, file: &Path, format: Format) -> Result<u8> {
    let transcript = load(file)?;
    print(
        &Export::new(&context.resources.catalog, &transcript, None),
        format,
    )
}

fn print(export: &Export, format: Format) -> Result<u8> {
    let mut out = Output::standard();
    export.write(format, out.raw())?;
    out.raw().flush()?;
    Ok(0)
}

fn to_file(
    context: &Context,
    arguments: &Arguments,
    transcript: &Transcript,
    export: &Export,
    output: &Path,
) -> Result<u8> {
    let session = transcript.conversation.facts.session.as_deref();
    let destination =
        Destination::new(output, &context.resources.folders).with_source(&arguments.file, session);
    let overwrite = if arguments.force {
        Overwrite::Confirmed
    } else {
        Overwrite::IfNothingIsLost
    };

    match destination.write(overwrite, |out| export.write(arguments.format, out)) {
        Ok(_) => Ok(0),
        Err(error @ WriteError::NeedsConfirmation(_)) => {
            bail!("{error}; choose another name, or add --force to replace it")
        }
        Err(error) => Err(error.into()),
    }
}

/// Reads a transcript, and says on standard error what in it could not be read.
pub fn load(file: &Path) -> Result<Transcript> {
    let mut transcript = Transcript::load(file).with_context(|| file.display().to_string())?;
    transcript.store = transcript.store.concealing(environment_secrets().clone());

    let entries = transcript.conversation.entries().iter();
    for entry in entries
        .filter(|entry| is_damage(entry))
        .take(REPORTED_DAMAGE)
    {
        if let Ok(Some(notice)) = entry.text(&transcript.store) {
            complain(format!("{}: {notice}", file.display()));
        }
    }
    Ok(transcript)
}

fn is_damage(entry: &Entry) -> bool {
    matches!(
        entry.kind(),
        Kind::Notice(Notice::Damage | Notice::DamagedLine | Notice::Torn)
    ) && !entry.is(Marks::RETRACTED)
}
