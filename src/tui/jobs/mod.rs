//! The one way to do IO, or anything else that can take longer than a frame.
//!
//! A component starts a job and keeps its [`JobHandle`]. It takes the results from the handle when
//! it is polled, and cancels the job by dropping the handle.

mod job;
mod threads;

pub use job::{Job, JobHandle, Jobs, Lane, Reporter, Runner, Urgency, take_result};
pub use threads::Threads;
