//! The credentials that tools must not get, and that must not come back from them.

use crate::api::endpoint::environment_secrets;
use crate::config::{Resources, Transport};
use crate::model::secrets::Secrets;

/// Every credential that this process knows of: the API's, and those of the MCP servers.
pub fn known_secrets(resources: &Resources) -> Secrets {
    let mut secrets = api_secrets(resources);

    for server in resources.servers.values() {
        if let Some(token) = server.token() {
            secrets.add(&token);
        }
        match &server.transport {
            Transport::Http(url) => secrets.add_server_url(url.as_str()),
            Transport::Stdio { environment, .. } => {
                for (name, value) in environment {
                    secrets.add_named(name, value);
                }
            }
        }
    }
    secrets
}

pub(super) fn api_secrets(resources: &Resources) -> Secrets {
    let mut secrets = environment_secrets().clone();
    for value in resources.credentials.values() {
        secrets.add(&value);
    }
    secrets
}
