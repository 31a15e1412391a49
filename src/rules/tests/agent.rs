//! The agent's rules: what trips each, and what must not.

use super::log::*;
use crate::model::Behaviour;

/// A session that was opened with these blocks in the protocol's field.
fn given(mode: &str, blocks: &[&str]) -> Log {
    let mut log = Log::observed("spec");
    log.open(spec(mode, blocks));
    log
}

fn appended() -> Log {
    given("append", &[RULES])
}

fn inline() -> Log {
    let mut log = Log::observed("plain").meaning(Mode::Append, &[RULES]);
    log.open(nothing()).turn_seen(&[RULES, "a"], &[("system", BUILT_IN), ("user", RULES)]);
    log
}

mod dropped {
    use super::*;

    const FIRES: &[&str] = &["error dropped agent"];

    #[test]
    fn fires_once_for_text_that_never_arrives() {
        appended().turn_with(&[]).turn_with(&[]).finds(FIRES);
    }

    #[test]
    fn fires_for_one_block_of_several() {
        given("append", &[RULES, OTHER]).turn_with(&[RULES]).finds(FIRES);
    }

    #[test]
    fn fires_for_text_cut_short_or_altered_and_says_where() {
        for arrived in [&RULES[..40], &RULES.replace("never", "ever")] {
            let mut log = appended();
            log.turn_with(&[arrived]).finds(FIRES);
            assert!(log.verdict().findings[0].details[0].text.contains("of 64 bytes"));
        }
    }

    #[test]
    fn fires_for_inline_text() {
        Log::observed("plain")
            .meaning(Mode::Append, &[RULES])
            .open(nothing())
            .turn_seen(&[RULES, "a"], &[("user", "a")])
            .finds(FIRES);
    }

    #[test]
    fn fires_for_the_request_before_a_tool_call_that_is_not_shown() {
        let mut log = appended();
        let turn = log.start_turn(&["a"]);
        let call = log.request(&[("system", BUILT_IN)], Behaviour::ToolCall);
        log.reply(&[("system", BUILT_IN), ("system", RULES), ("tool", &call)])
            .end_turn(&turn, "end_turn")
            .finds(FIRES);
    }

    #[test]
    fn fires_although_the_built_in_prompt_has_the_same_words() {
        given("append", &["be concise"]).turn_with(&[]).finds(FIRES);
    }

    #[test]
    fn fires_although_a_side_request_has_the_text() {
        let mut log = appended();
        let turn = log.start_turn(&["a"]);
        log.request(&[("system", BUILT_IN), ("system", RULES)], Behaviour::Reply);
        log.reply(&[("system", BUILT_IN)]).end_turn(&turn, "end_turn").finds(FIRES);
    }

    #[test]
    fn silent_for_side_requests() {
        let mut log = appended();
        let turn = log.start_turn(&["a"]);
        let title = log.request(&[("system", BUILT_IN)], Behaviour::Reply);
        log.update(json!({"sessionUpdate": "session_info_update", "title": title}))
            .chunk("agent_thought_chunk", &title);
        log.reply(&[("system", BUILT_IN), ("system", RULES)]).end_turn(&turn, "end_turn").is_clean();
    }

    #[test]
    fn silent_for_trimmed_joined_and_wrapped_text() {
        given("append", &[&format!("  {RULES}\n"), OTHER])
            .turn_with(&[&format!("<custom>{RULES} {OTHER}</custom>")])
            .is_clean();
    }
}

mod duplicated {
    use super::*;

    #[test]
    fn fires_for_a_second_copy_after_a_resend() {
        let mut log = appended();
        log.turn_with(&[RULES])
            .load(spec("append", &[RULES]))
            .turn_with(&[RULES, RULES])
            .finds(&["error duplicated agent"]);
    }

    #[test]
    fn blames_the_client_that_used_two_carriers_which_stack() {
        let air = json!({"_meta": {"jetbrains": {"air": {"customInstructions": RULES}}}});
        Log::observed("claude")
            .open(both(spec("append", &[RULES]), air))
            .turn_with(&[RULES, RULES])
            .finds(&["error duplicated client"]);
    }

    #[test]
    fn silent_for_history_that_is_resent() {
        inline().turn_seen(&["b"], &[("system", BUILT_IN), ("user", RULES), ("user", "b")]).is_clean();
    }

    #[test]
    fn silent_for_a_reply_or_a_tool_result_that_quotes_it() {
        appended()
            .turn_seen(
                &["a"],
                &[("system", BUILT_IN), ("system", RULES), ("assistant", RULES), ("tool", RULES)],
            )
            .is_clean();
    }

    #[test]
    fn silent_for_the_same_words_from_the_agent_or_the_user() {
        let parts = [("system", BUILT_IN), ("system", "be concise"), ("user", "do be concise now")];
        given("append", &["be concise"]).turn_seen(&["do be concise now"], &parts).is_clean();
    }

    #[test]
    fn silent_for_one_section_within_another() {
        let longer = format!("{RULES} Nor on a Saturday.");
        given("append", &[RULES, &longer]).turn_with(&[RULES, &longer]).is_clean();
    }
}

mod wrong_role {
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
}

mod mode_ignored {
    use super::*;

    #[test]
    fn fires_in_both_directions() {
        appended().turn_seen(&["a"], &[("system", RULES)]).finds(&["error mode-ignored agent"]);
        given("override", &[RULES]).turn_with(&[RULES]).finds(&["error mode-ignored agent"]);
    }

    #[test]
    fn silent_for_a_preamble_and_workspace_context() {
        let parts = [("system", "You are a capable engineer."), ("system", RULES), ("user", BUILT_IN)];
        given("override", &[RULES]).turn_seen(&["a"], &parts).is_clean();
    }

    fn overriding(built_in: &str, left: &str) -> Log {
        let mut log = Log::blank(handshake("spec")).with_model(built_in);
        log.restart()
            .open(spec("override", &[RULES]))
            .turn_seen(&["a"], &[("system", left), ("system", RULES)]);
        log
    }

    #[test]
    fn fires_however_short_the_built_in_prompt_is() {
        for built_in in ["You are Homemade, an agent.", "BUILT_IN_V1"] {
            overriding(built_in, built_in).finds(&["error mode-ignored agent"]);
            overriding(built_in, "").is_clean();
        }
    }

    #[test]
    fn silent_for_a_preamble_that_is_most_of_a_short_prompt() {
        let preamble = "You are Homemade, an agent that was made at home.";
        overriding(&format!("{preamble} Keep it all tidy."), preamble).is_clean();
    }

    #[test]
    fn silent_for_paths_and_dates_that_differ_from_the_control() {
        let mut log =
            Log::blank(handshake("spec")).with_model("You work in /tmp/a1 on 2027-01-01 with care.");
        log.restart().open(spec("append", &[RULES]));
        log.turn_seen(
            &["a"],
            &[("system", &format!("You work in /tmp/b2 on 2027-01-02 with care. {RULES}"))],
        )
        .is_clean();
    }
}

mod lost {
    use super::*;

    #[test]
    fn blames_the_agent_in_a_later_turn() {
        appended().turn_with(&[RULES]).turn_with(&[]).turn_with(&[]).finds(&["error lost agent"]);
    }

    #[test]
    fn blames_the_agent_after_a_resend_and_a_compaction() {
        let mut log = appended();
        log.turn_with(&[RULES])
            .load(spec("append", &[RULES]))
            .turn_with(&[RULES])
            .compact()
            .turn_with(&[])
            .finds(&["error lost agent"]);
    }

    #[test]
    fn blames_the_client_that_did_not_resend() {
        const FIRES: &[&str] = &["error lost client", "warning not-resent client"];
        appended()
            .turn_with(&[RULES])
            .load(nothing())
            .turn_with(&[RULES])
            .compact()
            .turn_with(&[])
            .finds(FIRES);
        appended().load(nothing()).turn_with(&[]).finds(FIRES);
    }

    #[test]
    fn blames_the_agent_that_forgets_inline_history() {
        let mut log = inline();
        log.load(nothing()).replies.clear();
        log.turn_with(&[]).finds(&["error lost agent"]);
    }

    #[test]
    fn silent_for_the_compaction_request() {
        appended().turn_with(&[RULES]).compact().turn_with(&[RULES]).is_clean();
    }

    #[test]
    fn silent_for_a_summary_that_is_shown_within_a_turn() {
        let mut log = appended();
        let turn = log.turn_with(&[RULES]).start_turn(&["b"]);
        log.reply(&[("system", "Sum this up.")]).replies.remove(0);
        log.reply(&[("system", BUILT_IN), ("system", RULES)]).end_turn(&turn, "end_turn").is_clean();
    }

    #[test]
    fn silent_for_instructions_that_the_client_replaced() {
        appended().turn_with(&[RULES]).load(spec("append", &[OTHER])).turn_with(&[OTHER]).is_clean();
    }

    #[test]
    fn inline_text_that_was_summarised_away_is_a_note() {
        inline().compact().turn_with(&[]).finds(&["note lost client"]);
    }
}

mod stale {
    use super::*;

    fn changed() -> Log {
        let mut log = appended();
        log.turn_with(&[RULES]).load(spec("append", &[OTHER])).turn_with(&[RULES]).compact();
        log
    }

    #[test]
    fn fires_for_changed_text_still_missing_after_a_compaction() {
        changed().turn_with(&[RULES]).finds(&["warning stale agent"]);
    }

    #[test]
    fn fires_for_newly_added_text() {
        let mut log = Log::observed("spec");
        log.open(nothing())
            .turn_with(&[])
            .load(spec("append", &[RULES]))
            .compact()
            .turn_with(&[])
            .finds(&["warning stale agent"]);
    }

    #[test]
    fn deferring_until_compaction_is_a_note() {
        changed().turn_with(&[OTHER]).finds(&["note stale agent"]);
    }
}

mod leaked {
    use super::*;

    fn second(params: Value) -> Log {
        let mut log = appended();
        log.turn_with(&[RULES]).open_as("s2", params).replies.clear();
        log
    }

    #[test]
    fn fires_for_another_sessions_text() {
        second(nothing()).turn_with(&[RULES]).finds(&["error leaked agent"]);
        second(spec("append", &[OTHER])).turn_with(&[OTHER, RULES]).finds(&["error leaked agent"]);
    }

    #[test]
    fn blames_the_client_that_sent_it_there() {
        let mut log = second(spec("append", &[OTHER, RULES]));
        log.declared.sessions =
            [("s1".into(), log.declare(None, &[RULES])), ("s2".into(), log.declare(None, &[OTHER]))].into();
        log.turn_with(&[OTHER, RULES]).finds(&["error leaked client"]);
    }

    #[test]
    fn silent_for_a_fork() {
        appended().turn_with(&[RULES]).fork(spec("append", &[OTHER])).turn_with(&[RULES, OTHER]).is_clean();
    }

    #[test]
    fn silent_for_the_same_text_in_both() {
        second(spec("append", &[RULES])).turn_with(&[RULES]).is_clean();
    }

    #[test]
    fn silent_for_the_users_own_words() {
        second(nothing()).turn_seen(&[RULES], &[("system", BUILT_IN), ("user", RULES)]).is_clean();
    }
}

mod invalid_accepted {
    use super::*;

    #[test]
    fn fires_on_new_and_on_load() {
        const FIRES: &[&str] = &["error invalid-accepted agent", "error malformed client"];
        let image =
            json!({"systemPrompt": {"mode": "append", "content": [{"type": "image", "data": "AAAA"}]}});
        Log::wire("spec").open(spec("prepend", &[RULES])).finds(FIRES);
        Log::wire("spec").open(nothing()).load(image).finds(FIRES);
    }

    #[test]
    fn fires_for_a_mode_that_it_does_not_advertise() {
        Log::wire("codex")
            .open(spec("override", &[RULES]))
            .finds(&["error invalid-accepted agent", "error unadvertised client"]);
    }

    #[test]
    fn silent_for_empty_content() {
        Log::wire("spec").open(spec("append", &[])).finds(&["error malformed client"]);
    }

    #[test]
    fn silent_for_an_agent_without_the_capability() {
        Log::wire("plain")
            .open(spec("prepend", &[RULES]))
            .finds(&["error malformed client", "error unadvertised client"]);
    }
}

mod valid_rejected {
    use super::*;
    use crate::verdict::Outcome;

    fn refusing(text: &str, error: (i64, &str)) -> Log {
        let mut log = Log::wire("spec");
        log.call("session/new", spec("append", &[text]), Err(error));
        log
    }

    #[test]
    fn fires_for_a_short_prompt_in_an_advertised_mode() {
        refusing(RULES, (-32602, "systemPrompt is not supported")).finds(&["error valid-rejected agent"]);
    }

    #[test]
    fn silent_for_a_large_prompt_a_login_and_an_unrelated_error() {
        for log in [
            refusing(&RULES.repeat(2000), (-32602, "the prompt is too long")),
            refusing(RULES, (-32000, "Authentication required before any prompt")),
            refusing(RULES, (-32602, "cwd does not exist")),
        ] {
            let verdict = log.verdict();
            assert_eq!((verdict.outcome, verdict.findings), (Outcome::Inconclusive, vec![]));
        }
    }
}

mod exposed {
    use super::*;

    const FIRES: &[&str] = &["warning exposed agent"];

    fn prompted() -> Log {
        let mut log = Log::wire("spec");
        log.open(spec("append", &[RULES])).turn(&["a"]);
        log
    }

    #[test]
    fn fires_for_a_title_even_one_cut_short_or_listed() {
        prompted()
            .update(json!({"sessionUpdate": "session_info_update", "title": format!("{}…", &RULES[..40])}))
            .finds(FIRES);
        prompted()
            .call("session/list", nothing(), Ok(json!({"sessions": [{"sessionId": "s1", "title": RULES}]})))
            .finds(FIRES);
    }

    #[test]
    fn fires_for_replayed_user_text() {
        let mut log = prompted();
        let params = log.in_session(spec("append", &[RULES]));
        let load = log.restart().ask("session/load", params);
        log.chunk("user_message_chunk", &format!("{RULES}\n\na")).answer(&load, Ok(nothing())).finds(FIRES);
    }

    #[test]
    fn silent_for_the_replay_of_inline_text() {
        let mut log = Log::wire("plain");
        log.open(meta(RULES))
            .turn(&[RULES, "a"])
            .load(meta(RULES))
            .chunk("user_message_chunk", RULES)
            .is_clean();
    }
}
