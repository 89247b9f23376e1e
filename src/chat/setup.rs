//! The setups that `compare` tries: `EXECUTOR[+ADVISOR][@EFFORT]`.

use anyhow::{Result, ensure};

use crate::catalog::Catalog;
use crate::config::{Advisor, Resources, Setting, Settings};

/// One of the settings that are compared, under the name that the user gave it.
#[derive(Clone, Debug)]
pub struct Setup {
    pub name: String,
    pub settings: Settings,
}

impl Setup {
    /// What the name does not say comes from `base`, except that it has no advisor unless it names one.
    pub fn parse(name: &str, base: &Settings, resources: &Resources) -> Result<Self> {
        let mut settings = Settings {
            advisor: Advisor::Off,
            ..base.clone()
        };

        let mut models = Vec::new();
        for part in name.split('+').map(str::trim) {
            // Model ids may hold `@` and `:` themselves, so only a known level counts as an effort.
            let (before, level) = part.rsplit_once(['@', ':']).unwrap_or(("", part));
            match level.parse() {
                Ok(effort) => {
                    settings.effort = Some(effort);
                    models.push(before);
                }
                Err(_) => models.push(part),
            }
        }
        models.retain(|model| !model.is_empty());
        ensure!(
            matches!(models.len(), 1 | 2),
            "`{name}` is not a setup; write EXECUTOR[+ADVISOR][@EFFORT], such as sonnet-5+opus-4-8@medium"
        );

        settings.enter(Setting::Model, models[0], resources)?;
        if let Some(advisor) = models.get(1) {
            settings.enter(Setting::Advisor, advisor, resources)?;
        }
        settings.check_pair(&resources.catalog)?;
        settings.check_budget(&resources.catalog)?;

        Ok(Self {
            name: name.to_owned(),
            settings,
        })
    }

    /// The executor alone, the pair, and the advisor's model alone.
    pub fn usual_names(base: &Settings, catalog: &Catalog) -> Vec<String> {
        let executor = catalog.short(&base.model);
        let mut names = vec![executor.to_owned()];

        let advisor = base.advisor_model(catalog);
        let Some(advisor) = advisor.or_else(|| base.usual_advisor(catalog)) else {
            return names;
        };

        let advisor = catalog.short(&advisor);
        names.push(format!("{executor}+{advisor}"));
        if advisor != executor {
            names.push(advisor.to_owned());
        }
        names
    }
}
