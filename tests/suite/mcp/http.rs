//! Servers over streamable HTTP.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Rig, text_of};
use crate::support::program::KEY;
use crate::support::server::{Received, Server, closed_port, head};
use crate::support::{assert_has, assert_lacks, mcp};

const TOKEN: &str = "tok-made-up-1a2b3c4d5e6f";

fn rig_for(url: &str) -> Rig {
    Rig::with_config(&format!(
        "[mcp.fake]\nurl = '{url}'\ntoken-env = 'FAKE_TOKEN'"
    ))
    .with("FAKE_TOKEN", TOKEN)
    .with("ANTHROPIC_CUSTOM_HEADERS", "x-gateway: for-the-api")
}

fn is_call_to(request: &Received, tool: &str) -> bool {
    request.target.starts_with("POST") && request.json()["params"]["name"] == tool
}

#[test]
fn a_server_gets_its_token_and_nothing_of_the_apis() {
    let server = Server::new(mcp::over_http);
    let rig = rig_for(&server.url);

    assert_eq!(text_of(&rig.result_of("#use fake__echo {}")), "echo {}");

    for request in server.received() {
        assert_eq!(request.headers["authorization"], format!("Bearer {TOKEN}"));
        assert_lacks(&format!("{:?}", request.headers), KEY);
        assert_lacks(&format!("{:?}", request.headers), "for-the-api");
    }
    assert!(
        server
            .received()
            .last()
            .unwrap()
            .target
            .starts_with("DELETE")
    );
}

#[test]
fn a_redirect_is_followed_only_within_the_origin() {
    let elsewhere = Server::new(mcp::over_http);
    let away = elsewhere.url.clone();
    let server = Server::new(move |request, socket| {
        let location = match request.target.split(' ').nth(1) {
            Some("/mcp") => "/mcp/",
            Some("/away") => &away,
            _ => return mcp::over_http(request, socket),
        };
        socket.write_all(head(307, &format!("location: {location}\r\n")).as_bytes())
    });

    let near = rig_for(&format!("{}/mcp", server.url));
    assert_eq!(text_of(&near.result_of("#use fake__echo {}")), "echo {}");

    let far = rig_for(&format!("{}/away", server.url));
    assert_has(&far.ask("hello").errors, "redirects to another origin");
    assert!(elsewhere.received().is_empty());
}

#[test]
fn a_failure_names_its_cause_and_no_credential() {
    let (_port, closed) = closed_port();
    let refusing = Server::fixed(head(401, "www-authenticate: Bearer\r\n"));
    let quoting = Server::fixed(head(400, "") + "bad token " + TOKEN);
    let website = Server::fixed(head(200, "content-type: text/html\r\n") + "<html>");

    for (origin, cause) in [
        (&closed, "refused"),
        (&refusing.url, "check `token-env`"),
        (&quoting.url, "bad token [masked]"),
        (&website.url, "check `url`"),
    ] {
        let rig = rig_for(&format!(
            "{origin}/s/8f14e45fceea167a/mcp?key=c9f0f895fb98ab91"
        ));
        let ran = rig.ask("hello");
        assert_has(&ran.errors, cause);

        let listed = rig.home.run(&["tools", "--json"]).out;
        let written = ran.errors + &listed + &rig.home.read(rig.home.journal());
        for credential in [TOKEN, "8f14e45fceea167a", "c9f0f895fb98ab91"] {
            assert_lacks(&written, credential);
        }
    }
}

#[test]
fn a_call_that_breaks_off_or_floods_is_an_error_and_is_not_sent_again() {
    let server = Server::new(|request, socket| {
        let stream = head(200, "content-type: text/event-stream\r\n");
        if is_call_to(request, "crash") {
            return socket.write_all(stream.as_bytes());
        }
        if !is_call_to(request, "flood") {
            return mcp::over_http(request, socket);
        }

        socket.write_all(stream.as_bytes())?;
        let event = "data: {\"jsonrpc\":\"2.0\",\"method\":\"notifications/made_up\"}\n\n";
        loop {
            socket.write_all(event.repeat(100).as_bytes())?;
        }
    });
    let rig = rig_for(&server.url);

    rig.ask("#use fake__crash {} #use fake__flood {} #use fake__echo {}");

    let results = rig.last_results();
    assert_has(&text_of(&results[0]), "no result from the server fake");
    assert_has(&text_of(&results[1]), "flood");
    assert_eq!(text_of(&results[2]), "echo {}");

    let mut crashes = server.received();
    crashes.retain(|request| is_call_to(request, "crash"));
    assert_eq!(crashes.len(), 1);
}

#[test]
fn a_session_that_the_server_has_lost_is_replaced() {
    let is_lost = AtomicBool::new(false);
    let server = Server::new(move |request, socket| {
        if !request.headers.contains_key("mcp-session-id") {
            is_lost.store(false, Ordering::SeqCst);
        } else if is_call_to(request, "crash") {
            is_lost.store(true, Ordering::SeqCst);
        }
        if !is_lost.load(Ordering::SeqCst) {
            return mcp::over_http(request, socket);
        }

        let error = r#"{"jsonrpc":"2.0","error":{"code":-32000,"message":"no such session"}}"#;
        socket.write_all((head(400, "content-type: application/json\r\n") + error).as_bytes())
    });
    let rig = rig_for(&server.url);

    rig.ask("#use fake__crash {} #use fake__echo {}");

    assert_has(&text_of(&rig.last_results()[0]), "no such session");
    assert_eq!(text_of(&rig.last_results()[1]), "echo {}");
}
