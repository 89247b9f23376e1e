//! The view of all conversations: a list that typing narrows, beside a preview.

mod columns;
mod draw;
mod filter;
mod list;
mod preview;
mod preview_lines;
mod text_search;
mod view;

pub use filter::quoted;
pub use view::ConversationsView;
