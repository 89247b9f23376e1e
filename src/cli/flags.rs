//! Every setting as a flag, made from the one list of settings.

use std::marker::PhantomData;

use clap::{Arg, ArgAction, ArgMatches, Command};
use strum::VariantArray;

use crate::chat::resend::CHANGEABLE;
use crate::config::{Assignment, Setting};

const PROFILE: &str = "profile";

/// Which settings a command offers as flags.
pub trait Offer {
    fn has(setting: Setting) -> bool;
}

/// Every setting, for a chat on screen.
#[derive(Clone, Debug)]
pub enum All {}

/// The settings that shape requests, for a command with no screen.
#[derive(Clone, Debug)]
pub enum Requests {}

/// The settings that shape the screen, for a command that sends nothing.
#[derive(Clone, Debug)]
pub enum Screen {}

/// The settings that a captured request has a value for.
#[derive(Clone, Debug)]
pub enum Captured {}

impl Offer for Captured {
    fn has(setting: Setting) -> bool {
        CHANGEABLE.contains(&setting)
    }
}

impl Offer for All {
    fn has(_: Setting) -> bool {
        true
    }
}

impl Offer for Requests {
    fn has(setting: Setting) -> bool {
        setting.shapes_requests()
    }
}

impl Offer for Screen {
    fn has(setting: Setting) -> bool {
        !setting.shapes_requests()
    }
}

/// What was given for the flags of one [`Offer`].
#[derive(Clone, Debug)]
pub struct Flags<O> {
    pub profile: Option<String>,
    pub assignments: Vec<Assignment>,
    offer: PhantomData<O>,
}

impl<O: Offer> Flags<O> {
    fn offered() -> impl Iterator<Item = Setting> {
        Setting::VARIANTS
            .iter()
            .copied()
            .filter(|&setting| O::has(setting))
    }
}

fn profile_flag() -> Arg {
    Arg::new(PROFILE)
        .long(PROFILE)
        .value_name("NAME")
        .help("Use the settings of [profiles.NAME] in the config; other flags outrank them")
        .help_heading("Settings")
        .overrides_with(PROFILE)
}

/// One that follows the subcommand counts too, since a profile may name the server.
fn profile(matches: &ArgMatches) -> Option<&String> {
    if let Some((_, of_subcommand)) = matches.subcommand()
        && let Ok(Some(name)) = of_subcommand.try_get_one(PROFILE)
    {
        return Some(name);
    }
    matches.get_one(PROFILE)
}

fn flag(setting: Setting) -> Arg {
    let name: &str = setting.into();
    Arg::new(name)
        .long(name)
        .short((setting == Setting::Model).then_some('m'))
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

impl<O: Offer> clap::Args for Flags<O> {
    fn augment_args(command: Command) -> Command {
        command.arg(profile_flag()).args(Self::offered().map(flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<O: Offer> clap::FromArgMatches for Flags<O> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = Self::offered().filter_map(|setting| assignment(setting, matches));
        Ok(Self {
            profile: profile(matches).cloned(),
            assignments: given.collect(),
            offer: PhantomData,
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
