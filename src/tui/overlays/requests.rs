//! The list of a transcript's requests, and keeping one as a task.

use anyhow::{Result, ensure};
use ratatui::layout::Rect;

use super::ask::Ask;
use super::listing::OverlayListing;
use super::resend::{self, selected_request};
use crate::chat::resend::request_number;
use crate::model::ExchangeId;
use crate::present::muted;
use crate::present::requests::RequestTable;
use crate::text::figures;
use crate::tui::actions::{Action, AppAction, ViewerAction};
use crate::tui::component::{Context, Overlay, Place, Reply, Request, Task};
use crate::tui::input::Input;
use crate::tui::keys::Keymap;
use crate::tui::motion::Motion;
use crate::tui::widgets::canvas::{self, Border, Canvas};
use crate::tui::widgets::dialog::Dialog;
use crate::tui::widgets::list::ListCursor;

pub const LISTING: OverlayListing = OverlayListing {
    name: "requests",
    has_slash_command: true,
    keys: "L",
    help: "List the requests, with their status, tokens, cost and time",
    open,
};

pub const ADD_TASK: OverlayListing = OverlayListing {
    name: "add-task",
    has_slash_command: true,
    keys: "A",
    help: "Add the selected request to a file of tasks for `counsel compare`",
    open: |context, place| Ok(task_dialog(context, selected_request(context, place)?)),
};

const WIDTH: u16 = 140;
/// The border and the headings.
const FRAME_HEIGHT: usize = 3;

enum ListAction {
    Move(Motion),
    GoToRequest,
    Resend,
    AddTask,
    Close,
}

impl ListAction {
    fn of_input(input: &Input, keymap: &Keymap) -> Option<Self> {
        if let Input::Wheel(_, motion) = input {
            return Some(Self::Move(*motion));
        }

        match keymap.reading_action(input.key()?)? {
            Action::Viewer(ViewerAction::Move(motion)) => Some(Self::Move(motion)),
            Action::Viewer(ViewerAction::Enter) => Some(Self::GoToRequest),
            action if action == resend::LISTING.action() => Some(Self::Resend),
            action if action == ADD_TASK.action() => Some(Self::AddTask),
            Action::App(AppAction::Quit) | Action::Show(_) => Some(Self::Close),
            _ => None,
        }
    }
}

struct RequestList {
    cursor: ListCursor,
}

fn open(context: &Context, place: &Place) -> Result<Box<dyn Overlay>> {
    let count = context.session.conversation().exchanges().len();
    ensure!(count > 0, "there is no request here yet");

    let mut cursor = ListCursor::default();
    cursor.select(selected_request(context, place).map_or(count - 1, ExchangeId::index));
    Ok(Box::new(RequestList { cursor }))
}

fn task_dialog(context: &Context, exchange: ExchangeId) -> Box<dyn Overlay> {
    let transcript = context.session.transcript.snapshot();
    let explanation = format!(
        "Request {} becomes a task in this file, for `counsel compare --prompts FILE`.",
        request_number(exchange)
    );

    let dialog = Dialog::new("Add to tasks", explanation, "tasks.jsonl");
    Box::new(Ask::new(dialog, move |name: &str| {
        let name = name.to_owned();
        Request::AddTask(Box::new(Task {
            name,
            transcript,
            exchange,
        }))
    }))
}

impl Overlay for RequestList {
    fn on_input(&mut self, input: &Input, context: &mut Context) -> Reply {
        // A file that was replaced may have fewer requests.
        let count = context.session.conversation().exchanges().len();
        let Some(last) = count.checked_sub(1) else {
            return Reply::Close;
        };
        let action = match input {
            Input::Click(at) => self
                .cursor
                .click(*at, count)
                .then_some(ListAction::GoToRequest),
            _ => ListAction::of_input(input, context.keymap),
        };
        let chosen = ExchangeId::new(self.cursor.index().min(last));

        match action {
            Some(ListAction::Move(motion)) => self.cursor.apply(motion, count),
            Some(ListAction::GoToRequest) => return Reply::Finish(Request::GoToExchange(chosen)),
            Some(ListAction::Resend) => {
                return Reply::Ask(Request::Show(resend::open(context, chosen)));
            }
            Some(ListAction::AddTask) => {
                return Reply::Ask(Request::Show(task_dialog(context, chosen)));
            }
            Some(ListAction::Close) => return Reply::Close,
            None => {}
        }
        Reply::Stay
    }

    fn draw(&mut self, canvas: &mut Canvas, screen: Rect, context: &Context) {
        let session = &*context.session;
        let count = session.conversation().exchanges().len();
        let height = (count + FRAME_HEIGHT).min(canvas::height(screen));
        let area = canvas::centred(screen, WIDTH, height as u16);
        let inside = canvas::inside(area);

        let keys = format!(
            "enter go to · {} resend · {} add to tasks · esc close",
            context.keymap.mention(resend::LISTING.action()),
            context.keymap.mention(ADD_TASK.action()),
        );
        let total = format!(
            "{} · {}",
            figures::count(count, "request"),
            session.ledger.total().headline()
        );
        canvas.border(
            area,
            Border {
                corner: muted(total),
                ..Border::titled("Requests", &keys)
            },
        );

        let table = RequestTable::new(session, canvas::width(inside));
        canvas.line(canvas::row(inside, 0), table.headings());
        self.cursor
            .draw(canvas, canvas::rows_from(inside, 1), count, |index| {
                table.row(ExchangeId::new(index))
            });
    }
}
