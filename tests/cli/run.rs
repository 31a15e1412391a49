//! `run`: what it selects, what it prints and how it exits.

use predicates::str::contains;
use serde_json::json;

use crate::project::{Project, alarms, results};

#[test]
fn a_bare_run_passes_and_leaves_the_folder_empty() {
    let project = Project::new();
    let output = project.output("run", 0);
    assert!(output.contains("snapshots are off"), "{output}");
    assert!(output.matches("PASS ").count() >= 100, "{output}");
    assert_eq!(std::fs::read_dir(project.path("")).unwrap().count(), 0);
}

#[test]
fn each_result_names_its_programs_and_carrier() {
    insta::assert_snapshot!(Project::new().output("run --filter append-once", 0));
}

#[test]
fn json_has_the_fixed_keys() {
    let report = Project::new().json("run --filter meta-ignored --agent mock:codex", 0);
    let (result, finding) = (&report["results"][0], &report["results"][0]["findings"][0]);
    assert_eq!(report["version"], 1);
    assert_eq!(
        json!(["scenario", "client", "agent", "outcome", "reason"].map(|key| result.get(key).unwrap())),
        json!(["meta-ignored", "reference", "mock:codex", "pass", null])
    );
    assert_eq!(
        json!(["rule", "level", "side", "pointer"].map(|key| &finding[key])),
        json!(["unread-carrier", "error", "client", "/params/_meta/systemPrompt"])
    );
    assert!(finding["message"].is_string() && finding["line"].is_u64());
}

#[test]
fn a_run_that_judged_nothing_never_exits_0() {
    let project = Project::new();
    project
        .typed("run --filter no-such-name")
        .assert()
        .code(3)
        .stdout(contains("no scenario's name contains"));
    project
        .typed("run --filter string-replace --agent mock:plain")
        .assert()
        .code(3)
        .stdout(contains("every case was skipped"));
    project.write("commands.yaml", "instructions: { append: Be kind. }\nsteps: [prompt: /status]\n");
    project.typed("run commands.yaml").assert().code(3).stdout(contains("got an ordinary prompt"));
}

#[test]
fn a_failure_wins_over_an_inconclusive_case() {
    let project = Project::new();
    project
        .write("drops.yaml", "extends: spec\nfaults: [dropped]\n")
        .write("dies.yaml", "extends: spec\nfaults: [crash]\n");
    project.json("run --filter append-once --agent mock:spec --agent mock:dies.yaml", 3);
    project.json("run --filter append-once --agent mock:drops.yaml --agent mock:dies.yaml", 1);
}

#[test]
fn a_misspelled_capability_passes_only_inline_and_fails_under_require() {
    let project = Project::new();
    project.write(
        "typo.yaml",
        "extends: plain\ninitialize: { agentCapabilities: { sessionCapabilities: { system_prompt: {} } } }\n",
    );
    let adapter = "-- PROMPTWIRE mock --profile typo.yaml";
    project
        .typed(&format!("run --filter append-once {adapter}"))
        .assert()
        .code(0)
        .stdout(contains("promptwire probe"));
    assert_eq!(
        alarms(&project.json(&format!("run --filter append-once --require spec {adapter}"), 1)),
        ["require agent"]
    );
}

#[test]
fn require_tests_a_carrier_that_has_no_capability_by_the_model() {
    let run = |profile: &str, code| {
        Project::new().json(
            &format!("run --filter append-once --require meta-append -- PROMPTWIRE mock --profile {profile}"),
            code,
        )
    };
    assert_eq!(results(&run("claude-legacy", 0))[0]["carriers"], json!(["meta-append"]));
    assert_eq!(alarms(&run("plain", 1)), ["dropped agent"]);
}

#[test]
fn require_does_not_ask_for_a_mode_that_the_agent_never_offered() {
    assert_eq!(alarms(&Project::new().json("run --require spec --agent mock:codex", 0)), [""; 0]);
}

#[test]
fn groks_dialect_takes_data_files_alone() {
    let project = Project::new();
    let report =
        project.json("run --filter=-once --agent mock:FIXTURES/grok/grok.yaml --transcripts kept", 0);
    let carriers: Vec<_> =
        results(&report).iter().map(|result| (&result["carriers"], &result["model"])).collect();
    assert_eq!(
        json!(carriers),
        json!([[["grok-rules"], "once, system"], [["grok-override"], "once, system"]])
    );
    assert!(
        project
            .read("kept/append-once/reference@mock-grok.jsonl")
            .contains(r#""_meta":{"rules":"always speak in spanish"}"#)
    );
    let probed = project.json("probe --agent mock:FIXTURES/grok/grok.yaml", 0);
    assert_eq!(probed["carriers"]["grok-override"]["effect"], "replaces");
}

const DROPPING: &str = "run --filter append-once --agent mock:drops.yaml";

fn configured(config: &str) -> Project {
    let project = Project::new();
    project.write("drops.yaml", "extends: spec\nfaults: [dropped]\n").write("promptwire.yaml", config);
    project
}

#[test]
fn the_config_sets_rule_levels() {
    assert_eq!(
        results(&configured("rules: { dropped: warning }").json(DROPPING, 0))[0]["findings"][0]["level"],
        "warning"
    );
    assert_eq!(alarms(&configured("rules: { dropped: off }").json(DROPPING, 0)), [""; 0]);
    configured("rules: { wrong-role: error }")
        .json("run --filter append-once -- PROMPTWIRE mock --fault wrong-role", 1);
}

#[test]
fn a_known_failure_passes_until_it_is_gone() {
    let project = configured("baseline: [{ scenario: append-once, rule: dropped, reason: not built yet }]");
    project.typed(DROPPING).assert().code(0).stdout(contains("a known failure: not built yet"));
    assert_eq!(alarms(&project.json("run --filter append-once --agent mock:spec", 1)), ["baseline client"]);
}

#[test]
fn a_known_failure_covers_no_other_rule() {
    let project = configured("baseline: [{ scenario: append-once, rule: lost, reason: another matter }]");
    assert!(alarms(&project.json(DROPPING, 1)).contains(&"dropped agent".into()));
}

#[test]
fn the_config_names_what_runs_and_builds_first() {
    let project = configured(
        "scenarios: [own]\nagents: [built.yaml]\nsnapshots: pinned\nbuild: cp launcher launched\n",
    );
    project.write("own/hello.yaml", "instructions: { append: Be kind. }\nsteps: [prompt: Hello]\n");
    project
        .write("launcher", &format!("exec {:?} mock", crate::project::PROMPTWIRE))
        .write("built.yaml", "launch: { command: [sh, launched] }");
    assert_eq!(alarms(&project.json("run", 1)), ["snapshot client"]);
    assert!(project.read("pinned/hello/reference@built.snap.new").contains("Be kind."));
}

#[test]
fn a_failed_expectation_shows_both_values() {
    let project = Project::new();
    project.write(
        "s.yaml",
        "agents: [claude]\ncarrier: meta-append\ninstructions: { append: Be kind. }\nsteps: [prompt: Hello]\n\
         expect:\n  session/new: { equals: { /_meta/systemPrompt: Be kind., /cwd: '[cwd]' }, absent: [/mcpServers] }\n  session/load: {}\n\
         expect_model: { role: developer }\nfindings: { must: [lost] }\n",
    );
    // An update can be recorded before or after the model's request.
    let output = project.output("run s.yaml", 1);
    insta::assert_snapshot!(regex_lite::Regex::new(r"line \d+\n").unwrap().replace(&output, "line N\n"));
}

#[test]
fn list_and_explain_tell_what_is_built_in() {
    let project = Project::new();
    let listing = project.output("list", 0);
    for name in ["append-once", "claude-legacy", "acpx", "goose-method", "never-sent"] {
        assert!(listing.lines().any(|line| line.starts_with(name)), "{name} is not listed");
    }
    insta::assert_snapshot!(project.output("explain unread-carrier", 0));
}

#[test]
fn a_checkout_can_be_launched_with_cargo_run() {
    let project = Project::new();
    project.write("Cargo.toml", "[package]\nname = \"adapter\"\nedition = \"2021\"\n[workspace]\n");
    let main = format!(
        "fn main() {{ std::process::Command::new({:?}).arg(\"mock\").status().unwrap(); }}",
        crate::project::PROMPTWIRE
    );
    project.write("src/main.rs", &main);
    let mut run = project.typed("run --filter append-once --require spec -- cargo run");
    run.env_remove("CARGO_TARGET_DIR").assert().success().stdout(contains("1 passed"));
}
