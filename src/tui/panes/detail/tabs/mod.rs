//! The tabs of the detail pane, one file each.

mod block;
mod cost;
mod headers;
mod json;
mod request;
mod wire;

use super::tab::Tab;

/// In the order of the tab bar.
pub const TABS: &[Tab] = &[
    block::TAB,
    json::TAB,
    cost::TAB,
    request::TAB,
    wire::TAB,
    headers::TAB,
];
