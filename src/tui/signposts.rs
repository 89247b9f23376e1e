//! What tells the user where they are and what to do next: the header, empty states and hints.

use super::actions::Action;
use super::app::{App, Focus};
use super::overlay::Overlay;
use super::source::{Progress, Source};
use crate::config::Setting;
use crate::present::rows;
use crate::text::{Face, Line, ThemeColor, figures};

/// Actions that go both ways, and what to call them.
type Hint = (&'static [Action], &'static str);

impl App {
    pub(super) fn header(&self, width: usize) -> Line {
        let (conversation, transcript) = (self.session.conversation(), &self.session.transcript);
        let thread = self.pane.rows.leaf.map(|leaf| conversation[leaf].thread);
        let title = match thread {
            Some(thread) if conversation[thread].is_sub_agent => Some(format!(
                "↳ sub-agent {} · {}",
                self.session.ledger.thread(thread).headline(),
                transcript.thread_title(thread).unwrap_or_default()
            )),
            Some(thread) if Some(thread) != conversation.main_thread() => {
                transcript.thread_title(thread)
            }
            _ => transcript.title(),
        };
        let (mut badges, mut name) = (Line::default(), None);
        match &self.source {
            Source::Chat(chatting) if chatting.chat.backend().is_demo() => {
                let advice = if width >= 100 {
                    " made-up replies · set ANTHROPIC_API_KEY to go live"
                } else {
                    " made up · set ANTHROPIC_API_KEY to go live"
                };
                badges = Line::new(
                    " DEMO ",
                    ThemeColor::Warning.with(Face::REVERSED | Face::BOLD),
                )
                .and(advice, ThemeColor::Warning);
            }
            Source::File(reading) => {
                name = reading
                    .path
                    .file_name()
                    .map(|name| name.display().to_string())
                    .filter(|_| !reading.is_pipe);
                if let Progress::Reading(Some(fraction)) = reading.progress {
                    badges.push(
                        &format!("indexing {}", figures::percent(fraction.into())),
                        ThemeColor::Accent,
                    );
                }
            }
            Source::Tap(tapping) => badges.push(
                &format!("ANTHROPIC_BASE_URL={}", tapping.url),
                ThemeColor::Accent,
            ),
            _ => {}
        }
        let (findings, threads) = (
            self.source.scene(&self.session, self.now).findings.len(),
            conversation.thread_ids().len(),
        );
        let notes = [
            (findings > 0).then(|| {
                (
                    format!(
                        "✗ {} ({})",
                        figures::count(findings, "finding"),
                        self.keymap.mention(Action::NextError)
                    ),
                    ThemeColor::Error,
                )
            }),
            self.pane
                .rows
                .filter
                .only
                .map(|only| (format!("only {only}"), ThemeColor::Warning)),
            (threads > 1 && !matches!(self.source, Source::Tap(_))).then(|| {
                (
                    format!(
                        "{threads} threads ({})",
                        self.keymap.mention(Action::Threads)
                    ),
                    ThemeColor::Muted,
                )
            }),
        ];
        let badges = notes
            .into_iter()
            .flatten()
            .fold(badges, |line, (text, ink)| {
                line.and("  ", ink).and(text, ink)
            });
        let title = title
            .or(name)
            .map(|title| Line::new(" · ", ThemeColor::Faint).and(title, ThemeColor::Text))
            .unwrap_or_default();
        Line::new("counsel", ThemeColor::Accent.bold())
            .then(&title)
            .spread(&badges.clipped(width.saturating_sub(8)), width)
    }

    pub(super) fn empty_state(&self) -> Vec<Line> {
        let (key, muted) = (
            |action| self.keymap.mention(action),
            |text: &str| Line::new(text, ThemeColor::Muted),
        );
        let tip = |action, text: &str| {
            Line::new(key(action), ThemeColor::Accent)
                .padded(9)
                .and(text, ThemeColor::Muted)
        };
        match &self.source {
            _ if self.pane.rows.filter.only.is_some() => {
                vec![muted(&format!(
                    "No blocks of this kind. {} shows everything again.",
                    key(Action::Back)
                ))]
            }
            Source::Chat(chatting) => {
                let (settings, catalog) = (&chatting.chat.settings, self.session.catalog());
                let executor =
                    Line::new(catalog.short(&settings.model), ThemeColor::Executor.bold());
                let pair = match settings.advisor_model(catalog) {
                    Some(advisor) => executor
                        .and(" answers, and may consult ", ThemeColor::Text)
                        .and(catalog.short(&advisor), ThemeColor::Advisor.bold())
                        .and(".", ThemeColor::Text),
                    None => executor.and(" answers, with no advisor.", ThemeColor::Text),
                };
                let tips = [
                    tip(Action::Set(Setting::Advisor), "choose the advisor"),
                    tip(Action::Open, "open an earlier conversation"),
                    tip(Action::Help, "every key and command"),
                ];
                [
                    pair,
                    muted("Type a prompt below. Every block and its cost will show here."),
                    Line::default(),
                ]
                .into_iter()
                .chain(tips)
                .collect()
            }
            Source::Tap(tapping) => vec![
                Line::new(
                    "Waiting for traffic. In your program's shell:",
                    ThemeColor::Text,
                ),
                Line::default(),
                Line::new(
                    format!("export ANTHROPIC_BASE_URL={}", tapping.url),
                    ThemeColor::Accent.bold(),
                ),
                Line::default(),
                muted(&format!(
                    "Requests go on to {}, unchanged.",
                    tapping.upstream
                )),
                muted(
                    &Some(tapping.other_requests)
                        .filter(|count| *count > 0)
                        .map(|count| {
                            format!(
                                "{} passed to other endpoints.",
                                figures::count(count, "request")
                            )
                        })
                        .unwrap_or_default(),
                ),
            ],
            Source::File(reading) if reading.progress != Progress::CaughtUp => {
                vec![muted("Waiting for input…")]
            }
            Source::File(reading) if reading.replay.is_some() => {
                vec![muted(&format!(
                    "The start of the replay. {} plays or pauses.",
                    key(Action::Pause)
                ))]
            }
            Source::File(_) => vec![
                muted("There are no messages here yet. Any that are added to the file will show."),
                Line::default(),
                tip(Action::Bookkeeping, "show bookkeeping records"),
                tip(Action::Open, "open another conversation"),
            ],
            Source::Nothing => Vec::new(),
        }
    }

    /// The most useful keys of the moment, most useful first. Help comes last, and is always shown.
    fn useful_keys(&self) -> Vec<Hint> {
        use Action::*;
        let only_if = |applies: bool, hint: Hint| Vec::from_iter(applies.then_some(hint));
        let (is_chat, stop) = (
            self.source.chatting().is_some(),
            only_if(self.is_busy(), (&[Back], "stop")),
        );
        let (first, rest): (_, &[Hint]) = match (self.overlays.last(), self.focus) {
            _ if self.has_question() => return Vec::new(),
            (Some(Overlay::Comparison(_)), _) => {
                let leave = if self.is_busy() {
                    "stop"
                } else {
                    "keep the old answer"
                };
                return vec![
                    (&[PreviousBranch, NextBranch], "choose"),
                    (&[Enter], "go on from it"),
                    (&[Down, Up], "scroll"),
                    (&[Back], leave),
                ];
            }
            (Some(_), _) => return Vec::new(),
            (_, Focus::Composer) => {
                let has_failed = self
                    .pane
                    .rows
                    .list
                    .last()
                    .is_some_and(|&last| rows::is_error(self.session.conversation(), last));
                let send: Hint = (&[Send], if self.is_busy() { "queue" } else { "send" });
                let first = [
                    stop,
                    only_if(has_failed && !self.is_busy(), (&[Retry], "/retry")),
                    vec![send],
                ]
                .concat();
                (
                    first,
                    &[
                        (&[NextPane], "blocks"),
                        (&[Set(Setting::Advisor)], "advisor"),
                        (&[Palette], "commands"),
                        (&[NextAdvisorCache], "advisor cache"),
                        (&[NextCache], "cache"),
                        (&[Set(Setting::Model)], "model"),
                    ],
                )
            }
            (_, Focus::Details) => (
                Vec::new(),
                &[
                    (&[Back], "close"),
                    (&[PreviousTab, NextTab], "tabs"),
                    (&[Copy], "copy"),
                    (&[Fold], "fold"),
                    (&[NextBlock, PreviousBlock], "blocks"),
                    (&[CopyCurl], "curl"),
                ],
            ),
            _ if self.source.replay().is_some() => (
                Vec::new(),
                &[
                    (&[Pause], "pause"),
                    (&[Slower, Faster], "speed"),
                    (&[SeekBack, SeekForward], "seek"),
                    (&[StepBlockBack, StepBlock], "block"),
                    (&[Quit], "quit"),
                    (&[StepEventBack, StepEvent], "event"),
                    (&[StepTurnBack, StepTurn], "turn"),
                    (&[SkipIdle], "idle gaps"),
                ],
            ),
            _ => {
                let is_searching = self.pane.search.is_some();
                let back = only_if(
                    !self.is_busy() && (is_searching || !self.outer_panes.is_empty()),
                    (&[Back], "back"),
                );
                let first = [
                    stop,
                    back,
                    only_if(is_searching, (&[NextMatch, PreviousMatch], "matches")),
                    only_if(is_chat, (&[NextPane], "type")),
                ]
                .concat();
                (
                    first,
                    &[
                        (&[Enter], "details"),
                        (&[Copy], "copy"),
                        (&[Search], "search"),
                        (&[Fold], "fold"),
                        (&[Quit], "quit"),
                        (&[CopyCode], "code"),
                        (&[PreviousAdvice, NextAdvice], "advice"),
                        (&[Cost], "cost"),
                        (&[Outline], "outline"),
                    ],
                )
            }
        };
        let continues = only_if(
            !is_chat && self.focus == Focus::Transcript && self.source.replay().is_none(),
            (&[Continue], "continue"),
        );
        [&first, rest, &continues, &[(&[Help][..], "help")]].concat()
    }

    /// As many as fit, with the user's own keys.
    pub(super) fn hints(&self, width: usize) -> Line {
        const GAP: &str = "   ";
        let is_typing = self.focus == Focus::Composer && self.overlays.is_empty();
        let key = |&action: &Action| {
            let (letters, others): (Vec<_>, Vec<_>) = self
                .keymap
                .keys(action)
                .partition(|key| key.character().is_some());
            letters
                .first()
                .filter(|_| !is_typing)
                .or(others.first())
                .map(ToString::to_string)
        };
        let hint = |(actions, label): Hint| {
            let keys = actions.iter().map(key).collect::<Option<Vec<_>>>()?;
            Some(
                Line::new(keys.join(" "), ThemeColor::Text)
                    .and(format!(" {label}{GAP}"), ThemeColor::Muted),
            )
        };
        let mut hints: Vec<_> = self.useful_keys().into_iter().filter_map(hint).collect();
        while hints.len() > 1 && hints.iter().map(Line::width).sum::<usize>() > width + GAP.len() {
            hints.remove(hints.len() - 2);
        }
        hints.iter().fold(Line::default(), Line::then).trimmed()
    }
}
