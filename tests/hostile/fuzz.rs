//! Seeded mutation of valid files: no panic and no hang. `PROMPTWIRE_FUZZ_CASES` and `PROMPTWIRE_FUZZ_SEED`
//! make a longer run.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{RngSeed, TestRunner};

use crate::sandbox::Sandbox;

const PIECES: &str = "\"|'|\\|\\ud800|{|}|[|]|,|:|: |- |#| #|!|&a |*a|\n|\r|\t|\0|  |é|😀|\u{feff}|\u{85}|\u{2028}|---\n|\
                      null|0|1|-1|99|1e999|18446744073709551615|prompt: |text: |? ";

type Edit = (u8, Index, Index, &'static str);

/// Edits of whole lines and whole values keep a file valid, and so reach past its parser.
fn apply(text: &str, (kind, first, second, piece): &Edit) -> String {
    let ends: &[char] = match kind % 3 {
        0 => &['\n'],
        1 => &[':', ',', '"', ' ', '[', ']', '{', '}'],
        _ => &[],
    };
    let mut parts: Vec<&str> =
        text.split_inclusive(|c| ends.is_empty() || ends.contains(&c)).chain([""]).collect();
    let (at, other) = (first.index(parts.len()), second.index(parts.len()));
    match kind / 3 {
        0 => drop(parts.remove(at)),
        1 => parts.swap(at, other),
        2 => parts.insert(at, parts[other]),
        3 => parts.insert(at, piece),
        _ => {
            let digits: Vec<_> = text.match_indices(|c: char| c.is_ascii_digit()).collect();
            let Some((at, _)) = digits.get(first.index(digits.len() + 1)) else { return text.into() };
            return format!("{}{}{}", &text[..*at], second.index(10), &text[at + 1..]);
        }
    }
    parts.concat()
}

fn fuzz(sandbox: &Sandbox, samples: Vec<String>, file: &str, commands: &[&[&str]]) {
    let setting = |name| std::env::var(name).ok().and_then(|value| value.parse::<u32>().ok());
    let mut runner = TestRunner::new(ProptestConfig {
        cases: setting("PROMPTWIRE_FUZZ_CASES").unwrap_or(30),
        rng_seed: RngSeed::Fixed(setting("PROMPTWIRE_FUZZ_SEED").unwrap_or(1).into()),
        failure_persistence: None,
        max_shrink_iters: 20,
        ..ProptestConfig::default()
    });
    let edit = (0..15u8, any::<Index>(), any::<Index>(), select(PIECES.split('|').collect::<Vec<_>>()));
    let mutants = (select(samples), prop::collection::vec(edit, 1..5));
    let mutants =
        mutants.prop_map(|(sample, edits)| edits.iter().fold(sample, |text, edit| apply(&text, edit)));
    let outcome = runner.run(&mutants, |text| {
        sandbox.write(file, text);
        for command in commands {
            let output = sandbox.command(command).output().unwrap();
            let stderr = String::from_utf8_lossy(&output.stderr);
            prop_assert!(
                matches!(output.status.code(), Some(0..=3)) && !stderr.contains("panicked"),
                "{stderr}"
            );
        }
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

fn samples(folder: impl AsRef<std::path::Path>) -> Vec<String> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let texts = |path: std::path::PathBuf| {
        if path.is_dir() { samples(path) } else { vec![std::fs::read_to_string(path).unwrap()] }
    };
    let mut all: Vec<String> = entries.flat_map(texts).collect();
    all.sort();
    all
}

/// Reads and checks every file, and runs no case.
const LOAD: [&str; 4] = ["run", "case.yaml", "--filter", "nothing"];

#[test]
fn scenarios() {
    fuzz(&Sandbox::new(), samples("scenarios"), "case.yaml", &[&LOAD]);
}

#[test]
fn profiles_and_bindings() {
    for (folder, seat) in
        [("profiles/agents", ["--agent", "mock:x.yaml"]), ("profiles/clients", ["--client", "x.yaml"])]
    {
        fuzz(&Sandbox::new(), samples(folder), "x.yaml", &[&[&LOAD[..], &seat].concat()]);
    }
}

#[test]
fn the_config() {
    let config = "timeout: 1.5\nrules: { repeated: note }\nfilters:\n  - uuids\n  - regex: { pattern: '(a+) [0-9]{2}', with: $1 }\n\
                  baseline:\n  - { scenario: case, rule: lost, reason: known }\n";
    fuzz(&Sandbox::new(), vec![config.into()], "promptwire.yaml", &[&LOAD]);
}

#[test]
fn snapshots_and_their_diff() {
    let sandbox = Sandbox::new();
    sandbox.accept(&[]);
    let file = "snapshots/case/reference@mock-spec.snap";
    let own = sandbox.read(file);
    let all = samples("snapshots").into_iter().flat_map(|other| [other, own.clone()]).collect();
    fuzz(&sandbox, all, file, &[&["run", "case.yaml"]]);
}

#[test]
fn transcripts_of_runs() {
    let sandbox = Sandbox::new();
    for scenarios in ["fork", "compact", "invalid-on-load", "parallel", "first-turn", "method"] {
        sandbox.run(&["run", "--filter", scenarios, "--transcripts", "kept"]).expect(0, "PASS");
    }
    fuzz(&sandbox, samples(sandbox.path("kept")), "log", &[&["check", "log"], &["show", "log"]]);
}
