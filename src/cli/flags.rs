//! Every setting as a flag, made from the one list of settings.

use clap::{Arg, ArgAction, ArgMatches, Command};
use strum::VariantArray;

use crate::config::{Resources, Setting, Settings};

/// The flags of the settings that shape requests, of those that shape the screen, or of both.
#[derive(Clone, Debug, Default)]
pub struct Flags<const REQUESTS: bool, const SCREEN: bool>(pub Vec<(Setting, String)>);

impl<const REQUESTS: bool, const SCREEN: bool> Flags<REQUESTS, SCREEN> {
    fn offered() -> impl Iterator<Item = Setting> {
        Setting::VARIANTS.iter().copied().filter(|setting| {
            if setting.shapes_requests() {
                REQUESTS
            } else {
                SCREEN
            }
        })
    }
}

pub fn apply(
    flags: &[(Setting, String)],
    mut settings: Settings,
    resources: &Resources,
) -> anyhow::Result<Settings> {
    flags
        .iter()
        .try_for_each(|(setting, value)| settings.enter(*setting, value, resources))?;
    settings.check_pair(&resources.catalog)?;
    Ok(settings)
}

impl<const REQUESTS: bool, const SCREEN: bool> clap::Args for Flags<REQUESTS, SCREEN> {
    fn augment_args(command: Command) -> Command {
        command.args(Self::offered().map(|setting| {
            let (name, (value, help)): (&str, _) = (setting.into(), setting.help());
            Arg::new(name)
                .long(name)
                .value_name(value)
                .help(help)
                .help_heading("Settings")
                .action(ArgAction::Append)
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<const REQUESTS: bool, const SCREEN: bool> clap::FromArgMatches for Flags<REQUESTS, SCREEN> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |setting: Setting| {
            let mut values = matches.get_many::<String>(setting.into())?.cloned();
            Some((
                setting,
                if setting.is_list() {
                    values.collect::<Vec<_>>().join(",")
                } else {
                    values.next_back()?
                },
            ))
        };
        Ok(Self(Self::offered().filter_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
