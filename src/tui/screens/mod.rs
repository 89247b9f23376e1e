//! What fills the terminal. Home lists conversations, and each of the others shows one.

mod bookkeeper;
pub mod chat;
pub mod file;
pub mod follower;
pub mod home;
pub mod replay;
pub mod report;
pub mod screen;
pub mod tap;
pub mod viewer;

use chat::ChatScreen;
use file::FileScreen;
use replay::ReplayScreen;
use screen::Screen;
use tap::TapScreen;

/// The screen of the conversation that is open.
pub enum OpenScreen {
    Chat(Box<ChatScreen>),
    File(Box<FileScreen>),
    Replay(Box<ReplayScreen>),
    Tap(Box<TapScreen>),
}

impl OpenScreen {
    pub fn get(&self) -> &dyn Screen {
        match self {
            Self::Chat(screen) => &**screen,
            Self::File(screen) => &**screen,
            Self::Replay(screen) => &**screen,
            Self::Tap(screen) => &**screen,
        }
    }

    pub fn get_mut(&mut self) -> &mut dyn Screen {
        match self {
            Self::Chat(screen) => &mut **screen,
            Self::File(screen) => &mut **screen,
            Self::Replay(screen) => &mut **screen,
            Self::Tap(screen) => &mut **screen,
        }
    }
}
