//! A credential goes only to the server that is named beside it.
//!
//! Where `ANTHROPIC_BASE_URL` is unset, the route is only worked out, and nothing is sent.

use counsel::api::{ApiRequest, Credential, Route};
use counsel::config::Config;
use counsel::export::curl_command;
use counsel::transcript::Transcript;

use crate::support::program::{Home, KEY};
use crate::support::server::{Server, route_of};
use crate::support::{assert_has, assert_lacks};

type Variable = (&'static str, &'static str);

const ANTHROPIC_KEY: Variable = ("ANTHROPIC_API_KEY", "sk-ant-made-up");
const OTHER_KEY: Variable = ("ANTHROPIC_API_KEY", "other-key");
const OTHER_TOKEN: Variable = ("ANTHROPIC_AUTH_TOKEN", "other-token");
const OTHER_HEADER: Variable = (
    "ANTHROPIC_CUSTOM_HEADERS",
    "authorization: Bearer made-up-0123456789abcdef",
);
const OTHER_SERVER: Variable = ("ANTHROPIC_BASE_URL", "http://127.0.0.1:2");
const SAME_SERVER: Variable = ("ANTHROPIC_BASE_URL", "http://127.0.0.1:1/path");

const GATEWAY: &str = "base-url = 'http://127.0.0.1:1'\ntoken-command = 'echo gateway-token'";

fn route(config: &str, variables: &[Variable]) -> Route {
    let config = Config::parse(config, Default::default()).unwrap();
    route_of(&config.resources.sign_in, variables)
}

/// The origin and the credentials that a request would have, or why there would be none.
fn outcome(config: &str, variables: &[Variable]) -> String {
    let route = route(config, variables);
    let printed = route
        .command()
        .map(|command| Credential::from_command(command).unwrap());
    let endpoint = match route.endpoint(printed.as_ref()) {
        Ok(endpoint) => endpoint,
        Err(error) => return error.to_string(),
    };

    let request = ApiRequest {
        body: String::new(),
        betas: Vec::new(),
        version: None,
    };
    let headers = endpoint.headers_for(&request);
    let mut words = vec![endpoint.base.origin().ascii_serialization()];
    for name in ["x-api-key", "authorization"] {
        words.extend(
            headers
                .get(name)
                .map(|value| value.to_str().unwrap().to_owned()),
        );
    }
    words.join(" ")
}

#[test]
fn with_no_server_named_only_anthropics_own_credentials_are_sent() {
    for (config, variables, source) in [
        (
            "token-command = 'echo other-token'",
            &[][..],
            "token-command",
        ),
        ("key-command = 'echo other-key'", &[], "key-command"),
        ("", &[OTHER_KEY], "ANTHROPIC_API_KEY"),
        ("", &[OTHER_TOKEN], "ANTHROPIC_AUTH_TOKEN"),
        (
            "",
            &[ANTHROPIC_KEY, OTHER_HEADER],
            "ANTHROPIC_CUSTOM_HEADERS",
        ),
    ] {
        let refusal = outcome(config, variables);
        assert!(refusal.starts_with(source), "{refusal}");
        assert_has(&refusal, "nothing was sent");
        assert_lacks(&refusal, "other-");
    }

    let accepted = "https://api.anthropic.com sk-ant-made-up";
    assert_eq!(outcome("", &[ANTHROPIC_KEY]), accepted);
    assert_eq!(
        outcome("key-command = 'echo sk-ant-made-up'", &[]),
        accepted
    );
}

#[test]
fn the_config_and_the_environment_lend_each_other_nothing_across_origins() {
    let of_config = "http://127.0.0.1:1 Bearer gateway-token";
    let local = "base-url = 'http://127.0.0.1:1'";

    for (config, variables, expected) in [
        (GATEWAY, &[][..], of_config),
        (GATEWAY, &[ANTHROPIC_KEY, OTHER_HEADER], of_config),
        (GATEWAY, &[SAME_SERVER], of_config),
        (
            GATEWAY,
            &[SAME_SERVER, OTHER_KEY],
            "http://127.0.0.1:1 other-key",
        ),
        (GATEWAY, &[OTHER_SERVER], "http://127.0.0.1:2"),
        (
            GATEWAY,
            &[OTHER_SERVER, OTHER_KEY],
            "http://127.0.0.1:2 other-key",
        ),
        (local, &[ANTHROPIC_KEY, OTHER_HEADER], "http://127.0.0.1:1"),
    ] {
        assert_eq!(outcome(config, variables), expected, "{variables:?}");
    }
}

#[test]
fn a_profile_brings_its_own_server_and_only_at_the_start() {
    let usual = Server::api();
    let gateway = Server::api();
    let home = Home::talking_to(&usual.url).with("ANTHROPIC_CUSTOM_HEADERS", "x-usual: yes");
    let url = &gateway.url;
    home.configure(&format!(
        "[profiles.work]\nbase-url = '{url}'\ntoken-command = 'echo gateway-token'"
    ));

    home.run(&["--profile", "work", "ask", "hello"])
        .with_status(0);
    home.run(&["--profile", "work", "ask", "--profile", "off", "hello"])
        .with_status(0);
    let refused = home.run(&["compare", "hello", "--setup", "work"]);

    assert_has(
        &refused.with_status(2).errors,
        "start it with --profile work",
    );
    let [at_gateway] = &gateway.received()[..] else {
        panic!("not one request")
    };
    assert_eq!(at_gateway.headers["authorization"], "Bearer gateway-token");
    assert!(!at_gateway.headers.contains_key("x-api-key"));
    assert!(!at_gateway.headers.contains_key("x-usual"));
    let [at_usual] = &usual.received()[..] else {
        panic!("not one request")
    };
    assert_eq!(at_usual.headers["x-api-key"], KEY);
    assert!(!at_usual.headers.contains_key("authorization"));
}

#[test]
fn a_config_that_leaves_the_server_in_doubt_is_refused_without_being_quoted() {
    for (config, expected) in [
        (
            "[profiles.a]\nkey-command = 'echo hidden'",
            "needs a `base-url`",
        ),
        ("headers = { a = 'hidden' }", "needs a `base-url`"),
        ("base-url = 'hidden.example.com'", "is not an http"),
        (
            "base-url = 'http://localhost'\nheaders = 'a: hidden'",
            "is a table",
        ),
    ] {
        let error = Config::parse(config, Default::default()).unwrap_err();
        assert_has(&format!("{error:#}"), expected);
        assert_lacks(&format!("{error:#}"), "hidden");
    }
}

#[test]
fn the_curl_copy_signs_in_as_counsel_does() {
    let home = Home::talking_to(&Server::api().url);
    home.run(&["ask", "hello"]).with_status(0);
    let transcript = Transcript::load(&home.journal()).unwrap();
    let exchange = &transcript.conversation.exchanges()[0];

    let default = "\"${ANTHROPIC_BASE_URL:-https://api.anthropic.com}/v1/messages\"";
    let required = "\"${ANTHROPIC_BASE_URL:?}/v1/messages\"";
    let bearer = "\"Authorization: Bearer $ANTHROPIC_AUTH_TOKEN\"";
    for (config, variables, address, header) in [
        ("", &[][..], default, "\"x-api-key: $ANTHROPIC_API_KEY\""),
        ("", &[OTHER_SERVER, OTHER_TOKEN], required, bearer),
        ("", &[OTHER_TOKEN], required, bearer),
        ("token-command = 'a'", &[OTHER_SERVER], required, bearer),
        (
            GATEWAY,
            &[ANTHROPIC_KEY],
            "'http://127.0.0.1:1/v1/messages'",
            "\"Authorization: Bearer ${COUNSEL_CREDENTIAL:?",
        ),
        (
            "base-url = 'http://me:hidden@localhost/a?key=hidden'",
            &[ANTHROPIC_KEY],
            "'http://localhost/a/v1/messages'",
            "'content-type",
        ),
    ] {
        let command = curl_command(&transcript, exchange, &route(config, variables));
        let command = command.unwrap().unwrap();
        assert_has(&command, &format!("curl -N {address} \\\n  -H {header}"));
    }
}
