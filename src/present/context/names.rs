//! What to call the parts of a context, and their colours.

use crate::analysis::context::{Category, Group, Grouping, PartKind, PartSubject};
use crate::text::ThemeColor;
use crate::text::paths::relative_to;

/// A row's name: what it is, and what it is about.
pub struct Name {
    pub title: String,
    pub subject: String,
    /// It ends in a path, whose end says more than its start.
    pub is_path: bool,
}

impl Name {
    pub fn to_label(&self) -> String {
        match self.subject.as_str() {
            "" => self.title.clone(),
            subject => format!("{}: {subject}", self.title),
        }
    }
}

/// Paths in `project` are given relative to it.
pub fn part_name(kind: PartKind, subject: &PartSubject, project: Option<&str>) -> Name {
    let title = match (kind, subject.tool.as_deref()) {
        (PartKind::ToolUse, Some(tool)) => format!("{tool} call"),
        (PartKind::ToolResult, Some(tool)) => tool.into(),
        (kind, _) => kind_name(kind).into(),
    };

    let about = subject.file.as_deref().unwrap_or(&subject.text);
    Name {
        title,
        subject: relative_to(project, about),
        is_path: subject.file.is_some(),
    }
}

pub fn group_name(group: &Group, grouping: Grouping, project: Option<&str>) -> Name {
    let costliest = &group.costliest;
    if grouping == Grouping::Part {
        return part_name(costliest.kind, &costliest.subject, project);
    }

    let title = match grouping.name_in(&costliest.subject) {
        Some(name) => relative_to(project, name),
        None => kind_name(costliest.kind).into(),
    };
    Name {
        title,
        subject: String::new(),
        is_path: grouping == Grouping::File,
    }
}

pub fn kind_name(kind: PartKind) -> &'static str {
    match kind {
        PartKind::Preamble => "Preamble",
        PartKind::EarlierHistory => "History before this log",
        PartKind::Prompt => "Prompt",
        PartKind::Attachment => "Attachment",
        PartKind::Reminder => "Reminder",
        PartKind::Summary => "Summary",
        PartKind::Text => "Answer",
        PartKind::Thinking => "Thinking",
        PartKind::ToolUse => "Tool call",
        PartKind::ToolResult => "Tool result",
        PartKind::Advice => "Advice",
        PartKind::AdvisorInstructions => "Advisor's instructions",
        PartKind::SubAgent => "Sub-agent",
        PartKind::SideRequest => "Side request",
        PartKind::SearchFees => "Web search fees",
        PartKind::Remainder => "Only in totals",
        PartKind::Unexplained => "Unexplained",
    }
}

pub fn category_name(category: Category) -> &'static str {
    match category {
        Category::Preamble => "preamble",
        Category::EarlierHistory => "earlier history",
        Category::Prompts => "prompts",
        Category::Output => "output",
        Category::ToolResults => "tool results",
        Category::Advice => "advice",
        Category::SubAgents => "sub-agents",
        Category::Other => "other",
    }
}

pub fn category_color(category: Category) -> ThemeColor {
    match category {
        Category::Preamble => ThemeColor::Comment,
        Category::EarlierHistory => ThemeColor::Good,
        Category::Prompts => ThemeColor::Chart,
        Category::Output => ThemeColor::Executor,
        Category::ToolResults => ThemeColor::Tool,
        Category::Advice => ThemeColor::Advisor,
        Category::SubAgents => ThemeColor::Keyword,
        Category::Other => ThemeColor::Faint,
    }
}
