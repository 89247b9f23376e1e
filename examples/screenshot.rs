//! Makes the README's picture: `cargo run --example screenshot > assets/screenshot.svg`.
//!
//! It runs the demo on a pseudo-terminal, and draws the screen as it stands after the first turn.

use std::io::Read;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use portable_pty::{CommandBuilder, PtySize};

const COLUMNS: u16 = 124;
const ROWS: u16 = 36;
const CELL: (u16, u16) = (9, 18);

fn main() -> Result<ExitCode> {
    // With arguments this is counsel itself, so that no other binary has to be built first.
    if std::env::args().len() > 1 {
        return Ok(counsel::cli::main());
    }
    println!("{}", svg(&demo_screen()?));
    Ok(ExitCode::SUCCESS)
}

fn demo_screen() -> Result<vt100::Screen> {
    let (home, size) = (
        tempfile::tempdir()?,
        PtySize {
            rows: ROWS,
            cols: COLUMNS,
            ..PtySize::default()
        },
    );
    let (pty, mut command) = (
        portable_pty::native_pty_system().openpty(size)?,
        CommandBuilder::new(std::env::current_exe()?),
    );
    command.args(["demo", "--theme", "dark"]);
    command.env_clear();
    command.env("HOME", home.path());
    command.env("COLORTERM", "truecolor");
    let (mut demo, mut output) = (
        pty.slave.spawn_command(command)?,
        pty.master.try_clone_reader()?,
    );
    drop(pty.slave);
    let (mut parser, mut chunk) = (
        vt100::Parser::new(ROWS.try_into()?, COLUMNS.try_into()?, 0),
        vec![0; 1 << 16],
    );
    while !parser.screen().contents().contains("F5 model")
        || !parser.screen().contents().contains("Ask anything")
    {
        let count = output.read(&mut chunk)?;
        ensure!(count > 0, "the demo ended early");
        parser.process(&chunk[..count]);
    }
    demo.kill()?;
    Ok(parser.screen().clone())
}

fn svg(screen: &vt100::Screen) -> String {
    let (width, height) = ((COLUMNS + 2) * CELL.0, (ROWS + 1) * CELL.1);
    let mut picture = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {width} {height}' font-size='15' \
         font-family='DejaVu Sans Mono,Menlo,Consolas,monospace'>\n<rect width='{width}' height='{height}' rx='8' fill='#16161c'/>\n"
    );
    for row in 0..ROWS {
        let cells: Vec<_> = (0..COLUMNS)
            .filter_map(|column| Some((column, screen.cell(row, column)?)))
            .collect();
        let style =
            |cell: &vt100::Cell| (cell.fgcolor(), cell.bold(), cell.italic(), cell.inverse());
        cells
            .chunk_by(|one, next| style(one.1) == style(next.1))
            .for_each(|run| picture += &draw(run, row));
    }
    picture + "</svg>"
}

/// Each character is placed by itself, so that the columns line up in any font.
fn draw(run: &[(u16, &vt100::Cell)], row: u16) -> String {
    let ((column, first), x, top) = (
        run[0],
        |column: u16| (column + 1) * CELL.0,
        row * CELL.1 + CELL.1 / 2,
    );
    let visible = || {
        run.iter()
            .filter(|(_, cell)| !cell.contents().trim().is_empty())
    };
    let text: String = visible()
        .map(|(_, cell)| cell.contents().replace('&', "&amp;").replace('<', "&lt;"))
        .collect();
    let places: Vec<_> = visible()
        .map(|(column, _)| x(*column).to_string())
        .collect();
    let colour = match first.fgcolor() {
        vt100::Color::Rgb(red, green, blue) => format!("#{red:02x}{green:02x}{blue:02x}"),
        _ => "#d8d8d8".into(),
    };
    let (backing, colour) = match first.inverse() {
        true => (
            format!(
                "<rect x='{}' y='{top}' width='{}' height='{}' fill='{colour}'/>",
                x(column),
                run.len() as u16 * CELL.0,
                CELL.1
            ),
            "#16161c",
        ),
        false => (String::new(), &*colour),
    };
    let face = [
        (first.bold(), " font-weight='bold'"),
        (first.italic(), " font-style='italic'"),
    ];
    let face: String = face
        .into_iter()
        .filter_map(|(is_on, attribute)| is_on.then_some(attribute))
        .collect();
    match text.is_empty() {
        true => backing,
        false => {
            format!(
                "{backing}<text x='{}' y='{}' fill='{colour}'{face}>{text}</text>\n",
                places.join(" "),
                top + 14
            )
        }
    }
}
