//! Findings and repair.

mod logs;
