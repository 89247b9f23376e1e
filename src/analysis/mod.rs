//! Pure functions from conversations to findings.

pub mod advisor;
pub mod cache;
pub mod comparison;
pub mod context;
pub mod conversations;
pub mod period;
pub mod rankings;
pub mod size;
pub mod spending;
pub mod statistics;
pub mod status;
pub mod timeline;
