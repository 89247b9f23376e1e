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
            Transport::Stdio {
                command,
                environment,
            } => {
                add_arguments(&command.arguments, &mut secrets);
                for (name, value) in environment {
                    add_setting(name, value, &mut secrets);
                }
            }
        }
    }
    secrets
}

/// Finds `--token X`, `--api-key=X`, `API_KEY=X`, `Authorization: Bearer X`, and URLs.
fn add_arguments(arguments: &[String], secrets: &mut Secrets) {
    let mut flag = "";
    for argument in arguments {
        let is_flag = argument.starts_with('-');
        if !is_flag {
            add_setting(flag, argument, secrets);
        }
        if let Some((name, value)) = argument.split_once(['=', ':']) {
            add_setting(name, value, secrets);
        }
        flag = if is_flag && !argument.contains('=') {
            argument
        } else {
            ""
        };
    }
}

fn add_setting(name: &str, value: &str, secrets: &mut Secrets) {
    if value.contains("://") {
        secrets.add_server_url(value);
    } else {
        secrets.add_named(name, value);
    }
}

pub(super) fn api_secrets(resources: &Resources) -> Secrets {
    let mut secrets = environment_secrets().clone();
    for value in resources.credentials.values() {
        secrets.add(&value);
    }
    secrets
}
