//! The turn loop, the commands that run it, and the config.

mod commands;
mod history;
mod limits;
mod network;
