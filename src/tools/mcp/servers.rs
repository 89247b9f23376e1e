//! The servers of one chat, as seen from outside their threads.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use tokio::sync::{mpsc, oneshot, watch};

use super::calls::CallRequest;
use super::launch::Launch;
use super::status::StatusWriter;
use super::supervisor::Supervisor;
use super::{Listing, ServerCall, State, Status};
use crate::config::Resources;
use crate::tools::{ToolOutcome, known_secrets};

/// The threads of all servers, for the end of the program to wait for.
static THREADS: Mutex<Vec<JoinHandle<()>>> = Mutex::new(Vec::new());

/// The servers that are turned on, by name. They are told to end when the last clone is dropped.
#[derive(Clone, Default)]
pub struct Servers {
    running: Arc<Mutex<BTreeMap<String, Server>>>,
}

/// The lines to one server's thread. Dropping them ends it.
struct Server {
    status: watch::Receiver<Status>,
    calls: mpsc::UnboundedSender<CallRequest>,
    restarts: mpsc::Sender<()>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Server {
    fn start(launch: Launch, status: StatusWriter) -> Self {
        let (calls, call_receiver) = mpsc::unbounded_channel();
        let (restarts, restart_receiver) = mpsc::channel(1);
        let server = Self {
            status: status.subscribe(),
            calls,
            restarts,
        };

        let supervisor = Supervisor {
            launch,
            status,
            calls: call_receiver,
            restarts: restart_receiver,
        };
        let mut threads = lock(&THREADS);
        threads.retain(|thread| !thread.is_finished());
        threads.push(std::thread::spawn(|| supervisor.run_on_this_thread()));
        server
    }
}

impl Servers {
    /// Starts those of the named servers that are not yet on, and ends all others. It never waits.
    ///
    /// A command is started in `folder`, or else in counsel's own working folder.
    pub fn keep_on(&self, names: &[&str], resources: &Resources, folder: Option<&Path>) {
        let mut running = lock(&self.running);
        running.retain(|name, _| names.contains(&name.as_str()));

        for &name in names {
            if !running.contains_key(name)
                && let Some(launch) = Launch::new(name, resources, folder)
            {
                let status = StatusWriter::new(known_secrets(resources));
                running.insert(name.to_owned(), Server::start(launch, status));
            }
        }
    }

    pub fn restart(&self, name: &str) {
        if let Some(server) = lock(&self.running).get(name) {
            // If this fails, a restart is on its way already.
            let _ = server.restarts.try_send(());
        }
    }

    fn watch(&self, name: &str) -> Option<watch::Receiver<Status>> {
        Some(lock(&self.running).get(name)?.status.clone())
    }

    /// `None` for a server that is off.
    pub fn status(&self, name: &str) -> Option<Status> {
        Some(self.watch(name)?.borrow().clone())
    }

    /// The state of each server that is on.
    pub fn states(&self) -> BTreeMap<String, State> {
        let mut states = BTreeMap::new();
        for (name, server) in lock(&self.running).iter() {
            states.insert(name.clone(), server.status.borrow().state);
        }
        states
    }

    /// The tools of a server, if it is on and has listed them.
    pub fn listing(&self, name: &str) -> Option<Arc<Listing>> {
        self.watch(name)?.borrow().listing.clone()
    }

    /// Waits until each of these servers has started or failed. An error is a sentence for the user.
    pub async fn all_started(
        &self,
        names: &[impl AsRef<str>],
    ) -> Vec<Result<Arc<Listing>, String>> {
        let mut listings = Vec::new();
        for name in names {
            listings.push(self.started(name.as_ref()).await);
        }
        listings
    }

    async fn started(&self, name: &str) -> Result<Arc<Listing>, String> {
        let mut failure = "it is not turned on".to_owned();

        if let Some(mut status) = self.watch(name) {
            let is_settled = |status: &Status| status.state != State::Starting;
            let _ = status.wait_for(is_settled).await;

            let status = status.borrow();
            if let Some(listing) = &status.listing {
                return Ok(listing.clone());
            }
            failure.clone_from(&status.failure);
        }
        Err(format!("the server {name} did not start: {failure}"))
    }

    /// Dropping the future cancels the call, and tells the server so.
    pub async fn call(&self, call: ServerCall) -> ToolOutcome {
        let name = call.server.clone();
        let (reply, outcome) = oneshot::channel();
        if let Some(server) = lock(&self.running).get(&name) {
            // If this fails, the reply is dropped with it.
            let _ = server.calls.send(CallRequest { call, reply });
        }

        // A server that ends drops its calls, once its status says why.
        outcome.await.unwrap_or_else(|_| {
            let why = self.status(&name).map(|status| status.failure);
            let why = why.as_deref().unwrap_or("it was turned off");
            ToolOutcome::failed(format!("no result from the server {name}: {why}"))
        })
    }
}

impl fmt::Debug for Servers {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.states().fmt(formatter)
    }
}

/// Waits for the processes of the [`Servers`] that have been dropped to be gone.
pub fn wait_for_servers_to_end() {
    const LIMIT: Duration = Duration::from_secs(3);
    const POLL: Duration = Duration::from_millis(2);

    let began = Instant::now();
    while !lock(&THREADS).iter().all(JoinHandle::is_finished) && began.elapsed() < LIMIT {
        std::thread::sleep(POLL);
    }
}
