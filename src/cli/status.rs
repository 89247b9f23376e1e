//! `counsel status`: a status line for Claude Code.

use std::io::{self, IsTerminal};
use std::time::SystemTime;

use anyhow::{Context as _, Result};

use super::Context;
use super::input::read_standard_input;
use super::output::Output;
use crate::analysis::conversations::{self, ConversationSummary};
use crate::analysis::period::Period;
use crate::analysis::spending::{Grouping, SpendingReport};
use crate::analysis::status::{Logged, Status, StatusInput};
use crate::api::endpoint::{environment_secrets, variable};
use crate::catalog::Catalog;
use crate::history;
use crate::present::{muted, status};
use crate::session::{Detail, Survey, Unwatched};
use crate::text::Line;
use crate::transcript::read::discover::{self, Selection};

const MAX_ERROR_WIDTH: usize = 120;

#[derive(clap::Args)]
#[command(after_help = "\
In ~/.claude/settings.json:
  \"statusLine\": {\"type\": \"command\", \"command\": \"counsel status --color\"}

Example:
  counsel status --format '{model} {cost} of {today} today'

Fields: {cost} {today} {advisor} {advisor_calls} {advisor_share} {advisor_cost} {context} {context_tokens} {cache} {model}")]
pub struct Arguments {
    /// The line to print, with fields between braces
    #[arg(long)]
    format: Option<String>,
    /// Print colours to a pipe too, unless NO_COLOR is set
    #[arg(long)]
    color: bool,
}

/// Always one line and status 0: the client shows nothing of a command that fails.
pub fn run(context: Result<Context>, arguments: Arguments) -> Result<u8> {
    let mut out = Output::standard();
    if arguments.color {
        out.use_colors();
    }

    let columns = variable("COLUMNS").and_then(|columns| columns.parse().ok());
    let width = columns.filter(|columns| *columns > 0).unwrap_or(out.width);

    let line = line(context, &arguments, width).unwrap_or_else(|error| {
        let message = format!("counsel: {error:#}");
        muted(environment_secrets().mask(&message)).clipped(MAX_ERROR_WIDTH)
    });
    out.lines([line.clipped(width)])?;
    Ok(0)
}

fn line(context: Result<Context>, arguments: &Arguments, width: usize) -> Result<Line> {
    Period::start_finding_the_zone();
    let input = read_input()?;
    let resources = context?.resources;
    let catalog = &resources.catalog;

    let survey = history::survey(&resources, Detail::Subtotals, &Unwatched);
    let today = SpendingReport::of(catalog, &survey, Grouping::Day, &Period::only_today());
    let conversation = conversation(catalog, survey, &input).unwrap_or_default();

    let latest = conversation.latest.as_ref();
    let model = latest.and_then(|latest| catalog.get(latest.model.as_deref()?));
    let logged = Logged {
        conversation: conversation.sums,
        latest,
        context_size: model.and_then(|model| model.context),
        today: today.sums.total,
    };

    let status = Status::of(&input, logged, SystemTime::now().into());
    match &arguments.format {
        Some(format) => Ok(status::formatted(&status, format)?),
        None => Ok(status::line(&status, width)),
    }
}

fn read_input() -> Result<StatusInput> {
    const NO_JSON: &str = "give it Claude Code's status JSON on standard input";
    anyhow::ensure!(!io::stdin().is_terminal(), NO_JSON);

    let text = read_standard_input().context(NO_JSON)?;
    StatusInput::parse(&text).context(NO_JSON)
}

/// `None` while its log has not been written.
fn conversation(
    catalog: &Catalog,
    mut survey: Survey,
    input: &StatusInput,
) -> Option<ConversationSummary> {
    let path = input.transcript_path.as_deref().map(discover::resolved);
    let mut labels = survey.labels.values();
    let known = labels.find(|label| !label.is_deleted && Some(&label.path) == path.as_ref());

    match (known, path) {
        (Some(label), _) => {
            let id = label.conversation.clone();
            survey.keep_files(|label| label.conversation == id);
        }
        // Opening a pipe would wait for its writer.
        (None, Some(path)) if path.is_file() => {
            let detail = Detail::Subtotals;
            survey = Survey::of_paths(catalog, &[path], Selection::Logs, detail, &Unwatched);
        }
        (None, _) => {
            let id = input.session_id.as_ref()?;
            survey.keep_files(|label| label.conversation == *id);
        }
    }

    // Files that name no session each look like a conversation of their own.
    let mut parts = conversations::of(&survey).into_iter();
    let mut whole = parts.next()?;
    for part in parts {
        whole.sums += part.sums;
    }
    Some(whole)
}
