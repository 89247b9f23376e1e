//! What the screens have in common: the header, the transcript, the details and the sidebar.

mod annotations;
mod branches;
mod copy;
mod copy_range;
mod draw;
mod extract;
mod hints;
mod input;
mod land;
mod layout;
mod search_field;
mod state;
mod thread_path;

pub use annotations::at_rows;
pub use branches::select_turn;
pub use hints::{help_hint, tip, transcript_hints};
pub use layout::{Regions, Surroundings};
pub use state::{Focus, Viewer};
