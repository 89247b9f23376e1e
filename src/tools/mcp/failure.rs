//! Why a connection ends, in words for the user and the model.

use std::error::Error;

use rmcp::ServiceError;
use rmcp::service::ClientInitializeError;
use rmcp::transport::DynamicTransportError;
use rmcp::transport::streamable_http_client::StreamableHttpError;

use crate::api::root_cause;

const UNAUTHORIZED: &str = "it wants another token; check `token-env`";

/// What ended a connection.
#[derive(Debug)]
pub(super) enum Ending {
    /// It was turned off or restarted.
    Told,
    /// The server went away. If it is a process, its exit says more.
    Closed,
    /// The server answered the handshake with an error, and may know another.
    Refused(String),
    Failed(String),
}

impl From<anyhow::Error> for Ending {
    fn from(error: anyhow::Error) -> Self {
        Self::Failed(format!("{error:#}"))
    }
}

impl From<ClientInitializeError> for Ending {
    fn from(error: ClientInitializeError) -> Self {
        match error {
            ClientInitializeError::ConnectionClosed(_) => Self::Closed,
            ClientInitializeError::TransportError { error, .. } => error.into(),
            ClientInitializeError::JsonRpcError(error) => {
                Self::Refused(format!("it refused to connect: {}", error.message))
            }
            ClientInitializeError::ExpectedInitResponse(_)
            | ClientInitializeError::ExpectedInitResult(_) => {
                Self::Failed("its answer is not that of an MCP server".to_owned())
            }
            other => Self::Failed(other.to_string()),
        }
    }
}

impl From<ServiceError> for Ending {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::TransportClosed => Self::Closed,
            ServiceError::TransportSend(error) => error.into(),
            ServiceError::McpError(error) => Self::Failed(error.message.into_owned()),
            ServiceError::ResponseTooLarge { max_line_length } => Self::Failed(format!(
                "it sent a message of more than {} MB",
                max_line_length >> 20
            )),
            other => Self::Failed(other.to_string()),
        }
    }
}

impl From<DynamicTransportError> for Ending {
    fn from(error: DynamicTransportError) -> Self {
        match error.error.downcast() {
            Ok(error) => Self::Failed(describe_http(*error)),
            // The other transport is a pipe, which fails only when its reader is gone.
            Err(_) => Self::Closed,
        }
    }
}

/// The words never hold the URL.
fn describe_http(error: StreamableHttpError<reqwest::Error>) -> String {
    match error {
        StreamableHttpError::Client(error) => root_cause(error),
        StreamableHttpError::AuthRequired(_) => format!("HTTP 401: {UNAUTHORIZED}"),
        StreamableHttpError::InsufficientScope(_) => format!("HTTP 403: {UNAUTHORIZED}"),
        StreamableHttpError::UnexpectedServerResponse(text) => {
            let first_line = text.lines().next().unwrap_or_default();
            first_line.trim_end_matches([':', ' ']).to_owned()
        }
        StreamableHttpError::UnexpectedContentType(_) => {
            "its answer is not that of an MCP server; check `url`".to_owned()
        }
        other => {
            let mut cause: &dyn Error = &other;
            while let Some(source) = cause.source() {
                cause = source;
            }
            cause.to_string()
        }
    }
}
