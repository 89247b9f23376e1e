//! Working through a list on every core, with the results in the list's order and in bounded memory.

use std::num::NonZero;
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, sync_channel};

/// How many items the workers may be ahead of the one whose results are being taken.
const ITEMS_AHEAD: usize = 32;
/// How many results of one item may wait to be taken.
const RESULTS_AHEAD: usize = 16;

/// Calls `work` for each item, and `take` for each result that it sends, until `take` has had enough.
///
/// Sending returns `Break` from then on.
pub fn in_order<I: Sync, T: Send>(
    items: &[I],
    work: impl Fn(&I, &dyn Fn(T) -> ControlFlow<()>) + Sync,
    mut take: impl FnMut(T) -> ControlFlow<()>,
) {
    let (queue, queued) = sync_channel::<Receiver<T>>(ITEMS_AHEAD);
    let remaining = Mutex::new(items.iter());

    // An item is claimed and queued under one lock, which is what keeps the order.
    let claim = || {
        let mut remaining = remaining.lock().ok()?;
        let item = remaining.next()?;
        let (sender, results) = sync_channel(RESULTS_AHEAD);
        queue.send(results).ok()?;
        Some((item, sender))
    };
    let worker = || {
        while let Some((item, sender)) = claim() {
            work(item, &|result| match sender.send(result) {
                Ok(()) => ControlFlow::Continue(()),
                Err(_) => ControlFlow::Break(()),
            });
        }
    };

    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    std::thread::scope(|scope| {
        for _ in 0..cores.min(items.len()) {
            scope.spawn(worker);
        }

        // Dropping the queue, as this does, stops the workers.
        for result in queued.into_iter().take(items.len()).flatten() {
            if take(result).is_break() {
                break;
            }
        }
    });
}
