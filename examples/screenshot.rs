//! Makes the README's picture: `cargo run --example screenshot > assets/screenshot.svg`.
//!
//! It runs the demo on a pseudo-terminal, and draws the screen as it stands after the first turn.

use std::io::Read;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use portable_pty::{CommandBuilder, PtySize};
use vt100::{Cell, Color, Screen};

const COLUMNS: u16 = 124;
const ROWS: u16 = 36;
const CELL_WIDTH: u16 = 9;
const CELL_HEIGHT: u16 = 18;
/// From the top of a cell.
const BASELINE: u16 = 14;
const BACKGROUND: &str = "#16161c";
const FOREGROUND: &str = "#d8d8d8";

fn main() -> Result<ExitCode> {
    // With arguments this is counsel itself, so that no other binary has to be built first.
    if std::env::args().len() > 1 {
        return Ok(counsel::cli::main());
    }

    println!("{}", svg(&demo_screen()?));
    Ok(ExitCode::SUCCESS)
}

fn demo_screen() -> Result<Screen> {
    let home = tempfile::tempdir()?;
    let mut command = CommandBuilder::new(std::env::current_exe()?);
    command.args(["demo", "--theme", "dark"]);
    command.env_clear();
    command.env("HOME", home.path());
    command.env("COLORTERM", "truecolor");

    let pty = portable_pty::native_pty_system().openpty(PtySize {
        rows: ROWS,
        cols: COLUMNS,
        ..PtySize::default()
    })?;
    let mut demo = pty.slave.spawn_command(command)?;
    drop(pty.slave);

    let screen = read_first_turn(&mut pty.master.try_clone_reader()?);
    demo.kill()?;
    screen
}

fn read_first_turn(output: &mut dyn Read) -> Result<Screen> {
    let mut parser = vt100::Parser::new(ROWS.try_into()?, COLUMNS.try_into()?, 0);
    let mut chunk = vec![0; 1 << 16];

    while !is_idle(parser.screen()) {
        let count = output.read(&mut chunk)?;
        ensure!(count > 0, "the demo ended early");
        parser.process(&chunk[..count]);
    }
    Ok(parser.screen().clone())
}

/// The composer says so, and the hints, which are drawn last, have followed.
fn is_idle(screen: &Screen) -> bool {
    let text = screen.contents();
    text.contains("Ask anything") && text.contains("F5 model")
}

fn svg(screen: &Screen) -> String {
    let width = (COLUMNS + 2) * CELL_WIDTH;
    let height = (ROWS + 1) * CELL_HEIGHT;
    let mut picture = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {width} {height}' font-size='15' \
         font-family='DejaVu Sans Mono,Menlo,Consolas,monospace'>\n\
         <rect width='{width}' height='{height}' rx='8' fill='{BACKGROUND}'/>\n"
    );

    for row in 0..ROWS {
        let mut cells = Vec::new();
        for column in 0..COLUMNS {
            if let Some(cell) = screen.cell(row, column) {
                let x = (column + 1) * CELL_WIDTH;
                cells.push(PlacedCell { x, cell });
            }
        }

        let top = row * CELL_HEIGHT + CELL_HEIGHT / 2;
        for run in cells.chunk_by(|one, next| has_same_style(one.cell, next.cell)) {
            picture += &draw_run(run, top);
        }
    }
    picture + "</svg>"
}

struct PlacedCell<'a> {
    x: u16,
    cell: &'a Cell,
}

fn has_same_style(one: &Cell, other: &Cell) -> bool {
    one.fgcolor() == other.fgcolor()
        && one.bold() == other.bold()
        && one.italic() == other.italic()
        && one.inverse() == other.inverse()
}

/// Draws cells that stand side by side in one style.
fn draw_run(run: &[PlacedCell], top: u16) -> String {
    let first = &run[0];
    let color = match first.cell.fgcolor() {
        Color::Rgb(red, green, blue) => format!("#{red:02x}{green:02x}{blue:02x}"),
        Color::Default | Color::Idx(_) => FOREGROUND.to_owned(),
    };
    if !first.cell.inverse() {
        return draw_text(run, top, &color);
    }

    let x = first.x;
    let width = run.len() as u16 * CELL_WIDTH;
    let text = draw_text(run, top, BACKGROUND);
    format!("<rect x='{x}' y='{top}' width='{width}' height='{CELL_HEIGHT}' fill='{color}'/>{text}")
}

/// Each character is placed by itself, so that the columns line up in any font.
fn draw_text(run: &[PlacedCell], top: u16, color: &str) -> String {
    let mut text = String::new();
    let mut places = Vec::new();
    for PlacedCell { x, cell } in run {
        if !cell.contents().trim().is_empty() {
            text += &cell.contents().replace('&', "&amp;").replace('<', "&lt;");
            places.push(x.to_string());
        }
    }
    if text.is_empty() {
        return text;
    }

    let mut face = String::new();
    if run[0].cell.bold() {
        face += " font-weight='bold'";
    }
    if run[0].cell.italic() {
        face += " font-style='italic'";
    }

    let x = places.join(" ");
    let y = top + BASELINE;
    format!("<text x='{x}' y='{y}' fill='{color}'{face}>{text}</text>\n")
}
