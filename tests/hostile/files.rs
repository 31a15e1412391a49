//! Files as people save and type them.

use std::os::unix::fs::MetadataExt;

use serde_json::Value;

use crate::clients::{BINDING, CLIENT};
use crate::sandbox::{PROMPTWIRE, Sandbox};

const SNAPSHOT: &str = "snapshots/case/cli@mock-my agent.snap";
const TRANSCRIPT: &str = "kept/case/cli@mock-my agent.jsonl";

const WAYS_TO_SAVE: [fn(&str) -> String; 5] = [
    |text| format!("\u{feff}{text}"),
    |text| text.replace('\n', "\r\n"),
    |text| text.trim_end().into(),
    |text| format!("\n{}\n\n", text.replace('\n', "\n\n")),
    |text| format!("\u{feff}{}", text.trim_end().replace('\n', " \r\n")),
];

fn project(sandbox: Sandbox) -> Sandbox {
    sandbox.write("case.yaml", "instructions:\n  append: { file: règles.md }\nsteps:\n  - prompt: Ça va?\n");
    sandbox.write("règles.md", "Réponds en français.\n");
    sandbox.write("promptwire.yaml", "clients: [cli.yaml]\nagents:\n  - mock:my agent.yaml\n");
    sandbox.write("my agent.yaml", "extends: spec\ndescription: Spécial\n");
    sandbox.write("cli.yaml", BINDING);
    sandbox.script("client.sh", CLIENT);
    sandbox.accept(&["--transcripts", "kept"]);
    sandbox
}

#[test]
fn every_kind_of_file_gives_the_same_result_however_it_is_saved() {
    let sandbox = project(Sandbox::new());
    let files =
        ["case.yaml", "règles.md", "promptwire.yaml", "my agent.yaml", "cli.yaml", SNAPSHOT, TRANSCRIPT];
    let originals = files.map(|name| sandbox.read(name));
    for save in WAYS_TO_SAVE {
        files.iter().zip(&originals).for_each(|(name, text)| sandbox.write(name, save(text)));
        sandbox.run(&["run", "case.yaml"]).expect(0, "model: once, system");
        sandbox.run(&["check", TRANSCRIPT, "--static", "règles.md"]).expect(0, "model: once, system");
    }
}

#[test]
fn the_binary_can_have_spaces_and_accents_in_its_own_path() {
    let folder =
        tempfile::Builder::new().prefix("l'outil à ").tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let copy = folder.path().join("prompt wiré");
    assert!(std::process::Command::new("cp").arg(PROMPTWIRE).arg(&copy).status().unwrap().success());
    project(Sandbox::running(&copy)).run(&["run", "case.yaml"]).expect(0, "PASS");
}

#[test]
fn another_encoding_is_refused_with_its_line() {
    let sandbox = Sandbox::new();
    sandbox.write("case.yaml", b"steps:\n  - prompt: caf\xe9\n");
    sandbox.run(&["run", "case.yaml"]).expect(2, "case.yaml: line 2 is not UTF-8; save the file as UTF-8");
}

fn with_step(step: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("case.yaml", format!("instructions: {{ append: be brief }}\nsteps:\n  - {step}\n"));
    sandbox
}

#[test]
fn text_that_yaml_would_change_is_refused_with_its_place() {
    for (step, error) in [
        ("prompt: fix bug #12", "3:21: YAML reads ` #` as a comment"),
        ("prompt: é\t#12", "3:15: YAML reads ` #`"),
        ("prompt: #12", "3:"),
        ("prompt: #12 is\n      broken", "3:13: YAML reads ` #`"),
        ("prompt:\n      # Heading\n      Text", "4:7: YAML reads ` #`"),
        ("prompt: fix\n      bug #12", "4:11: YAML reads ` #`"),
        ("prompt: fix bug\n      #12", "4:7: YAML reads this line as a comment"),
        ("turn: { text: fix #12\n    }", "3:23: YAML reads ` #`"),
        ("turn: { session: main, text: fix #12 }", "3:"),
        (
            "new:\n      instructions:\n        replace: #1 rule\n        append: x\n  - prompt: a",
            "5:18: YAML reads ` #`",
        ),
        (
            "raw:\n      method: m\n      params:\n        type: text\n        text: a #b",
            "7:17: YAML reads ` #`",
        ),
        ("new:\n      session: &words fix #12\n  - prompt: *words", "4:27: YAML reads ` #`"),
        ("prompt: !important do it", "3:13: YAML reads `!` as a tag"),
        ("prompt: &nbsp; is a space", "3:13: YAML reads `&` as an anchor"),
        ("prompt: *bold* text", "3:13: "),
        ("prompt: Note: this", "3:17: "),
        ("prompt: null", "3:13: "),
        ("prompt: [draft]", "3:13: "),
        ("prompt: a\n---\nsteps: []", "5:1: only single YAML document"),
        ("prompt: a\nsteps: []", "4:1: duplicate mapping key `steps`"),
    ] {
        with_step(step).run(&["run", "case.yaml"]).expect(2, &format!("case.yaml:{error}"));
    }
    let sandbox = Sandbox::new();
    sandbox.write("case.yaml", "");
    sandbox.run(&["run", "case.yaml"]).expect(2, "case.yaml: a scenario needs a `prompt`");
    sandbox.run(&["run", "--agent", "mock:case.yaml"]).expect(2, "case.yaml: this profile is empty");
}

#[test]
fn other_text_is_sent_as_written() {
    for (step, text) in [
        ("prompt: 1.10", "1.10"),
        ("prompt: 007", "007"),
        ("prompt: no", "no"),
        ("prompt: a\tb", "a\tb"),
        ("prompt: C# & more!", "C# & more!"),
        ("prompt: 'fix #12' # quoted", "fix #12"),
        ("prompt: a\n    # on the step\n  # on the list", "a"),
        ("prompt: |- # a block\n      # Heading\n      a #b", "# Heading\na #b"),
        ("prompt: &again Hello\n  - prompt: *again", "Hello"),
    ] {
        let sandbox = with_step(step);
        sandbox.run(&["run", "case.yaml", "--transcripts", "kept"]).expect(1, "there is no snapshot");
        let transcript = sandbox.files("kept");
        let mut records = transcript.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let prompt = records.find(|record| record["client"]["method"] == "session/prompt").unwrap();
        assert_eq!(prompt["client"]["params"]["prompt"][0]["text"], text);
    }
}

#[test]
fn a_snapshot_is_replaced_whole_and_never_written_in_place() {
    let sandbox = project(Sandbox::new());
    let pending = format!("{SNAPSHOT}.new");
    let identity = |name: &str| sandbox.path(name).metadata().unwrap().ino();
    sandbox.write("règles.md", "Réponds en espagnol.");
    sandbox.run(&["run", "case.yaml"]).expect(1, "differ");
    let (reader, before) = (std::fs::File::open(sandbox.path(&pending)).unwrap(), sandbox.read(&pending));
    sandbox.write("règles.md", "Réponds en italien.");
    sandbox.run(&["run", "case.yaml"]).expect(1, "differ");
    assert_eq!(std::io::read_to_string(reader).unwrap(), before);
    let written = identity(&pending);
    sandbox.run(&["review", "--accept"]).expect(0, "");
    assert_eq!(identity(SNAPSHOT), written);
    assert_eq!(sandbox.path("snapshots/case").read_dir().unwrap().count(), 1);
}

#[test]
fn an_agent_cannot_name_a_file_outside_the_snapshot_folder() {
    let sandbox = Sandbox::new();
    let name = format!("..\\/..\\/{}", "語".repeat(100));
    sandbox.script("agent.sh", &format!(r#"mock | sed -u '1s/"name":"/&{name}/g'"#));
    sandbox.accept(&["--", "sh", "agent.sh"]);
    assert!(sandbox.files("snapshots/case").contains("../../語"));
}

#[test]
fn a_transcript_with_a_gap_never_passes() {
    let sandbox = project(Sandbox::new());
    let whole = sandbox.read(TRANSCRIPT);
    sandbox.run(&["check", TRANSCRIPT]).expect(0, "PASS");
    let flagged = whole.replacen(r#""write_failed":0"#, r#""write_failed":1"#, 1);
    for damaged in [flagged, format!("{whole}{{\"pw\":1,\"gap\":\"lost\"}}\n")] {
        sandbox.write("damaged.jsonl", damaged);
        sandbox.run(&["check", "damaged.jsonl"]).expect(3, "traffic may be missing");
    }
}
