//! The results of a comparison: its verdicts, its plot, and a grid from which runs are opened.

mod draw;
mod results;
mod screen;

pub use results::Results;
pub use screen::ReportScreen;
