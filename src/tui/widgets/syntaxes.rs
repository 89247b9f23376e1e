//! Getting a language ready before code in it is highlighted between two frames.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use crate::model::Digest;
use crate::text::highlight::Highlighter;
use crate::text::{Document, Line, Section, SourceLine};
use crate::tui::jobs::{JobHandle, Jobs, Lane, take_result};

/// After this much code, few patterns of its syntax are still to be compiled.
const SAMPLE_BYTES: usize = 8 << 10;

/// A syntax compiles its patterns when they are first needed, which can take longer than a frame.
/// So the first pieces of code in each language are highlighted by a job, for nothing but that.
#[derive(Default)]
pub struct Syntaxes {
    by_language: HashMap<String, Syntax>,
}

#[derive(Default)]
struct Syntax {
    samples: HashSet<Digest>,
    sampled_bytes: usize,
    preparing: Option<JobHandle<()>>,
}

impl Syntaxes {
    /// The lines of a piece of a document. Its code has no colours until the syntax is ready.
    pub fn lines(
        &mut self,
        document: &mut Document,
        piece: usize,
        width: usize,
        jobs: &Jobs,
    ) -> Rc<[Line]> {
        let mut is_ready = true;
        for code in document.new_code(piece) {
            is_ready &= self.prepare_for(&code, jobs);
        }

        if is_ready {
            document.lines(piece, width)
        } else {
            document.uncolored_lines(piece, width)
        }
    }

    /// Whether highlighting this code compiles little or nothing. If not, a job sees to that.
    pub fn prepare_for(&mut self, code: &Section, jobs: &Jobs) -> bool {
        let Some(language) = code.form.language().filter(|name| !name.is_empty()) else {
            return true;
        };
        let syntax = self.by_language.entry(language.to_owned()).or_default();
        let sample = &code.text[..code.text.floor_char_boundary(SAMPLE_BYTES)];

        if syntax.is_idle()
            && syntax.sampled_bytes < SAMPLE_BYTES
            && syntax.samples.insert(Digest::of(sample))
        {
            syntax.sampled_bytes += sample.len();
            let sample = Section::new(code.form.clone(), sample);
            syntax.preparing = Some(jobs.start_in(Lane::Colors, move || highlight(&sample)));
        }
        syntax.is_idle()
    }
}

impl Syntax {
    fn is_idle(&mut self) -> bool {
        take_result(&mut self.preparing);
        self.preparing.is_none()
    }
}

fn highlight(Section { form, text }: &Section) {
    let mut highlighter = Highlighter::new(form.language().unwrap_or_default());
    for line in text.lines() {
        SourceLine::new(form, line, &mut highlighter);
    }
}
