//! Copying and saving several blocks at once.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::copy::Extracted;
use crate::config::Resources;
use crate::export::Export;
use crate::json;
use crate::model::{EntryId, TurnId};
use crate::present::{rows, view};
use crate::transcript::Transcript;
use crate::tui::actions::CopyAction;

/// Rows to take something from. It holds all that a job needs for that.
pub struct RangeSource {
    pub resources: Arc<Resources>,
    pub transcript: Transcript,
    pub leaf: Option<TurnId>,
    pub rows: Vec<EntryId>,
}

impl RangeSource {
    pub fn extract(&self, action: CopyAction, argument: &str) -> Result<Extracted> {
        let text = |text, what| Extracted::Text { text, what };
        Ok(match action {
            CopyAction::Text => text(
                String::from_utf8(self.markdown()?)?,
                "the blocks as Markdown",
            ),
            CopyAction::Code => text(self.code()?, "their code"),
            CopyAction::Json => text(self.json()?, "their JSON"),
            CopyAction::Curl => bail!("a curl command is for one request; select a single block"),
            CopyAction::Save => Extracted::File {
                bytes: self.markdown()?,
                name: argument.to_owned(),
                suggested_name: "blocks.md".to_owned(),
            },
        })
    }

    fn markdown(&self) -> Result<Vec<u8>> {
        let export = Export::new(&self.resources.catalog, &self.transcript, self.leaf);

        let mut bytes = Vec::new();
        export.of_rows(&self.rows).write_blocks(&mut bytes)?;
        ensure!(
            !bytes.is_empty(),
            "these blocks are all bookkeeping, which has only JSON to copy"
        );
        Ok(bytes)
    }

    fn code(&self) -> Result<String> {
        let bodies = self.transcript.store.sequential();

        let mut pieces = Vec::new();
        for &row in &self.rows {
            for piece in view::describe(&self.transcript.conversation, &bodies, row).code() {
                pieces.push(piece.text.trim_end_matches('\n').to_owned() + "\n");
            }
        }
        ensure!(!pieces.is_empty(), "these blocks hold no code");
        Ok(pieces.join("\n"))
    }

    /// One array of the blocks as they were received, with each result after its call.
    fn json(&self) -> Result<String> {
        let conversation = &self.transcript.conversation;
        let bodies = self.transcript.store.sequential();

        let mut blocks = Vec::new();
        for &row in &self.rows {
            for part in rows::parts(conversation, row) {
                blocks.push(conversation[part].json(&bodies)?);
            }
        }
        Ok(json::array(blocks))
    }
}
