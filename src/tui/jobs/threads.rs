//! Running jobs on threads.

use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::thread::{self, Thread};
use std::time::Instant;

use foldhash::HashMap;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::job::{Job, Lane, Runner, Urgency};

type Work = Box<dyn FnOnce() + Send>;

/// The program's runner: a thread for each parallel job, and one for each other lane.
pub struct Threads {
    state: Mutex<State>,
    wakes: UnboundedSender<Urgency>,
    /// The thread that draws. During a stream it naps, and a message alone would not wake it.
    screen: Thread,
}

#[derive(Default)]
struct State {
    queues: HashMap<Lane, mpsc::Sender<Work>>,
    /// One for each brief job since the last frame. It disconnects when the job ends.
    brief_jobs: Vec<mpsc::Receiver<()>>,
}

impl Threads {
    /// The receiver gets one message for each report of any job.
    pub fn new() -> (Self, UnboundedReceiver<Urgency>) {
        let (wakes, receiver) = unbounded_channel();
        let threads = Self {
            state: Mutex::default(),
            wakes,
            screen: thread::current(),
        };
        (threads, receiver)
    }

    /// Gives the brief jobs that began since the last call some time to end. Returns whether there
    /// were any.
    pub fn wait_for_brief_jobs(&self, deadline: Instant) -> bool {
        let brief_jobs = std::mem::take(&mut self.state().brief_jobs);

        for ended in &brief_jobs {
            let _ = ended.recv_timeout(deadline.saturating_duration_since(Instant::now()));
        }
        !brief_jobs.is_empty()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Runner for Threads {
    fn run(&self, job: Job) {
        let mut state = self.state();
        let lane = job.lane;

        let (running, ended) = mpsc::channel();
        if job.is_brief {
            state.brief_jobs.push(ended);
        }
        let work = move || {
            job.run();
            drop(running);
        };

        if lane == Lane::Parallel {
            thread::spawn(work);
        } else {
            let queue = state.queues.entry(lane).or_insert_with(start_queue);
            let _ = queue.send(Box::new(work));
        }
    }

    fn wake(&self, urgency: Urgency) {
        // After the screen has closed, nobody listens.
        let _ = self.wakes.send(urgency);
        self.screen.unpark();
    }

    fn is_concurrent(&self) -> bool {
        true
    }
}

fn start_queue() -> mpsc::Sender<Work> {
    let (sender, queue) = mpsc::channel::<Work>();
    thread::spawn(move || {
        for work in queue {
            work();
        }
    });
    sender
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::super::job::Jobs;
    use super::*;

    fn jobs() -> Jobs {
        let (threads, _) = Threads::new();
        Jobs::new(Arc::new(threads))
    }

    #[test]
    fn a_stuck_job_in_any_other_lane_does_not_hold_up_a_card() {
        let jobs = jobs();
        let mut stuck = Vec::new();
        for lane in [Lane::Parallel, Lane::Details, Lane::Cleanup] {
            let (release, released) = mpsc::channel::<()>();
            stuck.push((release, jobs.start_in(lane, move || released.recv())));
        }

        assert_eq!(jobs.start_in(Lane::Cards, || "card").wait(), Some("card"));
    }

    #[test]
    fn a_job_whose_handle_is_dropped_before_its_turn_never_runs() {
        let jobs = jobs();
        let (release, released) = mpsc::channel::<()>();
        let (ran, has_run) = mpsc::channel();

        let _first = jobs.start_in(Lane::Cards, move || released.recv());
        drop(jobs.start_in(Lane::Cards, move || ran.send(())));
        drop(release);

        assert_eq!(has_run.recv(), Err(mpsc::RecvError));
    }

    #[test]
    fn a_running_job_learns_that_its_handle_was_dropped() {
        let (stopped, has_stopped) = mpsc::channel();
        let handle = jobs().start_reporting(move |reporter| {
            while reporter.is_wanted() {
                reporter.send("more", Urgency::Progress);
            }
            stopped.send(()).unwrap();
        });

        assert_eq!(handle.wait(), Some("more"));
        assert_eq!(has_stopped.recv(), Ok(()));
    }
}
