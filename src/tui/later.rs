//! Work that a frame needs, but that grows with the input. It is done on a thread of its own, and a frame that cannot
//! wait for it is drawn without it, and then again.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{LazyLock, mpsc};
use std::thread;
use std::time::Duration;

use tokio::sync::Notify;

use super::tasks::Lease;

/// Most work ends within this, and so never shows a placeholder.
const PATIENCE: Duration = Duration::from_millis(6);

type Job = Box<dyn FnOnce() + Send>;

static IS_WATCHED: AtomicBool = AtomicBool::new(false);
static FINISHED: Notify = Notify::const_new();
static UNFINISHED: AtomicUsize = AtomicUsize::new(0);
/// One job at a time, which bounds the memory that a screen full of huge blocks can take.
static QUEUE: LazyLock<mpsc::Sender<Job>> = LazyLock::new(|| {
    let (sender, jobs) = mpsc::channel::<Job>();
    thread::spawn(move || jobs.into_iter().for_each(|job| job()));
    sender
});

/// Until this is called nobody would draw again, so all work is done on the spot.
pub fn watch() -> &'static Notify {
    IS_WATCHED.store(true, Ordering::Relaxed);
    &FINISHED
}

/// Freeing a million allocations takes longer than a frame too.
pub fn discard(value: impl Send + 'static) {
    let _ = QUEUE.send(Box::new(move || drop(value)));
}

/// Dropping it cancels work that has not begun.
pub struct Later<T> {
    result: mpsc::Receiver<T>,
    patience: Duration,
    _lease: Lease,
}

impl<T: Send + 'static> Later<T> {
    pub fn start(work: impl FnOnce() -> T + Send + 'static) -> Self {
        let ((sender, result), lease) = (mpsc::channel(), Lease::default());
        let (ticket, is_next) = (
            lease.ticket(),
            UNFINISHED.fetch_add(1, Ordering::Relaxed) == 0,
        );
        let job = move || {
            let outcome = ticket.is_wanted().then(work);
            UNFINISHED.fetch_sub(1, Ordering::Relaxed);
            if outcome.is_some_and(|outcome| sender.send(outcome).is_ok()) {
                FINISHED.notify_one();
            }
        };
        match IS_WATCHED.load(Ordering::Relaxed) {
            true => drop(QUEUE.send(Box::new(job))),
            false => job(),
        }
        Self {
            result,
            patience: PATIENCE * u32::from(is_next),
            _lease: lease,
        }
    }

    /// Empties the slot if its work is done. Only the first call waits.
    pub fn take(slot: &mut Option<Self>) -> Option<T> {
        let later = slot.as_mut()?;
        later
            .result
            .recv_timeout(std::mem::take(&mut later.patience))
            .ok()
            .inspect(|_| *slot = None)
    }

    /// Makes the next `take` wait for as long as it must, because a key depends on the result.
    pub fn insist(slot: &mut Option<Self>) {
        slot.iter_mut()
            .for_each(|later| later.patience = Duration::MAX);
    }
}
