//! Works out which workflow files a commit puts on staging. No network.

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{Error, Result};
use crate::ghaw::WORKFLOWS_FOLDER;
use crate::project::config::{Deploy, DeployMode};
use crate::project::files::{self, File, Tree};
use crate::project::git::{Commit, Git};
use crate::project::{Project, RepoName};
use crate::text;

/// The files to add to staging.
#[derive(Clone)]
pub struct Deployment {
    /// The commit under test. The sandbox's own workflows have none.
    pub commit: Option<String>,
    pub files: Tree,
}

impl Deployment {
    /// The stand-in workflows of the simulated pipeline.
    pub fn of_sandbox(project: &Project) -> Result<Self> {
        let folder = project.config.sandbox.workflows();
        let found = files::tree(&project.root, folder)
            .map_err(|error| Error::Setup(format!("cannot read {folder}: {error}")))?;
        let workflows = found.into_iter().map(|(name, file)| (format!("{WORKFLOWS_FOLDER}/{name}"), file));
        Self::new(None, workflows.collect(), &project.config.deploy, folder)
    }

    /// The workflows of `commit`, read from it and not from the working tree.
    pub fn of_commit(project: &Project, commit: &Commit, sources: &[RepoName]) -> Result<Self> {
        let settings = &project.config.deploy;
        let unreadable = |error: io::Error| Error::Setup(format!("cannot read the commit {}: {error}", commit.sha));
        let with_locks = settings.mode == Some(DeployMode::Locks);
        let mut deployed = match (&settings.compile, with_locks) {
            (None, false) => Tree::new(),
            (None, true) => commit.tree(belongs_to_lock).map_err(unreadable)?,
            (Some(command), true) => {
                compile(commit.tree(|_| true).map_err(unreadable)?, command, &commit.sha, sources)?
            }
            (Some(_), false) => return Err(Error::Setup("deploy.compile needs `mode: locks`".to_owned())),
        };
        deployed.retain(|path, _| belongs_to_lock(path));

        let folder = files::join("", settings.wrappers()).unwrap_or_default() + "/";
        let wrapper_name = |path: &str| path.strip_prefix(&folder).filter(|name| is_workflow(name)).map(str::to_owned);
        for (path, file) in commit.tree(|path| wrapper_name(path).is_some()).map_err(unreadable)? {
            let pinned = pin_uses(&text::decode(&file.bytes), sources, &commit.sha, &deployed)?;
            deployed
                .insert(format!("{WORKFLOWS_FOLDER}/{}", wrapper_name(&path).unwrap_or_default()), File::plain(pinned));
        }
        let looked_in = if with_locks { format!("{folder} or {WORKFLOWS_FOLDER}/*.lock.yml") } else { folder };
        Self::new(Some(commit.sha.clone()), deployed, settings, &format!("{looked_in} at {}", commit.sha))
    }

    fn new(commit: Option<String>, mut files: Tree, settings: &Deploy, looked_in: &str) -> Result<Self> {
        files.retain(|path, _| !top_level(path).is_some_and(|name| is_excluded(name, settings)));
        if !files.keys().filter_map(|path| top_level(path)).any(is_workflow) {
            return Err(Error::Setup(format!(
                "there is no workflow to deploy in {looked_in}; see `deploy` in the config"
            )));
        }
        check_local_calls(&files)?;
        Ok(Self { commit, files })
    }
}

/// A workflow may be named with its extension or without. Its source and its lock file go with it.
fn is_excluded(name: &str, settings: &Deploy) -> bool {
    let stem = [".lock.yml", ".yml", ".yaml", ".md"].iter().find_map(|ending| name.strip_suffix(ending));
    let spellings = ["", ".lock.yml", ".yml", ".yaml", ".md"].map(|ending| format!("{}{ending}", stem.unwrap_or(name)));
    settings.exclude.iter().any(|excluded| spellings.iter().any(|spelling| excluded.matches(spelling)))
}

/// GitHub cannot start a workflow that calls an absent one, which would look like a broken pipeline.
fn check_local_calls(files: &Tree) -> Result<()> {
    static LOCAL_CALL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?m)^\s*uses:\s*["']?\./(\.github/workflows/[^\s"']+)"#).expect("the pattern is valid")
    });
    for (caller, file) in files.iter().filter(|(path, _)| top_level(path).is_some_and(is_workflow)) {
        let workflow = text::decode(&file.bytes);
        if let Some(call) = LOCAL_CALL.captures_iter(&workflow).find(|call| !files.contains_key(&call[1])) {
            return Err(Error::Setup(format!(
                "{caller} calls ./{}, which is not deployed; under `deploy` in the config, a lock file needs \
                 `mode: locks`, and `exclude` must list both workflows or neither",
                &call[1]
            )));
        }
    }
    Ok(())
}

/// The name of a file that lies directly in the workflows folder.
fn top_level(path: &str) -> Option<&str> {
    path.strip_prefix(WORKFLOWS_FOLDER)?.strip_prefix('/').filter(|name| !name.contains('/'))
}

fn is_workflow(name: &str) -> bool {
    !name.contains('/') && (name.ends_with(".yml") || name.ends_with(".yaml"))
}

/// Lock files, and what they read at run time: prompts, agent files and local actions.
fn belongs_to_lock(path: &str) -> bool {
    top_level(path).is_some_and(|name| name.ends_with(".lock.yml"))
        || (path.starts_with(".github/") && path.ends_with(".md"))
        || [".github/aw/", ".github/actions/", ".agents/"].iter().any(|folder| path.starts_with(folder))
}

/// Matches `OWNER/REPO/PATH@REF`, where the repository is one of `sources`.
fn references(before: &str, sources: &[RepoName]) -> Result<Regex> {
    let names: Vec<String> = sources.iter().map(|name| regex::escape(&name.to_string())).collect();
    if names.is_empty() {
        return Err(Error::Setup("set `source` in the config to this repository's OWNER/REPO".to_owned()));
    }
    Regex::new(&format!(r"(?im)({before})((?:{}))((?:/[^@\s]*)?)@[\w./-]+", names.join("|")))
        .map_err(|error| Error::Setup(error.to_string()))
}

/// Points every `uses:` of this repository at the commit, or at the copy that is deployed beside it.
fn pin_uses(wrapper: &str, sources: &[RepoName], sha: &str, copies: &Tree) -> Result<String> {
    let uses = references(r#"\buses:\s*["']?"#, sources)?;
    let pinned = uses.replace_all(wrapper, |found: &Captures| {
        let (before, repository, path) = (&found[1], &found[2], &found[3]);
        match copies.contains_key(path.trim_start_matches('/')) {
            true => format!("{before}.{path}"),
            false => format!("{before}{repository}{path}@{sha}"),
        }
    });
    // An unpinned lock would run whatever its branch holds, and the commit would go untested.
    let calls_lock =
        |line: &&str| line.contains("uses:") && line.contains(".lock.yml@") && !line.trim_start().starts_with('#');
    match pinned.lines().filter(calls_lock).find(|line| !uses.is_match(line)) {
        Some(line) => Err(Error::Setup(format!(
            "a wrapper has `{}`, which is not this repository; if it is, add that name to `source` in the config",
            line.trim()
        ))),
        None => Ok(pinned.into_owned()),
    }
}

/// Runs the compile command on a copy of the commit, whose imports of this repository name that commit.
fn compile(mut tree: Tree, command: &str, sha: &str, sources: &[RepoName]) -> Result<Tree> {
    let imports = references(r#"^\s*(?:-\s*)?(?:(?:path|uses):\s*)?["']?|^\s*imports:\s*\[["']?|,\s*["']?"#, sources)?;
    for (_, file) in tree.iter_mut().filter(|(path, _)| path.ends_with(".md")) {
        let source = text::decode(&file.bytes);
        if let Some(end) = source.strip_prefix("---").and_then(|rest| rest.find("\n---")) {
            let (frontmatter, body) = source.split_at(end + 3);
            file.bytes =
                (imports.replace_all(frontmatter, format!("${{1}}${{2}}${{3}}@{sha}")).into_owned() + body).into();
        }
    }
    run_compiler(&tree, command)
        .map_err(|error| Error::Setup(format!("the compile command `{command}` failed: {error}")))
}

fn run_compiler(tree: &Tree, command: &str) -> io::Result<Tree> {
    let (copy, home) = (tempfile::tempdir()?, tempfile::tempdir()?);
    files::write_tree(copy.path(), tree)?;
    Git::new(copy.path()).bytes(&["init", "--quiet"]).map_err(io::Error::other)?;
    // `gh` finds its extensions in the data folder, and its credentials elsewhere.
    let data = std::env::var_os("XDG_DATA_HOME").map(Into::into);
    let data = data.or_else(|| Some(Path::new(&std::env::var_os("HOME")?).join(".local/share")));
    let output = Command::new("sh")
        .args(["-c", command])
        .current_dir(copy.path())
        .env_clear()
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
        .envs(data.map(|data| ("XDG_DATA_HOME", data)))
        .env("HOME", home.path())
        .stdin(Stdio::null())
        .output()?;
    if !output.status.success() {
        let said = text::decode(&[output.stdout, output.stderr].concat());
        return Err(io::Error::other(format!("{}\n{}", output.status, text::truncate(said.trim(), 4000))));
    }
    files::read_some(copy.path(), belongs_to_lock)
}
