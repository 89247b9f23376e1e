//! A real HTTP server on loopback, which keeps the requests that it gets.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use counsel::api::{Endpoint, Route};
use counsel::config::SignIn;
use serde_json::Value;

use super::api::{self, Reply};
use super::program::KEY;
use super::rules;

/// A request as the server got it.
#[derive(Clone, Debug)]
pub struct Received {
    /// How many came before it.
    pub number: usize,
    /// Its first line.
    pub target: String,
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

impl Received {
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }

    pub fn betas(&self) -> &str {
        self.headers
            .get("anthropic-beta")
            .map_or("", String::as_str)
    }

    /// What the made-up API makes of it.
    pub fn reply(&self) -> Reply {
        api::respond(&self.json(), self.betas(), self.number)
    }
}

/// Answers each connection on a thread of its own, until the tests end.
pub struct Server {
    pub url: String,
    received: Arc<Mutex<Vec<Received>>>,
}

/// The start of a response that ends when its connection does.
pub fn head(status: u16, headers: &str) -> String {
    format!("HTTP/1.1 {status} Status\r\nconnection: close\r\n{headers}\r\n")
}

pub fn stream_head() -> String {
    head(
        200,
        "content-type: text/event-stream\r\nrequest-id: req_1\r\nset-cookie: session=made-up-cookie\r\n",
    )
}

/// A whole response that streams these events.
pub fn stream(events: &[Value]) -> String {
    stream_head() + &api::sse(events)
}

/// A whole response with the API's error body.
pub fn rejection(status: u16, why: &str) -> String {
    head(status, "retry-after-ms: 1\r\n") + &api::error_body(why).to_string()
}

/// With `#hang` in the request, the stream falls silent at the advisor's first ping.
pub fn answer(request: &Received, socket: &mut TcpStream) -> io::Result<()> {
    let events = match request.reply() {
        Reply::Stream(events) => events,
        Reply::Rejection(status, why) => {
            return socket.write_all(rejection(status, &why).as_bytes());
        }
    };

    let last_block = rules::blocks(&request.json())
        .next_back()
        .map(Value::to_string);
    if !last_block.unwrap_or_default().contains("#hang") {
        return socket.write_all(stream(&events).as_bytes());
    }

    let ping = events.iter().position(|event| event["type"] == "ping");
    socket.write_all(stream(&events[..=ping.unwrap()]).as_bytes())?;
    // This returns when the client gives up.
    socket.read(&mut [0]).map(drop)
}

impl Server {
    /// The made-up API.
    pub fn api() -> Self {
        Self::new(answer)
    }

    /// Gives every request the same bytes.
    pub fn fixed(response: impl Into<Vec<u8>>) -> Self {
        let response = response.into();
        Self::new(move |_, socket| socket.write_all(&response))
    }

    pub fn new(
        respond: impl Fn(&Received, &mut TcpStream) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            received: Arc::default(),
        };

        let received = server.received.clone();
        let serve = Arc::new(move |mut socket: TcpStream| {
            let request = keep(read_request(&socket)?, &received);
            respond(&request, &mut socket)
        });
        std::thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let serve = serve.clone();
                std::thread::spawn(move || serve(socket));
            }
        });
        server
    }

    pub fn received(&self) -> Vec<Received> {
        self.received.lock().unwrap().clone()
    }

    /// The body of each request so far.
    pub fn bodies(&self) -> Vec<Value> {
        self.received().iter().map(Received::json).collect()
    }

    #[track_caller]
    pub fn last_body(&self) -> Value {
        self.received().last().unwrap().json()
    }
}

/// Numbers a request, and adds it to the list.
fn keep(mut request: Received, received: &Mutex<Vec<Received>>) -> Received {
    let mut received = received.lock().unwrap();
    request.number = received.len();
    received.push(request.clone());
    request
}

/// The route that a config and these environment variables lead to.
pub fn route_of(sign_in: &SignIn, variables: &[(&str, &str)]) -> Route {
    let variable = |wanted: &str| {
        let (_, value) = variables.iter().find(|(name, _)| *name == wanted)?;
        Some(value.to_string())
    };
    Route::choose(sign_in, variable).unwrap()
}

/// A server with the made-up key, whatever the environment says.
pub fn endpoint_of(url: &str) -> Endpoint {
    let variables = [("ANTHROPIC_BASE_URL", url), ("ANTHROPIC_API_KEY", KEY)];
    route_of(&SignIn::default(), &variables)
        .endpoint(None)
        .unwrap()
}

/// A port that is ours and refuses connections, for as long as the socket is kept.
pub fn closed_port() -> (tokio::net::TcpSocket, String) {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    (socket, url)
}

fn read_request(socket: &TcpStream) -> io::Result<Received> {
    let mut reader = BufReader::new(socket);
    let mut lines = reader
        .by_ref()
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty());
    let target = lines.next().ok_or(io::ErrorKind::UnexpectedEof)?;

    let mut headers = BTreeMap::new();
    for line in lines {
        if let Some((name, value)) = line.split_once(": ") {
            headers.insert(name.to_lowercase(), value.to_owned());
        }
    }

    let length = headers.get("content-length");
    let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body)?;

    Ok(Received {
        number: 0,
        target,
        headers,
        body,
    })
}
