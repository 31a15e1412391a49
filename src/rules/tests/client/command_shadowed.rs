use super::*;

#[test]
fn fires_behind_a_block_or_within_one() {
    const FIRES: &[&str] = &["warning command-shadowed client"];
    appending("plain").open(nothing()).turn(&[RULES, "/review the diff"]).finds(FIRES);
    appending("plain")
        .open(nothing())
        .turn(&[&format!("<rules>\n{RULES}\n</rules>\n\n/review")])
        .finds(FIRES);
}

#[test]
fn silent_for_a_path() {
    appending("plain").open(nothing()).turn(&[RULES, "/src/main.rs is broken"]).is_clean();
}

#[test]
fn silent_for_a_word_that_the_agent_does_not_list() {
    let listed =
        json!({"sessionUpdate": "available_commands_update", "availableCommands": [{"name": "review"}]});
    appending("plain").open(nothing()).update(listed).turn(&[RULES, "/tmp is full"]).is_clean();
}

#[test]
fn silent_for_context_in_later_blocks() {
    appending("plain").open(nothing()).turn(&["/review", RULES]).turn(&["a"]).is_clean();
}
