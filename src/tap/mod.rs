//! The recording proxy. Forwarding never waits for recording, which has a thread of its own.

mod guard;
mod proxy;
mod recorder;
pub mod replay;

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, ToSocketAddrs};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use reqwest::Url;
use tokio::sync::oneshot;

pub use recorder::{Batch, OtherRequest};

use crate::api::endpoint::http_client;
use crate::api::root_cause;
use crate::transcript::Journal;
use proxy::{Answerer, Proxy, Upstream};
use replay::Recording;

/// Why the tap cannot start.
#[derive(Debug, thiserror::Error)]
pub enum TapError {
    #[error(
        "cannot listen on port {port}: {cause}; choose another with --port, or 0 for any that is free"
    )]
    Port { port: u16, cause: io::Error },
    #[error("the upstream {0} is this tap itself; give the real API or gateway with --upstream")]
    Loop(String),
    #[error("cannot set up TLS: {0}")]
    Client(String),
}

/// Where a tap's answers come from, in words that are safe to show.
pub enum Answers {
    /// From the server with this origin.
    Upstream(String),
    /// From the file with this name.
    Recording(String),
}

/// A tap that has its port, and has not started.
pub struct Listening {
    listener: TcpListener,
    pub address: SocketAddr,
    answerer: Answerer,
}

impl Listening {
    pub fn bind(port: u16, upstream: Url) -> Result<Self, TapError> {
        let (listener, address) = listen(port).map_err(|cause| TapError::Port { port, cause })?;
        if leads_to(&upstream, address) {
            return Err(TapError::Loop(upstream.origin().ascii_serialization()));
        }

        let client = http_client(&upstream).map_err(|error| TapError::Client(root_cause(error)))?;
        Ok(Self {
            listener,
            address,
            answerer: Answerer::Upstream(Upstream {
                url: upstream,
                client,
            }),
        })
    }

    /// A tap that answers from a recording, and has no upstream.
    pub fn replaying(port: u16, recording: Recording) -> Result<Self, TapError> {
        let (listener, address) = listen(port).map_err(|cause| TapError::Port { port, cause })?;
        Ok(Self {
            listener,
            address,
            answerer: Answerer::Recording(Arc::new(Mutex::new(recording))),
        })
    }

    /// Serves on a thread of its own, so that a slow screen cannot hold up a client.
    /// `report` is dropped once everything has been recorded, after the tap is.
    pub fn start(
        self,
        journal: Option<Journal>,
        report: impl FnMut(Batch) + Send + 'static,
    ) -> io::Result<Tap> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let listener =
            runtime.block_on(async { tokio::net::TcpListener::from_std(self.listener) })?;

        let (notes, recorder) = recorder::spawn(journal, report);
        let proxy = Arc::new(Proxy::new(self.answerer, notes));

        let (stop, stopped) = oneshot::channel();
        let server = std::thread::spawn(move || {
            runtime.spawn(proxy.serve(listener));
            let _ = runtime.block_on(stopped);
            runtime.shutdown_background();
        });
        Ok(Tap {
            stop: Some(stop),
            threads: vec![server, recorder],
        })
    }
}

/// The body of an error, as the API shapes it.
fn error_body(kind: &str, message: &str) -> String {
    let error = serde_json::json!({ "type": kind, "message": message });
    serde_json::json!({ "type": "error", "error": error }).to_string()
}

fn listen(port: u16) -> io::Result<(TcpListener, SocketAddr)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
    listener.set_nonblocking(true)?;
    let address = listener.local_addr()?;
    Ok((listener, address))
}

fn leads_to(url: &Url, address: SocketAddr) -> bool {
    if url.port_or_known_default() != Some(address.port()) {
        return false;
    }

    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let Ok(mut targets) = (host, address.port()).to_socket_addrs() else {
        return false;
    };
    targets.any(|target| {
        let ip = target.ip().to_canonical();
        ip == address.ip() || ip.is_unspecified() || ip == Ipv6Addr::LOCALHOST
    })
}

/// A running tap. Dropping it closes the port and finishes the journal.
pub struct Tap {
    /// The server stops when this is dropped.
    stop: Option<oneshot::Sender<()>>,
    threads: Vec<JoinHandle<()>>,
}

impl Drop for Tap {
    fn drop(&mut self) {
        self.stop = None;
        for thread in self.threads.drain(..) {
            let _ = thread.join();
        }
    }
}
