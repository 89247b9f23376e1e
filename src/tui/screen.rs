//! Where each pane goes, and putting the frame together.

use ratatui::layout::{Constraint, Layout, Margin, Rect};

use super::actions::Action;
use super::app::{App, Focus};
use super::canvas::{self, Canvas, Labels};
use super::overlay::Overlay;
use super::overlay::picker::draw_input;
use super::sidebar::{self, Sidebar};
use super::source::{Progress, Source};
use super::transcript::Marker;
use crate::config::Setting;
use crate::render::{Face, Ink, Line, figures};

/// The least width at which each pane stands beside the transcript.
const SIDEBAR_FROM: u16 = 104;
const DETAIL_FROM: u16 = 116;
const BOTH_FROM: u16 = 180;
const TALLEST_TOAST: usize = 4;

/// Where things were last drawn, for the mouse.
#[derive(Clone, Copy, Debug, Default)]
pub struct Areas {
    pub transcript: Rect,
    pub detail: Rect,
    /// The composer, or a replay's timeline.
    pub dock: Rect,
}

impl App {
    pub fn compose(&mut self, screen: Rect) -> Canvas {
        self.catch_up();
        self.refresh_completion();
        let mut canvas = Canvas::default();
        let text_width = canvas::size(screen).0.saturating_sub(2);
        let toast = self.toast.clone().map(|toast| toast.wrapped(text_width)).unwrap_or_default();
        let window = self.source.chatting_mut().map(|chatting| {
            chatting.composer.window(text_width.saturating_sub(2), (canvas::size(screen).1 / 3).max(1))
        });
        let dock_height = window
            .as_ref()
            .map_or(if self.source.replay().is_some() { 2 } else { 0 }, |window| window.lines.len() as u16 + 2);
        let has_sidebar =
            !self.is_plain && screen.width >= if self.detail.is_some() { BOTH_FROM } else { SIDEBAR_FROM };
        let trouble =
            self.trouble().map(|trouble| Line::new(trouble, Ink::Error).wrapped(text_width)).unwrap_or_default();
        let heights =
            [trouble.len() as u16, u16::from(!has_sidebar), dock_height, toast.len().clamp(1, TALLEST_TOAST) as u16]
                .map(Constraint::Length);
        let [body, banner, summary, dock, foot] =
            Layout::vertical([&[Constraint::Fill(1)], &heights[..]].concat()).areas(screen);
        let [main, side] =
            Layout::horizontal([Constraint::Fill(1), Constraint::Length(if has_sidebar { sidebar::WIDTH } else { 0 })])
                .areas(body);
        let [header, main] =
            Layout::vertical([Constraint::Length(if screen.height > 16 { 2 } else { 1 }), Constraint::Fill(1)])
                .areas(main);
        let [transcript, detail] = match &self.detail {
            None => [main, Rect::ZERO],
            Some(_) if screen.width >= DETAIL_FROM => Layout::horizontal([Constraint::Fill(1); 2]).areas(main),
            Some(_) => [main, main],
        };
        self.areas = Areas { transcript, detail, dock };
        let padded = |area: Rect| area.inner(Margin::new(1, 0));

        canvas.text(padded(header), vec![self.header(canvas::size(padded(header)).0)]);
        canvas.text(padded(banner), trouble);
        let has_more = self.draw_transcript(&mut canvas, transcript);
        self.draw_sidebar(&mut canvas, side, padded(summary));
        self.draw_detail(&mut canvas, detail);
        if let Some(replay) = self.source.replay() {
            canvas.text(padded(dock), replay.lines(text_width).into());
        }
        if let Some((chatting, window)) = self.source.chatting_mut().zip(window) {
            chatting.draw(&mut canvas, dock, window, self.focus == Focus::Composer, &self.session, self.now);
            if self.focus == Focus::Composer {
                chatting.draw_completion(&mut canvas, main.union(summary));
            }
        }
        let above_foot = Rect { height: screen.height - foot.height, ..screen };
        self.draw_overlays(&mut canvas, above_foot);
        if let Some(chatting) = self.source.chatting_mut() {
            chatting.draw_approval(&mut canvas, above_foot, &self.session, self.now);
        }
        let status = self.pane.search.as_ref().map(|search| Line::new(search.status(), Ink::Warning));
        match &mut self.search_input {
            Some((input, _)) => {
                canvas.text(padded(foot), vec![Line::default().spread(&status.unwrap_or_default(), text_width)]);
                draw_input(&mut canvas, Rect { width: foot.width.saturating_sub(22), ..padded(foot) }, "/", input, "");
            }
            None if !toast.is_empty() => canvas.text(padded(foot), toast),
            None => {
                let query = self
                    .pane
                    .search
                    .as_ref()
                    .map(|search| Line::new(format!("/{}  ", search.text), Ink::Muted).clipped(24));
                let more = Line::new(
                    if has_more && self.source.is_live(&self.session) { "↓ more below" } else { "" },
                    Ink::Accent,
                );
                let right = query.zip(status).map_or(more, |(query, status)| query.then(&status));
                canvas.text(
                    padded(foot),
                    vec![self.hints(text_width.saturating_sub(right.width() + 1)).spread(&right, text_width)],
                );
            }
        }
        canvas
    }

    fn trouble(&self) -> Option<&str> {
        match &self.source {
            Source::Chat(chatting) => chatting.save_trouble.as_deref(),
            Source::Tap(tapping) => tapping.trouble.as_deref(),
            _ => None,
        }
    }

    fn header(&self, width: usize) -> Line {
        let (conversation, transcript) = (self.session.conversation(), &self.session.transcript);
        let thread = self.pane.rows.leaf.map(|leaf| conversation[leaf].thread);
        let title = match thread {
            Some(thread) if conversation[thread].is_sub_agent => Some(format!(
                "↳ sub-agent {} · {}",
                self.session.ledger.thread(thread).headline(),
                transcript.thread_title(thread).unwrap_or_default()
            )),
            Some(thread) if Some(thread) != conversation.main_thread() => transcript.thread_title(thread),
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
                badges = Line::new(" DEMO ", Ink::Warning.with(Face::REVERSED | Face::BOLD)).and(advice, Ink::Warning);
            }
            Source::File(reading) => {
                name = reading.path.file_name().map(|name| name.display().to_string()).filter(|_| !reading.is_pipe);
                if let Progress::Reading(Some(fraction)) = reading.progress {
                    badges.push(&format!("indexing {}", figures::percent(fraction.into())), Ink::Accent);
                }
            }
            Source::Tap(tapping) => badges.push(&format!("ANTHROPIC_BASE_URL={}", tapping.url), Ink::Accent),
            _ => {}
        }
        let (findings, threads) =
            (self.source.scene(&self.session, self.now).findings.len(), conversation.thread_ids().len());
        let notes = [
            (findings > 0).then(|| {
                (
                    format!("✗ {} ({})", figures::count(findings, "finding"), self.keymap.mention(Action::NextError)),
                    Ink::Error,
                )
            }),
            self.pane.rows.filter.only.map(|only| (format!("only {only}"), Ink::Warning)),
            (threads > 1 && !matches!(self.source, Source::Tap(_)))
                .then(|| (format!("{threads} threads ({})", self.keymap.mention(Action::Threads)), Ink::Muted)),
        ];
        let badges = notes.into_iter().flatten().fold(badges, |line, (text, ink)| line.and("  ", ink).and(text, ink));
        let title = title.or(name).map(|title| Line::new(" · ", Ink::Faint).and(title, Ink::Text)).unwrap_or_default();
        Line::new("counsel", Ink::Accent.bold()).then(&title).spread(&badges.clipped(width.saturating_sub(8)), width)
    }

    /// Returns whether there is more below.
    fn draw_transcript(&mut self, canvas: &mut Canvas, area: Rect) -> bool {
        let (width, height) = canvas::size(area);
        let marker = match self.focus {
            _ if self.is_plain => Marker::Bare,
            Focus::Composer => Marker::Hidden,
            Focus::Transcript => Marker::Shown(Ink::Accent),
            Focus::Details => Marker::Shown(Ink::Muted),
        };
        let (lines, has_more) = self.pane.view(self.source.scene(&self.session, self.now), width, height, marker);
        if lines.is_empty() {
            let inner = area.inner(Margin::new(3, u16::from(height > 12)));
            canvas.text(
                inner,
                self.empty_state().into_iter().flat_map(|line| line.wrapped(inner.width.into())).collect(),
            );
        }
        canvas.text(area, lines);
        has_more
    }

    fn empty_state(&self) -> Vec<Line> {
        let (key, muted) = (|action| self.keymap.mention(action), |text: &str| Line::new(text, Ink::Muted));
        let tip = |action, text: &str| Line::new(key(action), Ink::Accent).padded(9).and(text, Ink::Muted);
        match &self.source {
            _ if self.pane.rows.filter.only.is_some() => {
                vec![muted(&format!("No blocks of this kind. {} shows everything again.", key(Action::Back)))]
            }
            Source::Chat(chatting) => {
                let (settings, catalog) = (&chatting.chat.settings, self.session.catalog());
                let executor = Line::new(catalog.short(&settings.model), Ink::Executor.bold());
                let pair = match settings.advisor_model(catalog) {
                    Some(advisor) => executor
                        .and(" answers, and may consult ", Ink::Text)
                        .and(catalog.short(&advisor), Ink::Advisor.bold())
                        .and(".", Ink::Text),
                    None => executor.and(" answers, with no advisor.", Ink::Text),
                };
                let tips = [
                    tip(Action::Set(Setting::Advisor), "choose the advisor"),
                    tip(Action::Open, "open an earlier conversation"),
                    tip(Action::Help, "every key and command"),
                ];
                [pair, muted("Type a prompt below. Every block and its cost will show here."), Line::default()]
                    .into_iter()
                    .chain(tips)
                    .collect()
            }
            Source::Tap(tapping) => vec![
                Line::new("Waiting for traffic. In your program's shell:", Ink::Text),
                Line::default(),
                Line::new(format!("export ANTHROPIC_BASE_URL={}", tapping.url), Ink::Accent.bold()),
                Line::default(),
                muted(&format!("Requests go on to {}, unchanged.", tapping.upstream)),
                muted(
                    &Some(tapping.other_requests)
                        .filter(|count| *count > 0)
                        .map(|count| format!("{} passed to other endpoints.", figures::count(count, "request")))
                        .unwrap_or_default(),
                ),
            ],
            Source::File(reading) if reading.progress != Progress::CaughtUp => vec![muted("Waiting for input…")],
            Source::File(reading) if reading.replay.is_some() => {
                vec![muted(&format!("The start of the replay. {} plays or pauses.", key(Action::Pause)))]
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

    fn draw_sidebar(&self, canvas: &mut Canvas, side: Rect, summary: Rect) {
        let conversation = self.session.conversation();
        let is_reading = self.focus != Focus::Composer && !self.pane.selects_last();
        let sidebar = Sidebar {
            session: &self.session,
            chat: self.source.chatting().map(|chatting| &chatting.chat),
            leaf: self.pane.rows.leaf,
            chosen: self.pane.selected().filter(|_| is_reading).map(|row| conversation[row].turn),
            now: self.source.scene(&self.session, self.now).now,
        };
        if side.is_empty() {
            return canvas.text(summary, vec![sidebar.one_line(summary.width.into())]);
        }
        let inner = Rect { x: side.x + 2, width: side.width.saturating_sub(3), ..side };
        canvas.rule(side);
        canvas.text(inner, sidebar.lines(inner.width.into(), inner.height.into()));
    }

    fn draw_detail(&mut self, canvas: &mut Canvas, area: Rect) {
        let Some(detail) = &mut self.detail else { return };
        let inside = canvas::inside(area);
        let (lines, cursor, has_more) =
            detail.view(&self.session, self.pane.selected(), inside.width.into(), inside.height.into());
        let labels = Labels {
            title: detail.tabs(),
            foot: Line::new(if has_more { "↓ more" } else { "" }, Ink::Muted),
            ..Labels::default()
        };
        canvas.frame(area, if self.focus == Focus::Details { Ink::Accent } else { Ink::Faint }, labels);
        canvas.text(inside, lines);
        cursor.into_iter().for_each(|cursor| canvas.highlight(inside, cursor));
    }

    fn draw_overlays(&mut self, canvas: &mut Canvas, area: Rect) {
        let scene = self.source.scene(&self.session, self.now);
        let runs = self.source.chatting().map_or(&[][..], |chatting| chatting.chat.runs());
        for overlay in &mut self.overlays {
            canvas.cursor = None;
            match overlay {
                Overlay::Picker(picker) => picker.draw(canvas, area),
                Overlay::Question(question) => question.draw(canvas, area),
                Overlay::Page(page) => page.draw(canvas, area, self.session.catalog(), &self.keymap),
                Overlay::Library(library) => library.draw(canvas, area),
                Overlay::Comparison(comparison) => {
                    let below_header = Rect { y: area.y + 1, ..area }.intersection(area);
                    comparison.draw(canvas, below_header, scene, |turn| {
                        runs.iter().any(|run| run.turn == self.session.conversation()[turn].key)
                    });
                }
            }
        }
    }

    /// The most useful keys of the moment, as many as fit. The last one always does.
    fn hints(&self, width: usize) -> Line {
        use Action::*;
        let (is_chat, can_go_back) =
            (self.source.chatting().is_some(), !self.outer_panes.is_empty() || self.pane.search.is_some());
        let has_failed = self
            .pane
            .rows
            .list
            .last()
            .is_some_and(|&last| crate::render::rows::is_error(self.session.conversation(), last));
        let stop = self.is_busy().then_some((Back, "stop"));
        let hints: Vec<_> = match (self.overlays.last(), self.focus) {
            (Some(Overlay::Comparison(_)), _) => vec![
                Some((NextBranch, "choose")),
                Some((Down, "scroll")),
                Some((Enter, "go on from it")),
                stop.or(Some((Back, "keep the old answer"))),
            ],
            (Some(_), _) => Vec::new(),
            (_, self::Focus::Composer) => vec![
                stop.or(has_failed.then_some((Retry, "/retry"))),
                Some((Send, if self.is_busy() { "queue" } else { "send" })),
                Some((Focus, "blocks")),
                Some((Set(Setting::Advisor), "advisor")),
                Some((Palette, "commands")),
                Some((NextAdvisorCache, "advisor cache")),
                Some((NextCache, "cache")),
                Some((Set(Setting::Model), "model")),
                Some((Help, "help")),
            ],
            (_, self::Focus::Details) => [
                (NextTab, "tab"),
                (Down, "scroll"),
                (Fold, "fold"),
                (NextBlock, "next block"),
                (Copy, "copy"),
                (CopyCurl, "curl"),
                (Back, "close"),
            ]
            .map(Some)
            .into(),
            _ if self.source.replay().is_some() => [
                (Pause, "pause"),
                (Faster, "faster"),
                (SeekForward, "seek"),
                (StepEvent, "event"),
                (StepBlock, "block"),
                (StepTurn, "turn"),
                (SkipIdle, "idle gaps"),
                (Quit, "quit"),
                (Help, "help"),
            ]
            .map(Some)
            .into(),
            _ => {
                let first = stop.or(can_go_back.then_some((Back, "back"))).or(is_chat.then_some((Focus, "type")));
                let last = if is_chat { (Edit, "edit") } else { (Continue, "continue") };
                let rest = [
                    (Down, "move"),
                    (Fold, "fold"),
                    (Enter, "details"),
                    (Copy, "copy"),
                    (CopyCode, "code"),
                    (Search, "search"),
                    (NextAdvice, "advice"),
                    (Cost, "cost"),
                    (Outline, "outline"),
                    last,
                    (Quit, "quit"),
                    (Help, "help"),
                ];
                [first, self.pane.search.as_ref().map(|_| (NextMatch, "next"))]
                    .into_iter()
                    .chain(rest.map(Some))
                    .collect()
            }
        };
        let usable = |action| {
            let mut keys = self.keymap.keys(action).filter(|key| {
                self.focus != self::Focus::Composer || key.character().is_none() || !self.overlays.is_empty()
            });
            let first = keys.next();
            if self.focus == self::Focus::Composer {
                first
            } else {
                first.into_iter().chain(keys).find(|key| key.character().is_some()).or(first)
            }
        };
        let hint = |(action, label): (Action, &str)| {
            Some(Line::new(usable(action)?.to_string(), Ink::Text).and(format!(" {label}   "), Ink::Muted))
        };
        let mut hints: Vec<_> = hints.into_iter().flatten().filter_map(hint).collect();
        while hints.len() > 1 && hints.iter().map(Line::width).sum::<usize>() > width + 3 {
            hints.remove(hints.len() - 2);
        }
        let line = hints.iter().fold(Line::default(), Line::then);
        line.trimmed()
    }
}
