//! Carries out a chat's operations and brings back their events.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::SystemTime;

use foldhash::HashMap;
use tokio::sync::{Notify, mpsc};
use tokio::task::AbortHandle;

use super::operation::BURST;
use super::{Chat, ChatEvent, Operation, OperationEvent, Order};
use crate::api::{Backend, Delivery, Renewals};
use crate::config::Resources;
use crate::model::TurnKey;
use crate::tools::{Target, known_secrets};

/// Runs each operation as a task. Dropping it ends them all.
pub struct Driver {
    sender: mpsc::UnboundedSender<ChatEvent>,
    receiver: mpsc::UnboundedReceiver<ChatEvent>,
    tasks: HashMap<TurnKey, AbortHandle>,
    burst: Arc<Notify>,
    /// `None` unless the owner holds the terminal, and so has to run these itself.
    held_renewals: Option<VecDeque<Renewal>>,
}

/// An order to get a new credential. The command may prompt, so it needs the terminal.
pub struct Renewal {
    seen: Renewals,
    backend: Backend,
    resources: Arc<Resources>,
    reporter: Reporter,
}

impl Renewal {
    pub async fn run(self) {
        let renewed = self.backend.renew(self.seen, &self.resources).await;
        self.reporter.report(OperationEvent::Renewed(renewed));
    }
}

/// Sends the events of one operation back.
struct Reporter {
    turn: TurnKey,
    operation_id: u32,
    sender: mpsc::UnboundedSender<ChatEvent>,
    burst: Arc<Notify>,
}

impl Reporter {
    fn report(&self, event: OperationEvent) {
        if let OperationEvent::Delivery(Delivery::Events(events)) = &event
            && events.len() > BURST
        {
            self.burst.notify_one();
        }

        // The driver may be gone, and then nobody wants it.
        let _ = self.sender.send(ChatEvent {
            turn: self.turn,
            operation_id: self.operation_id,
            at: SystemTime::now().into(),
            kind: event,
        });
    }
}

impl Default for Driver {
    fn default() -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        Self {
            sender,
            receiver,
            tasks: HashMap::default(),
            burst: Arc::default(),
            held_renewals: None,
        }
    }
}

impl Driver {
    /// For an owner that holds the terminal. It must run what [`Self::take_renewal`] gives it.
    pub fn behind_a_screen() -> Self {
        let mut driver = Self::default();
        driver.held_renewals = Some(VecDeque::new());
        driver
    }

    pub fn take_renewal(&mut self) -> Option<Renewal> {
        self.held_renewals.as_mut()?.pop_front()
    }

    /// Starts whatever the chat is waiting to have done, and the MCP servers that it has turned on.
    pub fn serve(&mut self, chat: &mut Chat, resources: &Arc<Resources>) {
        if !resources.servers.is_empty() {
            let wanted = chat.wanted_servers(resources);
            let folder = chat.shared.folder.as_deref();
            chat.servers().keep_on(&wanted, resources, folder);
        }

        for order in chat.take_orders() {
            self.start(order, chat, resources.clone());
        }
    }

    fn start(&mut self, order: Order, chat: &Chat, resources: Arc<Resources>) {
        let backend = chat.backend().clone();
        let servers = chat.servers().clone();
        let reporter = Reporter {
            turn: order.turn,
            operation_id: order.operation_id,
            sender: self.sender.clone(),
            burst: self.burst.clone(),
        };

        let task = match order.operation {
            Operation::Abort => {
                self.abort(order.turn);
                return;
            }
            Operation::Wait(delay) if delay.is_zero() => {
                reporter.report(OperationEvent::Ready);
                return;
            }
            Operation::Wait(delay) => tokio::spawn(async move {
                tokio::time::sleep(delay).await;
                reporter.report(OperationEvent::Ready);
            }),
            Operation::Send(request) => tokio::spawn(async move {
                let deliver = |delivery| reporter.report(OperationEvent::Delivery(delivery));
                backend.send(&resources.catalog, request, deliver).await;
            }),
            Operation::Renew(seen) => {
                let renewal = Renewal {
                    seen,
                    backend,
                    resources,
                    reporter,
                };
                if let Some(held) = &mut self.held_renewals {
                    held.push_back(renewal);
                    return;
                }
                tokio::spawn(renewal.run())
            }
            Operation::Run(invocation) => tokio::spawn(async move {
                let outcome = match invocation.target {
                    Target::Server(call) => servers.call(call).await,
                    Target::Command(command) => {
                        let emit = |text| reporter.report(OperationEvent::Output(text));
                        let mut secrets = known_secrets(&resources);
                        secrets.merge(&backend.secrets());
                        command.run(resources.tool_timeout, &secrets, emit).await
                    }
                };
                reporter.report(OperationEvent::Ran(outcome));
            }),
            Operation::ListTools(names) => tokio::spawn(async move {
                reporter.report(OperationEvent::Listed(servers.all_started(&names).await));
            }),
        };

        self.tasks.retain(|_, task| !task.is_finished());
        self.tasks.insert(order.turn, task.abort_handle());
    }

    fn abort(&mut self, turn: TurnKey) {
        if let Some(task) = self.tasks.remove(&turn) {
            task.abort();
        }
    }

    pub async fn next(&mut self) -> ChatEvent {
        let event = self.receiver.recv().await;
        event.expect("the driver holds a sender")
    }

    /// With `lets_gather`, events at a model's pace are left in the queue. A burst is not, or it would pile up.
    pub async fn ready(&mut self, lets_gather: bool) -> ChatEvent {
        if lets_gather {
            self.burst.notified().await;
        }
        self.next().await
    }

    pub fn has_events(&self) -> bool {
        !self.receiver.is_empty()
    }

    /// Lets the tasks read what has reached their sockets while the thread was parked.
    pub async fn catch_up(&self) {
        // This one has the runtime look at the sockets, and those that follow run the tasks.
        tokio::task::yield_now().await;

        loop {
            let before = self.receiver.len();
            tokio::task::yield_now().await;
            if self.receiver.len() == before || before > BURST {
                return;
            }
        }
    }

    /// The events that have arrived already.
    pub fn drain(&mut self) -> impl Iterator<Item = ChatEvent> {
        std::iter::from_fn(|| self.receiver.try_recv().ok())
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        for task in self.tasks.values() {
            task.abort();
        }
    }
}
