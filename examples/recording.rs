//! Makes the README's recording: `cargo run --example recording > assets/recording.svg`.
//!
//! It runs the demo on a pseudo-terminal, and keeps what the screen shows until the first turn ends.

use std::io::Read;
use std::process::ExitCode;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Result, ensure};
use portable_pty::{CommandBuilder, PtySize};
use vt100::{Cell, Color, Screen};

const COLUMNS: u16 = 124;
const ROWS: u16 = 36;
const CELL_WIDTH: u16 = 9;
const CELL_HEIGHT: u16 = 18;
/// From the top of a cell.
const BASELINE: u16 = 14;
const FRAME_TIME: Duration = Duration::from_millis(250);
/// The last frame stays for as long as so many others.
const LAST_FRAME_LENGTH: usize = 24;
const MAX_FRAMES: usize = 400;
const BACKGROUND: &str = "#16161c";
const FOREGROUND: &str = "#d8d8d8";

fn main() -> Result<ExitCode> {
    // With arguments this is counsel itself, so that no other binary has to be built first.
    if std::env::args().len() > 1 {
        return Ok(counsel::cli::main());
    }

    println!("{}", svg(&demo_frames()?));
    Ok(ExitCode::SUCCESS)
}

fn demo_frames() -> Result<Vec<Screen>> {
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

    let frames = watch_first_turn(pty.master.try_clone_reader()?);
    demo.kill()?;
    frames
}

fn watch_first_turn(mut output: Box<dyn Read + Send>) -> Result<Vec<Screen>> {
    let (sender, chunks) = mpsc::channel();
    std::thread::spawn(move || {
        let mut chunk = vec![0; 1 << 16];
        while let Ok(count @ 1..) = output.read(&mut chunk)
            && sender.send(chunk[..count].to_vec()).is_ok()
        {}
    });

    let mut parser = vt100::Parser::new(ROWS.try_into()?, COLUMNS.try_into()?, 0);
    let mut frames = Vec::new();

    while !is_idle(parser.screen()) {
        ensure!(frames.len() < MAX_FRAMES, "the demo's turn did not end");
        std::thread::sleep(FRAME_TIME);

        for chunk in chunks.try_iter() {
            parser.process(&chunk);
        }
        frames.push(parser.screen().clone());
    }
    Ok(frames)
}

/// The composer says so, and the hints, which are drawn last, have followed.
fn is_idle(screen: &Screen) -> bool {
    let text = screen.contents();
    text.contains("Ask anything") && text.contains("F5 model")
}

/// The frames lie side by side, and the strip moves a frame at a time. At rest it shows the last.
fn svg(frames: &[Screen]) -> String {
    let width = usize::from((COLUMNS + 2) * CELL_WIDTH);
    let height = (ROWS + 1) * CELL_HEIGHT;

    // Most rows are in many frames, and are drawn once.
    let mut rows = Vec::new();
    let mut strip = String::new();
    for (number, screen) in frames.iter().enumerate() {
        strip += &format!("<g transform='translate({})'>", number * width);

        for row in 0..ROWS {
            let drawn = draw_row(screen, row);
            let id = rows.iter().position(|known| *known == drawn);
            let top = row * CELL_HEIGHT + CELL_HEIGHT / 2;
            strip += &format!("<use href='#r{}' y='{top}'/>", id.unwrap_or(rows.len()));

            if id.is_none() {
                rows.push(drawn);
            }
        }
        strip += "</g>\n";
    }

    let mut definitions = String::new();
    for (id, row) in rows.iter().enumerate() {
        definitions += &format!("<g id='r{id}'>{row}</g>\n");
    }

    let steps = frames.len().saturating_sub(1).max(1);
    let end = steps * width;
    let seconds = FRAME_TIME.as_secs_f64() * (steps + LAST_FRAME_LENGTH) as f64;
    let moving = 100 * steps / (steps + LAST_FRAME_LENGTH);
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {width} {height}' font-size='15' \
         font-family='DejaVu Sans Mono,Menlo,Consolas,monospace'>\n\
         <style>#strip{{transform:translateX(-{end}px)}}\
         @keyframes play{{0%{{transform:translateX(0)}}{moving}%{{transform:translateX(-{end}px)}}}}\
         @media(prefers-reduced-motion:no-preference){{#strip{{animation:play {seconds}s steps({steps}) infinite}}}}</style>\n\
         <defs>{definitions}</defs>\n\
         <svg width='{width}' height='{height}'><rect width='{width}' height='{height}' rx='8' fill='{BACKGROUND}'/>\n\
         <g id='strip'>{strip}</g></svg></svg>"
    )
}

fn draw_row(screen: &Screen, row: u16) -> String {
    let mut cells = Vec::new();
    for column in 0..COLUMNS {
        if let Some(cell) = screen.cell(row, column) {
            let x = (column + 1) * CELL_WIDTH;
            cells.push(PlacedCell { x, cell });
        }
    }

    let runs = cells.chunk_by(|one, next| has_same_style(one.cell, next.cell));
    runs.map(draw_run).collect()
}

struct PlacedCell<'a> {
    x: u16,
    cell: &'a Cell,
}

fn has_same_style(one: &Cell, other: &Cell) -> bool {
    one.fgcolor() == other.fgcolor()
        && one.bgcolor() == other.bgcolor()
        && one.bold() == other.bold()
        && one.italic() == other.italic()
        && one.inverse() == other.inverse()
}

/// Draws cells that stand side by side in one style.
fn draw_run(run: &[PlacedCell]) -> String {
    let first = &run[0];
    let mut foreground = color(first.cell.fgcolor(), FOREGROUND);
    let mut background = color(first.cell.bgcolor(), BACKGROUND);
    if first.cell.inverse() {
        std::mem::swap(&mut foreground, &mut background);
    }

    let text = draw_text(run, &foreground);
    if background == BACKGROUND {
        return text;
    }

    let x = first.x;
    let width = run.len() as u16 * CELL_WIDTH;
    format!("<rect x='{x}' width='{width}' height='{CELL_HEIGHT}' fill='{background}'/>{text}")
}

fn color(color: Color, default: &str) -> String {
    match color {
        Color::Rgb(red, green, blue) => format!("#{red:02x}{green:02x}{blue:02x}"),
        Color::Default | Color::Idx(_) => default.to_owned(),
    }
}

/// Each character is placed by itself, so that the columns line up in any font.
fn draw_text(run: &[PlacedCell], color: &str) -> String {
    let mut text = String::new();
    let mut places = Vec::new();
    let mut blocks = String::new();
    for PlacedCell { x, cell } in run {
        if let Some(path) = block_path(cell.contents(), *x) {
            blocks += &path;
        } else if !cell.contents().trim().is_empty() {
            text += &cell.contents().replace('&', "&amp;").replace('<', "&lt;");
            places.push(x.to_string());
        }
    }
    if !blocks.is_empty() {
        blocks = format!("<path d='{blocks}' fill='{color}'/>");
    }
    if text.is_empty() {
        return blocks;
    }

    let mut face = String::new();
    if run[0].cell.bold() {
        face += " font-weight='bold'";
    }
    if run[0].cell.italic() {
        face += " font-style='italic'";
    }

    let x = places.join(" ");
    format!("{blocks}<text x='{x}' y='{BASELINE}' fill='{color}'{face}>{text}</text>")
}

/// A cell of a bar as a shape, since a font's blocks would leave seams between the cells.
fn block_path(glyph: &str, x: u16) -> Option<String> {
    let heights = ["▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];
    let eighths = heights.iter().position(|known| *known == glyph)? as u16 + 1;
    let height = CELL_HEIGHT * eighths / 8;
    Some(format!(
        "M{x} {CELL_HEIGHT}v-{height}h{CELL_WIDTH}v{height}z"
    ))
}
