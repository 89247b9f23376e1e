//! Finding out where requests are to go, and with what credential.

use anyhow::Result;

use crate::api::endpoint::variable;
use crate::api::{Backend, Client, Credential, Route};
use crate::config::{CredentialCommand, Resources};

/// Asks for the credential only when a chat needs it, since a password manager may prompt for it.
#[derive(Debug, Default)]
pub struct Connector {
    pub backend: Option<Backend>,
}

impl Connector {
    /// The command that [`Self::connect`] would run. If there is none, that starts no process.
    ///
    /// A caller that holds the terminal hands it over, runs this, and calls [`Self::connect_with`].
    pub fn pending_command(&self, resources: &Resources) -> Option<CredentialCommand> {
        if self.backend.is_some() {
            return None;
        }
        let route = Route::choose(&resources.sign_in, variable).ok()?;
        route.command().cloned()
    }

    /// The demo, if there is neither a credential nor a base URL.
    pub fn connect(&mut self, resources: &Resources) -> Result<Backend> {
        match self.pending_command(resources) {
            Some(command) => self.connect_with(&Credential::from_command(&command)?, resources),
            None => self.open(None, resources),
        }
    }

    /// Connects with what the [`Self::pending_command`] printed.
    pub fn connect_with(
        &mut self,
        credential: &Credential,
        resources: &Resources,
    ) -> Result<Backend> {
        self.open(Some(credential), resources)
    }

    fn open(&mut self, credential: Option<&Credential>, resources: &Resources) -> Result<Backend> {
        let backend = match self.backend.take() {
            Some(backend) => backend,
            None => new_backend(credential, resources)?,
        };

        resources.credentials.add(backend.secrets().values());
        self.backend = Some(backend.clone());
        Ok(backend)
    }
}

fn new_backend(credential: Option<&Credential>, resources: &Resources) -> Result<Backend> {
    let route = Route::choose(&resources.sign_in, variable)?;
    if route.leads_nowhere() {
        return Ok(Backend::Demo);
    }

    let endpoint = route.endpoint(credential)?;
    let client = Client::renewing(endpoint, Some(route), resources.stall_timeout);
    Ok(Backend::Live(client))
}
