//! Asking the API why a request missed the cache.

use std::io::Write;

use serde_json::{Value, json};

use crate::support::program::Home;
use crate::support::server::{self, Server, rejection};

fn two_turns(server: &Server, cache: &str) -> Vec<Value> {
    let home = Home::talking_to(&server.url);
    home.run(&["ask", "one", "--cache", cache]).with_status(0);
    home.run(&["ask", "two", "--resume"]).with_status(0);

    let bodies = server.bodies().into_iter();
    bodies.map(|mut body| body["diagnostics"].take()).collect()
}

#[test]
fn each_request_names_the_response_before_it() {
    let asked = two_turns(&Server::api(), "5m");

    assert_eq!(asked[0], json!({ "previous_message_id": null }));
    assert_eq!(asked[1], json!({ "previous_message_id": "msg_0" }));
}

#[test]
fn nothing_is_asked_with_caching_off() {
    assert_eq!(two_turns(&Server::api(), "off"), [Value::Null, Value::Null]);
}

#[test]
fn a_server_that_refuses_the_field_is_asked_only_once() {
    let server = Server::new(|request, socket| {
        if request.json().get("diagnostics").is_none() {
            return server::answer(request, socket);
        }
        socket.write_all(rejection(400, "diagnostics: Extra inputs are not permitted").as_bytes())
    });

    let was_asked: Vec<_> = two_turns(&server, "5m")
        .iter()
        .map(Value::is_object)
        .collect();
    assert_eq!(was_asked, [true, false, false]);
}
