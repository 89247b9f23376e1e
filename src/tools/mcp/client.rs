//! Our side of the protocol: what becomes of the messages that a server sends unasked.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use rmcp::model::{
    ClientCapabilities, ClientConfig, ClientResult, ErrorCode, Implementation, ProtocolVersion,
    ServerNotification, ServerRequest,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleClient, Service};
use serde_json::Value;
use tokio::sync::Notify;

use super::status::StatusWriter;

/// How many messages a server may send at once, and how many a second after that.
const BURST: f64 = 50_000.0;
const STEADY_RATE: f64 = 500.0;

/// Notices a server that sends more than any has reason to.
pub(super) struct FloodMeter {
    allowance: Mutex<Allowance>,
    pub flooded: Notify,
}

struct Allowance {
    messages: f64,
    at: Instant,
}

impl FloodMeter {
    fn new() -> Self {
        let allowance = Allowance {
            messages: BURST,
            at: Instant::now(),
        };
        Self {
            allowance: Mutex::new(allowance),
            flooded: Notify::new(),
        }
    }

    pub fn count(&self, messages: usize) {
        let mut allowance = self
            .allowance
            .lock()
            .unwrap_or_else(PoisonError::into_inner);

        let earned = allowance.at.elapsed().as_secs_f64() * STEADY_RATE;
        allowance.messages = BURST.min(allowance.messages + earned) - messages as f64;
        allowance.at = Instant::now();
        if allowance.messages < 0.0 {
            self.flooded.notify_one();
        }
    }
}

/// It offers a server nothing: no sampling, no roots and no questions to the user.
#[derive(Clone)]
pub(super) struct Client {
    pub status: StatusWriter,
    pub meter: Arc<FloodMeter>,
    pub tools_changed: Arc<Notify>,
}

impl Client {
    pub fn new(status: StatusWriter) -> Self {
        Self {
            status,
            meter: Arc::new(FloodMeter::new()),
            tools_changed: Arc::default(),
        }
    }

    fn log_message(&self, message: &Value) {
        let level = message["level"].as_str().unwrap_or_default();
        match &message["data"] {
            Value::String(text) => self.status.log(&format!("{level}: {text}")),
            data => {
                let json = data.to_string();
                let masked = self.status.secrets().mask_json(&json);
                self.status.log(&format!("{level}: {masked}"));
            }
        }
    }
}

impl Service<RoleClient> for Client {
    async fn handle_request(
        &self,
        request: ServerRequest,
        _: RequestContext<RoleClient>,
    ) -> Result<ClientResult, ErrorData> {
        self.meter.count(1);
        if let ServerRequest::PingRequest(_) = request {
            return Ok(ClientResult::empty(()));
        }

        let refusal = format!("counsel does not offer {}", request.method());
        self.status.remark(&refusal);
        Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, refusal, None))
    }

    async fn handle_notification(
        &self,
        notification: ServerNotification,
        _: NotificationContext<RoleClient>,
    ) -> Result<(), ErrorData> {
        self.meter.count(1);
        match notification {
            ServerNotification::ToolListChangedNotification(_) => self.tools_changed.notify_one(),
            ServerNotification::LoggingMessageNotification(message) => {
                self.log_message(&serde_json::to_value(message.params).unwrap_or_default());
            }
            _ => {}
        }
        Ok(())
    }

    fn get_info(&self) -> ClientConfig {
        let identity = Implementation::new("counsel", env!("CARGO_PKG_VERSION"));
        ClientConfig::new(ClientCapabilities::default(), identity)
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }
}
