//! The built-in suite and `probe` on real adapters, beside the same sessions in a process each.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Duration;

use crate::measure::{self, GNU_TIME, PROMPTWIRE, Usage, promptwire, run};
use crate::replay;
use crate::table::{Table, Target};

const ADAPTERS: [(&str, &str); 2] = [("claude", "claude-agent-acp"), ("codex", "codex-acp")];
/// A second name for each case's transcript, which promptwire would remove. `probe` has no option to keep them.
const KEEP_TRANSCRIPT: &str =
    r#"case=${HOME%/home}; ln "$case/transcript.jsonl" "$1/${case##*/}.jsonl" 2>/dev/null; exec "$2""#;
const SAMPLE_EVERY: Duration = Duration::from_millis(100);
const TICKS_PER_SECOND: f64 = 100.0;

pub fn rows(table: &Table) {
    for (subcommand, (agent, program)) in
        ["probe", "run"].iter().flat_map(|name| ADAPTERS.map(|it| (name, it)))
    {
        let name = format!("live/{subcommand}-{agent}");
        if !table.wants(&name) {
            continue;
        }
        if !measure::has_real_programs() || !measure::is_installed(GNU_TIME) {
            table.missing(&name, "the adapter (`live/install`) or GNU time");
            continue;
        }
        // The first start of an adapter reads it from disk.
        let folder = tempfile::tempdir().unwrap();
        run(&mut promptwire(folder.path(), &["run", "--agent", agent, "--filter", "append-once"]), 0);

        let kept = folder.path().join("kept");
        fs::create_dir(&kept).unwrap();
        let mut command = promptwire(folder.path(), &[subcommand, "--format", "json", "--agent", agent]);
        command.args(["--", "sh", "-c", KEEP_TRANSCRIPT, "sh"]).arg(&kept).arg(program);
        let (ours, own_share) = with_own_share(&command, folder.path());
        let (processes, theirs) = replay::one_at_a_time(&kept, agent);
        table.ratio(&name, ours, (&format!("{processes} processes in turn"), theirs), Target::Faster(2.0));
        table.limit(&format!("{name}, own CPU"), own_share * 100.0, 5.0, "%");
    }
}

/// The time, and the share of all CPU time that the runner, its fake model and its recorders took.
fn with_own_share(command: &Command, folder: &Path) -> (Duration, f64) {
    let (mut command, usage) = Usage::of(command);
    let mut ticks = HashMap::new();
    let (time, output) = thread::scope(|scope| {
        let running = scope.spawn(|| measure::timed(|| command.current_dir(folder).output().unwrap()));
        while !running.is_finished() {
            ticks.extend(own_processes());
            thread::sleep(SAMPLE_EVERY);
        }
        running.join().unwrap()
    });
    // A real adapter may fail a scenario. That the sessions ran is checked when they are replayed.
    assert!(matches!(output.status.code(), Some(0 | 1)), "{output:?}");
    // The kernel rounds both of a process's counts down.
    let own = ticks.values().map(|ticks| ticks + 2).sum::<u64>() as f64 / TICKS_PER_SECOND;
    (time, own / usage.cpu_seconds())
}

/// Each running `promptwire` by its pid, with its CPU time so far.
fn own_processes() -> impl Iterator<Item = (std::ffi::OsString, u64)> {
    let program = fs::canonicalize(PROMPTWIRE).unwrap();
    fs::read_dir("/proc").unwrap().flatten().filter_map(move |process| {
        fs::read_link(process.path().join("exe")).ok().filter(|exe| *exe == program)?;
        let stat = fs::read_to_string(process.path().join("stat")).ok()?;
        let user_and_system = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
        Some((process.file_name(), user_and_system.map(|ticks| ticks.parse::<u64>().unwrap()).sum()))
    })
}
