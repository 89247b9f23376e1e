//! The real binary, in a home folder of its own.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use counsel::config::Folders;
use serde_json::Value;

pub const KEY: &str = "sk-made-up-0123456789abcdef";

/// A temporary home folder, and the environment that makes counsel use it.
pub struct Home {
    folder: tempfile::TempDir,
    pub environment: Vec<(&'static str, OsString)>,
}

/// What one run of the binary left behind.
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
        let mut environment = vec![("TZ", "UTC0".into())];

        for name in ["PATH", "SYSTEMROOT", "TEMP"] {
            if let Some(value) = std::env::var_os(name) {
                environment.push((name, value));
            }
        }
        for (name, path) in [
            ("HOME", ""),
            ("USERPROFILE", ""),
            ("XDG_CONFIG_HOME", "config"),
            ("XDG_DATA_HOME", "data"),
            ("APPDATA", "config"),
            ("CLAUDE_CONFIG_DIR", "claude"),
        ] {
            environment.push((name, folder.path().join(path).into()));
        }

        Self {
            folder,
            environment,
        }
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
        let Ok(files) = self.folders().conversations.read_dir() else {
            return Vec::new();
        };
        files.map(|file| file.unwrap().path()).collect()
    }

    /// The only journal.
    #[track_caller]
    pub fn journal(&self) -> PathBuf {
        let mut journals = self.journals();
        assert_eq!(journals.len(), 1, "{journals:?}");
        journals.remove(0)
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_counsel"));
        command
            .args(arguments)
            .env_clear()
            .envs(self.environment.clone())
            .current_dir(self.folder.path())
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
        let mut pipe = child.stdin.take().unwrap();
        let input = input.to_vec();
        std::thread::spawn(move || pipe.write_all(&input));

        let output = child.wait_with_output().unwrap();
        Ran {
            status: output.status.code().unwrap(),
            out: String::from_utf8(output.stdout).unwrap(),
            errors: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

/// Waits for something that another process does. The limit only keeps a failure from hanging.
#[track_caller]
#[must_use]
pub fn eventually(mut has_happened: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + Duration::from_secs(60);
    while Instant::now() < deadline {
        if has_happened() {
            return true;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    false
}

/// Whether the process of this id is gone.
pub fn has_ended(process: &str) -> bool {
    let mut ps = Command::new("ps");
    let state = ps
        .args(["-o", "stat=", "-p", process])
        .output()
        .unwrap()
        .stdout;
    state.is_empty() || state.starts_with(b"Z")
}
