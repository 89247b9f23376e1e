//! `/tool`: the tools to turn on and off, with each MCP server's state, tools and log.

use std::time::Duration;

use crossterm::event::KeyCode;
use ratatui::layout::Rect;

use crate::config::{Setting, Settings};
use crate::present::tools::{ToolChoice, ToolChoices, log_lines};
use crate::present::{muted, note};
use crate::text::{Face, Line, ThemeColor, figures};
use crate::tools::mcp::{Servers, State, Status};
use crate::tui::actions::Action;
use crate::tui::component::{Context, Overlay, Reply, Request};
use crate::tui::input::Input;
use crate::tui::motion::Motion;
use crate::tui::widgets::canvas::{self, Border, Canvas};
use crate::tui::widgets::field::{self, Field};
use crate::tui::widgets::list::{ListAction, ListCursor, fuzzy};
use crate::tui::widgets::pager::Pager;

const WIDTH: u16 = 116;
const HEIGHT_WITH_SERVERS: u16 = 36;
/// The border, the field, and the gaps round the list.
const EDGE_ROWS: u16 = 5;
/// Servers change unasked, so the box is drawn again this often while one is on.
const REFRESH: Duration = Duration::from_millis(250);

const HOW_TO_ADD: &str =
    "An MCP server is a table [mcp.NAME] in the config. `counsel config` has an example.";

/// What is shown of the server at the cursor.
#[derive(Clone, Copy, PartialEq)]
enum Tab {
    Tools,
    Log,
}

enum PanelAction {
    List(ListAction),
    NextTab,
    Scroll(Motion),
    Restart,
}

impl PanelAction {
    fn of_input(input: &Input) -> Self {
        let Some(key) = input.key() else {
            return Self::List(ListAction::of_input(input));
        };
        match (key.code, key.control()) {
            (KeyCode::Tab, _) => Self::NextTab,
            (KeyCode::PageDown, _) => Self::Scroll(Motion::Pages(1)),
            (KeyCode::PageUp, _) => Self::Scroll(Motion::Pages(-1)),
            (_, Some('r')) => Self::Restart,
            _ => Self::List(ListAction::of_input(input)),
        }
    }
}

/// The list above, and the details of its chosen row below.
pub struct ToolPanel {
    settings: Settings,
    servers: Servers,
    names: Vec<String>,
    /// The indexes of the names that match what is typed, best first.
    shown: Vec<usize>,
    field: Field,
    cursor: ListCursor,
    /// `None` until the user has chosen one for this row.
    tab: Option<Tab>,
    details: Pager,
    /// Whether the log keeps its last line in view.
    follows_log: bool,
}

impl ToolPanel {
    pub fn open(settings: &Settings, servers: &Servers, context: &Context) -> Self {
        let resources = &context.session.resources;
        let names = settings.tool_choices(resources);

        // A server that is on is what there is most to see of.
        let first = settings.servers(resources).next();
        let first = first.or(settings.tools.first().map(String::as_str));
        let mut cursor = ListCursor::default();
        cursor.select(
            names
                .iter()
                .position(|name| first == Some(name))
                .unwrap_or(0),
        );

        Self {
            settings: settings.clone(),
            servers: servers.clone(),
            shown: (0..names.len()).collect(),
            names,
            field: Field::default(),
            cursor,
            tab: None,
            details: Pager::default(),
            follows_log: true,
        }
    }

    fn chosen(&self) -> Option<usize> {
        self.shown.get(self.cursor.index()).copied()
    }

    fn chosen_name(&self) -> Option<&str> {
        Some(&self.names[self.chosen()?])
    }

    /// A server that is in trouble shows its log first.
    fn tab_for(&self, status: &Status) -> Tab {
        self.tab.unwrap_or(match status.state {
            State::Ready => Tab::Tools,
            State::Starting | State::Failed | State::Stopped => Tab::Log,
        })
    }

    fn show_tab(&mut self, tab: Option<Tab>) {
        self.tab = tab;
        self.details = Pager::default();
        self.follows_log = true;
    }

    fn update_list(&mut self, action: ListAction, input: &Input) -> Reply {
        let before = self.chosen();
        match action {
            ListAction::Choose => {
                return match self.chosen_name() {
                    Some(name) => {
                        Reply::Finish(Request::Perform(Action::Set(Setting::Tool).with(name)))
                    }
                    None => Reply::Close,
                };
            }
            ListAction::Click(at) => {
                self.cursor.click(at, self.shown.len());
            }
            ListAction::Move(motion) => self.cursor.apply(motion, self.shown.len()),
            ListAction::Narrow => {
                if self.field.edit(input) {
                    let names = self.names.iter().map(String::as_str);
                    self.shown = fuzzy(self.field.text().trim(), names);
                    self.cursor.select(0);
                }
            }
        }

        if self.chosen() != before {
            self.show_tab(None);
        }
        Reply::Stay
    }

    fn draw_list(&mut self, canvas: &mut Canvas, area: Rect, choices: &[ToolChoice]) {
        let name_width = self.names.iter().map(String::len).max().unwrap_or(0);
        let width = canvas::width(area);

        self.cursor.draw(canvas, area, self.shown.len(), |row| {
            let choice = &choices[self.shown[row]];
            let tick = if choice.is_on { "✓ " } else { "  " };
            Line::new(tick, ThemeColor::Good)
                .and(format!("{:name_width$}  ", choice.name), ThemeColor::Text)
                .then(&choice.state().padded("starting".len()))
                .and(format!("{:>7}  ", choice.token_figure()), ThemeColor::Text)
                .then(&muted(&choice.summary))
                .clipped(width)
        });
        if self.shown.is_empty() {
            canvas.line(area, muted("  Nothing matches. Backspace widens the list."));
        }
    }

    fn draw_server(
        &mut self,
        canvas: &mut Canvas,
        area: Rect,
        choice: &ToolChoice,
        context: &Context,
    ) {
        let width = canvas::width(area);
        let mut head = choice.headline().wrapped(width);
        let Some(status) = &choice.status else {
            if choice.is_server {
                head.extend(note(
                    "Its tools and their tokens show once it is on.",
                    width,
                ));
            }
            canvas.text(area, head);
            return;
        };

        let tab = self.tab_for(status);
        head.truncate(canvas::height(area) / 3 + 1);
        let body = canvas::rows_from(area, head.len() + 1);
        self.details.set_lines(match tab {
            Tab::Tools => self.choices(context).tool_lines(status, width),
            Tab::Log => log_lines(status, width),
        });

        let mut viewport = self.details.view(width, canvas::height(body));
        if tab == Tab::Log && self.follows_log {
            self.details.scroll(Motion::End);
            viewport = self.details.view(width, canvas::height(body));
        }
        self.follows_log = !viewport.has_more_below || tab == Tab::Tools;

        let more = if viewport.has_more_below {
            "↓ more: page down"
        } else {
            ""
        };
        head.push(tab_bar(tab, status).spread(&muted(more), width));
        canvas.text(area, head);
        canvas.text(body, viewport.lines);
    }

    fn choices<'a>(&'a self, context: &'a Context) -> ToolChoices<'a> {
        ToolChoices {
            settings: &self.settings,
            resources: &context.session.resources,
            servers: &self.servers,
        }
    }
}

fn tab_bar(shown: Tab, status: &Status) -> Line {
    let log = format!(" Log ({}) ", status.log.len());

    let mut bar = Line::default();
    for (tab, title) in [(Tab::Tools, " Tools "), (Tab::Log, &log)] {
        if tab == shown {
            bar.push(title, ThemeColor::Accent.with(Face::REVERSED | Face::BOLD));
        } else {
            bar.push(title, ThemeColor::Muted);
        }
    }
    bar
}

fn border(choices: &[ToolChoice], chosen: Option<&ToolChoice>) -> Border {
    let keys = match chosen {
        Some(choice) if choice.status.is_some() => {
            "enter turn off · tab tools, log · ctrl+r restart · esc close"
        }
        Some(choice) if choice.is_on => "enter turn off · esc close",
        _ => "enter turn on · esc close",
    };

    let turned_on = choices.iter().filter(|choice| choice.is_on);
    let tokens: u64 = turned_on.filter_map(|choice| choice.tokens).sum();
    let mut border = Border::titled("Tools", keys);
    if tokens > 0 {
        let tokens = figures::tokens(tokens);
        border.corner = muted(format!("~{tokens} tokens in every request"));
    }
    border
}

impl Overlay for ToolPanel {
    fn on_input(&mut self, input: &Input, _: &mut Context) -> Reply {
        match PanelAction::of_input(input) {
            PanelAction::List(action) => return self.update_list(action, input),
            PanelAction::NextTab => {
                let status = self
                    .chosen_name()
                    .and_then(|name| self.servers.status(name));
                self.show_tab(status.map(|status| match self.tab_for(&status) {
                    Tab::Tools => Tab::Log,
                    Tab::Log => Tab::Tools,
                }));
            }
            PanelAction::Scroll(motion) => {
                self.follows_log = false;
                self.details.scroll(motion);
            }
            PanelAction::Restart => {
                if let Some(name) = self.chosen_name() {
                    self.servers.restart(name);
                }
            }
        }
        Reply::Stay
    }

    fn next_tick(&self) -> Option<Duration> {
        (!self.servers.states().is_empty()).then_some(REFRESH)
    }

    fn draw(&mut self, canvas: &mut Canvas, screen: Rect, context: &Context) {
        let choices = self.choices(context).all();
        let chosen = self.chosen().map(|index| &choices[index]);

        let rows = choices.len().min(usize::from(HEIGHT_WITH_SERVERS)) as u16;
        let is_any_running = choices.iter().any(|choice| choice.status.is_some());
        let height = if is_any_running {
            HEIGHT_WITH_SERVERS
        } else {
            rows + EDGE_ROWS + 3
        };
        let area = canvas::centred(screen, WIDTH, height);
        canvas.border(area, border(&choices, chosen));

        let inside = canvas::inside(area);
        let field_row = canvas::row(inside, 0);
        self.field
            .draw(canvas, field_row, field::MARKER, "type to narrow");

        let mut list = canvas::rows_from(inside, 2);
        let most_rows = if is_any_running {
            list.height.div_ceil(3)
        } else {
            list.height
        };
        list.height = rows.min(most_rows);
        self.draw_list(canvas, list, &choices);
        if self.cursor.has_more(self.shown.len()) {
            canvas.line(
                canvas::row(inside, canvas::height(list) + 2),
                muted("  ↓ more"),
            );
        }

        let details = canvas::rows_from(inside, canvas::height(list) + 3);
        if context.session.resources.servers.is_empty() {
            canvas.text(details, note(HOW_TO_ADD, canvas::width(details)));
        } else if let Some(choice) = chosen {
            self.draw_server(canvas, details, choice, context);
        }
    }
}
