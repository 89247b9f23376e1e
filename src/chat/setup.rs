//! The setups that `compare` tries: `EXECUTOR[+ADVISOR][@EFFORT]`, with a profile for the executor if wanted.

use anyhow::{Result, ensure};
use strum::VariantArray;

use crate::catalog::{Catalog, Effort};
use crate::config::{Advisor, Resources, Setting, Settings};

/// One of the settings that are compared, under the name that the user gave it.
#[derive(Clone, Debug)]
pub struct Setup {
    pub name: String,
    pub settings: Settings,
}

impl Setup {
    /// The setups that a name stands for: `sonnet-5@low,high` is one for each effort.
    pub fn parse_each(name: &str, base: &Settings, resources: &Resources) -> Result<Vec<Self>> {
        let mut setups = Vec::new();
        for name in one_for_each_effort(name)? {
            setups.push(Self::parse(&name, base, resources)?);
        }
        Ok(setups)
    }

    /// What the name does not say comes from `base`, except that an executor has no advisor unless it names one.
    pub fn parse(name: &str, base: &Settings, resources: &Resources) -> Result<Self> {
        let mut effort = None;
        let mut models = Vec::new();
        for part in name.split('+').map(str::trim) {
            // Model ids may hold `@` and `:` themselves, so only a known level counts as an effort.
            let (before, level) = part.rsplit_once(['@', ':']).unwrap_or(("", part));
            match level.parse() {
                Ok(level) => {
                    effort = Some(level);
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

        let mut settings = base.clone();
        if resources.profiles.contains_key(models[0]) {
            settings.use_profile(models[0], resources)?;
            // All the setups share one budget, which none of them may lift.
            settings.budget = settings.budget.into_iter().chain(base.budget).min();
        } else {
            settings.advisor = Advisor::Off;
            settings.enter(Setting::Model, models[0], resources)?;
        }

        settings.effort = effort.or(settings.effort);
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

    /// The name, followed by the models if it does not spell them out.
    pub fn label(&self, catalog: &Catalog) -> String {
        let mut models = vec![catalog.short(&self.settings.model).to_owned()];
        if let Some(advisor) = self.settings.advisor_model(catalog) {
            models.push(catalog.short(&advisor).to_owned());
        }

        if models.iter().all(|model| self.name.contains(model)) {
            return self.name.clone();
        }
        format!("{}: {}", self.name, models.join("+"))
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

/// Spells out the list of efforts in a name, if it has one.
fn one_for_each_effort(name: &str) -> Result<Vec<String>> {
    let Some(comma) = name.find(',') else {
        return Ok(vec![name.to_owned()]);
    };

    let start = name[..comma].rfind(['@', ':']).map_or(0, |mark| mark + 1);
    let end = name[comma..]
        .find('+')
        .map_or(name.len(), |plus| comma + plus);
    let before = &name[..start];
    let after = &name[end..];
    ensure!(
        !before.is_empty() && !after.contains(','),
        "`{name}` is not a setup; commas separate efforts, as in sonnet-5@low,high, and each other setup needs its own --setup"
    );

    let mut names = Vec::new();
    for level in name[start..end].split(',').map(str::trim) {
        ensure!(
            level.parse::<Effort>().is_ok(),
            "`{level}` in `{name}` is not an effort; choose from {}",
            Vec::from_iter(Effort::VARIANTS.iter().map(Effort::to_string)).join(", ")
        );
        names.push(format!("{before}{level}{after}"));
    }
    Ok(names)
}
