//! Every setting as a flag, made from the one list of settings.

use clap::{Arg, ArgAction, ArgMatches, Command};
use strum::VariantArray;

use crate::config::Setting;

/// A value that was given for a setting, as it was typed.
#[derive(Clone, Debug)]
pub struct Assignment {
    pub setting: Setting,
    pub value: String,
}

/// The flags of the settings that shape requests, of those that shape the screen, or of both.
#[derive(Clone, Debug, Default)]
pub struct Flags<const REQUESTS: bool, const SCREEN: bool>(pub Vec<Assignment>);

pub type AllFlags = Flags<true, true>;
pub type RequestFlags = Flags<true, false>;
pub type ScreenFlags = Flags<false, true>;

impl<const REQUESTS: bool, const SCREEN: bool> Flags<REQUESTS, SCREEN> {
    fn offered() -> impl Iterator<Item = Setting> {
        let all = Setting::VARIANTS.iter().copied();
        all.filter(|setting| {
            if setting.shapes_requests() {
                REQUESTS
            } else {
                SCREEN
            }
        })
    }
}

impl<const REQUESTS: bool, const SCREEN: bool> IntoIterator for Flags<REQUESTS, SCREEN> {
    type Item = Assignment;
    type IntoIter = std::vec::IntoIter<Assignment>;

    fn into_iter(self) -> Self::IntoIter {
        let Self(assignments) = self;
        assignments.into_iter()
    }
}

fn flag(setting: Setting) -> Arg {
    let name: &str = setting.into();
    Arg::new(name)
        .long(name)
        .value_name(setting.value_name())
        .help(setting.description())
        .help_heading("Settings")
        .action(ArgAction::Append)
}

/// A list takes every value that it is given, and any other setting the last.
fn assignment(setting: Setting, matches: &ArgMatches) -> Option<Assignment> {
    let mut values = matches.get_many::<String>(setting.into())?.cloned();
    let value = if setting.is_list() {
        Vec::from_iter(values).join(",")
    } else {
        values.next_back()?
    };
    Some(Assignment { setting, value })
}

impl<const REQUESTS: bool, const SCREEN: bool> clap::Args for Flags<REQUESTS, SCREEN> {
    fn augment_args(command: Command) -> Command {
        command.args(Self::offered().map(flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<const REQUESTS: bool, const SCREEN: bool> clap::FromArgMatches for Flags<REQUESTS, SCREEN> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = Self::offered().filter_map(|setting| assignment(setting, matches));
        Ok(Self(given.collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
