use super::*;

const FIRES: &[&str] = &["error unadvertised client", "error unread-carrier client"];

#[test]
fn fires_without_the_capability_or_with_null() {
    Log::wire("plain").open(spec("append", &[RULES])).turn(&["a"]).finds(FIRES);
    let null = both(
        handshake("plain"),
        json!({"agentCapabilities": {"sessionCapabilities": {"systemPrompt": null}}}),
    );
    Log::blank(null).restart().open(spec("append", &[RULES])).turn(&["a"]).finds(FIRES);
}

#[test]
fn fires_for_override_on_an_agent_that_only_appends() {
    Log::wire("codex")
        .call("session/new", spec("override", &[RULES]), Err((-32602, "no")))
        .finds(&FIRES[..1]);
}

#[test]
fn silent_for_null() {
    appending("plain").open(json!({"systemPrompt": null})).turn(&[RULES, "a"]).is_clean();
}

#[test]
fn silent_for_the_bare_string_dialect() {
    Log::wire("buzz-agent").open(json!({"systemPrompt": RULES})).turn(&["a"]).is_clean();
}
