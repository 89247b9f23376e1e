//! Talking to the Messages API, or to the scripted demo in its place.

mod bursts;
mod client;
mod credential;
pub mod demo;
pub mod endpoint;
mod renewal;
mod request;
mod response;
mod retry;
mod route;

use std::sync::Arc;

pub use bursts::Bursts;
pub use client::{Client, USER_AGENT, request_failure, root_cause};
pub use credential::Credential;
pub use endpoint::Endpoint;
pub use renewal::Renewals;
pub use request::{
    API_VERSION, AdvisorTool, ApiRequest, Diagnostics, MIN_THINKING_BUDGET, Options, Plan,
};
pub use response::Delivery;
pub use retry::{MAX_RETRIES, Retry};
pub use route::{NamedBy, Route};

use crate::catalog::Catalog;
use crate::config::{CredentialKind, Resources};
use crate::model::headers::recordable_headers;
use crate::model::secrets::Secrets;

/// What answers a chat's requests.
#[derive(Clone, Debug)]
pub enum Backend {
    Live(Arc<Client>),
    Demo,
}

impl Backend {
    pub fn is_demo(&self) -> bool {
        matches!(self, Self::Demo)
    }

    /// Where requests go, without anything that may be a credential.
    pub fn origin(&self) -> String {
        match self {
            Self::Live(client) => client
                .endpoint
                .current()
                .base
                .origin()
                .ascii_serialization(),
            Self::Demo => "the demo".to_owned(),
        }
    }

    /// The same backend with connections of its own, since those end with the runtime that made them.
    pub fn detached(&self) -> Self {
        match self {
            Self::Live(client) => Self::Live(client.detached()),
            Self::Demo => Self::Demo,
        }
    }

    /// The credentials that go with each request.
    pub fn secrets(&self) -> Secrets {
        match self {
            Self::Live(client) => client.endpoint.current().secrets.clone(),
            Self::Demo => Secrets::default(),
        }
    }

    /// What the config's command prints, if that is where the credential came from.
    pub fn renewable(&self) -> Option<CredentialKind> {
        match self {
            Self::Live(client) => Some(client.endpoint.command()?.kind),
            Self::Demo => None,
        }
    }

    pub fn renewals(&self) -> Renewals {
        match self {
            Self::Live(client) => client.endpoint.renewals(),
            Self::Demo => Renewals::default(),
        }
    }

    /// Gets a new credential after a 401. `seen` is from before the request that met it.
    pub async fn renew(&self, seen: Renewals, resources: &Resources) -> anyhow::Result<()> {
        if let Self::Live(client) = self {
            client.endpoint.renew(seen, resources.stall_timeout).await?;
            resources.credentials.add(self.secrets().values());
        }
        Ok(())
    }

    /// The request's headers that are safe to record, as a JSON object.
    pub fn recordable_headers(&self, request: &ApiRequest) -> String {
        let headers = match self {
            Self::Live(client) => client.endpoint.current().headers_for(request),
            Self::Demo => request.headers(),
        };
        recordable_headers(endpoint::text_headers(&headers))
    }

    /// Sends a request, and delivers its response as it arrives.
    pub async fn send(
        &self,
        catalog: &Catalog,
        request: ApiRequest,
        mut deliver: impl FnMut(Delivery) + Send,
    ) {
        match self {
            Self::Live(client) => client.send(request, &mut deliver).await,
            Self::Demo => demo::play(catalog, &request, deliver).await,
        }
    }
}
