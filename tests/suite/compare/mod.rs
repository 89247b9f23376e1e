//! `compare`: tasks, grading, statistics, resuming, and its reports.

pub mod bench;
#[cfg(unix)]
mod checks;
mod grading;
mod prompts;
mod reports;
mod resuming;
mod screen;
mod statistics;
mod task_files;
mod verdicts;
