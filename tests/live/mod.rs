//! Runs the command line and real programs through `live/isolated`: loopback only, and a bare environment.

// Each test target uses its own part of this.
#![allow(dead_code)]

use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;
use serde_json::Value;
use tempfile::TempDir;

pub const PROMPTWIRE: &str = env!("CARGO_BIN_EXE_promptwire");

/// A path in this checkout.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Where one test's programs run: an empty working folder, with a cache and a `TMPDIR` beside it.
pub struct Live {
    root: TempDir,
    folder: PathBuf,
    variables: Vec<String>,
}

impl Live {
    pub fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let [folder, cache, temp] = ["work", "cache", "tmp"].map(|name| root.path().join(name));
        [&folder, &temp].into_iter().try_for_each(std::fs::create_dir).unwrap();
        let live = Self { root, folder, variables: Vec::new() };
        live.env("XDG_CACHE_HOME", cache.display()).env("TMPDIR", temp.display())
    }

    /// Works in this folder instead, such as one with a `promptwire.yaml`.
    pub fn within(self, folder: PathBuf) -> Self {
        Self { folder, ..self }
    }

    pub fn env(mut self, name: &str, value: impl fmt::Display) -> Self {
        self.variables.push(format!("{name}={value}"));
        self
    }

    /// Puts the older releases first on `PATH`.
    pub fn legacy(self) -> Self {
        let [legacy, current] = ["live/legacy/bin", "live/bin"].map(repository);
        self.env("PATH", format!("{}:{}:/usr/bin:/bin", legacy.display(), current.display()))
    }

    /// For comparing committed snapshots: with `CI` set, none is written.
    pub fn read_only(self) -> Self {
        self.env("CI", "1")
    }

    /// A path in the working folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// The programs' `TMPDIR`.
    pub fn temp(&self) -> PathBuf {
        self.root.path().join("tmp")
    }

    /// Any program. Each call has a network and a `HOME` of its own.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(repository("live/isolated"));
        command.current_dir(&self.folder).env_remove("CI").args(&self.variables).arg(program);
        command
    }

    /// The same, as the first process of a PID namespace. All that it starts ends with it.
    pub fn contained(&self, program: &str) -> Command {
        let mut command = self.command("unshare");
        command.args(["--pid", "--fork", "--mount-proc", program]);
        command
    }

    /// The stdout of a `promptwire` command that has to succeed.
    #[track_caller]
    pub fn text(&self, arguments: &[&str]) -> String {
        stdout(self.command(PROMPTWIRE).args(arguments))
    }

    /// The exit code and output of `promptwire SUBCOMMAND --format json REST...`.
    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> (i32, Value) {
        let mut command = self.command(PROMPTWIRE);
        command.arg(arguments[0]).args(["--format", "json"]).args(&arguments[1..]);
        let output = command.output().expect("live/isolated starts");
        match (output.status.code(), serde_json::from_slice(&output.stdout)) {
            (Some(code), Ok(json)) => (code, json),
            _ => panic!("{arguments:?} printed no JSON: {output:?}"),
        }
    }

    /// The same for `run` and `check`.
    #[track_caller]
    pub fn report(&self, arguments: &[&str]) -> Report {
        let (code, json) = self.json(arguments);
        Report { code, results: Vec::deserialize(&json["results"]).expect("a list of results") }
    }
}

/// The stdout of a command that has to succeed.
#[track_caller]
pub fn stdout(command: &mut Command) -> String {
    let output = command.output().expect("the command starts");
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{command:?} ended with {}\n{stdout}\n{stderr}", output.status);
    stdout.into_owned()
}

#[derive(Debug)]
pub struct Report {
    pub code: i32,
    pub results: Vec<Case>,
}

#[derive(Debug, Deserialize)]
pub struct Case {
    pub scenario: String,
    pub client: String,
    pub agent: String,
    pub outcome: String,
    pub reason: Option<String>,
    pub findings: Vec<Finding>,
    pub carriers: Vec<String>,
    /// What the model's requests held, such as `once, system`.
    pub model: Option<String>,
    pub programs: Value,
    pub snapshot: Value,
    pub stderr: Value,
}

#[derive(Debug, Deserialize)]
pub struct Finding {
    pub rule: String,
    pub level: String,
    pub side: String,
    pub message: String,
}

impl Report {
    /// The only result for this scenario.
    #[track_caller]
    pub fn case(&self, scenario: &str) -> &Case {
        let cases: Vec<_> = self.results.iter().filter(|case| case.scenario == scenario).collect();
        assert_eq!(cases.len(), 1, "results for {scenario} in {self:#?}");
        cases[0]
    }

    pub fn with_outcome(&self, outcome: &str) -> Vec<&Case> {
        self.results.iter().filter(|case| case.outcome == outcome).collect()
    }

    #[track_caller]
    pub fn assert_passed(&self) {
        let bad = ["fail", "inconclusive"].map(|outcome| self.with_outcome(outcome)).concat();
        assert!(self.code == 0 && bad.is_empty(), "exit code {}: {bad:#?}", self.code);
    }
}

impl Case {
    /// The rule and side of each finding of level error.
    pub fn errors(&self) -> Vec<(&str, &str)> {
        let errors = self.findings.iter().filter(|finding| finding.level == "error");
        errors.map(|finding| (finding.rule.as_str(), finding.side.as_str())).collect()
    }
}
