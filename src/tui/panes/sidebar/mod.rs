//! The sidebar: the bill, the selected turn, the context, and the next turn's settings.
//!
//! Each section says how tall it can be, and `heights.rs` shares the rows out among them.

mod bill;
mod calls;
mod context;
mod extras;
mod heights;
mod keys;
mod next_turn;
mod pane;
mod source;
mod summary;
mod threads;
mod turn;
mod turn_list;

pub use pane::{Sidebar, draw_summary, width_on};
pub use source::SidebarSource;
