//! Settings, the config file and folders.

mod file;
mod folders;
mod inherited;
mod models;
mod resources;
mod setting;
mod settings;
mod text;
mod values;

pub use file::{BadConfig, Config, TEMPLATE};
pub use folders::{Folders, expand_home};
pub use inherited::{INHERITED, Inherited};
pub use resources::{Command, Credentials, Resources, UserTool};
pub use setting::{Advisor, BuiltInTool, Clipboard, Guidance, Setting};
pub use settings::Settings;
pub use text::{decode_text, read_bounded, read_text};
pub use values::{MIN_ADVISOR_TOKENS, list_items};
