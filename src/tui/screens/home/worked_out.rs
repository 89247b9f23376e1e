//! Something that a job works out from a question, and again whenever the question changes.

use crate::tui::jobs::{JobHandle, Jobs, Lane, take_result};

/// The latest answer stays on screen until the next has come.
pub struct WorkedOut<Question, Answer> {
    asked: Option<Question>,
    job: Option<JobHandle<Answer>>,
    answer: Option<Answer>,
}

impl<Question, Answer> Default for WorkedOut<Question, Answer> {
    fn default() -> Self {
        Self {
            asked: None,
            job: None,
            answer: None,
        }
    }
}

impl<Question: PartialEq, Answer: Send + 'static> WorkedOut<Question, Answer> {
    /// Starts `work`, unless this question is the one that was asked last.
    pub fn ask(
        &mut self,
        question: Question,
        jobs: &Jobs,
        work: impl FnOnce() -> Answer + Send + 'static,
    ) {
        if self.asked.as_ref() != Some(&question) {
            self.asked = Some(question);
            // While a key is held, the questions that are passed over never run.
            self.job = Some(jobs.start_in(Lane::Home, work));
        }
    }

    /// The next question is worked out, even if it is the same.
    pub fn ask_again(&mut self) {
        self.asked = None;
    }

    pub fn poll(&mut self) {
        if let Some(answer) = take_result(&mut self.job) {
            self.answer = Some(answer);
        }
    }

    pub fn is_working(&self) -> bool {
        self.job.is_some()
    }

    pub fn answer(&self) -> Option<&Answer> {
        self.answer.as_ref()
    }
}
