//! Reading transcripts and pricing them.

mod cost;
mod formats;
mod recordings;
pub mod robustness;
mod tap;
