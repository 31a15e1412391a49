//! `promptwire init`, as a newcomer meets it.

#![cfg(feature = "cli")]

mod project;

use std::path::Path;

use project::{PROMPTWIRE, Project, assert_holds};
use serde_json::{Value, json};

const SCENARIO: &str = "scenarios/house-rules.yaml";

fn accept_and_pass(project: &Project) -> String {
    project.promptwire(0, &["review", "--accept"]);
    project.promptwire(0, &["run"]).stdout
}

#[test]
fn a_newcomer_runs_accepts_breaks_the_prompt_and_accepts_again() {
    let project = Project::new();
    assert_holds(&project.promptwire(0, &["init"]).stdout, "next: promptwire run");
    assert_holds(&project.promptwire(1, &["run"]).stdout, "accept it with `promptwire review`");
    assert_holds(&accept_and_pass(&project), "2 passed, 0 failed");
    project.write(SCENARIO, &project.read(SCENARIO).replace("short", "long"));
    assert_holds(&project.promptwire(1, &["run"]).stdout, "one [-short-]{+long+} sentence");
    accept_and_pass(&project);
}

#[test]
fn an_adapter_gets_its_command_word_for_word() {
    let project = Project::new();
    let script = r#"printf '%s|' "$@" > words; exec "$0" mock"#;
    project
        .promptwire(0, &["init", "--", "sh", "-c", script, PROMPTWIRE, "a: #b", "no", "", "{command}\n\"é"]);
    project.promptwire(1, &["run"]);
    assert_holds(&accept_and_pass(&project), "PASS house-rules  reference → adapter  (via spec");
    assert_eq!(project.read("words"), "a: #b|no||{command}\n\"é|");
}

#[test]
fn a_driver_gets_the_plan_that_its_binding_describes() {
    let project = Project::new();
    project.write("my driver.sh", r#"cp "$1" plan.json"#);
    project.promptwire(0, &["init", "--client-command", "sh 'my driver.sh'"]);
    assert_holds(&project.promptwire(3, &["run", "--agent", "mock:spec"]).stdout, "client → mock:spec");

    let binding = project.read("profiles/client.yaml");
    let example = binding.lines().filter(|line| line.contains("{\"")).map(|line| &line[1..]);
    let example: Value = serde_json::from_str(&example.collect::<String>()).unwrap();
    let plan: Value = serde_json::from_str(&project.read("plan.json")).unwrap();
    assert!(example.as_object().unwrap().keys().all(|key| plan.get(key).is_some()), "{plan}");
    for step in ["0/do", "0/session", "0/instructions/append", "0/instructions/replace", "1/do", "1/text"] {
        assert_eq!(plan["steps"].pointer(&format!("/{step}")), example["steps"].pointer(&format!("/{step}")));
    }
}

#[test]
fn each_file_names_a_local_schema_that_it_fits() {
    let project = Project::new();
    let printed = project.promptwire(0, &["init", "--client-command", "sh driver.sh", "--", "./adapter"]);
    assert_holds(&printed.stdout, "note: `./adapter` does not exist");
    for file in ["promptwire.yaml", SCENARIO, "profiles/adapter.yaml", "profiles/client.yaml"] {
        let text = project.read(file);
        let schema = text.lines().next().unwrap().strip_prefix("# yaml-language-server: $schema=").unwrap();
        let schema = project.read(Path::new(file).with_file_name(schema).to_str().unwrap());
        let (schema, mut value): (Value, Value) =
            (serde_json::from_str(&schema).unwrap(), serde_saphyr::from_str(&text).unwrap());
        jsonschema::validate(&schema, &value).unwrap();
        value["typo"] = json!(1);
        assert!(!jsonschema::is_valid(&schema, &value));
    }
}

#[test]
fn nothing_is_written_when_anything_is_in_the_way() {
    for obstacle in ["promptwire.yaml", SCENARIO, "scenarios", ".promptwire/scenario.schema.json"] {
        let project = Project::new();
        project.write(obstacle, "mine");
        assert_holds(&project.promptwire(2, &["init"]).stderr, &format!("in the way: {obstacle}\n"));
        assert_eq!((project.entries().len(), project.read(obstacle)), (1, "mine".into()));
    }
    let project = Project::new();
    std::os::unix::fs::symlink("nowhere", project.path("promptwire.yaml")).unwrap();
    project.promptwire(2, &["init"]);
    assert_eq!(project.entries(), ["promptwire.yaml"]);
}

#[test]
fn nothing_is_written_for_a_bad_command() {
    let project = Project::new();
    for [option, command] in [["--client-command", "sh 'open"], ["--client-command", " "], ["--", ""]] {
        assert_holds(&project.promptwire(2, &["init", option, command]).stderr, "is empty");
    }
    assert!(project.entries().is_empty());
}
