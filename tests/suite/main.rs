//! Every integration test, in one binary so that it is linked once.

#![allow(clippy::unwrap_used)]

mod chat;
mod check;
mod compare;
mod docs;
mod history;
mod imports;
#[cfg(unix)]
mod mcp;
mod output;
mod reading;
mod screen;
// Some of it serves only tests that need Unix.
#[cfg_attr(windows, allow(dead_code))]
mod support;
