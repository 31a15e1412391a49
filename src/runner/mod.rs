//! The one runner behind the command line and the library.

mod baseline;
mod case;
mod control;
mod fit;
mod suite;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

pub(crate) use suite::{
    Acceptance, Case, DEFAULT_SNAPSHOTS, Selection, Suite, check_config, load_scenarios, select_agents,
};

use crate::proxy::reap;
use crate::report::CaseResult;

/// What a shell gives for a program that a signal ended, less the signal's number.
const SIGNALLED: i32 = 128;

/// Locked for good once a signal has come, so that cases which it cut short store and report nothing.
static INTERRUPTION: std::sync::RwLock<()> = std::sync::RwLock::new(());

fn halt_if_interrupted() {
    drop(INTERRUPTION.read());
}

impl Suite {
    /// Runs every case, and reports them in the suite's order.
    pub(crate) fn run(&self, jobs: usize, report: impl FnMut(&CaseResult)) -> Vec<CaseResult> {
        in_parallel(&self.cases, jobs, |case| self.run_case(case), report)
    }
}

/// Works on `jobs` items at a time, and reports each result once all before it are there.
pub(crate) fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    jobs: usize,
    work: impl Fn(&T) -> R + Sync,
    mut report: impl FnMut(&R),
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let (finished, results) = mpsc::channel();
    thread::scope(|scope| {
        for _ in 0..jobs.min(items.len()) {
            let (finished, next, work) = (finished.clone(), &next, &work);
            scope.spawn(move || {
                let claims = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                for (index, item) in claims.map_while(|index| Some((index, items.get(index)?))) {
                    let _ = finished.send((index, work(item)));
                }
            });
        }
        drop(finished);
        let (mut in_order, mut early) = (Vec::new(), BTreeMap::new());
        for (index, result) in results {
            early.insert(index, result);
            while let Some(result) = early.remove(&in_order.len()) {
                report(&result);
                in_order.push(result);
            }
        }
        in_order
    })
}

/// For a `main` of ours: whatever the run starts is ended and its folder removed, at the end or on a signal.
pub(crate) struct Custody {
    root: tempfile::TempDir,
}

impl Custody {
    pub(crate) fn take() -> std::io::Result<Self> {
        use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
        let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP])?;
        let root = crate::stage::temporary_root()?;
        let path = root.path().to_owned();
        reap::adopt_orphans();
        thread::Builder::new().spawn(move || {
            if let Some(signal) = signals.forever().next() {
                let _held = (INTERRUPTION.write(), std::io::stdout().lock());
                clean_up(&path);
                std::process::exit(SIGNALLED + signal);
            }
        })?;
        Ok(Self { root })
    }

    pub(crate) fn root(&self) -> &std::path::Path {
        self.root.path()
    }
}

impl Drop for Custody {
    fn drop(&mut self) {
        halt_if_interrupted();
        clean_up(self.root.path());
    }
}

fn clean_up(root: &std::path::Path) {
    // A case that is still winding down can start a process or add a file while the folder is removed.
    for _ in 0..10 {
        reap::kill_descendants();
        if std::fs::remove_dir_all(root).is_ok() || !root.exists() {
            break;
        }
    }
    reap::kill_descendants();
}
