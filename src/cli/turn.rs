//! What the commands that run a turn without the TUI have in common.

use crate::chat::Consent;
pub use crate::chat::{finish, now};
pub use crate::present::failure;
use crate::session::Session;

// There is nobody to ask, so local tools run only with `--yes`.
// The flag that lets local tools run where nobody can be asked. A doc comment here would replace the command's own.
#[derive(clap::Args, Clone, Copy)]
pub struct ConsentFlag {
    /// Let local tools and MCP tools run without asking
    #[arg(long)]
    yes: bool,
}

impl From<ConsentFlag> for Consent {
    fn from(flag: ConsentFlag) -> Self {
        if flag.yes {
            Self::Granted
        } else {
            Self::Refused
        }
    }
}

/// The journal's path, if there is a file.
pub fn journal_path(session: &Session) -> Option<String> {
    let journal = session.transcript.journal()?;
    let path = journal.path().to_string_lossy();
    journal.exists().then(|| path.into_owned())
}
