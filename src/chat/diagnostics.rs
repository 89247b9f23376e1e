//! Asking the API why a request missed the cache.

use crate::api::{Diagnostics, Options};
use crate::catalog::Caching;
use crate::model::{Conversation, Exchange, Failure, TurnId};

/// `None` if there is no cache to miss, or if the server has refused the field in this conversation.
pub fn to_ask_for(
    conversation: &Conversation,
    leaf: Option<TurnId>,
    options: &Options,
) -> Option<Diagnostics> {
    let mut failures = conversation
        .exchanges()
        .iter()
        .filter_map(Exchange::failure);
    if options.cache == Caching::Off || failures.any(were_refused) {
        return None;
    }

    let previous = conversation.last_exchange(leaf, Exchange::is_response);
    let id = previous.and_then(|exchange| conversation.message_id(exchange));

    // An id of a gateway's own making causes a 400.
    Some(Diagnostics {
        previous_message_id: id.filter(|id| id.starts_with("msg_")).map(String::from),
    })
}

/// Whether a request failed because it asked.
pub fn were_refused(failure: &Failure) -> bool {
    let message = &failure.message;
    let names_it = message.contains("diagnostics") || message.contains("previous_message_id");
    matches!(failure.status, Some(400 | 422)) && names_it
}
