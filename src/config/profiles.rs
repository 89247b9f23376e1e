//! Profiles: named sets of settings, which lie over the others until another takes their place.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::values::{is_absent, join};
use super::{Assignment, Resources, Setting, Settings, SignIn};

/// One of the config's `[profiles.NAME]` tables.
#[derive(Clone, Debug)]
pub struct Profile {
    pub assignments: Vec<Assignment>,
    /// `None` if it names no server.
    pub sign_in: Option<SignIn>,
}

/// A profile that is in force, and what it took the place of.
#[derive(Debug, PartialEq)]
pub struct ActiveProfile {
    pub name: String,
    replaced: Vec<Replaced>,
}

/// A setting's value before and after a profile was applied.
#[derive(Debug, PartialEq)]
struct Replaced {
    setting: Setting,
    before: String,
    after: String,
}

impl Resources {
    /// Takes the server of the profile that the process starts with, if that names one.
    pub fn sign_in_as(&mut self, profile: &str) {
        let profile = self.profiles.get(profile);
        if let Some(sign_in) = profile.and_then(|profile| profile.sign_in.clone()) {
            self.sign_in = sign_in;
        }
    }

    /// The error lists the profiles that there are.
    pub fn profile(&self, name: &str) -> Result<&Profile> {
        if let Some(profile) = self.profiles.get(name) {
            return Ok(profile);
        }

        if self.profiles.is_empty() {
            bail!(
                "there are no profiles yet; add a table such as [profiles.deep] to {}",
                self.folders.config_file().display()
            );
        }
        let names = join(self.profiles.keys(), ", ");
        bail!("there is no profile `{name}`; the config has {names}")
    }
}

impl Settings {
    /// Applies a profile in place of the one in force. `off` only takes that one away.
    ///
    /// This may read a file, for `system`.
    pub fn use_profile(&mut self, name: &str, resources: &Resources) -> Result<()> {
        self.leave_profile(resources)?;
        if is_absent(name) {
            return Ok(());
        }

        let profile = resources.profile(name)?;
        if let Some(sign_in) = &profile.sign_in {
            ensure!(
                *sign_in == resources.sign_in,
                "[profiles.{name}] has a `base-url`, and the server is chosen when counsel starts; start it with --profile {name}"
            );
        }

        let mut replaced = Vec::new();
        for &Assignment { setting, ref value } in &profile.assignments {
            let before = self.typed(setting);
            self.enter(setting, value, resources)
                .with_context(|| format!("in [profiles.{name}]"))?;
            replaced.push(Replaced {
                setting,
                before,
                after: self.typed(setting),
            });
        }

        let name = name.to_owned();
        self.profile = Some(Arc::new(ActiveProfile { name, replaced }));
        Ok(())
    }

    /// A setting that was changed while the profile was in force keeps its value.
    fn leave_profile(&mut self, resources: &Resources) -> Result<()> {
        let Some(profile) = self.profile.take() else {
            return Ok(());
        };

        for replaced in &profile.replaced {
            if self.typed(replaced.setting) == replaced.after {
                self.enter(replaced.setting, &replaced.before, resources)?;
            }
        }
        Ok(())
    }

    pub fn profile_name(&self) -> Option<&str> {
        Some(&self.profile.as_ref()?.name)
    }
}
