//! What the chat says about itself: what its turn is doing, and what to do first.

use crate::api::MAX_RETRIES;
use crate::chat::{Chat, Phase, Run};
use crate::config::Setting;
use crate::model::{Conversation, Failure, Kind, RequestKey, Tool};
use crate::present::muted;
use crate::text::{Face, Line, ThemeColor, figures};
use crate::timestamp::Timestamp;
use crate::tui::actions::{Action, AppAction};
use crate::tui::component::Context;
use crate::tui::overlays::help;
use crate::tui::panes::header::Heading;
use crate::tui::screens::viewer::tip;

/// What a turn is doing, and for how long it has run.
pub fn of_run(run: &Run, conversation: &Conversation, now: Timestamp) -> Line {
    let doing = match &run.phase {
        Phase::Backoff {
            until,
            retry,
            failure,
        } => return countdown(failure, *retry, until.since(now).as_secs_f32()),
        Phase::Running { tool, .. } => Line::new(format!("running {tool}"), ThemeColor::Tool),
        Phase::Streaming(request) => streaming(*request, conversation),
        Phase::Asking(_) | Phase::AwaitingResult(_) => {
            Line::new("waiting for you", ThemeColor::Warning)
        }
        Phase::SigningIn => Line::new("signing in again", ThemeColor::Accent),
        Phase::WaitingForServers => Line::new("waiting for the MCP servers", ThemeColor::Accent),
        Phase::WaitingForBudget => Line::new("waiting for the budget", ThemeColor::Accent),
        Phase::Preparing | Phase::Over(_) => Line::new("sending", ThemeColor::Accent),
    };

    let elapsed = figures::clock(now.since(run.began));
    doing.and(format!(" · {elapsed}"), ThemeColor::Muted)
}

fn countdown(failure: &Failure, retry: u32, seconds: f32) -> Line {
    let why = match failure.status {
        Some(status) => format!("HTTP {status}"),
        None => "no connection".to_owned(),
    };
    let seconds = seconds.ceil();
    let text = format!("{why} · retry {retry} of {MAX_RETRIES} in {seconds} s · esc cancels");
    Line::new(text, ThemeColor::Warning)
}

fn streaming(request: RequestKey, conversation: &Conversation) -> Line {
    let exchange = conversation.exchange_of(request);
    let last_block = exchange.and_then(|exchange| conversation[exchange].blocks.last());

    match last_block.map(|&block| conversation[block].kind()) {
        Some(Kind::Call(Tool::Advisor)) => {
            Line::new("◆ consulting the advisor", ThemeColor::Advisor)
        }
        Some(Kind::Call(_)) => Line::new("calling a tool", ThemeColor::Tool),
        Some(Kind::Thinking) => Line::new("thinking", ThemeColor::Accent),
        Some(_) => Line::new("writing", ThemeColor::Accent),
        None => Line::new("waiting for the model", ThemeColor::Accent),
    }
}

pub fn heading(chat: &Chat) -> Heading {
    if !chat.backend().is_demo() {
        return Heading::default();
    }

    Heading {
        badge: demo_badge("made up"),
        wide_badge: Some(demo_badge("made-up replies")),
        ..Heading::default()
    }
}

fn demo_badge(warning: &str) -> Line {
    let advice = format!(" {warning} · set ANTHROPIC_API_KEY to go live");
    Line::new(
        " DEMO ",
        ThemeColor::Warning.with(Face::REVERSED | Face::BOLD),
    )
    .and(advice, ThemeColor::Warning)
}

pub fn empty_state(chat: &Chat, context: &Context) -> Vec<Line> {
    let catalog = context.session.catalog();
    let keymap = context.keymap;

    let executor = catalog.short(&chat.settings.model);
    let executor = Line::new(executor, ThemeColor::Executor.bold());
    let models = match chat.settings.advisor_model(catalog) {
        Some(advisor) => executor
            .and(" answers, and may consult ", ThemeColor::Text)
            .and(catalog.short(&advisor), ThemeColor::Advisor.bold())
            .and(".", ThemeColor::Text),
        None => executor.and(" answers, with no advisor.", ThemeColor::Text),
    };

    vec![
        models,
        muted("Type a prompt below. Every block and its cost will show here."),
        Line::default(),
        tip(keymap, Action::Set(Setting::Advisor), "choose the advisor"),
        tip(
            keymap,
            Action::App(AppAction::Open),
            "open an earlier conversation",
        ),
        tip(keymap, help::LISTING.action(), "every key and command"),
    ]
}
