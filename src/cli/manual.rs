//! What counsel prints about itself.

use std::io::{self, Write};

use clap::CommandFactory;
use clap_mangen::Man;

use super::Arguments;
use crate::config::{self, Folders};
use crate::text::highlight;
use crate::text::sanitise::inert_line;

/// What is left of 80 columns within a manual page's margins.
const MANUAL_WIDTH: usize = 72;

pub fn config(folders: &Folders) -> io::Result<()> {
    let path = folders.config_file();
    let path = path.to_string_lossy();

    let mut out = io::stdout();
    writeln!(out, "# This file belongs at {}", inert_line(&path))?;
    out.write_all(config::TEMPLATE.as_bytes())
}

pub fn completions(shell: clap_complete::Shell) -> io::Result<()> {
    // Written straight to a closed pipe, the generator would panic.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "counsel", &mut script);
    io::stdout().write_all(&script)
}

/// One page, with a section for each subcommand.
pub fn man() -> io::Result<()> {
    let mut command = Arguments::command().disable_help_subcommand(true);
    command.build();

    let mut page = Vec::new();
    let main = Man::new(command.clone());
    main.render_title(&mut page)?;
    main.render_name_section(&mut page)?;
    main.render_synopsis_section(&mut page)?;
    main.render_options_section(&mut page)?;

    let examples = command.get_after_help().map(ToString::to_string);
    write_section(&mut page, "examples", &examples.unwrap_or_default())?;

    for subcommand in command.get_subcommands() {
        if !subcommand.is_hide_set() {
            let title = format!("counsel {}", subcommand.get_name());
            let help = subcommand.clone().term_width(MANUAL_WIDTH).render_help();
            write_section(&mut page, &title, &help.to_string())?;
        }
    }
    io::stdout().write_all(&page)
}

/// A section of roff whose lines are shown just as they are.
fn write_section(page: &mut Vec<u8>, title: &str, text: &str) -> io::Result<()> {
    writeln!(page, ".SH \"{}\"\n.nf", title.to_uppercase())?;
    for line in text.lines() {
        let escaped = line.replace('\\', "\\e").replace('-', "\\-");
        writeln!(page, "\\&{escaped}")?;
    }
    writeln!(page, ".fi")
}

pub fn acknowledgements() -> io::Result<()> {
    io::stdout().write_all(highlight::acknowledgements().as_bytes())
}
