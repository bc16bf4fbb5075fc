//! `/reject-replay`: marks a pull request for as long as it holds the rejected prompt.

use super::{Decisions, STATUS, Shown, case_key, decisions, named, prompt_hash};
use crate::actions::command::Command;
use crate::actions::sticky::State;
use crate::actions::{Error, Job, Result, setup};
use crate::github::Proposal;
use crate::project::Revision;
use crate::replay::affected;
use crate::replay::review::{Reviewed, revert_command};
use crate::report::markdown::{Document, code, fence, short};

const LABEL: &str = "replay-rejected";

pub fn reject(job: &Job, proposal: &Proposal, command: &Command) -> Result<()> {
    let (config, sources, base_sha) =
        (&job.project.config.replay, job.project.source_names(), job.repo.merge_base(proposal)?);
    let (base, head) = (Revision::Commit(job.commit(&base_sha)?), Revision::Commit(job.commit(&proposal.head.sha)?));
    let affected = affected::compare(&base, &head, config, &sources).map_err(setup)?;
    let edited = [affected.changed, affected.added].concat();
    let mut agents = named(job, command, edited.iter(), "the agents whose prompts this pull request edits")?;
    if agents.is_empty() {
        let changed = job.sticky::<Shown>(proposal.number)?.map(|(_, shown)| shown.changed).unwrap_or_default();
        agents = edited.iter().filter(|agent| changed.contains(agent)).cloned().collect();
    }
    let agents = if agents.is_empty() { edited } else { agents };
    if agents.is_empty() {
        return Err(Error::Refused("This pull request edits no prompt.".to_owned()));
    }

    let reviewed = Reviewed { revision: &head, config, sources: &sources, checkout: &job.project.root };
    let (mut decisions, mut files) = (decisions(job, proposal.number)?, Vec::new());
    for agent in &agents {
        decisions.accepted.retain(|case, _| !case.starts_with(&case_key(agent, "")));
        decisions.rejected.extend(prompt_hash(job, &head, agent)?.map(|hash| (agent.clone(), hash)));
        files.extend(reviewed.edited_files(agent, &base));
        files.extend(reviewed.accepted_files(agent, &base));
    }
    files.sort();
    files.dedup();
    let mut document = Document::default();
    document.add(format!("❌ Rejected the prompt of {}. To revert the edit:", listed(agents.iter())));
    document.add(fence("sh", &revert_command(&base_sha, &files)));
    document.add("The mark stays through other pushes. Reverting the prompt, or editing it again, clears it.");
    job.say(Some(proposal.number), None, &decisions.marker(), &document)?;
    mark(job, proposal.number, &proposal.head.sha, &decisions)
}

/// Says whether the pull request is now clear of rejected prompts.
pub fn judge_again(job: &Job, proposal: &Proposal) -> Result<bool> {
    let mut decisions = decisions(job, proposal.number)?;
    if decisions.rejected.is_empty() {
        return Ok(true);
    }
    let (before, head) = (decisions.rejected.len(), Revision::Commit(job.commit(&proposal.head.sha)?));
    // A prompt that cannot be resolved has not been shown to be another.
    decisions
        .rejected
        .retain(|agent, hash| prompt_hash(job, &head, agent).map_or(true, |now| now.as_ref() == Some(hash)));
    let mut document = Document::default();
    document.add(match decisions.rejected.is_empty() {
        true => format!("✅ {} holds no rejected prompt.", short(&proposal.head.sha)),
        false => format!(
            "❌ {} still holds the rejected prompt of {}.",
            short(&proposal.head.sha),
            listed(decisions.rejected.keys())
        ),
    });
    job.say((decisions.rejected.len() < before).then_some(proposal.number), None, &decisions.marker(), &document)?;
    match mark(job, proposal.number, &proposal.head.sha, &decisions) {
        // On a fork's push the token only reads, and the job's own status has to carry the verdict.
        Err(Error::GitHub(error)) if error.status() == Some(403) => Ok(decisions.rejected.is_empty()),
        marked => marked.map(|()| true),
    }
}

/// Makes the label and the commit's status agree with `decisions`.
pub fn mark(job: &Job, number: u64, sha: &str, decisions: &Decisions) -> Result<()> {
    let is_clear = decisions.rejected.is_empty();
    let agents = decisions.rejected.keys().cloned().collect::<Vec<_>>().join(", ");
    let description =
        if is_clear { "No prompt is rejected".to_owned() } else { format!("Revert or edit the prompt of {agents}") };
    job.repo.set_status(sha, STATUS, is_clear, &description, &job.run_url())?;
    Ok(job.repo.set_label(number, LABEL, !is_clear)?)
}

fn listed<'a>(agents: impl Iterator<Item = &'a String>) -> String {
    agents.map(|agent| code(agent)).collect::<Vec<_>>().join(", ")
}
