//! Past a limit comes a refusal, within the sandbox's memory cap. What users bring is well below them.

use crate::sandbox::{SCENARIO, Sandbox};
use crate::stand_in;

#[test]
fn a_scenario_past_a_limit_is_refused() {
    let laughs: String =
        (1..12).map(|n| format!("  a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9))).collect();
    let steps = "steps: [prompt: Hello]";
    for (scenario, limit) in [
        ("é".repeat(9 << 20), "larger than the limit of 16 MiB"),
        (format!("{SCENARIO}meta:\n  a0: &a0 [x]\n{laughs}"), "too large or too complex"),
        (
            format!("{SCENARIO}meta:\n  a: &a {}\n  b: [{}]", "x".repeat(1 << 20), "*a,".repeat(9999)),
            "too large",
        ),
        (format!("{SCENARIO}meta:\n  a:\n  {}x", "- ".repeat(100_000)), "too large or too complex"),
        (format!("{SCENARIO}meta: {}", "{a: ".repeat(100_000)), "case.yaml:4:"),
        (
            format!("instructions:\n  append:\n{}{steps}", "  - filler: 9000000\n".repeat(500)),
            "16 MiB in all",
        ),
        (
            format!("instructions: {{ append: {{ file: /dev/zero }} }}\n{steps}"),
            "larger than the limit of 16 MiB",
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("case.yaml", scenario);
        sandbox.run(&["run", "case.yaml"]).expect(2, limit);
    }
}

#[test]
fn an_endless_file_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.run(&["check", "/dev/zero"]).expect(2, "longer than the limit of 64 MiB");
    std::fs::create_dir_all(sandbox.path("snapshots/case")).unwrap();
    std::os::unix::fs::symlink("/dev/zero", sandbox.path("snapshots/case/reference@mock-spec.snap")).unwrap();
    sandbox.run(&["run", "case.yaml"]).expect(1, "larger than the limit of 64 MiB");
}

/// With this timeout, a run that waited for it would never end the test.
const ENDLESS: [&str; 2] = ["--timeout", "100000"];

#[test]
fn a_line_past_a_limit_ends_the_case_at_once() {
    Sandbox::new().against("cat /dev/zero", &ENDLESS).expect(3, "longer than the limit of 64 MiB");
    let deep = format!(
        r#"echo '{{"jsonrpc":"2.0","id":0,"result":{}{}}}'; sleep 1000"#,
        "[".repeat(200),
        "]".repeat(200)
    );
    Sandbox::new().against(&deep, &ENDLESS).expect(3, "nested deeper than the limit");
    let wide = r#"printf '{"jsonrpc":"2.0","method":"x","params":['; yes '{"a":0},' | head -n 2000000 | tr -d '\n'; echo '0]}'"#;
    Sandbox::new().against(&format!("{wide}; sleep 1000"), &ENDLESS).expect(3, "limit of 500000 JSON values");
}

#[test]
fn a_model_request_past_the_limit_is_refused_unread() {
    let sandbox = Sandbox::new();
    let url = sandbox.path("url");
    let relay = stand_in::start(move |_| {
        stand_in::send(&std::fs::read_to_string(&url).unwrap(), &stand_in::post(2 << 30, ""))
    });
    let agent = format!("echo $PROMPTWIRE_MODEL_URL >url; export PROMPTWIRE_MODEL_URL={relay}; mock");
    sandbox.against(&agent, &ENDLESS).expect(3, "the fake model's limit of 32 MiB");
}

#[test]
fn a_prompt_of_a_megabyte_passes() {
    let sandbox = Sandbox::new();
    let text: String = (0..100_000).map(|n| format!("rule{n:06} ")).collect();
    sandbox.write("case.yaml", format!("instructions: {{ append: {text} }}\nsteps: [prompt: Hello]"));
    sandbox.accept(&[]);
    sandbox.run(&["run", "case.yaml"]).expect(0, "model: once, system");
}

#[test]
fn a_thousand_steps_run() {
    let sandbox = Sandbox::new();
    let steps = "  - new: {}\n  - prompt: *hello\n".repeat(500);
    sandbox.write(
        "case.yaml",
        format!("instructions: {{ append: be brief }}\nsteps:\n  - prompt: &hello Hello\n{steps}"),
    );
    sandbox.run(&["run", "case.yaml"]).expect(1, "there is no snapshot").expect(1, "model: once, system");
}
