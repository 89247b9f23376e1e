//! Reading transcripts and pricing them.

mod client;
mod cost;
mod counted_once;
mod formats;
mod lower_bounds;
mod recordings;
pub mod robustness;
mod sent_history;
mod tap;
mod threading;
mod usage_elsewhere;
