//! Reading transcripts and pricing them.

mod advised;
mod advisor_calls;
mod advisor_changes;
mod advisor_rates;
mod advisor_report;
mod cache_misses;
mod client;
mod context;
mod context_sums;
mod cost;
mod counted_once;
mod effort;
mod following;
mod formats;
mod log_structure;
mod lower_bounds;
mod prices;
mod recordings;
pub mod robustness;
mod samples;
mod search;
mod sent_history;
pub mod sized_log;
mod tap;
mod threading;
mod usage_elsewhere;
