//! What real adapters do, and what changes neither the verdict nor the snapshot.

use crate::sandbox::Sandbox;
use crate::stand_in;

const STEPS: &str = "instructions: { append: always speak in spanish }\n\
                     steps: [prompt: What is 2+2?, restart, load: {}, prompt: And 3+3?]";

/// Runs the mock behind a script, then with that script changed, and gives the rules that fired.
#[track_caller]
fn fired(agent: &str) -> Vec<String> {
    let sandbox = Sandbox::new();
    sandbox.write("case.yaml", STEPS);
    sandbox.script("agent.sh", "mock");
    sandbox.accept(&["--", "sh", "agent.sh"]);
    let ran = sandbox.against(agent, &["--format", "json", "--transcripts", "kept"]);
    let result = &ran.expect(0, "").json()["results"][0];
    assert_eq!(result["outcome"], "pass");
    result["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["rule"].as_str().unwrap().into())
        .collect()
}

/// The mock, with `action` run on each `$line` before that goes out.
fn before_each_line(action: &str) -> String {
    format!("mock | while read -r line; do\n{action}\nprintf '%s\\n' \"$line\"; done")
}

fn update(text: &str) -> String {
    let update =
        format!(r#"{{"sessionUpdate":"agent_thought_chunk","content":{{"type":"text","text":"{text}"}}}}"#);
    format!(
        r#"{{"jsonrpc":"2.0","method":"session/update","params":{{"sessionId":"early","update":{update}}}}}"#
    )
}

#[track_caller]
fn is_harmless(agent: &str) {
    assert_eq!(fired(agent), [""; 0]);
}

#[test]
fn unknown_requests_with_string_ids_and_with_the_ids_of_the_client() {
    is_harmless(&before_each_line(
        r#"for id in '"0"' '"a"' 0 1 2; do echo '{"jsonrpc":"2.0","id":'$id',"method":"x/unknown"}'; done"#,
    ));
}

#[test]
fn an_unknown_request_is_answered() {
    is_harmless(
        r#"read -r first; echo '{"jsonrpc":"2.0","id":"q","method":"terminal/create","params":{"command":"true"}}'
           read -r answer; case $answer in *-32601*) ;; *) exit 1;; esac; case $answer in *'"id":"q"'*) ;; *) exit 1;; esac
           { printf '%s\n' "$first"; cat; } | mock"#,
    );
}

#[test]
fn updates_before_each_response_with_lone_surrogates_and_line_separators() {
    is_harmless(&before_each_line(&format!("printf '%s\\n' '{}'", update("\\ud83d \u{2028}"))));
}

#[test]
fn a_lone_surrogate_in_a_response() {
    is_harmless(&before_each_line(r#"line='{"note":"\udc00",'${line#?}"#));
}

#[test]
fn a_character_split_across_reads() {
    // The request and its answer prove that the first half has been read.
    is_harmless(
        r#"read -r first; printf '{"jsonrpc":"2.0","id":"q","method":"x"}\n{"jsonrpc":"2.0","method":"\303'
           read -r _; printf '\251"}\n'; { printf '%s\n' "$first"; cat; } | mock"#,
    );
}

#[test]
fn a_null_load_result() {
    is_harmless(&before_each_line(
        r#"case $line in *'"result"'*) case $line in *sessionId*|*protocolVersion*|*stopReason*) ;;
             *) line='{"jsonrpc":"2.0","id":1,"result":null}'; : >nulled;; esac;; esac
           case $line in *stopReason*) [ -e ~/turn ] && [ ! -e nulled ] && exit; : >~/turn;; esac"#,
    ));
}

#[test]
fn a_huge_line() {
    let line = update("\n");
    let (start, end) = line.split_once('\n').unwrap();
    is_harmless(&format!("printf %s '{start}'; head -c 8000000 /dev/zero | tr '\\0' x; echo '{end}'; mock"));
}

#[test]
fn a_byte_order_mark_crlf_and_blank_lines() {
    is_harmless(r#"printf '\357\273\277'; mock | while read -r line; do printf '%s\r\n\n' "$line"; done"#);
}

#[test]
fn a_json_log_line_with_a_matching_id() {
    let agent =
        before_each_line(r#"for id in 0 1 2; do echo '{"id":'$id',"level":"info","error":"none"}'; done"#);
    let mut rules = fired(&agent);
    rules.dedup();
    assert_eq!(rules, ["not-json-rpc"]);
}

#[test]
fn a_flood_on_stderr() {
    is_harmless("yes 'debug: still here' | head -c 5000000 >&2; mock");
}

#[test]
fn no_exit_on_end_of_input_or_sigterm() {
    is_harmless("trap '' TERM; mock; sleep 1000");
}

#[test]
fn a_lone_surrogate_in_a_model_request() {
    let folder = tempfile::tempdir().unwrap();
    let url = folder.path().join("url");
    let note_url =
        format!("echo $PROMPTWIRE_MODEL_URL >{}", shlex::try_quote(url.to_str().unwrap()).unwrap());
    let relay = stand_in::start(move |body| {
        let body = body.replacen(r#""text":""#, r#""text":"\ud83d "#, 1);
        assert!(body.contains("ud83d"));
        stand_in::send(&std::fs::read_to_string(&url).unwrap(), &stand_in::post(body.len(), &body))
    });
    is_harmless(&format!("{note_url}; export PROMPTWIRE_MODEL_URL={relay}; mock"));
}
