//! Home: every saved conversation, and what they cost, in four views.

mod changes;
mod choice;
mod conversations;
mod draw;
mod first_rows;
mod header;
mod input;
mod library;
mod period;
mod progress;
mod report;
mod report_pages;
mod resume;
mod screen;
mod spending;
mod spending_tables;
mod update;
mod watch;
mod worked_out;

pub use first_rows::FirstRows;
pub use screen::HomeScreen;
