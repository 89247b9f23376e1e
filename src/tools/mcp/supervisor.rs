//! The life of one server: starting it, noticing its end, and starting it again.

use rmcp::model::ProtocolVersion;
use rmcp::service::ClientLifecycleMode;
use tokio::sync::mpsc;

use super::calls::CallRequest;
use super::connection::Connection;
use super::failure::Ending;
use super::launch::Launch;
use super::status::StatusWriter;

/// What a server's thread owns.
pub(super) struct Supervisor {
    pub launch: Launch,
    pub status: StatusWriter,
    pub calls: mpsc::UnboundedReceiver<CallRequest>,
    /// It closes when the server is turned off.
    pub restarts: mpsc::Receiver<()>,
}

impl Supervisor {
    pub fn run_on_this_thread(self) {
        let mut builder = tokio::runtime::Builder::new_current_thread();
        match builder.enable_all().build() {
            Ok(runtime) => {
                runtime.block_on(self.run());
                // Looking up a host name may block for long, and nobody wants the answer.
                runtime.shutdown_background();
            }
            Err(error) => self.status.set_ended(&error.to_string()),
        }
    }

    async fn run(mut self) {
        let mut first_call = None;

        while !self.restarts.is_closed() {
            self.status.set_starting();
            if self.run_once(first_call.take()).await == Next::Restart {
                continue;
            }

            // Only a need starts it again, so one that always crashes does not do so in a loop.
            tokio::select! {
                call = self.calls.recv() => first_call = call,
                _ = self.restarts.recv() => {}
            }
        }
    }

    /// Runs the server until it ends or is told to.
    async fn run_once(&mut self, mut first_call: Option<CallRequest>) -> Next {
        // The older handshake comes first: all but the newest servers know it, and some die of the newer.
        let mut lifecycle = ClientLifecycleMode::Initialize;
        let mut refusal = None;

        loop {
            let mut connection = Connection::new(&self.launch, &self.status);
            let ending = tokio::select! {
                ending = connection.run(lifecycle, &mut first_call, &mut self.calls) => ending,
                _ = self.restarts.recv() => Ending::Told,
            };
            let why = connection.close(&ending).await;

            if matches!(ending, Ending::Told) {
                self.status.set_restarting(&why);
                return Next::Restart;
            }
            if matches!(ending, Ending::Refused(_)) && refusal.is_none() {
                refusal = Some(why);
                lifecycle = ClientLifecycleMode::Discover {
                    preferred_versions: vec![ProtocolVersion::LATEST],
                };
                continue;
            }

            // If both handshakes failed, the answer to the first is the one that most servers mean.
            let why = refusal.filter(|_| !connection.has_started()).unwrap_or(why);
            self.status.set_ended(&why);
            return Next::Wait;
        }
    }
}

/// What follows a server's end.
#[derive(PartialEq)]
enum Next {
    Restart,
    Wait,
}
