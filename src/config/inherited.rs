//! What a chat keeps of another program's request, and has no setting of its own for.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Stands for the inherited tools in the `tool` setting, and is the key of it all in a journal's settings.
pub const INHERITED: &str = "inherited";

/// The parts of a continued request that go out again as they were.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Inherited {
    /// A string or a list of blocks. It is sent while the `system` setting still has its text.
    pub system: Value,
    /// The definitions, other than the advisor's.
    pub tools: Vec<Value>,
    /// Where the advisor stood among them. Caches and thinking signatures depend on the order.
    pub advisor_position: usize,
    pub betas: Vec<String>,
}

impl Inherited {
    /// The system prompt in the form that the `system` setting holds.
    pub fn system_text(&self) -> Option<String> {
        let text = match &self.system {
            Value::String(text) => text.clone(),
            Value::Array(blocks) => {
                let texts = blocks.iter().filter_map(|block| block["text"].as_str());
                Vec::from_iter(texts).join("\n\n")
            }
            _ => return None,
        };

        let text = text.trim();
        (!text.is_empty()).then(|| text.to_owned())
    }
}
