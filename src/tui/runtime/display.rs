//! The terminal while it is ours: its keys, and whole frames written to it.

use std::io::{self, Write};

use crossterm::event::EventStream;
use crossterm::terminal::{BeginSynchronizedUpdate, EndSynchronizedUpdate};
use crossterm::{Command, cursor};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use tokio::sync::mpsc::UnboundedSender;
use tokio::task::JoinHandle;

use super::keyboard::{self, Typed};
use super::rows::ShownRows;
use crate::text::theme::Theme;
use crate::tui::terminal::Guard;
use crate::tui::widgets::canvas::Canvas;

/// Everything that has to be let go of while another program has the terminal.
pub struct Display {
    /// Where each frame is painted.
    frame: Buffer,
    shown: ShownRows,
    reader: JoinHandle<()>,
    has_mouse: bool,
    guard: Guard,
}

impl Display {
    pub fn enter(keys: UnboundedSender<Typed>) -> io::Result<Self> {
        let guard = Guard::enter()?;

        Ok(Self {
            frame: blank_frame()?,
            shown: ShownRows::default(),
            reader: tokio::spawn(keyboard::read(EventStream::new(), keys)),
            has_mouse: false,
            guard,
        })
    }

    /// The event stream must be gone, not merely idle, or it would take the next program's keys.
    pub async fn release(self) {
        self.reader.abort();
        let _ = self.reader.await;
    }

    pub fn area(&self) -> Rect {
        self.frame.area
    }

    /// The next frame then sends every row, whatever the terminal has made of the old ones.
    pub fn resize(&mut self) -> io::Result<()> {
        self.frame = blank_frame()?;
        self.shown = ShownRows::default();
        Ok(())
    }

    pub fn set_mouse(&mut self, is_wanted: bool) -> io::Result<()> {
        if is_wanted && !self.has_mouse {
            self.guard.capture_mouse()?;
        } else if !is_wanted && self.has_mouse {
            self.guard.release_mouse();
        }
        self.has_mouse = is_wanted;
        Ok(())
    }

    pub fn write(&mut self, bytes: &str) -> io::Result<()> {
        let mut out = io::stdout();
        out.write_all(bytes.as_bytes())?;
        out.flush()
    }

    pub fn show(&mut self, canvas: &Canvas, theme: &Theme) -> io::Result<()> {
        self.frame.reset();
        canvas.paint(theme, &mut self.frame);

        let mut bytes = String::new();
        add(BeginSynchronizedUpdate, &mut bytes);
        self.shown.update(&self.frame, &mut bytes);
        match canvas.cursor() {
            Some(at) => {
                add(cursor::MoveTo(at.x, at.y), &mut bytes);
                add(cursor::Show, &mut bytes);
            }
            None => add(cursor::Hide, &mut bytes),
        }
        add(EndSynchronizedUpdate, &mut bytes);

        self.write(&bytes)
    }
}

fn add(command: impl Command, bytes: &mut String) {
    // Writing to a string cannot fail.
    let _ = command.write_ansi(bytes);
}

fn blank_frame() -> io::Result<Buffer> {
    let (width, height) = crossterm::terminal::size()?;
    Ok(Buffer::empty(Rect::new(0, 0, width, height)))
}
