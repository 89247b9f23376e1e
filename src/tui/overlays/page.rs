//! An overlay that is a long text to scroll through.

use ratatui::layout::Rect;

use crate::present::note;
use crate::text::Line;
use crate::tui::actions::{Action, AppAction, ViewerAction};
use crate::tui::component::{Context, Overlay, Reply};
use crate::tui::input::Input;
use crate::tui::jobs::{JobHandle, Jobs, take_result};
use crate::tui::keys::Keymap;
use crate::tui::motion::Motion;
use crate::tui::widgets::canvas::{self, Border, Canvas};
use crate::tui::widgets::pager::Pager;

const WIDTH: u16 = 124;

/// What a page shows.
pub trait PageText {
    fn lines(&self, context: &Context, width: usize) -> Vec<Line>;
}

enum PageAction {
    Scroll(Motion),
    Close,
}

impl PageAction {
    fn of_input(input: &Input, keymap: &Keymap) -> Option<Self> {
        if let Input::Wheel(_, motion) = input {
            return Some(Self::Scroll(*motion));
        }

        match keymap.reading_action(input.key()?)? {
            Action::Viewer(ViewerAction::Move(motion)) => Some(Self::Scroll(motion)),
            Action::Viewer(ViewerAction::Fold) => Some(Self::Scroll(Motion::Pages(1))),
            Action::Viewer(ViewerAction::Enter)
            | Action::App(AppAction::Quit)
            | Action::Show(_) => Some(Self::Close),
            _ => None,
        }
    }
}

/// A titled text, which may still be being worked out.
pub struct Page<T: Send + 'static> {
    title: &'static str,
    text: Option<T>,
    job: Option<JobHandle<T>>,
    /// For freeing a text that a job made.
    jobs: Option<Jobs>,
    pager: Pager,
    /// The width that the pager's lines were made for.
    laid_out_at: Option<usize>,
    line_count: usize,
}

impl<T: Send + 'static> Page<T> {
    pub fn new(title: &'static str, text: T) -> Self {
        let mut page = Self::empty(title);
        page.text = Some(text);
        page
    }

    /// A page whose text is the result of a job.
    pub fn awaiting(title: &'static str, job: JobHandle<T>) -> Self {
        let mut page = Self::empty(title);
        page.job = Some(job);
        page
    }

    fn empty(title: &'static str) -> Self {
        Self {
            title,
            text: None,
            job: None,
            jobs: None,
            pager: Pager::default(),
            laid_out_at: None,
            line_count: 0,
        }
    }
}

impl<T: PageText + Send + 'static> Overlay for Page<T> {
    fn on_input(&mut self, input: &Input, context: &mut Context) -> Reply {
        match PageAction::of_input(input, context.keymap) {
            Some(PageAction::Scroll(motion)) => self.pager.scroll(motion),
            Some(PageAction::Close) => return Reply::Close,
            None => {}
        }
        Reply::Stay
    }

    fn poll(&mut self, context: &Context) {
        if let Some(text) = take_result(&mut self.job) {
            self.text = Some(text);
            self.jobs = Some(context.jobs.clone());
            self.laid_out_at = None;
        }
    }

    fn draw(&mut self, canvas: &mut Canvas, screen: Rect, context: &Context) {
        let width = canvas::width(canvas::inside(canvas::centred(
            screen,
            WIDTH,
            screen.height,
        )));

        if self.laid_out_at != Some(width) {
            let lines = match &self.text {
                Some(text) => text.lines(context, width),
                None => note("Adding up…", width),
            };
            self.laid_out_at = Some(width);
            self.line_count = lines.len();
            self.pager.set_lines(lines);
        }

        let height = (self.line_count + 2).min(canvas::height(screen));
        let area = canvas::centred(screen, WIDTH, height as u16);
        let inside = canvas::inside(area);

        let viewport = self.pager.view(width, canvas::height(inside));
        let foot = if viewport.has_more_below {
            "↓ more · esc close"
        } else {
            "esc close"
        };
        canvas.border(area, Border::titled(self.title, foot));
        canvas.text(inside, viewport.lines);
    }
}

impl<T: Send + 'static> Drop for Page<T> {
    fn drop(&mut self) {
        // After a job on a huge log, the first large free has the allocator tidy up all of its heap.
        if let Some(jobs) = &self.jobs {
            jobs.discard(self.text.take());
        }
    }
}
