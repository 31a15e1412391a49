//! Commands as a user types them, and what their reports say.

use std::fs;

use assert_cmd::Command;
use serde_json::Value;

pub use crate::folder::{PROMPTWIRE, Project, repository};

impl Project {
    /// `line` is split as a shell would. `PROMPTWIRE` in it is the binary, and `FIXTURES` tests/fixtures.
    pub fn typed(&self, line: &str) -> Command {
        let fixtures = repository("tests/fixtures").display().to_string();
        let fill = |word: String| word.replace("FIXTURES", &fixtures).replace("PROMPTWIRE", PROMPTWIRE);
        let mut command = self.command(PROMPTWIRE);
        command.args(shlex::split(line).unwrap().into_iter().map(fill));
        command.into()
    }

    /// Stdout, then stderr, with the cache's path as a placeholder.
    #[track_caller]
    pub fn output(&self, line: &str, code: i32) -> String {
        let output = self.typed(line).assert().code(code).get_output().clone();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        let cache = fs::read_dir(self.cache.path().join("promptwire")).into_iter().flatten();
        cache.fold(text, |text, project| text.replace(project.unwrap().path().to_str().unwrap(), "[cache]"))
    }

    #[track_caller]
    pub fn json(&self, line: &str, code: i32) -> Value {
        let (action, rest) = line.split_once(' ').unwrap_or((line, ""));
        let assert = self.typed(&format!("{action} --format json {rest}")).assert().code(code);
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
