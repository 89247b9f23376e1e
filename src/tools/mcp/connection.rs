//! One connection to a server, from the handshake to its end.

use std::convert::Infallible;

use rmcp::model::{ClientRequest, ListToolsRequest, PaginatedRequestParams};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RunningServiceCancellationToken};
use rmcp::{Peer, RoleClient};
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::calls::{CallRequest, FAREWELL, FatalCall, answer};
use super::client::Client;
use super::failure::Ending;
use super::launch::Launch;
use super::status::StatusWriter;
use super::stdio::Process;
use super::{Listing, http};
use crate::config::Transport;
use crate::json;
use crate::model::secrets::Secrets;
use crate::tools::ToolOutcome;

/// More than any model's context window could take.
const MAX_LISTING_BYTES: usize = 4 << 20;
const MAX_LISTING_PAGES: usize = 200;

/// What has to be closed, however far the connection got.
pub(super) struct Connection<'a> {
    launch: &'a Launch,
    client: Client,
    process: Option<Process>,
    has_started: bool,
    /// rmcp's loop, once the handshake is done.
    service: JoinSet<()>,
    stop_service: Option<RunningServiceCancellationToken>,
    /// The calls in flight. An error from one ends the connection.
    calls: JoinSet<Result<(), FatalCall>>,
    /// Its caller learns of the end when this is dropped, and by then the status says why.
    unanswered: Option<oneshot::Sender<ToolOutcome>>,
}

impl<'a> Connection<'a> {
    pub fn new(launch: &'a Launch, status: &StatusWriter) -> Self {
        Self {
            launch,
            client: Client::new(status.clone()),
            process: None,
            has_started: false,
            service: JoinSet::new(),
            stop_service: None,
            calls: JoinSet::new(),
            unanswered: None,
        }
    }

    /// Whether the handshake succeeded.
    pub fn has_started(&self) -> bool {
        self.has_started
    }

    /// Connects, and answers calls for as long as that works.
    pub async fn run(
        &mut self,
        lifecycle: ClientLifecycleMode,
        first_call: &mut Option<CallRequest>,
        calls: &mut mpsc::UnboundedReceiver<CallRequest>,
    ) -> Ending {
        let meter = self.client.meter.clone();
        tokio::select! {
            Err(ending) = self.serve(lifecycle, first_call, calls) => ending,
            () = meter.flooded.notified() => {
                Ending::Failed("it sent a flood of output, and was stopped".to_owned())
            }
        }
    }

    async fn serve(
        &mut self,
        lifecycle: ClientLifecycleMode,
        first_call: &mut Option<CallRequest>,
        calls: &mut mpsc::UnboundedReceiver<CallRequest>,
    ) -> Result<Infallible, Ending> {
        let limit = self.launch.config.start_timeout;
        let peer = timeout(limit, self.start(lifecycle)).await.map_err(|_| {
            let seconds = limit.as_secs_f32();
            Ending::Failed(format!(
                "it was not ready after {seconds} s; raise `start-timeout` if it needs longer"
            ))
        })??;

        if let Some(request) = first_call.take() {
            self.begin_call(&peer, request);
        }
        loop {
            tokio::select! {
                // A call that follows a fatal one must wait for the next connection.
                biased;
                Some(Ok(answered)) = self.calls.join_next() => {
                    if let Err(FatalCall { ending, reply }) = answered {
                        self.unanswered = Some(reply);
                        return Err(ending);
                    }
                }
                _ = self.service.join_next() => return Err(Ending::Closed),
                Some(request) = calls.recv() => self.begin_call(&peer, request),
                () = self.client.tools_changed.notified() => self.list_again(&peer).await,
            }
        }
    }

    async fn start(&mut self, lifecycle: ClientLifecycleMode) -> Result<Peer<RoleClient>, Ending> {
        self.launch.check_credentials()?;

        let client = self.client.clone();
        let service = match &self.launch.config.transport {
            Transport::Http(url) => {
                let transport = http::transport(url, self.launch.token()?)?;
                client.serve_with_lifecycle(transport, lifecycle).await?
            }
            Transport::Stdio {
                command,
                environment,
            } => {
                let (process, pipes) = Process::start(command, environment, self.launch, &client)?;
                self.process = Some(process);
                client.serve_with_lifecycle(pipes, lifecycle).await?
            }
        };

        let peer = service.peer().clone();
        self.has_started = true;
        self.stop_service = Some(service.cancellation_token());
        self.service.spawn(async {
            let _ = service.waiting().await;
        });

        self.list_tools(&peer).await?;
        Ok(peer)
    }

    async fn list_tools(&self, peer: &Peer<RoleClient>) -> Result<(), Ending> {
        let status = &self.client.status;
        let info = peer.peer_info();
        let identity = info.as_ref().and_then(|info| info.server_info.as_ref());
        let identity = identity.map(|own| format!("{} {}", own.name, own.version));

        let tools = match fetch_tools(peer, status.secrets()).await {
            Ok(tools) => tools,
            // A server that has only prompts or resources need not know the request.
            Err(_) if info.is_some_and(|info| info.capabilities.tools.is_none()) => Vec::new(),
            Err(ending) => return Err(ending),
        };

        let listing = Listing::new(&self.launch.name, &self.launch.config.allow, &tools);
        status.set_ready(&identity.unwrap_or_default(), listing);
        Ok(())
    }

    /// If this fails, the tools that were listed before stay on offer.
    async fn list_again(&self, peer: &Peer<RoleClient>) {
        let listed = timeout(self.launch.config.start_timeout, self.list_tools(peer)).await;
        if !matches!(listed, Ok(Ok(()))) {
            let problem = "its tools have changed, but it did not list them";
            self.client.status.remark(problem);
        }
    }

    fn begin_call(&mut self, peer: &Peer<RoleClient>, request: CallRequest) {
        // It may have been cancelled while the server was starting.
        if request.reply.is_closed() {
            return;
        }

        let status = self.client.status.clone();
        let limit = self.launch.call_timeout;
        self.calls
            .spawn(answer(peer.clone(), request, limit, status));
    }

    /// Ends the server, and returns what to say of `ending`. The calls in flight end when this is dropped.
    pub async fn close(&mut self, ending: &Ending) -> String {
        if let Some(stop) = self.stop_service.take() {
            stop.cancel();
        }

        let exit = match self.process.take() {
            Some(process) => process.end().await,
            None => {
                let _ = timeout(FAREWELL, self.service.join_next()).await;
                None
            }
        };

        match ending {
            Ending::Told => "it was restarted".to_owned(),
            Ending::Closed => exit.unwrap_or_else(|| "it closed the connection".to_owned()),
            Ending::Refused(why) | Ending::Failed(why) => why.clone(),
        }
    }
}

/// The tools as JSON, so that one which is malformed does not cost the others.
async fn fetch_tools(peer: &Peer<RoleClient>, secrets: &Secrets) -> Result<Vec<Value>, Ending> {
    let mut tools = Vec::new();
    let mut bytes = 0;
    let mut cursor = None;

    for _ in 0..MAX_LISTING_PAGES {
        let params = PaginatedRequestParams::default().with_cursor(cursor);
        let request = ClientRequest::ListToolsRequest(ListToolsRequest::with_param(params));
        let text = json::encode(&peer.send_request(request).await?);
        bytes += text.len();
        if bytes > MAX_LISTING_BYTES {
            break;
        }

        let mut page: Value = serde_json::from_str(&secrets.mask_json(&text)).unwrap_or_default();
        let Some(listed) = page.get_mut("tools").and_then(Value::as_array_mut) else {
            return Err(Ending::Failed("its list of tools is malformed".to_owned()));
        };
        tools.append(listed);

        cursor = match page["nextCursor"].as_str() {
            None | Some("") => return Ok(tools),
            Some(next) => Some(next.to_owned()),
        };
    }

    Err(Ending::Failed(format!(
        "its list of tools is longer than {} MB or {MAX_LISTING_PAGES} pages",
        MAX_LISTING_BYTES >> 20
    )))
}
