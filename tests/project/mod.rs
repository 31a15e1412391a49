//! A user's folder, and the command run in it.

#![allow(dead_code, reason = "each test file uses a part")]

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

pub const PROMPTWIRE: &str = env!("CARGO_BIN_EXE_promptwire");

/// A file of this repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub struct Printed {
    pub stdout: String,
    pub stderr: String,
}

#[track_caller]
pub fn exits(code: i32, command: &mut Command) -> Printed {
    let output = command.output().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(code), "{command:?}\n{stdout}\n{stderr}");
    Printed { stdout, stderr }
}

#[track_caller]
pub fn assert_holds(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

pub struct Project {
    folder: TempDir,
    pub cache: TempDir,
}

impl Project {
    pub fn new() -> Self {
        Self { folder: TempDir::with_prefix("mön projet").unwrap(), cache: TempDir::new().unwrap() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The names at the top of the folder.
    pub fn entries(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.folder).unwrap();
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder).env("XDG_CACHE_HOME", self.cache.path()).env("NO_COLOR", "1");
        command.env_remove("CI").env_remove("GITHUB_WORKSPACE");
        command
    }

    #[track_caller]
    pub fn promptwire(&self, code: i32, arguments: &[&str]) -> Printed {
        exits(code, self.command(PROMPTWIRE).args(arguments))
    }
}
