//! A sample's folders and environment, which stand in for a runner's.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use regex::{Captures, Regex};
use tempfile::TempDir;

use crate::ghaw::{RUN_FOLDER, context};
use crate::project::files;
use crate::replay::fixture::Input;

const GIT_CONFIG: &str = "\
[user]
name = github-actions[bot]
email = github-actions[bot]@users.noreply.github.com
[maintenance]
auto = false
[safe]
directory = *
";

pub struct Scratch {
    /// Removes everything when dropped.
    _folder: TempDir,
    top: PathBuf,
    pub workspace: PathBuf,
    /// Each path on a runner, with the one that takes its place here.
    moved: [(String, String); 2],
    runner_paths: Regex,
    repository: Option<String>,
}

/// Where the repository was checked out when the baseline was made.
pub fn recorded_workspace(input: &Input) -> String {
    let stated = input.preamble.as_deref().and_then(|preamble| context::WORKSPACE.value_in(preamble));
    let recorded =
        input.about.expressions.get(context::WORKSPACE.expression).and_then(|path| Some(path.as_ref()?.0.as_str()));
    let name = input.about.repository.as_deref().and_then(|name| name.rsplit('/').next()).unwrap_or("repository");
    let known = stated.or(recorded).map(|path| path.trim_end_matches('/')).filter(|path| path.starts_with('/'));
    known.map_or_else(|| format!("/home/runner/work/{name}/{name}"), str::to_owned)
}

impl Scratch {
    pub fn new(input: &Input) -> io::Result<Self> {
        let private = fs::Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("spectacles-sample-").permissions(private).tempdir()?;
        let top = folder.path().canonicalize()?;
        for name in ["bin", "engine", "gh-aw/agent", "gh-aw/aw-prompts", "home", "tmp", "workspace"] {
            fs::create_dir_all(top.join(name))?;
        }
        fs::write(top.join("home/.gitconfig"), GIT_CONFIG)?;
        let moved = [(recorded_workspace(input), "workspace"), (RUN_FOLDER.to_owned(), "gh-aw")]
            .map(|(there, here)| (there, top.join(here).to_string_lossy().into_owned()));
        // The last group tells `/tmp/gh-aw/x` from a longer name such as `/tmp/gh-aw-x`.
        let runner_paths = format!(r"(?:({})|{RUN_FOLDER})([A-Za-z0-9_-]?)", regex::escape(&moved[0].0));
        let scratch = Self {
            _folder: folder,
            workspace: top.join("workspace"),
            top,
            moved,
            runner_paths: Regex::new(&runner_paths).map_err(io::Error::other)?,
            repository: input.about.repository.clone(),
        };
        let mut extra = input.extra.clone();
        for file in extra.values_mut() {
            if let Ok(text) = std::str::from_utf8(&file.bytes) {
                file.bytes = scratch.redirect(text).into_bytes();
            }
        }
        files::write_tree(&scratch.path("gh-aw"), &extra)?;
        Ok(scratch)
    }

    pub fn path(&self, inside: &str) -> PathBuf {
        self.top.join(inside)
    }

    pub fn prompt_file(&self) -> PathBuf {
        self.path("gh-aw/aw-prompts/prompt.txt")
    }

    /// The MCP servers, in the JSON form that Claude Code and Copilot share.
    pub fn mcp_config(&self) -> PathBuf {
        self.path("engine/mcp.json")
    }

    /// Points a runner's paths at the scratch folders.
    pub fn redirect(&self, text: &str) -> String {
        let redirected = self.runner_paths.replace_all(text, |found: &Captures| match found[2].is_empty() {
            true => self.moved[usize::from(found.get(1).is_none())].1.clone(),
            false => found[0].to_owned(),
        });
        redirected.into_owned()
    }

    /// Undoes `redirect`, so that no output depends on a scratch folder's name.
    pub fn restore(&self, text: &str) -> String {
        self.moved.iter().fold(text.to_owned(), |text, (there, here)| text.replace(here, there))
    }

    /// A command in the workspace that inherits nothing from our environment but `PATH`.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut path = OsString::from(self.path("bin"));
        for folder in search_path() {
            path.extend([":".as_ref(), folder.as_os_str()]);
        }
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.workspace).stdin(Stdio::null()).env_clear().env("PATH", path);
        command.env("HOME", self.path("home")).env("TMPDIR", self.path("tmp")).env("RUNNER_TEMP", self.path("tmp"));
        command.env("GITHUB_WORKSPACE", &self.workspace).env("GH_AW_PROMPT", self.prompt_file());
        command.envs(self.repository.iter().map(|name| ("GITHUB_REPOSITORY", name)));
        command.envs([("CI", "true"), ("LANG", "C.UTF-8"), ("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_TERMINAL_PROMPT", "0")]);
        command
    }
}

/// The folders of `PATH`, made absolute so that none of them comes to mean the workspace.
pub fn search_path() -> Vec<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).filter_map(|folder| std::path::absolute(folder).ok()).collect()
}
