//! The names of the views, at the top of Home.

use strum::VariantArray;

use crate::present::muted;
use crate::text::{Line, ThemeColor};
use crate::tui::motion::Direction;

const NAME: &str = "counsel   ";
const GAP: usize = 3;

/// One of the four views of Home.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display, VariantArray)]
pub enum View {
    Conversations,
    Spending,
    Advisor,
    Cache,
}

impl View {
    pub fn beside(self, direction: Direction) -> Self {
        Self::VARIANTS[direction.cycle(self as usize, Self::VARIANTS.len())]
    }

    /// The view whose name is at this cell of the header.
    pub fn at(x: usize) -> Option<Self> {
        let mut views = Self::VARIANTS.iter().copied();
        views.find(|view| (view.start()..view.start() + view.width()).contains(&x))
    }

    fn width(self) -> usize {
        self.to_string().len()
    }

    fn start(self) -> usize {
        let before = &Self::VARIANTS[..self as usize];
        NAME.len() + before.iter().map(|view| view.width() + GAP).sum::<usize>()
    }
}

/// The names, and a rule that is heavy under the current one. Of `facts`, as many show as fit.
pub fn lines(current: View, facts: &[Line], width: usize) -> Vec<Line> {
    let mut names = Line::new(NAME, ThemeColor::Accent.bold());
    for &view in View::VARIANTS {
        let style = if view == current {
            ThemeColor::Text.bold()
        } else {
            ThemeColor::Muted.into()
        };
        names = names.padded(view.start()).and(view.to_string(), style);
    }

    let room = width.saturating_sub(names.width() + GAP);
    let mut shown = Line::default();
    for fact in facts {
        let dot = muted(if shown.is_empty() { "" } else { " · " });
        if shown.width() + dot.width() + fact.width() > room {
            break;
        }
        shown = shown.then(&dot).then(fact);
    }

    let rule = Line::rule(current.start()).and("━".repeat(current.width()), ThemeColor::Accent);
    vec![names.spread(&shown, width), rule.ruled_to(width)]
}
