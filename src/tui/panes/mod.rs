//! The regions that screens are made of.

pub mod composer;
pub mod detail;
pub mod header;
pub mod sidebar;
pub mod transcript;
