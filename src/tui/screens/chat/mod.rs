//! The chat: a viewer with a composer below it, and the turn loop behind them.

mod activity;
mod alerts;
mod asking;
mod autosave;
mod commands;
mod comparison;
mod draw;
mod hints;
mod price_tag;
mod question;
mod reading;
mod screen;
mod servers;
mod turns;

pub use screen::ChatScreen;
