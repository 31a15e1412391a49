use super::*;

fn context() -> String {
    (1..=12).map(|number| format!("Rule {number} is that nobody may skip step {}. ", number * 7)).collect()
}

/// With something else to judge, so that silence is a pass.
fn opened() -> Log {
    let mut log = Log::wire("claude");
    log.open(meta_append(RULES));
    log
}

#[test]
fn fires_inside_a_block_that_also_holds_changing_text() {
    let mut log = Log::wire("plain");
    log.open(nothing());
    for [before, after] in [["1", "what"], ["22", "é"], ["333", "how"]] {
        log.turn(&[&format!("{before}{}{after}", context())]).turn(&["/status"]);
    }
    log.finds(&["warning likely-repeated client"]);
    let cost = log.verdict().findings[0].cost.unwrap();
    assert_eq!((cost.bytes, cost.count, cost.wasted_bytes), (context().len(), 3, 2 * context().len()));
}

#[test]
fn silent_for_short_text() {
    opened().turn(&[&context()[..150], "a"]).turn(&[&context()[..150], "b"]).is_clean();
}

#[test]
fn silent_across_sessions() {
    opened().turn(&[&context(), "a"]).open_as("s2", nothing()).turn(&[&context(), "b"]).is_clean();
}

#[test]
fn silent_for_a_retry() {
    opened().turn(&[&context()]).turn(&[&context()]).is_clean();
    opened().turn_ending(&[&context(), "at 10:00"], "error").turn(&[&context(), "at 10:01"]).is_clean();
}

#[test]
fn a_declared_section_is_left_to_repeated() {
    let mut log = Log::wire("plain").meaning(Mode::Append, &[&context()]);
    log.open(nothing()).turn(&[&context(), "a"]).turn(&[&context(), "b"]).finds(&["error repeated client"]);
}

#[test]
fn fires_for_each_of_many_sessions_that_take_turns() {
    let mut log = Log::wire("plain");
    let sessions = || (0..200).map(|number| format!("s{number}"));
    for session in sessions() {
        log.open_as(&session, nothing()).turn(&[&context(), "a"]);
    }
    for session in sessions() {
        log.session = session;
        log.turn(&[&context(), "b"]);
    }
    log.finds(&["warning likely-repeated client"; 200]);
}
