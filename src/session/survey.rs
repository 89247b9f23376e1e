//! What many files cost together, and what each of them is.

use std::path::Path;

use foldhash::HashMap;

use super::{Failure, FileContent, Label, SurveyedFile};
use crate::catalog::Catalog;
use crate::cost::{Account, Books, FileNumber, Hidden, Subtotal};
use crate::transcript::read::discover;
use crate::transcript::{Need, ReadError, Transcript};

/// What some files cost, and what each of those files is.
#[derive(Default)]
pub struct Survey {
    /// They may lack the files of which only subtotals were asked for.
    pub books: Books,
    pub subtotals: Vec<Subtotal>,
    pub labels: HashMap<FileNumber, Label>,
    /// How many files were read.
    pub transcripts: usize,
    /// How many files in the folders were no transcripts.
    pub skipped: usize,
    /// The files that the system would not open, or that the user named and cannot be read.
    pub failures: Vec<Failure>,
    /// What went wrong with the history, and what to do about it.
    pub warning: Option<String>,
}

/// How much a survey must hold. Each takes longer than the one before.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Detail {
    Subtotals,
    /// The books too, with every response.
    Books,
    /// The books, and every transcript that still exists shown to the watcher.
    Transcripts,
}

impl Detail {
    pub fn need(self) -> Need {
        match self {
            Self::Subtotals | Self::Books => Need::Costs,
            Self::Transcripts => Need::Everything,
        }
    }
}

impl Survey {
    /// The survey of one conversation, whose books are drawn up already.
    pub fn of_books(books: Books) -> Self {
        Self {
            subtotals: Subtotal::all_of(&books),
            books,
            transcripts: 1,
            ..Self::default()
        }
    }

    pub fn of_transcript(catalog: &Catalog, transcript: &Transcript) -> Self {
        let conversation = &transcript.conversation;
        let account = Account::of(catalog, conversation, FileNumber::default());
        let account = account.with_error_codes(conversation, &transcript.store);
        Self::of_books(Books::of_accounts(catalog, [account]))
    }

    /// Call [`Self::settle`] after the last file.
    pub fn add_file(&mut self, file: FileNumber, surveyed: SurveyedFile) {
        let is_failure = surveyed.was_refused() && surveyed.label.path.exists();
        if is_failure && let Some(error) = surveyed.error {
            self.add_failure(&surveyed.label.path, error);
        }

        if surveyed.label.content != FileContent::SomethingElse {
            self.books.add(surveyed.account);
        }
        self.add_label(file, surveyed.label);
    }

    pub(super) fn add_failure(&mut self, path: &Path, error: ReadError) {
        let path = path.to_owned();
        self.failures.push(Failure { path, error });
    }

    pub fn add_label(&mut self, file: FileNumber, label: Label) {
        match label.content {
            FileContent::Transcript(_) => self.transcripts += 1,
            FileContent::Unreadable => {}
            FileContent::SomethingElse => {
                self.skipped += 1;
                return;
            }
        }
        self.labels.insert(file, label);
    }

    /// Sets the files' accounts against each other, and adds them to the subtotals.
    pub fn settle(&mut self, catalog: &Catalog) {
        self.books.reconcile(catalog);
        self.subtotals.extend(Subtotal::all_of(&self.books));

        self.failures
            .sort_by(|one, other| one.path.cmp(&other.path));
        self.give_sub_agents_their_projects();
    }

    /// A sub-agent may start in another folder, such as a worktree of its own.
    fn give_sub_agents_their_projects(&mut self) {
        let mut projects = HashMap::default();
        let mut sub_agents = Vec::new();

        for label in self.labels.values_mut() {
            if discover::is_sub_agent_file(&label.path) {
                sub_agents.push(label);
            } else if let Some(project) = &label.project {
                projects.insert(&label.conversation, project);
            }
        }
        for label in sub_agents {
            if let Some(&project) = projects.get(&label.conversation) {
                label.project = Some(project.clone());
            }
        }
    }

    /// Leaves the other files out of every report. What they settle about these stays settled.
    pub fn keep_files(&mut self, is_wanted: impl Fn(&Label) -> bool) {
        let unwanted = self.labels.extract_if(|_, label| !is_wanted(label));
        for (file, _) in unwanted {
            self.books.hide(file, Hidden::All);
        }

        self.subtotals
            .retain(|subtotal| self.labels.contains_key(&subtotal.file));
    }

    pub fn label(&self, file: FileNumber) -> Option<&Label> {
        self.labels.get(&file)
    }

    /// Empty for the one file of a survey that was made of books.
    pub fn path_of(&self, file: FileNumber) -> String {
        let path = self
            .label(file)
            .map(|label| label.path.display().to_string());
        path.unwrap_or_default()
    }

    pub fn conversation_of(&self, file: FileNumber) -> &str {
        self.label(file).map_or("", |label| &label.conversation)
    }

    pub fn is_deleted(&self, file: FileNumber) -> bool {
        self.label(file).is_some_and(|label| label.is_deleted)
    }
}
