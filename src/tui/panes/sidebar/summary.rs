//! The sidebar in one line, for a narrow screen.

use super::source::SidebarSource;
use crate::present::{muted, strong};
use crate::text::{Line, ThemeColor, figures};

pub fn line(source: &SidebarSource, width: usize) -> Line {
    let mut line = strong(source.session().ledger.total().headline());
    let facts = [advisor_calls(source), budget(source), context(source)];
    for fact in facts.iter().flatten() {
        line = line.and(" ─ ", ThemeColor::Faint).then(fact);
    }

    let models = models(source).clipped(width.saturating_sub(line.width() + 1));
    line.ruled(&models, width)
}

fn advisor_calls(source: &SidebarSource) -> Option<Line> {
    let total = source.session().ledger.total();
    if total.advisor_calls <= 0 {
        return None;
    }

    let mut text = format!("◆ {}", figures::count(total.advisor_calls, "call"));
    if let Some(most) = source.chat.and_then(|chat| chat.settings.max_advisor_calls) {
        text += &format!(" of {most}");
    }
    if !total.advisor().usd.is_zero() {
        text += &format!(" {}", total.advisor());
    }
    Some(Line::new(text, ThemeColor::Advisor))
}

fn budget(source: &SidebarSource) -> Option<Line> {
    let budget = source.chat?.settings.budget?;
    Some(muted(format!("budget ${budget}")))
}

fn context(source: &SidebarSource) -> Option<Line> {
    let context = source.context_use()?;
    let text = format!("context {}", figures::tokens(context.tokens));

    if context.is_nearly_full() {
        Some(Line::new(text + " nearly full", ThemeColor::Warning))
    } else {
        Some(muted(text))
    }
}

fn models(source: &SidebarSource) -> Line {
    let Some(chat) = source.chat else {
        return Line::default();
    };
    let catalog = source.session().catalog();

    let executor = catalog.short(&chat.settings.model);
    let mut line = Line::new(executor, ThemeColor::Executor);
    if let Some(advisor) = chat.settings.advisor_model(catalog) {
        let advisor = catalog.short(&advisor);
        line.push(&format!(" + {advisor}"), ThemeColor::Advisor);
    }
    line
}
