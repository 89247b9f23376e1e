//! Starting a job, and hearing from it.

use std::ops::ControlFlow;
use std::sync::Arc;

use tokio::sync::{Semaphore, mpsc};

/// How many reports a job may be ahead of the screen. It bounds what a fast reader holds in memory.
const BACKLOG: usize = 8;

/// Where a job runs. A job never waits for one in another lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lane {
    /// On a thread of its own.
    Parallel,
    /// Large blocks of the transcript. One at a time, which bounds the memory that they take.
    Cards,
    /// Tabs of the detail pane, one at a time for the same reason.
    Details,
    /// Reading what calls are about. A screen can hold more runs of them than threads start in a frame.
    Calls,
    /// Highlighting code that is on screen already.
    Colors,
    /// The figures of Home's views, of which only the latest are wanted.
    Home,
    /// Freeing what is large.
    Cleanup,
}

/// How soon a report should be drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Urgency {
    Now,
    /// With the next of the frames that show progress.
    Progress,
}

/// Work that is ready to run.
pub struct Job {
    pub lane: Lane,
    /// Whether it is likely to end soon enough for the next frame to wait for it.
    pub is_brief: bool,
    work: Box<dyn FnOnce() + Send>,
}

impl Job {
    pub fn run(self) {
        (self.work)();
    }
}

/// What runs the jobs: threads for the program, and the calling thread for tests.
pub trait Runner: Send + Sync {
    fn run(&self, job: Job);

    /// Called once for each report, so that the components are polled.
    fn wake(&self, urgency: Urgency);

    /// Whether jobs run beside the screen, and so may wait for it or for a file to grow.
    fn is_concurrent(&self) -> bool;
}

/// Starts jobs.
#[derive(Clone)]
pub struct Jobs {
    runner: Arc<dyn Runner>,
}

impl Jobs {
    pub fn new(runner: Arc<dyn Runner>) -> Self {
        Self { runner }
    }

    /// Starts a job that has one result, on a thread of its own.
    pub fn start<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> JobHandle<T> {
        self.start_in(Lane::Parallel, work)
    }

    /// Starts a job that has one result. If it is cancelled before its turn, it never runs.
    pub fn start_in<T: Send + 'static>(
        &self,
        lane: Lane,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> JobHandle<T> {
        let (job, handle) = self.job(lane, work);
        self.runner.run(job);
        handle
    }

    /// As [`Self::start_in`], for a result that no frame should wait for.
    pub fn start_unawaited<T: Send + 'static>(
        &self,
        lane: Lane,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> JobHandle<T> {
        let (mut job, handle) = self.job(lane, work);
        job.is_brief = false;
        self.runner.run(job);
        handle
    }

    fn job<T: Send + 'static>(
        &self,
        lane: Lane,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> (Job, JobHandle<T>) {
        let (reporter, handle) = self.channel(1);
        let work = move || {
            if reporter.is_wanted() {
                reporter.send(work(), Urgency::Now);
            }
        };

        let job = Job {
            lane,
            is_brief: true,
            work: Box::new(work),
        };
        (job, handle)
    }

    /// Starts a job that reports as it goes, on a thread of its own.
    pub fn start_reporting<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Reporter<T>) + Send + 'static,
    ) -> JobHandle<T> {
        let backlog = if self.runner.is_concurrent() {
            BACKLOG
        } else {
            Semaphore::MAX_PERMITS
        };
        let (reporter, handle) = self.channel(backlog);

        self.runner.run(Job {
            lane: Lane::Parallel,
            is_brief: false,
            work: Box::new(move || work(&reporter)),
        });
        handle
    }

    /// Has the components polled once more, for a report that was left waiting.
    pub fn poll_again(&self) {
        self.runner.wake(Urgency::Progress);
    }

    /// Drops a value elsewhere. Freeing a million allocations takes longer than a frame.
    pub fn discard(&self, value: impl Send + 'static) {
        self.runner.run(Job {
            lane: Lane::Cleanup,
            is_brief: false,
            work: Box::new(move || drop(value)),
        });
    }

    fn channel<T>(&self, backlog: usize) -> (Reporter<T>, JobHandle<T>) {
        let (sender, reports) = mpsc::channel(backlog);
        let reporter = Reporter {
            sender,
            runner: self.runner.clone(),
        };
        (reporter, JobHandle { reports })
    }
}

/// A job's end of the line to its handle.
pub struct Reporter<T> {
    sender: mpsc::Sender<T>,
    runner: Arc<dyn Runner>,
}

impl<T> Reporter<T> {
    /// Hands over a report. It is dropped if the job has been cancelled.
    pub fn send(&self, report: T, urgency: Urgency) {
        if self.sender.blocking_send(report).is_ok() {
            self.runner.wake(urgency);
        }
    }

    /// Hands over a report of progress without waiting, unless the screen is behind. This is for async code.
    pub fn offer(&self, report: T) {
        if self.sender.try_send(report).is_ok() {
            self.runner.wake(Urgency::Progress);
        }
    }

    /// Ends when the job is cancelled.
    pub async fn cancelled(&self) {
        self.sender.closed().await;
    }

    /// False once the job has been cancelled. A long job asks between its steps.
    pub fn is_wanted(&self) -> bool {
        !self.sender.is_closed()
    }

    /// [`Self::is_wanted`], for a reader that asks whether to go on.
    pub fn go_on(&self) -> ControlFlow<()> {
        if self.is_wanted() {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    }

    /// Whether the job may stay to wait for more work.
    pub fn may_wait(&self) -> bool {
        self.runner.is_concurrent()
    }
}

/// The claim to a job's reports. Dropping it cancels the job.
#[must_use = "dropping the handle cancels the job"]
pub struct JobHandle<T> {
    reports: mpsc::Receiver<T>,
}

impl<T> JobHandle<T> {
    /// The next report, if it has arrived. Every report causes a poll, so one a poll is enough.
    pub fn take(&mut self) -> Option<T> {
        self.reports.try_recv().ok()
    }

    pub fn has_report(&self) -> bool {
        !self.reports.is_empty()
    }

    /// Waits for the next report. This is for after the screen has closed.
    pub fn wait(mut self) -> Option<T> {
        self.reports.blocking_recv()
    }
}

/// The result of the job in `slot`, if it has arrived. The slot is then empty.
pub fn take_result<T>(slot: &mut Option<JobHandle<T>>) -> Option<T> {
    let result = slot.as_mut()?.take()?;
    *slot = None;
    Some(result)
}
