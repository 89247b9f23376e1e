//! The transcript pane: a selection and a scroll position over rows that are laid out only when seen.

mod breaks;
mod call_reader;
mod card;
mod cards;
mod drawing;
mod edges;
mod finding;
mod items;
mod layout;
mod match_counts;
mod moving;
mod painter;
mod pane;
mod preview;
mod render_context;
mod row_facts;
mod rows;
mod run_card;
mod runs;
mod scrollbar;
mod search;
mod window;

pub use call_reader::CallReader;
pub use painter::Marker;
pub use pane::TranscriptPane;
pub use render_context::RenderContext;
pub use rows::{BranchIndex, PaneSubject};
pub use window::Anchor;
