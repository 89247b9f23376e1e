//! Talking to the Messages API, or to the scripted demo in its place.

mod bursts;
mod client;
pub mod demo;
pub mod endpoint;
mod request;
mod response;
mod retry;

use std::sync::Arc;

pub use bursts::Bursts;
pub use client::{Client, request_failure, root_cause};
pub use endpoint::Endpoint;
pub use request::{
    API_VERSION, AdvisorTool, ApiRequest, Diagnostics, MIN_THINKING_BUDGET, Options, Plan,
};
pub use response::Delivery;
pub use retry::{MAX_RETRIES, Retry};

use crate::catalog::Catalog;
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

    /// The credentials that go with each request.
    pub fn secrets(&self) -> Secrets {
        match self {
            Self::Live(client) => client.endpoint.secrets.clone(),
            Self::Demo => Secrets::default(),
        }
    }

    /// The request's headers that are safe to record, as a JSON object.
    pub fn recordable_headers(&self, request: &ApiRequest) -> String {
        let headers = match self {
            Self::Live(client) => client.endpoint.headers_for(request),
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
