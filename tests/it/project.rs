//! A scratch project, and the real binary run inside it with a cleared environment.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use crate::server::Server;

pub struct Project {
    folder: TempDir,
}

pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn empty() -> Self {
        Self { folder: TempDir::new().unwrap() }
    }

    /// A project that starts with copies of these files and folders of this repository.
    pub fn with(paths: &[&str]) -> Self {
        let project = Self::empty();
        paths.iter().for_each(|path| project.copy(path, ""));
        project
    }

    /// A copy of the project in this folder of this repository.
    pub fn of(folder: &str) -> Self {
        let project = Self::empty();
        project.copy(folder, folder);
        project
    }

    fn copy(&self, path: &str, root: &str) {
        let checkout = Path::new(env!("CARGO_MANIFEST_DIR"));
        let entries = walkdir::WalkDir::new(checkout.join(path))
            .into_iter()
            .filter_entry(|entry| entry.file_name() != ".spectacles");
        for entry in entries.map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
            let inside = entry.path().strip_prefix(checkout.join(root)).unwrap();
            self.write(inside.to_str().unwrap(), fs::read(entry.path()).unwrap());
        }
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.folder.path().join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
        self
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Replaces text that must be there.
    #[track_caller]
    pub fn edit(&self, path: &str, from: &str, to: &str) -> &Self {
        assert!(self.read(path).contains(from), "{path} lacks {from:?}");
        self.write(path, self.read(path).replace(from, to))
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        let mut git = self.program("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"]).args(arguments);
        git.ran().exits(0).stdout.trim().to_owned()
    }

    /// Commits everything, and gives the commit.
    pub fn commit(&self) -> String {
        self.git(&["init", "--quiet", "--initial-branch=main"]);
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message=test"]);
        self.git(&["rev-parse", "HEAD"])
    }

    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("")).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.env("HOME", self.path(".spectacles/home")).stdin(Stdio::null());
        command
    }

    /// The binary with these arguments, which are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_spectacles"));
        command.args(arguments.split_whitespace());
        command
    }

    /// The same, pointed at `server` as its admin and on its clock.
    pub fn against(&self, server: &Server, arguments: &str) -> Command {
        let mut command = self.command(arguments);
        command.env("GITHUB_API_URL", &server.url).env("SPECTACLES_TOKEN", server.token("admin"));
        command.envs(server.clock_url.iter().map(|url| ("SPECTACLES_CLOCK_URL", url)));
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.command(arguments).ran()
    }
}

pub trait Runnable {
    fn ran(&mut self) -> Ran;
}

impl Runnable for Command {
    fn ran(&mut self) -> Ran {
        self.output().unwrap().into()
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that one of the two streams holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let said = format!("{}\n{}", self.stdout, self.stderr);
        assert!(said.contains(text), "{text:?} is not in:\n{said}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}:\n{}\n{}", self.stdout, self.stderr))
    }
}
