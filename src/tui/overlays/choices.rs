//! The actions and arguments that menus offer. The composer completes from the same lists.

use strum::VariantArray;

use crate::catalog::{Advice, Caching, Catalog, Effort, Model, Pairing, Thinking};
use crate::config::{Advisor, Clipboard, Guidance, Notify, Resources, Setting, Settings};
use crate::export::Format;
use crate::present::models::price_tag;
use crate::present::muted;
use crate::present::rows::Category;
use crate::text::{Line, ThemeColor};
use crate::tui::actions::{Action, AppAction, Command, Spec, TranscriptAction, ViewerAction};
use crate::tui::component::{Context, Place};
use crate::tui::keys::Keymap;
use crate::tui::widgets::picker::Choice;

/// Those of the `wanted` actions that work in this place.
pub fn of_actions(
    keymap: &Keymap,
    place: &Place,
    wanted: impl Fn(&Spec) -> bool,
) -> Vec<Choice<Command>> {
    let mut choices = Vec::new();
    for spec in keymap.specs() {
        if !place.scopes.contains(&spec.scope) || !wanted(spec) {
            continue;
        }

        let key = keymap.keys(spec.action).next();
        let key = key.map(|key| key.to_string()).unwrap_or_default();
        let choice = Choice::new(spec.label(), spec.action.command())
            .described(spec.help)
            .tagged(Line::new(key, ThemeColor::Accent));
        choices.push(choice);
    }
    choices
}

/// The arguments of an action. There are none if it takes free text, or if only the disk has them.
pub fn of_argument(action: Action, context: &Context, place: &Place) -> Vec<Choice<Command>> {
    match action {
        Action::Set(setting) => {
            let settings = match place.chat_settings {
                Some(settings) if setting.shapes_requests() => settings,
                Some(_) | None => context.settings,
            };
            of_setting(setting, settings, &context.session.resources)
        }
        Action::App(AppAction::Profile) => {
            let settings = place.chat_settings.unwrap_or(context.settings);
            profiles(settings, &context.session.resources)
        }
        Action::App(AppAction::Export) => Format::VARIANTS
            .iter()
            .map(|format| choice(action, format).described(format.description()))
            .collect(),
        Action::Viewer(ViewerAction::Transcript(TranscriptAction::Filter)) => {
            let mut choices = vec![choice(action, "all").current_if(place.filter.is_none())];
            for &kind in Category::VARIANTS {
                choices.push(choice(action, kind).current_if(place.filter == Some(kind)));
            }
            choices
        }
        _ => Vec::new(),
    }
}

/// The values of a setting, with those that are in force ticked.
pub fn of_values(setting: Setting, values: &[String], current: &str) -> Vec<Choice<Command>> {
    let mut choices = Vec::new();
    for value in values {
        let is_current = current.split(',').any(|part| part == value);
        choices.push(choice(Action::Set(setting), value).current_if(is_current));
    }
    choices
}

fn choice(action: Action, argument: impl ToString) -> Choice<Command> {
    let argument = argument.to_string();
    Choice::new(&argument, action.with(&argument))
}

fn names<T: ToString>(values: &[T]) -> Vec<String> {
    values.iter().map(ToString::to_string).collect()
}

fn default_and<T: ToString>(values: &[T]) -> Vec<String> {
    let mut names = names(values);
    names.insert(0, "default".to_owned());
    names
}

fn of_setting(
    setting: Setting,
    settings: &Settings,
    resources: &Resources,
) -> Vec<Choice<Command>> {
    let catalog = &resources.catalog;
    let values = match setting {
        Setting::Model => return executors(settings, catalog),
        Setting::Advisor => return advisors(settings, catalog),
        Setting::AdvisorCache | Setting::Cache => names(Caching::VARIANTS),
        Setting::Effort => match catalog.get(&settings.model) {
            Some(executor) => default_and(&executor.efforts),
            None => default_and(Effort::VARIANTS),
        },
        Setting::Thinking => default_and(Thinking::VARIANTS),
        Setting::Guidance => names(Guidance::VARIANTS),
        Setting::Tool => settings.tool_choices(resources),
        Setting::Clipboard => names(Clipboard::VARIANTS),
        Setting::Notify => names(Notify::VARIANTS),
        Setting::Mouse => names(&["on", "off"]),
        _ => Vec::new(),
    };
    of_values(setting, &values, &settings.get(setting))
}

fn profiles(settings: &Settings, resources: &Resources) -> Vec<Choice<Command>> {
    let action = Action::App(AppAction::Profile);
    let current = settings.profile_name();

    let mut choices = Vec::new();
    for (name, profile) in &resources.profiles {
        let mut contents = Vec::new();
        for assignment in &profile.assignments {
            contents.push(match assignment.setting {
                Setting::System => "a system prompt".to_owned(),
                setting => format!("{setting} {}", assignment.value),
            });
        }

        let choice = choice(action, name).described(contents.join(" · "));
        choices.push(choice.current_if(current == Some(name)));
    }

    if current.is_some() {
        choices.push(choice(action, "off").described("the settings from before the profile"));
    }
    choices
}

fn executors(settings: &Settings, catalog: &Catalog) -> Vec<Choice<Command>> {
    let mut choices = Vec::new();
    for model in catalog.models().iter().filter(|model| !model.retired) {
        let choice = choice(Action::Set(Setting::Model), &model.name)
            .described(price_tag(model))
            .tagged(muted(executor_note(model, settings, catalog)))
            .current_if(catalog.same_model(&model.name, &settings.model));
        choices.push(choice);
    }
    choices
}

fn executor_note(model: &Model, settings: &Settings, catalog: &Catalog) -> &'static str {
    if let Advisor::Model(advisor) = &settings.advisor
        && catalog.pairing(&model.name, advisor) == Pairing::Invalid
    {
        "needs another advisor"
    } else if model.limited_access {
        "limited access"
    } else {
        ""
    }
}

fn advisors(settings: &Settings, catalog: &Catalog) -> Vec<Choice<Command>> {
    let action = Action::Set(Setting::Advisor);
    let current = settings.advisor_model(catalog);

    let off = choice(action, "off").described("no advisor");
    let mut choices = vec![off.current_if(current.is_none())];

    for model in catalog.advisors_for(&settings.model) {
        let is_current = current
            .as_ref()
            .is_some_and(|advisor| catalog.same_model(advisor, &model.name));
        let choice = choice(action, &model.name)
            .described(price_tag(model))
            .tagged(advisor_note(model, settings, catalog))
            .current_if(is_current);
        choices.push(choice);
    }
    choices
}

fn advisor_note(model: &Model, settings: &Settings, catalog: &Catalog) -> Line {
    let Some(advice) = model.advice else {
        return Line::default();
    };

    let mut note = String::new();
    if model.limited_access {
        note += "limited access · ";
    }
    if catalog.pairing(&settings.model, &model.name) == Pairing::Unknown {
        note += "unconfirmed pair · ";
    }

    let color = if advice == Advice::Readable {
        ThemeColor::Good
    } else {
        ThemeColor::Muted
    };
    Line::new(format!("{note}{advice} advice"), color)
}
