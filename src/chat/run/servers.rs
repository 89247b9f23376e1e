//! Waiting for a turn's MCP servers, whose tools its first request must offer.

use std::sync::Arc;

use super::{Phase, Purpose, Run, RunContext};
use crate::chat::{Operation, options};
use crate::model::Notice;
use crate::tools::mcp::Listing;

impl Run {
    /// The servers' tools that this turn offers. They stay as they are until it ends.
    pub(super) fn listings(&self) -> &[Arc<Listing>] {
        self.listings.as_deref().unwrap_or_default()
    }

    /// Asks for the servers' tools, if this turn offers any and has not done so. Returns whether it did.
    pub(super) fn ask_for_listings(&mut self, context: &mut RunContext) -> bool {
        let offers_tools = matches!(self.purpose, Purpose::Prompt(_) | Purpose::OpenCalls);
        let servers = self.settings.servers(&context.session.resources);
        let servers: Vec<String> = servers.map(String::from).collect();
        if self.listings.is_some() || !offers_tools || servers.is_empty() {
            return false;
        }

        self.phase = Phase::WaitingForServers;
        self.start(Operation::ListTools(servers), context);
        true
    }

    pub(super) fn on_listed(
        &mut self,
        listed: Vec<Result<Arc<Listing>, String>>,
        context: &mut RunContext,
    ) {
        let mut listings = Vec::new();
        for listing in listed {
            match listing {
                Ok(listing) => listings.push(listing),
                Err(why) if context.shared.needs_every_server => {
                    self.stop(Notice::Error, &why, context);
                    return;
                }
                Err(why) => {
                    let message = format!("{why} · going on without its tools");
                    self.note(Notice::Setting, &message, context);
                }
            }
        }

        self.options.tools = options::tools(&self.settings, context.session, &listings);
        self.listings = Some(listings);
        self.prepare(context);
    }
}
