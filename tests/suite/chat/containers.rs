//! Keeping the server's code container from turn to turn.

use std::io::Write;

use serde_json::{Value, json};

use crate::support::assert_has;
use crate::support::program::Home;
use crate::support::server::{Server, rejection, stream};

/// Its first response ran code in a container whose `expires_at` is long past. Later ones run none.
fn server_that_keeps_it_for(requests: usize) -> Server {
    Server::new(move |request, socket| {
        if request.number > requests && request.json().get("container").is_some() {
            return socket
                .write_all(rejection(400, "Container container_1 has expired").as_bytes());
        }

        let mut events = request.reply().events().to_vec();
        if request.number == 0 {
            let container = json!({ "id": "container_1", "expires_at": "2001-01-01T00:00:00Z" });
            events[0]["message"]["container"] = container;
        }
        socket.write_all(stream(&events).as_bytes())
    })
}

#[test]
fn a_container_is_named_past_its_expiry_and_until_the_api_rejects_it() {
    let server = server_that_keeps_it_for(2);
    let home = Home::talking_to(&server.url);
    home.run(&["ask", "one", "--tool", "code"]).with_status(0);

    let mut remarks = String::new();
    for prompt in ["two", "three", "four", "five"] {
        remarks += &home.run(&["ask", prompt, "--resume"]).with_status(0).errors;
    }

    assert_has(&remarks, "the code container is gone");
    let is_named = |body: &Value| body["container"] == "container_1";
    let named: Vec<_> = server.bodies().iter().map(is_named).collect();
    assert_eq!(named, [false, true, true, true, false, false]);
}
