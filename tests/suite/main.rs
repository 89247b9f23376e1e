//! Every integration test, in one binary so that it is linked once.

#![allow(clippy::unwrap_used)]

mod chat;
mod check;
mod commands;
mod cost;
mod exports;
mod formats;
mod history;
mod network;
mod project;
mod recordings;
mod robustness;
mod screens;
mod support;
mod tap;
#[cfg(unix)]
mod terminal;
mod viewing;
