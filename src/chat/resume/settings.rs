//! The settings that a resumed conversation goes on under.
//!
//! They are decided once, when a copy is made, and written into it. So a later resume of the copy,
//! which is by then one of the user's own journals, cannot bring back what the first one left out.

use std::collections::BTreeMap;
use std::io;

use super::inherit;
use crate::chat::spent::Spent;
use crate::config::{Advisor, BuiltInTool, INHERITED, Resources, Setting, Settings, list_items};
use crate::cost::Ledger;
use crate::model::TurnId;
use crate::transcript::Transcript;

/// Marks settings that came from someone else's journal, until the chat has saved its own.
const FOREIGN_KEY: &str = "foreign";

/// Whose settings a transcript holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Trust {
    Own,
    Foreign,
}

/// The settings of a new copy, as its journal keeps them. Those that are absent come from the config.
#[derive(Default)]
pub(super) struct CopiedSettings {
    pub saved: BTreeMap<String, String>,
    /// What was left out.
    pub notes: Vec<String>,
}

impl CopiedSettings {
    pub fn set(&mut self, setting: Setting, value: impl Into<String>) {
        self.saved.insert(setting.to_string(), value.into());
    }

    fn turn_off_local_tools(&mut self) {
        let Some(tools) = self.saved.remove(&Setting::Tool.to_string()) else {
            return;
        };

        let is_remote = |name: &&str| {
            *name == INHERITED || name.parse().is_ok_and(BuiltInTool::runs_on_the_server)
        };
        let (remote, local): (Vec<_>, Vec<_>) = list_items(&tools).partition(is_remote);
        self.set(Setting::Tool, remote.join(","));

        if !local.is_empty() {
            self.notes.push(format!(
                "a journal from outside your data folder turns on no local tool ({}); --tool and /tool do",
                local.join(", ")
            ));
        }
    }
}

pub(super) fn for_copy(
    source: &Transcript,
    leaf: Option<TurnId>,
    trust: Trust,
    resources: &Resources,
) -> io::Result<CopiedSettings> {
    let conversation = &source.conversation;
    let Some(saved) = &conversation.facts.settings else {
        return inherit::from_other_program(source, leaf, &resources.catalog);
    };

    let mut copy = CopiedSettings {
        saved: BTreeMap::clone(saved),
        notes: Vec::new(),
    };
    let ledger = Ledger::of(&resources.catalog, conversation);
    Spent::of(conversation, &ledger).save(&mut copy.saved);

    if trust == Trust::Foreign {
        copy.turn_off_local_tools();
        copy.saved.insert(FOREIGN_KEY.to_owned(), "true".to_owned());
    }
    Ok(copy)
}

/// The settings to go on with: the conversation's own, and `base` for any that it lacks.
pub fn settings_of(transcript: &Transcript, base: &Settings, resources: &Resources) -> Settings {
    restore(transcript, base, resources).settings
}

/// A note that names the conversation's settings which [`settings_of`] cannot take up, if there are any.
pub(super) fn not_restored(transcript: &Transcript, resources: &Resources) -> Option<String> {
    let problems = restore(transcript, &Settings::default(), resources).problems;
    (!problems.is_empty()).then(|| format!("not restored: {}", problems.join("; ")))
}

struct Restored {
    settings: Settings,
    problems: Vec<String>,
}

fn restore(transcript: &Transcript, base: &Settings, resources: &Resources) -> Restored {
    let saved = transcript.conversation.facts.settings.as_deref();
    let mut saved = saved.cloned().unwrap_or_default();
    let is_foreign = saved.remove(FOREIGN_KEY).is_some();
    saved.retain(|name, _| !Spent::KEYS.contains(&name.as_str()));

    let mut settings = base.clone();
    let mut problems = settings.restore(&saved, resources);
    if is_foreign {
        keep_within_limits(&mut settings, base);
    }

    if let Err(problem) = settings.check_pair(&resources.catalog) {
        settings.advisor = Advisor::Auto;
        problems.push(format!("the advisor, which is now auto ({problem})"));
    }
    Restored { settings, problems }
}

/// Someone else's journal may lower the user's limits, but not lift them.
fn keep_within_limits(settings: &mut Settings, own: &Settings) {
    settings.budget = lower(settings.budget, own.budget);
    settings.max_advisor_calls = lower(settings.max_advisor_calls, own.max_advisor_calls);
    settings.max_steps = settings.max_steps.min(own.max_steps);
}

/// `None` is no limit.
fn lower<T: Ord>(one: Option<T>, other: Option<T>) -> Option<T> {
    one.into_iter().chain(other).min()
}
