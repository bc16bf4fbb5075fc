//! An agent's authored prompt, assembled from its source and its imports as gh-aw does it.

mod comments;
mod directives;
mod imports;
mod source;

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use serde_json::{Map, Value};

use crate::project::{RepoName, Revision};
use crate::text;
use source::Source;

/// Stands in the prompt for an import that is not at hand, so that a change of its reference shows.
pub const UNRESOLVED: &str = "{{#unresolved-import ";

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

pub struct Workflow {
    /// The authored prompt. `${{ }}` and `{{#if}}` are left as written.
    pub prompt: String,
    /// Whether the compiler copies the prompt into the lock file.
    pub is_inlined: bool,
    /// Every file that went into it, its own first.
    pub parts: Vec<Part>,
    /// References to other repositories and to URLs, whose text is missing from the prompt.
    pub unresolved: Vec<String>,
}

pub struct Part {
    pub source: Rc<Source>,
    /// What the file gives the prompt itself, without what it imports.
    pub text: String,
}

/// Resolves the workflows of one revision, reading each file once.
pub struct Resolver<'a> {
    revision: &'a Revision,
    folder: String,
    own_names: &'a [RepoName],
    sources: RefCell<HashMap<String, Option<Rc<Source>>>>,
}

/// One workflow's assembly in progress.
struct Assembly<'a> {
    resolver: &'a Resolver<'a>,
    parts: Vec<Part>,
    unresolved: Vec<String>,
    /// How much more text the directives may pull in.
    allowance: usize,
}

impl<'a> Resolver<'a> {
    /// `folder` holds the workflow sources. `own_names` are this repository's, as imports spell it.
    pub fn new(revision: &'a Revision, folder: &str, own_names: &'a [RepoName]) -> Self {
        Self { revision, folder: folder.to_owned(), own_names, sources: RefCell::default() }
    }

    /// The agents' names, sorted. A file with no trigger is a fragment, not an agent.
    pub fn agents(&self) -> Result<Vec<String>, Error> {
        let paths = self
            .revision
            .paths(&self.folder)
            .map_err(|error| Error(format!("cannot list {}: {error}", self.folder)))?;
        let names = paths.iter().filter(|path| !path.contains('/')).filter_map(|path| path.strip_suffix(".md"));
        // A file that cannot be parsed may well be an agent, and resolving it says what is wrong.
        let is_agent = |name: &&str| {
            self.load(&self.path_of(name)).map_or(true, |source| source.is_some_and(|source| source.has_trigger()))
        };
        let mut agents: Vec<String> = names.filter(is_agent).map(str::to_owned).collect();
        agents.sort();
        Ok(agents)
    }

    pub fn resolve(&self, agent: &str) -> Result<Workflow, Error> {
        let main = if agent.contains('/') { None } else { self.load(&self.path_of(agent))? };
        let Some(main) = main.filter(|main| main.has_trigger()) else {
            let agents = self.agents()?;
            let nearest = text::nearest(agent, agents.iter().map(String::as_str));
            let advice = nearest.map(|name| format!("; the nearest is `{name}`")).unwrap_or_default();
            return Err(Error(format!("there is no agent `{agent}` in {}{advice}", self.folder)));
        };
        let is_inlined = main.settings["inlined-imports"] == true;
        let mut assembly = Assembly::new(self);
        let imported = assembly.imports_of(&main)?;
        let own = assembly.body(&main, &main.body, is_inlined, &mut Vec::new())?;
        let mut sections = Vec::new();
        for import in imported {
            sections.push(assembly.imported(&import, is_inlined)?);
        }
        sections.push(own);
        let sections: Vec<&str> =
            sections.iter().map(|section| section.trim()).filter(|section| !section.is_empty()).collect();
        Ok(Workflow {
            prompt: sections.join("\n\n") + "\n",
            is_inlined,
            parts: assembly.parts,
            unresolved: assembly.unresolved,
        })
    }

    /// Expands the macros in `text` as the runner does, which is how a lock file's prompt is completed.
    pub fn expand(&self, path: &str, text: &str) -> Result<String, Error> {
        Assembly::new(self).macros(&Source::bare(path, text), text, &mut Vec::new())
    }

    pub fn path_of(&self, agent: &str) -> String {
        format!("{}/{agent}.md", self.folder)
    }

    fn load(&self, path: &str) -> Result<Option<Rc<Source>>, Error> {
        if let Some(known) = self.sources.borrow().get(path) {
            return Ok(known.clone());
        }
        let text = self.revision.text(path).map_err(|error| Error(format!("cannot read {path}: {error}")))?;
        let source = text.map(|text| Source::parse(path, text)).transpose()?.map(Rc::new);
        self.sources.borrow_mut().insert(path.to_owned(), source.clone());
        Ok(source)
    }
}

impl<'a> Assembly<'a> {
    const MAX_BYTES: usize = 16 << 20;
    const MAX_DEPTH: usize = 32;

    fn new(resolver: &'a Resolver<'a>) -> Self {
        Self { resolver, parts: Vec::new(), unresolved: Vec::new(), allowance: Self::MAX_BYTES }
    }

    /// The inputs would be filled into the missing text, so they are part of what stands for it.
    fn unresolved(&mut self, reference: &str, inputs: &Map<String, Value>) -> String {
        self.unresolved.push(reference.to_owned());
        let sorted: BTreeMap<&String, &Value> = inputs.iter().collect();
        let inputs: String = sorted.iter().map(|(name, value)| format!(" {name}={value}")).collect();
        format!("{UNRESOLVED}{reference}{inputs}}}}}")
    }
}

impl Workflow {
    /// The workflow's own frontmatter.
    pub fn settings(&self) -> &Value {
        self.parts.first().map_or(&Value::Null, |part| &part.source.settings)
    }

    /// Each frontmatter key's values, in the workflow and in its imports.
    pub fn settings_by_key(&self) -> BTreeMap<&str, Vec<&Value>> {
        let mut settings: BTreeMap<&str, Vec<&Value>> = BTreeMap::new();
        for (key, value) in self.parts.iter().filter_map(|part| part.source.settings.as_object()).flatten() {
            settings.entry(key).or_default().push(value);
        }
        settings
    }
}

/// The agent that `given` means: its name, or the path of its source in `folder` as a shell completes it.
pub fn agent_name<'a>(given: &'a str, folder: &str) -> &'a str {
    let path = given.trim_start_matches("./");
    let file = path.strip_prefix(folder).and_then(|rest| rest.strip_prefix('/')).unwrap_or(path);
    file.strip_suffix(".md").unwrap_or(file)
}

/// The lines that matter when two prompts are compared: not blank ones, nor spaces at the end.
pub fn significant_lines(prompt: &str) -> impl Iterator<Item = &str> {
    prompt.lines().map(str::trim_end).filter(|line| !line.is_empty())
}
