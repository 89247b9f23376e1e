//! Taking the terminal over, and giving it back. Quitting, signals, panics and the editor share one way out.

use std::io::{self, Write};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use crossterm::event::{
    DisableBracketedPaste, DisableFocusChange, DisableMouseCapture, EnableBracketedPaste,
    EnableFocusChange, EnableMouseCapture, KeyboardEnhancementFlags, PopKeyboardEnhancementFlags,
    PushKeyboardEnhancementFlags,
};
use crossterm::terminal::{
    self, EndSynchronizedUpdate, EnterAlternateScreen, LeaveAlternateScreen,
};
use crossterm::{cursor, execute};

/// Buttons, drags and the wheel alone. crossterm's own command would also wake us for every movement.
const REPORT_BUTTONS: &[u8] = b"\x1b[?1000h\x1b[?1002h\x1b[?1006h";
/// The status with which Rust ends a program that panics.
const PANIC_STATUS: i32 = 101;

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// The terminal in raw mode, on its alternate screen. Dropping this gives it back.
pub struct Guard(());

impl Guard {
    pub fn enter() -> io::Result<Self> {
        static PANIC_HOOK: Once = Once::new();
        PANIC_HOOK.call_once(restore_on_panic);

        terminal::enable_raw_mode()?;
        IS_TAKEN.store(true, Ordering::SeqCst);
        let guard = Self(());

        let mut out = io::stdout();
        execute!(out, EnterAlternateScreen)?;

        // Terminals that lack these ignore them, and asking first would cost a round trip.
        let flags = KeyboardEnhancementFlags::DISAMBIGUATE_ESCAPE_CODES;
        let _ = execute!(out, EnableBracketedPaste);
        let _ = execute!(out, EnableFocusChange);
        let _ = execute!(out, PushKeyboardEnhancementFlags(flags));
        Ok(guard)
    }

    pub fn capture_mouse(&self) -> io::Result<()> {
        let mut out = io::stdout();
        if !cfg!(unix) {
            return execute!(out, EnableMouseCapture);
        }

        out.write_all(REPORT_BUTTONS)?;
        out.flush()
    }

    pub fn release_mouse(&self) {
        let _ = execute!(io::stdout(), DisableMouseCapture);
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        restore();
    }
}

fn restore_on_panic() {
    let report = std::panic::take_hook();
    let owner = thread::current().id();

    std::panic::set_hook(Box::new(move |panic| {
        restore();
        report(panic);

        // The screen is gone, so the program cannot go on without the thread that failed.
        if thread::current().id() != owner {
            std::process::exit(PANIC_STATUS);
        }
    }));
}

/// Restores the terminal's modes.
///
/// Each step is tried by itself, since a terminal may lack any of them.
fn restore() {
    if !IS_TAKEN.swap(false, Ordering::SeqCst) {
        return;
    }

    let mut out = io::stdout();
    let _ = execute!(out, PopKeyboardEnhancementFlags);
    let _ = execute!(out, DisableMouseCapture);
    let _ = execute!(out, DisableFocusChange);
    let _ = execute!(out, DisableBracketedPaste);
    let _ = execute!(
        out,
        EndSynchronizedUpdate,
        LeaveAlternateScreen,
        cursor::Show
    );
    let _ = terminal::disable_raw_mode();
}
