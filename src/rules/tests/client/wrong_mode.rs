use super::*;

const FIRES: &[&str] = &["error wrong-mode client"];

#[test]
fn fires_in_both_directions() {
    appending("claude").open(meta(RULES)).turn(&["a"]).finds(FIRES);
    Log::wire("claude").meaning(Mode::Replace, &[RULES]).open(meta_append(RULES)).turn(&["a"]).finds(FIRES);
}

#[test]
fn fires_for_a_replacement_in_the_user_turn() {
    Log::wire("plain").meaning(Mode::Replace, &[RULES]).open(nothing()).turn(&[RULES, "a"]).finds(FIRES);
}

#[test]
fn fires_by_model_evidence_for_an_unknown_agent() {
    let mut log = Log::blank(unknown_agent()).with_model(BUILT_IN).meaning(Mode::Append, &[RULES]);
    log.restart().open(meta(RULES)).turn_seen(&["a"], &[("system", RULES)]).finds(FIRES);
}

#[test]
fn silent_for_a_string_that_appends_on_this_agent() {
    appending("persistent").open(meta(RULES)).turn(&["a"]).is_clean();
}

#[test]
fn silent_where_the_model_outranks_the_profile() {
    Log::observed("claude").meaning(Mode::Append, &[RULES]).open(meta(RULES)).turn_with(&[RULES]).is_clean();
}
