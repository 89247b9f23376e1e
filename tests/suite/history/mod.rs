//! What counsel remembers of logs, and the commands that show it.

mod deleted_logs;
mod failures;
mod forgetting;
mod growing_logs;
mod listing;
mod random_changes;
mod session;
mod status_line;
mod stored_versions;
mod support;
