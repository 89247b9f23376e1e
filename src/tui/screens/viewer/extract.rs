//! Starting the job that copies or saves what is selected: one block, or several.

use anyhow::{Context as _, Result};

use super::copy::CopySource;
use super::copy_range::RangeSource;
use super::state::{Focus, Viewer};
use crate::tui::actions::CopyAction;
use crate::tui::component::Context;

impl Viewer {
    pub(super) fn start_copy(
        &mut self,
        action: CopyAction,
        argument: &str,
        context: &Context,
    ) -> Result<()> {
        let argument = argument.to_owned();
        if self.focus != Focus::Details
            && let Some(rows) = self.transcript.several_selected()
        {
            let source = RangeSource {
                resources: context.session.resources.clone(),
                transcript: context.session.transcript.snapshot(),
                leaf: self.transcript.leaf(),
                rows: rows.to_vec(),
            };
            self.extracting = Some(
                context
                    .jobs
                    .start(move || source.extract(action, &argument)),
            );
            return Ok(());
        }

        let source = CopySource {
            row: self
                .transcript
                .selected()
                .context("there is no block yet")?,
            transcript: context.session.transcript.snapshot(),
            sign_in: context.session.resources.sign_in.clone(),
            text_in_details: self
                .focused_detail()
                .and_then(|detail| detail.text_to_copy()),
        };

        self.extracting = Some(
            context
                .jobs
                .start(move || source.extract(action, &argument)),
        );
        Ok(())
    }
}
