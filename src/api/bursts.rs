//! Reads a response body in as few pieces as its pace allows.
//!
//! A stream at a model's pace is passed on chunk by chunk. One that outruns any model would cost a
//! wake-up and a system call for every few bytes, so it is left to gather in the socket for a moment.

use std::pin::Pin;
use std::task::Poll;
use std::time::{Duration, Instant};

use bytes::{Bytes, BytesMut};
use futures_util::{Stream, StreamExt};

const TORRENT_CHUNKS: u32 = 32;
const TORRENT_GAP: Duration = Duration::from_millis(1);
const NAP: Duration = Duration::from_millis(2);
const LARGEST_BURST: usize = 256 << 10;

pub struct Bursts {
    chunks: Pin<Box<dyn Stream<Item = reqwest::Result<Bytes>> + Send>>,
    /// How the stream ended, once the bytes before that have been handed on.
    ending: Option<Option<reqwest::Error>>,
    streak: u32,
}

impl Bursts {
    pub fn new(response: reqwest::Response) -> Self {
        Self {
            chunks: Box::pin(response.bytes_stream().fuse()),
            ending: None,
            streak: 0,
        }
    }

    pub async fn next(&mut self) -> Option<reqwest::Result<Bytes>> {
        if let Some(ending) = self.ending.take() {
            return ending.map(Err);
        }
        let is_torrent = self.streak >= TORRENT_CHUNKS;
        if is_torrent {
            tokio::time::sleep(NAP).await;
        }
        let waited_from = Instant::now();
        let first = self.chunks.next().await?;
        self.streak = if waited_from.elapsed() < TORRENT_GAP {
            self.streak.saturating_add(1)
        } else {
            0
        };
        let (Ok(first), true) = (&first, is_torrent) else {
            return Some(first);
        };
        let (mut burst, mut idle_polls) = (BytesMut::from(&first[..]), 0);
        std::future::poll_fn(|context| {
            while burst.len() < LARGEST_BURST && self.ending.is_none() {
                match self.chunks.poll_next_unpin(context) {
                    Poll::Ready(Some(Ok(chunk))) => {
                        burst.extend_from_slice(&chunk);
                        idle_polls = 0;
                    }
                    Poll::Ready(ending) => self.ending = Some(ending.and_then(Result::err)),
                    // The connection is another task, and needs a turn to decode each chunk.
                    Poll::Pending if idle_polls < 2 => {
                        idle_polls += 1;
                        context.waker().wake_by_ref();
                        return Poll::Pending;
                    }
                    Poll::Pending => break,
                }
            }
            Poll::Ready(())
        })
        .await;
        if burst.len() == first.len() || burst.len() >= LARGEST_BURST {
            self.streak = TORRENT_CHUNKS / 2;
        }
        Some(Ok(burst.freeze()))
    }
}
