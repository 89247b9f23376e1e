//! Reads a response body in as few pieces as its pace allows.
//!
//! A stream at a model's pace is passed on chunk by chunk. One that outruns any model would cost a
//! wake-up and a system call for every few bytes, so it is left to gather in the socket for a moment.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use bytes::{Bytes, BytesMut};
use futures_util::{Stream, StreamExt};

/// A chunk that comes this soon after it was asked for is a fast one.
const FAST_GAP: Duration = Duration::from_millis(1);
/// After this many fast chunks in a row, they are left to gather.
const FAST_CHUNKS: u32 = 32;
const GATHERING_TIME: Duration = Duration::from_millis(2);
const MAX_BURST_BYTES: usize = 256 << 10;
/// The connection is another task, and needs a turn to decode each chunk.
const MAX_IDLE_POLLS: u32 = 2;

/// A response's body, as chunks that are joined when they come very fast.
pub struct Bursts {
    chunks: Pin<Box<dyn Stream<Item = reqwest::Result<Bytes>> + Send>>,
    /// An error that follows bytes which have yet to be handed on.
    error: Option<reqwest::Error>,
    fast_chunks: u32,
}

/// Chunks that are being joined.
struct Burst {
    bytes: BytesMut,
    idle_polls: u32,
}

impl Bursts {
    pub fn new(response: reqwest::Response) -> Self {
        Self {
            chunks: Box::pin(response.bytes_stream().fuse()),
            error: None,
            fast_chunks: 0,
        }
    }

    pub async fn next(&mut self) -> Option<reqwest::Result<Bytes>> {
        if let Some(error) = self.error.take() {
            return Some(Err(error));
        }

        let is_gathering = self.fast_chunks >= FAST_CHUNKS;
        if is_gathering {
            tokio::time::sleep(GATHERING_TIME).await;
        }

        let asked_at = Instant::now();
        let chunk = self.chunks.next().await?;
        if asked_at.elapsed() < FAST_GAP {
            self.fast_chunks = self.fast_chunks.saturating_add(1);
        } else {
            self.fast_chunks = 0;
        }

        match chunk {
            Ok(first) if is_gathering => Some(Ok(self.join_waiting(first).await)),
            chunk => Some(chunk),
        }
    }

    /// Adds to a chunk all those that have arrived behind it.
    async fn join_waiting(&mut self, first: Bytes) -> Bytes {
        let mut burst = Burst {
            bytes: BytesMut::from(&first[..]),
            idle_polls: 0,
        };
        std::future::poll_fn(|context| self.poll_burst(&mut burst, context)).await;

        // Waiting gained nothing, or there is more than one wait can take.
        let len = burst.bytes.len();
        if len == first.len() || len >= MAX_BURST_BYTES {
            self.fast_chunks = FAST_CHUNKS / 2;
        }
        burst.bytes.freeze()
    }

    fn poll_burst(&mut self, burst: &mut Burst, context: &mut Context) -> Poll<()> {
        while burst.bytes.len() < MAX_BURST_BYTES {
            match self.chunks.poll_next_unpin(context) {
                Poll::Ready(Some(Ok(chunk))) => {
                    burst.bytes.extend_from_slice(&chunk);
                    burst.idle_polls = 0;
                }
                Poll::Ready(Some(Err(error))) => {
                    self.error = Some(error);
                    break;
                }
                Poll::Pending if burst.idle_polls < MAX_IDLE_POLLS => {
                    burst.idle_polls += 1;
                    context.waker().wake_by_ref();
                    return Poll::Pending;
                }
                Poll::Ready(None) | Poll::Pending => break,
            }
        }
        Poll::Ready(())
    }
}
