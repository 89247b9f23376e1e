//! The real binary, in a home folder of its own.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use counsel::config::Folders;
use serde_json::Value;

pub const KEY: &str = "sk-made-up-0123456789abcdef";

pub struct Home {
    folder: tempfile::TempDir,
    pub environment: Vec<(&'static str, OsString)>,
}

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub out: String,
    pub errors: String,
}

impl Ran {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    #[track_caller]
    pub fn with_status(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{self:?}");
        self
    }
}

impl Home {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let inherited = ["PATH", "SYSTEMROOT", "TEMP"]
            .into_iter()
            .filter_map(|name| Some((name, std::env::var_os(name)?)));
        let own = [
            ("HOME", ""),
            ("USERPROFILE", ""),
            ("XDG_CONFIG_HOME", "config"),
            ("XDG_DATA_HOME", "data"),
            ("CLAUDE_CONFIG_DIR", "claude"),
        ];
        let environment = inherited
            .chain(own.map(|(name, path)| (name, folder.path().join(path).into())))
            .collect();
        Self {
            folder,
            environment,
        }
        .with("TZ", "UTC0")
    }

    /// With a key, and a server to send it to.
    pub fn talking_to(url: &str) -> Self {
        Self::new()
            .with("ANTHROPIC_BASE_URL", url)
            .with("ANTHROPIC_API_KEY", KEY)
    }

    pub fn with(mut self, name: &'static str, value: &str) -> Self {
        self.environment.push((name, value.into()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Random keys type file names too, and no test may write outside its own folder.
    pub fn confine(&self, path: &Path) -> PathBuf {
        let inside = path.strip_prefix(self.folder.path()).unwrap_or(path);
        let names = inside
            .components()
            .filter(|part| matches!(part, Component::Normal(_)));
        self.folder.path().components().chain(names).collect()
    }

    pub fn folders(&self) -> Folders {
        Folders {
            config: self.path("config").join("counsel"),
            conversations: self.path("data").join("counsel").join("conversations"),
            claude_code: vec![self.path("claude").join("projects")],
        }
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    pub fn configure(&self, config: &str) {
        self.write("config/counsel/config.toml", config);
    }

    pub fn read(&self, name: impl AsRef<Path>) -> String {
        std::fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    pub fn journals(&self) -> Vec<PathBuf> {
        self.folders()
            .conversations
            .read_dir()
            .into_iter()
            .flatten()
            .map(|file| file.unwrap().path())
            .collect()
    }

    #[track_caller]
    pub fn journal(&self) -> PathBuf {
        <[_; 1]>::try_from(self.journals())
            .map(|[only]| only)
            .unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_counsel"));
        command
            .args(arguments)
            .env_clear()
            .envs(self.environment.clone())
            .current_dir(self.folder.path());
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.pipe(b"", arguments)
    }

    pub fn pipe(&self, input: &[u8], arguments: &[&str]) -> Ran {
        let mut child = self.command(arguments).spawn().unwrap();
        let (mut pipe, input) = (child.stdin.take().unwrap(), input.to_vec());
        std::thread::spawn(move || pipe.write_all(&input));
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran {
            status: output.status.code().unwrap(),
            out: text(output.stdout),
            errors: text(output.stderr),
        }
    }
}

/// Waits for something that another process does. The limit only keeps a failure from hanging.
#[track_caller]
#[must_use]
pub fn eventually(mut has_happened: impl FnMut() -> bool) -> bool {
    (0..6000).any(|_| {
        has_happened() || {
            std::thread::sleep(std::time::Duration::from_millis(10));
            false
        }
    })
}
