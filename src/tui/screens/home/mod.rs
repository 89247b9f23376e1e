//! Home: the saved conversations, to open, resume, rename or delete.

mod list;
mod rows;
mod scan;
mod screen;

pub use screen::HomeScreen;
