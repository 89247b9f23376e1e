//! A real HTTP server on loopback, which keeps the requests that it gets.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::Value;

use super::api::{self, Reply};

#[derive(Clone, Debug)]
pub struct Received {
    pub number: usize,
    pub target: String,
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

impl Received {
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}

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

/// With `#hang` in the request, the stream falls silent at the advisor's first ping.
pub fn answer(request: &Received, socket: &mut TcpStream) -> io::Result<()> {
    let betas = request
        .headers
        .get("anthropic-beta")
        .map_or("", String::as_str);
    let hangs = super::rules::blocks(&request.json())
        .next_back()
        .is_some_and(|last| last.to_string().contains("#hang"));
    match api::respond(&request.json(), betas, request.number) {
        Reply::Rejection(status, why) => {
            write!(
                socket,
                "{}{}",
                head(status, "retry-after-ms: 1\r\n"),
                api::error_body(&why)
            )
        }
        Reply::Stream(events) if hangs => {
            let ping = events
                .iter()
                .position(|event| event["type"] == "ping")
                .unwrap();
            write!(socket, "{}{}", stream_head(), api::sse(&events[..=ping]))?;
            socket.read(&mut [0]).map(drop)
        }
        Reply::Stream(events) => write!(socket, "{}{}", stream_head(), api::sse(&events)),
    }
}

impl Server {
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
        let (received, respond) = (server.received.clone(), Arc::new(respond));
        std::thread::spawn(move || {
            for mut socket in listener.incoming().flatten() {
                let (received, respond) = (received.clone(), respond.clone());
                std::thread::spawn(move || {
                    let (mut request, mut all) = (read_request(&socket)?, received.lock().unwrap());
                    request.number = all.len();
                    all.push(request.clone());
                    drop(all);
                    respond(&request, &mut socket)
                });
            }
        });
        server
    }

    pub fn received(&self) -> Vec<Received> {
        self.received.lock().unwrap().clone()
    }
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
    let header = |line: String| {
        line.split_once(": ")
            .map(|(name, value)| (name.to_lowercase(), value.to_owned()))
    };
    let headers: BTreeMap<_, _> = lines.filter_map(header).collect();
    let mut body = vec![
        0;
        headers
            .get("content-length")
            .map_or(0, |length| length.parse().unwrap())
    ];
    reader.read_exact(&mut body)?;
    Ok(Received {
        number: 0,
        target,
        headers,
        body,
    })
}
