//! Chat with Claude and its advisor in the terminal, and see what every block cost.
//!
//! A conversation is a fold over events, whether they come from a chat, a file or the tap.
//! docs/architecture.md has the map. The library serves the binary and its tests, and is not a stable API.

pub mod analysis;
pub mod api;
pub mod catalog;
pub mod chat;
pub mod check;
pub mod cli;
pub mod compare;
pub mod config;
pub mod cost;
pub mod export;
pub mod history;
pub mod json;
pub mod model;
pub mod platform;
pub mod present;
pub mod session;
pub mod tap;
pub mod text;
pub mod timestamp;
pub mod tools;
pub mod transcript;
pub mod tui;
