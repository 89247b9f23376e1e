//! Changing a setting between turns, and saying what that will do to the next one.

use anyhow::anyhow;

use super::{Chat, Session, options};
use crate::analysis::cache;
use crate::api::Plan;
use crate::catalog::Caching;
use crate::config::{Setting, Settings};
use crate::model::{Kind, Notice, Timestamp};
use crate::transcript::journal::record::Record;

impl Chat {
    /// Applies to the next turn: a running one keeps the settings that it began with.
    pub fn change(
        &mut self,
        session: &mut Session,
        setting: Setting,
        value: &str,
        now: Timestamp,
    ) -> anyhow::Result<()> {
        let mut new = self.settings.clone();
        new.enter(setting, value, &session.resources)?;
        new.check_pair(session.catalog())
            .map_err(|why| match setting {
                Setting::Model => anyhow!("{why}. Change the advisor first"),
                _ => why,
            })?;
        let old = std::mem::replace(&mut self.settings, new);
        let (new, catalog) = (&self.settings, session.catalog());
        let advisor = |settings: &Settings| {
            settings
                .advisor_model(catalog)
                .map_or("off".into(), |model| catalog.short(&model).to_owned())
        };
        let shown = match setting {
            Setting::Model => catalog.short(&new.model).to_owned(),
            Setting::Advisor => advisor(new),
            Setting::System if new.system.is_some() => {
                format!("{} characters", new.get(setting).chars().count())
            }
            _ => new.get(setting),
        };
        let mut parts = vec![format!(
            "{setting} → {shown}{}",
            if self.is_busy() {
                ", from the next turn"
            } else {
                ""
            }
        )];
        if setting == Setting::Model && advisor(&old) != advisor(new) {
            parts.push(format!("advisor → {}", advisor(new)));
        }
        parts.extend(consequences(session, &old, new, now));
        let known = old.notes(catalog);
        parts.extend(
            new.notes(catalog)
                .into_iter()
                .filter(|note| !known.contains(note)),
        );
        session.announce(Notice::Setting, &parts.join(" · "), now);
        self.save_settings(session, now);
        Ok(())
    }

    pub fn save_settings(&self, session: &mut Session, now: Timestamp) {
        let saved = self.settings.saved();
        if session.conversation().facts.settings.as_deref() != Some(&saved) {
            session
                .transcript
                .record(Some(now), Record::Settings(saved));
        }
    }
}

fn consequences(session: &Session, old: &Settings, new: &Settings, now: Timestamp) -> Vec<String> {
    let (conversation, catalog, head) = (
        session.conversation(),
        session.catalog(),
        session.conversation().head(),
    );
    let plan = |settings| {
        Plan::new(
            catalog,
            &options::for_turn(
                settings,
                session,
                options::advisor_calls_left(settings, session),
            ),
        )
    };
    let (before, after) = (plan(old), plan(new));
    let Some(sent) = conversation
        .last_exchange(head, |exchange| exchange.is_response())
        .and_then(|exchange| exchange.sent())
    else {
        return Vec::new();
    };
    let differs = |name| {
        [&before, &after]
            .map(|plan| plan.fields.iter().find(|field| field.0 == name))
            .windows(2)
            .any(|pair| pair[0] != pair[1])
    };
    let rebinds = before.setup.binding() != after.setup.binding()
        && after.setup.binding() != sent.setup.binding();
    let switches = differs("model") && after.setup.model != sent.setup.model;
    let mut consequences = Vec::new();
    if rebinds
        || switches
        || differs("thinking")
        || differs("output_config")
        || (new.cache == Caching::Off && old.cache != new.cache)
    {
        let stake = cache::at_stake(catalog, conversation, head, (&new.model, new.cache), now);
        consequences.extend(stake.map(|(tokens, extra)| {
            format!("gives up a cache of {tokens} tokens ({extra} more next turn)")
        }));
    }
    let is_bound = |entry: &crate::model::Entry| {
        let author = entry
            .exchange
            .and_then(|exchange| catalog.get(conversation[exchange].model()?));
        switches || author.is_some_and(|author| author.binds_thinking)
    };
    let thoughts = conversation
        .branch_entries(head)
        .map(|id| &conversation[id])
        .filter(|entry| entry.kind() == Kind::Thinking && is_bound(entry));
    match thoughts.count() {
        0 => {}
        _ if switches => {
            consequences.push("earlier thinking that the new model cannot read is dropped".into())
        }
        count if rebinds => consequences.push(format!(
            "drops {count} earlier thinking block{}",
            if count == 1 { "" } else { "s" }
        )),
        _ => {}
    }
    consequences
}
