//! One call to a server's tool: its time limit, its cancellation and its reply.

use std::time::Duration;

use rmcp::model::{CallToolRequest, CallToolRequestParams, ClientRequest};
use rmcp::service::PeerRequestOptions;
use rmcp::{ErrorData, Peer, RoleClient, ServiceError};
use serde_json::Value;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::failure::Ending;
use super::status::StatusWriter;
use super::{ServerCall, results};
use crate::tools::ToolOutcome;

/// How long a server has to hear that a call, or its session, is over.
pub(super) const FAREWELL: Duration = Duration::from_millis(500);

/// A call on its way to a server's thread. Its caller cancels it by dropping the other end.
pub(super) struct CallRequest {
    pub call: ServerCall,
    pub reply: oneshot::Sender<ToolOutcome>,
}

/// A call after which the connection is of no more use.
pub(super) struct FatalCall {
    pub ending: Ending,
    pub reply: oneshot::Sender<ToolOutcome>,
}

/// Makes one call, and replies unless it is cancelled or ends the connection.
pub(super) async fn answer(
    peer: Peer<RoleClient>,
    request: CallRequest,
    limit: Duration,
    status: StatusWriter,
) -> Result<(), FatalCall> {
    let CallRequest { call, mut reply } = request;

    match exchange(&peer, call, limit, &mut reply).await {
        Ok(Some(result)) => {
            let _ = reply.send(results::outcome_of(&result, status.secrets()));
            Ok(())
        }
        Ok(None) => Ok(()),
        Err(ending) => Err(FatalCall { ending, reply }),
    }
}

/// The result as JSON, so that content of an unknown type does not cost the rest. `None` if it was cancelled.
async fn exchange(
    peer: &Peer<RoleClient>,
    call: ServerCall,
    limit: Duration,
    reply: &mut oneshot::Sender<ToolOutcome>,
) -> Result<Option<Value>, Ending> {
    let params = CallToolRequestParams::new(call.tool).with_arguments(call.arguments);
    let request = ClientRequest::CallToolRequest(CallToolRequest::new(params));
    let options = PeerRequestOptions::no_options();
    let mut handle = peer.send_cancellable_request(request, options).await?;

    let waited = tokio::select! {
        waited = timeout(limit, &mut handle.rx) => waited,
        () = reply.closed() => {
            let _ = handle.cancel(Some("cancelled by the user".to_owned())).await;
            return Ok(None);
        }
    };

    let Ok(response) = waited else {
        let _ = timeout(FAREWELL, handle.cancel(Some("timed out".to_owned()))).await;
        let seconds = limit.as_secs_f32();
        return Err(Ending::Failed(format!("timed out after {seconds} s")));
    };
    match response.map_err(|_| Ending::Closed)? {
        Ok(result) => Ok(Some(serde_json::to_value(result).unwrap_or_default())),
        Err(ServiceError::McpError(error)) if refuses_everything(peer, &error).await => {
            let why = format!("{}; the next call connects again", error.message);
            Err(Ending::Failed(why))
        }
        Err(ServiceError::McpError(error)) => Ok(Some(results::of_error(&error))),
        Err(error) => Err(error.into()),
    }
}

/// A server that has lost its session should say so with a 404, but many send an error like any other.
async fn refuses_everything(peer: &Peer<RoleClient>, error: &ErrorData) -> bool {
    const PING_TIMEOUT: Duration = Duration::from_secs(5);

    let ping = peer.send_request(ClientRequest::PingRequest(Default::default()));
    let answer = timeout(PING_TIMEOUT, ping).await;
    matches!(answer, Ok(Err(ServiceError::McpError(again))) if again == *error)
}
