//! The transcript pane: a selection and a scroll position over rows that are laid out only when seen.

mod card;
mod cards;
mod edges;
mod layout;
mod painter;
mod pane;
mod preview;
mod render_context;
mod rows;
mod search;
mod window;

pub use painter::Marker;
pub use pane::TranscriptPane;
pub use render_context::RenderContext;
pub use rows::PaneSubject;
pub use window::Anchor;
