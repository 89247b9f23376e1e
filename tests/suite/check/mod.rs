//! Findings and repair.

mod command;
mod damaged_logs;
mod helpers;
mod images;
mod invalid_requests;
mod recorded_errors;
mod repair_keeps_cost;
mod sent_history;
mod sound_logs;
mod valid_requests;
