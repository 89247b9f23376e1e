//! Many runs of the turn loop, graded: tasks under several setups, within one budget.
//!
//! An [`Experiment`] says what to run. A [`Workload`] runs it, and writes each result to a
//! [`Store`], from which a later process can go on. `analysis::comparison` draws the conclusions.

mod answer;
mod attempt;
mod captured;
mod check;
mod digest;
mod estimate;
mod expect;
mod experiment;
mod folder;
mod judge;
mod log;
mod runner;
mod store;
pub mod tasks;
mod workload;

pub use estimate::{ASSUMED_OUTPUT, Basis, Estimate};
pub use experiment::Experiment;
pub use store::{REPORT_HTML, REPORT_JSON, Store};
pub use tasks::Task;
pub use workload::{Step, Workload};
