//! `Harness` and `MockAgent`.

use std::process::{Command, ExitCode};

use promptwire::{Harness, Instructions, MockAgent};

use crate::measure::{self, interleaved, run, timed};
use crate::rpc::{INSTRUCTIONS, one_turn};
use crate::suite;
use crate::table::{Table, Target};

const AS_HARNESS: &str = "--test-threads";
const CASES: usize = 200;

/// A harness starts this program again, with options of its own.
pub fn is_harness(arguments: &[String]) -> bool {
    arguments.first().is_some_and(|first| first == AS_HARNESS || first.starts_with("--promptwire-"))
}

pub fn harness() -> ExitCode {
    Harness::new("scenarios").run()
}

pub fn rows(table: &Table) {
    if table.wants("library/harness") {
        let project = suite::project(CASES, |prose| suite::turns(prose, 3));
        let harness = || {
            let mut command = Command::new(measure::this_program());
            let (time, page) = run(command.args([AS_HARNESS, "1"]).current_dir(&project), 0);
            assert!(page.contains(&format!("{CASES} passed")), "{page}");
            time
        };
        let command = || suite::pass_all(project.path(), CASES, &["--jobs", "1"]);
        let [harness, command] =
            interleaved(3, |side| if side == 0 { harness() } else { command() } / CASES as u32);
        table.ratio("library/harness, per case", harness, ("`run`", command), Target::None);
    }
    if table.wants("library/mock-agent") {
        let [time] = interleaved(101, |_| timed(start_to_judgement).0);
        table.alone("library/mock-agent, start to judgement", time);
    }
}

fn start_to_judgement() {
    let agent = MockAgent::start("claude").unwrap();
    one_turn(&mut Command::new(agent.command()));
    let instructions = Instructions::append().section("language", INSTRUCTIONS);
    agent.recording().instructions(instructions).judge().unwrap().assert_passed();
}
