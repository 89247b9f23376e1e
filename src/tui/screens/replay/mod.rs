//! Playing a transcript's events in time, through the same fold as a live chat.

mod player;
mod schedule;
mod screen;
mod seeker;
mod timeline;

pub use screen::ReplayScreen;
