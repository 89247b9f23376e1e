//! Rejections that only the API could foresee, and what to change so that the request is accepted.

use std::sync::Arc;

use super::resend::CapturedRemedy;
use super::{Purpose, Run, RunContext};
use crate::chat::{container, diagnostics};
use crate::model::history::Target;
use crate::model::{Failure, Kind, Marks, Notice, Skeleton, Tool};
use crate::session::Session;

/// A change after which a rejected request is made again at once.
pub(super) enum Remedy {
    /// Leave something out of the history from here on.
    FixHistory(&'static HistoryFix),
    /// Ask for the summary of less text.
    ShrinkSummary,
    NewContainer,
    DropDiagnostics,
    /// Stop sending these inherited betas.
    DropBetas(Vec<String>),
    OfCaptured(CapturedRemedy),
}

/// A kind of block that some servers reject, and the notice that leaves it out.
pub(super) struct HistoryFix {
    /// The error has all the words of one of these lists.
    wordings: &'static [&'static [&'static str]],
    is_culprit: fn(&Skeleton) -> bool,
    notice: Notice,
    explanation: &'static str,
}

const HISTORY_FIXES: &[HistoryFix] = &[
    HistoryFix {
        wordings: &[&["advisor", "could not be processed"]],
        is_culprit: |block| block.is(Marks::ENCRYPTED),
        notice: Notice::DroppedAdvice,
        explanation: "The API could not read back earlier encrypted advice, \
            so that advice is left out of requests from here on",
    },
    HistoryFix {
        wordings: &[
            &["thinking", "signature"],
            &["thinking", "cannot be modified"],
        ],
        is_culprit: |block| block.kind == Kind::Thinking,
        notice: Notice::DroppedThinking,
        explanation: "The API rejected earlier thinking, \
            so that thinking is left out of requests from here on",
    },
    HistoryFix {
        wordings: &[&["non-whitespace"]],
        is_culprit: |block| block.is(Marks::BLANK),
        notice: Notice::DroppedSpacing,
        explanation: "The API rejected blank text between cited passages, \
            so that is left out of requests from here on",
    },
    HistoryFix {
        wordings: &[&["advisor"]],
        is_culprit: |block| block.kind == Kind::Call(Tool::Advisor),
        notice: Notice::AdviceNeedsTool,
        explanation: "This server rejects advice without the advisor tool, \
            so earlier advice is left out of requests while the advisor is off",
    },
];

impl HistoryFix {
    /// `message` is in lower case.
    fn is_meant_by(&self, message: &str) -> bool {
        let has_all = |words: &&[&str]| words.iter().all(|word| message.contains(word));
        self.wordings.iter().any(has_all)
    }
}

impl Run {
    pub(super) fn remedy_for(&self, failure: &Failure, session: &Session) -> Option<Remedy> {
        if let Some(captured) = self.captured() {
            if captured.repeats_a_rejection {
                return None;
            }
            if let Some(remedy) = Self::remedy_for_captured(failure, captured) {
                return Some(remedy);
            }
        }
        if self.options.container.is_some() && container::was_rejected(failure) {
            return Some(Remedy::NewContainer);
        }
        if self.options.diagnostics.is_some() && diagnostics::were_refused(failure) {
            return Some(Remedy::DropDiagnostics);
        }
        if !matches!(failure.status, Some(400 | 413)) {
            return None;
        }
        if let Purpose::Summary(compaction) = &self.purpose {
            let helps = failure.means_too_long() && compaction.can_shrink();
            return helps.then_some(Remedy::ShrinkSummary);
        }

        let betas = self.rejected_betas(&failure.message);
        if !betas.is_empty() {
            return Some(Remedy::DropBetas(betas));
        }
        self.history_fix_for(&failure.message, session)
            .map(Remedy::FixHistory)
    }

    /// A capture may be older than its betas' end, and no flag could take one back.
    fn rejected_betas(&self, message: &str) -> Vec<String> {
        let mut betas = self.options.betas.clone();
        betas.retain(|beta| message.contains("anthropic-beta") && message.contains(beta));
        betas
    }

    fn history_fix_for(&self, message: &str, session: &Session) -> Option<&'static HistoryFix> {
        let message = message.to_lowercase();
        let conversation = session.conversation();
        let history = conversation.sendable_history(conversation.turn_of(self.turn), Target::ANY);

        let fix = HISTORY_FIXES.iter().find(|fix| {
            let has_culprit = match self.captured() {
                Some(captured) => captured.has_block(fix.is_culprit),
                None => history.iter().any(|item| (fix.is_culprit)(&item.skeleton)),
            };
            fix.is_meant_by(&message) && has_culprit
        })?;

        let is_futile = fix.notice == Notice::AdviceNeedsTool && self.options.advisor.is_some();
        let was_tried = self.fixes.contains(&fix.notice);
        (!is_futile && !was_tried).then_some(fix)
    }

    /// Changes what the next try will send after a rejection, and tells the user of what that loses.
    pub(super) fn apply_remedy(&mut self, remedy: Remedy, context: &mut RunContext) {
        match remedy {
            Remedy::FixHistory(fix) => {
                self.fixes.push(fix.notice);
                self.note(fix.notice, fix.explanation, context);
                if let Some(captured) = self.captured_mut() {
                    captured.drop_rejected(fix.is_culprit, context.session.catalog());
                }
            }
            Remedy::ShrinkSummary => {
                if let Purpose::Summary(compaction) = &mut self.purpose {
                    compaction.shrink();
                }
            }
            Remedy::NewContainer => {
                // The rejection is in the conversation now, and that keeps the id from being found again.
                let message =
                    "the code container is gone with its files, so code runs in a new one";
                self.note(Notice::Setting, message, context);
            }
            Remedy::DropDiagnostics => {
                // As with a container, the rejection itself keeps the field from being sent again.
                let message =
                    "this server has no cache diagnostics, so they are not asked for from here on";
                self.note(Notice::Setting, message, context);
            }
            Remedy::DropBetas(betas) => self.drop_betas(&betas, context),
            Remedy::OfCaptured(remedy) => self.apply_captured_remedy(remedy, context),
        }
    }

    fn drop_betas(&mut self, rejected: &[String], context: &mut RunContext) {
        let is_kept = |beta: &String| !rejected.contains(beta);
        self.options.betas.retain(is_kept);
        if let Some(captured) = self.captured_mut() {
            captured.betas.retain(is_kept);
        } else {
            for settings in [&mut self.settings, &mut *context.chat_settings] {
                Arc::make_mut(&mut settings.inherited).betas.retain(is_kept);
            }
            context
                .session
                .save_settings(context.chat_settings, context.now);
        }

        let betas = rejected.join(", ");
        let message = format!("the API rejects the beta {betas}, so that is left out from here on");
        self.note(Notice::Setting, &message, context);
    }
}
