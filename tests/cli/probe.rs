//! `probe`, against mocks whose profile is known.

use serde_json::json;

use crate::project::{Project, results};

#[test]
fn it_measures_each_mock_as_its_own_profile() {
    let project = Project::new();
    for line in project.output("list agents", 0).lines().skip(1) {
        let name = line.split(' ').next().unwrap();
        let probed = project.json(&format!("probe --agent mock:{name}"), 0);
        let built_in = crate::profile::built_in(name);
        assert_eq!(crate::profile::measurable(&probed), built_in, "{name}");
    }
}

#[test]
fn its_table_and_its_json() {
    let project = Project::new();
    insta::assert_snapshot!(project.output("probe -- PROMPTWIRE mock --profile codex", 0));
    let carriers = &project.json("probe --agent mock:codex", 0)["carriers"];
    assert_eq!(carriers["spec-append"], json!({"effect": "appends", "role": "developer"}));
    assert_eq!(carriers["spec-override"], json!({"effect": "rejected", "code": -32602}));
    assert_eq!(carriers["meta-string"], json!({"effect": "ignored"}));
}

#[test]
fn its_file_is_a_faithful_copy_and_launches_the_adapter() {
    let project = Project::new();
    let json = project.json("probe -o copy.yaml -- PROMPTWIRE mock --profile claude-legacy", 0);
    project.write("copy.json", &json.to_string());
    let verdicts = |agent: &str| {
        let report = project.json(&format!("run --filter re {agent}"), 0);
        let scripts_mock = ["permission-request", "method-refused", "precedence-name"];
        let shared = results(&report)
            .iter()
            .filter(|result| scripts_mock.iter().all(|name| result["scenario"] != *name));
        json!(
            shared
                .map(|result| [
                    &result["scenario"],
                    &result["outcome"],
                    &result["carriers"],
                    &result["model"]
                ])
                .collect::<Vec<_>>()
        )
    };
    let original = verdicts("--agent mock:claude-legacy");
    for copy in [
        "--agent mock:copy.yaml",
        "--agent copy.yaml",
        "--agent copy.json -- PROMPTWIRE mock --profile copy.json",
    ] {
        assert_eq!(verdicts(copy), original, "{copy}");
    }
}

#[test]
fn an_adapter_that_calls_no_model_is_not_measured() {
    let report = Project::new().json("probe -- PROMPTWIRE mock --fault no-model", 3);
    assert!(results(&report)[0]["reason"].as_str().unwrap().contains("never called the fake model"));
}

#[test]
fn an_adapter_that_cannot_load_what_it_stored_is_still_measured() {
    let probed = Project::new().json("probe -- sh -c 'TMPDIR=$TMPDIR/$$ exec \"$0\" mock' PROMPTWIRE", 0);
    assert_eq!(probed["carriers"]["spec-append"]["effect"], "appends");
    assert_eq!(probed["observed"]["reopened without"], "rejected with -32002");
}
