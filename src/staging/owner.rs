//! Who holds a lease.

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};

/// A job on GitHub Actions, or a process on a machine.
#[derive(Clone, Debug)]
pub struct Owner(pub(super) String);

impl Owner {
    /// Every step of one Actions job is the same owner. The jobs of a matrix differ by their runner.
    pub fn current() -> Self {
        let job = ["GITHUB_REPOSITORY", "GITHUB_RUN_ID", "GITHUB_RUN_ATTEMPT", "GITHUB_JOB", "RUNNER_NAME"];
        Self(match job.map(std::env::var) {
            [Ok(repository), Ok(run), Ok(attempt), Ok(job), Ok(runner)] => {
                format!("{repository} run {run}, attempt {attempt}, job {job} on {runner}")
            }
            _ => format!("process {} on {}", std::process::id(), host()),
        })
    }

    /// Whether we may clean up after `holder`: it is this job, or a process here that has died.
    pub(super) fn inherits_from(&self, holder: &str) -> bool {
        let local = holder.strip_prefix("process ").and_then(|rest| rest.strip_suffix(&format!(" on {}", host())));
        let pid = local.and_then(|pid| pid.parse().ok()).filter(|pid| *pid > 0).and_then(Pid::from_raw);
        holder == self.0 || pid.is_some_and(|pid| test_kill_process(pid) == Err(Errno::SRCH))
    }
}

fn host() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}
