//! The tools beside the advisor: their definitions, and running those that are local.

mod call;
mod definitions;
mod output;
mod process;

pub use call::{Handler, Invocation, ToolCall};
pub use definitions::definitions;
pub use process::ToolOutcome;
