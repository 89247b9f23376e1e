//! Settings, the config file and folders.

mod defaults;
mod file;
mod folders;
mod inherited;
mod mcp;
mod models;
mod profiles;
mod resources;
mod setting;
mod settings;
mod sign_in;
mod text;
mod values;

pub use defaults::{SavedDefaults, save_defaults};
pub use file::{BadConfig, Config, TEMPLATE};
pub use folders::{Folders, expand_home};
pub use inherited::{INHERITED, Inherited};
pub use mcp::{McpServer, SERVER_SEPARATOR, Transport};
pub use profiles::{ActiveProfile, Profile};
pub use resources::{Command, Credentials, History, Resources, UserTool};
pub use setting::{Advisor, Assignment, BuiltInTool, Clipboard, Guidance, Notify, Setting};
pub use settings::Settings;
pub use sign_in::{CredentialCommand, CredentialKind, SignIn, parse_header, server_url};
pub use text::{decode_text, read_bounded, read_text};
pub use values::{MIN_ADVISOR_TOKENS, list_items};
