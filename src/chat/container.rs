//! The server's code container, which a conversation keeps by sending its id back.

use crate::api::Options;
use crate::json;
use crate::model::{Failure, TurnId};
use crate::session::Session;

/// The id of the container that the branch last used, unless the API has since rejected it.
///
/// Its `expires_at` only says when it goes idle. The id restores it for weeks after that.
pub fn in_use(session: &Session, leaf: Option<TurnId>, options: &Options) -> Option<String> {
    // The web tools run code too.
    let is_server_tool = |tool: &String| json::field(tool, "type").is_some();
    if !options.tools.iter().any(is_server_tool) {
        return None;
    }

    let conversation = session.conversation();
    let bodies = session.transcript.store.sequential();
    for turn in conversation.lineage(leaf) {
        for &exchange in conversation[turn].exchanges.iter().rev() {
            let exchange = &conversation[exchange];
            if exchange.failure().is_some_and(was_rejected) {
                return None;
            }

            let message = exchange.message(&bodies);
            if let Some(container) = json::field(&message, "container") {
                return json::text_field(container, "id").map(String::from);
            }
        }
    }
    None
}

/// Whether a request failed because of the container that it named.
pub fn was_rejected(failure: &Failure) -> bool {
    let names_it = |text: &str| text.to_lowercase().contains("container");
    let is_about_it = names_it(&failure.message) || failure.code.as_deref().is_some_and(names_it);
    matches!(failure.status, Some(400 | 403 | 404 | 410)) && is_about_it
}
