//! Finds and ends the processes below this one.

use std::collections::HashMap;

use rustix::io::{Errno, retry_on_intr};
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, WaitOptions, getpid, getsid, kill_process, waitid, waitpid,
};

/// Makes this process the parent of any descendant whose own parent exits. Only Linux can.
pub(crate) fn adopt_orphans() {
    // Where a sandbox refuses this, descendants that still have a parent are found all the same.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(getpid()));
}

/// Collects adopted daemons that have ended. To a program that waits for one, a zombie is still running.
pub(crate) fn collect_daemons() {
    let without_reaping = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    if !matches!(waitid(WaitId::All, without_reaping), Ok(Some(_))) {
        return;
    }
    // No process that we start ourselves leaves our session, so nobody else is waiting for these.
    let is_daemon = |pid: Pid| getsid(Some(pid)).is_ok_and(|session| Ok(session) != getsid(None));
    for (pid, _) in processes().into_iter().filter(|&(pid, parent)| parent == getpid() && is_daemon(pid)) {
        let _ = waitpid(Some(pid), WaitOptions::NOHANG);
    }
}

/// Kills every descendant and waits for it. Other code can no longer learn how its children ended.
pub(crate) fn kill_descendants() {
    // A process can fork between the listing and the kill, so this takes rounds. One that collects nothing
    // means that another thread was quicker, or that what is left is not ours to kill.
    let mut fruitless_rounds = 0;
    while fruitless_rounds < 3 && has_children() {
        // Parents come first, so each has become our child by the time of its turn.
        let killed = signal_descendants(Signal::KILL).into_iter();
        let collected =
            killed.filter(|&pid| retry_on_intr(|| waitpid(Some(pid), WaitOptions::empty())).is_ok());
        fruitless_rounds += usize::from(collected.count() == 0);
    }
}

/// Gives those that were signalled, each after its parent.
pub(super) fn signal_descendants(signal: Signal) -> Vec<Pid> {
    let mut children: HashMap<Pid, Vec<Pid>> = HashMap::new();
    for (pid, parent) in processes() {
        children.entry(parent).or_default().push(pid);
    }
    let mut signalled = Vec::new();
    let mut parents = vec![getpid()];
    while let Some(parent) = parents.pop() {
        let found = children.remove(&parent).unwrap_or_default();
        signalled.extend(found.iter().filter(|&&pid| kill_process(pid, signal).is_ok()));
        parents.extend(found);
    }
    signalled
}

pub(super) fn has_children() -> bool {
    let without_reaping = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    !matches!(waitid(WaitId::All, without_reaping), Err(Errno::CHILD))
}

/// Every process, with its parent.
#[cfg(target_os = "linux")]
fn processes() -> Vec<(Pid, Pid)> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let process = |entry: std::fs::DirEntry| {
        let pid = parse_pid(entry.file_name().to_str()?)?;
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        // "pid (name) state parent ...", where the name can hold any bytes.
        let after_name = str::from_utf8(&stat[memchr::memrchr(b')', &stat)?..]).ok()?;
        Some((pid, parse_pid(after_name.split(' ').nth(2)?)?))
    };
    entries.filter_map(process).collect()
}

#[cfg(not(target_os = "linux"))]
fn processes() -> Vec<(Pid, Pid)> {
    let listing = std::process::Command::new("ps").args(["-A", "-o", "pid=", "-o", "ppid="]).output();
    let process = |line: &str| {
        let mut fields = line.split_whitespace();
        Some((parse_pid(fields.next()?)?, parse_pid(fields.next()?)?))
    };
    String::from_utf8_lossy(&listing.map(|output| output.stdout).unwrap_or_default())
        .lines()
        .filter_map(process)
        .collect()
}

fn parse_pid(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse().ok()?)
}
