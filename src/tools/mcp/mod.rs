//! MCP servers: running them, offering their tools, and passing calls and results.
//!
//! A chat has its own [`Servers`]. Each server has a thread with a runtime of its own, so nothing
//! that it sends can hold up the screen or a stream.

mod calls;
mod client;
mod connection;
mod failure;
pub mod guard;
mod http;
mod launch;
mod listing;
mod results;
mod schema;
mod servers;
mod status;
mod stdio;
mod supervisor;

pub use listing::{Listing, ServerCall, ServerTool};
pub use servers::{Servers, wait_for_servers_to_end};
pub use status::{State, Status};
