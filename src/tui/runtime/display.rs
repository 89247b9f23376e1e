//! The terminal while it is ours: its keys, and whole frames written to it.

use std::cell::RefCell;
use std::io::{self, Write};
use std::rc::Rc;

use crossterm::event::EventStream;
use crossterm::queue;
use crossterm::terminal::{BeginSynchronizedUpdate, Clear, ClearType, EndSynchronizedUpdate};
use ratatui::backend::CrosstermBackend;
use ratatui::layout::Rect;
use ratatui::{Terminal, TerminalOptions, Viewport};
use tokio::sync::mpsc::UnboundedSender;
use tokio::task::JoinHandle;

use super::keyboard::{self, Typed};
use crate::text::theme::Theme;
use crate::tui::terminal::Guard;
use crate::tui::widgets::canvas::Canvas;

/// Holds a frame's bytes until it is whole, however often ratatui flushes within it.
#[derive(Clone, Default)]
struct FrameBuffer {
    bytes: Rc<RefCell<Vec<u8>>>,
}

impl Write for FrameBuffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Everything that has to be let go of while another program has the terminal.
pub struct Display {
    terminal: Terminal<CrosstermBackend<FrameBuffer>>,
    buffer: FrameBuffer,
    reader: JoinHandle<()>,
    has_mouse: bool,
    guard: Guard,
}

impl Display {
    pub fn enter(keys: UnboundedSender<Typed>) -> io::Result<Self> {
        let guard = Guard::enter()?;
        let buffer = FrameBuffer::default();

        Ok(Self {
            terminal: blank_terminal(buffer.clone())?,
            buffer,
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

    pub fn area(&mut self) -> Rect {
        self.terminal.get_frame().area()
    }

    pub fn resize(&mut self) -> io::Result<()> {
        self.terminal = blank_terminal(self.buffer.clone())?;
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
        self.buffer.write_all(bytes.as_bytes())?;
        self.send()
    }

    pub fn show(&mut self, canvas: &Canvas, theme: &Theme) -> io::Result<()> {
        queue!(self.buffer, BeginSynchronizedUpdate)?;
        self.terminal.draw(|frame| {
            canvas.paint(theme, frame.buffer_mut());
            if let Some(cursor) = canvas.cursor() {
                frame.set_cursor_position(cursor);
            }
        })?;
        queue!(self.buffer, EndSynchronizedUpdate)?;
        self.send()
    }

    fn send(&mut self) -> io::Result<()> {
        let mut bytes = self.buffer.bytes.borrow_mut();
        let mut out = io::stdout();
        out.write_all(&bytes)?;
        bytes.clear();
        out.flush()
    }
}

/// A cleared terminal of the current size. Left to find its own size, ratatui would open the tty on
/// every frame.
fn blank_terminal(mut buffer: FrameBuffer) -> io::Result<Terminal<CrosstermBackend<FrameBuffer>>> {
    let (width, height) = crossterm::terminal::size()?;
    queue!(buffer, Clear(ClearType::All))?;

    let viewport = Viewport::Fixed(Rect::new(0, 0, width, height));
    Terminal::with_options(CrosstermBackend::new(buffer), TerminalOptions { viewport })
}
