//! An empty folder to run the command in.

use std::fs;
use std::path::PathBuf;

use assert_cmd::Command;
use serde_json::Value;
use tempfile::TempDir;

pub const PROMPTWIRE: &str = env!("CARGO_BIN_EXE_promptwire");
pub const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

pub struct Project {
    folder: TempDir,
    cache: TempDir,
}

impl Project {
    pub fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), cache: TempDir::new().unwrap() }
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

    /// `line` is split as a shell would. `PROMPTWIRE` in it is the binary, and `FIXTURES` tests/fixtures.
    pub fn command(&self, line: &str) -> Command {
        let fill = |word: String| {
            word.replace("FIXTURES", &format!("{CHECKOUT}/tests/fixtures")).replace("PROMPTWIRE", PROMPTWIRE)
        };
        let mut command = Command::new(PROMPTWIRE);
        command.args(shlex::split(line).unwrap().into_iter().map(fill)).current_dir(self.folder.path());
        command.env("XDG_CACHE_HOME", self.cache.path()).env_remove("CI").env("NO_COLOR", "1");
        command
    }

    /// Stdout, then stderr, with the cache's path as a placeholder.
    #[track_caller]
    pub fn output(&self, line: &str, code: i32) -> String {
        let output = self.command(line).assert().code(code).get_output().clone();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        let cache = fs::read_dir(self.cache.path().join("promptwire")).into_iter().flatten();
        cache.fold(text, |text, project| text.replace(project.unwrap().path().to_str().unwrap(), "[cache]"))
    }

    #[track_caller]
    pub fn json(&self, line: &str, code: i32) -> Value {
        let (action, rest) = line.split_once(' ').unwrap_or((line, ""));
        let assert = self.command(&format!("{action} --format json {rest}")).assert().code(code);
        serde_json::from_slice(&assert.get_output().stdout).unwrap()
    }
}

pub fn results(report: &Value) -> &[Value] {
    report["results"].as_array().unwrap()
}

/// The distinct warnings and errors that nothing expected, each as `rule side`.
pub fn alarms(report: &Value) -> Vec<String> {
    let findings = results(report).iter().flat_map(|result| result["findings"].as_array().unwrap());
    let alarms = findings.filter(|finding| finding["level"] != "note" && finding["expected"].is_null());
    let names = alarms.map(|finding| {
        format!("{} {}", finding["rule"].as_str().unwrap(), finding["side"].as_str().unwrap())
    });
    names.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
