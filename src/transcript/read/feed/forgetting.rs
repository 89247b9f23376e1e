//! Freeing what a reader keeps of each line of a long log, and getting it back if the log grows.

use super::Feed;
use crate::transcript::formats::{FormatReader, LogReader, Output};
use crate::transcript::read::ReadError;
use crate::transcript::read::file_reader::FileReader;

/// Below this, what a reader keeps of each line is too little to be worth reading them twice.
const MIN_LINES_FORGOTTEN: u32 = 20_000;

impl Feed {
    /// Frees what was kept of each line of a long log. Most logs never grow while they are open.
    ///
    /// The log must have been read from its start with no pause, and before any other file.
    pub fn forget(&mut self) {
        if self.line > MIN_LINES_FORGOTTEN && self.is_log_in_place() && !self.skips_line {
            let blank = LogReader::new(self.reader.file());
            self.reader.set_format_reader(Box::new(blank));
            self.has_forgotten = true;
        }
    }

    /// Reads the log again as far as it was read, which leaves the reader as it was then.
    pub(super) fn recall(&mut self) -> Result<(), ReadError> {
        let has_reported_torn_line = std::mem::take(&mut self.has_reported_torn_line);
        self.reader = FileReader::new(self.reader.file().clone());
        self.limit = std::mem::replace(&mut self.offset, self.input.start);
        self.line = 1;
        self.filled = 0;
        self.searched = 0;

        let mut known = Output::default();
        let mut has_more = Ok(true);
        while let Ok(true) = has_more {
            has_more = self.step(&mut known);
            known.sink.events.clear();
        }

        self.offset = std::mem::replace(&mut self.limit, u64::MAX);
        self.has_reported_torn_line = has_reported_torn_line;
        self.has_forgotten = has_more.is_err();
        has_more.map(|_| ())
    }
}
