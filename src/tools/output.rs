//! What comes of a call: its output, up to a limit, and how it ended.

use crate::model::secrets::Secrets;

/// What is kept of a call's text. The rest would cost tokens on every later request.
pub(super) const LIMIT: usize = 32 << 10;

/// How a call ended, apart from what it printed on the way.
#[derive(Debug, Default)]
pub struct ToolOutcome {
    pub failed: bool,
    /// Its program could not be started.
    pub never_started: bool,
    /// The content that came all at once, as the JSON of text and image blocks.
    pub blocks: Vec<String>,
    /// Remarks for the model, which follow the output.
    pub notes: Vec<String>,
}

impl ToolOutcome {
    pub fn succeeded() -> Self {
        Self::default()
    }

    pub fn failed(note: impl Into<String>) -> Self {
        Self {
            failed: true,
            notes: vec![note.into()],
            ..Self::default()
        }
    }
}

pub(super) fn cap_note(dropped_bytes: usize) -> String {
    let limit = LIMIT >> 10;
    format!("output capped at {limit} KB; {dropped_bytes} more bytes were left out")
}

/// Hands output on in whole words, so that neither a character nor a credential is cut in two.
pub struct CappedOutput<F> {
    emit: F,
    unfinished_word: Vec<u8>,
    kept: usize,
    dropped: usize,
}

impl<F: FnMut(String)> CappedOutput<F> {
    pub fn new(emit: F) -> Self {
        Self {
            emit,
            unfinished_word: Vec::new(),
            kept: 0,
            dropped: 0,
        }
    }

    pub fn add(&mut self, chunk: &[u8]) {
        let (kept, dropped) = chunk.split_at(chunk.len().min(LIMIT - self.kept));
        self.kept += kept.len();
        self.dropped += dropped.len();

        let Some(last_space) = kept.iter().rposition(u8::is_ascii_whitespace) else {
            self.unfinished_word.extend_from_slice(kept);
            return;
        };
        let (words, rest) = kept.split_at(last_space + 1);
        let mut whole = std::mem::replace(&mut self.unfinished_word, rest.to_vec());
        whole.extend_from_slice(words);
        (self.emit)(String::from_utf8_lossy(&whole).into_owned());
    }

    /// Hands on the last word. Returns a note for the model if output was left out.
    pub fn finish(mut self, secrets: &Secrets) -> Option<String> {
        let mut word = String::from_utf8_lossy(&self.unfinished_word).into_owned();
        if self.dropped > 0 {
            // The limit may have cut a credential, and a part of one would not be recognised.
            let unfinished = secrets.unfinished_len(&word);
            word.truncate(word.len() - unfinished);
            self.dropped += unfinished;
        }
        if !word.is_empty() {
            (self.emit)(word);
        }

        (self.dropped > 0).then(|| cap_note(self.dropped))
    }
}
