use super::*;

const FIRES: &[&str] = &["error malformed client"];

#[test]
fn fires_for_each_bad_shape_of_the_field() {
    let text = json!([{"type": "text", "text": RULES}]);
    for field in [
        json!({"content": text}),
        json!({"mode": "prepend", "content": text}),
        json!({"mode": "append", "content": []}),
        json!({"mode": "append", "content": [{"type": "image", "data": "AAAA"}]}),
        json!({"mode": "override", "content": [{"type": "text", "text": " "}]}),
        json!(RULES),
    ] {
        Log::wire("spec")
            .call("session/new", json!({"systemPrompt": field}), Err((-32602, "bad prompt")))
            .finds(FIRES);
    }
}

#[test]
fn fires_for_a_misplaced_key() {
    for params in [
        json!({"system_prompt": RULES}),
        json!({"_meta": {"system_prompt": RULES}}),
        json!({"_meta": {"_meta": {"systemPrompt": RULES}}}),
        json!({"_meta": {"claudeCode": {"systemPrompt": RULES}}}),
    ] {
        Log::wire("claude").open(params).turn(&["a"]).finds(FIRES);
    }
}

#[test]
fn fires_for_a_blank_replacement() {
    Log::wire("claude").open(meta("")).turn(&["a"]).finds(FIRES);
}

#[test]
fn silent_for_a_vendors_own_key() {
    let own = json!({"_meta": {"example.dev": {"systemPrompt": OTHER}}});
    Log::wire("claude").open(both(meta_append(RULES), own)).turn(&["a"]).is_clean();
}
