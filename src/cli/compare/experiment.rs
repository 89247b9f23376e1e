//! From the arguments to what is to be run.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context as _, Result, bail, ensure};

use super::Arguments;
use crate::chat::{Consent, Setup};
use crate::cli::output::remark;
use crate::cli::{Context, input};
use crate::compare::{Experiment, Task, tasks};
use crate::config::{self, Resources, Setting, Settings};
use crate::transcript::is_standard_input;

pub fn read(arguments: &Arguments, context: &Context) -> Result<Experiment> {
    if let [word] = &arguments.prompt[..] {
        ensure!(
            !Path::new(word).is_file(),
            "the prompt is just the name of a file. For a file of tasks, use --prompts {word}"
        );
    }

    let resources = &*context.resources;
    let mut base = context.settings()?;
    let mut setups = read_setups(&arguments.setup, &base, resources)?;
    share_one_budget(&mut base, &mut setups, arguments, resources)?;
    let judge = read_judge(arguments.judge.as_deref(), &base, resources)?;

    // Attachments must fit every setup.
    let smallest_model = setups
        .iter()
        .filter_map(|setup| resources.catalog.get(&setup.settings.model))
        .min_by_key(|model| model.context);

    let (mut tasks, prompt) = match &arguments.prompts {
        Some(path) => (
            read_tasks(path, arguments, resources)?,
            input::with_files("", &arguments.attach, smallest_model)?,
        ),
        None => (
            Vec::new(),
            input::read_prompt(&arguments.prompt, &arguments.attach, smallest_model)?,
        ),
    };
    if !prompt.text.is_empty() {
        tasks.push(Task::from(prompt.text));
    }
    ensure!(
        !tasks.is_empty(),
        "there is no prompt; give one, or a file of them with --prompts"
    );

    let notes = setups
        .iter()
        .flat_map(|setup| setup.settings.notes(&resources.catalog));
    for note in BTreeSet::from_iter(notes) {
        remark(note);
    }
    if judge.is_some() && !tasks.iter().any(Task::has_rubric) {
        remark("no task has a `judge` rubric, so --judge is not used");
    }

    Ok(Experiment {
        tasks,
        attachments: prompt.attachments,
        setups,
        repeats: arguments.repeat.into(),
        judge,
        consent: arguments.consent.into(),
        base,
        flags: arguments
            .flags
            .assignments
            .iter()
            .map(|flag| flag.setting)
            .collect(),
    })
}

fn read_setups(names: &[String], base: &Settings, resources: &Resources) -> Result<Vec<Setup>> {
    let names = match names {
        [] => &Setup::usual_names(base, &resources.catalog),
        given => given,
    };

    let mut setups = Vec::new();
    for name in names {
        setups.extend(Setup::parse_each(name, base, resources)?);
    }
    Ok(setups)
}

/// A profile may bring a budget of its own. Unless the flag sets one, the smallest holds for all.
fn share_one_budget(
    base: &mut Settings,
    setups: &mut [Setup],
    arguments: &Arguments,
    resources: &Resources,
) -> Result<()> {
    let mut flags = arguments.flags.assignments.iter();
    if !flags.any(|flag| flag.setting == Setting::Budget) {
        let budgets = setups.iter().filter_map(|setup| setup.settings.budget);
        base.budget = budgets.chain(base.budget).min();
    }

    for setup in setups {
        setup.settings.budget = base.budget;
        setup.settings.check_budget(&resources.catalog)?;
    }
    Ok(())
}

fn read_judge(name: Option<&str>, base: &Settings, resources: &Resources) -> Result<Option<Setup>> {
    let Some(name) = name else {
        return Ok(None);
    };
    let only_the_budget = Settings {
        budget: base.budget,
        ..Settings::default()
    };

    let judge = Setup::parse(name, &only_the_budget, resources).context("--judge")?;
    ensure!(
        judge.settings.advisor_model(&resources.catalog).is_none() && !name.contains(','),
        "--judge takes one model, such as opus-4-8 or opus-4-8@low"
    );
    Ok(Some(judge))
}

fn read_tasks(path: &Path, arguments: &Arguments, resources: &Resources) -> Result<Vec<Task>> {
    let text = if is_standard_input(path) {
        input::read_standard_input()
    } else {
        config::read_text(path)
    };
    let text = text.with_context(|| format!("cannot read {}", path.display()))?;

    let file = tasks::parse(&text, path, arguments.out.as_deref(), resources);
    let file = file.with_context(|| path.display().to_string())?;
    if !file.ignored.is_empty() {
        remark(format!(
            "these fields are ignored: {}",
            file.ignored.join(", ")
        ));
    }

    if let Some(task) = file.tasks.iter().find(|task| task.has_check())
        && Consent::from(arguments.consent) != Consent::Granted
    {
        let problem = format!(
            "{}: line {}: `check` runs a command on this machine; read the file, and allow that with --yes",
            path.display(),
            task.line
        );
        if !arguments.dry_run {
            bail!(problem);
        }
        remark(problem);
    }
    Ok(file.tasks)
}
