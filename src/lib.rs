//! Chat with Claude and its advisor in the terminal, and see what every block cost.
//!
//! Every source yields the same events, and one fold turns them into a conversation.
//! docs/architecture.md has the map. The library serves the binary and its tests, and is not a stable API.

pub mod catalog;
pub mod model;
pub mod cost;
pub mod platform;
pub mod transcript;
pub mod config;
pub mod api;
pub mod chat;
pub mod check;
pub mod tap;
pub mod render;
pub mod report;
pub mod export;
