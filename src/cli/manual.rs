//! What counsel prints about itself.

use std::io::{self, Write};

use clap::CommandFactory;

use super::Arguments;
use crate::config::{self, Folders};
use crate::text::highlight;
use crate::text::sanitise::inert_line;

pub fn config(folders: &Folders) -> io::Result<()> {
    write!(
        io::stdout(),
        "# This file belongs at {}\n{}",
        inert_line(&folders.config_file().to_string_lossy()),
        config::TEMPLATE
    )
}

pub fn completions(shell: clap_complete::Shell) -> io::Result<()> {
    // Written straight to a closed pipe, the generator would panic.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "counsel", &mut script);
    io::stdout().write_all(&script)
}

/// One page, with a section for each subcommand.
pub fn man() -> io::Result<()> {
    let (mut command, mut page) = (
        Arguments::command().disable_help_subcommand(true),
        Vec::new(),
    );
    command.build();
    let main = clap_mangen::Man::new(command.clone());
    for render in [
        clap_mangen::Man::render_title,
        clap_mangen::Man::render_name_section,
        clap_mangen::Man::render_synopsis_section,
        clap_mangen::Man::render_options_section,
    ] {
        render(&main, &mut page)?;
    }
    let literal = |page: &mut Vec<u8>, title: &str, text: String| {
        let lines: String = text
            .lines()
            .map(|line| format!("\\&{}\n", line.replace('\\', "\\e").replace('-', "\\-")))
            .collect();
        write!(page, ".SH \"{}\"\n.nf\n{lines}.fi\n", title.to_uppercase())
    };
    literal(
        &mut page,
        "examples",
        command
            .get_after_help()
            .map(ToString::to_string)
            .unwrap_or_default(),
    )?;
    for subcommand in command
        .get_subcommands()
        .filter(|subcommand| !subcommand.is_hide_set())
    {
        literal(
            &mut page,
            &format!("counsel {}", subcommand.get_name()),
            subcommand.clone().term_width(72).render_help().to_string(),
        )?;
    }
    io::stdout().write_all(&page)
}

pub fn acknowledgements() -> io::Result<()> {
    io::stdout().write_all(highlight::acknowledgements().as_bytes())
}
