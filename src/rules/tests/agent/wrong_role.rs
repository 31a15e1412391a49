use super::*;

#[test]
fn fires_for_user_content() {
    appended()
        .turn_seen(&["a"], &[("system", BUILT_IN), ("user", RULES)])
        .finds(&["warning wrong-role agent"]);
}

#[test]
fn silent_for_the_developer_role() {
    appended().turn_seen(&["a"], &[("developer", BUILT_IN), ("developer", RULES)]).is_clean();
}
