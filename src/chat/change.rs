//! Changing a setting between turns, and saying what that will do to the next one.

use anyhow::{Result, bail};
use strum::VariantArray;

use super::spent::Spent;
use super::{Chat, options};
use crate::analysis::cache::{AtStake, at_stake};
use crate::api::Plan;
use crate::catalog::{Caching, Catalog};
use crate::config::{Setting, Settings};
use crate::model::{Entry, Exchange, Kind, Notice};
use crate::session::Session;
use crate::timestamp::Timestamp;
use crate::tools::mcp::Servers;
use crate::transcript::journal::record::Record;

impl Chat {
    /// Applies to the next turn: a running one keeps the settings that it began with, except for `budget`.
    pub fn change(
        &mut self,
        session: &mut Session,
        setting: Setting,
        value: &str,
        now: Timestamp,
    ) -> Result<()> {
        let mut new = self.settings.clone();
        new.enter(setting, value, &session.resources)?;
        // An executor that was named by its family does not change along with the advisor.
        if setting == Setting::Advisor && new.model != self.settings.model {
            new.model.clone_from(&self.settings.model);
            new.model_family = None;
        }
        check(&new, setting, session.catalog())?;

        if matches!(setting, Setting::Model | Setting::Advisor) {
            self.shared.account.budget.forget_unpriced();
        }

        let mut headline = format!("{setting} → {}", shown(&new, setting, session.catalog()));
        if setting != Setting::Budget {
            headline = self.with_start(headline);
        }
        self.take_up(new, headline, Some(setting), session, now);
        Ok(())
    }

    /// Changes to the settings that came of applying a profile, all at once.
    pub fn change_profile(
        &mut self,
        session: &mut Session,
        new: Settings,
        now: Timestamp,
    ) -> Result<()> {
        new.check_pair(session.catalog())?;
        new.check_budget(session.catalog())?;
        self.shared.account.budget.forget_unpriced();

        let headline = format!("profile → {}", new.profile_name().unwrap_or("off"));
        self.take_up(new, self.with_start(headline), None, session, now);
        Ok(())
    }

    fn with_start(&self, headline: String) -> String {
        if self.is_busy() {
            return headline + ", from the next turn";
        }
        headline
    }

    /// Announces and saves new settings. The headline tells of `headlined`, and the rest follow it.
    fn take_up(
        &mut self,
        new: Settings,
        headline: String,
        headlined: Option<Setting>,
        session: &mut Session,
        now: Timestamp,
    ) {
        let old = std::mem::replace(&mut self.settings, new);
        let new = &self.settings;
        let catalog = session.catalog();

        let mut parts = vec![headline];
        for &setting in Setting::VARIANTS {
            let value = shown(new, setting, catalog);
            let differs = value != shown(&old, setting, catalog)
                || (setting == Setting::System && new.system != old.system);
            if differs && setting.shapes_requests() && Some(setting) != headlined {
                parts.push(format!("{setting} → {value}"));
            }
        }
        parts.extend(consequences(session, self.servers(), &old, new, now));

        let old_warnings = old.warnings(catalog);
        let warnings = new.warnings(catalog).into_iter();
        parts.extend(warnings.filter(|warning| !old_warnings.contains(warning)));

        session.announce(Notice::Setting, &parts.join(" · "), now);
        self.save_settings(session, now);
    }

    /// Records the settings in the journal, unless it has them already.
    pub fn save_settings(&self, session: &mut Session, now: Timestamp) {
        session.save_settings(&self.settings, now);
    }
}

impl Session {
    pub(super) fn save_settings(&mut self, settings: &Settings, now: Timestamp) {
        let mut saved = settings.saved(self.catalog());
        Spent::before(self.conversation()).save(&mut saved);

        if self.conversation().facts.settings.as_deref() != Some(&saved) {
            self.transcript.record(Some(now), Record::Settings(saved));
        }
    }
}

fn check(settings: &Settings, changed: Setting, catalog: &Catalog) -> Result<()> {
    if let Err(why) = settings.check_pair(catalog) {
        if changed == Setting::Model {
            bail!("{why}. Change the advisor first");
        }
        return Err(why);
    }

    if matches!(changed, Setting::Budget | Setting::Model | Setting::Advisor) {
        settings.check_budget(catalog)?;
    }
    Ok(())
}

/// A setting's value, short enough for a notice.
fn shown(settings: &Settings, setting: Setting, catalog: &Catalog) -> String {
    match (setting, &settings.system) {
        (Setting::Model, _) => catalog.short(&settings.model).to_owned(),
        (Setting::Advisor, _) => match settings.advisor_model(catalog) {
            Some(model) => catalog.short(&model).to_owned(),
            None => "off".to_owned(),
        },
        (Setting::System, Some(system)) => format!("{} characters", system.chars().count()),
        _ => settings.get(setting),
    }
}

pub(super) fn plan_for(settings: &Settings, session: &Session, servers: &Servers) -> Plan {
    let calls_left = options::advisor_calls_left(settings, session);
    let mut options = options::for_turn(settings, session, calls_left);

    let names = settings.servers(&session.resources);
    let listings: Vec<_> = names.filter_map(|name| servers.listing(name)).collect();
    options.tools = options::tools(settings, session, &listings);
    Plan::new(session.catalog(), &options)
}

/// What the next request loses by the change: its cache, and earlier thinking.
fn consequences(
    session: &Session,
    servers: &Servers,
    old: &Settings,
    new: &Settings,
    now: Timestamp,
) -> Vec<String> {
    let conversation = session.conversation();
    let head = conversation.head();
    let last_response = conversation.last_exchange(head, Exchange::is_response);
    let Some(sent) = last_response.and_then(Exchange::sent) else {
        return Vec::new();
    };

    // A change that only undoes an earlier one loses nothing.
    let before = plan_for(old, session, servers);
    let after = plan_for(new, session, servers);
    let differs = |name| before.field(name) != after.field(name);
    let binding = after.setup.binding();
    // A server that has only now been turned on has yet to list its tools.
    let adds_server = new
        .servers(&session.resources)
        .any(|name| !old.offers_tool(name));
    let rebinds =
        adds_server || (binding != before.setup.binding() && binding != sent.setup.binding());
    let switches_model = differs("model") && after.setup.model != sent.setup.model;
    let stops_caching = new.cache == Caching::Off && old.cache != Caching::Off;
    let thinks_differently = differs("thinking") || differs("output_config");

    let mut consequences = Vec::new();
    if rebinds || switches_model || stops_caching || thinks_differently {
        let catalog = session.catalog();
        if let Some(AtStake { tokens, refill }) =
            at_stake(catalog, conversation, head, &new.model, new.cache, now)
        {
            consequences.push(format!(
                "gives up a cache of {tokens} tokens ({refill} more next turn)"
            ));
        }
    }

    if switches_model {
        if thinking_blocks(session).next().is_some() {
            consequences.push("earlier thinking that the new model cannot read is dropped".into());
        }
    } else if rebinds {
        let bound = thinking_blocks(session).filter(|block| is_bound(block, session));
        match bound.count() {
            0 => {}
            1 => consequences.push("drops 1 earlier thinking block".into()),
            count => consequences.push(format!("drops {count} earlier thinking blocks")),
        }
    }
    consequences
}

fn thinking_blocks(session: &Session) -> impl Iterator<Item = &Entry> {
    let conversation = session.conversation();
    conversation
        .branch_entries(conversation.head())
        .map(|id| &conversation[id])
        .filter(|entry| entry.kind() == Kind::Thinking)
}

/// Whether the model that wrote this thinking binds it to the system prompt and the tools.
fn is_bound(thinking: &Entry, session: &Session) -> bool {
    let exchange = thinking.exchange.map(|id| &session.conversation()[id]);
    let author = exchange.and_then(|exchange| session.catalog().get(exchange.model()?));
    author.is_some_and(|author| author.binds_thinking)
}
