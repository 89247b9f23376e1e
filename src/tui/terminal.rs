//! Taking the terminal over, and giving it back. Quitting, signals, panics and the editor share one way out.

use std::io::{self, Write};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use crossterm::event::{
    DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, KeyboardEnhancementFlags,
    PopKeyboardEnhancementFlags, PushKeyboardEnhancementFlags,
};
use crossterm::terminal::{
    self, EndSynchronizedUpdate, EnterAlternateScreen, LeaveAlternateScreen,
};
use crossterm::{cursor, execute};

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// Gives the terminal back when dropped.
pub struct Guard(());

impl Guard {
    pub fn take() -> io::Result<Self> {
        static HOOK: Once = Once::new();
        HOOK.call_once(|| {
            let (report, owner) = (std::panic::take_hook(), std::thread::current().id());
            std::panic::set_hook(Box::new(move |panic| {
                restore();
                report(panic);
                // The screen is gone, so the program cannot go on without the thread that failed.
                if std::thread::current().id() != owner {
                    std::process::exit(101);
                }
            }));
        });
        terminal::enable_raw_mode()?;
        IS_TAKEN.store(true, Ordering::SeqCst);
        let guard = Self(());
        execute!(io::stdout(), EnterAlternateScreen)?;
        // Terminals that lack these ignore them, and asking first would cost a round trip.
        let _ = execute!(io::stdout(), EnableBracketedPaste);
        let _ = execute!(
            io::stdout(),
            PushKeyboardEnhancementFlags(KeyboardEnhancementFlags::DISAMBIGUATE_ESCAPE_CODES)
        );
        Ok(guard)
    }

    pub fn capture_mouse(&self, is_wanted: bool) -> io::Result<()> {
        let mut out = io::stdout();
        match is_wanted {
            // Buttons and the wheel alone: crossterm's own command would also wake us for every movement.
            true if cfg!(unix) => out
                .write_all(b"\x1b[?1000h\x1b[?1006h")
                .and_then(|()| out.flush()),
            true => execute!(out, crossterm::event::EnableMouseCapture),
            false => execute!(out, DisableMouseCapture).or(Ok(())),
        }
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        restore();
    }
}

fn restore() {
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        let mut out = io::stdout();
        let _ = execute!(out, PopKeyboardEnhancementFlags);
        let _ = execute!(out, DisableMouseCapture);
        let _ = execute!(out, DisableBracketedPaste);
        let _ = execute!(
            out,
            EndSynchronizedUpdate,
            LeaveAlternateScreen,
            cursor::Show
        );
        let _ = terminal::disable_raw_mode();
    }
}
