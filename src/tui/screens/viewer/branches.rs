//! Moving between the branches of a conversation.

use crate::model::{Conversation, TurnId};
use crate::transcript::journal::record::Record;
use crate::tui::component::Context;
use crate::tui::motion::Direction;

/// The first turn of a branch, and its place among the alternatives.
pub struct Branch {
    pub turn: TurnId,
    /// Counted from 1.
    pub number: usize,
    pub count: usize,
}

/// The next or the previous alternative at the nearest fork at or above `turn`.
pub fn beside(
    conversation: &Conversation,
    turn: Option<TurnId>,
    direction: Direction,
) -> Option<Branch> {
    let fork = conversation
        .lineage(turn)
        .find(|&turn| conversation.siblings(turn).len() > 1)?;

    let siblings = conversation.siblings(fork);
    let position = siblings.iter().position(|&sibling| sibling == fork)?;
    let position = direction.cycle(position, siblings.len());

    Some(Branch {
        turn: siblings[position],
        number: position + 1,
        count: siblings.len(),
    })
}

/// Makes the branch that ends at `turn` the current one.
pub fn select_turn(turn: TurnId, context: &mut Context) {
    let turn = context.session.conversation()[turn].key;
    let transcript = &mut context.session.transcript;
    transcript.record(Some(context.now), Record::Select { turn });
}
