//! The client's rules: what trips each, and what must not.

use super::log::*;

fn appending(profile: &str) -> Log {
    Log::wire(profile).meaning(Mode::Append, &[RULES])
}

mod never_sent {
    use super::*;

    const FIRES: &[&str] = &["error never-sent client"];

    #[test]
    fn fires_once_for_a_session_without_its_sections() {
        Log::wire("claude")
            .meaning(Mode::Append, &[RULES, OTHER])
            .open(nothing())
            .turn(&["a"])
            .turn(&["b"])
            .finds(FIRES);
    }

    #[test]
    fn fires_for_one_missing_section_of_two() {
        Log::wire("claude")
            .meaning(Mode::Append, &[RULES, OTHER])
            .open(meta_append(RULES))
            .turn(&["a"])
            .finds(FIRES);
    }

    #[test]
    fn fires_for_a_section_that_the_client_cut_short() {
        appending("claude").open(meta_append(&RULES[..30])).turn(&["a"]).finds(FIRES);
    }

    #[test]
    fn fires_for_a_fresh_session_after_a_failed_load() {
        let mut log = appending("plain");
        log.open(nothing()).turn(&[RULES, "a"]).restart();
        log.call("session/load", json!({"sessionId": "s1"}), Err((-32002, "gone")))
            .open_as("s2", nothing())
            .turn(&["b"])
            .finds(FIRES);
    }

    #[test]
    fn fires_for_a_new_session_under_an_old_id() {
        appending("plain")
            .open(nothing())
            .turn(&[RULES, "a"])
            .restart()
            .open(nothing())
            .turn(&["b"])
            .finds(FIRES);
    }

    #[test]
    fn fires_for_a_failed_first_turn_with_no_second_try() {
        appending("plain").open(nothing()).turn_ending(&[RULES, "a"], "error").turn(&["b"]).finds(FIRES);
    }

    #[test]
    fn fires_when_the_agent_forgot_a_cancelled_first_turn() {
        let mut log = Log::observed("plain").meaning(Mode::Append, &[RULES]);
        log.open(nothing()).turn_ending(&[RULES, "a"], "cancelled").turn_with(&[]).finds(FIRES);
    }

    #[test]
    fn silent_for_a_session_never_prompted() {
        appending("claude").open_as("idle", nothing()).open(meta_append(RULES)).turn(&["a"]).is_clean();
    }

    #[test]
    fn silent_for_a_command_only_turn() {
        appending("plain").open(nothing()).turn(&["/status"]).turn(&[RULES, "a"]).is_clean();
    }

    #[test]
    fn silent_for_a_reopened_session_that_holds_it() {
        appending("plain").open(nothing()).turn(&[RULES, "a"]).load(nothing()).turn(&["b"]).is_clean();
    }

    #[test]
    fn silent_for_a_fork_that_inherits_it() {
        appending("plain").open(nothing()).turn(&[RULES, "a"]).fork(nothing()).turn(&["b"]).is_clean();
    }

    #[test]
    fn silent_for_text_that_reached_the_model_some_other_way() {
        Log::observed("plain").meaning(Mode::Append, &[RULES]).open(nothing()).turn_with(&[RULES]).is_clean();
    }

    #[test]
    fn silent_for_a_section_sent_as_a_block_per_paragraph() {
        let declared =
            |profile| Log::observed(profile).meaning(Mode::Append, &[&format!("{RULES}\n\n{OTHER}")]);
        declared("spec").open(spec("append", &[RULES, OTHER])).turn_with(&[RULES, OTHER]).is_clean();
        declared("plain")
            .open(nothing())
            .turn_seen(&[RULES, OTHER, "a"], &[("user", RULES), ("user", OTHER)])
            .is_clean();
    }

    #[test]
    fn silent_for_other_line_ends_and_outer_whitespace() {
        Log::wire("claude")
            .meaning(Mode::Append, &["\none\r\ntwo\n"])
            .open(meta_append("one\ntwo"))
            .turn(&["a"])
            .is_clean();
    }
}

mod repeated {
    use super::*;

    const FIRES: &[&str] = &["error repeated client"];

    #[test]
    fn fires_once_with_the_cost() {
        let mut log = appending("plain");
        log.open(nothing())
            .turn(&[RULES, "a"])
            .turn(&[RULES, "b"])
            .turn(&[&format!("{RULES}\n\nc")])
            .finds(FIRES);
        let cost = log.verdict().findings[0].cost.unwrap();
        assert_eq!((cost.bytes, cost.count, cost.wasted_bytes, cost.wasted_tokens), (64, 3, 128, 32));
    }

    #[test]
    fn fires_beside_a_carrier_that_the_agent_reads() {
        Log::wire("claude").open(meta_append(RULES)).turn(&[RULES, "a"]).finds(FIRES);
    }

    #[test]
    fn fires_for_two_copies_in_one_turn() {
        appending("plain").open(nothing()).turn(&[RULES, "a", RULES]).finds(FIRES);
    }

    #[test]
    fn fires_after_a_load_that_kept_the_history() {
        appending("plain")
            .open(nothing())
            .turn(&[RULES, "a"])
            .load(nothing())
            .turn(&[RULES, "b"])
            .finds(FIRES);
    }

    #[test]
    fn fires_for_a_short_section_in_a_block_of_its_own() {
        let mut log = Log::wire("plain").meaning(Mode::Append, &["be brief"]);
        log.open(nothing()).turn(&["be brief", "a"]).turn(&["be brief", "b"]).finds(FIRES);
    }

    #[test]
    fn fires_for_a_short_section_that_leads_each_prompt() {
        for label in ["", "System: "] {
            let prompt = |words| format!("{label}always speak in spanish {words}");
            let mut log = Log::wire("plain").meaning(Mode::Append, &["always speak in spanish"]);
            log.open(nothing()).turn(&[&prompt("a")]).turn(&["I said: always speak in spanish"]).is_clean();
            log.turn(&[&prompt("b")]).finds(FIRES);
        }
    }

    #[test]
    fn silent_for_a_new_session() {
        appending("plain")
            .open(nothing())
            .turn(&[RULES, "a"])
            .open_as("s2", nothing())
            .turn(&[RULES, "b"])
            .is_clean();
    }

    #[test]
    fn silent_after_a_failed_or_cancelled_turn() {
        for end in ["error", "cancelled"] {
            appending("plain").open(nothing()).turn_ending(&[RULES, "a"], end).turn(&[RULES, "b"]).is_clean();
        }
    }

    #[test]
    fn silent_after_a_turn_that_the_agent_died_in() {
        let mut log = appending("plain");
        log.open(nothing()).start_turn(&[RULES, "a"]);
        log.load(nothing()).turn(&[RULES, "b"]).is_clean();
    }

    #[test]
    fn silent_after_a_compaction_command_but_only_once() {
        let mut log = appending("plain");
        log.open(nothing()).turn(&[RULES, "a"]).turn(&["/compact"]).turn(&[RULES, "b"]).is_clean();
        log.turn(&[RULES, "c"]).finds(FIRES);
    }

    #[test]
    fn silent_after_a_compaction_that_the_agent_reports() {
        let compacted =
            json!({"sessionUpdate": "compaction_update", "compactionId": "c", "status": "completed"});
        appending("plain")
            .open(nothing())
            .turn(&[RULES, "a"])
            .update(compacted)
            .turn(&[RULES, "b"])
            .is_clean();
    }

    #[test]
    fn silent_after_an_edit() {
        let mut log = Log::wire("plain").meaning(Mode::Append, &[RULES, OTHER]);
        log.open(nothing()).turn(&[RULES, "a"]).turn(&[RULES, OTHER, "b"]).is_clean();
    }

    #[test]
    fn silent_for_the_same_carrier_on_a_reopening() {
        appending("claude")
            .open(meta_append(RULES))
            .turn(&["a"])
            .load(meta_append(RULES))
            .turn(&["b"])
            .is_clean();
    }

    #[test]
    fn silent_for_replayed_history_and_an_echo() {
        let mut log = appending("plain");
        log.open(nothing()).turn(&[RULES, "a"]).chunk("agent_message_chunk", RULES);
        log.load(nothing()).chunk("user_message_chunk", RULES).turn(&["b"]).is_clean();
    }

    #[test]
    fn silent_for_a_short_section_inside_the_users_words() {
        let mut log = Log::wire("claude").meaning(Mode::Append, &["be brief"]);
        log.open(meta_append("be brief"))
            .turn(&["please be brief today"])
            .turn(&["be brief, I said"])
            .is_clean();
    }

    #[test]
    fn silent_where_the_model_had_no_other_copy() {
        let mut log = Log::observed("plain").meaning(Mode::Append, &[RULES]);
        let once = [("system", BUILT_IN), ("user", RULES)];
        log.open(nothing()).turn_seen(&[RULES, "a"], &once).load(nothing()).replies.clear();
        log.turn_seen(&[RULES, "b"], &once).is_clean();
    }

    #[test]
    fn a_declared_every_turn_policy_gets_a_note() {
        let mut log = appending("plain");
        log.policy = Policy::EveryTurn;
        log.open(nothing()).turn(&[RULES, "a"]).turn(&[RULES, "b"]).finds(&["note repeated client"]);
    }
}

mod likely_repeated {
    use super::*;

    fn context() -> String {
        (1..=12)
            .map(|number| format!("Rule {number} is that nobody may skip step {}. ", number * 7))
            .collect()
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
        log.open(nothing())
            .turn(&[&context(), "a"])
            .turn(&[&context(), "b"])
            .finds(&["error repeated client"]);
    }
}

mod unread_carrier {
    use super::*;

    const FIRES: &[&str] = &["error unread-carrier client"];

    #[test]
    fn fires_by_profile_and_names_its_version() {
        let mut log = Log::wire("codex");
        log.open(meta_append(RULES)).turn(&["a"]).finds(FIRES);
        assert!(
            log.verdict().findings[0].details[1]
                .text
                .contains("measured on @agentclientprotocol/codex-acp 2.14.1")
        );
    }

    #[test]
    fn fires_once_for_the_same_mistake_in_two_sessions() {
        Log::wire("codex")
            .open(meta(RULES))
            .turn(&["a"])
            .open_as("s2", meta(RULES))
            .turn(&["b"])
            .finds(FIRES);
    }

    #[test]
    fn fires_by_model_evidence_for_an_unknown_agent() {
        Log::blank(unknown_agent())
            .with_model(BUILT_IN)
            .restart()
            .open(meta(RULES))
            .turn_with(&[])
            .finds(FIRES);
    }

    #[test]
    fn fires_for_a_refused_method_with_no_fallback() {
        appending("goose")
            .open(nothing())
            .set("append", RULES, Err((-32601, "no")))
            .turn(&["a"])
            .finds(FIRES);
    }

    #[test]
    fn fires_for_an_opening_refused_over_the_carrier() {
        Log::wire("persistent")
            .call("session/new", meta_append(RULES), Err((-32602, "no string")))
            .finds(FIRES);
    }

    #[test]
    fn fires_for_other_text_that_a_better_carrier_shadows() {
        Log::wire("claude")
            .open(both(spec("append", &[RULES]), meta_append(OTHER)))
            .turn(&["a"])
            .finds(FIRES);
    }

    #[test]
    fn silent_for_a_spare_copy() {
        let joined = format!("{RULES}\n\n{OTHER}");
        Log::wire("codex")
            .open(both(spec("append", &[RULES, OTHER]), meta_append(&joined)))
            .turn(&["a"])
            .is_clean();
        Log::wire("plain").open(meta(RULES)).turn(&[RULES, "a"]).is_clean();
    }

    #[test]
    fn silent_for_a_refused_method_followed_by_a_fallback() {
        appending("goose")
            .open(nothing())
            .set("append", RULES, Err((-32601, "no")))
            .turn(&[RULES, "a"])
            .is_clean();
    }

    #[test]
    fn silent_for_a_copy_that_reached_the_model_against_the_profile() {
        Log::observed("codex").open(meta_append(RULES)).turn_with(&[RULES]).is_clean();
    }

    #[test]
    fn an_unknown_agent_without_model_evidence_is_not_judged() {
        let mut log = Log::blank(unknown_agent());
        log.restart().open(meta(RULES)).turn(&["a"]).is_clean();
        assert!(log.verdict().unjudged.iter().any(|unjudged| unjudged.rule == "unread-carrier"));
    }
}

mod wrong_mode {
    use super::*;

    const FIRES: &[&str] = &["error wrong-mode client"];

    #[test]
    fn fires_in_both_directions() {
        appending("claude").open(meta(RULES)).turn(&["a"]).finds(FIRES);
        Log::wire("claude")
            .meaning(Mode::Replace, &[RULES])
            .open(meta_append(RULES))
            .turn(&["a"])
            .finds(FIRES);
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
        Log::observed("claude")
            .meaning(Mode::Append, &[RULES])
            .open(meta(RULES))
            .turn_with(&[RULES])
            .is_clean();
    }
}

mod unadvertised {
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
}

mod malformed {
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
}

mod conflict_accepted {
    use super::*;
    use crate::catalog::binding::{Occasion, Refusal};
    use crate::ledger::note::{ClientExit, Header, Note};
    use crate::transcript::Exit;
    use crate::verdict::Outcome;

    fn conflicting() -> Log {
        let log = Log::blank(handshake("claude"));
        let refusals = [(Occasion::Conflict, Refusal { status: 2, stderr: "only one".into() })].into();
        log.header(Header { scenario: "both".into(), conflict: true, refusals, ..Header::default() });
        log
    }

    fn exiting(code: i32, stderr: &str) -> Log {
        let log = conflicting();
        log.note(&Note::ClientExited(ClientExit { status: Exit::Code(code), stderr: stderr.into() }));
        log
    }

    #[test]
    fn fires_when_the_client_goes_ahead() {
        conflicting().restart().open(meta(RULES)).turn(&["a"]).finds(&["error conflict-accepted client"]);
    }

    #[test]
    fn fires_when_it_refuses_only_after_starting_the_agent() {
        exiting(2, "only one").restart().finds(&["error conflict-accepted client"]);
    }

    #[test]
    fn silent_for_the_stated_refusal() {
        exiting(2, "error: use only one of them").is_clean();
    }

    #[test]
    fn any_other_failure_is_no_pass() {
        for (code, stderr) in [(2, "unknown flag"), (1, "only one"), (0, "")] {
            assert_eq!(exiting(code, stderr).verdict().outcome, Outcome::Inconclusive);
        }
    }
}

mod not_resent {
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
        Log::wire("codex")
            .open(spec("append", &[RULES]))
            .turn(&["a"])
            .fork(nothing())
            .turn(&["b"])
            .is_clean();
    }
}

mod inline_despite_support {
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
}

mod command_shadowed {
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
}
