//! A client that misbehaves gets a clear verdict, whether it is a command line or a driver.

use insta::assert_snapshot;

use crate::sandbox::{DETACH, IMPATIENT, PROMPTWIRE, Ran, Sandbox};

pub const BINDING: &str = "command: [sh, client.sh]\nmodes: { append: ['{text}'] }\n\
                           steps: { once: ['{agent_command}', '{text}', '{instructions}'] }\n";

/// A correct client for that binding. It has its agent as a shell word, and gives it no environment.
pub const CLIENT: &str = r#"mkfifo "$TMPDIR/replies"; eval "env -i $1" <"$TMPDIR/replies" | {
  exec >"$TMPDIR/replies"
  call() {
    echo '{"jsonrpc":"2.0","id":"'$1'","method":"'$1'","params":'"$2}"
    while read -r reply; do case $reply in *'"id":"'$1'"'*) return;; esac; done; exit 9
  }
  call initialize '{"protocolVersion":1}'
  call session/new '{"cwd":"/w","mcpServers":[],"systemPrompt":{"mode":"append","content":[{"type":"text","text":"'"$3"'"}]}}'
  id=${reply#*'"sessionId":"'}
  call session/prompt '{"sessionId":"'"${id%%\"*}"'","prompt":[{"type":"text","text":"'"$2"'"}]}'
}"#;

const AS_BINDING: [&str; 2] = ["--client", "cli.yaml"];
const AS_DRIVER: [&str; 2] = ["--client-command", "sh client.sh"];

pub fn with_client(client: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("cli.yaml", BINDING);
    sandbox.script("client.sh", client);
    sandbox
}

fn both_ways(client: &str, options: &[&str]) -> [Ran; 2] {
    let sandbox = with_client(client);
    [AS_BINDING, AS_DRIVER].map(|seat| sandbox.run(&[&["run", "case.yaml"], &seat[..], options].concat()))
}

#[track_caller]
fn messages(client: &str, options: &[&str]) -> String {
    both_ways(client, options).map(|ran| ran.expect(3, "INCONCLUSIVE").message()).join("\n")
}

#[test]
fn hangs_and_ignores_sigterm() {
    assert_snapshot!(messages(
        &format!("trap '' TERM; {DETACH}; echo 'press any key' >&2; sleep 1000"),
        &IMPATIENT
    ));
}

#[test]
fn crashes() {
    assert_snapshot!(messages("printf 'half a li' >&2; kill -KILL 0", &[]));
}

#[test]
fn does_nothing() {
    assert_snapshot!(messages(DETACH, &[]));
}

#[test]
fn floods() {
    for ran in both_ways("yes & yes again >&2", &["--timeout", "600"]) {
        ran.expect(3, "a flood of output passed the limit").expect(3, "stderr| again");
    }
}

#[test]
fn is_missing() {
    let ran = Sandbox::new().run(&["run", "case.yaml", "--client-command", "no-such-client"]);
    ran.expect(3, "`no-such-client` is not on PATH");
}

#[test]
fn floods_its_agent_and_never_reads() {
    let client = r#"yes '{"jsonrpc":"2.0","id":1,"method":"x"}' | eval "$1" | sleep 1000"#;
    with_client(client)
        .run(&[&["run", "case.yaml"], &AS_BINDING[..], &IMPATIENT].concat())
        .expect(3, "timed out");
}

#[test]
fn a_timeout_keeps_the_last_words_of_the_agent() {
    let sandbox = with_client(r#"sleep 1000 | eval "$1" 2>/dev/null"#);
    let ran = sandbox.against("printf 'last words' >&2; mock", &[&AS_BINDING[..], &IMPATIENT].concat());
    ran.expect(3, "waiting for the client to exit").expect(3, "stderr| last words");
}

#[test]
fn a_cleanup_that_hangs_does_not_hide_why_the_case_ended() {
    let sandbox = with_client(
        "[ $1 = close ] && { echo closing >&2; sleep 1000; }; [ $1 = new ] || { echo broken >&2; exit 4; }",
    );
    sandbox.write("cli.yaml", "command: [sh, client.sh]\nmodes: { append: [] }\nsteps: { new: [new], prompt: [say], cleanup: [close] }");
    let ran = sandbox.run(&[&["run", "case.yaml"], &AS_BINDING[..], &IMPATIENT].concat());
    ran.expect(3, "the client ended with exit status 4").expect(3, "stderr| broken");
}

#[test]
fn one_that_works_passes_whatever_it_leaves_running() {
    let sandbox = with_client(&format!("{CLIENT}\n{DETACH}; sleep 1000 | eval \"$1\" &"));
    sandbox.accept(&AS_BINDING);
    sandbox.run(&[&["run", "case.yaml"], &AS_BINDING[..]].concat()).expect(0, "PASS");
}

#[test]
fn one_that_awaits_the_end_of_its_daemon_sees_it() {
    let awaits = r#"daemon=$(setsid sh -c 'echo $$' &); while kill -0 "$daemon" 2>/dev/null; do :; done"#;
    let sandbox = with_client(&format!("{awaits}\n{CLIENT}"));
    sandbox.accept(&AS_BINDING);
    sandbox.run(&[&["run", "case.yaml"], &AS_BINDING[..]].concat()).expect(0, "PASS");
}

#[test]
fn its_exit_status_is_known_although_our_parent_ignores_sigchld() {
    let sandbox = Sandbox::running("env".as_ref());
    sandbox.script("client.sh", "exit 4");
    let run = ["--ignore-signal=CHLD", PROMPTWIRE, "run", "case.yaml"];
    sandbox.run(&[&run[..], &AS_DRIVER].concat()).expect(3, "the client ended with exit status 4");
}
