//! What a repository already has: agents, wrappers, and names for itself.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use super::workflows;
use crate::ghaw::WORKFLOWS_FOLDER;
use crate::ghaw::prompt::{Error, Resolver};
use crate::project::git::Git;
use crate::project::{Project, RepoName, Revision, files};

/// `OWNER/REPO/PATH@REF`.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)[\s"'\[,]([\w-]+/[\w.-]+)/([\w./-]+)(?:#[\w -]+)?@"#).expect("the pattern is valid")
});

/// A job that calls a lock file: what stands before the workflows folder, and the agent.
static CALL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m-u)^[ -]*uses: *["']?([\w./-]+)/\.github/workflows/([\w.-]+)\.lock\.yml"#)
        .expect("the pattern is valid")
});

/// How far back old names are looked for.
const MAX_COMMITS: &str = "--max-count=1000";

#[derive(Serialize)]
pub struct Survey {
    pub agents: Vec<String>,
    /// The names of this repository, the current ones first.
    sources: Vec<RepoName>,
    /// Every file that goes into a prompt.
    #[serde(skip)]
    pub fragments: BTreeSet<String>,
    /// Imports that are not at hand, and why prompts do not resolve.
    gaps: BTreeSet<String>,
    wrappers: Option<Wrappers>,
    has_locks: bool,
    /// The agents that another workflow is meant to call.
    called: Vec<String>,
}

#[derive(Default, Serialize)]
struct Wrappers {
    folder: String,
    count: usize,
    /// Whether any calls its lock by a local path, so that the locks must be deployed too.
    is_local: bool,
    /// The workflows beside them that have no business on staging.
    others: Vec<String>,
}

impl Survey {
    pub fn of(project: &Project) -> Result<Self, Error> {
        let (revision, folder) = (Revision::WorkingTree(project.root.clone()), project.config.replay.prompts());
        let agents = Resolver::new(&revision, &folder, &[]).agents()?;
        let paths = paths(project);
        let wrappers = wrappers(project, &paths, &agents);
        let sources = own_names(project, &paths, &agents, wrappers.as_ref());

        let resolver = Resolver::new(&revision, &folder, &sources);
        let (mut fragments, mut gaps, mut called) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
        for agent in &agents {
            match resolver.resolve(agent) {
                Ok(workflow) => {
                    let on = &workflow.settings()["on"];
                    if on == "workflow_call" || on.get("workflow_call").is_some() {
                        called.push(agent.clone());
                    }
                    fragments.extend(workflow.parts.iter().map(|part| part.source.path.clone()));
                    gaps.extend(workflow.unresolved.iter().map(|import| format!("{import} is not at hand")));
                }
                Err(error) => drop(gaps.insert(error.to_string())),
            }
        }
        let has_locks = agents.iter().any(|agent| paths.contains(&lock_of(agent)));
        Ok(Self { agents, sources, fragments, gaps, wrappers, has_locks, called })
    }
}

fn lock_of(agent: &str) -> String {
    format!("{WORKFLOWS_FOLDER}/{agent}.lock.yml")
}

/// The files that git does not ignore, or outside a checkout those near the top.
fn paths(project: &Project) -> BTreeSet<String> {
    if let Ok(listed) = Git::new(&project.root).text(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"])
    {
        return listed.split('\0').map(str::to_owned).collect();
    }
    let entries = walkdir::WalkDir::new(&project.root).max_depth(4).into_iter().flatten();
    entries.filter_map(|entry| Some(entry.path().strip_prefix(&project.root).ok()?.to_str()?.to_owned())).collect()
}

/// The folder with the most workflows that call an agent's lock. One that is kept apart for them wins.
fn wrappers(project: &Project, paths: &BTreeSet<String>, agents: &[String]) -> Option<Wrappers> {
    let mut folders: BTreeMap<&str, Wrappers> = BTreeMap::new();
    for path in paths.iter().filter(|path| !path.ends_with(".lock.yml")) {
        let stem = path.strip_suffix(".yml").or(path.strip_suffix(".yaml"));
        let Some((folder, name)) = stem.and_then(|stem| stem.rsplit_once('/')) else { continue };
        let text = files::read(&project.root, path).unwrap_or_default();
        let calls: Vec<_> =
            CALL.captures_iter(&text).filter(|call| agents.iter().any(|agent| *agent == call[2])).collect();
        let found =
            folders.entry(folder).or_insert_with(|| Wrappers { folder: folder.to_owned(), ..Wrappers::default() });
        found.count += usize::from(!calls.is_empty());
        found.is_local |= calls.iter().any(|call| &call[1] == ".");
        if calls.is_empty() && folder == WORKFLOWS_FOLDER && !workflows::names().any(|shipped| shipped == name) {
            found.others.push(name.to_owned());
        }
    }
    let found = folders.into_values().filter(|found| found.count > 0);
    let mut best = found.max_by_key(|found| (found.folder != WORKFLOWS_FOLDER, found.count))?;
    if best.folder == WORKFLOWS_FOLDER {
        best.others.extend(workflows::names().map(str::to_owned));
    }
    Some(best)
}

/// A name is this repository's if most of the files that are asked of it are here.
fn own_names(
    project: &Project,
    paths: &BTreeSet<String>,
    agents: &[String],
    wrappers: Option<&Wrappers>,
) -> Vec<RepoName> {
    let prompts = project.config.replay.prompts();
    let is_read = |path: &&String| {
        let is_in = |folder: &str| path.starts_with(&format!("{folder}/"));
        (is_in(&prompts) && path.ends_with(".md")) || wrappers.is_some_and(|wrappers| is_in(&wrappers.folder))
    };
    let mut texts: Vec<String> =
        paths.iter().filter(is_read).filter_map(|path| files::read(&project.root, path).ok()).collect();
    // A replay compares with older commits, whose imports may spell a name from before a rename.
    let history = ["log", MAX_COMMITS, "--format=", "--patch", "--unified=0", "--", &format!("{prompts}/*.md")];
    texts.extend(Git::new(&project.root).text(&history));

    let mut asked: Vec<(RepoName, BTreeSet<&str>)> = Vec::new();
    // `source:` says where `gh aw add` copied a workflow from, which is another repository.
    let lines = texts.iter().flat_map(|text| text.lines()).filter(|line| !line.contains("source:"));
    for (_, [name, path]) in lines.flat_map(|line| REFERENCE.captures_iter(line)).map(|found| found.extract()) {
        match asked.iter_mut().find(|(known, _)| known.is(name)) {
            Some((_, files)) => drop(files.insert(path)),
            None => asked.extend(name.parse().map(|name| (name, BTreeSet::from([path])))),
        }
    }
    let is_here = |path: &str| project.root.join(path).exists() || agents.iter().any(|agent| lock_of(agent) == path);
    asked.retain(|(_, files)| files.iter().filter(|path| is_here(path)).count() * 2 > files.len());

    let mut names = project.config.source.clone();
    for name in asked.into_iter().map(|(name, _)| name).chain(project.source_names()) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names
}
