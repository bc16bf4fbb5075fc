//! `/accept-replay`: commits the candidates that the replay comment showed.

use std::io::Read;

use super::{ARTIFACT, Shown, WORKFLOW, case_key, decisions, named, reject};
use crate::actions::command::Command;
use crate::actions::sticky::State;
use crate::actions::{Error, Job, Result, setup};
use crate::ghaw::artifacts;
use crate::github::{NewCommit, Proposal};
use crate::project::Revision;
use crate::project::files::Tree;
use crate::replay::candidate::{self, Candidate};
use crate::replay::fixture;
use crate::replay::review::{Promotion, Reviewed};
use crate::report::markdown::{Document, code, short, text};

const MAX_CANDIDATE_BYTES: u64 = 64 << 20;

pub fn accept(job: &Job, proposal: &Proposal, command: &Command) -> Result<()> {
    if proposal.is_from_fork() {
        let advice = "Its author can run `spectacles replay run` and `spectacles replay accept`, and push the result.";
        return Err(Error::Refused(format!("This workflow cannot push to a fork. {advice}")));
    }
    let shown =
        job.sticky::<Shown>(proposal.number)?.map(|(_, shown)| shown).filter(|shown| !shown.candidates.is_empty());
    let shown = shown
        .ok_or_else(|| Error::Refused("There is no replayed output to accept. Comment `/replay` first.".to_owned()))?;
    let mut candidates = download(job, &shown)?;
    let agents =
        named(job, command, candidates.iter().map(|candidate| &candidate.agent), "the agents with output to accept")?;
    candidates.retain(|candidate| agents.is_empty() || agents.contains(&candidate.agent));

    let (head, sources) = (Revision::Commit(job.commit(&proposal.head.sha)?), job.project.source_names());
    let reviewed = Reviewed {
        revision: &head,
        config: &job.project.config.replay,
        sources: &sources,
        checkout: &job.project.root,
    };
    let promotions = reviewed
        .promotions(&candidates)
        .map_err(|reason| Error::Refused(format!("{}, with `/replay`.", text(&reason))))?;
    let sha = push(job, proposal, &promotions)?;

    let mut decisions = decisions(job, proposal.number)?;
    let was_rejected = !decisions.rejected.is_empty();
    for candidate in &candidates {
        decisions.rejected.remove(&candidate.agent);
        decisions.accepted.insert(case_key(&candidate.agent, &candidate.case), candidate.prompt_hash.clone());
    }
    // A push by the workflow's own token starts no run, so nothing else would judge the new commit.
    if was_rejected {
        reject::mark(job, proposal.number, &sha, &decisions)?;
    }
    let folders: Vec<String> =
        promotions.iter().map(|promotion| format!("- {}", code(&promotion.case.folder))).collect();
    let mut document = Document::default();
    document.add(format!("✅ Accepted. {} holds the new baselines:", short(&sha))).add(folders.join("\n"));
    job.say(Some(proposal.number), None, &decisions.marker(), &document).map(drop)
}

/// The candidates of the run that our own comment names, and only those whose hash it holds.
fn download(job: &Job, shown: &Shown) -> Result<Vec<Candidate>> {
    let expired = || Error::Refused("The replayed output has expired. Comment `/replay` to make it again.".to_owned());
    let run = match job.repo.run(shown.run_id) {
        Err(error) if error.status() == Some(404) => return Err(expired()),
        run => run?,
    };
    // A comment's run has the default branch as its commit, and that is also where its workflow came from.
    if run.workflow() != WORKFLOW || !matches!(run.event.as_str(), "issue_comment" | "pull_request") {
        return Err(Error::Refused(
            "The replay comment names a run of another workflow. Comment `/replay` to replace it.".to_owned(),
        ));
    }
    let artifact = job
        .repo
        .artifacts(run.id)?
        .into_iter()
        .filter(|artifact| artifact.name == ARTIFACT)
        .max_by_key(|artifact| artifact.id);
    let zip = job
        .repo
        .download_artifact(artifact.filter(|artifact| !artifact.expired).ok_or_else(expired)?.id)?
        .ok_or_else(expired)?;

    let (mut files, folder) = (Vec::new(), format!("{ARTIFACT}/{}/", candidate::FOLDER));
    artifacts::visit_zip(ARTIFACT, zip, &mut |path, file| {
        let mut bytes = Vec::new();
        if path.starts_with(&folder) && file.take(MAX_CANDIDATE_BYTES).read_to_end(&mut bytes)? > 0 {
            files.extend(shown.candidates.contains(&fixture::hash([&bytes])).then_some(bytes));
        }
        Ok(())
    })
    .map_err(setup)?;
    if files.len() != shown.candidates.len() {
        return Err(Error::Refused(
            "The run's artifact is not what the replay comment showed. Comment `/replay` to make it again.".to_owned(),
        ));
    }
    let parse = |bytes: &Vec<u8>| Candidate::from_json(serde_json::from_slice(bytes).map_err(setup)?).map_err(setup);
    let mut candidates = files.iter().map(parse).collect::<Result<Vec<_>>>()?;
    candidates.sort_by(|a, b| (&a.agent, &a.case).cmp(&(&b.agent, &b.case)));
    Ok(candidates)
}

/// One commit on the head that was checked, so that a push in the meantime refuses it.
fn push(job: &Job, proposal: &Proposal, promotions: &[Promotion]) -> Result<String> {
    let (mut files, mut deleted) = (Tree::new(), Vec::new());
    for Promotion { case, files: new, .. } in promotions {
        let full = |path: &String| format!("{}/{path}", case.folder);
        files.extend(
            new.iter()
                .filter(|(path, file)| case.files.get(*path) != Some(file))
                .map(|(path, file)| (full(path), file.clone())),
        );
        deleted.extend(case.files.keys().filter(|path| !new.contains_key(*path)).map(full));
    }
    if files.is_empty() && deleted.is_empty() {
        return Err(Error::Refused("That output is the baseline already.".to_owned()));
    }
    let commit = NewCommit {
        message: "test: accept the replayed baselines",
        files: &files,
        parents: std::slice::from_ref(&proposal.head.sha),
        date: job.repo.client.clock().now(),
    };
    let sha = job.repo.create_commit_without(&commit, &deleted)?;
    match job.repo.move_ref(&format!("heads/{}", proposal.head.branch), &sha, false) {
        Err(error) if matches!(error.status(), Some(409 | 422)) => Err(Error::Refused(format!(
            "The branch has moved or is protected, so nothing was committed: {}",
            text(&error.to_string())
        ))),
        moved => Ok(moved.map(|()| sha)?),
    }
}
