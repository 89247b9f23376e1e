//! Getting a language ready before a file in it is unfolded.

use foldhash::HashMap;

use crate::text::highlight::Highlighter;
use crate::text::{Form, NumberedLine, Section};
use crate::tui::jobs::{JobHandle, Jobs, Lane};

/// More than the first screenful of a file.
const SAMPLE_BYTES: usize = 8 << 10;

/// A syntax compiles its patterns when they are first needed, which can take longer than a frame.
/// So the first folded file of each language to come into view is highlighted by a job, for nothing
/// but that.
#[derive(Default)]
pub struct Syntaxes {
    /// By language.
    prepared: HashMap<String, JobHandle<()>>,
}

impl Syntaxes {
    pub fn prepare_for(&mut self, section: &Section, jobs: &Jobs) {
        let Form::Listing { language, .. } = &section.form else {
            return;
        };
        if self.prepared.contains_key(language) {
            return;
        }

        let sample = section.text[..section.text.floor_char_boundary(SAMPLE_BYTES)].to_owned();
        let name = language.clone();
        let highlight = move || {
            let mut highlighter = Highlighter::new(&name);
            for line in sample.lines().filter_map(NumberedLine::parse) {
                highlighter.line(line.code);
            }
        };
        self.prepared.insert(
            language.clone(),
            jobs.start_unawaited(Lane::Colors, highlight),
        );
    }
}
