//! Where each pane goes.

use ratatui::layout::Rect;

use crate::chat::Chat;
use crate::text::Line;
use crate::timestamp::Timestamp;
use crate::tui::panes::header::Heading;
use crate::tui::panes::sidebar;
use crate::tui::widgets::canvas::{split_off_bottom, split_off_right};

/// The least width at which each pane stands beside the transcript.
const SIDEBAR_FROM: u16 = 100;
const DETAIL_FROM: u16 = 116;
const BOTH_FROM: u16 = 180;
/// On a taller screen, a blank line follows the header.
const SHORT_SCREEN: u16 = 16;

/// The parts of the terminal, as a screen is given them.
#[derive(Clone, Copy)]
pub struct Regions {
    pub whole: Rect,
    /// All but the foot.
    pub body: Rect,
    /// For the hints or a message.
    pub foot: Rect,
    /// False if the next key will not answer this frame: an overlay gets it, or it has been
    /// pressed already.
    pub has_keys: bool,
}

/// What a screen adds to its viewer in one frame.
#[derive(Default)]
pub struct Surroundings<'a> {
    pub heading: Heading,
    /// Shown while there are no rows.
    pub empty_state: Vec<Line>,
    /// An error that stays on screen for as long as it lasts.
    pub trouble: Option<&'a str>,
    /// The time to show running timers at, if any run.
    pub clock: Option<Timestamp>,
    /// Whether more rows may arrive at any moment.
    pub is_live: bool,
    /// Whether a file is still being read for the first time.
    pub is_loading: bool,
    pub chat: Option<&'a Chat>,
    /// The rows to leave at the bottom for the composer, or for a replay's timeline.
    pub dock_height: u16,
}

/// What has to be fitted in.
pub struct Needs {
    pub has_detail: bool,
    pub is_plain: bool,
    pub trouble_height: u16,
    pub dock_height: u16,
}

/// Where the panes are. One that is not shown has an empty area.
#[derive(Clone, Copy, Default)]
pub struct Areas {
    pub header: Rect,
    pub transcript: Rect,
    pub scrollbar: Rect,
    pub detail: Rect,
    pub sidebar: Rect,
    pub trouble: Rect,
    /// The sidebar in one line.
    pub summary: Rect,
    pub dock: Rect,
    /// Between the header and the dock, to the left of the sidebar.
    pub above_dock: Rect,
}

impl Areas {
    /// Divides the body among the panes. The sidebar and the details sit beside the transcript if they fit.
    pub fn new(regions: Regions, needs: &Needs) -> Self {
        let screen = regions.whole;
        let sidebar_from = if needs.has_detail {
            BOTH_FROM
        } else {
            SIDEBAR_FROM
        };
        let has_sidebar = !needs.is_plain && screen.width >= sidebar_from;

        let [rest, dock] = split_off_bottom(regions.body, needs.dock_height);
        let [rest, summary] = split_off_bottom(rest, u16::from(!has_sidebar));
        let [panes, trouble] = split_off_bottom(rest, needs.trouble_height);

        let sidebar_width = if has_sidebar {
            sidebar::width_on(screen)
        } else {
            0
        };
        let [left, sidebar] = split_off_right(panes, sidebar_width);

        let header_height = if screen.height > SHORT_SCREEN { 2 } else { 1 };
        let [header, main] = split_off_bottom(left, left.height.saturating_sub(header_height));

        let [mut transcript, detail] = if !needs.has_detail {
            [main, Rect::ZERO]
        } else if screen.width >= DETAIL_FROM {
            split_off_right(main, main.width / 2)
        } else {
            [main, main]
        };

        // Next to the sidebar, the scrollbar's track takes the place of the rule between them.
        if has_sidebar && !needs.has_detail {
            transcript.width += 1;
        }
        let scrollbar_width = u16::from(!needs.is_plain);
        let [transcript, scrollbar] = split_off_right(transcript, scrollbar_width);

        Self {
            header,
            transcript,
            scrollbar,
            detail,
            sidebar,
            trouble,
            summary,
            dock,
            above_dock: main.union(summary),
        }
    }
}
