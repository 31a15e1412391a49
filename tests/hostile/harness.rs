//! `promptwire::Harness` cleans up as the command does. It needs a `main` of its own, so this is a target
//! of its own, which starts itself again as a user's test binary.

#[cfg(all(target_os = "linux", feature = "cli"))]
#[allow(dead_code)]
mod sandbox;

#[cfg(not(all(target_os = "linux", feature = "cli")))]
fn main() {}

#[cfg(all(target_os = "linux", feature = "cli"))]
fn main() -> std::process::ExitCode {
    use libtest_mimic::{Arguments, Trial};
    use rustix::process::{Pid, Signal, kill_process};
    use sandbox::{DETACH, Sandbox, await_no_process_in};

    if std::path::Path::new("case.yaml").exists() {
        return promptwire::Harness::new("case.yaml").agent_command(["sh", "agent.sh"]).run();
    }

    fn with_agent(agent: &str) -> Sandbox {
        let sandbox = Sandbox::running(&std::env::current_exe().unwrap());
        sandbox.script("agent.sh", &format!("trap '' TERM; {DETACH}; {agent}"));
        sandbox
    }
    fn signalled(signal: Signal) -> (Sandbox, std::process::Child) {
        let sandbox = with_agent("echo >ready; sleep 1000");
        sandbox.fifo("ready");
        let tests = sandbox.command(&[]).spawn().unwrap();
        sandbox.read("ready");
        kill_process(Pid::from_child(&tests), signal).unwrap();
        (sandbox, tests)
    }
    let tests: [(&str, fn()); 5] = [
        ("a_normal_end_leaves_nothing", || {
            let sandbox = with_agent("mock");
            let tests = sandbox.command(&[]).env("PROMPTWIRE_ACCEPT", "1").spawn().unwrap();
            sandbox.finish(tests).expect(0, "1 passed");
        }),
        ("a_suite_of_skips_fails_also_when_run_one_test_at_a_time", || {
            let sandbox = with_agent("mock --profile plain");
            sandbox.write("case.yaml", format!("carrier: spec\n{}", sandbox::SCENARIO));
            let as_nextest = ["--exact", "case/reference@sh", "--nocapture"];
            sandbox.run(&[]).expect(3, "every case was skipped");
            sandbox.run(&as_nextest).expect(3, "every case was skipped");
            sandbox.write("promptwire.yaml", "clients: [reference, other.yaml]");
            sandbox.write("other.yaml", "command: [no-such-client]");
            sandbox.run(&as_nextest).expect(0, "1 ignored");
        }),
        ("a_timeout_fails_the_test_and_leaves_nothing", || {
            let sandbox = with_agent("echo stuck >&2; sleep 1000");
            sandbox.write("promptwire.yaml", "timeout: 3");
            sandbox.run(&[]).expect(101, "timed out after 3s").expect(101, "stderr| stuck");
        }),
        ("a_signal_leaves_nothing", || {
            for signal in [Signal::INT, Signal::TERM] {
                let (sandbox, tests) = signalled(signal);
                sandbox.finish(tests).expect(128 + signal.as_raw(), "");
            }
        }),
        ("no_agent_survives_sigkill", || {
            let (sandbox, mut tests) = signalled(Signal::KILL);
            tests.wait().unwrap();
            await_no_process_in(&sandbox.root);
        }),
    ];
    let trial = |(name, test): (&str, fn())| {
        Trial::test(name, move || {
            test();
            Ok(())
        })
    };
    libtest_mimic::run(&Arguments::from_args(), tests.map(trial).into()).exit_code()
}
