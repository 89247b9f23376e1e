//! Carries out the turn loop's jobs and brings back their news.

use std::sync::Arc;
use std::time::SystemTime;

use foldhash::HashMap;
use tokio::sync::{Notify, mpsc};
use tokio::task::AbortHandle;

use super::{Chat, Job, News, Signal};
use crate::api::Delivery;
use crate::config::Resources;
use crate::model::TurnKey;

/// More events than any model sends at once.
const BURST: usize = 32;

pub struct Driver {
    sender: mpsc::UnboundedSender<Signal>,
    receiver: mpsc::UnboundedReceiver<Signal>,
    tasks: HashMap<TurnKey, AbortHandle>,
    burst: Arc<Notify>,
}

impl Default for Driver {
    fn default() -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        Self {
            sender,
            receiver,
            tasks: HashMap::default(),
            burst: Arc::default(),
        }
    }
}

impl Driver {
    /// Starts whatever the chat is waiting to have done.
    pub fn serve(&mut self, chat: &mut Chat, resources: &Arc<Resources>) {
        for (turn, number, job) in chat.take_jobs() {
            let (sender, backend, resources) = (
                self.sender.clone(),
                chat.backend().clone(),
                resources.clone(),
            );
            let burst = self.burst.clone();
            let tell = move |news| {
                if matches!(&news, News::Delivery(Delivery::Events(events)) if events.len() > BURST)
                {
                    burst.notify_one();
                }
                drop(sender.send(Signal {
                    turn,
                    job: number,
                    at: SystemTime::now().into(),
                    news,
                }));
            };
            let task = match job {
                Job::Abort => {
                    self.tasks.remove(&turn).inspect(|task| task.abort());
                    continue;
                }
                Job::Wait(delay) if delay.is_zero() => {
                    tell(News::Ready);
                    continue;
                }
                Job::Wait(delay) => tokio::spawn(async move {
                    tokio::time::sleep(delay).await;
                    tell(News::Ready);
                }),
                Job::Send(request) => tokio::spawn(async move {
                    backend
                        .send(&resources.catalog, request, |delivery| {
                            tell(News::Delivery(delivery))
                        })
                        .await
                }),
                Job::Run(invocation) => tokio::spawn(async move {
                    let ending = invocation
                        .run(resources.tool_timeout, &backend.secrets(), |text| {
                            tell(News::Output(text))
                        })
                        .await;
                    tell(News::Ran(ending));
                }),
            };
            self.tasks.retain(|_, task| !task.is_finished());
            self.tasks.insert(turn, task.abort_handle());
        }
    }

    pub async fn next(&mut self) -> Signal {
        self.receiver
            .recv()
            .await
            .expect("the driver holds a sender")
    }

    /// With `lets_gather`, news at a model's pace is left in the queue. A burst is not, or it would pile up.
    pub async fn ready(&mut self, lets_gather: bool) -> Signal {
        if lets_gather {
            self.burst.notified().await;
        }
        self.next().await
    }

    /// The news that has arrived already.
    pub fn drain(&mut self) -> impl Iterator<Item = Signal> {
        std::iter::from_fn(|| self.receiver.try_recv().ok())
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        self.tasks.values().for_each(AbortHandle::abort);
    }
}
