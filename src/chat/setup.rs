//! The setups that `compare` tries: `EXECUTOR[+ADVISOR][@EFFORT]`.

use anyhow::anyhow;

use crate::catalog::{Catalog, Effort};
use crate::config::{Advisor, Resources, Setting, Settings};

#[derive(Clone, Debug)]
pub struct Setup {
    pub name: String,
    pub settings: Settings,
}

impl Setup {
    pub fn parse(name: &str, base: &Settings, resources: &Resources) -> anyhow::Result<Self> {
        let mut settings = Settings {
            advisor: Advisor::Off,
            ..base.clone()
        };
        // Model ids may hold `@` and `:` themselves, so only a known level counts as an effort.
        let mut without_effort = |part: &'_ str| match part
            .rsplit_once(['@', ':'])
            .map_or(("", part), |split| split)
        {
            (model, level) if let Ok(effort) = level.parse::<Effort>() => {
                settings.effort = Some(effort);
                model.to_owned()
            }
            _ => part.to_owned(),
        };
        let models: Vec<_> = name
            .split('+')
            .map(str::trim)
            .map(&mut without_effort)
            .filter(|model| !model.is_empty())
            .collect();
        if !(1..=2).contains(&models.len()) {
            return Err(anyhow!(
                "`{name}` is not a setup; write EXECUTOR[+ADVISOR][@EFFORT], such as sonnet-5+opus-4-8@medium"
            ));
        }
        for (setting, model) in [Setting::Model, Setting::Advisor].into_iter().zip(&models) {
            settings.enter(setting, model, resources)?;
        }
        settings.check_pair(&resources.catalog)?;
        Ok(Self {
            name: name.to_owned(),
            settings,
        })
    }

    /// The executor alone, the pair, and the advisor's model alone.
    pub fn usual_names(base: &Settings, catalog: &Catalog) -> Vec<String> {
        let advisor = base.advisor_model(catalog).or_else(|| {
            Settings {
                advisor: Advisor::Auto,
                ..base.clone()
            }
            .advisor_model(catalog)
        });
        let executor = catalog.short(&base.model).to_owned();
        let Some(advisor) = advisor.as_deref().map(|advisor| catalog.short(advisor)) else {
            return vec![executor];
        };
        let mut names = vec![executor.clone(), format!("{executor}+{advisor}")];
        names.extend((advisor != executor).then(|| advisor.to_owned()));
        names
    }
}
