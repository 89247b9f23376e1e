//! The loop that does the IO: it reads the terminal, carries out effects, and paces the frames.

mod display;
mod event_loop;
mod keyboard;
mod nap;
mod rows;

pub use event_loop::{Sources, run};
