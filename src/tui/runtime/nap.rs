//! Sleeping from one frame of a stream to the next.
//!
//! While the runtime waits, every delta that reaches the socket wakes it, and waking costs more than
//! all that is done with a delta. A napping thread is parked instead, and only keys and jobs rouse it.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Wake, Waker};
use std::thread::{self, Thread};

/// Wakes a task, and the thread that has to run it.
struct Rouser {
    task: Waker,
    thread: Thread,
}

impl Wake for Rouser {
    fn wake(self: Arc<Self>) {
        self.task.wake_by_ref();
        self.thread.unpark();
    }
}

/// Awaits a future whose progress ends a nap of the thread that it runs on.
pub async fn rousing<T>(future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    std::future::poll_fn(|context| {
        let waker = Waker::from(Arc::new(Rouser {
            task: context.waker().clone(),
            thread: thread::current(),
        }));
        future.as_mut().poll(&mut Context::from_waker(&waker))
    })
    .await
}

#[cfg(test)]
mod tests {
    use tokio::sync::oneshot;

    use super::*;

    #[tokio::test]
    async fn progress_on_another_thread_ends_a_nap() {
        let (sender, receiver) = oneshot::channel();
        let task = tokio::spawn(rousing(receiver));
        tokio::task::yield_now().await;

        thread::spawn(move || sender.send("key"));
        thread::park();

        assert_eq!(task.await.ok(), Some(Ok("key")));
    }
}
