//! The tools beside the advisor: their definitions, and running local commands and MCP servers.

mod call;
mod definitions;
pub mod mcp;
mod output;
mod process;
mod secrets;

pub use call::{Handler, Invocation, Target, ToolCall};
pub use definitions::{definition_bytes, definitions};
pub use output::ToolOutcome;
pub use process::LocalCommand;
pub use secrets::known_secrets;
