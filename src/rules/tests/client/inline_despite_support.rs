use super::*;

#[test]
fn fires_for_an_advertised_or_a_profiled_carrier() {
    for profile in ["spec", "claude-legacy", "goose"] {
        appending(profile)
            .open(nothing())
            .turn(&[RULES, "a"])
            .finds(&["warning inline-despite-support client"]);
    }
}

#[test]
fn silent_where_the_only_carrier_has_the_other_mode() {
    appending("buzz-agent").open(nothing()).turn(&[RULES, "a"]).is_clean();
}

#[test]
fn silent_for_later_sessions_of_a_process_that_refused() {
    let mut log = appending("goose");
    log.open(nothing()).set("append", RULES, Err((-32601, "no"))).turn(&[RULES, "a"]);
    log.open_as("s2", nothing()).turn(&[RULES, "b"]).is_clean();
}
