//! The recording proxy. Forwarding never waits for recording, which has a thread of its own.

mod decompress;
mod proxy;
mod recorder;

use std::io;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::sync::Arc;

use reqwest::Url;

pub use recorder::Batch;

use crate::api::endpoint::http_client;
use crate::transcript::Journal;
use proxy::Proxy;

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

/// A tap that has its port, and has not started.
pub struct Listening {
    listener: std::net::TcpListener,
    pub address: SocketAddr,
    upstream: Url,
    client: reqwest::Client,
}

impl Listening {
    pub fn bind(port: u16, upstream: Url) -> Result<Self, TapError> {
        let listen = || {
            let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
            listener.set_nonblocking(true)?;
            Ok((listener.local_addr()?, listener))
        };
        let (address, listener) = listen().map_err(|cause| TapError::Port { port, cause })?;
        if upstream.port_or_known_default() == Some(address.port()) {
            let host = upstream
                .host_str()
                .unwrap_or_default()
                .trim_matches(['[', ']']);
            let mut targets = (host, address.port())
                .to_socket_addrs()
                .into_iter()
                .flatten()
                .map(|target| target.ip().to_canonical());
            if targets.any(|ip| {
                ip == address.ip() || ip.is_unspecified() || ip == std::net::Ipv6Addr::LOCALHOST
            }) {
                return Err(TapError::Loop(upstream.origin().ascii_serialization()));
            }
        }
        let client = http_client(&upstream)
            .map_err(|error| TapError::Client(crate::api::root_cause(error)))?;
        Ok(Self {
            listener,
            address,
            upstream,
            client,
        })
    }

    /// Serves on a thread of its own, so that a slow screen cannot hold up a client.
    /// `report` is dropped once everything has been recorded, after the tap is.
    pub fn start(
        self,
        journal: Journal,
        report: impl FnMut(Batch) + Send + 'static,
    ) -> io::Result<Tap> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let (notes, recorder) = recorder::spawn(journal, report);
        let proxy = Arc::new(Proxy::new(self.upstream, self.client, notes));
        let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
        let listener =
            runtime.block_on(async { tokio::net::TcpListener::from_std(self.listener) })?;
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

/// Dropping it closes the port and finishes the journal.
pub struct Tap {
    stop: Option<tokio::sync::oneshot::Sender<()>>,
    threads: Vec<std::thread::JoinHandle<()>>,
}

impl Drop for Tap {
    fn drop(&mut self) {
        self.stop.take();
        self.threads
            .drain(..)
            .for_each(|thread| drop(thread.join()));
    }
}
