//! What a program under test gets to see, and what it cannot make us write or print.

use crate::clients::{CLIENT, with_client};
use crate::sandbox::{OPENS_A_SESSION, Ran, Sandbox};
use crate::stand_in;

const VALUE: &str = "correct horse battery";
const KEY: &str = "q7Zr81mXw4Lp0aTe";
const ARGUMENT: &str = "b2Nk55vYc9Hs3uDf";

fn run_with_secrets(sandbox: &Sandbox, arguments: &[&str]) -> Ran {
    let handed_over = ["--env", "PHRASE", "--env", "VENDOR_API_KEY", "--env", "LINES"];
    let mut command = sandbox.command(&[&arguments[..1], &handed_over, &arguments[1..]].concat());
    command
        .env("PHRASE", VALUE)
        .env("VENDOR_API_KEY", KEY)
        .env("LINES", "first secret line\nsecond secret line");
    let ran = sandbox.finish(command.spawn().unwrap());
    let written =
        ran.all() + &["cache", "kept", "snapshots", "probed.yaml"].map(|name| sandbox.files(name)).concat();
    for secret in [VALUE, KEY, ARGUMENT, "secret line"] {
        assert!(!written.contains(secret), "{secret:?} is in {written}");
    }
    ran
}

#[test]
fn programs_see_only_what_they_are_handed() {
    let sandbox = with_client(&format!("env >client.env; {CLIENT}"));
    sandbox.script("agent.sh", "env >agent.env; mock");
    let arguments = ["run", "case.yaml", "--client", "cli.yaml", "--env", "ASKED", "--", "sh", "agent.sh"];
    let mut command = sandbox.command(&arguments);
    command.env("ASKED", "yes").env("PRIVATE", "mine").env("ANTHROPIC_API_KEY", "mine");
    sandbox.finish(command.spawn().unwrap()).expect(1, "there is no snapshot");
    for seen in ["client.env", "agent.env"].map(|name| sandbox.read(name)) {
        assert!(seen.contains("ASKED=yes") && !seen.contains("=mine"), "{seen}");
        assert!(
            ["home", "cache"].iter().all(|own| !seen.contains(sandbox.path(own).to_str().unwrap())),
            "{seen}"
        );
    }
}

#[test]
fn what_an_agent_echoes_is_masked() {
    let sandbox = Sandbox::new();
    let echo = r#"said="got $PHRASE, $VENDOR_API_KEY, $2"; echo "$said $LINES" >&2; echo "$said""#;
    let refuse = r#"read -r _; echo '{"jsonrpc":"2.0","id":2,"error":{"code":1,"message":"'"$said"'"}}'; cat >/dev/null"#;
    sandbox.script("agent.sh", &format!("{echo}; {OPENS_A_SESSION}; {refuse}"));
    for command in [&["run", "case.yaml"][..], &["probe"]] {
        for format in ["human", "json"] {
            let arguments =
                [command, &["--format", format, "--", "sh", "agent.sh", "--token", ARGUMENT]].concat();
            run_with_secrets(&sandbox, &arguments).expect(3, "got [masked], [masked], [masked]");
        }
    }
}

#[test]
fn a_key_in_a_reply_is_masked() {
    let sandbox = Sandbox::new();
    let chunk = r#"{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"Bad key '$VENDOR_API_KEY'"}}"#;
    let reply = format!(
        r#"read -r _; echo '{{"jsonrpc":"2.0","method":"session/update","params":{{"sessionId":"s","update":{chunk}}}}}'
           echo '{{"jsonrpc":"2.0","id":2,"result":{{"stopReason":"end_turn"}}}}'; cat >/dev/null"#
    );
    sandbox.script("agent.sh", &format!("{OPENS_A_SESSION}; {reply}"));
    run_with_secrets(&sandbox, &["run", "case.yaml", "--", "sh", "agent.sh"]).expect(3, "never called");
    assert!(sandbox.files("cache").contains("Bad key [masked]"));
}

#[test]
fn what_a_client_echoes_is_masked() {
    let sandbox = with_client(r#"echo "got $PHRASE, $VENDOR_API_KEY, $2" >&2; exit 1"#);
    let client = format!("sh client.sh --password {ARGUMENT}");
    run_with_secrets(&sandbox, &["run", "case.yaml", "--client-command", &client])
        .expect(3, "got [masked], [masked], [masked]");
}

#[test]
fn a_probed_profile_holds_no_secret() {
    let sandbox = Sandbox::new();
    sandbox.script("agent.sh", "mock");
    let arguments =
        ["probe", "--format", "json", "-o", "probed.yaml", "--", "sh", "agent.sh", "--token", ARGUMENT];
    run_with_secrets(&sandbox, &arguments).expect(0, "[masked]");
}

#[test]
fn masking_changes_no_verdict() {
    let sandbox = Sandbox::new();
    let text = format!("Use {KEY} with https://me:{ARGUMENT}@db.invalid today");
    sandbox.write("case.yaml", format!("instructions: {{ append: '{text}' }}\nsteps: [prompt: Hello]"));
    for (fault, rules) in [("", &["snapshot"][..]), ("--fault duplicated", &["duplicated", "snapshot"])] {
        sandbox.script("agent.sh", &format!("mock {fault}"));
        let arguments =
            ["run", "case.yaml", "--format", "json", "--transcripts", "kept", "--", "sh", "agent.sh"];
        let report = run_with_secrets(&sandbox, &arguments).json();
        let fired: Vec<_> =
            report["results"][0]["findings"].as_array().unwrap().iter().map(|f| &f["rule"]).collect();
        assert_eq!(fired, rules);
    }
}

#[test]
fn a_refusal_is_recognised_although_it_quotes_a_variable() {
    let sandbox = with_client("echo 'error: the modes are exclusive' >&2; exit 2");
    let refusal = "refusals: { conflict: { status: 2, stderr: modes are exclusive } }";
    sandbox.write("cli.yaml", format!("command: [sh, client.sh]\n{refusal}"));
    let arguments =
        ["run", "--filter", "mutual-exclusion", "--client", "cli.yaml", "--env", "LOCK=exclusive"];
    sandbox.run(&arguments).expect(0, "PASS");
}

#[test]
fn terminal_escapes_are_shown() {
    let sandbox = Sandbox::new();
    let model = stand_in::start(|_| stand_in::saying("\u{1b}[2J\u{9b}1m"));
    let name = r#"sed -u 's/"name":"/&\\u001b]0;title\\u0007/'"#;
    let agent = format!(
        r"printf '\033[31mred\rover\n' | tee /dev/stderr; export PROMPTWIRE_MODEL_URL={model}; mock | {name}"
    );
    let ran = sandbox.against(&agent, &["--transcripts", "kept"]);
    ran.expect(3, r"\u{1b}[31mred");
    let transcript = "kept/control/reference@sh.jsonl";
    let told = [["show", transcript], ["check", transcript]].map(|arguments| sandbox.run(&arguments).all());
    assert!(told[0].contains(r"\u{1b}"), "{}", told[0]);
    let printed = ran.all() + &told.concat();
    assert!(!printed.contains(|c: char| c.is_control() && c != '\n'), "{printed:?}");
}
