//! The flags that narrow a command to some days and a project.

use anyhow::{Context as _, Result, ensure};
use jiff::civil::Date;

use crate::analysis::period::{Period, parse_day};
use crate::session::{FileContent, ProjectFilter, Survey};

// `--since`, `--until` and `--project`. A doc comment here would replace the command's own.
#[derive(clap::Args)]
#[group(skip)]
pub struct Filter {
    /// The first day: YYYY-MM-DD, today, yesterday, or so long ago, such as 7d, 2w or 3m
    #[arg(long, value_name = "DAY", value_parser = day)]
    since: Option<Date>,
    /// The last day
    #[arg(long, value_name = "DAY", value_parser = day)]
    until: Option<Date>,
    /// Only this project: its folder's name, or a path such as . for the projects at and below it
    #[arg(long, value_name = "NAME")]
    pub project: Option<ProjectFilter>,
}

fn day(text: &str) -> Result<Date> {
    let today = Period::all_time().today();
    parse_day(text, today).context("give a day, such as 2026-12-01, yesterday, 7d, 2w or 3m")
}

impl Filter {
    pub fn is_given(&self) -> bool {
        self.since.is_some() || self.until.is_some() || self.project.is_some()
    }

    pub fn period(&self) -> Result<Period> {
        if let (Some(since), Some(until)) = (self.since, self.until) {
            ensure!(since <= until, "--since is after --until");
        }
        Ok(Period {
            since: self.since,
            until: self.until,
            ..Period::all_time()
        })
    }

    /// A file that cannot be read may be of any project, so it stays.
    pub fn keep_project(&self, survey: &mut Survey) {
        if let Some(project) = &self.project {
            survey.keep_files(|label| {
                project.matches(label.project.as_deref())
                    || label.content == FileContent::Unreadable
            });
        }
    }
}
