use super::*;

const FIRES: &[&str] = &["warning not-resent client"];

#[test]
fn fires_on_load_and_fork_with_or_without_a_further_turn() {
    Log::wire("claude").open(meta_append(RULES)).turn(&["a"]).load(nothing()).turn(&["b"]).finds(FIRES);
    Log::wire("claude").open(meta_append(RULES)).turn(&["a"]).fork(nothing()).finds(FIRES);
}

#[test]
fn an_extension_method_may_follow_the_reopening() {
    let reopened = || {
        let mut log = Log::wire("goose");
        log.open(nothing()).set("append", RULES, Ok(nothing())).turn(&["a"]).load(nothing());
        log
    };
    reopened().is_clean();
    reopened().set("append", RULES, Ok(nothing())).turn(&["b"]).is_clean();
    reopened().turn(&["b"]).finds(FIRES);
}

#[test]
fn silent_for_other_instructions_in_their_place() {
    Log::wire("claude")
        .open(meta_append(RULES))
        .turn(&["a"])
        .load(meta_append(OTHER))
        .turn(&["b"])
        .is_clean();
}

#[test]
fn silent_where_the_profile_stores_them_for_good() {
    Log::wire("codex").open(spec("append", &[RULES])).turn(&["a"]).fork(nothing()).turn(&["b"]).is_clean();
}
