//! `spectacles replay accept` and `spectacles replay reject`.

use std::path::PathBuf;

use super::{Sources, agent_names};
use crate::cli::exit::{Error, Exit, Outcome, no_verdict, usage};
use crate::cli::output;
use crate::project::git::Git;
use crate::project::{Project, Revision, files};
use crate::replay::candidate::{self, Candidate};
use crate::replay::fixture;
use crate::replay::review::{Reviewed, revert_command};

#[derive(clap::Args)]
pub struct Args {
    /// The agents whose candidates are meant [default: all that have one]
    #[arg(value_name = "AGENT")]
    agents: Vec<String>,

    /// Only the case of this name
    #[arg(long, value_name = "NAME")]
    case: Option<String>,

    #[command(flatten)]
    sources: Sources,
}

pub fn accept(args: &Args, project: &Project) -> Outcome {
    let (folder, candidates) = args.candidates(project)?;
    let (revision, sources) = (Revision::WorkingTree(project.root.clone()), args.sources.names(project));
    let reviewed =
        Reviewed { revision: &revision, config: &project.config.replay, sources: &sources, checkout: &project.root };
    for promotion in reviewed.promotions(&candidates).map_err(usage)? {
        let case = &promotion.case.folder;
        (files::confined(&project.root, case).and_then(|real| fixture::replace(&real, &promotion.files)))
            .map_err(|error| no_verdict(format!("cannot write {case}: {error}")))?;
        output::out(&format!("accepted {}: {case}", promotion.agent));
    }
    discard(&folder, &candidates)
}

pub fn reject(args: &Args, project: &Project) -> Outcome {
    let (folder, candidates) = args.candidates(project)?;
    let (revision, sources) = (Revision::WorkingTree(project.root.clone()), args.sources.names(project));
    let config = &project.config.replay;
    let reviewed = Reviewed { revision: &revision, config, sources: &sources, checkout: &project.root };
    for candidate in &candidates {
        let lock = format!(
            "{}/{}/{}/{}",
            config.fixtures(),
            config.set_of(&candidate.agent),
            candidate.case,
            fixture::PROMPT_FILE
        );
        // The commit that last set the baseline is the last one known to have its prompt.
        let base =
            Git::new(&project.root).text(&["log", "-1", "--format=%H", "--", &lock]).ok().filter(|sha| !sha.is_empty());
        let edited = base.as_ref().and_then(|sha| Revision::open(&project.root, Some(sha)).ok());
        let edited = edited.map(|base| reviewed.edited_files(&candidate.agent, &base)).unwrap_or_default();
        let advice = match base.filter(|_| !edited.is_empty()) {
            Some(base) => format!("to revert the edit: {}", revert_command(&base, &edited)),
            None => format!("to revert an edit, bring the prompt back to {lock}"),
        };
        output::out(&format!("rejected {}/{}\n  {advice}", candidate.agent, candidate.case));
    }
    discard(&folder, &candidates)
}

impl Args {
    fn candidates(&self, project: &Project) -> Result<(PathBuf, Vec<Candidate>), Error> {
        let folder = project.scratch(candidate::FOLDER).map_err(no_verdict)?;
        let agents = agent_names(&self.agents, project);
        let mut candidates = Candidate::all_in(&folder).map_err(usage)?;
        candidates.retain(|candidate| agents.is_empty() || agents.contains(&candidate.agent));
        candidates.retain(|candidate| self.case.as_ref().is_none_or(|case| *case == candidate.case));
        match agents.iter().find(|agent| candidates.iter().all(|candidate| candidate.agent != **agent)) {
            Some(agent) => {
                Err(usage(format!("{agent} has no candidate to review; run `spectacles replay run {agent}` first")))
            }
            None if candidates.is_empty() => {
                Err(usage("there is no candidate to review; run `spectacles replay run` first"))
            }
            None => Ok((folder, candidates)),
        }
    }
}

fn discard(folder: &std::path::Path, candidates: &[Candidate]) -> Outcome {
    let mut paths = candidates.iter().map(|candidate| Candidate::path(folder, &candidate.agent, &candidate.case));
    paths.try_for_each(std::fs::remove_file).map_err(no_verdict)?;
    Ok(Exit::Passed)
}
