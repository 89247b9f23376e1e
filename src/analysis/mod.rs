//! Pure functions from conversations to findings.

pub mod advisor;
pub mod cache;
pub mod period;
pub mod spending;
