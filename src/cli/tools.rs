//! `counsel tools`: the tools that can be turned on, and what the MCP servers offer.

use anyhow::Result;

use super::output::Output;
use super::{Context, FAILED, block_on};
use crate::config::Setting;
use crate::present::tools::ToolChoices;
use crate::tools::mcp::Servers;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  counsel tools
  counsel tools files --json

Exits with 1 if a server did not start.")]
pub struct Arguments {
    /// The servers to start, in place of those that the config turns on
    server: Vec<String>,
    /// Print JSON, with each definition as it is sent
    #[arg(long)]
    json: bool,
}

pub fn run(context: Context, arguments: Arguments) -> Result<u8> {
    let resources = &context.resources;
    let mut settings = context.settings()?;
    if !arguments.server.is_empty() {
        settings.enter(Setting::Tool, &arguments.server.join(","), resources)?;
    }

    let names = Vec::from_iter(settings.servers(resources));
    let servers = Servers::default();
    servers.keep_on(&names, resources, None);
    let listings = block_on(servers.all_started(&names))?;

    let choices = ToolChoices {
        settings: &settings,
        resources,
        servers: &servers,
    };
    let mut out = Output::standard();
    if arguments.json {
        out.json(&choices.to_json())?;
    } else {
        out.lines(choices.lines(out.prose_width()))?;
    }

    let have_all_started = listings.iter().all(Result::is_ok);
    Ok(if have_all_started { 0 } else { FAILED })
}
