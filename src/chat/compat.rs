//! The names under which the screen and its test harness know the turn loop.

use super::{Chat, ChatEvent, Operation, OperationEvent};
use crate::model::TurnKey;
use crate::session::Session;

pub type Job = Operation;
pub type News = OperationEvent;
pub type Signal = ChatEvent;

impl Chat {
    pub fn take_jobs(&mut self) -> Vec<(TurnKey, u32, Operation)> {
        let orders = self.take_orders().into_iter();
        orders
            .map(|order| (order.turn, order.number, order.operation))
            .collect()
    }

    pub fn hear(&mut self, session: &mut Session, event: ChatEvent) {
        self.on_event(session, event);
    }
}
