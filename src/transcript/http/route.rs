//! Which requests run a model, going by their path.

use percent_encoding::percent_decode_str;

/// Endpoints that are billed, and whose bodies are not the Messages API's.
const FOREIGN_ENDINGS: [&str; 5] = [
    "/converse",
    "/converse-stream",
    "/v1/chat/completions",
    "/v1/complete",
    "/v1/messages/batches",
];

/// A request that runs a model.
#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    /// Bedrock and Vertex name the model in the path, and not in the body.
    pub model: Option<String>,
    /// The path alone shows that it is billed. Other services have a `/messages` too.
    pub is_certain: bool,
    /// Its bodies have another API's shape.
    pub is_foreign: bool,
}

impl Route {
    /// `path` has no query.
    pub fn of(method: &str, path: &str) -> Option<Self> {
        if !method.eq_ignore_ascii_case("POST") {
            return None;
        }

        let path = percent_decode_str(path).decode_utf8_lossy();
        let path = path.trim_end_matches('/');
        let model = bedrock_model(path).or_else(|| vertex_model(path));
        let is_foreign = FOREIGN_ENDINGS.iter().any(|ending| path.ends_with(ending));
        let is_certain = model.is_some() || is_foreign || path.ends_with("/v1/messages");

        if !is_certain && !path.ends_with("/messages") && !path.ends_with("/invoke") {
            return None;
        }
        Some(Self {
            model,
            is_certain,
            is_foreign,
        })
    }
}

fn bedrock_model(path: &str) -> Option<String> {
    let (_, rest) = path.split_once("/model/")?;
    let (model, action) = rest.rsplit_once('/')?;
    if !matches!(action, "invoke" | "invoke-with-response-stream") {
        return None;
    }
    Some(model.to_owned())
}

fn vertex_model(path: &str) -> Option<String> {
    let (_, rest) = path.rsplit_once("/models/")?;
    let (model, action) = rest.rsplit_once(':')?;
    if !matches!(action, "rawPredict" | "streamRawPredict") || model == "count-tokens" {
        return None;
    }
    Some(model.to_owned())
}
