//! One attempt at a run: asking, grading by the rules, and asking the judge.

use std::path::Path;

use anyhow::{Context, Result};

use super::folder::FolderCopy;
use super::judge::{self, Judgement};
use super::runner::{Asked, Ending, INTERRUPTED, NotStarted, Question, Runner};
use super::{Task, answer};
use crate::analysis::comparison::{RunId, RunRecord, Status};
use crate::config::Settings;
use crate::tools::known_secrets;

impl Runner<'_> {
    /// Gets an answer, and grades it by all but the judge.
    pub async fn answer(&self, run: RunId) -> Result<RunRecord, NotStarted> {
        match self.try_to_answer(run).await {
            Ok(record) => Ok(record),
            Err(error) => Ok(RunRecord {
                status: Status::Error,
                reason: Some(format!("{:#}", as_failure(error)?)),
                ..RunRecord::default()
            }),
        }
    }

    /// An error means that nothing was spent.
    async fn try_to_answer(&self, run: RunId) -> Result<RunRecord> {
        let task = &self.experiment.tasks[run.task];
        let setup = &self.experiment.setups[run.setup];
        let copy = self.copy_folder(task, &setup.settings).await?;
        let folder = copy.as_ref().map(FolderCopy::path);

        let question = || {
            let request = self
                .experiment
                .request(task, setup, &self.resources.catalog)?;
            let prompt = || Question::Prompt(self.experiment.prompt(task));
            Ok(request.map_or_else(prompt, Question::Request))
        };
        let name = format!("task{}-", run.task + 1);
        let asked = self.ask(question, &setup.settings, folder, &name).await?;

        let mut record = answer::record_of(&asked.session);
        record.milliseconds = asked.time.as_millis().try_into().unwrap_or(u32::MAX);
        match asked.ending {
            Ending::Answered => self.grade(task, folder, &mut record).await,
            Ending::CutShort(why) if task.is_graded() => {
                record.cut_short = Some(why);
                self.grade(task, folder, &mut record).await;
            }
            Ending::CutShort(why) | Ending::Error(why) => record.conclude(Status::Error, why),
            Ending::Stopped(why) => record.conclude(Status::Stopped, why),
        }

        if let Some(copy) = copy {
            // Deleting many files would hold up the other runs' streams.
            let _ = tokio::task::spawn_blocking(|| drop(copy)).await;
        }
        Ok(record)
    }

    /// It keeps the run's place in the queue, and copies nothing for a run that cannot start.
    async fn copy_folder(&self, task: &Task, settings: &Settings) -> Result<Option<FolderCopy>> {
        let _place = self.queue.lock().await;
        let Some(folder) = task.folder.clone() else {
            return Ok(None);
        };
        self.wait_for_budget(settings).await?;

        let copy = tokio::task::spawn_blocking(move || folder.copy()).await?;
        Ok(Some(copy.context("cannot copy the task's folder")?))
    }

    async fn grade(&self, task: &Task, folder: Option<&Path>, record: &mut RunRecord) {
        let objection = tokio::select! {
            biased;
            objection = self.objection(task, folder, &record.final_answer) => objection,
            () = self.interrupted.clone() => {
                record.conclude(Status::Stopped, INTERRUPTED);
                return;
            }
        };

        match objection {
            Err(error) => record.conclude(Status::Error, format!("{error:#}")),
            Ok(Some(why)) => record.conclude(Status::Failed, why),
            Ok(None) if task.has_rubric() => {
                record.conclude(Status::Stopped, "the answer has yet to be judged");
                record.awaits_judge = true;
            }
            Ok(None) if task.is_graded() => record.status = Status::Passed,
            Ok(None) => record.status = Status::Answered,
        }
    }

    /// The first rule that an answer breaks.
    async fn objection(
        &self,
        task: &Task,
        folder: Option<&Path>,
        answer: &str,
    ) -> Result<Option<String>> {
        for expectation in &task.expect {
            if let Some(objection) = expectation.objection_to(answer) {
                return Ok(Some(objection));
            }
        }

        let Some(check) = &task.check else {
            return Ok(None);
        };
        let secrets = known_secrets(self.resources);
        let limit = self.resources.tool_timeout;
        check.objection_to(answer, folder, limit, &secrets).await
    }

    /// Grades an answer that awaits the judge. It goes on waiting if no verdict comes.
    pub async fn judge(&self, run: RunId, record: &mut RunRecord) -> Result<(), NotStarted> {
        record.judging = Some(Default::default());
        let asked = match self.ask_judge(run, &record.final_answer).await {
            Ok(asked) => asked,
            Err(error) => {
                let error = as_failure(error)?;
                record.conclude(Status::Error, format!("the judge was not asked: {error:#}"));
                return Ok(());
            }
        };
        let reply = answer::record_of(&asked.session);
        record.judging = Some(reply.work);

        match (asked.ending, Judgement::read(&reply.final_answer)) {
            (Ending::Answered, Some(Judgement { passes, reason })) => {
                let status = if passes {
                    Status::Passed
                } else {
                    Status::Failed
                };
                record.conclude(status, format!("the judge: {reason}"));
                record.awaits_judge = false;
            }
            (Ending::Answered, None) => {
                let why = "the judge's reply ends in neither PASS nor FAIL; try another --judge";
                record.conclude(Status::Error, why);
            }
            (Ending::CutShort(why) | Ending::Error(why), _) => {
                record.conclude(Status::Error, format!("the judge failed: {why}"));
            }
            (Ending::Stopped(why), _) => record.conclude(Status::Stopped, why),
        }
        Ok(())
    }

    async fn ask_judge(&self, run: RunId, answer: &str) -> Result<Asked> {
        let task = &self.experiment.tasks[run.task];
        let rubric = task.rubric.as_deref().context("the task has no rubric")?;
        let settings = self
            .experiment
            .judge_settings()
            .context("there is no judge")?;

        let question = || {
            let mut asked = self.experiment.prompt(task);
            if let Some(captured) = &task.captured {
                asked.text = captured.excerpt();
            }
            Ok(Question::Prompt(judge::prompt(&asked, rubric, answer)))
        };
        let name = format!("task{}{}", run.task + 1, judge::IN_JOURNAL_NAME);
        self.ask(question, &settings, None, &name).await
    }
}

/// Tells a run that went wrong from one that was never due to start.
fn as_failure(error: anyhow::Error) -> Result<anyhow::Error, NotStarted> {
    match error.downcast::<NotStarted>() {
        Ok(not_started) => Err(not_started),
        Err(error) => Ok(error),
    }
}
