//! What an action offers when it is given no argument. Completion offers the same choices.

use strum::VariantArray;

use anyhow::anyhow;

use super::actions::{Action, Scope, Spec, TABLE};
use super::app::{App, Effect};
use super::appearance::theme_names;
use super::overlay::picker::{Choice, Picker};
use super::overlay::{Overlay, Purpose, Question, help};
use super::tasks::Task;
use crate::catalog::{Caching, Catalog, Effort, Model, Pairing, Thinking};
use crate::chat::Setup;
use crate::config::{Advisor, Clipboard, Guidance, Setting, Settings};
use crate::cost::Ledger;
use crate::export::Format;
use crate::model::TurnId;
use crate::present::models::price_tag;
use crate::present::rows::Category;
use crate::text::{Line, ThemeColor, figures};
use crate::transcript::Transcript;

fn names<T: ToString>(values: &[T]) -> Vec<String> {
    values.iter().map(ToString::to_string).collect()
}

impl App {
    /// Opens a picker or a question for the action, if it needs one.
    pub(super) fn offer_menu(&mut self, action: Action) -> anyhow::Result<bool> {
        let spec = Action::named(action.name()).filter(|spec| self.is_available(spec));
        let (Some(spec), false) = (spec, action == Action::Set(Setting::Mouse)) else {
            return Ok(false);
        };
        let (title, choices) = match action {
            Action::Palette => ("Commands", self.action_choices(|_| true)),
            Action::Outline => {
                let selected = self
                    .pane
                    .selected()
                    .map(|row| self.session.conversation()[row].turn);
                let task = Task::Outline {
                    transcript: self.session.transcript.snapshot().into(),
                    leaf: self.pane.rows.leaf,
                    selected,
                };
                let picker = Picker::new("Prompts", Vec::new());
                self.effects
                    .push(Effect::Start(picker.lease.ticket(), task));
                self.overlays.push(Overlay::Picker(picker));
                return Ok(true);
            }
            Action::Threads => ("Sub-agents and conversations", self.thread_choices()),
            Action::Compare => {
                return self.ask(
                    spec,
                    &Setup::usual_names(self.chat_settings(), self.session.catalog()).join(" "),
                );
            }
            Action::Attach | Action::Rename => return self.ask(spec, ""),
            Action::Set(_) | Action::Export | Action::Filter => {
                (spec.help, self.argument_choices(action))
            }
            _ => return Ok(false),
        };
        match (action, choices.is_empty()) {
            (Action::Set(setting), true) => {
                return self.ask(spec, &self.chat_settings().get(setting));
            }
            (_, true) => return Err(anyhow!("there are no {} here yet", title.to_lowercase())),
            _ => {}
        }
        let mut picker = Picker::new(title, choices);
        picker.for_typed =
            matches!(action, Action::Set(Setting::Model | Setting::Advisor)).then_some(action);
        self.overlays.push(Overlay::Picker(picker));
        Ok(true)
    }

    fn ask(&mut self, spec: &Spec, offered: &str) -> anyhow::Result<bool> {
        let title = format!(
            "/{} {}",
            spec.action.name(),
            spec.argument.unwrap_or_default()
        );
        self.overlays.push(Overlay::Question(Question::new(
            title,
            spec.help,
            offered,
            Purpose::Complete(spec.action.with("")),
        )));
        Ok(true)
    }

    pub(super) fn chat_settings(&self) -> &Settings {
        self.source
            .chatting()
            .map_or(&self.settings, |chatting| &chatting.chat.settings)
    }

    fn is_available(&self, spec: &Spec) -> bool {
        match spec.scope {
            Scope::Chat | Scope::Composer => self.source.chatting().is_some(),
            Scope::Replay => self.source.replay().is_some(),
            Scope::Details => self.detail.is_some(),
            Scope::Transcript | Scope::Anywhere => true,
        }
    }

    pub(super) fn action_choices(&self, wanted: impl Fn(&Spec) -> bool) -> Vec<Choice> {
        let specs = TABLE.iter().filter(|spec| {
            self.is_available(spec) && wanted(spec) && spec.action != Action::Palette
        });
        let key = |spec: &Spec| {
            self.keymap
                .keys(spec.action)
                .next()
                .map(|key| key.to_string())
                .unwrap_or_default()
        };
        specs
            .map(|spec| {
                Choice::new(help::spelled(spec), spec.help, spec.action.with(""))
                    .tagged(key(spec), ThemeColor::Accent)
            })
            .collect()
    }

    /// Empty for an action whose argument is free text.
    pub(super) fn argument_choices(&self, action: Action) -> Vec<Choice> {
        let choice = |label: &str, detail: &str| Choice::new(label, detail, action.with(label));
        match action {
            Action::Set(setting) => self.setting_choices(setting),
            Action::Export => Format::VARIANTS
                .iter()
                .map(|format| choice(&format.to_string(), format.description()))
                .collect(),
            Action::Filter => {
                let current = self
                    .pane
                    .rows
                    .filter
                    .only
                    .map_or("all".into(), |only| only.to_string());
                let kinds = std::iter::once("all".into()).chain(names(Category::VARIANTS));
                kinds
                    .map(|kind: String| Choice {
                        is_current: kind == current,
                        ..choice(&kind, "")
                    })
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    fn setting_choices(&self, setting: Setting) -> Vec<Choice> {
        let (catalog, resources) = (self.session.catalog(), &self.session.resources);
        let settings = if setting.shapes_requests() {
            self.chat_settings()
        } else {
            &self.settings
        };
        let choice = |label: &str, detail: &str, is_current| Choice {
            is_current,
            ..Choice::new(label, detail, Action::Set(setting).with(label))
        };
        let (executor, advisor) = (
            catalog.get(&settings.model),
            settings.advisor_model(catalog),
        );
        let values = match setting {
            Setting::Model => {
                let clashes = |model: &Model| matches!(&settings.advisor, Advisor::Model(advisor) if catalog.pairing(&model.name, advisor) == Pairing::Invalid);
                let describe = |model: &Model| {
                    let note = if clashes(model) {
                        "needs another advisor"
                    } else if model.limited_access {
                        "limited access"
                    } else {
                        ""
                    };
                    choice(
                        &model.name,
                        &price_tag(model),
                        catalog.same_model(&model.name, &settings.model),
                    )
                    .tagged(note, ThemeColor::Muted)
                };
                return catalog
                    .models()
                    .iter()
                    .filter(|model| !model.retired)
                    .map(describe)
                    .collect();
            }
            Setting::Advisor => {
                let describe = |model: &Model| {
                    let is_current = advisor
                        .as_ref()
                        .is_some_and(|advisor| catalog.same_model(advisor, &model.name));
                    let notes = [
                        (model.limited_access, "limited access · "),
                        (
                            catalog.pairing(&settings.model, &model.name) == Pairing::Unknown,
                            "unconfirmed pair · ",
                        ),
                    ];
                    let notes: String = notes
                        .into_iter()
                        .filter_map(|(applies, note)| applies.then_some(note))
                        .collect();
                    let advice = model
                        .advice
                        .map(|advice| format!("{notes}{advice} advice"))
                        .unwrap_or_default();
                    choice(&model.name, &price_tag(model), is_current).tagged(
                        advice,
                        if model.advice == Some(crate::catalog::Advice::Readable) {
                            ThemeColor::Good
                        } else {
                            ThemeColor::Muted
                        },
                    )
                };
                return std::iter::once(choice("off", "no advisor", advisor.is_none()))
                    .chain(
                        catalog
                            .advisors_for(&settings.model)
                            .into_iter()
                            .map(describe),
                    )
                    .collect();
            }
            Setting::AdvisorCache | Setting::Cache => names(Caching::VARIANTS),
            Setting::Effort => [
                vec!["default".into()],
                names(executor.map_or(Effort::VARIANTS, |model| &model.efforts)),
            ]
            .concat(),
            Setting::Thinking => [vec!["default".into()], names(Thinking::VARIANTS)].concat(),
            Setting::Guidance => names(Guidance::VARIANTS),
            Setting::Tool => resources.tool_names(),
            Setting::Theme => theme_names(&resources.folders.themes()),
            Setting::Clipboard => names(Clipboard::VARIANTS),
            Setting::Mouse => names(&["on", "off"]),
            _ => Vec::new(),
        };
        let current = settings.get(setting);
        values
            .iter()
            .map(|value| choice(value, "", current.split(',').any(|on| on == value)))
            .collect()
    }

    fn thread_choices(&self) -> Vec<Choice> {
        let conversation = self.session.conversation();
        let shown = self.pane.rows.leaf.map(|leaf| conversation[leaf].thread);
        let mut requests = vec![0; conversation.thread_ids().len()];
        conversation
            .turns()
            .iter()
            .for_each(|turn| requests[turn.thread.index()] += turn.exchanges.len());
        let describe = |thread| {
            let title = self
                .session
                .transcript
                .thread_title(thread)
                .unwrap_or_else(|| "(no prompt)".into());
            let label = format!(
                "{}{title}",
                if conversation[thread].is_sub_agent {
                    "↳ "
                } else {
                    ""
                }
            );
            let tag = format!(
                "{}{:>10}",
                figures::count(requests[thread.index()], "request"),
                self.session.ledger.thread(thread).headline()
            );
            Choice {
                is_current: Some(thread) == shown,
                ..Choice::new(label, "", Action::Threads.with(thread.0))
                    .tagged(tag, ThemeColor::Muted)
            }
        };
        conversation.thread_ids().map(describe).collect()
    }
}

/// The prompts of a branch with the cost of each. On a huge log this is too slow for the thread that draws.
pub fn outline(
    catalog: &Catalog,
    transcript: &Transcript,
    leaf: Option<TurnId>,
    selected: Option<TurnId>,
) -> Vec<Choice> {
    let (conversation, bodies) = (&transcript.conversation, transcript.store.sequential());
    let ledger = Ledger::of(catalog, conversation);
    let prompts = conversation
        .branch(leaf)
        .into_iter()
        .filter_map(|(turn, _)| Some((turn, conversation.prompt_of(turn)?)));
    let describe = |(number, (turn, prompt))| {
        let (tally, gist) = (
            ledger.turn(conversation, turn),
            conversation.gist(prompt, &bodies).unwrap_or_default(),
        );
        let calls = if tally.advisor_calls > 0 {
            format!("◆ {}", tally.advisor_calls)
        } else {
            String::new()
        };
        let cost = if conversation[turn].exchanges.is_empty() {
            String::new()
        } else {
            tally.headline()
        };
        let tag =
            Line::new(calls, ThemeColor::Advisor).and(format!("{cost:>10}"), ThemeColor::Text);
        Choice {
            is_current: Some(turn) == selected,
            tag,
            ..Choice::new(
                format!("{number}. {gist}"),
                "",
                Action::Outline.with(prompt.0),
            )
        }
    };
    (1..).zip(prompts).map(describe).collect()
}
