//! Settings beside the catalog: which advisor they mean, and what their models cannot do.

use anyhow::{Result, bail};

use super::values::join;
use super::{Advisor, Settings};
use crate::catalog::{Catalog, Family, Model, Pairing, Thinking};

/// Its advice is readable, which that of the newer advisors is not.
const DEFAULT_ADVISOR: &str = "claude-opus-4-8";

impl Settings {
    /// The advisor's model id, if there is to be one.
    pub fn advisor_model(&self, catalog: &Catalog) -> Option<String> {
        match &self.advisor {
            Advisor::Off => None,
            Advisor::Model(model) => Some(model.clone()),
            Advisor::Family(family) => {
                Some(catalog.newest(*family, |advisor| catalog.suits(&self.model, advisor)))
            }
            Advisor::Auto => self.usual_advisor(catalog),
        }
    }

    /// If the executor was given as a family, takes the newest of it that suits the advisor.
    pub fn choose_executor(&mut self, catalog: &Catalog) {
        let Some(family) = self.model_family else {
            return;
        };

        self.model = catalog.newest(family, |executor| match &self.advisor {
            Advisor::Auto | Advisor::Off => true,
            Advisor::Model(advisor) => catalog.suits(executor, advisor),
            Advisor::Family(advisors) => {
                let suits = |advisor: &str| catalog.suits(executor, advisor);
                suits(&catalog.newest(*advisors, suits))
            }
        });
    }

    /// The advisor that `auto` stands for.
    pub fn usual_advisor(&self, catalog: &Catalog) -> Option<String> {
        if catalog.pairing(&self.model, DEFAULT_ADVISOR) == Pairing::Valid {
            return Some(DEFAULT_ADVISOR.into());
        }

        let mut choices = catalog.advisors_for(&self.model);
        choices.retain(|model| !model.limited_access);
        let other_model = choices
            .iter()
            .find(|model| !catalog.same_model(&model.name, &self.model));
        let chosen = other_model.or(choices.first())?;
        Some(catalog.complete(&chosen.name))
    }

    /// Refuses a pair that is known to be invalid.
    pub fn check_pair(&self, catalog: &Catalog) -> Result<()> {
        let Some(advisor) = self.advisor_model(catalog) else {
            return Ok(());
        };
        if catalog.pairing(&self.model, &advisor) != Pairing::Invalid {
            return Ok(());
        }

        let valid = catalog.advisors_for(&self.model);
        let names = valid.iter().map(|model| model.name.as_str());
        bail!(
            "{} cannot advise {}. Valid advisors for it: {}",
            catalog.short(&advisor),
            catalog.short(&self.model),
            join(names.chain(["off"]), ", ")
        )
    }

    /// Refuses a budget that could not count what one of the models spends.
    pub fn check_budget(&self, catalog: &Catalog) -> Result<()> {
        if self.budget.is_none() {
            return Ok(());
        }

        let advisor = self.advisor_model(catalog);
        for id in std::iter::once(&self.model).chain(&advisor) {
            let prices = catalog.get(id).and_then(|model| model.prices);
            if prices.is_none() {
                bail!(
                    "{id} has no price, so a budget cannot count it; give it `prices` under \
                     [models.\"{id}\"] in the config, or set `budget` to off"
                );
            }
        }
        Ok(())
    }

    /// The [`Self::choices`], and then the [`Self::warnings`].
    pub fn notes(&self, catalog: &Catalog) -> Vec<String> {
        [self.choices(catalog), self.warnings(catalog)].concat()
    }

    /// Which models the names of families stand for.
    pub fn choices(&self, catalog: &Catalog) -> Vec<String> {
        let advisor = self.advisor_model(catalog).unwrap_or_default();
        let mut notes = Vec::new();

        if let Some(family) = self.model_family {
            let choice = describe_choice(family, &self.model, &advisor, catalog);
            notes.push(format!("the executor {choice}"));
        }
        if let Advisor::Family(family) = self.advisor {
            let choice = describe_choice(family, &advisor, &self.model, catalog);
            notes.push(format!("the advisor {choice}"));
        }
        notes
    }

    /// Where a request will differ from these settings, or may not be accepted.
    pub fn warnings(&self, catalog: &Catalog) -> Vec<String> {
        let name = catalog.short(&self.model);
        let mut notes = Vec::new();

        if let Some(advisor) = self.advisor_model(catalog)
            && catalog.pairing(&self.model, &advisor) == Pairing::Unknown
        {
            let advisor = catalog.short(&advisor);
            notes.push(format!(
                "{name} with {advisor} is not a documented pair; the API will decide"
            ));
        }

        match catalog.get(&self.model) {
            Some(model) => notes.extend(self.notes_on_executor(name, model)),
            None => notes.push(format!("{name} is not in the catalog, so it is unpriced")),
        }
        notes
    }

    fn notes_on_executor(&self, name: &str, model: &Model) -> Vec<String> {
        let mut notes = Vec::new();
        if model.retired {
            notes.push(format!("{name} is retired on the Claude API"));
        }

        if model.has_known_settings() {
            let effort = self.effort.filter(|effort| model.efforts.contains(effort));
            if let Some(wanted) = self.effort
                && effort.is_none()
            {
                notes.push(format!(
                    "{name} takes no effort `{wanted}`, so none is sent"
                ));
            }
            if self.thinking == Some(Thinking::Off) && model.thinking_off(effort).is_none() {
                notes.push(format!(
                    "{name} cannot turn thinking off here, so it is only hidden"
                ));
            }
        }

        if let Some(most) = model.max_output
            && self.max_tokens > Some(most)
        {
            notes.push(format!("{name} writes at most {most} tokens"));
        }
        notes
    }
}

/// `partner` is the other model of the pair.
fn describe_choice(family: Family, chosen: &str, partner: &str, catalog: &Catalog) -> String {
    let name = catalog.short(chosen);
    if chosen == catalog.newest(family, |_| true) {
        return format!("is {name}, the newest {family}");
    }

    let partner = catalog.short(partner);
    format!("is {name}, the newest {family} that suits {partner}")
}
