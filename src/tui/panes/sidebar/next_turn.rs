//! The settings and limits that a chat's next turn will run under.

use super::source::SidebarSource;
use crate::catalog::Caching;
use crate::chat::{Spent, advisor_calls_left};
use crate::config::{Setting, Settings};
use crate::present::{heading, muted, plain};
use crate::session::Session;
use crate::text::{Line, ThemeColor};

pub const LABEL_WIDTH: usize = 10;

/// These have a row only while they differ from their defaults.
const OPTIONAL: [Setting; 5] = [
    Setting::Effort,
    Setting::Thinking,
    Setting::Guidance,
    Setting::Tool,
    Setting::System,
];

/// The settings and limits of a chat's next turn. Empty outside a chat.
pub fn lines(source: &SidebarSource, width: usize) -> Vec<Line> {
    let Some(chat) = source.chat else {
        return Vec::new();
    };
    let settings = &chat.settings;
    let session = source.session();

    let executor = session.catalog().short(&settings.model);
    let executor = row("executor", Line::new(executor, ThemeColor::Executor));
    let mut lines = vec![
        heading("Next turn", width),
        with_cache(executor, settings.cache, width),
        advisor(settings, session, width),
    ];

    let defaults = Settings::default();
    for setting in OPTIONAL {
        let value = settings.get(setting);
        if value != defaults.get(setting) {
            let start: String = value.chars().take(width).collect();
            lines.push(row(setting.into(), plain(start)).clipped(width));
        }
    }

    if chat.must_consult {
        let asked = Line::new("the advisor is asked", ThemeColor::Advisor);
        lines.push(row("consult", asked));
    }

    lines.extend(limits(settings, session));
    lines
}

/// A label and a value, as several sections have them.
pub fn row(label: &str, value: Line) -> Line {
    muted(label).padded(LABEL_WIDTH).then(&value)
}

fn with_cache(row: Line, caching: Caching, width: usize) -> Line {
    row.spread(&muted(format!("cache {caching:<3}")), width)
}

fn advisor(settings: &Settings, session: &Session, width: usize) -> Line {
    let catalog = session.catalog();
    let Some(model) = settings.advisor_model(catalog) else {
        return row("advisor", plain("off"));
    };
    if advisor_calls_left(settings, session) == Some(0) {
        return row(
            "advisor",
            Line::new("off: cap reached", ThemeColor::Warning),
        );
    }

    let model = Line::new(catalog.short(&model), ThemeColor::Advisor);
    with_cache(row("advisor", model), settings.advisor_cache, width)
}

fn limits(settings: &Settings, session: &Session) -> Vec<Line> {
    let spent = Spent::in_session(session);
    let mut lines = Vec::new();

    if let Some(most) = settings.max_advisor_calls {
        let is_reached = advisor_calls_left(settings, session) == Some(0);
        let calls = format!("{} of {most}", spent.advisor_calls);
        lines.push(row("calls", Line::new(calls, limit_color(is_reached))));
    }

    if let Some(budget) = settings.budget {
        let is_reached = spent.amount.usd >= budget;
        let dollars = format!("{} of ${budget}", spent.amount);
        lines.push(row("budget", Line::new(dollars, limit_color(is_reached))));
    }
    lines
}

fn limit_color(is_reached: bool) -> ThemeColor {
    if is_reached {
        ThemeColor::Warning
    } else {
        ThemeColor::Text
    }
}
