//! Finding what was said and done, without decoding the JSON that cannot hold it.

mod files;
mod fragment;
mod in_order;
mod query;
mod snippet;
mod spelling;
mod strings;

pub use files::{Hit, hits_in, sub_agent_logs};
pub use in_order::in_order;
pub use query::{PatternError, Query};
pub use snippet::Snippet;

use crate::model::{Body, Content, Entry};

/// An entry's content in a form that another thread can search.
pub fn searchable(entry: &Entry) -> Body {
    match &entry.content {
        Content::Whole(body) => body.clone(),
        Content::Arriving(partial) => Body::inline(partial.to_json()),
    }
}
