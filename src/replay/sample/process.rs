//! Runs a program so that nothing it starts outlives it.
//!
//! An engine starts its shell in a new session, out of reach of a signal to its process group. So the program
//! runs under a supervisor, a second copy of ourselves, which adopts every orphan below it and ends them all.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use rustix::process::{self as os, Pid, Signal, WaitOptions};
use tokio::process::Child;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::scratch::Scratch;

/// How long an interrupted engine has to report what it used.
const GRACE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// With 128 added to the number of a signal that killed it, as a shell has it.
    Exited(i32),
    TimedOut,
    Stopped,
}

/// `program` under a supervisor, in the sample's environment.
pub fn supervised(scratch: &Scratch, program: impl AsRef<Path>) -> io::Result<Command> {
    let mut command = scratch.command(std::env::current_exe()?);
    command.args(["replay", "tool", "supervise", "--"]).arg(program.as_ref());
    Ok(command)
}

/// Runs a `supervised` command. By the time it returns, the whole tree has ended.
pub fn run(command: Command, limit: Duration, runtime: &Handle, stop: &CancellationToken) -> io::Result<End> {
    if stop.is_cancelled() {
        return Ok(End::Stopped);
    }
    runtime.block_on(async {
        let mut supervisor = tokio::process::Command::from(command).process_group(0).spawn()?;
        let end = tokio::select! {
            code = exit_code(&mut supervisor) => return code.map(End::Exited),
            () = tokio::time::sleep(limit) => End::TimedOut,
            () = stop.cancelled() => End::Stopped,
        };
        pid_of(&supervisor).map(|pid| os::kill_process(pid, Signal::TERM)).transpose()?;
        supervisor.wait().await?;
        Ok(end)
    })
}

/// The supervisor's side: runs `program` until it ends or `stop` is cancelled, and gives its exit code.
pub async fn supervise(program: &OsString, arguments: &[OsString], stop: &CancellationToken) -> io::Result<i32> {
    #[cfg(target_os = "linux")]
    {
        os::set_child_subreaper(Some(os::getpid()))?;
        os::set_parent_process_death_signal(Some(Signal::TERM))?;
    }
    let mut child = tokio::process::Command::new(program).args(arguments).process_group(0).spawn()?;
    let group = pid_of(&child);
    let signal_group = |signal| group.map(|group| os::kill_process_group(group, signal));
    let code = tokio::select! {
        code = exit_code(&mut child) => code,
        () = stop.cancelled() => {
            signal_group(Signal::INT);
            let _ = tokio::time::timeout(GRACE, child.wait()).await;
            Ok(128 + Signal::INT.as_raw())
        }
    };
    signal_group(Signal::KILL);
    // Each one that dies hands its own children to us, so this goes on until there are none.
    while children().into_iter().filter(|child| os::kill_process(*child, Signal::KILL).is_ok()).count() > 0 {
        os::wait(WaitOptions::empty())?;
    }
    code
}

async fn exit_code(child: &mut Child) -> io::Result<i32> {
    let status = child.wait().await?;
    Ok(status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or_default()))
}

fn pid_of(child: &Child) -> Option<Pid> {
    Pid::from_raw(child.id()?.try_into().ok()?)
}

fn children() -> Vec<Pid> {
    let own = std::process::id().to_string();
    let child = |entry: std::fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let status = std::fs::read(entry.path().join("stat")).ok()?;
        // The line is `PID (NAME) STATE PARENT ...`, and the name can hold anything.
        (String::from_utf8_lossy(&status).rsplit_once(')')?.1.split_whitespace().nth(1)? == own).then_some(pid)
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(child).collect()
}
