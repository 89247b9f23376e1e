//! Asking for the argument of an action that was given none.

use super::ask::ask;
use super::choices;
use super::menu::Menu;
use super::themes::ThemePicker;
use super::tools::ToolPanel;
use crate::chat::Setup;
use crate::config::Setting;
use crate::tui::actions::{Action, ChatAction, Spec};
use crate::tui::component::{Context, Place, Request};
use crate::tui::widgets::dialog::Dialog;

/// Asks to show a menu or a dialog for the action's argument. `None` if it works without one, or
/// cannot work here.
pub fn ask_for(action: Action, context: &Context, place: &Place) -> Option<Request> {
    let spec = context.keymap.spec_of(action)?;
    if !place.scopes.contains(&spec.scope) {
        return None;
    }
    let settings = place.chat_settings.unwrap_or(context.settings);

    match action {
        Action::Set(Setting::Mouse) => None,
        Action::Set(Setting::Theme) => {
            let picker = ThemePicker::open(spec.help, context);
            Some(Request::Show(Box::new(picker)))
        }
        Action::Set(Setting::Tool) => {
            let panel = ToolPanel::open(settings, place.servers?, context);
            Some(Request::Show(Box::new(panel)))
        }
        Action::Set(setting) => {
            menu(spec, context, place).or_else(|| Some(dialog(spec, &settings.get(setting))))
        }
        Action::Chat(ChatAction::Compare) => {
            let setups = Setup::usual_names(settings, context.session.catalog());
            Some(dialog(spec, &setups.join(" ")))
        }
        Action::Chat(ChatAction::Attach | ChatAction::Rename) => Some(dialog(spec, "")),
        _ => menu(spec, context, place),
    }
}

fn menu(spec: &Spec, context: &Context, place: &Place) -> Option<Request> {
    let choices = choices::of_argument(spec.action, context, place);
    if choices.is_empty() {
        return None;
    }

    let mut menu = Menu::new(spec.help, choices);
    // A model that the catalog does not know may still exist.
    if let Action::Set(Setting::Model | Setting::Advisor) = spec.action {
        menu.accept_typed(spec.action);
    }
    Some(Request::Show(Box::new(menu)))
}

fn dialog(spec: &Spec, offered: &str) -> Request {
    let action = spec.action;
    let dialog = Dialog::new(spec.usage(), spec.help, offered);
    ask(dialog, move |answer| Request::Perform(action.with(answer)))
}
