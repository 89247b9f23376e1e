//! The block in full, under a line of facts about it.

use std::io;

use crate::present::view::{self, Look, View};
use crate::present::{captions, rows};
use crate::text::{Form, Section, SplitText, ThemeColor, figures};
use crate::tui::panes::detail::tab::{Selection, Tab, TabContent};

pub const TAB: Tab = Tab {
    name: "Block",
    follows_growth: true,
    make,
};

fn make(selection: &Selection) -> io::Result<Option<TabContent>> {
    let store = &selection.transcript.store;
    let view = view::describe(selection.conversation(), store, selection.row);

    let color = if view.look == Look::Advisor {
        ThemeColor::Advisor
    } else {
        ThemeColor::Muted
    };
    let facts = facts(selection, &view).join(" · ");

    let mut sections = vec![Section::new(Form::Plain(color), facts)];
    sections.extend(view.sections);
    Ok(Some(TabContent::Text {
        split: SplitText::new(sections).into(),
        source: None,
    }))
}

fn facts(selection: &Selection, view: &View) -> Vec<String> {
    let conversation = selection.conversation();
    let row = selection.row;
    let entry = &conversation[row];

    let mut facts = Vec::new();
    if view.title.is_empty() {
        facts.push(entry.role.to_string());
    } else {
        facts.push(view.title.clone());
    }

    if view.look == Look::Advisor {
        let catalog = selection.catalog;
        facts.extend(captions::consultation(catalog, conversation, row, None));
    } else if view.look != Look::Thinking {
        facts.push(view.subject.clone());
        facts.push(view.outcome.clone());
    }

    facts.push(figures::bytes(rows::size(conversation, row)));
    if let Some(at) = entry.at() {
        facts.push(figures::local_time(at, "%Y-%m-%d %H:%M:%S"));
    }
    if entry.line > 0 {
        facts.push(format!("line {}", entry.line));
    }

    facts.retain(|fact| !fact.is_empty());
    facts
}
