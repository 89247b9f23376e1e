//! Replacing a credential that the server has turned down.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};

use super::{Credential, Endpoint, Route};
use crate::config::CredentialCommand;

/// Counts how often the command has been run again. A request notes it before it is sent.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Renewals(u32);

/// An endpoint whose credential may be replaced while requests are in flight.
#[derive(Debug)]
pub struct RenewableEndpoint {
    /// What led to the endpoint, if it may have to be followed again.
    route: Option<Route>,
    current: Mutex<Current>,
    /// Held while the command runs. It holds the error of the last run, if that failed.
    running: tokio::sync::Mutex<Option<String>>,
}

#[derive(Debug)]
struct Current {
    endpoint: Arc<Endpoint>,
    renewals: Renewals,
}

impl RenewableEndpoint {
    pub(super) fn new(endpoint: Endpoint, route: Option<Route>) -> Self {
        let current = Current {
            endpoint: Arc::new(endpoint),
            renewals: Renewals::default(),
        };
        Self {
            route,
            current: Mutex::new(current),
            running: tokio::sync::Mutex::default(),
        }
    }

    fn lock(&self) -> MutexGuard<'_, Current> {
        self.current.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The endpoint with the latest credential. Its secrets include the earlier ones.
    pub fn current(&self) -> Arc<Endpoint> {
        self.lock().endpoint.clone()
    }

    pub(super) fn command(&self) -> Option<&CredentialCommand> {
        self.route.as_ref()?.command()
    }

    pub(super) fn renewals(&self) -> Renewals {
        self.lock().renewals
    }

    /// Runs the command, unless that has been done since `seen`. So requests that are turned down
    /// together share one run, and the user is asked for a passphrase once.
    pub(super) async fn renew(&self, seen: Renewals, timeout: Duration) -> Result<()> {
        let mut last_error = self.running.lock().await;

        if self.renewals() == seen {
            let renewed = self.with_new_credential(timeout).await;
            let mut current = self.lock();
            current.renewals.0 += 1;
            match renewed {
                Ok(endpoint) => {
                    current.endpoint = Arc::new(endpoint);
                    *last_error = None;
                }
                Err(error) => *last_error = Some(format!("{error:#}")),
            }
        }

        match &*last_error {
            Some(error) => Err(anyhow!("{error}")),
            None => Ok(()),
        }
    }

    async fn with_new_credential(&self, timeout: Duration) -> Result<Endpoint> {
        let (route, command) = self
            .route
            .as_ref()
            .zip(self.command())
            .context("there is no command to run")?;
        let credential = Credential::in_background(command, timeout).await?;
        let mut endpoint = route.endpoint(Some(&credential))?;

        // The newest come last, since a full list drops its first.
        let mut secrets = self.current().secrets.clone();
        secrets.merge(&endpoint.secrets);
        endpoint.secrets = secrets;
        Ok(endpoint)
    }
}
