//! Telling the user of an MCP server that does not start, before a turn would.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use crate::tools::mcp::{Servers, State};

/// The states of the servers when they were last looked at.
#[derive(Default)]
pub struct ServerWatch {
    seen: BTreeMap<String, State>,
}

impl ServerWatch {
    /// Fails, once, if a server has failed since the last poll.
    pub fn poll(&mut self, servers: &Servers) -> Result<()> {
        let before = std::mem::replace(&mut self.seen, servers.states());

        for (name, &state) in &self.seen {
            if state == State::Failed && before.get(name) != Some(&state) {
                let failure = servers.status(name).unwrap_or_default().failure;
                bail!("the server {name} did not start, and /tool has its log: {failure}");
            }
        }
        Ok(())
    }

    /// Whether there is or may soon be something to tell.
    pub fn is_waiting(&self, servers: &Servers) -> bool {
        let states = servers.states();
        states != self.seen || states.values().any(|&state| state == State::Starting)
    }
}
